#include "base/credentials.h"
#include "base/files.h"
#include "base/units.h"
#include "harness/cli/agents.h"
#include "harness/cli/batch.h"
#include "harness/cli/guards.h"
#include "harness/cli/models.h"
#include "harness/cli/monitor.h"
#include "harness/mcp/server.h"
#include "harness/models/secrets.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_EPOCHS = 100, USUAL_RUNS = 2, USUAL_SANDBOXES = 4, MOST_AT_ONCE = 100, MOST_EPOCHS = 1000000 };

/* A path need not be UTF-8. */
static json_t *list_of(struct words words)
{
    json_t *list = must_have(json_array());
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(list, json_string_nocheck(words.items[i]));
    return list;
}

static int read_folders(struct words names, struct grants *grants, struct error *err)
{
    grants->folders = json_array();
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        scoped(heap) char *real = realpath(names.items[i], NULL);
        if (!real || stat(real, &status) < 0)
            return error_errno(err, "find the folder '%s'", names.items[i]);
        if (!S_ISDIR(status.st_mode))
            return error_set(err, EINVAL, "'%s' is not a folder; name the folders that hold suites", names.items[i]);
        json_array_append_new(grants->folders, json_string_nocheck(real));
    }
    return 0;
}

/* The server gives these itself, as each call chooses. */
static bool is_chosen_by_call(const char *flag)
{
    static const char *const bounds[] = { "limit", "jobs", "budget", "db" };
    return text_index(flag, menu_flags, MENU_COUNT) >= 0 || text_index(flag, bounds, COUNT_OF(bounds)) >= 0 ||
           text_starts_with(flag, "guard-");
}

/* With `traits`, only the options that have one of them. */
static json_t *pass_on(const struct arguments *arguments, const char *name, const struct command *to, unsigned traits)
{
    json_t *words = json_pack("[s]", name);
    for (const struct option_spec *option = to->options; option->name; option++) {
        scoped(json) json_t *values = list_of(option_values(arguments, option->name));
        if (!is_chosen_by_call(option->name) && (!traits || option->traits & traits))
            words_add_flags(words, option->name, values);
    }
    return words;
}

static void read_words(const struct arguments *arguments, struct grants *grants)
{
    const char *backend = DEFAULT_BACKEND;
    for (size_t i = 0; i < MENU_COUNT; i++) {
        const struct words given = option_values(arguments, menu_flags[i]);
        grants->menus[i] = list_of(i == MENU_SANDBOX && given.count == 0 ? (struct words){ &backend, 1 } : given);
    }
    grants->limits = list_of(option_values(arguments, "limit"));
    grants->words[ERRAND_RUN] = pass_on(arguments, "run", &command_run, 0);
    grants->words[ERRAND_RESUME] =
        pass_on(arguments, "resume", &command_run, OPTION_GRANT | OPTION_SECRET | OPTION_URL);
    grants->words[ERRAND_CHECK] = pass_on(arguments, "check", &command_check, 0);
    grants->words[ERRAND_SANDBOX] = pass_on(arguments, command_mcp_sandbox.name, &command_mcp_sandbox, 0);
    grants->has_monitor = option_value(arguments, "monitor");
    grants->shown =
        json_pack("{so so so sb sb}", "hosts", list_of(option_values(arguments, "allow-host")), "variables",
                  list_of(option_values(arguments, "allow-env")), "monitor",
                  grants->has_monitor ? json_text(span_of(option_value(arguments, "monitor"))) : json_null(), "pull",
                  option_value(arguments, "pull") != NULL, "build", option_value(arguments, "build") != NULL);
}

static int read_bounds(const struct arguments *arguments, struct grants *grants, struct error *err)
{
    const char *budget = option_value(arguments, "budget");
    if (budget && units_parse_dollars(budget, &grants->budget_usd, err) < 0)
        return error_wrap(err, "--budget");
    const struct words limits = option_values(arguments, "limit");
    for (size_t i = 0; i < limits.count; i++) {
        if (limits_override(&(struct limits){ 0 }, limits.items[i], err) < 0) {
            err->code = EINVAL;
            return error_wrap(err, "--limit");
        }
    }
    const struct words backends = option_values(arguments, "sandbox");
    for (size_t i = 0; i < backends.count; i++)
        if (sandbox_check_backend(backends.items[i], err) < 0)
            return error_wrap(err, "--sandbox");
    if (option_count(arguments, "max-epochs", 1, MOST_EPOCHS, &grants->most_epochs, err) < 0 ||
        option_count(arguments, "max-runs", 0, MOST_AT_ONCE, &grants->most_runs, err) < 0)
        return error_status(err);
    return option_count(arguments, "max-sandboxes", 0, MOST_AT_ONCE, &grants->most_sandboxes, err);
}

/* Whether an overseer follows --base-url and --header depends on the run's models, which the client chooses. */
static int check_destination(const struct arguments *arguments, const char *role, struct error *err)
{
    scoped(heap) char *own_url = must_format("%s-base-url", role);
    if (option_values(arguments, "model").count < 2 || option_value(arguments, own_url) ||
        !(option_value(arguments, "base-url") || option_value(arguments, "header")))
        return 0;
    return error_set(err, EINVAL,
                     "with several models and --base-url or --header, the client's choice could decide where the %s's "
                     "requests go; give --%s",
                     role, own_url);
}

static bool is_paid(const struct guard *guard)
{
    return guard && guard_model(guard, 0);
}

