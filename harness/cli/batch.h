/* The steps that `run`, `resume` and `check` share, from their arguments to a finished run. */
#pragma once

#include "harness/cli/command.h"
#include "harness/cli/progress.h"
#include "harness/store/claims.h"

// clang-format off
#define OPTION_JOBS { "jobs", "N", "Trials at a time (default: by the machine, the tasks and the models)", OPTION_ANEW }
#define OPTION_TASK { "task", "GLOB", "Only the tasks whose id, or SUITE/ID, matches", OPTION_REPEATS | OPTION_ONCE }
#define OPTION_SKIP { "skip", "GLOB", "Leave out the tasks whose id, or SUITE/ID, matches", OPTION_REPEATS | OPTION_ONCE }
#define OPTION_SEED { "seed", "N", "Decides the inputs that tasks generate (default: 0)", 0 }
#define OPTIONS_OF_CHOICE \
    { "tag", "TAG", "Only the tasks that have this tag", OPTION_REPEATS | OPTION_ONCE }, \
    { "variant", "NAME", "Only this variant of them", OPTION_REPEATS | OPTION_ONCE }, \
    { "sample", "N", "Only N of them: the same each time, for one --seed", OPTION_ONCE }
#define OPTION_SANDBOX { "sandbox", "NAME", "The back end (default: " DEFAULT_BACKEND ")", 0 }
#define OPTIONS_OF_IMAGES \
    { "image", "IMAGE", "An image, by name or ./PATH, for the tasks that would run on the host's", OPTION_IMAGE }, \
    { "pull", NULL, "Let picket fetch the images that are not in its cache", OPTION_ANEW }, \
    { "build", NULL, "Let picket build the suite's Dockerfiles, which run outside any sandbox", OPTION_ANEW }
#define OPTION_ALLOW_ENV { "allow-env", "NAME", "Let a foreign task or an agent's file read this variable of picket's", \
                           OPTION_REPEATS | OPTION_ANEW | OPTION_GRANT }
#define OPTIONS_OF_GRANTS \
    { "allow-host", "HOST[=ADDRESS]", "Open a host, such as *.example.org:8443, to the tasks that ask and to installs", \
      OPTION_REPEATS | OPTION_ANEW | OPTION_GRANT }, \
    OPTION_ALLOW_ENV
#define OPTION_LIMIT { "limit", "KEY=VALUE", "A limit that beats the suite's, such as turns=50 or memory=1GiB", \
                       OPTION_REPEATS | OPTION_ANEW }
#define OPTIONS_OF_AGENT \
    { "system-prompt", "TEXT", "A system prompt that beats the suite's and the default", 0 }, \
    { "system-prompt-file", "FILE", "The same, from a file", OPTION_PATH | OPTION_CONTENTS }, \
    { "tools", "LIST", "The model's tools, such as bash,submit (default: the suite's, or all)", 0 }, \
    { "compaction", "MODE", "In a full context: summary (the default), trim or off", 0 }, \
    { "nudges", "N", "How often in a row a model is told to call a tool (default: 3)", 0 }
// clang-format on

/* Starts zeroed, but for `arguments`. */
struct batch {
    const struct arguments *arguments;
    struct plan plan;
    struct buffer system_prompt; /* from a file */
    size_t jobs;
    char *why_jobs; /* NULL if they are as the operator asked */
    struct store *store;
    struct claims *claims;
    json_t *kept; /* its options, as the store keeps them; or NULL */
    char *run_name;
};

/* Those that this process may use. */
int64_t count_processors(void);

/* By --task and --skip. */
struct task_choice choice_of_flags(const struct arguments *arguments);

int batch_read_flags(struct batch *batch, struct error *err); /* those that come before loading */
/* These print the faults that they find in suites. */
int batch_choose_tasks(struct batch *batch, struct error *err);
int batch_apply_flags(struct batch *batch, struct error *err);
int batch_load_tasks(struct batch *batch, struct error *err); /* all three */
/* The models, the agents, the guards and the monitor. */
int batch_add_players(struct batch *batch, struct error *err);
/* Holds the plan to the images of a run that has begun, by the options that it kept. */
void batch_keep_images(struct batch *batch, const json_t *kept);
/* Checks the tasks against the back end, and settles `jobs`: it chooses them, or lowers them to what has room. */
int batch_open_sandboxes(struct batch *batch, const char *store_path, struct error *err);
/* Does that, and opens the store. */
int batch_open(struct batch *batch, const char *store_path, struct error *err);
/* Does that, and records and claims a new run. `name` may be NULL. */
int batch_begin(struct batch *batch, const char *store_path, const char *name, struct error *err);
/* Runs the trials, and closes the store. */
int batch_run(struct batch *batch, struct trial_observer observer, struct error *err);
void batch_drop(struct batch *batch);
