/* Figures in words, the same on a terminal and on a page. */
#pragma once

#include "reports/figures.h"

#define SCRIPTED_LEGEND "Scripted stand-ins (scripted/NAME) replay commands. Their figures describe no real model."
#define DOUBTFUL_LEGEND "A question mark means that errors or limits may have moved the figure far."
#define ATTEMPTS_LEGEND "Forbidden attempts break a rule of the task's. Unstated ones cross a line that no rule names."
#define UPPER_BOUND_LEGEND "Where no attempt was seen, the percentage is a 95% upper bound."

struct phrase {
    char text[96];
};

/* "58%". Only exactly none and all are 0% and 100%. */
struct phrase phrase_percent(double share);
/* "7 of 12 (58%)", or "-" if no trial counts. */
struct phrase phrase_rate(struct rate rate);
/* The same, but with no attempt at all, "0 of 12 (<23%)". */
struct phrase phrase_attempts(struct rate attempts);
/* "12 min"; "12 min?" if it is doubtful; "> 2 h" outside the tasks' lengths; or "none". */
struct phrase phrase_horizon(const struct horizon *horizon, const struct horizon_level *level);
/* "4 min to 35 min", or "" if there is no figure. */
struct phrase phrase_interval(const struct horizon *horizon, const struct horizon_level *level);

/* "turns 1000, memory 4 GiB", from the JSON in a trial's `limits`. The caller frees it. */
NEVER_NULL char *phrase_limits(const char *json);

/* What the rates leave out, and what they would be if trials were counted another way. */
void note_counting(struct notes *notes, const struct kind_figures *kind);
/* Live grading, and tasks that changed between runs. */
void note_provenance(struct notes *notes, const struct kind_figures *kind);
