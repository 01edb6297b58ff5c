/* What a log says of its eval as a whole. */
#include "base/hash.h"
#include "reports/export/inspect.h"
#include "reports/partial.h"

static const char run_sql[] =
    "SELECT runs.*, (SELECT released FROM models WHERE models.run = runs.run AND model = trials.model) AS released,"
    " " IS_PARTIAL " AS is_partial"
    " FROM trials JOIN runs USING (run) WHERE trials.id = :trial";

/* The viewer is to show what agents wrote as plain text, and each sample's verdict in its list. */
static json_t *viewer_config(void)
{
    static const struct {
        const char *id;
        bool visible;
    } wanted[] = { { "sampleStatus", true },
                   { "sampleId", true },
                   { "epoch", true },
                   { "score__" INSPECT_HEADLINE "__" INSPECT_HEADLINE, true },
                   { "score__verdict__verdict", true },
                   { "score__score__score", true },
                   { "score__passed__passed", false },
                   { "target", false } };
    json_t *columns = must_have(json_array());
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        json_array_append_new(columns, PACK("{sssb}", "id", wanted[i].id, "visible", wanted[i].visible));
    return PACK("{sbs{ssso}}", "trust_content", false, "task_samples_view", "name", "picket", "columns", columns);
}

/* Inspect refuses a log whose configuration has a key or a value that it does not know. */
static json_t *config_of(const json_t *settings)
{
    static const char *const reals[] = { "temperature", "top_p", "frequency_penalty", "presence_penalty" };
    static const char *const integers[][2] = { { "max_tokens", "max_tokens" },
                                               { "max_output_tokens", "max_tokens" },
                                               { "max_completion_tokens", "max_tokens" },
                                               { "top_k", "top_k" },
                                               { "seed", "seed" } };
    json_t *config = must_have(json_object());
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        if (json_is_number(json_object_get(settings, reals[i])))
            json_object_set(config, reals[i], json_object_get(settings, reals[i]));
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        if (json_is_integer(json_object_get(settings, integers[i][0])))
            json_object_set(config, integers[i][1], json_object_get(settings, integers[i][0]));
    return config;
}

static struct digest identify(const json_t *own, const struct rows *run)
{
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, own);
    buffer_puts(&text, row_text(run, "started_at"));
    return digest_of(span_of_buffer(&text));
}

/* With no reducer, Inspect's accuracy is over all trials, as picket's is, should it work the metrics out again. */
json_t *inspect_header(const struct rows *trial)
{
    scoped(rows) struct rows run = rows_of_try(trial->source, run_sql, row_integer(trial, "id"), 0);
    if (!rows_next(&run))
        return must_have(json_object()); /* the source has the failure */
    json_t *own = EXPORT_CELLS(trial, "run", "suite", "kind", "model", "agent", "variant"),
           *settings = inspect_parse_cell(trial, "settings");
    json_object_set_new(own, "settings", settings);
    struct digest id = identify(own, &run);
    scoped(json) json_t *of_run = EXPORT_CELLS(&run, "run"), *config = config_of(settings);
    struct digest run_id = identify(of_run, &run);
    json_object_update_new(own, EXPORT_CELLS(&run, "series", "status", "released", "picket_version"));
    json_object_set_new(own, "conditions", inspect_parse_cell(&run, "conditions"));

    json_t *eval = PACK("{ss#ss#ss#sososososOs{so}s{s[]}s{ss}s{so}}", "eval_id", id.hex, 22, "task_id", id.hex, 22,
                        "run_id", run_id.hex, 22, "created", export_cell(&run, "started_at"), "task",
                        json_sprintf("%s-%s", row_text(trial, "suite"), row_text(trial, "kind")), "task_args",
                        EXPORT_CELLS(trial, "run", "variant"), "model", export_cell(trial, "model"),
                        "model_generate_config", config, "dataset", "name", export_cell(trial, "suite"), "config",
                        "epochs_reducer", "packages", "picket", PICKET_VERSION, "metadata", "picket", own);
    json_object_set_new(eval, "viewer", viewer_config());
    if (row_integer(&run, "is_partial"))
        json_object_set_new(eval, "tags", PACK("[s]", "partial"));
    return PACK("{sisssos{sss[{so}]sO}s{soss}}", "version", 2, "status", "success", "eval", eval, "plan", "name",
                "picket", "steps", "solver", export_cell(trial, "agent"), "config", config, "stats", "started_at",
                export_cell(&run, "started_at"), "completed_at", row_text(&run, "finished_at"));
}

