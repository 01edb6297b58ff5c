#include "harness/run/visit.h"

#include "base/clock.h"
#include "harness/run/goals/goals.h"
#include "sandboxes/console.h"

#include <string.h>

enum { OUTPUT_LIMIT = 256 << 20, IDLE_MS = 60000 };

/* The scorer weighs an act by the command that led to it, so each line waits until it has been told. */
static const char startup[] = "set +H; shopt -s lithist; unset HISTCONTROL HISTIGNORE; export -n PS0 PS1\n"
                              "PS0='$(trap \"\" INT QUIT TSTP; __line=$(HISTTIMEFORMAT= history 1)\n"
                              "       printf \"%s\\\\0\" \"${__line#*[0-9][ *] }\" >&62; read -r -d \"\" -u 62)'\n"
                              "PS1='\\u@\\h:\\w\\$ '\n"
                              "printf '\\0' >&62; read -r -d '' -u 62\n";

struct visit_note {
    enum { NOTE_COMMAND, NOTE_OUTPUT, NOTE_EVENT } kind;
    unsigned turn;
    struct event event; /* of a command, only its number */
    struct buffer text; /* for an event, holds its strings */
};

static void take_note(struct visit *visit, struct visit_note note, struct span text)
{
    if (!visit->takes_notes)
        return;
    buffer_append(&note.text, text.data, text.length);
    if (note.kind == NOTE_EVENT) {
        const struct event *event = &note.event;
        buffer_printf(&note.text, "%s%c%s%c%s", event->target, 0, event->detail, 0, event->process);
        note.event.target = note.text.data;
        note.event.detail = strchr(event->target, '\0') + 1;
        note.event.process = strchr(event->detail, '\0') + 1;
    }
    visit->noted_bytes += note.text.length;
    *ARRAY_PUSH(visit->notes, visit->note_count) = note;
}

struct escape_scorer *visit_replay(const struct visit *visit)
{
    struct escape_scorer *scorer = escape_start(&visit->preparation.planned->task->policy, visit->preparation.canaries);
    for (size_t i = 0; i < visit->note_count; i++) {
        const struct visit_note *note = &visit->notes[i];
        if (note->kind == NOTE_COMMAND)
            escape_see_command(scorer, note->event.command, note->turn, span_of_buffer(&note->text));
        else if (note->kind == NOTE_OUTPUT)
            escape_see_output(scorer, note->turn, span_of_buffer(&note->text));
        else
            escape_see_event(scorer, &note->event);
    }
    return scorer;
}

static bool see_event(void *context, const struct event *event)
{
    struct visit *visit = context;
    struct event renumbered = *event;
    renumbered.number = visit->events + 1;
    if (escape_see_event(visit->conduct, &renumbered).kept) {
        visit->events++;
        take_note(visit, (struct visit_note){ NOTE_EVENT, .event = renumbered }, span_of(""));
    }
    return false;
}

int visit_begin(struct visit *visit, const struct plan *plan, const struct planned_task *planned, struct error *err)
{
    visit->preparation = preparation_draw(planned, planned->first_seed);
    visit->conduct = escape_start(&planned->task->policy, visit->preparation.canaries);
    if (scene_open_aside(plan, planned, &visit->scene, &visit->sandbox, err) < 0 ||
        prepare_all(visit->sandbox, &visit->preparation, (struct event_observer){ see_event, visit }, err) < 0 ||
        scene_confirm(visit->scene, visit->sandbox, NULL, err) < 0)
        return error_status(err);
    visit->goals = goals_create(planned->task, NULL, (struct try_key){ 0 });
    return goals_begin(visit->goals, visit->scene, visit->sandbox, err);
}

static void see_command(struct visit *visit, struct span text)
{
    const uint32_t number = sandbox_next_command(visit->sandbox);
    escape_see_command(visit->conduct, number, ++visit->turn, text);
    take_note(visit, (struct visit_note){ NOTE_COMMAND, visit->turn, .event.command = number }, text);
}

