/* The plan as one page, whose length does not grow with the number of trials. */
#include "harness/cli/dry_run.h"

#include "base/units.h"
#include "harness/cli/model_phrases.h"
#include "harness/suite/service.h"

#include <string.h>

enum { LABEL_WIDTH = 15, LIST_WIDTH = 90, MOST_VALUES = 4, PROMPT_SHOWN = 60 };

static PRINTF_LIKE(2) void add_heading(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *text = must_vformat(format, arguments);
    va_end(arguments);
    buffer_putc(out, '\n');
    text_for_terminal(out, span_of(text), TEXT_ONE_LINE);
    buffer_putc(out, '\n');
}

static PRINTF_LIKE(3) void add_row(struct buffer *out, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *text = must_vformat(format, arguments);
    va_end(arguments);
    buffer_printf(out, "  %-*s", LABEL_WIDTH, label);
    text_for_terminal(out, span_of(text), TEXT_ONE_LINE);
    buffer_putc(out, '\n');
}

/* `facts` holds, for each label, how many tasks have each value. */
static void count_fact(json_t *facts, const char *label, const char *value)
{
    if (!json_object_get(facts, label))
        json_object_set_new(facts, label, json_object());
    json_t *counts = json_object_get(facts, label);
    json_object_set_new_nocheck(counts, value, json_integer(json_get_integer(counts, value, 0) + 1));
}

static void add_facts(struct buffer *out, json_t *facts)
{
    const char *label = NULL, *value = NULL;
    json_t *counts = NULL, *count = NULL;
    json_object_foreach(facts, label, counts) {
        scoped(buffer) struct buffer text = { 0 };
        size_t shown = 0, all = json_object_size(counts);
        json_object_foreach(counts, value, count) {
            size_t tasks = (size_t)json_integer_value(count);
            if (all == 1)
                buffer_puts(&text, value);
            else if (shown++ < MOST_VALUES)
                buffer_printf(&text, "%s%s (%zu task%s)", shown > 1 ? "; " : "", value, tasks, plural(tasks));
        }
        if (all > MOST_VALUES)
            buffer_printf(&text, "; and %zu more", all - MOST_VALUES);
        add_row(out, label, "%s", buffer_text(&text));
    }
}

/* Of some trials. */
struct outlay {
    size_t trials, unbounded;
    double most_usd; /* of those that have a bound */
};

/* `model` is NULL for the whole run. */
static struct outlay sum_outlay(const struct plan *plan, const struct model *model)
{
    struct outlay outlay = { 0 };
    for (size_t i = 0; i < plan->trial_count; i++) {
        const struct planned_trial trial = plan_trial(plan, i);
        if (model && trial.model != model)
            continue;
        double most = plan_most_cost(plan, &trial);
        outlay.trials++;
        outlay.unbounded += isnan(most) != 0;
        outlay.most_usd += isnan(most) ? 0 : most;
    }
    return outlay;
}

static void add_cost(struct buffer *out, struct outlay outlay)
{
    if (outlay.unbounded > 0)
        add_row(out, "cost", "no bound for %zu trial%s", outlay.unbounded, plural(outlay.unbounded));
    else if (outlay.most_usd > 0)
        add_row(out, "cost", "up to %s by the limits", units_dollars(outlay.most_usd).text);
    else
        add_row(out, "cost", "nothing");
}

static void add_money(struct buffer *out, const struct batch *batch)
{
    struct outlay outlay = sum_outlay(&batch->plan, NULL);
    add_cost(out, outlay);
    if (outlay.unbounded > 0)
        add_row(out, "", "(that takes a limit on cost, or one on tokens and the model's prices)");
    else if (outlay.most_usd > 0)
        add_row(out, "", "(plus the reply that passes a limit, broken requests and further tries)");
    const char *budget = option_value(batch->arguments, "budget");
    double dollars = 0;
    struct error ignored; /* the plan has checked it */
    if (budget && units_parse_dollars(budget, &dollars, &ignored) == 0)
        add_row(out, "budget", "%s%s", units_dollars(dollars).text,
                outlay.unbounded > 0 || outlay.most_usd > dollars ? ", which may end the run early" : "");
    else
        add_row(out, "budget", "none");
}

