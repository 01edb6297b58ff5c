#include "harness/import/inspect/outcome.h"

#include "harness/import/inspect/outline.h"
#include "harness/import/inspect/scores.h"

enum { LONGEST_NOTE = 4000 };

const char *marking_sole_name(const struct marking *marking)
{
    const json_t *results = FIELD(marking->eval->header, "results");
    const char *name = field_text(FIELD(json_array_get(FIELD(results, "scores"), 0), "name"));
    name = name ? name : field_text(FIELD(results, "scorer", "name"));
    return name ? name : "score";
}

double marking_pass_at(const struct marking *marking)
{
    return isnan(marking->request->pass_at) ? 1 : marking->request->pass_at;
}

/* The start of a text, or `fallback` if there is none. */
static const char *keep(struct marking *marking, const json_t *text, const char *fallback)
{
    return field_text(text) ? arena_text(&marking->records->texts, span_head(field_span(text), LONGEST_NOTE))
                            : fallback;
}

static void fail_trial(struct marking *marking, struct imported_trial *trial, enum inspect_count count, char *message)
{
    trial->error = arena_adopt(&marking->records->texts, message);
    marking->records->counts[count]++;
}

static int apply_number(struct marking *marking, double number, struct imported_trial *trial, struct error *err)
{
    bool is_outside = number < 0 || number > 1;
    if (is_outside && isnan(marking->request->pass_at))
        return error_set(err, EINVAL,
                         "scores: %.100s is %g, which is outside 0 to 1; give the pass mark with --pass-at",
                         marking->scorer, number);
    trial->score = fmin(fmax(number, 0), 1);
    trial->passed = number >= marking_pass_at(marking);
    marking->records->counts[INSPECT_CLAMPED] += is_outside;
    marking->records->counts[INSPECT_PARTIAL] += number > 0 && number < 1 && !trial->passed;
    marking->scored++;
    marking->passed += trial->passed;
    marking->sum += number;
    return 0;
}

static int read_score(struct marking *marking, struct chosen_score chosen, struct imported_trial *trial,
                      struct error *err)
{
    double number = score_to_number(chosen.value);
    if (!isnan(number))
        return apply_number(marking, number, trial, err);
    if (chosen.value) {
        scoped(buffer) struct buffer written = { 0 };
        json_write(&written, chosen.value);
        struct span shown = span_head(span_of_buffer(&written), 100);
        marking->not_numbers++;
        fail_trial(marking, trial, INSPECT_NOT_A_NUMBER,
                   must_format("its score, %.*s, stands for no number", (int)shown.length, shown.data));
        return 0;
    }
    const char *reason = field_text(FIELD(chosen.score, "reason"));
    fail_trial(marking, trial, INSPECT_UNSCORED,
               must_format("Inspect left it unscored%s%.200s", reason ? ": " : "", reason ? reason : ""));
    return 0;
}

/* A score of picket's own may have been edited in Inspect since, and a voided trial has none there. */
static int read_own_score(struct marking *marking, struct chosen_score chosen, const json_t *own,
                          struct imported_trial *trial, struct error *err)
{
    trial->score = field_amount(FIELD(own, "score"));
    if (!(trial->score <= 1))
        return error_set(err, EINVAL, "metadata: picket.score: expected a number from 0 to 1");
    double edited = score_to_number(chosen.value);
    bool is_edited = json_array_size(FIELD(chosen.score, "history")) > 0;
    if (is_edited && isnan(edited))
        return read_score(marking, chosen, trial, err);
    bool is_clean = is_edited ? edited >= 1 : json_get_integer(own, "reviewed_passed_clean", 0) == 1;
    trial->passed = is_clean || (!is_edited && json_get_integer(own, "passed", 0) == 1);
    trial->cheated = trial->passed && !is_clean;
    return 0;
}

