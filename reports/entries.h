/* One try's messages in order, with each tool's answer joined to its call. */
#pragma once

#include "reports/source.h"

/* A text that is not there is NULL, or a span without data. A count that is not known is -1. */
struct entry_call {
    int64_t id; /* in `try_tool_calls` */
    long long turn;
    char *call_id, *tool;
    struct span arguments; /* as the model wrote them, which need not be JSON */
    int64_t command;       /* the number by which events and findings name it */
    bool failed, timed_out, has_exit_code;
    long long exit_code;
    int64_t output_bytes; /* before any cut */
    double seconds;       /* or NAN */
    bool answered;
};

/* A message, a call that got no answer, or both a call and its answer. */
struct entry {
    long long turn;   /* 0 for what comes before the first reply */
    const char *role; /* system, user, assistant, compaction or tool */
    bool has_message;
    struct span text, reasoning;
    const char *call_id, *at;
    int64_t input_tokens, output_tokens;
    const struct entry_call *call; /* NULL unless the role is tool, and then only for an answer to no known call */
};

struct entries {
    bool present; /* there is an entry to read */
    struct entry entry;
    /* All the calls of the entry's turn, in the order in which the model made them. They hold until the turn ends. */
    struct entry_call *calls;
    size_t call_count;

    struct rows message_rows, call_rows;
    size_t first_open; /* every call before it has been an entry */
};

struct entries entries_open(struct source *source, int64_t trial, int64_t try);
/* Moves to the next entry, which holds until the one after. Calls that got no answer come at the end of their turn. */
bool entries_next(struct entries *entries);
void entries_drop(struct entries *entries);
