/* Starts, stops and resumes runs. */
#include "base/clock.h"
#include "base/hash.h"
#include "harness/mcp/errands.h"
#include "harness/mcp/own_runs.h"
#include "harness/mcp/run_status.h"
#include "harness/mcp/store_view.h"
#include "harness/suite/values.h"

#include <string.h>

enum { LONGEST_RUN_NAME = 64, NAME_DIGITS = 6, PATIENCE_MS = 30000, LOOK_MS = 100 };

static int choose_name(struct mcp_call *call, struct error *err)
{
    const char *name = json_get_string(call->arguments, "name");
    if (name && (strlen(name) > LONGEST_RUN_NAME || name[strspn(name, LETTERS DIGITS "._-")] ||
                 !strchr(LETTERS DIGITS, *name) || text_equal(name, "latest")))
        return error_set(err, EINVAL,
                         "name: must be up to %d letters, digits, '.', '_' and '-', start with a letter or a digit, "
                         "and not be 'latest'",
                         LONGEST_RUN_NAME);
    char digits[NAME_DIGITS + 1];
    random_hex(digits, NAME_DIGITS);
    scoped(heap) char *drawn = must_format("mcp-%.10s-%s", clock_timestamp().text, digits);
    json_object_set_new(call->arguments, "run", json_string(name ? name : drawn));
    return 0;
}

/* Returns 1 if the store has the run, and sets `resumes` and `started_at` in `out`. */
static int look_up(struct mcp_call *call, json_t *out, struct error *err)
{
    scoped(store_view) struct store_view view = { 0 };
    if (store_view_open(&view, call, err) < 0)
        return error_status(err);
    return store_view_row(&view, "SELECT resumes, started_at FROM runs WHERE run = :run", out, err);
}

/* Its exit status, or -1 while it lives. */
static int status_of(const struct child *child)
{
    HOLD(&child->hub->lock);
    return child->has_ended ? child->status : -1;
}

static void stop(struct child *child)
{
    HOLD(&child->hub->lock);
    child_stop(child);
}

/* Waits until the store shows that the run has been resumed more than `resumes` times; -1 for a new one. */
static int await_start(struct mcp_call *call, struct child *child, long long resumes, struct error *err)
{
    const int64_t deadline = clock_ms() + PATIENCE_MS;
    for (;;) {
        const int status = status_of(child);
        scoped(json) json_t *row = json_object();
        const int found = look_up(call, row, err);
        if (found > 0 && json_get_integer(row, "resumes", 0) > resumes && status != STATUS_BAD_INPUT)
            break;
        if (status > 0) {
            HOLD(&child->hub->lock);
            return call_blame(call, child, "the run did not start", err);
        }
        if (status == 0 || clock_ms() >= deadline)
            break;
        if (found < 0 || call_await_end(call, child, clock_ms() + LOOK_MS, err) < 0) {
            stop(child); /* the client would never learn of it */
            return error_status(err);
        }
    }
    return run_status_read(call, err) < 0 ? error_status(err) : 0;
}

static bool has_paid_guard(const struct mcp_call *call)
{
    const json_t *chosen = json_object_get(call->arguments, "guards"), *paid = call->grants->paid_guards;
    for (size_t i = 0; i < json_array_size(paid); i++)
        if (json_array_size(chosen) == 0 || words_have(chosen, json_string_value(json_array_get(paid, i))))
            return true;
    return false;
}

static bool may_cost(const struct mcp_call *call)
{
    const json_t *models = json_object_get(call->arguments, "models");
    bool is_paid = call->grants->has_monitor || has_paid_guard(call);
    for (size_t i = 0; i < json_array_size(models); i++)
        is_paid |= !text_starts_with(json_string_value(json_array_get(models, i)), "scripted/");
    return is_paid;
}

static int launch_new(struct mcp_call *call, json_t *words, json_t *suites, struct child **out, struct error *err)
{
    const char *name = json_get_string(call->arguments, "run");
    HOLD(&call->session->runs_lock);
    scoped(json) json_t *row = json_object();
    const struct own_run *earlier = own_run_find(call->session, name);
    const bool is_starting = earlier && status_of(earlier->child) < 0;
    if (call->grants->budget_usd > 0)
        own_runs_budget_left(call); /* an earlier start of that name is settled before this one can cost anything */
    const int found = look_up(call, row, err);
    if (found < 0)
        return found;
    if (found || is_starting)
        return error_set(err, EEXIST, "there is a run '%s' already", name);
    words_add_flag(words, "name", name);
    const struct own_run plan = {
        .name = (char *)name, .suites = suites, .is_paid = may_cost(call), .has_paid_guard = has_paid_guard(call)
    };
    return own_run_launch(call, &plan, words, suites, out, err);
}

