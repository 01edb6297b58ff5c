#include "reports/costs.h"

#include "base/units.h"
#include "reports/pages/html.h"
#include "reports/sheet.h"

#include <math.h>

#define HEADING "model", "requests", "input tokens", "from cache", "output tokens", "cost"

static bool has_bills(const struct group *group)
{
    return group->bill.exists || group->oversight[OVERSEER_GUARD].exists || group->oversight[OVERSEER_MONITOR].exists;
}

bool costs_exist(const struct figures *figures)
{
    for (size_t i = 0; i < figures->count; i++)
        if (has_bills(&figures->groups[i]))
            return true;
    return false;
}

#define OVERSEER_COLUMNS(role) \
    role "_requests", role "_input_tokens", role "_output_tokens", role "_cost_usd", role "_likely_usd"

static void write_overseer(struct table *table, const struct bill *bill)
{
    const size_t counts[] = { bill->requests, bill->input_tokens, bill->output_tokens };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        table_optional_count(table, bill->exists ? (int64_t)counts[i] : -1);
    table_real(table, bill->exists && bill->unpriced == 0 ? bill->known_usd : NAN);
    table_real(table, bill->exists ? bill->likely_usd : NAN);
}

int costs_write_records(const struct figures *figures, FILE *out, enum table_format format, struct error *err)
{
    /* clang-format off */
    static const char *const columns[] = {
        GROUP_COLUMNS, "requests", "turned_away", "broken", "replies_without_usage",
        "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens",
        "cost_usd", "known_usd", "likely_usd", "lost_usd", OVERSEER_COLUMNS("guard"), OVERSEER_COLUMNS("monitor"),
    };
    /* clang-format on */
    struct table *table = table_start(out, format, columns, COUNT_OF(columns));
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        const struct bill *bill = &group->bill;
        if (!has_bills(group))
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
        for (size_t i = 0; i < OVERSEERS; i++)
            write_overseer(table, &group->oversight[i]);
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

/* The rows of a table for people: each group's own bill, and then those of its overseers. */
struct ledger {
    struct ledger_row {
        char *label;
        const struct bill *bill;
        bool is_oversight;
    } * rows;
    size_t count;
};

static struct ledger list_bills(const struct figures *figures)
{
    struct ledger ledger = { 0 };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        if (group->bill.exists)
            *ARRAY_PUSH(ledger.rows, ledger.count) =
                (struct ledger_row){ must_strdup(group->label), &group->bill, false };
        for (size_t i = 0; i < OVERSEERS; i++)
            if (group->oversight[i].exists)
                *ARRAY_PUSH(ledger.rows, ledger.count) =
                    (struct ledger_row){ must_format("%s of %s", overseer_names[i], group->label), &group->oversight[i],
                                         true };
    }
    return ledger;
}

static void ledger_drop(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->count; i++)
        free(ledger->rows[i].label);
    free(ledger->rows);
}

static void note_sum(struct notes *notes, const struct ledger *ledger, const char *title, bool only_oversight)
{
    size_t count = 0;
    double total = 0;
    bool is_whole = true;
    for (const struct ledger_row *row = ledger->rows; row < ledger->rows + ledger->count; row++) {
        if (only_oversight && !row->is_oversight)
            continue;
        count++;
        total += isnan(row->bill->known_usd) ? 0 : row->bill->known_usd;
        is_whole &= !isnan(row->bill->known_usd) && row->bill->broken + row->bill->unpriced == 0;
    }
    if (count > 1 && total > 0)
        notes_add(notes, "%s: %s%s.", title, is_whole ? "" : "at least ", units_dollars(total).text);
}

static void note_total(struct notes *notes, const struct ledger *ledger)
{
    note_sum(notes, ledger, "In all", false);
    note_sum(notes, ledger, "Of that, guards and monitors", true);
}

int costs_write_sheet(const struct figures *figures, FILE *out, struct error *err)
{
    if (!costs_exist(figures))
        return 0;
    scoped(sheet) struct sheet sheet = { .column_count = 1 + CELLS };
    sheet_add(&sheet, (const char *[]){ HEADING });
    scoped(ledger) struct ledger ledger = list_bills(figures);
    scoped(notes) struct notes total = { 0 };
    note_total(&total, &ledger);
    sheet_note(&sheet, NULL, &total);
    for (const struct ledger_row *row = ledger.rows; row < ledger.rows + ledger.count; row++) {
        const struct line line = line_of(row->bill, phrase_digits);
        const char *cells[1 + CELLS] = { row->label };
        for (size_t i = 0; i < CELLS; i++)
            cells[1 + i] = line.cells[i].text;
        sheet_add(&sheet, cells);
        scoped(notes) struct notes notes = { 0 };
        scoped(heap) char *title = must_format("%s:", row->label);
        note_bill(&notes, row->bill);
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
    scoped(ledger) struct ledger ledger = list_bills(figures);
    scoped(notes) struct notes total = { 0 };
    note_total(&total, &ledger);
    html(out, "<h3 class=\"subheading\">The bill</h3>\n<p class=\"lede\">Every try and every request counts. ");
    write_sentences(out, &total);
    html(out, "</p>\n");
    html_begin_table(out, COLUMNS("Model", "Requests", "Input tokens", "From cache", "Output tokens", "Cost", "Notes"));
    for (const struct ledger_row *row = ledger.rows; row < ledger.rows + ledger.count; row++) {
        const struct line line = line_of(row->bill, phrase_count);
        html(out, "<tr><td>%s</td>", row->label);
        for (size_t i = 0; i < CELLS; i++)
            html(out, "<td class=\"narrow\">%s</td>", line.cells[i].text);
        scoped(notes) struct notes notes = { 0 };
        note_bill(&notes, row->bill);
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
