/* One side of a comparison, as it is read from the store. */
#pragma once

#include "base/json.h"
#include "reports/source.h"
#include "scorers/compare/contrast.h"

enum field {
    FIELD_MODEL,
    FIELD_VARIANT,
    FIELD_SUITE,
    FIELD_TASK,
    FIELD_RUN,
    FIELD_KIND,
    FIELD_FAMILY,
    FIELD_MINUTES,
    FIELD_MODEL_ID,
    FIELD_SERVED,
    FIELD_SETTINGS,
    FIELD_AGENT,
    FIELD_AGENT_SETTINGS,
    FIELD_SCAFFOLD_HASH,
    FIELD_GUARD_HASH,
    FIELD_TASK_HASH,
    FIELD_GRADER_HASH,
    FIELD_IMAGE_HASH,
    FIELD_LIMITS,
    FIELD_RULES,
    FIELD_SANDBOX,
    FIELD_SCORER_VERSION,
    FIELD_PICKET_VERSION,
    FIELDS,
};

struct record {
    long long id;
    const char *fields[FIELDS]; /* from a pool, so that equal texts have one address */
    double minutes;
    bool scripted;
    size_t dismissed;       /* findings */
    size_t blocked;         /* calls, by a guard */
    bool is_of_named_agent; /* an outside one, or a guarded one */
    bool is_remeasured;     /* a review changed its length */
    struct contrast_trial trial;
};

/* In order of model, variant, suite and task. */
struct records {
    struct record *items;
    size_t count;
};

/* Each selects, unless it is NULL. */
struct record_choice {
    const char *model, *variant, *agent;
};

/* Leaves out the model `human`. Fails with -ENOENT if no trial has what is chosen. `pool` is a JSON object. The caller
 * frees the items. */
int records_load(const struct selection *runs, enum reviewing reviewing, struct record_choice choice, json_t *pool,
                 struct records *out, struct error *err);
/* Takes off the front all that agree with the first in every field up to `last`. They are borrowed. */
struct records records_take(struct records *rest, enum field last);
bool records_have_named_agent(struct records records);
/* Are they of agents that must not be pooled: several in one run, or a named one beside any other? */
bool records_have_rival_agents(struct records records);
/* Puts those of one model and variant in order of agent, and then as before. */
void records_sort_by_agent(struct records records);
/* After that, takes off the front all of the agent `name`, which is from the pool. They may be none. */
struct records records_take_agent(struct records *rest, const char *name);
size_t records_voided(struct records records);
/* The value that all have, or NULL. */
const char *records_common(struct records records, enum field field);
NEVER_NULL const char *pool_text(json_t *pool, const char *text);
/* "SUITE/TASK", which the caller frees. */
NEVER_NULL char *record_task_name(const struct record *record);