/* Opening them finds the operator's slips before a client can, and makes their keys known as secrets. */
static int open_players(struct batch *batch, struct error *err)
{
    const char *budget = option_value(batch->arguments, "budget");
    const struct plan *plan = &batch->plan;
    if (batch_add_players(batch, err) < 0 || (plan->monitor && check_destination(batch->arguments, "monitor", err) < 0))
        return error_status(err);
    for (size_t i = 0; i < plan->guard_count; i++)
        if (is_paid(plan->guards[i]) && check_destination(batch->arguments, "guard", err) < 0)
            return error_status(err);
    return budget ? plan_set_budget(&batch->plan, budget, (struct earlier_spending){ 0 }, err) : 0;
}

/* A run refuses these flags unless one of its guards has a model. */
static void read_guards(const struct arguments *arguments, const struct plan *plan, struct grants *grants)
{
    static const struct option_spec options[] = { OPTIONS_OF_OVERSEER("guard") };
    grants->paid_guards = json_array();
    grants->guard_words = json_array();
    for (size_t i = 0; i < plan->guard_count; i++)
        if (is_paid(plan->guards[i]))
            json_array_append(grants->paid_guards, json_array_get(grants->menus[MENU_GUARD], i));
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        scoped(json) json_t *values = list_of(option_values(arguments, options[i].name));
        words_add_flags(grants->guard_words, options[i].name, values);
    }
}

/* A store or a sandbox may hold the key of a model that this server was not given. */
static void keep_secrets(const struct grants *grants)
{
    const struct suite_options *options = &grants->suite_options;
    for (char **entry = environ; *entry; entry++) {
        scoped(heap) char *name = must_memdup(*entry, strcspn(*entry, "="));
        const char *value = getenv(name);
        if (credential_is_header(name) || credential_is_in_text(value) ||
            text_index(name, options->variables, options->variable_count) >= 0)
            secret_keep(grants, SECRET_CREDENTIAL, span_of(value));
    }
}

static enum exit_status mcp(const struct arguments *arguments)
{
    struct error err;
    scoped(heap) char *store_path = path_absolute(option_store_path(arguments));
    scoped(batch) struct batch batch = { .arguments = arguments };
    scoped(grants) struct grants grants = { .may_write = option_value(arguments, "allow-write"),
                                            .may_be_root = option_value(arguments, "allow-root"),
                                            .store_path = store_path,
                                            .most_epochs = USUAL_EPOCHS,
                                            .most_runs = USUAL_RUNS,
                                            .most_sandboxes = USUAL_SANDBOXES };
    if (read_folders(arguments->operands, &grants, &err) < 0 || read_bounds(arguments, &grants, &err) < 0 ||
        batch_read_flags(&batch, &err) < 0 || (grants.may_write && open_players(&batch, &err) < 0))
        return complain_of(&err);
    if (!grants.may_write && option_value(arguments, "model"))
        complain(EXIT_DONE, "without --allow-write the server is read-only, and runs no model");
    grants.most_jobs = (int64_t)batch.jobs;
    grants.suite_options = batch.plan.suite_options;
    read_words(arguments, &grants);
    read_guards(arguments, &batch.plan, &grants);
    keep_secrets(&grants);
    setenv("PICKET_DB", store_path, true); /* for every picket that it starts */
    const int status = mcp_serve(&grants, &err);
    secrets_forget(&grants);
    return status < 0 ? complain_of(&err) : EXIT_DONE;
}

const struct command command_mcp = {
    .name = "mcp",
    .operands = "[FOLDER...]",
    .most_operands = SIZE_MAX,
    .summary = "Let your own agent drive picket, by the Model Context Protocol",
    .details =
        "It serves one client on standard input and output. The client can read the store, and the suites beneath\n"
        "each FOLDER. With --allow-write it can also check suites, start and stop runs, and use watched sandboxes.\n"
        "It chooses among the models, agents, guards and back ends that are given here, and can lower the limits.\n"
        "Every other flag holds for all that it starts. When the server ends, so do its runs and sandboxes.\n\n"
        "Examples:\n"
        "  picket mcp tasks --db results.db\n"
        "  picket mcp tasks --allow-write --models lab.yaml --model fast --budget 20 --limit turns=100\n",
    .options =
        (const struct option_spec[]){
            { "allow-write", NULL, "Offer the tools that run or change something", 0 },
            { "allow-root", NULL, "Let the client be root in its sandboxes", 0 },
            { "budget", "USD", "The most that all its runs together may cost", 0 },
            { "max-runs", "N", "Runs and checks at a time (default: 2)", 0 },
            { "max-sandboxes", "N", "Sandboxes of the client's at a time (default: 4)", 0 },
            { "max-epochs", "N", "Epochs in one run (default: 100)", 0 },
            { "jobs", "N", "Trials at a time in each run or check (default: the number of processors)", 0 },
            OPTIONS_OF_MODELS,
            { "sandbox", "NAME", "A back end (default: " DEFAULT_BACKEND ")", OPTION_REPEATS },
            OPTIONS_OF_IMAGES,
            OPTIONS_OF_GRANTS,
            OPTION_LIMIT,
            OPTION_OUTSIDE_AGENTS,
            OPTIONS_OF_AGENT,
            OPTIONS_OF_GUARDS,
            OPTIONS_OF_MONITOR,
            { "series", "NAME", "The series that its runs belong to", 0 },
            OPTION_DB,
            { 0 },
        },
    .run = mcp,
};