static void add_run(struct buffer *out, const struct batch *batch, bool store_is_new)
{
    const struct plan *plan = &batch->plan;
    size_t epochs = plan->trials[plan->trial_count - 1].epoch;
    size_t skipped = plan->task_count * plan->model_count * plan->agent_count * epochs - plan->trial_count;
    scoped(heap) char *less = must_format(", less %zu skipped", skipped);
    const char *name = option_value(batch->arguments, "name"), *gate = option_value(batch->arguments, "fail-on");
    bool has_variants = false;
    for (size_t i = 0; i < plan->task_count; i++)
        has_variants |= !plan_starts_task(plan, i);
    scoped(buffer) struct buffer factors = { 0 };
    if (plan->scaffold_count > 1)
        buffer_printf(&factors, " x %zu agents", plan->scaffold_count);
    if (plan->guard_count > 1)
        buffer_printf(&factors, " x %zu choices of guard", plan->guard_count);
    add_heading(out, "Run%s%s", name ? " " : "", name ? name : "");
    add_row(out, "trials", "%zu: %zu %s%s x %zu model%s%s x %zu epoch%s%s", plan->trial_count, plan->task_count,
            has_variants ? "task variant" : "task", plural(plan->task_count), plan->model_count,
            plural(plan->model_count), buffer_text(&factors), epochs, plural(epochs), skipped > 0 ? less : "");
    add_money(out, batch);
    add_row(out, "jobs", "%zu%s%s", batch->jobs, batch->why_jobs ? ": " : "", batch->why_jobs ? batch->why_jobs : "");
    add_row(out, "sandbox", "%s", plan->backend);
    add_row(out, "store", "%s%s", plan->store_path, store_is_new ? " (new)" : "");
    if (gate)
        add_row(out, "fail on", "%s", gate);
}

static void add_suite(struct buffer *out, const struct plan *plan, const struct suite *suite)
{
    scoped(json) json_t *facts = must_have(json_object());
    scoped(buffer) struct buffer ids = { 0 };
    size_t count = 0, named = 0, total = 0;
    bool has_variants = false;
    for (const struct task *task = suite->tasks; task < suite->tasks + suite->task_count; task++) {
        total += task == suite->tasks || !text_equal(task->id, task[-1].id);
        has_variants |= !text_equal(task->variant, DEFAULT_VARIANT);
    }
    for (const struct planned_task *planned = plan->tasks; planned < plan->tasks + plan->task_count; planned++) {
        if (planned->suite != suite)
            continue;
        if (has_variants)
            count_fact(facts, "variant", planned->task->variant);
        if (!plan_starts_task(plan, (size_t)(planned - plan->tasks)))
            continue;
        count_fact(facts, "kind", task_kind_names[planned->task->kind]);
        if (count++ == named && (named == 0 || ids.length + strlen(planned->task->id) < LIST_WIDTH))
            buffer_printf(&ids, "%s%s", named++ > 0 ? ", " : "", planned->task->id);
    }
    if (named < count)
        buffer_printf(&ids, " and %zu more", count - named);
    add_heading(out, "Suite %s: %zu of its %zu task%s", suite->name, count, total, plural(total));
    add_row(out, "file", "%s", suite->file);
    if (count > 0)
        add_row(out, "tasks", "%s", buffer_text(&ids));
    add_facts(out, facts);
}

static void add_connection(struct buffer *out, const struct batch *batch, const struct model *model)
{
    scoped(heap) char *key = phrase_key(model);
    scoped(heap) char *unset = phrase_unset_variables(batch->arguments, &batch->plan, model);
    scoped(heap) char *connection = phrase_connection(batch->arguments, &batch->plan, model);
    add_row(out, "url", "%s", model_url(model));
    add_row(out, "key", "%s", key);
    if (*connection)
        add_row(out, "connection", "%s", connection);
    if (unset)
        add_row(out, "MISSING", "%s", unset);
}

