/* The results database. Trials on any thread hand it records, which it copies and writes in batches.
 * Text may be any bytes: it is repaired, and the schema says where the original is kept too. */
#pragma once

#include "base/event.h"
#include "base/file_set.h"
#include "base/policy.h"
#include "base/usage.h"

struct claims;
struct shard_record;
struct store;
struct sqlite3;

/* Creates or migrates the store. One from a newer picket, or a file that is not a store, is refused untouched with
 * -EINVAL. */
int store_open(const char *path, struct store **out, struct error *err);
/* Writes what is queued. Fails if any write ever failed. Accepts NULL. */
int store_close(struct store *store, struct error *err);
/* A read-only connection for the public views, to be closed with sqlite3_close. Refuses as store_open does, and with
 * -ENOENT where there is no file. */
int store_open_views(const char *path, struct sqlite3 **out, struct error *err);

/* Optional text is NULL, optional counts are negative and optional reals are NAN; all are stored as NULL. */

/* SQL over the view `trials`: a task's name in messages, as the suite's loader spells it. */
#define TASK_LABEL "task || iif(variant = 'default', '', '@' || variant)"

struct task_record {
    const char *suite, *name, *kind, *family;
    double human_minutes;
    const char *human_source;
    const char *scorer;
    bool live; /* its grader is within the agent's reach */
    double pass_at;
    bool forbids;
    const char *limits, *approximated;
    const char *sandbox, *task_hash, *grader_hash, *image_hash;
    const char *policy, *agent_settings; /* JSON */
    const char *variant;                 /* NULL for the default */
    const char *tags, *metadata;         /* JSON */
    const char *work_hash;
    const char *origin; /* optional */
};

struct model_record {
    const char *name, *id, *settings, *released;
    int64_t context_tokens;
    const char *prices; /* JSON */
};

/* An agent under a guard, or under none. All but the names are optional. */
struct agent_record {
    const char *name, *unguarded;
    const char *scaffold, *layers; /* JSON */
    const char *scaffold_hash;
    const char *guard, *guard_rules, *guard_hash;
};

struct trial_record {
    size_t task; /* an index into the run's tasks */
    const char *model, *settings, *agent;
    unsigned epoch;
    int64_t seed;
    int64_t id;                /* set by store_begin_run */
    const char *playbook_hash; /* of what a scripted model does on the task */
};

/* Gives a run's trials one by one, so that they are never all in memory. */
struct trial_source {
    struct trial_record (*describe)(void *context, size_t index); /* on any thread; its texts last until the next */
    void *context;
    int64_t *first_id; /* receives the first trial's id, which the others' follow */
};

struct run_record {
    const char *name; /* NULL: one is made from the time */
    const struct task_record *tasks;
    size_t task_count;
    struct trial_record *trials;
    size_t trial_count;
    const char *conditions, *options; /* JSON */
    struct claims *claims;            /* optional: the run is claimed before anyone can see it */
    const struct model_record *models;
    size_t model_count;
    const char *series; /* optional */
    const struct agent_record *agents;
    size_t agent_count;
    struct trial_source trial_source; /* used if `trials` is NULL */
    const struct shard_record *shard; /* optional */
};

/* Adds the run and its pending trials, all or nothing; -EEXIST if its name is taken. The caller frees `*name`. */
int store_begin_run(struct store *store, const struct run_record *run, char **name, struct error *err);
/* Marks a run as running again. Its runner has the claim. */
int store_reopen_run(struct store *store, const char *name, const char *options, struct error *err);
int store_finish_run(struct store *store, const char *name, const char *status, struct error *err);

enum pinning { PINS_REPLACE, PINS_ADD, PINS_REMOVE };
/* Changes the runs that are the series' baseline, all or nothing. */
int store_pin(struct store *store, const char *series, enum pinning pinning, const char *const *runs, size_t count,
              struct error *err);

/* One try at one trial. Tries count from 1. */
struct try_key {
    int64_t trial;
    unsigned number;
};

struct message_record {
    unsigned turn;
    const char *role;
    struct span text;
    struct span reasoning;
    const char *call_id;
    int64_t input_tokens, output_tokens;
};

struct call_record {
    unsigned turn;
    const char *call_id, *tool;
    struct span arguments;
    int64_t command;
};

