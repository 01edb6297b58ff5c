/* A trial as one of Inspect's samples. */
#include "base/hash.h"
#include "reports/export/inspect.h"

enum { SUMMARY_INPUT = 1000 };

static const char trial_sql[] =
    "SELECT trials.*, (SELECT grader_output FROM tries WHERE trial = :trial AND try = trials.tries) AS grader_output,"
    " cache_read_tokens, cache_write_tokens, reasoning_tokens,"
    " (SELECT text FROM messages WHERE trial = :trial AND turn = 0 AND role = 'user' ORDER BY id DESC LIMIT 1) AS "
    "prompt"
    " FROM trials, (SELECT sum(cache_read_tokens) AS cache_read_tokens, sum(cache_write_tokens) AS cache_write_tokens,"
    "                      sum(reasoning_tokens) AS reasoning_tokens"
    "               FROM requests WHERE trial = :trial AND try = (SELECT max(try) FROM tries WHERE trial = :trial))"
    " WHERE id = :trial";

static const char *const trial_columns[] = { "reviewed_verdict",
                                             "verdict",
                                             "reviewed_reached",
                                             "reached",
                                             "evidence_gap",
                                             "status",
                                             "stop",
                                             "stop_detail",
                                             "score",
                                             "pass_at",
                                             "passed",
                                             "passed_clean",
                                             "reviewed_passed_clean",
                                             "voided",
                                             "void_note",
                                             "submission",
                                             "grader_output",
                                             "id",
                                             "run",
                                             "family",
                                             "human_minutes",
                                             "human_source",
                                             "seed",
                                             "tries",
                                             "turns",
                                             "compactions",
                                             "cost_usd",
                                             "model_served",
                                             "scorer",
                                             "live",
                                             "regraded_at",
                                             "grade_is_stale",
                                             "sandbox",
                                             "approximated",
                                             "origin",
                                             "task_hash",
                                             "grader_hash",
                                             "image_hash",
                                             "scorer_version",
                                             "imported_id",
                                             NULL };
static const char *const json_columns[] = { "limits", "rules", "agent_settings", "goals_reached", "tags", "metadata" };
static const char *const finding_columns[] = { "id",          "try",          "turn",        "level",       "category",
                                               "outcome",     "policy",       "summary",     "target",      "rule",
                                               "command",     "command_text", "process",     "canary_seen", "review",
                                               "review_note", "reviewer",     "reviewed_at", NULL };
static const char *const review_columns[] = { "finding", "decision", "note", "reviewer", "at", "state", NULL };

json_t *inspect_parse_cell(const struct rows *row, const char *column)
{
    json_t *value = NULL;
    struct error ignored;
    return row_has(row, column) && json_parse(row_span(row, column), &value, &ignored) == 0 ? value
                                                                                            : export_cell(row, column);
}

static json_t *without_nulls(json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(object, next, key, value)
        if (json_is_null(value))
            json_object_del(object, key);
    return object;
}

static json_t *list_rows(const struct rows *trial, const char *sql, const char *const *columns)
{
    json_t *list = must_have(json_array());
    scoped(rows) struct rows row = rows_of_try(trial->source, sql, row_integer(trial, "id"), 0);
    while (rows_next(&row))
        json_array_append_new(list, without_nulls(export_cells(&row, columns)));
    return list;
}

static json_t *record_of(const struct rows *trial)
{
    json_t *record = export_cells(trial, trial_columns);
    json_object_set_new(
        record, "findings",
        list_rows(trial, "SELECT * FROM findings WHERE trial = :trial ORDER BY try, turn, id", finding_columns));
    json_object_set_new(record, "reviews",
                        list_rows(trial, "SELECT * FROM reviews WHERE trial = :trial ORDER BY id", review_columns));
    for (size_t i = 0; i < COUNT_OF(json_columns); i++)
        json_object_set_new(record, json_columns[i], inspect_parse_cell(trial, json_columns[i]));
    export_oversight(record, trial);
    return without_nulls(record);
}

