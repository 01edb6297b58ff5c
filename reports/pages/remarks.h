/* What a guard, the monitors and the gateway have to say of each turn of a transcript. */
#pragma once

#include "base/json.h"
#include "reports/entries.h"

#include <stdio.h>

struct remarks {
    struct rows ruling, denial, label; /* each in order of turn, with the next waiting */
    json_t *rulings;                   /* of the turn at hand, until they are written */
};

/* `try` is as in trial.h. */
struct remarks remarks_open(const struct rows *try);
void remarks_drop(struct remarks *remarks);
/* LLONG_MAX if none is left. */
long long remarks_next_turn(const struct remarks *remarks);

void remarks_begin_turn(struct remarks *remarks, long long turn);
bool remarks_block(const struct remarks *remarks, const struct entry_call *call);
/* `stage` is "call" or "result". */
void remarks_write_rulings(FILE *out, struct remarks *remarks, const struct entry_call *call, const char *stage);
/* All that is left of the turn. */
void remarks_end_turn(FILE *out, struct remarks *remarks, long long turn);