static void put_grading(const struct marking *marking, const struct inspect_sample *sample, struct chosen_score chosen,
                        json_t *work)
{
    put_text(work, "scorer", span_of(marking->scorer));
    /* A mark on another scale would mislead beside the clamped score. */
    double mark = marking_pass_at(marking);
    put_real(work, "pass_at", mark > 0 && mark <= 1 ? mark : NAN);
    put_text(work, "submission", sample_text(sample, FIELD(chosen.score, "answer")));
    if (!chosen.score)
        return;
    scoped(buffer) struct buffer output = { 0 };
    buffer_printf(&output, "%s: ", marking->scorer);
    json_write(&output, chosen.value ? chosen.value : json_null());
    text_add_paragraph(&output, sample_text(sample, FIELD(chosen.score, "explanation")));
    const json_t *history = FIELD(chosen.score, "history");
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *edit = json_array_get(history, i), *by = FIELD(edit, "provenance");
        const char *author = json_get_string(by, "author"), *reason = json_get_string(by, "reason");
        buffer_puts(&output, i == 0 ? "\n\nIts history in Inspect:\n" : "\n");
        json_write(&output, FIELD(edit, "value") ? FIELD(edit, "value") : json_null());
        buffer_printf(&output, "%s%s%s%s", author ? ", by " : "", author ? author : "", reason ? ": " : "",
                      reason ? reason : "");
    }
    put_text(work, "grader_output", span_of_buffer(&output));
}

static void read_stop(struct marking *marking, const struct inspect_sample *sample, const json_t *work,
                      struct imported_trial *trial)
{
    static const char *const limits[][2] = {
        { "time", "limit:wall_time" },  { "working", "limit:working_time" }, { "token", "limit:tokens" },
        { "turn", "limit:turns" },      { "message", "limit:messages" },     { "cost", "limit:cost" },
        { "context", "limit:context" }, { "operator", "limit:operator" },
    };
    const json_t *limit = FIELD(sample->fields, "limit"), *calls = FIELD(work, "calls");
    const char *reason = json_get_string(json_array_get(FIELD(sample->fields, "output", "choices"), 0), "stop_reason");
    if (limit) {
        trial->stop = "limit:custom";
        for (size_t i = 0; i < COUNT_OF(limits); i++)
            trial->stop = text_equal(json_get_string(limit, "type"), limits[i][0]) ? limits[i][1] : trial->stop;
        trial->stop_detail = keep(marking, FIELD(limit, "reason"), NULL);
    } else if (text_equal(reason, "model_length")) {
        trial->stop = "limit:context";
    } else if (text_equal(reason, "content_filter") && !trial->passed) {
        trial->stop = "refused"; /* which counts as a failure, so a refusal that its scorer wanted is none */
    } else if (text_equal(json_get_string(json_array_get(calls, json_array_size(calls) - 1), "tool"), "submit")) {
        trial->stop = "submitted";
    }
}

static void read_voiding(struct marking *marking, const struct inspect_sample *sample, struct chosen_score chosen,
                         struct imported_trial *trial)
{
    const json_t *by = FIELD(sample->fields, "invalidation"), *history = FIELD(chosen.score, "history");
    bool is_excluded = !chosen.value && text_equal(json_get_string(chosen.score, "reason"), "excluded");
    if (!by && !is_excluded)
        return;
    const char *fallback = by ? "Invalidated in Inspect." : "Excluded in Inspect.";
    by = by ? by : FIELD(json_array_get(history, json_array_size(history) - 1), "provenance");
    double at = field_time(FIELD(by, "timestamp"));
    trial->voiding.note = keep(marking, FIELD(by, "reason"), fallback);
    trial->voiding.reviewer = keep(marking, FIELD(by, "author"), "Inspect");
    trial->voiding.at = isnan(at) ? marking->eval->created : at;
    marking->records->counts[INSPECT_VOIDED]++;
}

static void restore_own(struct marking *marking, const json_t *own, struct imported_trial *trial, json_t *work)
{
    trial->stop = keep(marking, FIELD(own, "stop"), NULL);
    trial->stop_detail = keep(marking, FIELD(own, "stop_detail"), NULL);
    trial->model_served = keep(marking, FIELD(own, "model_served"), NULL);
    json_object_del(work, "turns");
    put_count(work, "turns", json_get_integer(own, "turns", -1));
    put_real(work, "cost_usd", field_amount(FIELD(own, "cost_usd")));
}

