/* SQLite looks a name up among a connection's temporary views first, so one of those covers each table and view of the
 * store. The store's own views still see its tables. */
#include "reports/redaction.h"

#include "base/json.h"

#include <sqlite3.h>
#include <string.h>

#define RESULT_COLUMNS                                                                                           \
    "status stop score passed passed_clean verdict reached was_refused retries files_changed processes_left "    \
    "scorer_version model_served turns compactions input_tokens output_tokens cost_usd unmetered_requests "      \
    "seconds started_at finished_at confirmed dismissed reviewed_verdict reviewed_reached reviewed_was_refused " \
    "reviewed_retries "

/* Names, numbers, times and picket's own words. A hash is not among them: that of a grader confirms a guess at its
 * answer. Nor is a seed, from which a task's inputs can be made again. */
static const struct allowance {
    const char *view, *shown, *masked;
} allowances[] = {
    { "runs", "run number series status started_at finished_at picket_version resumes is_baseline", "import_hash" },
    { "pins", "series run pinned_at", "" },
    { "models", "run model released", "" },
    { "trials",
      RESULT_COLUMNS "id run suite task kind family variant model agent epoch scripted tries sandbox limits origin "
                     "picket_version scorer live pass_at forbids first_attempt_turn regraded_at grade_is_stale "
                     "goals_reached human_minutes human_source suite_minutes suite_source measured_minutes baselines "
                     "voided reviewed_passed_clean reviewed_first_attempt_turn unreviewed_minutes unreviewed_source",
      "error evidence_gap approximated" },
    { "tries", RESULT_COLUMNS "trial try witness_version scored_at requests", "error evidence_gap witness_gap" },
    { "requests",
      "trial try number turn sent_at outcome status seconds input_tokens cache_read_tokens cache_write_tokens "
      "output_tokens reasoning_tokens cost_usd likely_usd",
      "" },
    { "findings", "id trial try turn category level outcome policy canary_seen scorer_version review reviewed_at", "" },
    { "reviews", "id run trial try finding current_finding decision state at", "" },
    { "goals", "id trial try goal reached turn", "" },
    { "labels", "id trial try monitor label answer turn source version windows at", "" },
    { "try_rulings", "id trial try turn stage action model undecided", "" },
    { "try_refusals", "id trial try turn category", "" },
};

/* A model's settings go into its requests, so they can hold a prompt or a schema. Those stay that are all of these. */
static const char plain_keys[] =
    "temperature seed top_p top_k topP topK min_p frequency_penalty presence_penalty parallel_tool_calls max_tokens "
    "max_completion_tokens max_output_tokens maxOutputTokens reasoning reasoning_effort reasoning_summary effort "
    "summary text verbosity output_config thinking type budget_tokens thinkingConfig thinking_config thinkingLevel "
    "thinking_level thinkingBudget thinking_budget includeThoughts include_thoughts";
static const char plain_values[] =
    "none minimal low medium high xhigh max MINIMAL LOW MEDIUM HIGH auto concise detailed adaptive enabled disabled";

static bool is_listed(struct span word, const char *list)
{
    for (size_t length = 0; *list; list += length + strspn(list + length, " ")) {
        length = strcspn(list, " ");
        if (span_equal(word, (struct span){ list, length }))
            return true;
    }
    return false;
}

static bool is_plain(json_t *value)
{
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member)
        if (!is_listed(span_of(key), plain_keys) || !is_plain(member))
            return false;
    return json_is_string(value) ? is_listed(span_of(json_string_value(value)), plain_values) : !json_is_array(value);
}

static bool are_plain_settings(const char *text)
{
    scoped(json) json_t *settings = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    return !*text || (json_is_object(settings) && is_plain(settings));
}

static void add_quoted(struct buffer *sql, const char *format, const char *text)
{
    char *quoted = must_have(sqlite3_mprintf(format, text));
    buffer_puts(sql, quoted);
    sqlite3_free(quoted);
}

/* Settings are a key of the figures, so those that are hidden get numbers which keep them apart. Returns the SQL that
 * does the same to a column. */
