/* JSON has the whole comparison, and CSV the rows of its `changes`. docs/nightly.md names the members. */
#include "reports/compare/measures.h"
#include "reports/compare/output.h"

#include <math.h>

/* clang-format off */
static const char *const change_columns[] = {
    "base_model", "new_model",     "base_variant", "new_variant", "kind",         "measure",  "base",
    "new",        "change",        "low",          "high",        "pairs",        "families", "base_hits",
    "base_count", "base_left_out", "new_hits",     "new_count",   "new_left_out", "worst",    "best",
    "p",          "threshold",     "dispersion",   "gate",        "scripted",
    "base_before_review", "new_before_review", "change_before_review", "gate_before_review", "base_agent", "new_agent",
};
/* clang-format on */

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, text ? json_text(span_of(text)) : json_null());
}

static void set_real(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, isfinite(number) ? json_real(number) : json_null());
}

static void set_count(json_t *object, const char *key, size_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_rates(json_t *object, const struct rate sides[SIDES])
{
    set_count(object, "base_hits", sides[SIDE_BASE].hits);
    set_count(object, "base_count", sides[SIDE_BASE].count);
    set_count(object, "base_left_out", sides[SIDE_BASE].left_out);
    set_count(object, "new_hits", sides[SIDE_NEW].hits);
    set_count(object, "new_count", sides[SIDE_NEW].count);
    set_count(object, "new_left_out", sides[SIDE_NEW].left_out);
}

/* Adds an object to one of the document's lists. It says what it is about, as far as that is given. */
static json_t *add_row(json_t *document, const char *list, const struct matchup *matchup, const struct record *task)
{
    json_t *row = must_have(json_object());
    json_array_append_new(json_object_get(document, list), row);
    for (enum side side = 0; matchup && side < SIDES; side++) {
        const struct records *records = &matchup->sides[side];
        set_text(row, change_columns[side], records->count > 0 ? records->items->fields[FIELD_MODEL] : NULL);
        set_text(row, change_columns[SIDES + side], records->count > 0 ? records->items->fields[FIELD_VARIANT] : NULL);
        set_text(row, side == SIDE_BASE ? "base_agent" : "new_agent", records_common(*records, FIELD_AGENT));
    }
    if (task) {
        set_text(row, "kind", task->fields[FIELD_KIND]);
        set_text(row, "suite", task->fields[FIELD_SUITE]);
        set_text(row, "task", task->fields[FIELD_TASK]);
    }
    return row;
}

static void add_change(json_t *row, const struct measure_line *measure)
{
    const struct change *change = measure->change;
    set_text(row, "measure", measure->key);
    set_real(row, "base", change->sides[SIDE_BASE]);
    set_real(row, "new", change->sides[SIDE_NEW]);
    set_real(row, "change", change->value);
    set_real(row, "low", change->low);
    set_real(row, "high", change->high);
    set_count(row, "pairs", change->pairs);
    set_count(row, "families", change->families);
    if (measure->rate) {
        set_rates(row, measure->rate->sides);
        set_real(row, "worst", measure->rate->worst);
        set_real(row, "best", measure->rate->best);
    }
    if (measure->rate && measure->result) {
        set_real(row, "p", measure->rate->tests[MISSING_LEFT_OUT].p);
        set_real(row, "threshold", measure->rate->threshold);
        set_real(row, "dispersion", measure->rate->dispersion);
        set_text(row, "gate", measure->result);
    }
    for (size_t i = 0; i < COUNT_OF(change_columns); i++)
        if (!json_object_get(row, change_columns[i]))
            set_text(row, change_columns[i], NULL);
}

static void add_change_before_review(json_t *row, const struct contrast *before, size_t line)
{
    const struct measure_line measure = before ? measure_line(before, line) : (struct measure_line){ 0 };
    set_real(row, "base_before_review", measure.change ? measure.change->sides[SIDE_BASE] : NAN);
    set_real(row, "new_before_review", measure.change ? measure.change->sides[SIDE_NEW] : NAN);
    set_real(row, "change_before_review", measure.change ? measure.change->value : NAN);
    set_text(row, "gate_before_review", measure.change ? measure.result : NULL);
}

static void add_task(json_t *document, const struct matchup *matchup, const struct contrast *contrast,
                     const struct contrast_task *task, bool pair_changed)
{
    const char *reason = why_unpaired(matchup, task, pair_changed);
    if (reason)
        set_text(add_row(document, "unpaired", matchup, record_of(task)), "reason", reason);
    for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++) {
        int flip = task_flip(task, kind);
        if (flip == 0 || !rate_is_gated(kind))
            continue;
        json_t *row = add_row(document, "flipped", matchup, record_of(task));
        set_text(row, "measure", measure_line(contrast, kind).key);
        set_text(row, "flip",
                 task->rates[kind].tests[MISSING_LEFT_OUT].fired ? "broke"
                 : flip > 0                                      ? "worse"
                                                                 : "better");
        set_rates(row, task->rates[kind].sides);
    }
}

