/* Which of a sample's scores is imported, and the number that it stands for. */
#pragma once

#include "base/json.h"

/* As Inspect's value_to_float, but NAN where that gives up and takes 0. */
double score_to_number(const json_t *value);

/* A sample's scores by scorer; a new reference. The earliest logs have just one, which is named `sole_name`. */
NEVER_NULL json_t *scores_of(const json_t *sample, const char *sole_name);

/* Adds what can be chosen to the object `choices`: SCORER, or SCORER.KEY for each key of a dictionary. */
int scores_survey(const json_t *scores, json_t *choices, struct error *err);
/* The first of `wanted` that is a choice, else the only choice. It is NULL if there is none; several are a fault. */
int scores_choose(json_t *choices, const char *const *wanted, size_t wanted_count, const char **out, struct error *err);

struct chosen_score {
    const json_t *score; /* NULL if the sample has none */
    const json_t *value; /* NULL too if it is unscored */
};

struct chosen_score scores_find(const json_t *scores, const json_t *choices, const char *name);