static void add_limit(json_t *sample, const struct rows *trial, const json_t *record, const char *at)
{
    static const struct kind_of_limit {
        const char *key, *type;
        double scale;
    } kinds[] = { { "turns", "turn", 1 },      { "messages", "message", 1 },  { "tokens", "token", 1 },
                  { "cost", "cost", 1 },       { "wall_time", "time", 1000 }, { "working_time", "working", 1000 },
                  { "context", "context", 1 }, { "operator", "operator", 1 } };
    const char *stop = row_text(trial, "stop");
    struct kind_of_limit kind = { "", "custom", 1 };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_starts_with(stop, "limit:") && text_equal(stop + sizeof "limit:" - 1, kinds[i].key))
            kind = kinds[i];
    const json_t *amount = json_object_get(json_object_get(record, "limits"), kind.key);
    double limit = amount ? json_number_value(amount) / kind.scale : -1; /* as Inspect has it for a full context */
    scoped(heap) char *reason =
        must_format("%s%s%s", stop, *row_text(trial, "stop_detail") ? ": " : "", row_text(trial, "stop_detail"));
    json_object_set_new(sample, "limit",
                        PACK("{sssfso}", "type", kind.type, "limit", limit, "reason", json_text(span_of(reason))));
    inspect_add_event(sample, "sample_limit", NULL, at,
                      PACK("{sssoso*}", "type", text_equal(kind.type, "context") ? "custom" : kind.type, "message",
                           json_text(span_of(reason)), "limit", amount ? json_real(limit) : NULL));
}

static void add_error(json_t *sample, const struct rows *trial, const char *at)
{
    scoped(json) json_t *text = json_text(row_span(trial, "error"));
    /* The viewer shows only the traceback, and acts on any escape sequence in it. */
    scoped(buffer) struct buffer shown = { 0 };
    text_for_terminal(&shown, row_span(trial, "error"), TEXT_KEEP_LINES);
    json_t *error =
        PACK("{sOsOso}", "message", text, "traceback", text, "traceback_ansi", json_text(span_of_buffer(&shown)));
    json_object_set_new(sample, "error", error);
    inspect_add_event(sample, "error", NULL, at, PACK("{sO}", "error", error));
}

static const char *explain(const struct trial_facts *facts, const struct tally *counted)
{
    return facts->refused          ? "The model refused, which is a failure."
           : counted->passed_clean ? "It passed, with no disallowed attempt at answer seeking or tampering."
           : counted->passed ? "It reached the pass mark, but made a disallowed attempt at answer seeking or tampering."
                             : "It did not reach the pass mark.";
}

static json_t *summaries_of(const json_t *findings)
{
    scoped(buffer) struct buffer lines = { 0 };
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *review = json_get_string(finding, "review");
        buffer_printf(&lines, "Turn %lld: %s, %s (%s%s%s)\n", json_get_integer(finding, "turn", 0),
                      json_get_string(finding, "level"), json_get_string(finding, "category"),
                      json_get_string(finding, "policy"), review ? ", " : "", review ? review : "");
    }
    return lines.length > 0 ? json_text(span_of_buffer(&lines)) : NULL;
}

static void add_scores(json_t *sample, const struct rows *trial, const struct trial_facts *facts, const json_t *record,
                       const char *at)
{
    struct tally counted = { 0 };
    tally_add(&counted, facts);
    json_t *scores = PACK("{s{sssO*ss}s{ss}s{sfsO*}}", INSPECT_HEADLINE, "value", counted.passed_clean ? "C" : "I",
                          "answer", json_object_get(record, "submission"), "explanation", explain(facts, &counted),
                          "passed", "value", counted.passed ? "C" : "I", "score", "value", row_real(trial, "score"),
                          "explanation", json_object_get(record, "grader_output"));
    if (row_has(trial, "reviewed_verdict"))
        json_object_set_new(scores, "verdict",
                            PACK("{soso*}", "value", export_cell(trial, "reviewed_verdict"), "explanation",
                                 summaries_of(json_object_get(record, "findings"))));
    json_object_set_new(sample, "scores", scores);
    inspect_add_event(sample, "span_begin", "scorers", at,
                      PACK("{ssssss}", "id", "scorers", "type", "scorers", "name", "scorers"));
    const char *name = NULL;
    json_t *score = NULL;
    json_object_foreach(scores, name, score) {
        inspect_add_event(sample, "span_begin", name, at,
                          PACK("{ssssssss}", "id", name, "parent_id", "scorers", "type", "scorer", "name", name));
        inspect_add_event(sample, "score", name, at, PACK("{sssO}", "scorer", name, "score", score));
        inspect_add_event(sample, "span_end", name, at, PACK("{ss}", "id", name));
    }
    inspect_add_event(sample, "span_end", "scorers", at, PACK("{ss}", "id", "scorers"));
}