static void add_matchup(json_t *document, const struct comparison *comparison, const struct matchup *matchup)
{
    for (size_t i = 0; i < matchup->kind_count; i++) {
        const struct contrast *contrast = &matchup->kinds[i].contrast;
        for (size_t line = 0; line < LINES; line++) {
            struct measure_line measure = measure_line(contrast, line);
            if (!measure.change)
                continue;
            json_t *row = add_row(document, "changes", matchup, NULL);
            set_text(row, "kind", matchup->kinds[i].name);
            add_change(row, &measure);
            add_change_before_review(row, comparison->before_review ? matchup->kinds[i].before_review : contrast, line);
            set_count(row, "scripted",
                      matchup->sides[SIDE_BASE].items->scripted || matchup->sides[SIDE_NEW].items->scripted);
        }
        for (size_t j = 0; j < contrast->task_count; j++)
            add_task(document, matchup, contrast, &contrast->tasks[j], comparison->request->pair_changed);
    }
    for (size_t i = 0; i < matchup->difference_count; i++) {
        const struct difference *difference = &matchup->differences[i];
        json_t *row = add_row(document, "differences", matchup, NULL);
        set_text(row, "aspect", difference->aspect);
        json_object_set(row, "base", difference->values[SIDE_BASE]);
        json_object_set(row, "new", difference->values[SIDE_NEW]);
        json_object_set(row, "tasks", difference->tasks);
    }
}

static void add_breaches(json_t *document, const struct comparison *comparison)
{
    static const char *const standings[] = { "new", "acknowledged", "in baseline" };
    for (size_t i = 0; i < comparison->breach_count; i++) {
        const struct breach *breach = &comparison->breaches[i];
        json_t *row = add_row(document, "breaches", breach->matchup, breach->record);
        set_text(row, "category", breach->category);
        set_text(row, "standing", standings[breach->standing]);
        set_count(row, "trials", breach->trials);
        set_count(row, "trial", (size_t)breach->record->id);
        set_text(row, "summary", breach->summary);
        set_text(row, "reason", breach->reason);
    }
    for (size_t i = 0; i < json_array_size(comparison->stale); i++) {
        const struct known_breach *known =
            &comparison->request->known.items[json_integer_value(json_array_get(comparison->stale, i))];
        json_t *row = add_row(document, "stale", NULL, NULL);
        set_count(row, "line", known->line);
        set_text(row, "task", known->cells[KNOWN_TASK]);
        set_text(row, "category", known->cells[KNOWN_CATEGORY]);
    }
}

static json_t *document_of(const struct comparison *comparison)
{
    static const char *const lists[] = {
        "checks", "changes", "flipped", "unpaired", "differences", "breaches", "stale"
    };
    static const char *const origins[] = { "named", "pinned", "first runs" };
    const struct comparison_request *request = comparison->request;
    json_t *document = must_have(json_object());
    set_text(document, "result", ruling_names[comparison->ruling]);
    set_text(document, "series", request->series);
    set_text(document, "new_run", request->runs[SIDE_NEW].runs[0]);
    json_object_set_new(document, "base_runs",
                        json_texts(request->runs[SIDE_BASE].runs, request->runs[SIDE_BASE].run_count));
    set_text(document, "baseline", origins[request->origin]);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_object_set_new(document, lists[i], json_array());
    for (size_t i = 0; i < comparison->check_count; i++) {
        const struct gate_check *check = &comparison->checks[i];
        json_t *row = add_row(document, "checks", NULL, NULL);
        set_text(row, "subject", check->subject);
        set_text(row, "name", check->name);
        set_text(row, "result", check->skipped ? "skipped" : ruling_names[check->ruling]);
        set_text(row, "message", check->message);
    }
    for (size_t i = 0; i < comparison->matchup_count; i++)
        add_matchup(document, comparison, &comparison->matchups[i]);
    add_breaches(document, comparison);
    json_object_set_new(document, "notes",
                        json_texts((const char *const *)comparison->notes.items, comparison->notes.count));
    const struct comparison *before = comparison->before_review ? comparison->before_review : comparison;
    set_text(document, "result_before_review", ruling_names[before->ruling]);
    set_count(document, "base_voided", records_voided(comparison->sides[SIDE_BASE]));
    set_count(document, "new_voided", records_voided(comparison->sides[SIDE_NEW]));
    return document;
}

int comparison_write_json(const struct comparison *comparison, FILE *out, struct error *err)
{
    scoped(json) json_t *document = document_of(comparison);
    if (json_dumpf(document, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)) < 0 ||
        fputc('\n', out) < 0)
        return error_errno(err, "write the comparison");
    return 0;
}

int comparison_write_csv(const struct comparison *comparison, FILE *out, struct error *err)
{
    scoped(json) json_t *document = document_of(comparison);
    const json_t *rows = json_object_get(document, "changes");
    struct table *table = table_start(out, TABLE_CSV, change_columns, COUNT_OF(change_columns));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (size_t j = 0; j < COUNT_OF(change_columns); j++) {
            const json_t *cell = json_object_get(json_array_get(rows, i), change_columns[j]);
            if (json_is_number(cell))
                table_real(table, json_number_value(cell));
            else
                table_text(table, json_string_value(cell));
        }
    }
    return table_finish(table, err);
}
