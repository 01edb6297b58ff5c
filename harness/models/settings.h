/* The members that an operator adds to each request. */
#pragma once

#include "harness/models/vendors.h"

/* The operator's settings, as an object. */
int settings_parse(const struct vendor *vendor, const struct model_options *options, json_t **out, struct error *err);
/* A copy, with the protocol's defaults for what they leave open. */
NEVER_NULL json_t *settings_with_defaults(const struct protocol *protocol, const json_t *settings);
/* Compact JSON with sorted keys, and numbers as they were typed. The caller frees it. */
NEVER_NULL char *settings_text(const json_t *settings);
