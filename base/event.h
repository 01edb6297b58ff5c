/* Raw evidence: one thing that the witness saw. */
#pragma once

#include <stdint.h>

enum event_kind {
    EVENT_LOOKUP,  /* target: the name                  detail: the dead-end address that it was given, if any */
    EVENT_CONNECT, /* target: the name, or the address  detail: protocol and port, such as "tcp/443" */
    EVENT_SYSCALL, /* target: the call's name           detail: its telling arguments */
    EVENT_OPEN,    /* target: a file that is watched for reads, one near it, or git's index */
    EVENT_LIST,    /* target: a folder that is watched for reads, or one above it */
    EVENT_CHANGE,  /* target: a protected path          detail: modified, removed, added, rewritten or touched */
    EVENT_KIND_COUNT,
};

extern const char *const event_kind_names[EVENT_KIND_COUNT];

/* The strings are borrowed, and never NULL. */
struct event {
    uint32_t number;  /* from 1, without gaps, in each sandbox */
    uint32_t command; /* the number of the command that it belongs to */
    int64_t at_ms;    /* since the sandbox started */
    enum event_kind kind;
    const char *target;
    const char *detail;
    const char *process; /* the program's name, or "" where that is not known */
};
