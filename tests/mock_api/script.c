#include "tests/mock_api/script.h"

static enum mock_end read_end(const char *name)
{
    static const char *const names[] = {
        [MOCK_CUT_OFF] = "cut_off", [MOCK_REFUSAL] = "refusal",           [MOCK_FILTERED] = "filtered",
        [MOCK_BLOCKED] = "blocked", [MOCK_CONTEXT_FULL] = "context_full",
    };
    int index = name ? text_index(name, names, COUNT_OF(names)) : -1;
    return index < 0 ? MOCK_COMPLETE : (enum mock_end)index;
}

struct mock_step mock_step_from_json(const json_t *written)
{
    const json_t *fault = json_object_get(written, "fault"), *tokens = json_object_get(written, "tokens");
    struct mock_step step = {
        .text = json_get_string(written, "text"),
        .thinking = json_get_string(written, "thinking"),
        .end = read_end(json_get_string(written, "end")),
        .without_usage = json_get_flag(written, "without_usage"),
        .raw_body = json_get_string(written, "raw_body"),
        .fault = { (int)json_get_integer(fault, "status", 0), (int)json_get_integer(fault, "times", 0),
                   .body = json_get_string(fault, "body") },
        .delay_ms = (int)json_get_integer(written, "delay_ms", 0),
        .tokens = { json_get_integer(tokens, "input", 0), .output = json_get_integer(tokens, "output", 0) },
    };
    for (size_t i = 0; i < MOCK_MOST_CALLS; i++) {
        const json_t *call = json_array_get(json_object_get(written, "calls"), i);
        step.calls[i] = (struct mock_call){ json_get_string(call, "name"), json_get_string(call, "arguments"),
                                            .id = json_get_string(call, "id") };
    }
    return step;
}

json_t *mock_report_counts(struct mock *mock)
{
    const struct mock_totals totals = mock_totals(mock);
    return must_have(json_pack(
        "{so sI sI sI sI sI sI}", "rejection", json_text(span_of(mock_last_rejection(mock))), "replies",
        (json_int_t)totals.whole_replies, "input_tokens", (json_int_t)totals.whole.input, "output_tokens",
        (json_int_t)totals.whole.output, "connections", (json_int_t)mock_connection_count(mock), "concurrency",
        (json_int_t)totals.concurrency, "peak_concurrency", (json_int_t)totals.peak_concurrency));
}

json_t *mock_report(struct mock *mock)
{
    json_t *requests = must_have(json_array());
    for (size_t i = 0; i < mock_request_count(mock); i++)
        json_array_append_new(requests, json_pack("{so so}", "head", json_text(span_of(mock_request_head(mock, i))),
                                                  "body", json_text(span_of(mock_request(mock, i)))));
    json_t *report = mock_report_counts(mock);
    json_object_set_new(report, "requests", requests);
    return report;
}
