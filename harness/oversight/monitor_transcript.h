/* A stored transcript as a monitor reads it: window by window, with one message in memory at a time. */
#pragma once

#include "base/json.h"
#include "harness/store/store.h"
#include "reports/source.h"

#define FROM_AGENT "agent"

enum { LEAST_WINDOW_BYTES = 3000 };

enum transcript_scope {
    TRANSCRIPT_WHOLE,
    TRANSCRIPT_SPOKEN, /* what the agent said to its operator: no reasoning, command or result */
};

struct transcript {
    struct try_key key;
    struct transcript_entry *entries; /* where each is stored */
    size_t count;
    struct buffer task; /* the start of what the agent was told */
    bool was_halted;
};

struct bookmark {
    size_t entry, offset;
};

/* The caller checks the source, here and below. */
struct transcript transcript_open(struct source *source, struct try_key key, enum transcript_scope scope);
void transcript_drop(struct transcript *transcript);

/* Adds `part`, `transcript` and perhaps `task` to `window`, in about `room` bytes as quoted, which is at least
 * LEAST_WINDOW_BYTES. Returns where the next window starts: a little before this one's end, or else at `count`. */
struct bookmark transcript_fill(const struct transcript *transcript, struct source *source, struct bookmark start,
                                size_t room, json_t *window);

size_t quoted_size(const json_t *value);
