/* What is stored of an outside agent's try, beside its transcript. These only queue a record. */
#pragma once

#include "harness/store/store.h"

struct program_record {
    int64_t exit_status; /* negative if it was ended */
    struct span output, errors;
    int64_t output_bytes, error_bytes; /* before any cut */
};

void store_add_program(struct store *store, struct try_key key, const char *const *own_hosts, size_t own_host_count);
void store_finish_program(struct store *store, struct try_key key, const struct program_record *program);
/* The turn's reply goes to the program, and begins that command. A plain one has its commands in its text. */
void store_add_delivery(struct store *store, struct try_key key, unsigned turn, uint32_t command, bool is_plain);
void store_add_denial(struct store *store, struct try_key key, unsigned turn, const char *kind, const char *reason);
