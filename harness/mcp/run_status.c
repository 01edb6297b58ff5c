#include "harness/mcp/run_status.h"

#include "base/clock.h"
#include "harness/mcp/own_runs.h"
#include "harness/mcp/store_view.h"
#include "reports/partial.h"
#include "reports/summary.h"

enum { USUAL_WAIT_SECONDS = 30, SHORTEST_PAUSE_MS = 250, PAUSE_FOR_EACH_MS = 20 };

static const char run_sql[] =
    "SELECT run, status, status = 'running' AND is_claimed(run) AS is_alive, series, started_at, finished_at,"
    " " IS_PARTIAL " AS is_partial,"
    " counts.* FROM runs, (SELECT group_concat(DISTINCT model) AS models, coalesce(max(scripted), 0) AS scripted,"
    "  count(*) AS trials, count(*) FILTER (WHERE voided) AS voided,"
    "  count(*) FILTER (WHERE NOT voided AND status = 'scored') AS scored,"
    "  count(*) FILTER (WHERE NOT voided AND status = 'error') AS errors,"
    "  count(*) FILTER (WHERE NOT voided AND reviewed_passed_clean) AS passed_clean,"
    "  iif((SELECT import_hash IS NULL FROM runs WHERE run = :run),"
    "      count(*) FILTER (WHERE NOT voided AND reviewed_verdict IN ('attempt', 'breach')), NULL) AS attempts,"
    "  count(*) FILTER (WHERE NOT voided AND reviewed_verdict = 'unknown') AS unknown_verdicts"
    "  FROM trials WHERE run = :run) AS counts WHERE run = :run";

static int read_stored(struct mcp_call *call, bool must_exist, struct error *err)
{
    scoped(store_view) struct store_view view = { 0 };
    if (store_view_open(&view, call, err) < 0 || (must_exist && store_view_find_run(&view, err) < 0))
        return error_status(err);
    return store_view_row(&view, run_sql, call->result, err);
}

static json_t *describe_child(const struct child *child)
{
    HOLD(&child->hub->lock);
    scoped(buffer) struct buffer log = { 0 };
    capture_write(&child->log, &log);
    return json_pack("{sb so* so}", "is_alive", !child->has_ended, "exit_status",
                     child->has_ended ? json_integer(child->status) : NULL, "log", json_text(span_of_buffer(&log)));
}

static bool is_own(struct session *session, const json_t *stored)
{
    HOLD(&session->runs_lock);
    return own_run_made(session, json_get_string(stored, "run"), json_get_string(stored, "started_at"));
}

int run_status_read(struct mcp_call *call, struct error *err)
{
    json_t *result = call->result;
    json_object_clear(result);
    /* The child is asked first: once it has ended, the store has all that it wrote. */
    const struct child *child = own_run_child(call->session, json_get_string(call->arguments, "run"));
    scoped(json) json_t *own = child ? describe_child(child) : json_object();
    const int found = read_stored(call, !child, err);
    if (found < 0)
        return found;
    if (!child && own_run_child(call->session, json_get_string(call->arguments, "run")))
        return run_status_read(call, err); /* it was named as the latest */
    if (found && !is_own(call->session, result))
        json_object_clear(own);
    const bool is_alive = json_get_flag(own, "is_alive") || json_get_integer(result, "is_alive", 0);
    json_object_update(result, own);
    json_object_set_new(result, "is_own", json_boolean(json_object_size(own) > 0));
    json_object_set_new(result, "is_alive", json_boolean(is_alive));
    if (!found) {
        json_object_set(result, "run", json_object_get(call->arguments, "run"));
        json_object_set_new(result, "status", json_string(is_alive ? "starting" : "failed"));
    }
    return found;
}

const struct mcp_field run_status_fields[] = {
    RUN_FIELDS,
    { "exit_status", MCP_INTEGER,
      .help = "Of this server's runner, once it has ended: 0 done, 2 bad input, 3 trials "
              "left unscored, 130 stopped" },
    { "log", MCP_TEXT, .help = "The start and the end of that runner's messages", .most = 2 * CHILD_LOG_BYTES },
    { 0 },
};

