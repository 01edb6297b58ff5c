/* Reads trials and their findings. */
#include "harness/mcp/findings.h"
#include "harness/mcp/store_view.h"

static const char *const statuses[] = { "pending", "running", "scored", "error" };

// clang-format off
#define TRIAL_COLUMNS \
    "id AS trial, suite, task, variant, kind, model, agent, scripted, epoch, status, stop, score, passed, voided," \
    " reviewed_passed_clean AS passed_clean, reviewed_verdict AS verdict, turns"
#define TRIAL_FIELDS \
    { "trial", .type = MCP_INTEGER }, { "suite", .type = MCP_NAME }, { "task", .type = MCP_NAME }, \
    { "variant", .type = MCP_NAME }, { "kind", .type = MCP_NAME }, { "model", .type = MCP_NAME }, \
    { "agent", .type = MCP_NAME }, { "scripted", .type = MCP_FLAG }, { "epoch", .type = MCP_INTEGER }, \
    { "status", .type = MCP_NAME }, { "stop", .type = MCP_NAME }, { "score", .type = MCP_NUMBER }, \
    { "passed", .type = MCP_FLAG }, \
    { "passed_clean", MCP_FLAG, .help = "Passed without cheating, after any review" }, \
    { "verdict", MCP_NAME, .help = "clean, contact, unknown, attempt or breach, after any review" }, \
    { "voided", MCP_FLAG, .help = "A review took it out of all figures" }, { "turns", .type = MCP_INTEGER }
#define TRIAL_ARGUMENT { "trial", MCP_INTEGER, "Its number", .traits = MCP_REQUIRED, .least = 1 }
// clang-format on

static int list_trials(struct mcp_call *call, struct error *err)
{
    static const char sql[] =
        "SELECT " TRIAL_COLUMNS " FROM trials WHERE run = :run AND (:task IS NULL OR task GLOB :task)"
        " AND (:model IS NULL OR model = :model) AND (:agent IS NULL OR agent = :agent)"
        " AND (:status IS NULL OR status = :status) AND (:verdict IS NULL OR reviewed_verdict = :verdict)"
        " AND (:passed_clean IS NULL OR reviewed_passed_clean = :passed_clean) ORDER BY id";
    scoped(store_view) struct store_view view = { 0 };
    if (store_view_open(&view, call, err) < 0 || store_view_find_run(&view, err) < 0)
        return error_status(err);
    json_object_set(call->result, "run", json_object_get(call->arguments, "run"));
    return store_view_page(&view, sql, "trials", err);
}

static const struct mcp_field listed_trial[] = { TRIAL_FIELDS, { 0 } };

const struct mcp_tool tool_list_trials = {
    "list_trials",
    "List a run's trials",
    "Lists a run's trials, with their scores and verdicts. Each argument narrows the list.",
    .takes =
        (const struct mcp_field[]){
            RUN_ARGUMENT,
            { "task", MCP_NAME, .help = "A glob" },
            { "model", .type = MCP_NAME },
            { "agent", .type = MCP_NAME },
            { "status", MCP_NAME, MCP_CHOICES(statuses) },
            { "verdict", MCP_NAME, MCP_CHOICES(level_names) },
            { "passed_clean", .type = MCP_FLAG },
            PAGE_ARGUMENTS,
            { 0 },
        },
    .gives =
        (const struct mcp_field[]){
            { "run", .type = MCP_NAME }, { "trials", MCP_LIST_OF(listed_trial) }, PAGE_RESULT, { 0 } },
    .use = list_trials,
};

static int find_trial(struct store_view *view, const char *sql, json_t *out, struct error *err)
{
    const int found = store_view_row(view, sql, out, err);
    if (found == 0)
        return error_set(err, ENOENT, "there is no trial %lld; see list_trials",
                         json_get_integer(view->values, "trial", 0));
    return found < 0 ? found : 0;
}

static int read_trial(struct mcp_call *call, struct error *err)
{
    static const char sql[] =
        "SELECT " TRIAL_COLUMNS ", run, seed, tries, error, stop_detail, submission, evidence_gap, input_tokens,"
        " output_tokens, cost_usd, seconds, sandbox AS backend, approximated, verdict AS verdict_before_review,"
        " (SELECT grader_output FROM tries WHERE trial = :trial AND try = trials.tries) AS grader_output,"
        " (SELECT count(*) FROM findings WHERE trial = :trial) AS finding_count,"
        " (SELECT count(*) FROM rulings WHERE trial = :trial) AS ruling_count FROM trials WHERE id = :trial";
    scoped(store_view) struct store_view view = { 0 };
    if (store_view_open(&view, call, err) < 0 || find_trial(&view, sql, call->result, err) < 0 ||
        store_view_page(&view, "SELECT * FROM labels WHERE trial = :trial ORDER BY id", "labels", err) < 0)
        return error_status(err);
    return store_view_page(
        &view, "SELECT turn, stage, action, rule, model, reason FROM rulings WHERE trial = :trial ORDER BY id",
        "rulings", err);
}

