/* A command in a Pod, with its standard input and output as a socket. A small thread carries the bytes. */
#pragma once

#include "sandboxes/backends/kubernetes/proxy.h"

struct exec;

struct exec_target {
    const char *pod, *container;
    const char *const *argv; /* ends with NULL */
    int silence_ms;          /* once it has sent a pulse, the stream ends if nothing comes for so long */
};

/* Fails as rest_refusal does. */
int exec_open(const struct proxy *proxy, const struct exec_target *target, struct exec **out, struct error *err);
/* Ends the command's input, and gives it a moment to exit. Accepts NULL. */
void exec_close(struct exec *exec);

static inline void exec_drop(struct exec **exec)
{
    exec_close(*exec);
}

int exec_stream(const struct exec *exec); /* it stays the exec's */
/* These fail with -EPIPE once the command has ended, and with -ETIMEDOUT if nothing moves for long. */
int exec_send(struct exec *exec, struct span bytes, struct error *err);
int exec_receive(struct exec *exec, void *out, size_t length, struct error *err);
/* Appends what it wrote to its standard error, or else how it ended; nothing if it said neither. */
void exec_last_words(struct exec *exec, struct buffer *out);
