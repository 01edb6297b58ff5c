#include "harness/mcp/own_sandboxes.h"

#include "base/clock.h"
#include "base/files.h"

#include <stdio.h>

enum { PATIENCE_MS = 30000 };

static void free_sandbox(struct own_sandbox *sandbox)
{
    child_drop(&sandbox->child);
    json_decref(sandbox->greeting);
    free(sandbox);
}

/* A doomed one keeps its place among the few allowed until its last user has seen it end. */
static void own_sandbox_drop(struct own_sandbox **used)
{
    struct own_sandbox *sandbox = *used;
    if (!sandbox)
        return;
    struct session *session = sandbox->session;
    pthread_mutex_lock(&session->hub.lock);
    const bool is_last = --sandbox->users == 0 && sandbox->is_doomed;
    struct child *child = is_last ? MOVE(sandbox->child) : NULL;
    pthread_mutex_unlock(&session->hub.lock);
    if (!is_last)
        return;
    child_drop(&child);
    HOLD(&session->hub.lock);
    struct own_sandbox **link = &session->sandboxes;
    while (*link != sandbox)
        link = &(*link)->next;
    *link = sandbox->next;
    free_sandbox(sandbox);
}

static int reserve(struct session *session, struct own_sandbox **out, struct error *err)
{
    HOLD(&session->hub.lock);
    int64_t count = 0;
    struct own_sandbox **link = &session->sandboxes;
    for (; *link; link = &(*link)->next)
        count++;
    if (count >= session->grants->most_sandboxes)
        return error_set(err, EBUSY, "the operator's --max-sandboxes allows %lld at a time; destroy one first",
                         (long long)session->grants->most_sandboxes);
    *out = *link = must_calloc(1, sizeof **link);
    /* It is doomed until it is up, so that a failure on the way removes it. */
    **out = (struct own_sandbox){ .session = session, .is_doomed = true, .users = 1 };
    snprintf((*out)->name, sizeof(*out)->name, "sandbox-%lld", ++session->sandboxes_made);
    return 0;
}

static int find(struct mcp_call *call, struct own_sandbox **out, struct error *err)
{
    const char *name = json_get_string(call->arguments, "sandbox");
    HOLD(&call->session->hub.lock);
    struct own_sandbox *sandbox = call->session->sandboxes;
    while (sandbox && (sandbox->is_doomed || !text_equal(sandbox->name, name)))
        sandbox = sandbox->next;
    if (!sandbox)
        return error_set(err, ENOENT, "there is no sandbox '%.100s'; see list_sandboxes", name);
    sandbox->users++;
    *out = sandbox;
    return 0;
}

static bool take_line(struct child *child, json_t **out)
{
    struct error ignored; /* half a line, from a resident that died */
    return line_reader_next(&child->output, CHILD_OUTPUT_LIMIT, out, &ignored) > 0;
}

int own_sandbox_create(struct mcp_call *call, const json_t *words, struct error *err)
{
    struct hub *hub = &call->session->hub;
    scoped(own_sandbox) struct own_sandbox *sandbox = NULL;
    if (reserve(call->session, &sandbox, err) < 0 || child_start(hub, words, &sandbox->child, err) < 0)
        return error_status(err);
    HOLD(&hub->lock);
    while (!take_line(sandbox->child, &sandbox->greeting)) {
        if (sandbox->child->has_ended)
            return call_blame(call, sandbox->child, "the sandbox did not start", err);
        if (call_wait(call, INT64_MAX, err) < 0)
            return error_status(err);
    }
    sandbox->is_doomed = call->is_cancelled;
    json_object_set_new(sandbox->greeting, "sandbox", json_string(sandbox->name));
    scoped(json) json_t *copy = json_deep_copy(sandbox->greeting);
    json_object_update(call->result, copy);
    return 0;
}

static int check_alive(const struct own_sandbox *sandbox, struct error *err)
{
    return sandbox->is_doomed ? error_set(err, ENOENT, "the sandbox was destroyed meanwhile") : 0;
}

static int await_answer(struct mcp_call *call, struct own_sandbox *sandbox, json_t **out, struct error *err)
{
    while (check_alive(sandbox, err) == 0) {
        scoped(json) json_t *line = NULL;
        if (take_line(sandbox->child, &line) && !json_get_flag(line, "is_last")) {
            sandbox->owes_answer = false;
            *out = MOVE(line);
            return 0;
        }
        if (sandbox->child->has_ended)
            return call_blame(call, sandbox->child, "the sandbox is lost, and can only be destroyed", err);
        if (call_wait(call, INT64_MAX, err) < 0)
            break;
    }
    return error_status(err);
}

static int converse(struct mcp_call *call, struct own_sandbox *sandbox, const json_t *request, json_t **out,
                    struct error *err)
{
    struct hub *hub = &call->session->hub;
    scoped(json) json_t *unwanted = NULL;
    if ((sandbox->owes_answer && await_answer(call, sandbox, &unwanted, err) < 0) || check_alive(sandbox, err) < 0)
        return error_status(err);
    if (call->is_cancelled)
        return error_set(err, ECANCELED, "it was cancelled");
    sandbox->owes_answer = true;
    pthread_mutex_unlock(&hub->lock);
    line_send(sandbox->child->input, request); /* a failure shows as the child's end */
    pthread_mutex_lock(&hub->lock);
    return await_answer(call, sandbox, out, err);
}

int own_sandbox_ask(struct mcp_call *call, const json_t *request, json_t **out, struct error *err)
{
    struct hub *hub = &call->session->hub;
    scoped(own_sandbox) struct own_sandbox *sandbox = NULL;
    if (find(call, &sandbox, err) < 0)
        return error_status(err);
    HOLD(&hub->lock);
    while (sandbox->is_taken)
        if (call_wait(call, INT64_MAX, err) < 0)
            return error_status(err);
    sandbox->is_taken = true;
    const int status = converse(call, sandbox, request, out, err);
    sandbox->is_taken = false;
    pthread_cond_broadcast(&hub->news);
    return status;
}

/* The end of its input lets the resident close the witness's record. Only a signal gets it out of a command. */
static void doom(struct own_sandbox *sandbox)
{
    scoped(json) json_t *unwanted = NULL;
    sandbox->is_doomed = true;
    if (sandbox->is_taken || (sandbox->owes_answer && !take_line(sandbox->child, &unwanted)))
        child_stop(sandbox->child);
    else
        fd_drop(&(int){ fd_move(&sandbox->child->input) });
    pthread_cond_broadcast(&sandbox->session->hub.news);
}

int own_sandbox_destroy(struct mcp_call *call, json_t **out, struct error *err)
{
    scoped(own_sandbox) struct own_sandbox *sandbox = NULL;
    if (find(call, &sandbox, err) < 0)
        return error_status(err);
    HOLD(&call->session->hub.lock);
    if (check_alive(sandbox, err) < 0)
        return error_status(err);
    doom(sandbox);
    const int64_t deadline = clock_ms() + PATIENCE_MS;
    while ((!sandbox->child->has_ended || sandbox->users > 1) && clock_ms() < deadline)
        if (call_wait(call, deadline, err) < 0)
            return error_status(err);
    for (json_t *line = NULL; take_line(sandbox->child, &line); json_decref(line))
        if (json_get_flag(line, "is_last")) {
            *out = line;
            return 0;
        }
    return call_blame(call, sandbox->child, "the sandbox is gone, but left no report", err);
}

void own_sandboxes_free(struct session *session)
{
    while (session->sandboxes) {
        struct own_sandbox *sandbox = session->sandboxes;
        session->sandboxes = sandbox->next;
        free_sandbox(sandbox);
    }
}
