/* The RUN operands that several commands take. */
#pragma once

#include "harness/cli/command.h"
#include "reports/source.h"

#define LATEST "latest" /* stands for the name of the latest run */

#define OPTION_IGNORE_REVIEWS                                                                           \
    {                                                                                                   \
        "ignore-reviews", NULL, "Count everything as picket scored it, as if nobody had reviewed it", 0 \
    }
enum reviewing option_reviewing(const struct arguments *arguments);

struct run_names {
    char **items;
    size_t count;
};

/* The runs that `operands` name, in their order and without repeats. No operand means the latest run, and so does
 * "latest" unless a run has that name. A baseline is the latest only in a store that has nothing else. An unknown run,
 * or a store without runs, is -ENOENT. */
int runs_find(struct sqlite3 *views, struct words operands, struct run_names *out, struct error *err);
/* The same, with a warning for each that is a lone shard or a partial merge. */
int runs_select(struct sqlite3 *views, struct words operands, struct run_names *out, struct error *err);
/* Those warnings alone. Returns whether there was one. */
bool runs_tell_if_partial(const struct selection *runs);
void run_names_drop(struct run_names *names);
/* For --name, which may be NULL. */
int run_name_check(const char *name, struct error *err);
/* Binds them, as a JSON array, to the query's first parameter. */
void runs_bind(struct sqlite3_stmt *query, const struct run_names *runs);

typedef int runs_writer(const struct arguments *arguments, const struct selection *selection, enum table_format format,
                        struct error *err);
/* The whole of a command that takes RUN operands, --db and --format, and prints figures. */
enum exit_status runs_print(const struct arguments *arguments, runs_writer *writer);
