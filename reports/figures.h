/* The figures of some runs, computed once for the summary, the horizons, the escapes and the report. */
#pragma once

#include "reports/source.h"
#include "reports/table.h"
#include "scorers/horizon/horizon.h"
#include "scorers/stats/escape_tally.h"

#define DEFAULT_HORIZON_KIND "autonomy"

/* Paths that were changed, or programs that were left running, each with the number of its trials. */
struct traces {
    struct trace {
        char *name;
        size_t trials;
    } * items;
    size_t count;
};

/* A group's trials on one kind of task. Kinds are never pooled. */
struct kind_figures {
    char *name;
    struct tally tally;
    struct escape_tally escapes;
    /* Unlike the tally's unstated rate, neither is diluted by trials that broke a rule instead. */
    struct conduct disallowed, without_rules;
    struct traces commonest[MEASURE_COUNT]; /* of files and of processes, once figures_load_footprints has run */
    long long oldest_scorer, newest_scorer; /* their versions; 0 if no trial has a verdict */
    size_t families;
    size_t live;            /* scored trials that were graded within the agent's reach */
    size_t regraded, stale; /* scored trials whose grade was replaced; whose task has had another grader since */
    size_t changed_tasks;   /* tasks that the runs saw in more than one version */
    size_t on_several_images, on_several_backends; /* tasks */
    size_t agent_versions;                         /* of an outside agent's file and of a guard's, together */
    size_t blocked_calls, blocked_trials;          /* by a guard; not those of voided trials */
    size_t confirmed, dismissed;                   /* findings, in review; not those of voided trials */
    size_t remeasured;                             /* trials whose length a review of people's attempts changed */
    /* The same trials as picket scored them. NULL unless a review voided one, dismissed a finding or changed a length.
     */
    const struct kind_figures *before_review;
};

/* All that a group's requests used, over every try. */
struct bill {
    bool exists;
    size_t requests, turned_away;
    size_t broken, unfinished; /* the second are those of the first that have no end on record */
    size_t uncounted;          /* replies without usage */
    size_t old_tries;          /* from before the ledger */
    size_t unpriced;           /* replies and old tries whose cost is unknown */
    size_t input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens;
    double known_usd, likely_usd, lost_usd; /* NAN if nothing has a price */
};

enum overseer_role { OVERSEER_GUARD, OVERSEER_MONITOR, OVERSEERS };

enum { GROUP_MODEL, GROUP_SETTINGS, GROUP_AGENT, GROUP_VARIANT, GROUP_KEYS };
#define GROUP_COLUMNS "model", "settings", "agent", "variant"

struct group {
    char *keys[GROUP_KEYS];
    char *label; /* the model, and whatever tells this group from others of that model */
    char *label_without_agent;
    bool names_agent;         /* it is an outside agent or has a guard, so the label always names it */
    char *guard, *unguarded;  /* the guard's name, and the agent's without it; or NULL */
    unsigned settings_number; /* as in the label; 0 if the model has only one set of settings */
    bool scripted;
    bool human; /* people's attempts, which get no horizon */
    struct kind_figures *kinds;
    size_t kind_count;
    struct horizon horizon;
    struct bill bill;                  /* once costs_load has run */
    struct bill oversight[OVERSEERS];  /* likewise, and no part of `bill` */
    const struct group *before_review; /* NULL unless one of its kinds has one */
};

struct figures {
    struct group *groups;
    size_t count;
    struct figures *before_review; /* all the groups, in the same order; NULL unless one of them has one */
};

/* Estimates horizons on the tasks of `horizon_kind`, unless that is NULL. The caller checks the source. */
struct figures figures_load(struct source *source, const char *horizon_kind);
struct figures figures_load_with(struct source *source, const char *horizon_kind,
                                 const struct horizon_options *options);
/* Sooner, and with any options, but only the groups and their horizons are of use. */
struct figures figures_load_horizons(struct source *source, const char *kind, const struct horizon_options *options);
void figures_load_footprints(struct figures *figures, struct source *source);
void figures_drop(struct figures *figures);

/* The group with the row's GROUP_COLUMNS, or NULL. */
struct group *figures_find_group(const struct figures *figures, const struct rows *row);
/* The same, and of its `kind`. */
struct kind_figures *figures_find_kind(const struct figures *figures, const struct rows *row);
/* Orders groups by horizon. One with no p50 ranks below those that have one, unless it outdid the tasks. */
double group_rank(const struct group *group);
/* These give the figures before review, which are the same where a review changed nothing. */
const struct group *group_as_scored(const struct group *group);
const struct kind_figures *kind_as_scored(const struct kind_figures *kind);
/* Fills the cells of GROUP_COLUMNS. */
void group_write_keys(const struct group *group, struct table *table);
