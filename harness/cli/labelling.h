/* Labelling that no trial runs beside: by `score`, and by `resume` on a run whose trials are all scored. */
#pragma once

#include "harness/cli/monitor.h"

/* Starts zeroed. */
struct labelling {
    struct monitor *monitor; /* NULL without --monitor */
    struct budget *budget;
    size_t jobs;
};

/* Finds what the operator must mend in the flags. */
int labelling_open(const struct arguments *arguments, struct earlier_spending earlier, struct labelling *out,
                   struct error *err);
/* Labels what is due in those runs, and prints the summary or the failure. After interrupt_install. */
enum exit_status labelling_run(const struct labelling *labelling, const char *store_path, const char *const *runs,
                               size_t run_count);
void labelling_drop(struct labelling *labelling);
