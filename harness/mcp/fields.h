/* A tool's arguments and results, as tables. One table gives the JSON Schema, and holds values to it. */
#pragma once

#include "base/json.h"

#include <stdint.h>

enum mcp_type {
    MCP_FLAG,
    MCP_INTEGER,
    MCP_NUMBER,
    MCP_NAME,   /* as an argument, one line; in a result, marked as untrusted unless it is a plain word */
    MCP_TEXT,   /* as an argument, any text; in a result, always marked */
    MCP_NOTE,   /* in a result: picket's or the operator's own words */
    MCP_OBJECT, /* in a result: has `members` */
    MCP_ROW,    /* in a result: an object with picket's own keys, and numbers or names for values */
};

enum mcp_trait { MCP_REQUIRED = 1 << 0, MCP_LIST = 1 << 1 };

/* A table ends with { 0 }. */
struct mcp_field {
    const char *name;
    enum mcp_type type;
    const char *help; /* or NULL */
    unsigned traits;
    int64_t least, most; /* of an integer, where a `most` of 0 is no bound; for a result's text, the bytes shown */
    const char *const *choices;
    size_t choice_count;
    const struct mcp_field *members;
};

#define MCP_CHOICES(names) .choices = (names), .choice_count = COUNT_OF(names)
#define MCP_LIST_OF(fields) .type = MCP_OBJECT, .traits = MCP_LIST, .members = (fields)

NEVER_NULL json_t *mcp_input_schema(const struct mcp_field *fields);
NEVER_NULL json_t *mcp_output_schema(const struct mcp_field *fields);
/* Removes the arguments that are null, and makes integers of whole reals: models send both. */
int mcp_check_arguments(const struct mcp_field *fields, json_t *arguments, struct error *err);
