/* The processes that commands have left running. */
#pragma once

#include "sandboxes/warden/brood.h"
#include "sandboxes/warden/history.h"
#include "sandboxes/warden/record.h"

enum activity { ACTIVITY_NONE, ACTIVITY_ASLEEP, ACTIVITY_BUSY };

enum activity leftovers_activity(const struct history *history, const struct brood *brood);
void leftovers_record(struct record *record, const struct history *history, const struct brood *brood);