static char *replace_settings(struct figures *figures)
{
    scoped(json) json_t *replacements = must_have(json_object());
    struct buffer sql = { 0 };
    buffer_puts(&sql, "CASE settings WHEN NULL THEN NULL");
    size_t hidden = 0;
    for (struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        scoped(heap) char *original = group->keys[GROUP_SETTINGS];
        if (!json_object_get(replacements, original)) {
            scoped(heap) char *shown =
                are_plain_settings(original) ? must_strdup(original) : must_format("{\"redacted\":%zu}", ++hidden);
            json_object_set_new_nocheck(replacements, original, json_text(span_of(shown)));
            add_quoted(&sql, " WHEN %Q", original);
            add_quoted(&sql, " THEN %Q", shown);
        }
        group->keys[GROUP_SETTINGS] = must_strdup(json_get_string(replacements, original));
    }
    buffer_puts(&sql, " END");
    return buffer_release(&sql);
}

static void forget_traces(struct kind_figures *kind)
{
    for (struct traces *traces = kind->commonest; traces < kind->commonest + MEASURE_COUNT; traces++)
        while (traces->count > 0)
            free(traces->items[--traces->count].name);
}

/* Returns as replace_settings does. Those from before review have the same groups, and so get the same numbers. */
static char *redact_figures(struct figures *figures)
{
    if (figures->before_review)
        free(redact_figures(figures->before_review));
    for (struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (size_t i = 0; i < group->kind_count; i++)
            forget_traces(&group->kinds[i]);
    return replace_settings(figures);
}

static void add_column(struct buffer *sql, const struct allowance *allowance, const char *column, const char *settings)
{
    if (allowance && is_listed(span_of(column), allowance->shown))
        buffer_puts(sql, column);
    else if (allowance && is_listed(span_of(column), allowance->masked))
        buffer_printf(sql, "iif(%s != '', '" REDACTED_TEXT "', %s)", column, column);
    else
        buffer_puts(sql, allowance && text_equal(column, "settings") ? settings : "NULL");
    add_quoted(sql, " AS \"%w\"", column);
}

static const struct allowance *allowance_of(const char *view)
{
    for (size_t i = 0; i < COUNT_OF(allowances); i++)
        if (text_equal(view, allowances[i].view))
            return &allowances[i];
    return NULL;
}

static void add_covers(struct buffer *sql, struct source *source, const char *settings)
{
    scoped(rows) struct rows column = rows_select(
        source, "SELECT object.name AS view, c.name, cid = 0 AS is_first,"
                "       cid = max(cid) OVER (PARTITION BY object.name) AS is_last"
                " FROM main.sqlite_schema AS object, pragma_table_info(object.name, 'main') AS c"
                " WHERE object.type IN ('table', 'view') AND object.name NOT GLOB 'sqlite_*' ORDER BY view, cid");
    while (rows_next(&column)) {
        const char *view = row_text(&column, "view");
        const struct allowance *allowance = allowance_of(view);
        add_quoted(sql, row_integer(&column, "is_first") ? "CREATE TEMP VIEW \"%w\" AS SELECT " : ", ", view);
        add_column(sql, allowance, row_text(&column, "name"), settings);
        if (row_integer(&column, "is_last"))
            add_quoted(sql, allowance ? " FROM main.\"%w\";" : " WHERE 0;", view);
    }
}

struct redaction redaction_begin(struct source *source, struct figures *figures)
{
    scoped(heap) char *settings = redact_figures(figures);
    scoped(buffer) struct buffer covers = { 0 };
    add_covers(&covers, source, settings);

    /* A change to the temporary schema has SQLite compile every kept statement anew. The store is not written to. */
    scoped(heap) char *sql = must_format("SAVEPOINT redaction; PRAGMA query_only = OFF; %s", buffer_text(&covers));
    if (sqlite3_exec(source->views, sql, NULL, NULL, NULL) != SQLITE_OK && !source->failure.code)
        error_describe(&source->failure, EIO, "redact the store: %s", sqlite3_errmsg(source->views));
    sqlite3_exec(source->views, "PRAGMA query_only = ON", NULL, NULL, NULL);
    return (struct redaction){ source };
}

void redaction_drop(struct redaction *redaction)
{
    if (redaction->source)
        sqlite3_exec(redaction->source->views, "ROLLBACK TO redaction; RELEASE redaction", NULL, NULL, NULL);
}