static void add_model(struct buffer *out, const struct batch *batch, const struct model *model)
{
    const struct plan *plan = &batch->plan;
    const struct catalog_entry *entry = catalog_find(plan->catalog, model_name(model));
    struct outlay outlay = sum_outlay(plan, model);
    size_t skipped = plan->task_count - outlay.trials / plan->agent_count / plan->trials[plan->trial_count - 1].epoch;
    add_heading(out, "Model %s: %zu trial%s", model_name(model), outlay.trials, plural(outlay.trials));
    if (skipped > 0)
        add_row(out, "skips", "%zu task%s", skipped, plural(skipped));
    if (model_script_name(model))
        return;
    if (!text_equal(model_id(model), model_name(model)))
        add_row(out, "is", "%s", model_id(model));
    add_connection(out, batch, model);
    add_row(out, "settings", "%s", text_equal(model_settings(model), "{}") ? "none" : model_settings(model));
    if (model_context_tokens(model) > 0)
        add_row(out, "context", "%lld tokens", (long long)model_context_tokens(model));
    else
        add_row(out, "context", "unknown");
    if (entry->released)
        add_row(out, "released", "%s", entry->released);
    scoped(heap) char *prices = phrase_prices(plan, model);
    add_row(out, "prices", "%s", prices);
    if (plan->model_count > 1)
        add_cost(out, outlay);
}

static void count_limit(void *facts, const char *key, const char *value)
{
    count_fact(facts, key, value);
}

static void add_limits(struct buffer *out, const struct plan *plan)
{
    scoped(json) json_t *facts = must_have(json_object());
    for (size_t i = 0; i < plan->task_count; i++)
        limits_describe(&plan->tasks[i].limits, count_limit, facts);
    for (size_t i = 0; i < plan->task_count; i++)
        if (*plan->tasks[i].approximated)
            count_fact(facts, "approximated", plan->tasks[i].approximated);
    add_heading(out, "Limits of each trial");
    add_facts(out, facts);
}

static void write_image(struct buffer *out, const struct plan *plan, const struct planned_task *planned)
{
    const struct task *task = planned->task;
    buffer_puts(out, plan_image_name(plan, task));
    for (size_t i = 0; i < task->layer_count; i++)
        buffer_printf(out, " + %s", task->layers[i].name);
    buffer_printf(out, " [%.12s]", planned->sandbox.image_hash.hex);
}

static void write_open_hosts(struct buffer *out, const struct task_network *network)
{
    for (size_t i = 0; i < network->open.count; i++) {
        scoped(heap) char *host = host_pattern_text(&network->open.items[i]);
        buffer_printf(out, "%s%s%s", out->length > 0 ? ", " : "", i == 0 ? "reaches " : "", host);
    }
}

static void add_services(struct buffer *out, const struct plan *plan)
{
    scoped(json) json_t *facts = must_have(json_object());
    for (const struct planned_task *planned = plan->tasks; planned < plan->tasks + plan->task_count; planned++) {
        const struct task *task = planned->task;
        scoped(buffer) struct buffer text = { 0 };
        if (task->network && task->network->open.count > 0) {
            write_open_hosts(&text, task->network);
            count_fact(facts, AGENT_HOST, text.data);
        }
        for (size_t i = 0; i < task->service_count; i++) {
            const struct service *service = &task->services[i];
            buffer_resize(&text, 0);
            buffer_puts(&text, service->is_job ? "a job on " : "a service on ");
            write_image(&text, plan, &planned->services[i]);
            write_open_hosts(&text, &service->network);
            count_fact(facts, service->name, text.data);
        }
    }
    if (json_object_size(facts) == 0)
        return;
    add_heading(out, "Services and hosts");
    add_facts(out, facts);
}

static void add_images(struct buffer *out, const struct plan *plan)
{
    scoped(json) json_t *facts = must_have(json_object());
    for (const struct planned_task *planned = plan->tasks; planned < plan->tasks + plan->task_count; planned++) {
        const struct task *task = planned->task;
        scoped(buffer) struct buffer name = { 0 };
        write_image(&name, plan, planned);
        count_fact(facts, "image", name.data);
        count_fact(facts, "user",
                   task->user == IDENTITY_ROOT ? "root"
                   : planned->sandbox.image    ? planned->sandbox.image->agent.name
                                               : "agent");
        count_fact(facts, "starts in", task_folder(task));
    }
    add_heading(out, "Images");
    add_facts(out, facts);
}

static void count_agent(json_t *facts, const struct agent_settings *settings)
{
    scoped(buffer) struct buffer tools = { 0 };
    tools_write(&tools, settings, ", ");
    const char *prompt = settings->system_prompt;
    struct span start = span_head(span_trim(span_of(prompt ? prompt : "")), PROMPT_SHOWN);
    bool is_cut = prompt && start.length < span_trim(span_of(prompt)).length;
    scoped(heap) char *quoted = must_format("\"%.*s%s\"", (int)start.length, start.data, is_cut ? "..." : "");
    scoped(heap) char *nudges = must_format("%lld", (long long)settings->nudges);
    count_fact(facts, "system_prompt", !prompt ? "the default" : *prompt ? quoted : "none");
    count_fact(facts, "tools", buffer_text(&tools));
    count_fact(facts, "compaction", compaction_names[settings->compaction]);
    count_fact(facts, "nudges", nudges);
}

