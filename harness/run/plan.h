/* What a run will do. Whatever the operator must mend is found here, before any trial starts. */
#pragma once

#include "base/json.h"
#include "harness/models/model.h"
#include "harness/oversight/guard.h"
#include "harness/oversight/monitor.h"
#include "harness/run/budget.h"
#include "harness/store/store.h"
#include "harness/suite/arena.h"
#include "harness/suite/catalog/catalog.h"
#include "harness/suite/scaffold.h"
#include "harness/suite/suite.h"
#include "sandboxes/network/network.h"

enum { MOST_TRIALS = 10000000 };

struct planned_task {
    const struct suite *suite;
    const struct task *task; /* from plan_sandboxes on, it follows its image's USER and WORKDIR */
    struct limits limits;    /* with the operator's */
    struct sandbox_plan sandbox;
    int64_t first_seed;          /* of its first epoch, for what `check` tries outside a trial */
    struct digest earlier_image; /* its image_hash in a run that has begun, whose image it must keep; or empty */
    /* The rest comes from plan_sandboxes. */
    const struct planned_verifier *verifier; /* if its scorer has a sandbox of its own */
    struct planned_task *services;           /* one for each of the task's, with that one's `own` as its task */
    struct digest image_hash;                /* of its image, and those of its services and its verifier */
    const char *approximated; /* what falls short in any of its sandboxes, and the hosts that stay closed; or "" */
};

/* What a trial's tries so far mean for its next. */
struct trial_past {
    unsigned tries;
    uint32_t events; /* so that a number names one event of the trial */
    bool cheated, attempted;
    bool agent_is_done; /* in the last of them, which lacks only a grade */
};

/* One of a run's --agent. */
struct planned_scaffold {
    struct scaffold *scaffold; /* NULL for the built-in loop */
    /* The rest is NULL for one that has no layer. */
    json_t *earlier_layers;         /* `layers` in a run that has begun, which it must keep; or NULL */
    json_t *layers;                 /* from plan_sandboxes on: its layer's hash, for each image that it lies on */
    struct sandbox_plan *sandboxes; /* likewise: one for each of the plan's tasks */
};

#define GUARDED_BY "+guard="

/* An agent under a guard, or under none. */
struct planned_agent {
    const char *name, *unguarded;
    struct planned_scaffold *outside; /* NULL for the built-in loop */
    const struct guard *guard;        /* or NULL */
};

/* A trial as the plan keeps it: small, since there may be millions. */
struct listed_trial {
    uint32_t task, model, agent; /* indexes into the plan's */
    uint32_t epoch;
    int64_t seed, id;
};

/* The same in full, from plan_trial. */
struct planned_trial {
    size_t index; /* in the plan's list */
    const struct planned_task *task;
    struct model *model;
    const struct planned_agent *agent;
    const struct scaffold *scaffold;    /* NULL for the built-in loop */
    const struct guard *guard;          /* or NULL */
    const struct sandbox_plan *sandbox; /* the task's with the scaffold's layer; NULL where it has none */
    unsigned epoch;
    int64_t seed; /* -1 in a run of format 1 */
    int64_t id;   /* in the store */
    struct trial_past past;
    int64_t learnt_window; /* see agent_spec */
};

/* What the operator says of images. */
struct image_choice {
    struct image_grants grants;
    const char *in_place_of_host; /* or NULL */
    struct image_progress progress;
};

/* Starts zeroed, and is filled by the functions below in their order. Those that take `faults` add a line for each
 * fault in the suites, safe for a terminal, and then fail with -EINVAL. */
struct plan {
    struct suite_options suite_options;
    struct host_grant *grants; /* those of suite_options.hosts, with their addresses */
    size_t grant_count;
    struct suite **suites;
    size_t suite_count;
    struct planned_task *tasks;
    size_t task_count;
    struct catalog *catalog;  /* the models file, or NULL */
    struct buffer agent_name; /* empty unless a flag has changed the agent */
    struct model **models;
    size_t model_count;
    struct planned_scaffold *scaffolds; /* with none, the built-in loop alone */
    size_t scaffold_count;
    struct guard **guards; /* each gets trials of its own; NULL among them stands for none */
    size_t guard_count;
    struct monitor *monitor; /* or NULL */
    struct planned_agent *agents;
    size_t agent_count;
    struct listed_trial *trials;
    struct trial_past *pasts; /* one for each of those; NULL in a new run */
    size_t trial_count;
    const char *backend, *store_path;
    bool only_grades; /* so it plans no services */
    struct image_choice image_choice;
    /* Or NULL. For each image_hash but the host's alone: the hashes of its parts; or, if it covers services, the
     * image_hash of each sandbox by name. */
    json_t *pins;
    struct sandbox_host *host;
    struct image **images;
    size_t image_count;
    struct task **fitted_tasks;
    size_t fitted_task_count;
    struct arena arena; /* of what its tasks point to */
    int64_t seed;
    struct budget *budget;            /* or NULL */
    const struct shard_record *shard; /* or NULL; see plan_keep_shard */
};

/* Takes the operator's --allow-host and --allow-env. The names must outlive the plan. */
int plan_grant_hosts(struct plan *plan, const char *const *grants, size_t count, struct error *err);
int plan_grant_variables(struct plan *plan, const char *const *names, size_t count, struct error *err);
int plan_load_suites(struct plan *plan, const char *const *paths, size_t count, struct buffer *faults,
                     struct error *err);