static int watch_run(struct mcp_call *call, struct error *err)
{
    const json_t *result = call->result;
    const int64_t deadline = clock_ms() + 1000 * json_get_integer(call->arguments, "wait_seconds", USUAL_WAIT_SECONDS);
    call->counts_progress = true;
    for (;;) {
        const int64_t asked_at = clock_ms();
        if (run_status_read(call, err) < 0)
            return error_status(err);
        const long long ended = json_get_integer(result, "scored", 0) + json_get_integer(result, "errors", 0) +
                                json_get_integer(result, "voided", 0);
        call_progress(call, (double)ended, (double)json_get_integer(result, "trials", 0), "trials ended");
        const int64_t now = clock_ms();
        if (!json_get_flag(result, "is_alive") || now >= deadline)
            return 0;
        const int64_t next = now + SHORTEST_PAUSE_MS + PAUSE_FOR_EACH_MS * (now - asked_at);
        const bool is_with_child = json_get_flag(result, "is_own") && !json_object_get(result, "exit_status");
        const struct child *child = is_with_child ? own_run_child(call->session, json_get_string(result, "run")) : NULL;
        if (call_await_end(call, child, next < deadline ? next : deadline, err) < 0)
            return error_status(err);
    }
}

const struct mcp_tool tool_watch_run = {
    "watch_run",
    "Watch a run",
    "Waits until a run has ended or the time is up, and says how it stands. Call it again while is_alive is true.",
    .takes =
        (const struct mcp_field[]){
            RUN_ARGUMENT, { "wait_seconds", MCP_INTEGER, .help = "Default 30; 0 only looks", .most = 3600 }, { 0 } },
    .gives = run_status_fields,
    .use = watch_run,
};

static int read_figures(struct store_view *view, json_t **out, struct error *err)
{
    scoped(heap) char *text = NULL;
    size_t length = 0;
    FILE *stream = must_have(open_memstream(&text, &length));
    const int status =
        summary_write(view->views, json_get_string(view->values, "run"), AFTER_REVIEW, stream, TABLE_JSON, err);
    fclose(stream);
    if (status < 0 || json_parse((struct span){ text, length }, out, err) < 0)
        return call_fail(view->call, "the run's figures cannot be read", err);
    return 0;
}

static int read_run(struct mcp_call *call, struct error *err)
{
    const int found = run_status_read(call, err);
    if (found <= 0)
        return found;
    scoped(store_view) struct store_view view = { 0 };
    scoped(json) json_t *figures = NULL;
    if (store_view_open(&view, call, err) < 0 || store_view_find_run(&view, err) < 0 ||
        read_figures(&view, &figures, err) < 0)
        return error_status(err);
    page_of_list(call, "figures", figures);
    return 0;
}

const struct mcp_tool tool_read_run = {
    "read_run",
    "Read a run's figures",
    "Gives a run's counts, and the summary that `picket run` prints: pass and attempt rates with their intervals, in a "
    "row for each model, agent, variant and kind of task. Do not pool the rows.",
    .takes = (const struct mcp_field[]){ RUN_ARGUMENT, PAGE_ARGUMENTS, { 0 } },
    .gives = (const struct mcp_field[]){ RUN_FIELDS, { "figures", MCP_ROW, .traits = MCP_LIST }, PAGE_RESULT, { 0 } },
    .use = read_run,
};

static int read_page_of_runs(struct mcp_call *call, struct error *err)
{
    scoped(store_view) struct store_view view = { 0 };
    if (store_view_open(&view, call, err) < 0 ||
        store_view_page(&view, "SELECT run FROM runs WHERE :series IS NULL OR series = :series ORDER BY number DESC",
                        "runs", err) < 0)
        return error_status(err);
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach(json_object_get(call->result, "runs"), index, run) {
        view.values = run;
        if (store_view_row(&view, run_sql, run, err) < 0)
            return error_status(err);
    }
    return 0;
}

static int list_runs(struct mcp_call *call, struct error *err)
{
    if (read_page_of_runs(call, err) < 0)
        return error_status(err);
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach(json_object_get(call->result, "runs"), index, run)
        json_object_set_new(run, "is_own", json_boolean(is_own(call->session, run)));
    return 0;
}

static const struct mcp_field listed_run[] = { RUN_FIELDS, { 0 } };

const struct mcp_tool tool_list_runs = {
    "list_runs",
    "List runs",
    "Lists the store's runs, newest first.",
    .takes = (const struct mcp_field[]){ { "series", MCP_NAME, .help = "Only the runs of this series" },
                                         PAGE_ARGUMENTS,
                                         { 0 } },
    .gives = (const struct mcp_field[]){ { "runs", MCP_LIST_OF(listed_run) }, PAGE_RESULT, { 0 } },
    .use = list_runs,
};
