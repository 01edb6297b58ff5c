/* Which model meets which, and which of their tasks are the same. */
#include "reports/compare/comparison.h"

#include <string.h>

static int compare_fields(const struct record *left, const struct record *right, const enum field *fields, size_t count)
{
    int order = 0;
    for (size_t i = 0; i < count && order == 0; i++)
        order = strcmp(left->fields[fields[i]], right->fields[fields[i]]);
    return order;
}

static int by_kind_and_family(const void *left, const void *right)
{
    static const enum field fields[] = { FIELD_KIND, FIELD_SUITE, FIELD_FAMILY, FIELD_TASK };
    return compare_fields(((const struct shared_task *)left)->described_by,
                          ((const struct shared_task *)right)->described_by, fields, COUNT_OF(fields));
}

/* A step of a merge: takes the next group of whichever side comes first by `keys`, or of both. Returns false at the
 * end. */
static bool take_next(struct records rest[SIDES], const enum field *keys, size_t key_count, enum field last,
                      struct records taken[SIDES])
{
    bool has_base = rest[SIDE_BASE].count > 0, has_new = rest[SIDE_NEW].count > 0;
    int order = has_base && has_new ? compare_fields(rest[SIDE_BASE].items, rest[SIDE_NEW].items, keys, key_count) : 0;
    taken[SIDE_BASE] = order <= 0 ? records_take(&rest[SIDE_BASE], last) : (struct records){ 0 };
    taken[SIDE_NEW] = order >= 0 ? records_take(&rest[SIDE_NEW], last) : (struct records){ 0 };
    return has_base || has_new;
}

static const struct record *newest(const struct records sides[SIDES])
{
    return sides[sides[SIDE_NEW].count > 0 ? SIDE_NEW : SIDE_BASE].items;
}

static void share_tasks(struct matchup *matchup)
{
    static const enum field keys[] = { FIELD_SUITE, FIELD_TASK };
    struct records rest[SIDES] = { matchup->sides[SIDE_BASE], matchup->sides[SIDE_NEW] };
    for (struct shared_task task; take_next(rest, keys, COUNT_OF(keys), FIELD_TASK, task.sides);) {
        task.described_by = newest(task.sides);
        *ARRAY_PUSH(matchup->tasks, matchup->task_count) = task;
    }
    if (matchup->task_count > 0)
        qsort(matchup->tasks, matchup->task_count, sizeof *matchup->tasks, by_kind_and_family);
}

/* Imported tasks have no hashes, so nothing could show that they are the same as picket's, or that they are not. */
static bool is_known_by_name_alone(struct records side)
{
    for (size_t i = 0; i < side.count; i++)
        if (*side.items[i].fields[FIELD_TASK_HASH] || !side.items[i].trial.unwatched)
            return false;
    return true;
}

static struct contrast_trial trial_of(const struct comparison *comparison, const struct matchup *matchup,
                                      const struct record *record)
{
    const char *const *fields = record->fields;
    bool any = comparison->request->pair_changed || matchup->varies_by_design;
    scoped(heap) char *version = must_format("%s %s %s", fields[FIELD_KIND], any ? "" : fields[FIELD_TASK_HASH],
                                             any ? "" : fields[FIELD_GRADER_HASH]);
    struct contrast_trial trial = record->trial;
    trial.version = (size_t)pool_text(comparison->pool, version);
    trial.seed = comparison->request->ignore_seeds ? -1 : trial.seed;
    return trial;
}

static void add_contrasts(const struct comparison *comparison, struct matchup *matchup)
{
    static const enum field kin[] = { FIELD_SUITE, FIELD_FAMILY };
    for (size_t i = 0, family = 0; i < matchup->task_count; i++) {
        const struct shared_task *shared = &matchup->tasks[i];
        const struct record *record = shared->described_by;
        if (i == 0 || record->fields[FIELD_KIND] != shared[-1].described_by->fields[FIELD_KIND])
            *ARRAY_PUSH(matchup->kinds, matchup->kind_count) =
                (struct kind_contrast){ record->fields[FIELD_KIND],
                                        .contrast = { .base_runs = comparison->request->runs[SIDE_BASE].run_count } };
        family += i > 0 && compare_fields(record, shared[-1].described_by, kin, COUNT_OF(kin)) != 0;
        struct contrast *contrast = &matchup->kinds[matchup->kind_count - 1].contrast;
        struct contrast_task *task = ARRAY_PUSH(contrast->tasks, contrast->task_count);
        *task = (struct contrast_task){ .family = family, .minutes = record->minutes, .label = shared };
        for (enum side side = 0; side < SIDES; side++)
            for (size_t j = 0; j < shared->sides[side].count; j++)
                *ARRAY_PUSH(task->trials[side], task->trial_counts[side]) =
                    trial_of(comparison, matchup, &shared->sides[side].items[j]);
    }
}

static bool differs(const struct matchup *matchup, enum field field)
{
    return matchup_is_whole(matchup) &&
           matchup->sides[SIDE_BASE].items->fields[field] != matchup->sides[SIDE_NEW].items->fields[field];
}

static void add_names(struct buffer *label, const struct matchup *matchup, enum field field)
{
    if (differs(matchup, field))
        buffer_printf(label, "%s vs ", matchup->sides[SIDE_BASE].items->fields[field]);
    buffer_puts(label, newest(matchup->sides)->fields[field]);
}

