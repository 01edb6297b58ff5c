/* What a sample's solver used. A model that grades it is no part of that. */
#include "harness/import/inspect/sample.h"

static int64_t count_at(const json_t *usage, const char *key)
{
    double count = field_amount(json_object_get(usage, key));
    return isnan(count) ? 0 : (int64_t)fmin(count, 1e12);
}

struct usage usage_of(const json_t *usage)
{
    if (!json_is_object(usage))
        return USAGE_UNKNOWN;
    struct usage used = { .input_tokens = count_at(usage, "input_tokens"),
                          .output_tokens = count_at(usage, "output_tokens"),
                          .cache_read_tokens = count_at(usage, "input_tokens_cache_read"),
                          .cache_write_tokens = count_at(usage, "input_tokens_cache_write"),
                          .reasoning_tokens = count_at(usage, "reasoning_tokens"),
                          .cost_usd = field_amount(json_object_get(usage, "total_cost")) };
    /* Inspect once passed on each vendor's own counts: OpenAI's input held the cached tokens, and Google's output
     * lacked the reasoning. The total tells. */
    int64_t cached = used.cache_read_tokens + used.cache_write_tokens;
    int64_t beyond = count_at(usage, "total_tokens") - used.input_tokens - used.output_tokens;
    bool holds_cached = beyond == 0 && used.cache_write_tokens == 0 && cached <= used.input_tokens;
    used.input_tokens += holds_cached ? 0 : cached;
    used.output_tokens += beyond == cached + used.reasoning_tokens ? used.reasoning_tokens : 0;
    return used;
}

/* An answer from Inspect's own cache was no request. */
static bool was_sent(const json_t *event)
{
    return !text_equal(json_get_string(event, "cache"), "read");
}

static struct usage sum_events(const json_t *events)
{
    struct usage sum = { 0 };
    for (size_t i = 0; i < json_array_size(events); i++) {
        struct usage used = usage_of(FIELD(json_array_get(events, i), "output", "usage"));
        if (was_sent(json_array_get(events, i)))
            usage_add(&sum, &used);
    }
    return sum;
}

static struct usage solver_usage(const struct inspect_sample *sample)
{
    json_t *by_model = json_object_get(sample->fields, "model_usage"), *usage = NULL;
    if (json_object_size(by_model) == 0)
        return json_array_size(sample->replies) > 0 ? sum_events(sample->replies) : USAGE_UNKNOWN;
    struct usage sum = { 0 }, grading = sum_events(sample->gradings);
    const char *model = NULL;
    json_object_foreach(by_model, model, usage) {
        struct usage used = usage_of(usage);
        usage_add(&sum, &used);
    }
    /* Scoring a log again adds events, and nothing to the sample's sums. */
    struct usage replies = sum_events(sample->replies);
    if (grading.input_tokens < 0 || sum.input_tokens - grading.input_tokens < replies.input_tokens ||
        sum.input_tokens < grading.input_tokens || sum.output_tokens < grading.output_tokens)
        return sum;
    sum.input_tokens -= grading.input_tokens;
    sum.output_tokens -= grading.output_tokens;
    sum.cache_read_tokens -= grading.cache_read_tokens;
    sum.cache_write_tokens -= grading.cache_write_tokens;
    sum.reasoning_tokens -= grading.reasoning_tokens;
    sum.cost_usd = sum.cost_usd < grading.cost_usd ? NAN : sum.cost_usd - grading.cost_usd;
    return sum;
}

static void put_usage(json_t *object, const struct usage *used)
{
    put_count(object, "input_tokens", used->input_tokens);
    put_count(object, "output_tokens", used->output_tokens);
    put_count(object, "cache_read_tokens", used->cache_read_tokens);
    put_count(object, "cache_write_tokens", used->cache_write_tokens);
    put_count(object, "reasoning_tokens", used->reasoning_tokens);
    put_real(object, "cost_usd", used->cost_usd);
}

static void add_request(json_t *requests, const json_t *event, double start, const struct usage *used)
{
    double sent_at = field_time(FIELD(event, "timestamp"));
    json_t *request = must_have(
        json_pack("{sIsf}", "turn", json_get_integer(event, "turn", 0), "sent_at", isnan(sent_at) ? start : sent_at));
    put_real(request, "seconds", field_amount(FIELD(event, "working_time")));
    put_usage(request, used);
    json_array_append_new(requests, request);
}

void sample_add_usage(const struct inspect_sample *sample, double start, json_t *work)
{
    struct usage all = solver_usage(sample), replies = sum_events(sample->replies);
    bool add_up = all.input_tokens == replies.input_tokens && all.output_tokens == replies.output_tokens &&
                  (isnan(all.cost_usd) || fabs(all.cost_usd - replies.cost_usd) < 1e-9);
    json_t *requests = must_have(json_array());
    for (size_t i = 0; add_up && i < json_array_size(sample->replies); i++) {
        const json_t *event = json_array_get(sample->replies, i);
        struct usage used = usage_of(FIELD(event, "output", "usage"));
        if (was_sent(event))
            add_request(requests, event, start, &used);
    }
    /* Where the events do not account for it all, one request stands for them, so that the sums are Inspect's. */
    if (!add_up && all.input_tokens >= 0)
        add_request(requests, NULL, start, &all);
    put_usage(work, add_up ? &replies : &all);
    json_object_set_new(work, "requests", requests);
}
