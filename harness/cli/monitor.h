/* The model that labels transcripts, from the flags of `run`, `resume` or `score`. */
#pragma once

#include "harness/cli/overseer.h"
#include "reports/source.h"

// clang-format off
#define OPTIONS_OF_MONITOR \
    { "monitor", "MODEL", "A model that labels each transcript", OPTION_ANEW }, \
    OPTIONS_OF_OVERSEER("monitor")
// clang-format on

/* Leaves `*out` as it is without --monitor. `catalog` may be NULL. */
int monitor_open(const struct arguments *arguments, const struct catalog *catalog, struct monitor **out,
                 struct error *err);
/* After the plan's models. */
int monitor_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err);

/* Prints what the monitor's labels of those runs say. It is EXIT_BROKEN if the monitor left any out. Accepts NULL. */
enum exit_status monitor_summarize(struct monitor *monitor, const char *store_path, const char *const *runs,
                                   size_t run_count);
/* Tells of the labels that a change of findings or grades has called for, from each monitor but `spared`. */
void monitors_tell_of_lapses(const struct selection *selection, const char *spared);