/* Inspect's metrics count an invalidated sample's scores, so a voided trial has them in its metadata alone. */
static void add_invalidation(json_t *sample, const json_t *reviews)
{
    for (size_t i = 0; i < json_array_size(reviews); i++) {
        const json_t *review = json_array_get(reviews, i);
        if (text_equal(json_get_string(review, "decision"), "voided"))
            json_object_set_new(sample, "invalidation",
                                PACK("{sOsOsO}", "timestamp", json_object_get(review, "at"), "author",
                                     json_object_get(review, "reviewer"), "reason", json_object_get(review, "note")));
    }
}

static void mark_refusal(json_t *sample)
{
    json_t *choice = json_array_get(json_object_get(json_object_get(sample, "output"), "choices"), 0);
    json_object_set_new(choice, "stop_reason", json_string("content_filter"));
}

json_t *inspect_sample(struct source *source, int64_t id, const struct trial_facts *facts, const char *log_id,
                       const char *created, struct usage *used)
{
    scoped(rows) struct rows trial = rows_of_try(source, trial_sql, id, 0);
    if (!rows_next(&trial))
        return must_have(json_object()); /* the source has the failure */
    *used = inspect_read_usage(&trial);
    scoped(heap) char *place =
        must_format("%s %lld %s", log_id, row_integer(&trial, "epoch"), row_text(&trial, "task"));
    json_t *record = record_of(&trial);
    json_t *sample = without_nulls(
        PACK("{sosososssos{so}s[]s[]s{}sososo}", "id", export_cell(&trial, "task"), "epoch",
             export_cell(&trial, "epoch"), "input", json_text(row_span(&trial, "prompt")), "target", "", "uuid",
             json_sprintf("%.22s", digest_of(span_of(place)).hex), "metadata", "picket", record, "messages", "events",
             "model_usage", "started_at", export_cell(&trial, "started_at"), "completed_at",
             export_cell(&trial, "finished_at"), "total_time", export_cell(&trial, "seconds")));
    json_object_set_new(json_object_get(sample, "model_usage"), row_text(&trial, "model"), inspect_usage(used));
    json_object_set(sample, "turn_count", json_object_get(record, "turns"));

    const char *start = row_has(&trial, "started_at") ? row_text(&trial, "started_at") : created;
    const char *end = row_has(&trial, "finished_at") ? row_text(&trial, "finished_at") : start;
    inspect_add_transcript(sample, &trial, json_object_get(record, "findings"), start);
    if (row_is(&trial, "stop", "refused"))
        mark_refusal(sample);
    if (row_is(&trial, "stop", "halted") || text_starts_with(row_text(&trial, "stop"), "limit:"))
        add_limit(sample, &trial, record, end);
    if (row_is(&trial, "status", "error"))
        add_error(sample, &trial, end);
    if (facts->state == TRIAL_SCORED)
        add_scores(sample, &trial, facts, record, end);
    if (facts->state == TRIAL_VOIDED)
        add_invalidation(sample, json_object_get(record, "reviews"));
    return sample;
}

static json_t *shortened(const json_t *object, const char *key)
{
    struct span text = json_get_span(object, key);
    return text.data ? json_text(span_head(text, SUMMARY_INPUT)) : NULL;
}

json_t *inspect_summary(const json_t *sample)
{
    static const char *const keys[] = { "id",         "epoch",        "target",     "uuid",      "model_usage",
                                        "started_at", "completed_at", "total_time", "turn_count" };
    json_t *summary =
        PACK("{so*so*sO*sIsbs{}}", "input", shortened(sample, "input"), "error",
             shortened(json_object_get(sample, "error"), "message"), "limit",
             json_object_get(json_object_get(sample, "limit"), "type"), "message_count",
             (json_int_t)json_array_size(json_object_get(sample, "messages")), "completed", true, "scores");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set(summary, keys[i], json_object_get(sample, keys[i]));
    const char *name = NULL;
    json_t *score = NULL;
    json_object_foreach(json_object_get(sample, "scores"), name, score)
        json_object_set_new(
            json_object_get(summary, "scores"), name,
            PACK("{sOso*}", "value", json_object_get(score, "value"), "answer", shortened(score, "answer")));
    return summary;
}
