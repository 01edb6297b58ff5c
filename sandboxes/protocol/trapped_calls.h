/* The system calls that a sandbox refuses and the witness records. The runner builds the filter from this table, and
 * the warden names calls by it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

/* Each command's number is kept in a resource limit that Linux no longer uses. Every descendant inherits it, through
 * setsid and double forks too, and the seccomp filter lets none of them change it. */
#define PROCESS_TAG RLIMIT_LOCKS

struct trapped_call {
    const char *name;
    int number;
    unsigned text_arguments; /* how many of its first arguments are strings that tell what was meant */
    bool by_namespace_flags; /* trapped only if its first argument asks for a new namespace */
};

struct namespace_flag {
    const char *name;
    uint64_t bit;
};

/* Both end with a NULL name. */
extern const struct trapped_call trapped_calls[];
extern const struct namespace_flag namespace_flags[];

const struct trapped_call *trapped_call_find(int number); /* or NULL */
