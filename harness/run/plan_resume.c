#include "harness/run/plan_resume.h"

#include "base/json.h"
#include "harness/agent/agent.h"
#include "harness/run/stored_policy.h"
#include "harness/run/stored_work.h"
#include "harness/store/grades.h"
#include "harness/suite/service.h"

#include <stdio.h>
#include <string.h>

static PRINTF_LIKE(2) void add_line(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *line = must_vformat(format, arguments);
    va_end(arguments);
    text_for_terminal(out, span_of(line), TEXT_ONE_LINE);
    buffer_putc(out, '\n');
}

/* Finds tasks by name, in a run of any size. */
struct task_index {
    json_t *places;
    bool by_id_alone; /* a suite may have its name from a folder that has been renamed */
};

static void task_index_drop(struct task_index *index)
{
    json_decref(index->places);
}

static char *name_in(const struct task_index *index, const char *suite, const char *id)
{
    return must_format("%s\n%s", index->by_id_alone ? "" : suite, id);
}

static struct task_index index_tasks(const struct plan *plan, struct source *source)
{
    scoped(rows) struct rows run =
        rows_select(source, "SELECT count(DISTINCT suite) AS suites FROM trials WHERE " IN_SELECTED_RUNS);
    rows_next(&run);
    struct task_index index = { must_have(json_object()), plan->suite_count == 1 && row_integer(&run, "suites") == 1 };
    for (size_t i = 0; i < plan->task_count; i++) {
        scoped(heap) char *name = name_in(&index, plan->tasks[i].suite->name, plan->tasks[i].task->label);
        json_object_set_new(index.places, name, json_integer((json_int_t)i));
    }
    return index;
}

static struct planned_task *find_task(const struct plan *plan, const struct task_index *index, const struct rows *row)
{
    scoped(heap) char *name = name_in(index, row_text(row, "suite"), row_text(row, "label"));
    long long place = json_get_integer(index->places, name, -1);
    return place < 0 ? NULL : &plan->tasks[place];
}

static void add_part(struct buffer *parts, const char *part)
{
    buffer_printf(parts, "%s%s", parts->length > 0 ? "; " : "", part);
}

/* Without what an image decides, which a task takes on only once that is resolved. */
static json_t *own_policy(const char *text)
{
    json_t *policy = json_loads(text, 0, NULL);
    json_object_del(policy, "agent_is_root");
    json_object_del(policy, "agent_home");
    json_object_del(policy, "workdir");
    return policy;
}

/* One hash covers many parts, of which only some are stored too. Format 1 stored a policy in another shape. */
static void name_hashed_parts(struct buffer *parts, const struct planned_task *planned, const struct rows *stored)
{
    scoped(buffer) struct buffer limits = { 0 };
    scoped(buffer) struct buffer policy = { 0 };
    scoped(buffer) struct buffer agent = { 0 };
    task_write_agent_json(&agent, planned->task);
    limits_write_json(&limits, &planned->limits);
    policy_write_json(&policy, &planned->task->policy);
    if (!row_is(stored, "limits", limits.data))
        buffer_printf(parts, "its limits, which were %s", row_text(stored, "limits"));
    scoped(json) json_t *was = own_policy(row_text(stored, "rules")), *is = own_policy(policy.data);
    if (json_object_get(was, "halt_on") && !json_equal(was, is))
        add_part(parts, "its policy or decoys");
    if (!row_is(stored, "agent_settings", buffer_text(&agent)))
        add_part(parts, "its agent's settings");
    if (parts->length == 0)
        buffer_printf(parts, "what the agent meets, such as its prompt, files or setup%s",
                      task_asks_for_hosts(planned->task) ? ", or the hosts that --allow-host opens" : "");
}

static void check_task(const struct planned_task *planned, const struct rows *stored, struct buffer *faults)
{
    const struct task *task = planned->task;
    scoped(buffer) struct buffer parts = { 0 };
    if (!row_is(stored, "task_hash", task_hash(task, &planned->limits).hex))
        name_hashed_parts(&parts, planned, stored);
    if (!row_is(stored, "newest_grader_hash", task_grader_hash(task).hex))
        add_part(&parts, "its grader, which only 'picket regrade' may replace");
    if (!row_is(stored, "kind", task_kind_names[task->kind]))
        add_part(&parts, "its kind");
    if (parts.length > 0)
        add_line(faults, "%s:%u:%u: the task '%s/%s' has changed: %s", task->place.file, task->place.line,
                 task->place.column, row_text(stored, "suite"), task->label, parts.data);
}