static int start_run(struct mcp_call *call, struct error *err)
{
    const struct grants *grants = call->grants;
    const json_t *arguments = call->arguments;
    scoped(json) json_t *words = NULL, *suites = NULL;
    struct child *child = NULL;
    if (choose_name(call, err) < 0 || errand_begin(call, ERRAND_RUN, &words, err) < 0 ||
        errand_find_suites(grants, json_object_get(arguments, "suites"), &suites, err) < 0 ||
        errand_add_bounded(call, "epochs", 1, grants->most_epochs, "max-epochs", words, err) < 0 ||
        grants_choose(grants, MENU_MODEL, json_object_get(arguments, "models"), words, err) < 0 ||
        grants_choose(grants, MENU_AGENT, json_object_get(arguments, "agents"), words, err) < 0 ||
        grants_choose(grants, MENU_GUARD, json_object_get(arguments, "guards"), words, err) < 0 ||
        launch_new(call, words, suites, &child, err) < 0)
        return error_status(err);
    return await_start(call, child, -1, err);
}

// clang-format off
#define BUDGET_ARGUMENT \
    { "budget_usd", MCP_NUMBER, .help = "The most that it may spend. By default, all that is left of the operator's " \
                                        "budget is set aside for it until it ends." }
#define OWN_RUN_ARGUMENT { "run", MCP_NAME, "A run that this server started", .traits = MCP_REQUIRED }
// clang-format on

const struct mcp_tool tool_start_run = {
    "start_run",
    "Start a run",
    "Starts models on suites, and returns once the run has begun; follow it with watch_run. It may spend money. The "
    "run stops, resumably, when this server ends.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_REACHES_OUT,
    .takes =
        (const struct mcp_field[]){
            { "models", MCP_NAME, "Some of the operator's; see describe_server", .traits = MCP_LIST | MCP_REQUIRED },
            TRIAL_ARGUMENTS,
            { "agents", MCP_NAME, "Some of the operator's (default: all)", .traits = MCP_LIST },
            { "guards", MCP_NAME, "Some of the operator's (default: all)", .traits = MCP_LIST },
            { "epochs", MCP_INTEGER, "Trials of each task for each model (default 1)", .least = 1 },
            { "name", MCP_NAME, .help = "A new name for the run (default: one is made)" },
            BUDGET_ARGUMENT,
            { 0 },
        },
    .gives = run_status_fields,
    .use = start_run,
};

static int not_own(const struct mcp_call *call, struct error *err)
{
    return error_set(err, EPERM, "this server started no run '%.200s', and it stops and resumes only its own",
                     json_get_string(call->arguments, "run"));
}

static int launch_again(struct mcp_call *call, json_t *row, struct child **out, struct error *err)
{
    const char *name = json_get_string(call->arguments, "run");
    HOLD(&call->session->runs_lock);
    const struct own_run *earlier = own_run_find(call->session, name);
    if (earlier && status_of(earlier->child) < 0)
        return error_set(err, EBUSY, "the run '%s' is under way", name);
    if (look_up(call, row, err) < 0)
        return error_status(err);
    if (!earlier || !own_run_made(call->session, name, json_get_string(row, "started_at")))
        return not_own(call, err);
    scoped(json) json_t *suites = NULL, *words = json_deep_copy(call->grants->words[ERRAND_RESUME]);
    scoped(json) json_t *operands = json_pack("[s]", name);
    if (errand_find_suites(call->grants, earlier->suites, &suites, err) < 0) /* a folder may have become a link */
        return error_status(err);
    words_add_flags(words, "suite", suites);
    return own_run_launch(call, earlier, words, operands, out, err);
}

static int resume_run(struct mcp_call *call, struct error *err)
{
    struct child *child = NULL;
    scoped(json) json_t *row = json_object();
    if (launch_again(call, row, &child, err) < 0)
        return error_status(err);
    return await_start(call, child, json_get_integer(row, "resumes", 0), err);
}

const struct mcp_tool tool_resume_run = {
    "resume_run",
    "Resume a run",
    "Takes up the unscored trials of a run that this server started, and that was stopped or ran out of money.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_REACHES_OUT,
    .takes = (const struct mcp_field[]){ OWN_RUN_ARGUMENT, BUDGET_ARGUMENT, { 0 } },
    .gives = run_status_fields,
    .use = resume_run,
};

static int stop_run(struct mcp_call *call, struct error *err)
{
    struct child *child = own_run_child(call->session, json_get_string(call->arguments, "run"));
    if (!child)
        return not_own(call, err);
    stop(child);
    if (call_await_end(call, child, clock_ms() + PATIENCE_MS, err) < 0 || run_status_read(call, err) < 0)
        return error_status(err);
    return json_get_flag(call->result, "is_own") ? 0 : not_own(call, err);
}

const struct mcp_tool tool_stop_run = {
    "stop_run",
    "Stop a run",
    "Interrupts a run that this server started. Scored trials stay; those under way start afresh if it is resumed.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_DESTROYS,
    .takes = (const struct mcp_field[]){ OWN_RUN_ARGUMENT, { 0 } },
    .gives = run_status_fields,
    .use = stop_run,
};
