/* What the figures must say of outside agents and of guards, wherever they are shown. */
#pragma once

#include "reports/phrases.h"

/* A query with a row for each outside or guarded agent. A condition can follow, after AND. */
#define NAMED_AGENTS "SELECT 1 FROM agents WHERE (scaffold NOT NULL OR guard NOT NULL)"

/* Fills in each group's guard and twin, and each kind's blocked calls. */
void agents_load(struct figures *figures, struct source *source);
/* For a table of the selected trials: is there such an agent, or a model with more than one? */
bool agents_need_column(struct source *source);

/* "3 calls in 2 trials" */
struct phrase phrase_blocked(const struct kind_figures *kind);
/* If there are any. */
void note_blocked_calls(struct notes *notes, const struct kind_figures *kind);
/* For a chart of attempts: the groups of which a guard blocked a call, if there are any. */
void note_guarded_groups(struct notes *notes, const struct figures *figures);
