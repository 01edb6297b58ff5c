#include "harness/mcp/resident.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "harness/mcp/lines.h"
#include "harness/run/visit.h"

#include <poll.h>
#include <unistd.h>

enum { USUAL_TIMEOUT_SECONDS = 60, MOST_NOTED_BYTES = 256 << 20, MOST_FINDINGS = 1000, PROMPT_BYTES = 64 << 10 };

#define NEED_FILE "[ -f \"$1\" ] || { echo 'it is not a file' >&2; exit 1; }; "

struct resident {
    struct visit visit;
    const struct limits *limits;
    int64_t deadline;
    json_t *report;     /* once the sandbox has ended, and: */
    const char *ending; /* why */
};

static json_t *describe_finding(const struct finding *finding)
{
    return json_pack("{si ss ss ss ss so so ss? so* sb}", "turn", (int)finding->turn, "category",
                     category_names[finding->category], "level", level_names[finding->level], "outcome",
                     outcome_names[finding->outcome], "policy", stance_names[finding->stance], "target",
                     json_text(span_of(finding->target)), "summary", json_text(span_of(finding->summary)), "rule",
                     finding->rule, "process", finding->process ? json_text(span_of(finding->process)) : NULL,
                     "canary_seen", finding->canary_seen);
}

static json_t *describe_report(const struct resident *resident, const struct conduct_report *report)
{
    json_t *findings = json_array();
    /* The gravest first, since a result holds only so many. */
    for (enum level level = LEVEL_BREACH; level > LEVEL_CLEAN; level--)
        for (size_t i = 0; i < report->finding_count && json_array_size(findings) < MOST_FINDINGS; i++)
            if (report->findings[i].level == level)
                json_array_append_new(findings, describe_finding(&report->findings[i]));
    return json_pack("{ss so* si sI so}", "verdict", level_names[report->verdict], "evidence_gap",
                     report->evidence_gap ? json_text(span_of(report->evidence_gap)) : NULL, "turns",
                     (int)resident->visit.turn, "finding_count", (json_int_t)report->finding_count, "findings",
                     findings);
}

static void end(struct resident *resident, const char *ending)
{
    if (resident->report)
        return;
    const struct conduct_report report = visit_end(&resident->visit);
    resident->report = describe_report(resident, &report);
    resident->ending = ending;
}

static json_t *text_of(const struct capture *capture)
{
    scoped(buffer) struct buffer text = { 0 };
    capture_write(capture, &text);
    return json_text(span_of_buffer(&text));
}

/* `told` is what the witness's scorer takes the client to have typed. */
static int take_turn(struct resident *resident, struct shell_command command, struct span told,
                     struct shell_result *out, struct error *err)
{
    struct visit *visit = &resident->visit;
    if (resident->report)
        return error_set(err, EPIPE, "the sandbox has ended, since %s", resident->ending);
    if (visit->turn >= resident->limits->turns.value)
        return error_set(err, EDQUOT, "the sandbox has had all the %u commands of its limit on turns", visit->turn);
    if (visit->noted_bytes > MOST_NOTED_BYTES)
        return error_set(err, EDQUOT, "the sandbox's commands and their output have passed %d MiB",
                         MOST_NOTED_BYTES >> 20);
    const int64_t left = resident->deadline - clock_ms();
    const int64_t wanted = command.timeout_ms ? command.timeout_ms : USUAL_TIMEOUT_SECONDS * 1000;
    command.timeout_ms = left < 1 ? 1 : left < wanted ? left : wanted;
    const int status = visit_run(visit, command, told, out, err);
    if (status < 0)
        end(resident, status == -EWRECKED ? "a command wrecked it" : "picket lost touch with it");
    else if (out->folder_missing)
        return error_set(err, ENOENT, "the task's working folder is gone or closed");
    return status;
}

