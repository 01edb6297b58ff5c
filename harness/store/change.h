/* Inside the store: statements with their values, built on any thread and applied on whichever writes. */
#pragma once

#include "base/text.h"

#include <sqlite3.h>
#include <stdint.h>

enum value_type { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB, VALUE_ROW_ID };

/* Text and blobs are copies, which change_add takes over. */
struct value {
    enum value_type type;
    union {
        int64_t integer;
        double real;
        struct buffer bytes;
        const int64_t *row_id;
    };
};

#define NO_VALUE ((struct value){ .type = VALUE_NULL })

struct value value_integer(int64_t number);
struct value value_count(int64_t number);           /* NULL if negative */
struct value value_real(double number);             /* NULL if NAN */
struct value value_text(struct span text);          /* repaired */
struct value value_optional_text(struct span text); /* NULL without data */
struct value value_blob(struct span bytes);
struct value value_original(struct span text); /* its bytes if value_text has to repair them, else NULL */
/* The `id` of an earlier step, read when it is known. */
struct value value_row_id(const int64_t *id);

struct step {
    const char *sql; /* a literal, since its address identifies the prepared statement */
    struct value *values;
    size_t value_count;
    int64_t *id;       /* optional: receives the id of the row that it adds */
    bool must_match;   /* it is refused if it changes no row */
    int conflict_code; /* the errno of a refusal, if not EIO */
};

/* Applied whole or not at all. */
struct change {
    struct step *steps;
    size_t step_count;
    size_t size; /* the memory that it holds */
    /* Optional, for more than memory should hold. Once the steps are applied it is asked for part after part, on the
     * thread that writes, until it returns 0 in place of 1. */
    int (*next_part)(void *context, struct change *part, struct error *err);
    void *context;
};

/* The step's address holds until the next addition. */
struct step *change_add_step(struct change *change, const char *sql, const struct value *values, size_t value_count);
#define change_add(change, sql, ...)                                    \
    change_add_step(change, sql, (const struct value[]){ __VA_ARGS__ }, \
                    COUNT_OF(((const struct value[]){ __VA_ARGS__ })))
void change_drop(struct change *change);

/* A connection, with each statement prepared once. */
struct statements {
    sqlite3 *database;
    struct prepared *prepared;
    size_t count;
};

enum { CHANGE_REFUSED = 1 };
/* Returns CHANGE_REFUSED if the change is at fault, and a negative errno if the database is. `err` tells of both, and
 * the caller rolls back. */
int change_apply(const struct change *change, struct statements *statements, struct error *err);
/* Runs one statement that takes no values and gives no rows. `sql` is a literal, as in a step. */
int statements_run(struct statements *statements, const char *sql, struct error *err);
/* Closes the connection too. */
void statements_drop(struct statements *statements);
