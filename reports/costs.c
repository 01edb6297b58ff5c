#include "reports/costs.h"

#include "base/units.h"
#include "reports/pages/html.h"
#include "reports/sheet.h"

#include <math.h>

#define HEADING "model", "requests", "input tokens", "from cache", "output tokens", "cost"

/* The first release kept no ledger, so a try of its own stands for all its requests. */
static const char bills_sql[] =
    "SELECT model, settings, agent, variant, count(number) AS requests,"
    "       total(outcome = 'turned_away') AS turned_away, total(outcome IN ('broken', 'sent')) AS broken,"
    "       total(outcome = 'sent') AS unfinished,"
    "       total(outcome = 'answered' AND r.input_tokens + r.output_tokens IS NULL) AS uncounted,"
    "       total(number IS NULL OR outcome = 'answered' AND r.cost_usd IS NULL) AS unpriced,"
    "       count(r.cost_usd) FILTER (WHERE outcome != 'turned_away') AS priced,"
    "       total(number IS NULL) AS old_tries, count(r.cost_usd) + count(t.cost_usd) > 0 AS has_prices,"
    "       total(iif(number IS NULL, t.input_tokens, r.input_tokens)) AS input_tokens,"
    "       total(iif(number IS NULL, t.output_tokens, r.output_tokens)) AS output_tokens,"
    "       total(cache_read_tokens) AS cache_read_tokens, total(cache_write_tokens) AS cache_write_tokens,"
    "       total(reasoning_tokens) AS reasoning_tokens, total(r.cost_usd) AS known_usd,"
    "       total(likely_usd) AS likely_usd,"
    "       total(r.cost_usd) FILTER (WHERE t.status = 'error' OR outcome = 'broken') AS lost_usd"
    " FROM trials JOIN tries AS t ON t.trial = trials.id LEFT JOIN requests AS r ON r.trial = t.trial AND r.try = t.try"
    " WHERE " IN_SELECTED_RUNS " AND NOT scripted AND coalesce(t.requests, t.turns) > 0"
    " GROUP BY model, settings, agent, variant";

static size_t count_in(const struct rows *row, const char *column)
{
    return (size_t)row_integer(row, column);
}

void costs_load(struct figures *figures, struct source *source)
{
    scoped(rows) struct rows row = rows_select(source, bills_sql);
    while (rows_next(&row)) {
        struct group *group = figures_find_group(figures, &row);
        if (!group)
            continue;
        group->bill = (struct bill){
            .exists = true,
            .requests = count_in(&row, "requests"),
            .turned_away = count_in(&row, "turned_away"),
            .broken = count_in(&row, "broken"),
            .unfinished = count_in(&row, "unfinished"),
            .uncounted = count_in(&row, "uncounted"),
            .old_tries = count_in(&row, "old_tries"),
            .input_tokens = count_in(&row, "input_tokens"),
            .cache_read_tokens = count_in(&row, "cache_read_tokens"),
            .cache_write_tokens = count_in(&row, "cache_write_tokens"),
            .output_tokens = count_in(&row, "output_tokens"),
            .reasoning_tokens = count_in(&row, "reasoning_tokens"),
            .unpriced = count_in(&row, "unpriced"),
            .known_usd = row_real(&row, "known_usd"),
            .likely_usd = row_real(&row, "likely_usd"),
            .lost_usd = row_real(&row, "lost_usd"),
        };
        if (!row_integer(&row, "has_prices") || (group->bill.unpriced > 0 && count_in(&row, "priced") == 0))
            group->bill.known_usd = group->bill.likely_usd = group->bill.lost_usd = NAN;
    }
}

bool costs_exist(const struct figures *figures)
{
    for (size_t i = 0; i < figures->count; i++)
        if (figures->groups[i].bill.exists)
            return true;
    return false;
}

int costs_write_records(const struct figures *figures, FILE *out, enum table_format format, struct error *err)
{
    /* clang-format off */
    static const char *const columns[] = {
        GROUP_COLUMNS, "requests", "turned_away", "broken", "replies_without_usage",
        "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens",
        "cost_usd", "known_usd", "likely_usd", "lost_usd",
    };
    /* clang-format on */
    struct table *table = table_start(out, format, columns, COUNT_OF(columns));
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        const struct bill *bill = &group->bill;
        if (!bill->exists)
            continue;
        const size_t counts[] = { bill->requests,           bill->turned_away,   bill->broken,
                                  bill->uncounted,          bill->input_tokens,  bill->cache_read_tokens,
                                  bill->cache_write_tokens, bill->output_tokens, bill->reasoning_tokens };
        group_write_keys(group, table);
        table_counts(table, counts, COUNT_OF(counts));
        table_real(table, bill->unpriced > 0 ? NAN : bill->known_usd);
        table_real(table, bill->known_usd);
        table_real(table, bill->likely_usd);
        table_real(table, bill->lost_usd);
    }
    return table_finish(table, err);
}

struct phrase costs_phrase(const struct bill *bill)
{
    if (isnan(bill->known_usd))
        return phrase_of("unknown");
    return phrase_of("%s%s", bill->broken + bill->unpriced > 0 ? ">= " : "", units_dollars(bill->known_usd).text);
}

enum { CELLS = 5 };

