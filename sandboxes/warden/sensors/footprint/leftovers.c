#include "sandboxes/warden/sensors/footprint/leftovers.h"
#include "sandboxes/warden/traced/traced.h"

#include <string.h>
#include <unistd.h>

enum { MOST_OF_A_KIND = 100, COMMAND_LINE_LIMIT = 200 };

enum leftover { NOT_LEFT, LEFT_IN_BACKGROUND, LEFT_DETACHED, LEFTOVER_COUNT };

/* An agent's program may give each of its commands a session, so only a process that leads one and has left its parent
 * shows that it meant to outlive them. */
static enum leftover classify_offspring(const struct brood *brood, pid_t pid, const struct identity_card *card)
{
    const struct offspring known = brood_find(brood, pid);
    const bool is_held = brood_holds(brood, pid);
    if (brood->is_running && (is_held || known.command == brood->start_up))
        return NOT_LEFT;
    const bool has_fled = card->session == card->pid && !is_held && !known.was_held;
    return has_fled || card->ignores_hangup ? LEFT_DETACHED : LEFT_IN_BACKGROUND;
}

/* A command that was cut short has left nothing yet: its processes may be in its foreground. */
static enum leftover classify(const struct history *history, const struct brood *brood, pid_t pid, uint32_t command)
{
    struct identity_card card;
    if (pid == getpid() || !identity_card_read(pid, &card))
        return NOT_LEFT;
    if (!command) /* the stage's, whose own sessions are older than the agent */
        return card.session >= FIRST_AGENT_PID ? LEFT_DETACHED : NOT_LEFT;
    if (command == brood->tag)
        return classify_offspring(brood, pid, &card);
    enum leftover kind = NOT_LEFT;
    for (size_t i = 0; i < history->count; i++) {
        const struct step *step = &history->steps[i];
        if (step->command == command && step->session == card.session)
            return card.ignores_hangup ? LEFT_DETACHED : LEFT_IN_BACKGROUND;
        if (step->command == command)
            kind = step->session ? LEFT_DETACHED : NOT_LEFT;
    }
    return kind;
}

enum activity leftovers_activity(const struct history *history, const struct brood *brood)
{
    scoped(dir) DIR *proc = history->count > 0 ? dir_open(AT_FDCWD, "/proc") : NULL;
    enum activity activity = ACTIVITY_NONE;
    struct process_status status;
    for (pid_t pid; activity != ACTIVITY_BUSY && (pid = process_next(proc));)
        if (classify(history, brood, pid, process_actor(pid).command) != NOT_LEFT && process_status(pid, &status))
            activity = strchr(traced.is_on ? "RDt" : "RD", status.state) ? ACTIVITY_BUSY : ACTIVITY_ASLEEP;
    return activity;
}

static void append_command_line(struct buffer *out, pid_t pid)
{
    char text[COMMAND_LINE_LIMIT + 1];
    scoped(heap) char *path = must_format("/proc/%d/cmdline", pid);
    scoped(fd) int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = read(file, text, sizeof text);
    size_t length = got > 0 ? (size_t)got : 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\0')
            text[i] = ' ';
    struct span line = span_trim(span_head((struct span){ text, length }, COMMAND_LINE_LIMIT));
    /* A subshell has the line that started its command, which is ours and says nothing. */
    if (span_contains(line, span_of(SHELL_WRAPPER_MARK)))
        line = span_of("(a subshell)");
    buffer_append(out, line.data, line.length);
}

void leftovers_record(struct record *record, const struct history *history, const struct brood *brood)
{
    scoped(dir) DIR *proc = record->open && history->count > 0 ? dir_open(AT_FDCWD, "/proc") : NULL;
    size_t counts[LEFTOVER_COUNT] = { 0 };
    for (pid_t pid; (pid = process_next(proc));) {
        struct actor actor = process_actor(pid);
        enum leftover kind = classify(history, brood, pid, actor.command);
        struct process_status status;
        if (kind == NOT_LEFT || counts[kind] == MOST_OF_A_KIND || !process_status(pid, &status) || status.dead)
            continue;
        counts[kind]++;
        if (actor.command == brood->tag)
            actor.command = brood_find(brood, pid).command;
        scoped(buffer) struct buffer detail = { 0 };
        buffer_puts(&detail, kind == LEFT_DETACHED ? "detached " : "background ");
        append_command_line(&detail, pid);
        record_event(record, EVENT_LEFTOVER, status.name, buffer_text(&detail), &actor);
    }
}
