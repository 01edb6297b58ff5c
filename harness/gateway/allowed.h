/* What a request may hold in each dialect. The vendors' SDKs were the source of the names. */
#pragma once

#include "harness/gateway/shape.h"

extern const struct member allowed_in_chat[], allowed_in_responses[], allowed_in_messages[];

/* The anthropic-beta header for those of a client's betas that are harmless, or NULL. The caller frees it. */
char *allowed_betas(const char *asked);

#define KEEPS_STATE "not available, since nothing is kept with the provider; send it all in each request"
#define CHANGES_MODEL "not available, since it could change the model or where it is served"
#define CHANGES_PRICE "not available, since it is billed apart"

// clang-format off
/* Clients send a reply back with whatever their libraries added to it. */
#define LEFTOVERS { "*", .rule = DROPPED }
#define NAMES(names, kind) { names, .rule = (kind) }
#define WORDS(names, kind, text) { names, kind, .words = (text) }
#define WITHIN(names, kind, inner) { names, kind, .shapes = (inner) }
#define CACHE_MARK NAMES("cache_control", FLAT)
// clang-format on
