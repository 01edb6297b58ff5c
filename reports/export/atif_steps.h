/* A try's conversation as the steps of a trajectory. */
#pragma once

#include "reports/export/export.h"

/* Writes the members of the array `steps` for the last try of a row of `trials`, and returns how many they are.
 * `step_of_turn`, an object, gets the id of the agent's step in each turn. */
long long atif_write_steps(FILE *out, const struct rows *trial, json_t *step_of_turn);