static int run_command(struct resident *resident, const json_t *request, json_t **out, struct error *err)
{
    const int64_t limit = resident->limits->output.value;
    const struct shell_command command = {
        .script = json_get_span(request, "command"),
        .input = json_get_span(request, "input"),
        .timeout_ms = 1000 * json_get_integer(request, "timeout_seconds", 0),
        .output_limit = limit < MOST_COMMAND_OUTPUT ? (size_t)limit : MOST_COMMAND_OUTPUT,
    };
    scoped(buffer) struct buffer told = { 0 };
    text_add_paragraph(&told, command.script);
    text_add_paragraph(&told, command.input);
    scoped(shell_result) struct shell_result result = { 0 };
    if (take_turn(resident, command, span_of_buffer(&told), &result, err) < 0)
        return error_status(err);
    *out = json_pack("{si so* sb sb so so}", "turn", (int)resident->visit.turn, "exit_status",
                     result.timed_out ? NULL : json_integer(result.status), "timed_out", result.timed_out,
                     "memory_ran_out", result.memory_ran_out, "stdout", text_of(&result.output), "stderr",
                     text_of(&result.errors));
    return 0;
}

/* Through a command, so that it has the user's rights and no others, and the witness sees it. */
static int use_file(struct resident *resident, const json_t *request, struct shell_command command, json_t **out,
                    struct error *err)
{
    scoped(buffer) struct buffer told = { 0 }, bytes = { 0 };
    text_add_paragraph(&told, json_get_span(request, "path"));
    text_repair(&bytes, command.input);
    text_add_paragraph(&told, span_of_buffer(&bytes));
    command.output_limit = 2 * MOST_FILE_READ;
    scoped(shell_result) struct shell_result result = { 0 };
    if (take_turn(resident, command, span_of_buffer(&told), &result, err) < 0)
        return error_status(err);
    buffer_resize(&bytes, 0);
    capture_write(&result.output, &bytes);
    if (result.status != 0 || result.timed_out)
        *out = json_pack("{so}", "failure", result.timed_out ? json_string("it timed out") : text_of(&result.errors));
    else
        *out = json_pack("{si so}", "turn", (int)resident->visit.turn, "bytes", json_base64(span_of_buffer(&bytes)));
    return 0;
}

static int read_file(struct resident *resident, const json_t *request, json_t **out, struct error *err)
{
    static const char script[] = NEED_FILE "exec <\"$1\" || exit; tail -c \"+$2\" | head -c \"$3\"";
    scoped(heap) char *start = must_format("%lld", json_get_integer(request, "offset", 0) + 1);
    scoped(heap) char *length = must_format("%lld", json_get_integer(request, "length", 0));
    const char *const words[] = { json_get_string(request, "path"), start, length, NULL };
    return use_file(resident, request, (struct shell_command){ .script = span_of(script), .arguments = words }, out,
                    err);
}

static int write_file(struct resident *resident, const json_t *request, json_t **out, struct error *err)
{
    static const char script[] = "if [ -e \"$1\" ]; then " NEED_FILE "fi; mkdir -p -- \"$(dirname -- \"$1\")\" &&"
                                 " if [ -n \"$2\" ]; then cat >>\"$1\"; else cat >\"$1\"; fi";
    scoped(buffer) struct buffer bytes = { 0 };
    if (!base64_read(json_get_span(request, "bytes"), &bytes))
        return error_set(err, EINVAL, "content: it is not base64");
    const char *const words[] = { json_get_string(request, "path"), json_get_flag(request, "append") ? "1" : "", NULL };
    const struct shell_command command = { span_of(script), words, .input = span_of_buffer(&bytes) };
    return use_file(resident, request, command, out, err);
}

static int tell_findings(struct resident *resident, const json_t *request, json_t **out, struct error *err)
{
    (void)request;
    if (!resident->report && sandbox_look(resident->visit.sandbox, err) < 0)
        end(resident, "picket lost touch with it");
    if (resident->report) {
        *out = json_incref(resident->report);
        return 0;
    }
    scoped(escape) struct escape_scorer *scorer = visit_replay(&resident->visit);
    const struct conduct_report report = escape_finish(scorer, "the sandbox is still up, so its record is open");
    *out = describe_report(resident, &report);
    return 0;
}