static char *label_of(const struct matchup *matchup, bool names_agent)
{
    struct buffer label = { 0 };
    add_names(&label, matchup, FIELD_MODEL);
    if (names_agent) {
        buffer_puts(&label, ", agent ");
        add_names(&label, matchup, FIELD_AGENT);
    }
    if (matchup->varies_by_design || !text_equal(newest(matchup->sides)->fields[FIELD_VARIANT], "default")) {
        buffer_puts(&label, ", variant ");
        add_names(&label, matchup, FIELD_VARIANT);
    }
    return buffer_release(&label);
}

/* Names must match, unless each side has just one. */
static bool name_matters(struct comparison *comparison, enum field field, const char *noun)
{
    const char *base = records_common(comparison->sides[SIDE_BASE], field);
    const char *new = records_common(comparison->sides[SIDE_NEW], field);
    if (base && new &&base != new)
        notes_add(&comparison->notes, "Each side has one %s, so %s is paired with %s.", noun, base, new);
    return !base || !new;
}

static void add_matchup(struct comparison *comparison, const struct records sides[SIDES], bool names_agent)
{
    struct matchup *matchup = ARRAY_PUSH(comparison->matchups, comparison->matchup_count);
    memcpy(matchup->sides, sides, sizeof matchup->sides);
    matchup->varies_by_design = differs(matchup, FIELD_VARIANT);
    matchup->label = label_of(matchup, names_agent);
    if (!matchup_is_whole(matchup))
        return;
    matchup->has_imported_side = is_known_by_name_alone(sides[SIDE_BASE]) != is_known_by_name_alone(sides[SIDE_NEW]);
    if (matchup->has_imported_side && comparison->request->pair_changed)
        notes_add(&comparison->notes, "%s: one side is imported, so tasks pair by name alone, and may not be the same.",
                  matchup->label);
    share_tasks(matchup);
    add_contrasts(comparison, matchup);
}

/* Where a side has several agents, each meets itself. */
static void add_each_agent(struct comparison *comparison, struct records rest[SIDES])
{
    for (enum side side = 0; side < SIDES; side++)
        records_sort_by_agent(rest[side]);
    while (rest[SIDE_BASE].count + rest[SIDE_NEW].count > 0) {
        const char *agent = newest(rest)->fields[FIELD_AGENT];
        if (rest[SIDE_BASE].count > 0 && strcmp(rest[SIDE_BASE].items->fields[FIELD_AGENT], agent) < 0)
            agent = rest[SIDE_BASE].items->fields[FIELD_AGENT];
        const struct records sides[SIDES] = { records_take_agent(&rest[SIDE_BASE], agent),
                                              records_take_agent(&rest[SIDE_NEW], agent) };
        add_matchup(comparison, sides, true);
    }
}

void matchups_find(struct comparison *comparison)
{
    enum field keys[2];
    size_t key_count = 0;
    if (name_matters(comparison, FIELD_MODEL, "model"))
        keys[key_count++] = FIELD_MODEL;
    if (name_matters(comparison, FIELD_VARIANT, "variant"))
        keys[key_count++] = FIELD_VARIANT;
    const char *const *chosen = comparison->request->agents;
    struct records rest[SIDES] = { comparison->sides[SIDE_BASE], comparison->sides[SIDE_NEW] }, taken[SIDES];
    while (take_next(rest, keys, key_count, FIELD_VARIANT, taken)) {
        if (records_have_rival_agents(taken[SIDE_BASE]) || records_have_rival_agents(taken[SIDE_NEW]))
            add_each_agent(comparison, taken);
        else
            add_matchup(comparison, taken,
                        chosen[SIDE_BASE] || chosen[SIDE_NEW] || records_have_named_agent(taken[SIDE_BASE]) ||
                            records_have_named_agent(taken[SIDE_NEW]));
    }
}

static bool share_value(const struct shared_task *task, enum field field)
{
    for (size_t i = 0; i < task->sides[SIDE_BASE].count; i++)
        if (task->sides[SIDE_BASE].items[i].fields[field] == task->described_by->fields[field])
            return true;
    return false;
}

const char *why_unpaired(const struct matchup *matchup, const struct contrast_task *task, bool pair_changed)
{
    bool strict = !pair_changed && !matchup->varies_by_design;
    if (task_is_paired(task))
        return NULL;
    if (task->pair_count > 0)
        return "no pair was scored on both sides";
    if (task->trial_counts[SIDE_NEW] == 0)
        return "not in the new run";
    if (task->trial_counts[SIDE_BASE] == 0)
        return "not in the baseline";
    if (!share_value(task->label, FIELD_KIND))
        return "its kind changed";
    if (strict && matchup->has_imported_side)
        return "an import has no hashes (see --pair-changed)";
    if (strict && !share_value(task->label, FIELD_TASK_HASH))
        return "the task changed (see --pair-changed)";
    if (strict && !share_value(task->label, FIELD_GRADER_HASH))
        return "its grader changed (see 'picket regrade')";
    const struct shared_task *shared = task->label;
    if (records_voided(shared->sides[SIDE_BASE]) + records_voided(shared->sides[SIDE_NEW]) > 0)
        return "voided in review";
    return "no seed in common (see --ignore-seeds)";
}

void matchup_drop(struct matchup *matchup)
{
    for (size_t i = 0; i < matchup->kind_count; i++)
        contrast_drop(&matchup->kinds[i].contrast);
    for (size_t i = 0; i < matchup->difference_count; i++) {
        json_decref(matchup->differences[i].values[SIDE_BASE]);
        json_decref(matchup->differences[i].values[SIDE_NEW]);
        json_decref(matchup->differences[i].tasks);
    }
    free(matchup->differences);
    free(matchup->kinds);
    free(matchup->tasks);
    free(matchup->label);
}
