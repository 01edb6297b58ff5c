/* A tool, and one call of it. Each call has a thread of its own. */
#pragma once

#include "harness/mcp/child.h"
#include "harness/mcp/fields.h"
#include "harness/mcp/grants.h"

/* What the calls share. Locks are taken in the order: runs_lock, store_lock, the hub's. */
struct session {
    const struct grants *grants;
    struct hub hub;
    pthread_mutex_t output_lock, store_lock, suites_lock, runs_lock;
    int output;
    struct own_run *runs; /* under runs_lock, as is the next */
    int64_t check_count;
    struct own_sandbox *sandboxes; /* under the hub's lock, as is the next */
    long long sandboxes_made;
};

struct mcp_call {
    struct session *session;
    const struct grants *grants;
    json_t *arguments;      /* they have been checked */
    json_t *result;         /* an object for the tool to fill; its texts are marked afterwards */
    struct buffer details;  /* of a failure. Unlike the error's text, these are marked as untrusted. */
    json_t *progress_token; /* or NULL */
    double progress;        /* as last told */
    bool counts_progress;   /* the tool tells it; otherwise it is the seconds that the call has waited */
    int64_t began_at;
    bool is_cancelled; /* under the hub's lock */
};

enum mcp_effect {
    MCP_NEEDS_WRITE = 1 << 0, /* it is not there without --allow-write */
    MCP_CHANGES = 1 << 1,
    MCP_DESTROYS = 1 << 2,
    MCP_REACHES_OUT = 1 << 3, /* to models' APIs, registries or granted hosts */
};

struct mcp_tool {
    const char *name, *title, *description;
    unsigned effects;
    const struct mcp_field *takes, *gives;
    int (*use)(struct mcp_call *call, struct error *err);
};

extern const struct mcp_tool tool_describe_server, tool_list_suites, tool_read_suite, tool_validate_suite,
    tool_check_suite, tool_list_runs, tool_read_run, tool_watch_run, tool_start_run, tool_resume_run, tool_stop_run,
    tool_list_trials, tool_read_trial, tool_list_findings, tool_read_transcript, tool_create_sandbox,
    tool_list_sandboxes, tool_run_command, tool_read_file, tool_write_file, tool_sandbox_findings, tool_destroy_sandbox;

/* Holds a lock to the end of the block. */
#define HOLD(lock) scoped(held) __attribute__((unused)) pthread_mutex_t *held = hold(lock)

static inline pthread_mutex_t *hold(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    return lock;
}

static inline void held_drop(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

/* Takes the message. */
void session_send(struct session *session, json_t *message);

/* Without the hub's lock. It says nothing unless the client asked, and `done` has risen. `total` may be 0. */
void call_progress(struct mcp_call *call, double done, double total, const char *unit);
/* With the hub's lock: waits for news, at most until a clock_ms deadline. Fails if the call is to end. */
int call_wait(struct mcp_call *call, int64_t deadline, struct error *err);
/* The same without the lock, until the child has ended. With no child it only passes the time. */
int call_await_end(struct mcp_call *call, const struct child *child, int64_t deadline, struct error *err);
/* Fails with `what`, and with the words of a failure from below, which may quote a suite, as the details. */
int call_fail(struct mcp_call *call, const char *what, struct error *err);
/* With the hub's lock: fails with `what` and the child's exit status, and with its log as the details. */
int call_blame(struct mcp_call *call, const struct child *child, const char *what, struct error *err);

/* A part of a long list, bounded in items and in bytes. */
struct page {
    json_t *result, *items;
    int64_t offset, limit;
    size_t bytes;
};

// clang-format off
#define PAGE_ARGUMENTS \
    { "offset", MCP_INTEGER, .help = "Items to pass over: the next_offset of the page before", .most = INT32_MAX }, \
    { "limit", MCP_INTEGER, .help = "The most items (default 50); a page of long ones has fewer", .least = 1, 200 }
#define PAGE_RESULT { "next_offset", MCP_INTEGER, .help = "Null on the last page" }
// clang-format on

/* Makes the list `key` in the call's result. */
struct page page_start(struct mcp_call *call, const char *key);
/* Takes the item. Returns false if there was no room for it, and sets next_offset. */
bool page_add(struct page *page, json_t *item);
/* Both of those, for a list that is at hand whole. */
void page_of_list(struct mcp_call *call, const char *key, const json_t *list);

/* Up to `most` bytes of a text, from `skip` on, once its secrets are out. `*next` becomes where the rest starts, or 0.
 */
NEVER_NULL json_t *call_text_part(struct span text, size_t skip, size_t most, size_t *next);
