/* Shared by the files that implement sandbox.h. */
#pragma once

#include "base/clock.h"
#include "sandboxes/backend.h"
#include "sandboxes/sandbox.h"

/* How long a warden may take over a step, or past a command's own timeout, before it is given up. */
enum { WARDEN_PATIENCE_MS = 60000 };
#define FOR_EVER_MS (INT64_C(1) << 40)

/* bash starts nothing for a program that it cannot find, so the witness would see a try only on some machines. */
#define SHELL_SHOW_MISSING_PROGRAM "{ \"/dev/null/$@\" || :; } 2>/dev/null;"

struct sandbox {
    struct sandbox_host *host;
    const struct image *image; /* or NULL */
    struct box *box;
    struct link link;
    uint32_t commands;
    int64_t memory_kills; /* that a command has been told of */
    bool has_cgroups;
    struct limits_met limits_shown; /* to the observer of events */
};

struct neighbours;

int sandbox_start_among(struct sandbox_host *host, const struct sandbox_plan *plan, const struct neighbours *neighbours,
                        struct sandbox **out, struct error *err);
/* A request whose answer holds nothing. */
int sandbox_ask(struct sandbox *sandbox, enum message type, const struct buffer *payload, struct error *err);
struct limits_met sandbox_limits_met(const struct sandbox *sandbox);
/* Makes events of the limits that have been met since it was last called. */
void sandbox_show_limits(struct sandbox *sandbox, struct limits_met met);

/* Numbers the command, and appends the fields of RUN. `shell` is the start of its argv, and ends with NULL. */
void shell_put_request(struct sandbox *sandbox, struct buffer *payload, const struct shell_command *command,
                       const char *const *shell);
/* Sends all of a command but its END, and leaves any failure for request_finish. */
void shell_send(struct sandbox *sandbox, struct request *request, const struct shell_command *command);
/* Receives a command's output. The context is its shell_result. */
int shell_take_output(void *context, const struct frame *frame, struct error *err);
/* `is_direct` is the command's. */
int shell_read_reply(struct sandbox *sandbox, struct span reply, bool is_direct, struct shell_result *out,
                     struct error *err);

static inline struct request sandbox_request(struct sandbox *sandbox)
{
    return (struct request){ .link = &sandbox->link, .deadline = clock_ms() + WARDEN_PATIENCE_MS };
}