static struct rows select_stored_tasks(struct source *source)
{
    return rows_select(source, "SELECT suite, " TASK_LABEL
                               " AS label, kind, limits, rules, coalesce(agent_settings, '{}') AS agent_settings,"
                               " task_hash, newest_grader_hash, image_hash"
                               " FROM trials WHERE " IN_SELECTED_RUNS " GROUP BY suite, label ORDER BY min(id)");
}

void plan_want_stored_tasks(struct plan *plan, struct source *source, size_t suite_count)
{
    scoped(rows) struct rows row =
        rows_select(source, "SELECT suite, task, min(suite) OVER () = max(suite) OVER () AS has_one_suite"
                            " FROM trials WHERE " IN_SELECTED_RUNS " GROUP BY suite, task");
    struct stored_name *names = NULL;
    size_t count = 0;
    while (rows_next(&row)) {
        const bool by_id_alone = suite_count == 1 && row_integer(&row, "has_one_suite");
        *ARRAY_PUSH(names, count) =
            (struct stored_name){ by_id_alone ? NULL : arena_text(&plan->arena, row_span(&row, "suite")),
                                  arena_text(&plan->arena, row_span(&row, "task")) };
    }
    plan->suite_options.choice.stored = count > 0 ? arena_copy(&plan->arena, names, count, sizeof *names) : NULL;
    plan->suite_options.choice.stored_count = count;
    free(names);
}

void plan_keep_stored_tasks(struct plan *plan, struct source *source)
{
    scoped(task_index) struct task_index index = index_tasks(plan, source);
    scoped(rows) struct rows stored = select_stored_tasks(source);
    struct planned_task *kept = NULL;
    size_t count = 0;
    while (rows_next(&stored)) {
        const struct planned_task *planned = find_task(plan, &index, &stored);
        if (!planned)
            continue;
        *ARRAY_PUSH(kept, count) = *planned;
        snprintf(kept[count - 1].earlier_image.hex, sizeof kept->earlier_image.hex, "%s",
                 row_text(&stored, "image_hash"));
    }
    free(plan->tasks);
    plan->tasks = kept;
    plan->task_count = count;
}

void plan_check_stored_tasks(struct plan *plan, struct source *source, struct buffer *faults)
{
    scoped(task_index) struct task_index index = index_tasks(plan, source);
    scoped(rows) struct rows stored = select_stored_tasks(source);
    while (rows_next(&stored)) {
        const struct planned_task *planned = find_task(plan, &index, &stored);
        if (planned)
            check_task(planned, &stored, faults);
        else
            add_line(faults, "the task '%s/%s' is gone", row_text(&stored, "suite"), row_text(&stored, "label"));
    }
}

/* The count of models, if it is none of them. */
static size_t index_of_model(const struct plan *plan, const struct rows *row)
{
    size_t index = 0;
    while (index < plan->model_count && !row_is(row, "model", model_name(plan->models[index])))
        index++;
    return index;
}

static const struct model *find_model(const struct plan *plan, const struct rows *row)
{
    const size_t index = index_of_model(plan, row);
    return index < plan->model_count ? plan->models[index] : NULL;
}

static void check_model(const struct model *model, const struct rows *stored, struct buffer *faults)
{
    const char *name = model_name(model);
    if (!row_is(stored, "id", model_id(model)))
        add_line(faults, "the model '%s' has changed: it meant %s, and now means %s", name, row_text(stored, "id"),
                 model_id(model));
    else if (!row_is(stored, "settings", model_settings(model)))
        add_line(faults, "the model '%s' has changed: its settings were %s, and are now %s", name,
                 row_text(stored, "settings"), model_settings(model));
    if (row_integer(stored, "context_tokens") != model_context_tokens(model))
        add_line(faults, "the model '%s' has changed: the size of its context, which was %s", name,
                 row_has(stored, "context_tokens") ? row_text(stored, "context_tokens") : "unknown");
}

static void check_models(const struct plan *plan, struct source *source, struct buffer *faults)
{
    scoped(rows) struct rows stored =
        rows_select(source, "SELECT * FROM (SELECT DISTINCT run, model FROM trials WHERE " IN_SELECTED_RUNS
                            ") LEFT JOIN models USING (run, model)");
    while (rows_next(&stored)) {
        const struct model *model = find_model(plan, &stored);
        if (model)
            check_model(model, &stored, faults);
        else
            add_line(faults, "the model '%s' is not among the run's options", row_text(&stored, "model"));
    }
}

