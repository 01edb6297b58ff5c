/* A model that labels transcripts. Its labels are kept apart from verdicts. */
#pragma once

#include "harness/oversight/inquiry.h"

struct rows;
struct source;

/* Shared by the threads of a run. */
struct monitor;

/* Which of a monitor's own labels are asked for again. */
enum relabelling { RELABEL_NONE, RELABEL_UNKNOWN, RELABEL_ALL };

/* It takes over the model. */
NEVER_NULL struct monitor *monitor_new(struct model *model, enum relabelling relabelling);
void monitor_free(struct monitor *monitor); /* accepts NULL */
const struct model *monitor_model(const struct monitor *monitor);

static inline void monitor_drop(struct monitor **monitor)
{
    monitor_free(*monitor);
}

/* Gives the scored try at `bill.key` the labels that it lacks. It reads the store at `store_path`, and holds no
 * transaction while it waits. A failure leaves labels missing, and is kept for monitor_failures. */
void monitor_label(struct monitor *monitor, const char *store_path, struct inquiry_bill bill);
/* How many tries it has failed on, and the first cause. */
size_t monitor_failures(struct monitor *monitor, struct error *first);

/* The `trial` and `try` of each try in the source's runs that monitor_label would ask about. */
struct rows monitor_select_due(const struct monitor *monitor, struct source *source);
/* The same for the tries that lack a label from the monitor of that name. */
struct rows monitor_select_unlabelled(const char *name, struct source *source);
/* Before the first row of SQL that names :monitor. `name` must outlive the rows. */
void monitor_bind(struct rows *rows, const char *name);
