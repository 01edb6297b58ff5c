/* A monitor's labels. */
#pragma once

#include "harness/store/store.h"

struct labelling_record {
    const char *monitor, *model_id, *settings;
    unsigned version; /* of the questions */
};

struct label_record {
    const char *label, *answer;
    int64_t turn;
    const char *quote, *reason, *basis;
    size_t windows;
};

/* Adds them, or replaces that monitor's earlier ones, all or nothing. A refusal costs no trial its records. */
int store_put_labels(struct store *store, struct try_key key, const struct labelling_record *labelling,
                     const struct label_record *labels, size_t count, struct error *err);