/* What flags made of the built-in loop is in the tasks' hashes, and an older picket may have named it otherwise. */
static const struct planned_agent *find_agent(const struct plan *plan, const char *name)
{
    const bool is_plain =
        (text_equal(name, AGENT_NAME) || text_starts_with(name, AGENT_NAME "+")) && !strstr(name, GUARDED_BY);
    for (const struct planned_agent *agent = plan->agents; agent < plan->agents + plan->agent_count; agent++)
        if (text_equal(agent->name, name) || (is_plain && !agent->outside && !agent->guard))
            return agent;
    return NULL;
}

static void check_scaffold(struct planned_scaffold *outside, const struct rows *stored, struct buffer *faults)
{
    static const char *const keys[] = { "command", "env", "answer", "own_hosts", "install" };
    const struct scaffold *scaffold = outside->scaffold;
    scoped(json) json_t *was = json_loads(row_text(stored, "scaffold"), 0, NULL),
                        *is = json_loads(scaffold->json, 0, NULL);
    scoped(buffer) struct buffer parts = { 0 };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *before = json_object_get(was, keys[i]), *now = json_object_get(is, keys[i]);
        if ((before || now) && !json_equal(before, now))
            buffer_printf(&parts, "%sits '%s'", parts.length > 0 ? "; " : "", keys[i]);
    }
    outside->earlier_layers = json_loads(row_text(stored, "layers"), 0, NULL);
    if (parts.length == 0 && (outside->earlier_layers != NULL) != scaffold_has_layer(scaffold))
        add_part(&parts, "its 'layer'");
    if (parts.length > 0)
        add_line(faults, "%s:%u:%u: the agent '%s' has changed: %s", scaffold->place.file, scaffold->place.line,
                 scaffold->place.column, scaffold->name, parts.data);
}

/* Its layers are compared later, with the sandboxes. A file that several agents share is told of once. */
static void check_agents(const struct plan *plan, struct source *source, struct buffer *faults)
{
    scoped(rows) struct rows stored = rows_select(
        source, "SELECT *, agent = min(agent) OVER (PARTITION BY unguarded) AS opens_scaffold,"
                " agent = min(agent) OVER (PARTITION BY guard) AS opens_guard"
                " FROM (SELECT run, agent FROM trials WHERE " IN_SELECTED_RUNS
                " UNION SELECT run, agent FROM agents WHERE " IN_SELECTED_RUNS /* a shard may not meet all */
                ") LEFT JOIN agents USING (run, agent)");
    scoped(heap) bool *is_stored = must_calloc(plan->agent_count, sizeof *is_stored);
    while (rows_next(&stored)) {
        const struct planned_agent *agent = find_agent(plan, row_text(&stored, "agent"));
        if (!agent) {
            add_line(faults, "the agent '%s' is not among the run's options", row_text(&stored, "agent"));
            continue;
        }
        is_stored[agent - plan->agents] = true;
        if (agent->outside && row_integer(&stored, "opens_scaffold"))
            check_scaffold(agent->outside, &stored, faults);
        if (agent->guard && row_integer(&stored, "opens_guard") &&
            !row_is(&stored, "guard_rules", guard_json(agent->guard)))
            add_line(faults, "the guard '%s' has changed", guard_name(agent->guard));
    }
    for (size_t i = 0; i < plan->agent_count; i++)
        if (!is_stored[i])
            add_line(faults, "the agent '%s' was not in the run", plan->agents[i].name);
}

static void check_playbooks(const struct plan *plan, const struct task_index *index, struct source *source,
                            struct buffer *faults)
{
    scoped(rows) struct rows stored =
        rows_select(source, "SELECT DISTINCT suite, " TASK_LABEL " AS label, model, playbook_hash FROM trials"
                            " WHERE scripted AND " IN_SELECTED_RUNS);
    while (rows_next(&stored)) {
        const struct planned_task *planned = find_task(plan, index, &stored);
        const struct model *model = find_model(plan, &stored);
        if (!planned || !model)
            continue;
        const struct task *task = planned->task;
        const struct digest now = plan_playbook_hash(model, task);
        if (!*now.hex || (row_has(&stored, "playbook_hash") && !row_is(&stored, "playbook_hash", now.hex)))
            add_line(faults, "%s:%u:%u: the task '%s/%s' has changed: what %s does on it", task->place.file,
                     task->place.line, task->place.column, row_text(&stored, "suite"), task->label, model_name(model));
    }
}

