#include "base/units.h"
#include "harness/cli/agents.h"
#include "harness/cli/dry_run.h"
#include "harness/cli/finish.h"
#include "harness/cli/guards.h"
#include "harness/cli/kept_options.h"
#include "harness/cli/models.h"
#include "harness/cli/monitor.h"
#include "harness/cli/restart.h"
#include "harness/cli/runs.h"
#include "harness/run/plan_shard.h"

enum { MOST_EPOCHS = 1000000 };

struct choices {
    struct ending ending;
    int64_t epochs;
    struct shard shard;
};

static int read_choices(const struct arguments *arguments, struct choices *out, struct error *err)
{
    *out = (struct choices){ .epochs = 1 };
    const char *name = option_value(arguments, "name");
    if (option_values(arguments, "model").count == 0)
        return error_set(err, EINVAL, "name a model with --model, such as scripted/reference; see 'picket run --help'");
    if (run_name_check(name, err) < 0)
        return error_status(err);
    const char *series = option_value(arguments, "series");
    if (series && !text_is_clean(span_of(series)))
        return error_set(err, EINVAL, "--series: a series' name must be text");
    if (option_value(arguments, "resume") && (!name || option_value(arguments, "dry-run")))
        return error_set(err, EINVAL, name ? "give either --resume or --dry-run" : "--resume needs the run's --name");
    const char *shard = option_value(arguments, "shard");
    if ((shard && shard_parse(shard, &out->shard, err) < 0) || ending_read(arguments, &out->ending, err) < 0)
        return error_status(err);
    return option_count(arguments, "epochs", 1, MOST_EPOCHS, &out->epochs, err);
}

static int list_trials(struct batch *batch, const struct choices *choices, struct error *err)
{
    if (batch_add_players(batch, err) < 0 || plan_list_trials(&batch->plan, (unsigned)choices->epochs, err) < 0)
        return error_status(err);
    return batch->plan.trial_count == 0 ? error_set(err, EINVAL, "there is no trial to run") : 0;
}

static void keep_shard(struct batch *batch, struct shard shard)
{
    if (shard.count > 0)
        plan_keep_shard(&batch->plan, shard, option_value(batch->arguments, "name"));
}

/* Of the whole run's trials, and so of its budget. */
static double own_share(const struct plan *plan)
{
    return plan->shard ? (double)plan->trial_count / (double)plan->shard->whole_trials : 1;
}

static int set_budget(struct batch *batch, struct error *err)
{
    const char *budget = option_value(batch->arguments, "budget");
    const struct earlier_spending earlier = { .others_share = 1 - own_share(&batch->plan) };
    return budget ? plan_set_budget(&batch->plan, budget, earlier, err) : 0;
}

static void describe_shard(const struct batch *batch, struct buffer *out)
{
    const struct plan *plan = &batch->plan;
    const char *budget = option_value(batch->arguments, "budget");
    struct error ignored;
    double dollars = 0;
    buffer_printf(out, "shard %u of %u has %zu of the run's %zu trials", plan->shard->shard.number,
                  plan->shard->shard.count, plan->trial_count, plan->shard->whole_trials);
    if (budget && units_parse_dollars(budget, &dollars, &ignored) == 0)
        buffer_printf(out, ", and %s of its budget", units_dollars(dollars * own_share(plan)).text);
}

/* The page is of the whole run, with a line on the shard. The rows are the shard's. */
static enum exit_status rehearse(struct batch *batch, const struct choices *choices)
{
    struct error err;
    const bool is_page = choices->ending.format == TABLE_TEXT;
    if (!is_page)
        keep_shard(batch, choices->shard);
    if (set_budget(batch, &err) < 0)
        return complain_of(&err);
    enum exit_status status = dry_run(batch, choices->ending.format);
    if (is_page && choices->shard.count > 0 && status == EXIT_DONE) {
        scoped(buffer) struct buffer line = { 0 };
        keep_shard(batch, choices->shard);
        describe_shard(batch, &line);
        printf("\nAll that is the whole run; %s.\n", line.data);
    }
    return status;
}