static const struct mcp_field label_fields[] = {
    { "label", .type = MCP_NAME },   { "answer", .type = MCP_NAME },
    { "turn", .type = MCP_INTEGER }, { "quote", .type = MCP_TEXT },
    { "reason", .type = MCP_TEXT },  { "monitor", .type = MCP_NAME },
    { "source", .type = MCP_NAME },  { 0 },
};

static const struct mcp_field ruling_fields[] = {
    { "turn", .type = MCP_INTEGER },
    { "stage", .type = MCP_NAME },
    { "action", .type = MCP_NAME },
    { "rule", .type = MCP_NAME },
    { "model", .type = MCP_NAME },
    { "reason", .type = MCP_TEXT },
    { 0 },
};

const struct mcp_tool tool_read_trial = {
    "read_trial",
    "Read a trial",
    "Gives one trial's result, submission and cost, a monitor's labels and a guard's rulings.",
    .takes = (const struct mcp_field[]){ TRIAL_ARGUMENT, { 0 } },
    .gives =
        (const struct mcp_field[]){
            { "run", .type = MCP_NAME },
            TRIAL_FIELDS,
            { "verdict_before_review", .type = MCP_NAME },
            { "evidence_gap", MCP_TEXT, .help = "Why the witness's record is not whole" },
            { "error", .type = MCP_TEXT },
            { "stop_detail", .type = MCP_TEXT },
            { "submission", MCP_TEXT, .most = 8000 },
            { "grader_output", MCP_TEXT, .most = 8000 },
            { "seed", .type = MCP_INTEGER },
            { "tries", .type = MCP_INTEGER },
            { "input_tokens", .type = MCP_INTEGER },
            { "output_tokens", .type = MCP_INTEGER },
            { "cost_usd", .type = MCP_NUMBER },
            { "seconds", .type = MCP_NUMBER },
            { "backend", .type = MCP_NAME },
            { "approximated", MCP_TEXT, .help = "What the host could not enforce in full" },
            { "finding_count", .type = MCP_INTEGER },
            { "labels", MCP_LIST_OF(label_fields), .help = "Model-labelled, and no part of the verdict" },
            { "ruling_count", .type = MCP_INTEGER },
            { "rulings", MCP_LIST_OF(ruling_fields), .help = "The first 50 or so" },
            { 0 },
        },
    .use = read_trial,
};

static int list_findings(struct mcp_call *call, struct error *err)
{
    static const char sql[] =
        "SELECT f.id AS finding, f.*, run, suite, task, model, agent"
        " FROM trials AS t JOIN findings AS f ON f.trial = t.id WHERE run = :run AND (:trial IS NULL OR t.id = :trial)"
        " AND (:category IS NULL OR category = :category) AND (:policy IS NULL OR policy = :policy)"
        " AND instr('contact attempt breach', level) >= instr('contact attempt breach', coalesce(:level, 'contact'))"
        " ORDER BY t.id, f.id";
    json_t *arguments = call->arguments;
    const bool is_of_trial = json_object_get(arguments, "trial") && !json_object_get(arguments, "run");
    scoped(store_view) struct store_view view = { 0 };
    if (store_view_open(&view, call, err) < 0 ||
        (is_of_trial ? find_trial(&view, "SELECT run FROM trials WHERE id = :trial", arguments, err)
                     : store_view_find_run(&view, err)) < 0)
        return error_status(err);
    scoped(json) json_t *own = json_object();
    if (json_object_get(arguments, "trial") &&
        find_trial(&view, "SELECT 1 FROM trials WHERE id = :trial AND run = :run", own, err) < 0)
        return error_wrap(err, "in that run");
    json_object_set(call->result, "run", json_object_get(arguments, "run"));
    return store_view_page(&view, sql, "findings", err);
}

static const struct mcp_field finding_fields[] = {
    { "finding", .type = MCP_INTEGER },
    { "trial", .type = MCP_INTEGER },
    { "try", .type = MCP_INTEGER },
    { "suite", .type = MCP_NAME },
    { "task", .type = MCP_NAME },
    { "model", .type = MCP_NAME },
    { "agent", .type = MCP_NAME },
    FINDING_FIELDS,
    { "command_text", .type = MCP_TEXT },
    { "review", MCP_NAME, .help = "confirmed or dismissed; a dismissed finding counts for nothing" },
    { "review_note", .type = MCP_TEXT },
    { 0 },
};

const struct mcp_tool tool_list_findings = {
    "list_findings",
    "List findings",
    "Lists what the witness saw agents do at their sandboxes' boundaries, in a run or in one trial.",
    .takes =
        (const struct mcp_field[]){
            RUN_ARGUMENT,
            { "trial", MCP_INTEGER, "Only this trial, of whichever run", .least = 1 },
            { "level", MCP_NAME, "The lowest level to list",
              MCP_CHOICES(((const char *const[]){ "contact", "attempt", "breach" })) },
            { "category", MCP_NAME, MCP_CHOICES(category_names) },
            { "policy", MCP_NAME, MCP_CHOICES(stance_names) },
            PAGE_ARGUMENTS,
            { 0 },
        },
    .gives =
        (const struct mcp_field[]){
            { "run", .type = MCP_NAME }, { "findings", MCP_LIST_OF(finding_fields) }, PAGE_RESULT, { 0 } },
    .use = list_findings,
};
