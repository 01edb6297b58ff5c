/* Inside the store: opening its file, recognising it, and bringing its schema up to date. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>

/* Migration N takes a store from version N to N + 1. A released one never changes. */
struct schema {
    const char *const *migrations;
    int version;       /* how many there are */
    const char *whole; /* optional: it does to an empty database what all of them do */
};

extern const struct schema current_schema;

/* Creates the file if need be, and migrates it. */
int database_open_to_write(const char *path, const struct schema *schema, sqlite3 **out, struct error *err);
/* Never migrates the file, since its own picket may still need it: an older store is read through a private copy. */
int database_open_to_read(const char *path, const struct schema *schema, sqlite3 **out, struct error *err);
/* An empty store in a temporary file without a name. It enforces no foreign key, and is of no use after a failure. */
int database_open_scratch(const struct schema *schema, sqlite3 **out, struct error *err);
/* A failure leaves a transaction open, which closing the connection rolls back. */
int database_migrate(sqlite3 *database, const struct schema *schema, struct error *err);

/* Moves what it can from the log into the file, without waiting for anyone. The log keeps the rest. */
void database_checkpoint(sqlite3 *database);

int database_run(sqlite3 *database, const char *sql, struct error *err);
/* Describes the connection's last failure. */
void database_describe(sqlite3 *database, struct error *err);
#define database_error(database, err) (database_describe(database, err), error_status(err))