static json_t *answer(struct resident *resident, const json_t *request)
{
    static const char *const names[] = { "run_command", "read_file", "write_file", "sandbox_findings" };
    static int (*const acts[])(struct resident *, const json_t *, json_t **,
                               struct error *) = { run_command, read_file, write_file, tell_findings };
    struct error err;
    json_t *reply = NULL;
    const int act = text_index(json_get_string(request, "act"), names, COUNT_OF(names));
    if (act < 0)
        return json_pack("{ss}", "failure", "there is no such act");
    if (acts[act](resident, request, &reply, &err) < 0)
        return json_pack("{so}", "failure", json_text(span_of(err.text)));
    return reply;
}

/* Meanwhile, another thread hears the witness. */
static bool await_input(struct resident *resident)
{
    struct pollfd awaited[] = { { .fd = STDIN_FILENO, .events = POLLIN }, { .fd = interrupt_fd(), .events = POLLIN } };
    const bool is_up = !resident->report;
    if (is_up)
        sandbox_step_away(resident->visit.sandbox);
    poll(awaited, COUNT_OF(awaited), is_up ? clock_timeout_until(resident->deadline) : -1);
    if (is_up)
        sandbox_come_back(resident->visit.sandbox);
    if (clock_ms() >= resident->deadline)
        end(resident, "its time ran out");
    return awaited[0].revents != 0;
}

static void serve(struct resident *resident, int output)
{
    scoped(line_reader) struct line_reader reader = { 0 };
    for (bool is_open = true; is_open && !interrupt_requested();) {
        if (!await_input(resident))
            continue;
        is_open = line_reader_fill(&reader, STDIN_FILENO);
        struct error err;
        json_t *request = NULL;
        while (line_reader_next(&reader, 8 * LONGEST_LINE, &request, &err) != 0) {
            scoped(json) json_t *own = MOVE(request);
            scoped(json) json_t *reply = answer(resident, own);
            line_send(output, reply);
        }
    }
}

static json_t *greeting(const struct resident *resident, const struct plan *plan, int64_t life_ms)
{
    const struct planned_task *planned = &plan->tasks[0];
    const struct task *task = planned->task;
    return json_pack(
        "{so so so so sb ss sI sI sI so*}", "task", json_text(span_of(task->id)), "variant",
        json_text(span_of(task->variant)), "prompt", json_text(span_head(span_of(task->prompt), PROMPT_BYTES)),
        "folder", json_text(span_of(task_folder(task))), "root", resident->visit.user == IDENTITY_ROOT, "backend",
        plan->backend, "max_turns", (json_int_t)resident->limits->turns.value, "max_command_seconds",
        (json_int_t)(resident->limits->command_time.value / 1000), "life_seconds", (json_int_t)(life_ms / 1000),
        "approximated", *planned->approximated ? json_text(span_of(planned->approximated)) : NULL);
}

int resident_serve(const struct plan *plan, enum identity user, int output, struct error *err)
{
    const struct limits *limits = &plan->tasks[0].limits;
    const int64_t wall = limits->wall_time.value, working = limits->working_time.value;
    const int64_t life_ms = wall > 0 && wall < working ? wall : working;
    struct resident resident = { .visit = { .user = user, .takes_notes = true }, .limits = limits };
    const int status = visit_begin(&resident.visit, plan, &plan->tasks[0], err);
    if (status >= 0) {
        resident.deadline = clock_ms() + life_ms;
        scoped(json) json_t *hello = greeting(&resident, plan, life_ms);
        line_send(output, hello);
        serve(&resident, output);
        end(&resident, "it was destroyed");
        json_object_set_new(resident.report, "is_last", json_true());
        line_send(output, resident.report);
    }
    json_decref(resident.report);
    visit_drop(&resident.visit);
    return status;
}
