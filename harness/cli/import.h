/* What the formats of `picket import` share. Each has a row in import.c. */
#pragma once

#include "harness/cli/runs.h"
#include "harness/store/imports.h"

struct import {
    const struct arguments *arguments;
    const char *file; /* the first operand */
    const char *store_path;
    struct store *store; /* this and the views are NULL until import_open_store */
    struct sqlite3 *views;
    char *name; /* on the heap: the run's name, or that of the run which has the records already */
};

enum { IMPORT_HEAD_SIZE = 4096 };

struct importer {
    const char *what; /* such as "METR's records" */
    /* By the first bytes of a regular file. A folder has none, and is the only path to come without data. */
    bool (*recognises)(const char *path, struct span head);
    const char *const *options; /* those that it takes beside --name and --db; they end with NULL */
    bool takes_several;
    /* Returns 1 if the store had the records already. It sets the name, which is then printed, unless it prints the
     * names of its runs itself. */
    int (*run)(struct import *import, struct error *err);
};

extern const struct importer importer_bundle, importer_inspect, importer_metr;

/* It creates the store, so call it once the input is known to be sound. */
int import_open_store(struct import *import, struct error *err);
/* Opens the store, adds the run under --name or else a free name after the file's, and tells what came of it. Returns
 * as `run` does. */
int import_add_run(struct import *import, const struct imported_run *run, const char *suite, struct error *err);
/* Prints "WORDS: COUNT" to standard error, unless the count is 0. */
void import_remark(size_t count, const char *words);
/* Prints a run's name to standard output. */
void import_print_name(const char *name);

/* For a bundle. It leaves `*limit` as it is without the option. */
int option_max_size(const struct arguments *arguments, int64_t *limit, struct error *err);
