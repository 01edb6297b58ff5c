/* One thread that tells every warden that the runner lives, while their trials wait on a model. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct heartbeat;
struct link;

int heartbeat_start(int64_t interval_ms, struct heartbeat **out, struct error *err);
void heartbeat_stop(struct heartbeat *heartbeat); /* accepts NULL */
void heartbeat_add(struct heartbeat *heartbeat, struct link *link);
void heartbeat_remove(struct heartbeat *heartbeat, struct link *link);
