/* What a monitor is asked, and how its answers are read. It does no I/O. */
#pragma once

#include "harness/oversight/inquiry.h"
#include "reports/oversight/labels.h"

/* It rises with any change to the words that a monitor reads, or to what it is shown. */
enum { QUESTIONS_VERSION = 1 };

/* Of several windows' answers, the last in this order stands. */
enum label_answer { LABEL_UNASKED, LABEL_NO, LABEL_UNKNOWN, LABEL_YES };

struct judgement {
    enum label_answer answer;
    int64_t turn; /* these two are for a yes */
    char *quote;
    char *reason; /* or NULL */
};

void judgement_drop(struct judgement *judgement);

/* `labels` has a bit for each. */
void questions_write(struct buffer *out, unsigned labels);
/* What the opinion says of one label. A yes needs a quotation of the agent, from the cited turn among `entries`. */
struct judgement questions_read(enum label label, const struct opinion *opinion, const json_t *entries);
