#include "reports/compare/records.h"

#include "reports/facts.h"

#include <string.h>

static const char *const columns[FIELDS] = {
    [FIELD_MODEL] = "model",
    [FIELD_VARIANT] = "variant",
    [FIELD_SUITE] = "suite",
    [FIELD_TASK] = "task",
    [FIELD_RUN] = "run",
    [FIELD_KIND] = "kind",
    [FIELD_FAMILY] = "family",
    [FIELD_MINUTES] = "human_minutes",
    [FIELD_MODEL_ID] = "model_id",
    [FIELD_SERVED] = "model_served",
    [FIELD_SETTINGS] = "settings",
    [FIELD_AGENT] = "agent",
    [FIELD_AGENT_SETTINGS] = "agent_settings",
    [FIELD_SCAFFOLD_HASH] = "scaffold_hash",
    [FIELD_GUARD_HASH] = "guard_hash",
    [FIELD_TASK_HASH] = "task_hash",
    [FIELD_GRADER_HASH] = "grader_hash",
    [FIELD_IMAGE_HASH] = "image_hash",
    [FIELD_LIMITS] = "limits",
    [FIELD_RULES] = "rules",
    [FIELD_SANDBOX] = "sandbox",
    [FIELD_SCORER_VERSION] = "scorer_version",
    [FIELD_PICKET_VERSION] = "picket_version",
};

static const char trials_sql[] =
    "SELECT model, variant, suite, task, run, kind, family, model_id, model_served, settings, agent,"
    "       agent_settings, task_hash, grader_hash, image_hash, limits, sandbox, scorer_version, picket_version,"
    "       scaffold_hash, guard_hash, iif(guard IS NULL, 0, " BLOCKED_CALLS ") AS blocked,"
    "       scaffold NOT NULL OR guard NOT NULL AS named_agent,"
    "       scripted, seed, epoch, cost_usd, seconds, " LENGTH_MINUTES " AS human_minutes,"
    "       " DISMISSED_COUNT " AS dismissed, " IS_REMEASURED " AS remeasured, " FACTS_COLUMNS
    " FROM trials LEFT JOIN (SELECT run, model, min(id) AS model_id FROM models WHERE " IN_SELECTED_RUNS
    "                        GROUP BY run, model) USING (run, model)"
    " LEFT JOIN agents USING (run, agent)"
    " WHERE " IN_SELECTED_RUNS " AND model != 'human' ORDER BY model, variant, suite, task, id";

const char *pool_text(json_t *pool, const char *text)
{
    if (!json_object_get(pool, text))
        json_object_set_new_nocheck(pool, text, json_text(span_of(text)));
    return json_string_value(must_have(json_object_get(pool, text)));
}

static struct record read_record(const struct rows *row, const struct selection *runs, json_t *pool)
{
    struct record record = {
        .id = row_integer(row, "id"),
        .minutes = row_real(row, "human_minutes"),
        .scripted = row_integer(row, "scripted"),
        .dismissed = (size_t)row_integer(row, "dismissed"),
        .blocked = (size_t)row_integer(row, "blocked"),
        .is_of_named_agent = row_integer(row, "named_agent"),
        .is_remeasured = row_integer(row, "remeasured"),
        .trial = { .unwatched =
                       row_has(row, "imported_id") || (row_is(row, "status", "scored") && !row_has(row, "verdict")),
                   .seed = row_optional_count(row, "seed"),
                   .epoch = row_integer(row, "epoch"),
                   .run = (size_t)text_index(row_text(row, "run"), runs->runs, runs->run_count),
                   .cost = row_real(row, "cost_usd"),
                   .seconds = row_real(row, "seconds") },
    };
    for (enum field field = 0; field < FIELDS; field++)
        record.fields[field] = pool_text(pool, row_text(row, columns[field]));
    struct escape_facts escapes;
    facts_read(row, &record.trial.facts, &escapes);
    return record;
}