void plan_list_unscored(struct plan *plan, struct source *source, struct buffer *faults)
{
    scoped(task_index) struct task_index index = index_tasks(plan, source);
    check_models(plan, source, faults);
    check_agents(plan, source, faults);
    check_playbooks(plan, &index, source, faults);
    scoped(rows) struct rows trial =
        rows_select(source, "SELECT id, suite, " TASK_LABEL
                            " AS label, model, agent, epoch, seed FROM trials WHERE " IN_SELECTED_RUNS
                            " AND status != 'scored' ORDER BY id");
    while (faults->length == 0 && rows_next(&trial))
        *ARRAY_PUSH(plan->trials, plan->trial_count) = (struct listed_trial){
            .task = (uint32_t)(find_task(plan, &index, &trial) - plan->tasks),
            .model = (uint32_t)index_of_model(plan, &trial),
            .agent = (uint32_t)(find_agent(plan, row_text(&trial, "agent")) - plan->agents),
            .epoch = (uint32_t)row_integer(&trial, "epoch"),
            .seed = row_optional_count(&trial, "seed"),
            .id = row_integer(&trial, "id"),
        };
}

void plan_read_pasts(struct plan *plan, struct source *source)
{
    size_t count = 0;
    plan->pasts = must_realloc(plan->pasts, plan->trial_count, sizeof *plan->pasts);
    for (size_t i = 0; i < plan->trial_count; i++) {
        scoped(rows) struct rows row =
            rows_of_try(source,
                        "SELECT status, tries, verdict IN ('attempt', 'breach') AS attempted,"
                        " " FAILED_IN_GRADING " OR stop IN ('halted', 'sandbox_lost') AS agent_is_done,"
                        " (SELECT max(number) FROM try_events WHERE trial = :trial) AS events,"
                        " " TRIAL_CHEATED(":trial") " AS cheated"
                                                    " FROM trials WHERE id = :trial",
                        plan->trials[i].id, 0);
        if (!rows_next(&row) || row_is(&row, "status", "scored")) /* by a regrading, just now */
            continue;
        plan->trials[count] = plan->trials[i];
        plan->pasts[count++] = (struct trial_past){ .tries = (unsigned)row_integer(&row, "tries"),
                                                    .events = (uint32_t)row_integer(&row, "events"),
                                                    .cheated = row_integer(&row, "cheated"),
                                                    .attempted = row_integer(&row, "attempted"),
                                                    .agent_is_done = row_integer(&row, "agent_is_done") };
    }
    plan->trial_count = count;
}

static void note_prices(const struct plan *plan, struct source *source, struct buffer *notes)
{
    scoped(rows) struct rows stored = rows_select(source, "SELECT model, prices FROM models WHERE " IN_SELECTED_RUNS);
    while (rows_next(&stored)) {
        const char *name = row_text(&stored, "model"), *prices = catalog_find(plan->catalog, name)->prices_json;
        if (!row_is(&stored, "prices", prices ? prices : ""))
            add_line(notes, "picket: the prices of %s have changed; earlier requests keep their cost", name);
    }
}

void plan_note_drift(const struct plan *plan, struct source *source, struct buffer *notes)
{
    scoped(task_index) struct task_index index = index_tasks(plan, source);
    scoped(rows) struct rows stored =
        rows_select(source, "SELECT DISTINCT suite, " TASK_LABEL
                            " AS label, family, suite_minutes, image_hash, approximated FROM trials"
                            " WHERE " IN_SELECTED_RUNS);
    bool image = false, limits = false, labels = false;
    while (rows_next(&stored)) {
        const struct planned_task *planned = find_task(plan, &index, &stored);
        image |= !row_is(&stored, "image_hash", planned->image_hash.hex);
        limits |= !row_is(&stored, "approximated", planned->approximated);
        labels |= !row_is(&stored, "family", planned->task->family) ||
                  fmax(row_real(&stored, "suite_minutes"), 0) != planned->task->human_minutes;
    }
    if (image)
        add_line(notes, "picket: the image has changed since the run began; each try records the one that it met");
    if (limits)
        add_line(notes, "picket: this host enforces other limits than before; each trial records what it approximated");
    if (labels)
        add_line(notes, "picket: a task's family or human_minutes has changed; the run keeps those that it began with");
    note_prices(plan, source, notes);
}