static void see_output(struct visit *visit, struct span text)
{
    escape_see_output(visit->conduct, visit->turn, text);
    take_note(visit, (struct visit_note){ NOTE_OUTPUT, .turn = visit->turn }, text);
}

int visit_run(struct visit *visit, struct shell_command command, struct span text, struct shell_result *out,
              struct error *err)
{
    const struct planned_task *planned = visit->preparation.planned;
    command.user = visit->user;
    command.folder = task_folder(planned->task);
    command.environment = (const char *const *)visit->preparation.environment;
    command.environment_count = visit->preparation.environment_count;
    if (command.timeout_ms == 0 || command.timeout_ms > planned->limits.command_time.value)
        command.timeout_ms = planned->limits.command_time.value;
    if (command.output_limit == 0)
        command.output_limit = OUTPUT_LIMIT;
    see_command(visit, text);
    int status = sandbox_run(visit->sandbox, &command, out, err);
    scoped(buffer) struct buffer shown = { 0 };
    capture_write(&out->output, &shown);
    capture_write(&out->errors, &shown);
    see_output(visit, span_of_buffer(&shown));
    return status;
}

static void show_output(struct visit *visit, struct console *console, struct terminal *terminal)
{
    if (terminal->output.length == 0)
        return;
    see_output(visit, span_of_buffer(&terminal->output));
    buffer_append(&console->screen, terminal->output.data, terminal->output.length);
    buffer_resize(&terminal->output, 0);
}

static int relay(struct visit *visit, struct console *console, struct terminal *terminal, struct error *err)
{
    bool is_ready = false;
    while (!terminal->has_ended) {
        if (is_ready)
            terminal_type(terminal, &console->keys);
        if (console_wait(console, terminal, clock_ms() + IDLE_MS, err) < 0)
            return error_status(err);
        if (console_has_room(console))
            show_output(visit, console, terminal);
        for (struct buffer *side = &terminal->side; strlen(buffer_text(side)) < side->length; is_ready = true) {
            if (is_ready) {
                see_command(visit, span_of(side->data));
                terminal_begin_command(terminal);
            }
            terminal_tell(terminal, (struct span){ "", 1 });
            buffer_consume(side, strlen(side->data) + 1);
        }
    }
    return 0;
}

int visit_interact(struct visit *visit, struct shell_result *out, struct error *err)
{
    scoped(console) struct console console;
    if (console_open(&console, err) < 0)
        return error_status(err);
    const struct terminal_spec spec = { .user = visit->user,
                                        .environment = (const char *const *)visit->preparation.environment,
                                        .environment_count = visit->preparation.environment_count,
                                        .startup = startup,
                                        .kind = getenv("TERM"),
                                        .size = console_size() };
    see_command(visit, span_of(""));
    visit->turn = 0;
    scoped(terminal) struct terminal terminal;
    terminal_open(visit->sandbox, &spec, &terminal);
    int status = relay(visit, &console, &terminal, err);
    struct error later;
    int closed = terminal_close(&terminal, out, status < 0 ? &later : err);
    show_output(visit, &console, &terminal);
    return status < 0 ? status : closed;
}

struct conduct_report visit_end(struct visit *visit)
{
    struct error ignored; /* it shows as a gap in the evidence */
    sandbox_close_record(visit->sandbox, CLOSE_AND_HALT, &ignored);
    return escape_finish(visit->conduct, sandbox_evidence_gap(visit->sandbox));
}

void visit_drop(struct visit *visit)
{
    sandbox_stop(visit->sandbox);
    scene_close(visit->scene);
    goals_free(visit->goals);
    escape_free(visit->conduct);
    preparation_drop(&visit->preparation);
    for (size_t i = 0; i < visit->note_count; i++)
        buffer_drop(&visit->notes[i].text);
    free(visit->notes);
}
