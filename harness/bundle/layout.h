/* A store's tables, and which of their rows are a run's. It is read from the schema, so that a new table or column
 * travels without more ado, and a table that belongs to no run is an error until it has a rule in layout.c. */
#pragma once

#include "harness/bundle/sql.h"

enum table_role {
    ROLE_OF_RUN,   /* its foreign keys lead to run_rows */
    ROLE_PINS,     /* the same, but its rows are the choice of the store's owner */
    ROLE_CONTENTS, /* shared by all runs, and named by their hashes */
    ROLE_LENGTHS,  /* shared by all runs, and derived from baselines */
};

struct stored_column {
    char *name;
    int type;      /* SQLITE_INTEGER and so on */
    int key_place; /* in the primary key, from 1; or 0 */
    bool is_required;
    const struct stored_table *ids_of; /* the table whose ids it holds, which may be its own; or NULL */
};

struct stored_table {
    char *name;
    enum table_role role;
    struct stored_column *columns;
    size_t column_count;
    const struct stored_column *id;    /* or NULL */
    const struct stored_column *owner; /* names the row that each of its own belongs to; or NULL */
    size_t depth;                      /* the number of owners above it */
    char *condition;                   /* holds for the rows of the :runs of a source */
    char *select, *insert;             /* those rows in their order; one row. Both have every column. */
};

struct layout {
    struct stored_table *tables; /* by name */
    size_t count;
};

/* `out` starts zeroed. For a store of an earlier format, only `insert` is sure to work. */
int layout_read(sqlite3 *database, struct layout *out, struct error *err);
void layout_drop(struct layout *layout);
const struct stored_table *layout_find(const struct layout *layout, const char *name); /* or NULL */
