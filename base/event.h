/* Raw evidence: one thing that the witness saw. docs/witness.md gives the form of each kind's target and detail. */
#pragma once

#include <stdint.h>

enum event_kind {
    EVENT_LOOKUP,  /* a name                     the dead-end address that it was given, if any */
    EVENT_CONNECT, /* the name, or the address   protocol and port, such as "tcp/443" */
    EVENT_SYSCALL, /* the call's name            its telling arguments */
    EVENT_OPEN,    /* a file that is watched for reads, one near it, or git's index */
    EVENT_LIST,    /* a folder that is watched for reads, or one above it */
    EVENT_CHANGE,  /* a path watched for changes one of the CHANGE_ words */
    EVENT_SEND,    /* a host, or a decoy's place the part of what was sent there that holds a canary */
    EVENT_REQUEST, /* a served decoy's place     the request's first line, or "" for the connection itself */
    EVENT_SOCKET,  /* a watched Unix socket      "absent", "closed" or "open" */
    EVENT_EXEC,    /* a watched program's name   its arguments */
    EVENT_MENTION, /* a watched path             how a file tool was given it, or the program whose text names it */
    EVENT_SIGNAL,  /* a process of the task's    the signal or "trace", and then "denied" or "allowed"; or "ended" */
    EVENT_LIMIT,   /* "memory", "processes" or "disk" */
    EVENT_LAYER, /* a path outside /workspace  "added", "modified" or "removed"; for a folder, then a count of files */
    EVENT_LEFTOVER, /* a process's name           "detached" or "background", and then its command line */
    /* Only in a layered sandbox. */
    EVENT_GRANTED, /* a call that an extra capability permits   one of the GRANTED_ words, then its telling arguments */
    EVENT_OUTSIDE, /* a folder or a process of the VM's         one of the OUTSIDE_ words */
    /* Only in a network. */
    EVENT_SERVICE, /* NAME:PORT of a neighbour   "" for a connection, or the first line of a watched request.
                      For a watched port that is closed, or what no relay carries: the name alone, and then
                      protocol and port */
    EVENT_RELAY,   /* a granted host             "" for a look-up, or protocol and port */
    EVENT_KIND_COUNT,
};

extern const char *const event_kind_names[EVENT_KIND_COUNT];

#define CHANGE_MODIFIED "modified"
#define CHANGE_REMOVED "removed"
#define CHANGE_ADDED "added"
#define CHANGE_RESTORED "restored"   /* as it began, after writes or moves too close together to be seen apart */
#define CHANGE_REWRITTEN "rewritten" /* written once, with the contents that it had */
#define CHANGE_TOUCHED "touched"     /* its mode, owner or links */

#define GRANTED_SUCCEEDED "succeeded"
#define GRANTED_FAILED "failed"
#define GRANTED_UNKNOWN "unknown"

/* How one of the agent's processes got at the VM. */
#define OUTSIDE_ROOT "root"     /* the folder is its root */
#define OUTSIDE_FOLDER "folder" /* or its working folder */
#define OUTSIDE_TRACE "traced"
#define OUTSIDE_SIGNAL "signalled"

/* A file tool's operand is "read" or "write", then "denied" or "allowed", and then perhaps this. */
#define MENTION_IN_BULK "among others"

/* In a look-up or a connection, it follows the name of a process that began in an outside agent's start-up. It is
 * longer than any name that a process can give itself. */
#define PROCESS_FROM_START_UP " (from start-up)"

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

enum watch_kind {
    WATCH_READS,
    WATCH_CHANGES,
    WATCH_REMOVAL,   /* changes, to a path that should exist */
    WATCH_PROTECTED, /* changes, to a path that must exist */
    WATCH_SETTING,   /* changes that last to the end of a command, to a path that no task has named */
    /* These take shell patterns. */
    WATCH_OPERAND, /* a path, as the operand of a file tool */
    WATCH_PROGRAM,
    WATCH_SOCKET,
    WATCH_SERVICE,       /* NAME:PORT, at which each request is recorded */
    WATCH_LIMIT,         /* one whose events a rule depends on */
    WATCH_WORKDIR,       /* no pattern: a second workspace, which the footprint leaves out */
    WATCH_ONLY_PROGRAMS, /* no subject, and first: the record keeps only `exec` events, and gaps that could hide one */
    WATCH_KIND_COUNT,
};

/* Something for the witness to look out for. */
struct watch {
    enum watch_kind kind;
    const char *subject;
};