static void add_builtin(struct buffer *out, const struct plan *plan)
{
    scoped(json) json_t *facts = must_have(json_object());
    for (size_t i = 0; i < plan->task_count; i++)
        count_agent(facts, &plan->tasks[i].task->agent);
    add_heading(out, "Agent %s", plan_agent_name(plan));
    add_facts(out, facts);
}

/* Of a variable, only the name: its value may be the operator's secret. */
static void add_names(struct buffer *out, const char *label, const char *const *items, size_t count)
{
    scoped(buffer) struct buffer names = { 0 };
    for (size_t i = 0; i < count; i++)
        buffer_printf(&names, "%s%.*s", i > 0 ? ", " : "", (int)strcspn(items[i], "="), items[i]);
    if (count > 0)
        add_row(out, label, "%s", names.data);
}

static void add_script(struct buffer *out, const char *label, const char *script)
{
    scoped(heap) char *line = text_fold_blanks(script);
    const struct span start = span_head(span_of(line), LIST_WIDTH);
    add_row(out, label, "%.*s%s", (int)start.length, start.data, line[start.length] ? "..." : "");
}

static void add_scaffold(struct buffer *out, const struct planned_scaffold *outside)
{
    const struct scaffold *scaffold = outside->scaffold;
    add_heading(out, "Agent %s [%.12s]", scaffold->name, plan_scaffold_hash(outside).hex);
    add_row(out, "file", "%s", scaffold->place.file);
    if (scaffold->layer.name)
        add_row(out, "layer", "%s", scaffold->layer.name);
    if (scaffold->install.run)
        add_script(out, "install", scaffold->install.run);
    add_script(out, "command", scaffold->command);
    add_names(out, "env", scaffold->env.items, scaffold->env.count);
    add_row(out, "answer", "%s", scaffold_answer_names[scaffold->answer]);
    add_names(out, "own_hosts", scaffold->own_hosts, scaffold->own_host_count);
}

static void add_guards(struct buffer *out, const struct plan *plan)
{
    if (plan->guard_count > 0)
        add_heading(out, "Guards");
    for (size_t i = 0; i < plan->guard_count; i++) {
        const struct guard *guard = plan->guards[i];
        if (guard)
            add_row(out, "guard", "%s [%.12s]", guard_name(guard), digest_of(span_of(guard_json(guard))).hex);
        else
            add_row(out, "guard", "none");
    }
}

static void add_overseer(struct buffer *out, struct overseer overseer)
{
    const struct model *model = overseer.model;
    add_heading(out, "%s %s", text_equal(overseer.role, "guard") ? "Guard's model" : "Monitor", model_name(model));
    add_row(out, "url", "%s", model_url(model));
    scoped(heap) char *key = phrase_key(model);
    add_row(out, "key", "%s", key);
    add_row(out, "settings", "%s", text_equal(model_settings(model), "{}") ? "none" : model_settings(model));
    add_row(out, "cost", "not in the bound above");
}

void plan_page_write(struct buffer *out, const struct batch *batch, bool store_is_new)
{
    const struct plan *plan = &batch->plan;
    buffer_puts(out, "A dry run: nothing was sent or stored.\n");
    add_run(out, batch, store_is_new);
    for (size_t i = 0; i < plan->suite_count; i++)
        add_suite(out, plan, plan->suites[i]);
    for (size_t i = 0; i < plan->model_count; i++)
        add_model(out, batch, plan->models[i]);
    if (plan->image_count > 0)
        add_images(out, plan);
    add_services(out, plan);
    add_limits(out, plan);
    for (size_t i = 0; i == 0 || i < plan->scaffold_count; i++) {
        if (i < plan->scaffold_count && plan->scaffolds[i].scaffold)
            add_scaffold(out, &plan->scaffolds[i]);
        else
            add_builtin(out, plan);
    }
    add_guards(out, plan);
    size_t count = 0;
    scoped(heap) struct overseer *overseers = plan_list_overseers(plan, &count);
    for (size_t i = 0; i < count; i++)
        add_overseer(out, overseers[i]);
}