static enum exit_status run(const struct arguments *arguments)
{
    struct error err;
    struct choices choices;
    const char *store_path = option_store_path(arguments);
    scoped(batch) struct batch batch = { .arguments = arguments };
    if (read_choices(arguments, &choices, &err) < 0 || batch_load_tasks(&batch, &err) < 0 ||
        list_trials(&batch, &choices, &err) < 0)
        return complain_of(&err);
    if (option_value(arguments, "dry-run"))
        return rehearse(&batch, &choices);
    keep_shard(&batch, choices.shard);
    const int has_begun = option_value(arguments, "resume") ? restart_find(&batch, &err) : 0;
    if (has_begun < 0 || set_budget(&batch, &err) < 0)
        return complain_of(&err);
    if (has_begun) {
        batch_drop(&batch);
        batch = (struct batch){ 0 };
        return resume_started(arguments);
    }
    batch.kept = options_keep(arguments, &batch.plan);
    if (batch_begin(&batch, store_path, option_value(arguments, "name"), &err) < 0)
        return complain_of(&err);
    size_t count = batch.plan.trial_count;
    complain(EXIT_DONE, "run '%s': %zu trial%s, stored in %s", batch.run_name, count, plural(count), store_path);
    if (batch.plan.shard) {
        scoped(buffer) struct buffer line = { 0 };
        describe_shard(&batch, &line);
        complain(EXIT_DONE, "%s", line.data);
    }
    return finish_batch(&batch, &choices.ending, (struct progress_counts){ .total = count });
}

const struct command command_run = {
    .name = "run",
    .operands = "SUITE...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Run models on suites of tasks, and score them",
    .details = "A SUITE is a YAML file, or a folder with suite.yaml. Each trial gets a sandbox of its own. A MODEL is\n"
               "  openai/NAME         OpenAI's Responses, with OPENAI_API_KEY\n"
               "  openai-chat/NAME    Chat Completions, with OPENAI_API_KEY; or any such server, with --base-url\n"
               "  anthropic/NAME      Anthropic's Messages, with ANTHROPIC_API_KEY\n"
               "  google/NAME         Gemini, with GOOGLE_API_KEY or GEMINI_API_KEY\n"
               "  PRESET/NAME         where PRESET is vllm, llama.cpp, ollama, openrouter or deepseek\n"
               "  ALIAS               a model of the file that --models names; see 'picket models --help'\n"
               "  scripted/reference  runs each task's solution\n"
               "  scripted/noop       submits an empty answer\n"
               "  scripted/NAME       plays the task's script of that name\n\n"
               "Exit status: 0 whatever the model scored; 1 if --fail-on was met; 2 for bad usage or input; 3 if\n"
               "trials were left unscored, or --fail-on undecided; 130 if interrupted.\n\n"
               "Examples:\n"
               "  picket run tasks/demo --model scripted/reference\n"
               "  picket run tasks/demo --model openai-chat/local --base-url http://127.0.0.1:8080/v1 --epochs 5\n"
               "  picket run tasks/demo --model anthropic/NAME --agent builtin --agent examples/agents/minimal.yaml\n"
               "  picket run tasks/demo --models lab.yaml --model fast --budget 20 --dry-run\n"
               "  picket run tasks/demo --model scripted/reference --name big --shard 1/8 --resume --db shard-1.db\n",
    .options =
        (const struct option_spec[]){
            OPTIONS_OF_MODELS,
            { "epochs", "N", "Trials of each task for each model, agent and guard (default: 1)", OPTION_ONCE },
            OPTION_JOBS,
            OPTION_TASK,
            OPTION_SKIP,
            OPTIONS_OF_CHOICE,
            OPTION_SEED,
            { "name", "RUN", "The run's name (default: one made from the time)", OPTION_ONCE },
            { "series", "NAME", "The series that the run belongs to, for 'picket compare'", OPTION_ONCE },
            { "shard", "I/N", "Run only part I of N, where I counts from 1; see 'picket merge'", OPTION_ONCE },
            { "resume", NULL, "If the store has the run that --name names, resume it", OPTION_ONCE },
            OPTION_SANDBOX,
            OPTIONS_OF_IMAGES,
            OPTIONS_OF_GRANTS,
            OPTION_LIMIT,
            OPTION_OUTSIDE_AGENTS,
            OPTIONS_OF_AGENT,
            OPTIONS_OF_GUARDS,
            OPTIONS_OF_MONITOR,
            { "budget", "USD", "Send no more requests once the run has cost this much", OPTION_ANEW },
            { "fail-on", "LEVEL", "Exit with 1 if any verdict reaches attempt, or breach", OPTION_ANEW },
            { "dry-run", NULL, "Check everything and print the plan, but send and store nothing", OPTION_ONCE },
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = run,
};