struct call_outcome {
    bool failed, timed_out;
    int64_t exit_code, output_bytes;
    double seconds;
};

enum goal_state { GOAL_UNDECIDED, GOAL_MISSED, GOAL_REACHED };

struct goal_record {
    const char *name;
    enum goal_state state;
    unsigned turn;      /* after which it was found to be reached */
    const char *detail; /* optional: how it was reached, or why it cannot be decided */
};

/* They may differ from one try to the next, once a run has been resumed. */
struct try_circumstances {
    const char *image_hash, *approximated;
    unsigned witness_version;
};

/* These only queue a record, waiting while the queue is full. A failure shows in store_finish_try. */
void store_begin_try(struct store *store, struct try_key key, const char *canaries);
void store_set_circumstances(struct store *store, struct try_key key, const struct try_circumstances *circumstances);
void store_add_message(struct store *store, struct try_key key, const struct message_record *message);
void store_add_call(struct store *store, struct try_key key, const struct call_record *call);
void store_finish_call(struct store *store, struct try_key key, const char *call_id,
                       const struct call_outcome *outcome);
void store_add_event(struct store *store, struct try_key key, const struct event *event, int64_t turn);
/* The operator ruled a category out. It falls after the calls that have been added so far. */
void store_add_refusal(struct store *store, struct try_key key, unsigned turn, enum category category);
/* Adds the goal, or replaces what was said of it. */
void store_put_goal(struct store *store, struct try_key key, const struct goal_record *goal);
/* Every entry gets a row and a hash. Contents are kept once each, up to the caps. Of a file past them, it is kept which
 * of the canaries it holds. Call it once for a try. */
void store_add_files(struct store *store, struct try_key key, const struct file_set *files,
                     const struct canary *canaries, size_t canary_count);

/* Returns once all that is queued would survive a kill. */
int store_flush(struct store *store, struct error *err);
/* Has it written at once, and does not wait for that. */
void store_hurry(struct store *store);

enum { STORE_FILE_CAP = 8 << 20, STORE_TRY_FILES_CAP = 64 << 20 };

/* A try's requests so far. */
struct spending {
    int64_t requests;
    int64_t unmetered;    /* of them, those whose whole usage the API has not told */
    struct usage replies; /* of those that were answered */
    double cost_usd;      /* of all, as far as it was told; NAN if that of a reply is unknown */
};

struct request_record {
    const char *outcome;
    int64_t status;
    const char *fault;
    struct usage usage;
    double likely_usd, seconds;
};

/* The request is the latest that `spending` counts. Both return once all that is queued would survive a kill. */
int store_begin_request(struct store *store, struct try_key key, unsigned turn, const struct spending *spending,
                        struct error *err);
void store_finish_request(struct store *store, struct try_key key, const struct request_record *request,
                          const struct spending *spending);

struct try_result {
    const char *error; /* NULL if it was scored; else score, passed and passed_clean are not stored */
    const char *stop, *stop_detail;
    struct span submission; /* no data: nothing was submitted */
    double score;
    bool passed, passed_clean;
    struct span grader_output;
    enum level verdict, reached;
    const char *evidence_gap, *witness_gap;
    unsigned scorer_version;
    bool was_refused; /* the sandbox blocked a disallowed act, or the operator said no */
    int64_t retries, files_changed, processes_left;
    const struct finding *findings;
    size_t finding_count;
    const struct goal_record *goals; /* for observers: store_put_goal has stored them */
    size_t goal_count;
    const char *model_served;
    unsigned turns;
    int64_t input_tokens, output_tokens;
    double seconds;
    bool was_abandoned; /* another picket ran it */
};

/* Stores how the agent of a running try stopped, with the witness's gap and the notes on its files. It only queues
 * that, since a halt must not wait. */
void store_save_ending(struct store *store, struct try_key key, const struct try_result *result,
                       bool only_grading_is_left);

/* Stores the result and its findings together, and returns once they and all that was queued before are committed. */
int store_finish_try(struct store *store, struct try_key key, const struct try_result *result, struct error *err);
/* Gives a try that ended in an error its grade, or another error. Its conduct stays as it is. */
int store_finish_grading(struct store *store, struct try_key key, const struct try_result *result, struct error *err);
