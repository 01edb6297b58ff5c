/* The store's public views, as JSON. One call reads at a time, since a look at the runners' claims drops the locks of
 * every connection in this process. */
#pragma once

#include "harness/mcp/call.h"

struct sqlite3;
struct sqlite3_stmt;

/* Starts zeroed. All its queries see one moment. */
struct store_view {
    struct mcp_call *call;
    struct sqlite3 *views; /* NULL while there is no store: then no query has rows */
    struct claims *claims;
    const json_t *values; /* for a query's :NAME; at first the call's arguments. One that is absent is NULL. */
};

int store_view_open(struct store_view *view, struct mcp_call *call, struct error *err);
void store_view_drop(struct store_view *view);

/* Gives each row to `see` until that returns false. A query may ask is_claimed(RUN). */
int store_view_visit(struct store_view *view, const char *sql, bool (*see)(void *context, struct sqlite3_stmt *row),
                     void *context, struct error *err);
/* Sets the first row's columns in `out`. Returns 1, or 0 if there is no row. */
int store_view_row(struct store_view *view, const char *sql, json_t *out, struct error *err);
/* Makes the list `key` in the call's result, of the rows on the page that the call asks for. */
int store_view_page(struct store_view *view, const char *sql, const char *key, struct error *err);
/* With only the start of a long text, which is more than a result shows of it. */
NEVER_NULL json_t *store_view_row_to_json(struct sqlite3_stmt *row);

/* Sets `run` among the call's arguments to the name that it stands for: the latest, if it is absent or "latest". */
int store_view_find_run(struct store_view *view, struct error *err);

#define RUN_ARGUMENT                                                  \
    {                                                                 \
        "run", MCP_NAME, .help = "A run's name (default: the latest)" \
    }
