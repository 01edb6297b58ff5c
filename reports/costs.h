/* What some runs cost, from the ledger of their requests: every try, and every request that failed. */
#pragma once

#include "reports/phrases.h"

extern const char *const overseer_names[OVERSEERS];

/* Fills in each group's bills. */
void costs_load(struct figures *figures, struct source *source);
/* What guards and monitors have taken of a budget, estimates included. */
double costs_of_oversight(struct source *source);

int costs_write(const struct selection *selection, FILE *out, enum table_format format, struct error *err);
/* These need the bills. A group for which no API was asked has no row, and without a row the last two write nothing. */
int costs_write_records(const struct figures *figures, FILE *out, enum table_format format, struct error *err);
int costs_write_sheet(const struct figures *figures, FILE *out, struct error *err);
void costs_write_table(const struct figures *figures, FILE *out);

bool costs_exist(const struct figures *figures);
/* "$1.50", ">= $1.50" or "unknown". */
struct phrase costs_phrase(const struct bill *bill);
