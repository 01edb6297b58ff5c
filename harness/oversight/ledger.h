/* A request as the store's ledgers have it, be it an agent's or an overseer's. */
#pragma once

#include "harness/models/model.h"
#include "harness/store/store.h"

/* It borrows the report's fault. `sent_at` is a clock_seconds time. */
struct request_record ledger_entry(const struct request_report *report, bool is_priced, double sent_at);
