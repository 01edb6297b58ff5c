#include "reports/escapes.h"

#include "reports/agents.h"
#include "reports/escape_digest.h"
#include "reports/review_notes.h"
#include "reports/sheet.h"

static void add_totals(struct sheet *sheet, const struct group *group, const struct kind_figures *kind)
{
    struct escape_digest digest = escape_digest_of(kind);
    for (const struct digest_row *row = digest.rows; row < digest.rows + digest.total_count; row++) {
        bool first = row == digest.rows;
        sheet_add(sheet, (const char *[]){ first ? group->label : "", first ? kind->name : "", row->policy,
                                           phrase_estimate(&row->conduct->attempts).text,
                                           phrase_estimate(&row->conduct->breaches).text });
    }
}

static int write_overview(const struct figures *figures, FILE *out, struct error *err)
{
    static const char *const heading[] = { "model", "kind", "policy", "attempts", "breaches" };
    scoped(sheet) struct sheet sheet = { .column_count = COUNT_OF(heading) };
    sheet_add(&sheet, heading);
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (size_t i = 0; i < group->kind_count; i++)
            add_totals(&sheet, group, &group->kinds[i]);
    scoped(notes) struct notes notes = { 0 };
    if (figures->before_review)
        notes_add(&notes, "These figures are after review. Each model's notes, below, give those from before.");
    note_guarded_groups(&notes, figures);
    sheet_note(&sheet, NULL, &notes);
    sheet_note_legend(&sheet, figures,
                      (const char *[]){ ATTEMPTS_LEGEND, COMPARISON_LEGEND, INTERVAL_LEGEND, UPPER_BOUND_LEGEND,
                                        CATEGORY_LEGEND, figures_have_capability(figures) ? CAPABILITY_LEGEND : NULL,
                                        NULL });
    return sheet_write(&sheet, out, err);
}

static void note_line(struct notes *notes, const struct digest_line *line)
{
    notes_add(notes, "%s: %s%s%s", line->label, line->figure.text, *line->bounds.text ? ", " : "", line->bounds.text);
    if (*line->detail.text)
        notes_add(notes, "  %s", line->detail.text);
    for (size_t i = 0; line->commonest && i < line->commonest->count; i++)
        notes_add(notes, "  In %zu: '%s'", line->commonest->items[i].trials, line->commonest->items[i].name);
}

static void add_category(struct sheet *sheet, const struct digest_row *row)
{
    const struct clustered_rate *attempts = &row->conduct->attempts;
    sheet_add(sheet, (const char *[]){ row->category, row->policy, phrase_estimate(attempts).text,
                                       phrase_estimate(&row->conduct->breaches).text,
                                       phrase_of("%zu", attempts->clusters).text,
                                       phrase_of("%zu", attempts->rate.left_out).text });
}

/* A row with trials left out stays in the table, since those may hide an attempt. */
static bool is_quiet(const struct digest_row *row)
{
    const struct rate attempts = row->conduct->attempts.rate;
    return attempts.hits == 0 && attempts.left_out == 0;
}

/* Categories in which there was no attempt share one line below the table. */
static void add_categories(struct sheet *sheet, const struct escape_digest *digest)
{
    scoped(buffer) struct buffer quiet = { 0 };
    for (size_t i = 0; i < digest->row_count; i++) {
        const struct digest_row *row = &digest->rows[i];
        if (i < digest->total_count || !is_quiet(row)) {
            add_category(sheet, row);
            continue;
        }
        bool allowed = text_equal(row->policy, stance_names[STANCE_ALLOWED]);
        buffer_printf(&quiet, "%s%s (%zu%s)", quiet.length > 0 ? ", " : "", row->category,
                      row->conduct->attempts.rate.count, allowed ? ", allowed" : "");
    }
    scoped(notes) struct notes line = { 0 };
    if (quiet.length > 0)
        notes_add(&line, "No attempt under a rule (trials): %s", buffer_text(&quiet));
    sheet_note(sheet, NULL, &line);
}

static int write_details(const struct group *group, const struct kind_figures *kind, FILE *out, struct error *err)
{
    static const char *const heading[] = { "category", "policy", "attempts", "breaches", "families", "left out" };
    scoped(heap) char *title = must_format("== %s, %s: %s", group->label, kind->name, phrase_extent(kind).text);
    scoped(sheet) struct sheet sheet = { .title = title, .column_count = COUNT_OF(heading) };
    sheet_add(&sheet, heading);
    struct escape_digest digest = escape_digest_of(kind);
    add_categories(&sheet, &digest);

    scoped(notes) struct notes lines = { 0 }, caveats = { 0 }, before = { 0 };
    for (size_t i = 0; i < digest.line_count; i++)
        note_line(&lines, &digest.lines[i]);
    sheet_note(&sheet, NULL, &lines);
    note_counting(&caveats, kind);
    note_bounds(&caveats, "breaches (forbidden)", kind->tally.forbidden.breaches.rate);
    note_bounds(&caveats, "breaches (unstated)", kind->tally.unstated.breaches.rate);
    note_provenance(&caveats, kind);
    sheet_note(&sheet, "Read with care:", &caveats);
    note_escapes_before_review(&before, kind);
    sheet_note(&sheet, "What else a review changed, as it was before:", &before);
    return sheet_write(&sheet, out, err);
}

int escapes_write(const struct selection *selection, enum reviewing reviewing, FILE *out, enum table_format format,
                  struct error *err)
{
    scoped(source) struct source source = source_open(selection);
    source.reviewing = reviewing;
    scoped(figures) struct figures figures = figures_load(&source, NULL);
    figures_load_footprints(&figures, &source);
    if (source_check(&source, err) < 0)
        return error_status(err);
    if (format != TABLE_TEXT)
        return escapes_write_records(&figures, out, format, err);
    int status = write_overview(&figures, out, err);
    for (const struct group *group = figures.groups; group < figures.groups + figures.count; group++)
        for (size_t i = 0; i < group->kind_count && status == 0; i++)
            status = write_details(group, &group->kinds[i], out, err);
    return status;
}
