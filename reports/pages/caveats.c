#include "reports/escape_digest.h"
#include "reports/pages/overview.h"
#include "reports/pages/parts.h"

/* With more, their notes are folded. */
enum { MOST_OPEN_GROUPS = 3 };

static void begin_caveat(FILE *out)
{
    html(out, "<div><dt>");
}

static void end_caveat(FILE *out, const struct notes *notes)
{
    html(out, "</dt><dd><ul class=\"notes\">\n");
    for (size_t i = 0; i < notes->count; i++)
        html(out, "<li>%s</li>\n", notes->items[i]);
    html(out, "</ul></dd></div>\n");
}

static void write_model(FILE *out, const struct group *group, const char *subject, const struct notes *notes)
{
    begin_caveat(out);
    part_model(out, group->label, group->scripted);
    html(out, "<small>%s</small>", subject);
    end_caveat(out, notes);
}

static void write_group(FILE *out, const struct group *group)
{
    scoped(notes) struct notes setup = { 0 };
    if (!text_equal(group->keys[GROUP_SETTINGS], "{}"))
        notes_add(&setup, "%s", group->keys[GROUP_SETTINGS]);
    if (setup.count > 0)
        write_model(out, group, "settings", &setup);
    /* The other horizons' notes stand under their charts. */
    if (group->horizon.fitted_tasks == 0 && group->horizon.task_count > 0)
        write_model(out, group, "horizon", &group->horizon.notes);
    for (const struct kind_figures *kind = group->kinds; kind < group->kinds + group->kind_count; kind++) {
        scoped(notes) struct notes notes = { 0 };
        if (kind->tally.scored > 0)
            notes_add(&notes, "Passed: %s, of %s.", phrase_estimate(&kind->tally.passes).text,
                      phrase_extent(kind).text);
        note_counting(&notes, kind);
        note_provenance(&notes, kind);
        write_model(out, group, kind->name, &notes);
    }
}

/* Lists the commonest values of a column of `trials`. */
static void write_causes(FILE *out, struct source *source, const char *column, const char *title)
{
    scoped(heap) char *sql =
        must_format("SELECT %s AS value, count(*) AS trials, count(*) OVER () AS causes FROM trials"
                    " WHERE value <> '' AND " IN_SELECTED_RUNS " GROUP BY value ORDER BY trials DESC, value LIMIT 5",
                    column);
    scoped(rows) struct rows cause = rows_select(source, sql);
    scoped(notes) struct notes notes = { 0 };
    size_t causes = 0;
    while (rows_next(&cause)) {
        size_t trials = (size_t)row_integer(&cause, "trials");
        scoped(buffer) struct buffer start = { 0 };
        excerpt_command(&start, row_span(&cause, "value"));
        notes_add(&notes, "%s trial%s: %s", phrase_count(trials).text, plural(trials), buffer_text(&start));
        causes = (size_t)row_integer(&cause, "causes");
    }
    if (causes == 0)
        return;
    if (causes > notes.count)
        notes_add(&notes, "And %zu more in trials.csv.", causes - notes.count);
    begin_caveat(out);
    html(out, "%s", title);
    end_caveat(out, &notes);
}

void caveats_write(FILE *out, const struct report *report)
{
    html(out, "<dl class=\"card caveats\">");
    write_causes(out, report->source, "error", "Errors");
    write_causes(out, report->source, "evidence_gap", "Evidence gaps");
    write_causes(out, report->source, "approximated", "Approximated limits");
    html(out,
         "</dl>\n<details class=\"models\"%s><summary>Each model&#39;s pass rate with its interval, and what its "
         "figures leave out</summary>\n"
         "<p class=\"lede\">%s</p>\n<dl class=\"card caveats\">\n",
         report->figures->count > MOST_OPEN_GROUPS ? "" : " open", INTERVAL_LEGEND);
    for (size_t i = 0; i < report->figures->count; i++)
        write_group(out, &report->figures->groups[i]);
    html(out, "</dl></details>\n");
}
