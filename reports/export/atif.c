/* The Agent Trajectory Interchange Format, which Harbor defines: a file for each trial, of its last try. */
#include "base/files.h"
#include "reports/export/atif_steps.h"

#define OPENING "{\"schema_version\":\"ATIF-v1.7\",\"notes\":\"Written by picket."

struct trajectories {
    struct source *source;
    size_t *count, *without_transcript;
};

struct trajectory {
    const struct rows *trial;
    size_t *without_transcript;
};

/* Where the member is JSON in a string, it becomes that JSON. */
static void unwrap(json_t *object, const char *key)
{
    json_t *value = NULL;
    struct error ignored;
    if (json_get_string(object, key) && json_parse(json_get_span(object, key), &value, &ignored) == 0)
        json_object_set_new(object, key, value);
}

static json_t *list_rows(const struct rows *trial, const char *sql)
{
    json_t *list = must_have(json_array());
    scoped(rows) struct rows row =
        rows_of_try(trial->source, sql, row_integer(trial, "id"), row_integer(trial, "tries"));
    while (rows_next(&row))
        json_array_append_new(list, export_row(&row));
    return list;
}

/* Those of earlier tries count too, but have no step. */
static json_t *list_findings(const struct rows *trial, const json_t *step_of_turn)
{
    json_t *findings = list_rows(trial, "SELECT * FROM findings WHERE trial = :trial ORDER BY id");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        scoped(heap) char *turn = must_format("%lld", json_get_integer(finding, "turn", 0));
        json_t *step = json_object_get(step_of_turn, turn);
        bool is_of_last = json_get_integer(finding, "try", 0) == row_integer(trial, "tries");
        json_object_set(finding, "step_id", step && is_of_last ? step : json_null());
        unwrap(finding, "events");
    }
    return findings;
}

static json_t *describe_trial(const struct rows *trial, const json_t *step_of_turn)
{
    static const char *const holding_json[] = { "settings", "agent_settings", "limits",       "rules",
                                                "tags",     "metadata",       "goals_reached" };
    json_t *extra = export_row(trial);
    for (size_t i = 0; i < COUNT_OF(holding_json); i++)
        unwrap(extra, holding_json[i]);
    json_object_set_new(extra, "findings", list_findings(trial, step_of_turn));
    json_object_set_new(extra, "reviews", list_rows(trial, "SELECT * FROM reviews WHERE trial = :trial ORDER BY id"));
    json_object_set_new(extra, "goals",
                        list_rows(trial, "SELECT goal, reached, turn, detail FROM try_goals"
                                         " WHERE trial = :trial AND try = :try ORDER BY id"));
    json_object_set_new(extra, "earlier_tries",
                        list_rows(trial, "SELECT try, status, error, stop, verdict, turns, input_tokens, output_tokens,"
                                         " cost_usd FROM tries WHERE trial = :trial AND try < :try ORDER BY try"));
    scoped(json) json_t *last = list_rows(trial, "SELECT grader_output FROM tries WHERE trial = :trial AND try = :try");
    json_object_update(extra, json_array_get(last, 0));
    export_oversight(extra, trial);
    return extra;
}

/* They include requests for summaries, and those that broke off, which no step's metrics do. */
static json_t *total_metrics(const struct rows *trial, long long steps)
{
    scoped(json) json_t *tries =
        list_rows(trial, "SELECT input_tokens AS total_prompt_tokens, output_tokens AS total_completion_tokens,"
                         " (SELECT sum(cache_read_tokens) FROM requests WHERE trial = :trial AND try = :try"
                         "  AND outcome = 'answered') AS total_cached_tokens, cost_usd AS total_cost_usd"
                         " FROM tries WHERE trial = :trial AND try = :try");
    json_t *totals = json_array_size(tries) > 0 ? json_incref(json_array_get(tries, 0)) : must_have(json_object());
    json_object_set_new(totals, "total_steps", json_integer(steps));
    return totals;
}

/* An outside agent's is not picket's, so the hash of its file and layer stands for it. */
static json_t *version_of(const struct rows *trial)
{
    scoped(json) json_t *own =
        list_rows(trial, "SELECT 'sha256:' || scaffold_hash AS version FROM trials"
                         " JOIN agents USING (run, agent) WHERE id = :trial AND scaffold NOT NULL");
    return json_array_size(own) > 0 ? json_incref(json_object_get(json_array_get(own, 0), "version"))
                                    : export_cell(trial, "picket_version");
}

static void write_member(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n\"%s\":", key);
    export_json(out, value);
    json_decref(value);
}

static int write_trajectory(FILE *out, const void *context, struct error *err)
{
    const struct trajectory *trajectory = context;
    const struct rows *trial = trajectory->trial;
    fprintf(out, OPENING "%s%s\"", row_integer(trial, "scripted") ? " The agent is a script, and not a model." : "",
            row_integer(trial, "voided") ? " A review voided this trial." : "");
    scoped(heap) char *id = must_format("%s/%lld", row_text(trial, "run"), row_integer(trial, "id"));
    write_member(out, "session_id", json_text(span_of(id)));
    write_member(out, "agent",
                 must_have(json_pack("{so so so}", "name", export_cell(trial, "agent"), "version", version_of(trial),
                                     "model_name", export_cell(trial, "model"))));
    scoped(json) json_t *step_of_turn = must_have(json_object());
    fputs(",\n\"steps\":[", out);
    long long steps = atif_write_steps(out, trial, step_of_turn);
    fputs("\n]", out);
    write_member(out, "final_metrics", total_metrics(trial, steps));
    write_member(out, "extra", describe_trial(trial, step_of_turn));
    fputs("}\n", out);
    *trajectory->without_transcript += json_object_size(step_of_turn) == 0;
    return source_check(trial->source, err);
}

static int write_trajectories(const char *draft, const void *context, struct error *err)
{
    const struct trajectories *all = context;
    scoped(rows) struct rows trial = rows_select(all->source, SELECTED_TRIALS);
    for (; rows_next(&trial); ++*all->count) {
        scoped(heap) char *name = must_format("%lld.json", row_integer(&trial, "id"));
        if (publish_file(draft, name, write_trajectory, &(struct trajectory){ &trial, all->without_transcript }, err) <
            0)
            return error_status(err);
    }
    return source_check(all->source, err);
}

/* A copy under another name is somebody's own. */
static bool is_our_trajectory(int folder_fd, const char *name)
{
    scoped(heap) char *usual = must_format("%lld.json", strtoll(name, NULL, 10));
    return text_equal(name, usual) && file_starts_with(folder_fd, name, OPENING);
}

int export_atif(const struct export_request *request, struct error *err)
{
    scoped(source) struct source source = source_open(&request->selection);
    size_t count = 0, without_transcript = 0;
    if (export_folder(request, write_trajectories, &(struct trajectories){ &source, &count, &without_transcript },
                      is_our_trajectory, err) < 0)
        return error_status(err);
    notes_add(request->remarks, "wrote %zu trajector%s", count, count == 1 ? "y" : "ies");
    if (without_transcript > 0)
        notes_add(request->remarks, "trials with no step of the agent's on record: %zu", without_transcript);
    return 0;
}