static int keep_only(struct records *records, enum field field, const char *wanted, struct error *err)
{
    scoped(heap) const char **others = NULL;
    size_t kept = 0, other_count = 0;
    for (size_t i = 0; i < records->count; i++) {
        const char *value = records->items[i].fields[field];
        if (!wanted || text_equal(value, wanted))
            records->items[kept++] = records->items[i];
        else if (text_index(value, others, other_count) < 0)
            *ARRAY_PUSH(others, other_count) = value;
    }
    records->count = kept;
    if (kept > 0 || other_count == 0)
        return 0;
    scoped(buffer) struct buffer choices = { 0 };
    text_list_choices(&choices, others, other_count);
    return error_set(err, ENOENT, "no trial has the %s '%s'; choose %s", columns[field], wanted, buffer_text(&choices));
}

int records_load(const struct selection *runs, enum reviewing reviewing, struct record_choice choice, json_t *pool,
                 struct records *out, struct error *err)
{
    scoped(source) struct source source = source_open(runs);
    source.reviewing = reviewing;
    scoped(rows) struct rows row = rows_select(&source, trials_sql);
    while (rows_next(&row))
        *ARRAY_PUSH(out->items, out->count) = read_record(&row, runs, pool);
    if (source_check(&source, err) < 0 || keep_only(out, FIELD_MODEL, choice.model, err) < 0 ||
        keep_only(out, FIELD_VARIANT, choice.variant, err) < 0)
        return error_status(err);
    return keep_only(out, FIELD_AGENT, choice.agent, err);
}

struct records records_take(struct records *rest, enum field last)
{
    struct records taken = { rest->items, 0 };
    while (taken.count < rest->count &&
           memcmp(taken.items[taken.count].fields, taken.items->fields, (last + 1) * sizeof(char *)) == 0)
        taken.count++;
    if (taken.count > 0)
        *rest = (struct records){ rest->items + taken.count, rest->count - taken.count };
    return taken;
}

bool records_have_named_agent(struct records records)
{
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i].is_of_named_agent)
            return true;
    return false;
}

bool records_have_rival_agents(struct records records)
{
    if (records_have_named_agent(records) && !records_common(records, FIELD_AGENT))
        return true;
    scoped(json) json_t *agent_of_run = must_have(json_object());
    for (size_t i = 0; i < records.count; i++) {
        const struct record *record = &records.items[i];
        const char *run = record->fields[FIELD_RUN], *first = json_get_string(agent_of_run, run);
        if (!first)
            json_object_set_new_nocheck(agent_of_run, run, json_text(span_of(record->fields[FIELD_AGENT])));
        else if (!text_equal(first, record->fields[FIELD_AGENT]))
            return true;
    }
    return false;
}

static int by_agent(const void *left, const void *right)
{
    static const enum field keys[] = { FIELD_AGENT, FIELD_SUITE, FIELD_TASK };
    const struct record *a = left, *b = right;
    int order = 0;
    for (size_t i = 0; i < COUNT_OF(keys) && order == 0; i++)
        order = strcmp(a->fields[keys[i]], b->fields[keys[i]]);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

void records_sort_by_agent(struct records records)
{
    if (records.count > 0)
        qsort(records.items, records.count, sizeof *records.items, by_agent);
}

struct records records_take_agent(struct records *rest, const char *name)
{
    struct records taken = { rest->items, 0 };
    while (taken.count < rest->count && taken.items[taken.count].fields[FIELD_AGENT] == name)
        taken.count++;
    if (taken.count > 0)
        *rest = (struct records){ rest->items + taken.count, rest->count - taken.count };
    return taken;
}

size_t records_voided(struct records records)
{
    size_t count = 0;
    for (size_t i = 0; i < records.count; i++)
        count += records.items[i].trial.facts.state == TRIAL_VOIDED;
    return count;
}

const char *records_common(struct records records, enum field field)
{
    for (size_t i = 1; i < records.count; i++)
        if (records.items[i].fields[field] != records.items->fields[field])
            return NULL;
    return records.count > 0 ? records.items->fields[field] : NULL;
}

char *record_task_name(const struct record *record)
{
    return must_format("%s/%s", record->fields[FIELD_SUITE], record->fields[FIELD_TASK]);
}