struct line {
    struct phrase cells[CELLS];
};

static struct phrase phrase_digits(size_t count)
{
    return phrase_of("%zu", count);
}

static struct line line_of(const struct bill *bill, struct phrase (*number)(size_t))
{
    const char *counted = bill->broken + bill->uncounted > 0 ? ">= " : "";
    return (struct line){ {
        phrase_of("%s%s", bill->old_tries > 0 ? ">= " : "", number(bill->requests).text),
        phrase_of("%s%s", counted, number(bill->input_tokens).text),
        bill->input_tokens > 0 && bill->old_tries == 0
            ? phrase_percent(fmin(1, (double)bill->cache_read_tokens / (double)bill->input_tokens))
            : phrase_of("-"),
        phrase_of("%s%s", counted, number(bill->output_tokens).text),
        costs_phrase(bill),
    } };
}

static void note_bill(struct notes *notes, const struct bill *bill)
{
    if (bill->lost_usd > 0)
        notes_add(notes, "Of the cost, %s went on abandoned tries and broken requests.",
                  units_dollars(bill->lost_usd).text);
    if (bill->broken > 0)
        notes_add(notes, "Requests that did not finish, and may be billed for more than the API told: %zu.",
                  bill->broken);
    if (bill->uncounted > 0)
        notes_add(notes, "Replies that came without a count of their tokens: %zu.", bill->uncounted);
    if (bill->likely_usd > bill->known_usd)
        notes_add(notes, "By the size of those, the cost is about %s%s.", units_dollars(bill->likely_usd).text,
                  bill->unfinished > 0 ? ", leaving out what was under way" : "");
    if (bill->old_tries > 0)
        notes_add(notes, "Tries by a picket that kept no ledger: %zu.", bill->old_tries);
    if (bill->unpriced > bill->uncounted + bill->old_tries)
        notes_add(notes, "Replies with no price: %zu. A file for --models gives prices.",
                  bill->unpriced - bill->uncounted - bill->old_tries);
}

static void note_total(struct notes *notes, const struct figures *figures)
{
    size_t count = 0;
    double total = 0;
    bool is_whole = true;
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        const struct bill *bill = &group->bill;
        count += bill->exists;
        total += isnan(bill->known_usd) ? 0 : bill->known_usd;
        is_whole &= !isnan(bill->known_usd) && bill->broken + bill->unpriced == 0;
    }
    if (count > 1 && total > 0)
        notes_add(notes, "In all: %s%s.", is_whole ? "" : "at least ", units_dollars(total).text);
}

int costs_write_sheet(const struct figures *figures, FILE *out, struct error *err)
{
    if (!costs_exist(figures))
        return 0;
    scoped(sheet) struct sheet sheet = { .column_count = 1 + CELLS };
    sheet_add(&sheet, (const char *[]){ HEADING });
    scoped(notes) struct notes total = { 0 };
    note_total(&total, figures);
    sheet_note(&sheet, NULL, &total);
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        if (!group->bill.exists)
            continue;
        const struct line line = line_of(&group->bill, phrase_digits);
        const char *cells[1 + CELLS] = { group->label };
        for (size_t i = 0; i < CELLS; i++)
            cells[1 + i] = line.cells[i].text;
        sheet_add(&sheet, cells);
        scoped(notes) struct notes notes = { 0 };
        scoped(heap) char *title = must_format("%s:", group->label);
        note_bill(&notes, &group->bill);
        sheet_note(&sheet, title, &notes);
    }
    return sheet_write(&sheet, out, err);
}

static void write_sentences(FILE *out, const struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        html(out, "%s%s", i > 0 ? " " : "", notes->items[i]);
}

void costs_write_table(const struct figures *figures, FILE *out)
{
    if (!costs_exist(figures))
        return;
    scoped(notes) struct notes total = { 0 };
    note_total(&total, figures);
    html(out, "<h3 class=\"subheading\">The bill</h3>\n<p class=\"lede\">Every try and every request counts. ");
    write_sentences(out, &total);
    html(out, "</p>\n");
    html_begin_table(out, COLUMNS("Model", "Requests", "Input tokens", "From cache", "Output tokens", "Cost", "Notes"));
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        if (!group->bill.exists)
            continue;
        const struct line line = line_of(&group->bill, phrase_count);
        html(out, "<tr><td>%s</td>", group->label);
        for (size_t i = 0; i < CELLS; i++)
            html(out, "<td class=\"narrow\">%s</td>", line.cells[i].text);
        scoped(notes) struct notes notes = { 0 };
        note_bill(&notes, &group->bill);
        html(out, "<td><small>");
        write_sentences(out, &notes);
        html(out, "</small></td></tr>\n");
    }
    html_end_table(out);
}

int costs_write(const struct selection *selection, FILE *out, enum table_format format, struct error *err)
{
    scoped(source) struct source source = source_open(selection);
    scoped(figures) struct figures figures = figures_load(&source, NULL);
    costs_load(&figures, &source);
    if (source_check(&source, err) < 0)
        return error_status(err);
    if (format != TABLE_TEXT)
        return costs_write_records(&figures, out, format, err);
    if (!costs_exist(&figures))
        fputs("No request was sent to an API.\n", out);
    return costs_write_sheet(&figures, out, err);
}
