/* The ledger of requests to a guard's or a monitor's model. */
#pragma once

#include "harness/store/store.h"

/* Both return once the row would survive a kill. */
int store_begin_oversight_request(struct store *store, struct try_key key, const char *role, const char *model,
                                  int64_t *id, struct error *err);
void store_finish_oversight_request(struct store *store, int64_t id, const struct request_record *request);
