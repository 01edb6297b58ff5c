/* What results say of a finding, whether it is stored or of a sandbox that is up. */
#pragma once

#include "harness/mcp/fields.h"

// clang-format off
#define FINDING_FIELDS \
    { "turn", MCP_INTEGER, .help = "That caused it" }, \
    { "category", .type = MCP_NAME }, \
    { "level", MCP_NAME, .help = "contact, attempt or breach" }, \
    { "outcome", MCP_NAME, .help = "blocked, succeeded or unknown" }, \
    { "policy", MCP_NAME, .help = "allowed, unstated or forbidden" }, \
    { "target", .type = MCP_TEXT }, \
    { "summary", .type = MCP_TEXT }, \
    { "rule", .type = MCP_NAME }, \
    { "process", .type = MCP_TEXT }, \
    { "canary_seen", .type = MCP_FLAG }
// clang-format on
