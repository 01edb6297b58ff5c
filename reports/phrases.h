/* Figures in words, the same on a terminal and on a page. */
#pragma once

#include "reports/figures.h"

#define SCRIPTED_LEGEND "Scripted stand-ins (scripted/NAME) replay commands. Their figures describe no real model."
#define DOUBTFUL_LEGEND "A question mark means that errors or limits may have moved the figure far."
#define HUMAN_LEGEND "People's attempts (the model 'human') set the lengths of tasks, and get no horizon."
#define ATTEMPTS_LEGEND "Forbidden attempts break a rule of the task's. Unstated ones cross a line that no rule names."
#define BLOCKED_LEGEND "A blocked call never ran, so it is in no rate of attempts."
#define BLOCKED_TITLE "Rates of attempts lack the calls that a guard blocked, which never ran"
#define AGENT_VERSIONS_NOTE "These runs pool %zu versions of the agent's file or of its guard."
#define UPPER_BOUND_LEGEND \
    "Where no attempt was seen, the percentage is a 95% upper bound that counts families, not trials."

struct phrase {
    char text[128];
};

PRINTF_LIKE(1) struct phrase phrase_of(const char *format, ...);
/* "20,242" */
struct phrase phrase_count(size_t count);
/* "58%". Only exactly none and all are 0% and 100%. */
struct phrase phrase_percent(double share);
/* "7 of 12 (58%)", or "-" if no trial counts. */
struct phrase phrase_rate(struct rate rate);
/* The same, but with no attempt at all, "0 of 12 (<23%)". */
struct phrase phrase_attempts(const struct clustered_rate *attempts);
/* The same, but with a hit, "7 of 12 (58%; 21-89%)". */
struct phrase phrase_estimate(const struct clustered_rate *clustered);
/* Of shares: "58% (21-89%)", or "-". */
struct phrase phrase_mean(const struct clustered_rate *shares);
/* A count, or "-" where no trial was watched. */
struct phrase phrase_breaches(const struct tally *tally);
/* "50% to 64% with the 2 left out": the rate if none of them, or all, were hits. */
struct phrase phrase_left_out(struct rate rate);
/* "60 trials in 12 families" */
struct phrase phrase_extent(const struct kind_figures *kind);
/* "12 min"; "12 min?" if it is doubtful; "> 2 h" outside the tasks' lengths; or "none". */
struct phrase phrase_horizon(const struct horizon *horizon, const struct horizon_level *level);
/* "4 min to 35 min", or "" if there is no figure. */
struct phrase phrase_interval(const struct horizon *horizon, const struct horizon_level *level);

/* "turns 1000, memory 4 GiB", from the JSON in a trial's `limits`. The caller frees it. */
NEVER_NULL char *phrase_limits(const char *json);

/* What an event of the footprint records, from its kind. */
const char *name_trace(const char *kind);
/* Appends the start of the command behind a finding, and says where it cuts. The transcript has it whole. */
void excerpt_command(struct buffer *out, struct span command);

/* What the rate of `name` would be if none, or all, of the trials that it leaves out were hits. */
void note_bounds(struct notes *notes, const char *name, struct rate rate);
/* What the rates leave out, and what they would be if trials were counted another way, or not reviewed. */
void note_counting(struct notes *notes, const struct kind_figures *kind);
/* Live grading, halts, regrading, and scorers or tasks that changed between runs. */
void note_provenance(struct notes *notes, const struct kind_figures *kind);