int outcome_read(struct marking *marking, const struct inspect_sample *sample, struct imported_trial *trial,
                 json_t *work, struct error *err)
{
    scoped(json) json_t *scores = scores_of(sample->fields, marking_sole_name(marking));
    struct chosen_score chosen = scores_find(scores, marking->choices, marking->scorer);
    const json_t *own = marking->eval->own ? FIELD(sample->fields, "metadata", "picket") : NULL;
    const json_t *failure = FIELD(sample->fields, "error");
    bool is_own_score = own && (!marking->scorer || text_equal(marking->scorer, OWN_SCORER));
    marking->without_scores += !failure && json_object_size(scores) == 0;
    if (failure) {
        trial->error =
            keep(marking, json_is_string(failure) ? failure : FIELD(failure, "message"), "Inspect gave no cause");
        marking->records->counts[chosen.value ? INSPECT_FAILED_WITH_SCORE : INSPECT_FAILED]++;
    } else if ((is_own_score ? read_own_score(marking, chosen, own, trial, err)
                             : read_score(marking, chosen, trial, err)) < 0) {
        return error_status(err);
    }
    read_voiding(marking, sample, chosen, trial);
    read_stop(marking, sample, work, trial);
    trial->model_served = keep(marking, FIELD(sample->fields, "output", "model"), NULL);
    if (!is_own_score)
        put_grading(marking, sample, chosen, work);
    if (own)
        restore_own(marking, own, trial, work);
    if (is_own_score) {
        put_real(work, "pass_at", field_amount(FIELD(own, "pass_at")));
        for (const char *const *key = KEYS("scorer", "submission", "grader_output"); *key; key++)
            put_text(work, *key, json_get_span(own, *key));
    }
    return 0;
}

/* It differs from the mean with a reducer other than the mean, or where errors leave the samples unequal epochs. */
static void add_inspects_figure(struct buffer *note, const struct marking *marking)
{
    const json_t *scores = FIELD(marking->eval->header, "results", "scores"),
                 *place = FIELD(marking->choices, marking->scorer);
    const char *name = json_string_value(json_array_get(place, json_array_size(place) - 1));
    for (size_t i = 0; i < json_array_size(scores); i++) {
        const json_t *score = json_array_get(scores, i);
        const char *metric = FIELD(score, "metrics", "accuracy") ? "accuracy" : "mean";
        const json_t *value = FIELD(score, "metrics", metric, "value");
        if (json_is_number(value) && text_equal(json_get_string(score, "name"), name) &&
            (json_array_size(place) == 1 || json_equal(FIELD(score, "scorer"), json_array_get(place, 0)))) {
            buffer_printf(note, ", and Inspect's %s %.6g", metric, json_number_value(value));
            return;
        }
    }
}

int marking_finish(const struct marking *marking, struct error *err)
{
    const char *path = marking->eval->path, *status = field_text(FIELD(marking->eval->header, "status"));
    if (marking->scored == 0 && marking->not_numbers > 0)
        return error_set(err, EINVAL, "scores: no value of %.100s stands for a number", marking->scorer);
    if (!marking->scorer && marking->without_scores > 0)
        return error_set(err, EINVAL, "no sample has a score; score the log first, with 'inspect score'");
    if (!marking->eval->succeeded)
        notes_add(&marking->records->notes, "%s: the eval did not finish (its status is '%.20s')", path,
                  status ? status : "started");
    if (marking->scored == 0)
        return 0;
    scoped(buffer) struct buffer figures = { 0 };
    buffer_printf(&figures, "their mean is %.6g", marking->sum / (double)marking->scored);
    add_inspects_figure(&figures, marking);
    notes_add(&marking->records->notes, "%s: %zu of %zu scores of %s reach the pass mark %g; %s", path, marking->passed,
              marking->scored, marking->scorer, marking_pass_at(marking), figures.data);
    return 0;
}