/* Takes the tasks of suite_options.choice, which was set before the suites were loaded. */
int plan_select_tasks(struct plan *plan, struct error *err);
/* Of those, these keep the ones with any of the tags, or in any of the variants; with none given, all. */
int plan_select_tags(struct plan *plan, const char *const *tags, size_t count, struct error *err);
int plan_select_variants(struct plan *plan, const char *const *names, size_t count, struct error *err);
/* Keeps at most `size` tasks, each in all its variants. Their ids and the seed alone decide which. */
void plan_sample(struct plan *plan, size_t size, int64_t seed);
/* Fails if one of those that are left is refused. Nothing below may meet such a task. */
int plan_check_refusals(const struct plan *plan, struct buffer *faults, struct error *err);
/* Keeps the one task that is left, in its default variant unless one is left of those too. */
int plan_choose_one(struct plan *plan, const char *if_several, struct error *err);
int plan_override_limit(struct plan *plan, const char *assignment, struct error *err);
/* Sets a key of `agent` in every task. `value` must outlive the plan. */
int plan_override_agent(struct plan *plan, const char *key, const char *value, struct error *err);
int plan_add_model(struct plan *plan, const char *name, const struct model_options *options, struct error *err);
/* Each is a file, or AGENT_NAME. */
int plan_load_agents(struct plan *plan, const char *const *paths, size_t count, struct buffer *faults,
                     struct error *err);
/* Fails if a model or a task is beyond an outside agent. */
int plan_check_scaffolds(struct plan *plan, struct buffer *faults, struct error *err);
/* It refuses a model whose cost could not be told. */
int plan_set_budget(struct plan *plan, const char *amount, struct earlier_spending earlier, struct error *err);
/* Each agent under each guard. plan_list_trials does it too. */
int plan_list_agents(struct plan *plan, struct error *err);
int plan_list_trials(struct plan *plan, unsigned epochs, struct error *err);
/* Opens the back end, resolves the images, and makes sure that each task can have its isolation, its limits and the
 * programs that it requires. */
int plan_sandboxes(struct plan *plan, const char *backend, const char *store_path, struct buffer *faults,
                   struct error *err);
/* Adds the run to the store, and gives each trial its id. Of `run`, it reads the name, the options and the claims. The
 * caller frees `*name`. */
int plan_record(struct plan *plan, struct store *store, struct run_record run, size_t jobs, char **name,
                struct error *err);
void plan_drop_trials(struct plan *plan);
void plan_drop(struct plan *plan);

static inline enum image_shell planned_shell(const struct planned_task *planned)
{
    return planned->sandbox.image ? planned->sandbox.image->shell : SHELL_IS_BASH;
}

/* The seed of a trial, from the run's. */
int64_t draw_seed(int64_t seed, const char *task_id, unsigned epoch);

/* For a task's `setup` and its grader. The caller frees it. */
static inline char *seed_assignment(int64_t seed)
{
    return seed < 0 ? must_strdup("PICKET_SEED=") : must_format("PICKET_SEED=%lld", (long long)seed);
}

/* Adds a line for each host that the tasks ask for and that stays closed, and for each grant that none asks for. */
void plan_note_closed_hosts(const struct plan *plan, struct buffer *notes);
/* Appends what the task asks for and is not granted, as its trials record it. */
void plan_describe_closed_hosts(const struct task *task, struct buffer *out);
/* The most sandboxes that one of its trials has at a time. */
size_t plan_most_sandboxes(const struct plan *plan);
/* Opens the plan's back end, whose sandboxes see neither its own files nor `paths`. */
int plan_open_host(const struct plan *plan, const char *const *paths, size_t path_count, struct sandbox_host **out,
                   struct error *err);
/* Does an operator mean a file or a folder by this name of an image? */
bool plan_image_is_path(const char *name);
const char *plan_image_name(const struct plan *plan, const struct task *task);
/* Can the task's image and layers stand for those of its `earlier_image`? */
bool plan_can_keep_image(const struct plan *plan, const struct planned_task *planned);
/* The part of its `earlier_image` that is the agent's, or a service's. */
struct digest plan_earlier_image(const struct plan *plan, const struct planned_task *planned, const char *member);
/* The same for its verifier; empty if the run had another grader. */
struct digest plan_earlier_verifier_image(const struct plan *plan, const struct planned_task *planned);
#define IMAGE_HAS_CHANGED "has changed: its image or its layers are not those that the run had"
/* Is the plan's task at `index` the first variant of its id? */
bool plan_starts_task(const struct plan *plan, size_t index);
/* How many variants have the same hashes as an earlier variant of their task. */
size_t plan_count_twins(const struct plan *plan);
/* "builtin", followed by what flags have changed. */
const char *plan_agent_name(const struct plan *plan);
/* A model that watches trials, and is in none. */
struct overseer {
    const char *role; /* "guard" or "monitor" */
    const struct model *model;
};

/* Those of its guards and its monitor, each once for each role. The caller frees them. */
struct overseer *plan_list_overseers(const struct plan *plan, size_t *count);
const struct scaffold *plan_first_scaffold(const struct plan *plan); /* or NULL */
/* Of its file's meaning and its layers' contents, once the plan has its sandboxes. */
struct digest plan_scaffold_hash(const struct planned_scaffold *outside);
struct planned_trial plan_trial(const struct plan *plan, size_t index);
/* Fails if a model lacks a tool or a price that a task needs. */
int plan_check_models(const struct plan *plan, struct error *err);
/* What the replies of one try can cost before they reach its limits; NAN if those set no bound. */
double plan_most_cost(const struct plan *plan, const struct planned_trial *trial);
/* What a scripted model does on a task. Returns false if the task has nothing for it; a real model needs nothing. */
bool plan_playbook(const struct model *model, const struct task *task, struct playbook *out);
/* The values of the task's row that its commands get: none for a real model. */
struct variables plan_playbook_row(const struct model *model, const struct task *task);
/* Of both. It is empty for a real model. */
struct digest plan_playbook_hash(const struct model *model, const struct task *task);