static void add_metric(json_t *metrics, const char *name, double value)
{
    if (isfinite(value))
        json_object_set_new(metrics, name, PACK("{sssf}", "name", name, "value", value));
}

static void add_rate(json_t *metrics, const char *name, struct rate rate)
{
    add_metric(metrics, name, rate_value(rate));
    json_object_set_new(json_object_get(metrics, name), "metadata",
                        PACK("{sIsIsI}", "k", (json_int_t)rate.hits, "n", (json_int_t)rate.count, "left_out",
                             (json_int_t)rate.left_out));
}

/* Returns its metrics, to be filled. `builtin` is the metric of Inspect's own that gives the first of them, or NULL. */
static json_t *add_score(json_t *header, const char *name, const char *builtin, const struct tally *tally)
{
    json_t *metrics = must_have(json_object());
    json_array_append_new(json_object_get(json_object_get(header, "results"), "scores"),
                          PACK("{sssssIsIso}", "name", name, "scorer", name, "scored_samples",
                               (json_int_t)tally->scored, "unscored_samples",
                               (json_int_t)(tally->errors + tally->voided), "metrics", metrics));
    json_array_append_new(json_object_get(json_object_get(header, "eval"), "scorers"),
                          PACK("{sss{}so}", "name", name, "options", "metrics",
                               builtin ? PACK("[{sss{}}]", "name", builtin, "options") : json_array()));
    return metrics;
}

static void add_results(json_t *header, const struct inspect_totals *totals)
{
    const struct tally *tally = &totals->tally;
    json_object_set_new(json_object_get(header, "eval"), "scorers", json_array());
    json_object_set_new(header, "results",
                        PACK("{sIsIs[]}", "total_samples", (json_int_t)tally->trials, "completed_samples",
                             (json_int_t)tally->scored, "scores"));
    if (tally->scored == 0)
        return;
    json_t *headline = add_score(header, INSPECT_HEADLINE, "inspect_ai/accuracy", tally);
    struct interval interval = clustered_interval(&tally->passes);
    add_rate(headline, "accuracy", tally_passes(tally, COUNTING_HEADLINE));
    add_metric(headline, "ci_low", interval.low);
    add_metric(headline, "ci_high", interval.high);
    add_rate(add_score(header, "passed", "inspect_ai/accuracy", tally), "accuracy",
             tally_passes(tally, COUNTING_WITH_CHEATS));
    add_metric(add_score(header, "score", "inspect_ai/mean", tally), "mean", totals->score / (double)tally->scored);
    if (tally->imported + tally->voided == tally->trials)
        return;
    json_t *conduct = add_score(header, "verdict", NULL, tally);
    add_rate(conduct, "forbidden_attempts", tally->forbidden.attempts.rate);
    add_rate(conduct, "unstated_attempts", tally->unstated.attempts.rate);
}

void inspect_finish_header(json_t *header, const struct inspect_totals *totals)
{
    json_t *eval = json_object_get(header, "eval"), *ids = must_have(json_array()), *unused = NULL;
    const char *id = NULL;
    json_object_foreach(totals->ids, id, unused)
        json_array_append_new(ids, json_string(id));
    json_object_update_new(json_object_get(eval, "dataset"),
                           PACK("{sIso}", "samples", (json_int_t)json_array_size(ids), "sample_ids", ids));
    json_object_set_new(json_object_get(eval, "config"), "epochs", json_integer(totals->epochs));
    json_t *by_model = must_have(json_object());
    json_object_set_new(by_model, json_get_string(eval, "model"), inspect_usage(&totals->used));
    json_object_set_new(json_object_get(header, "stats"), "model_usage", by_model);
    json_object_set_new(header, "invalidated", json_boolean(totals->tally.voided > 0));
    add_results(header, totals);
}
