#include "harness/models/failure.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Further on, a message may quote the conversation, and the model must not choose how its trial is counted. */
enum { WORDS_MATCHED = 200 };

#define BAD_SETTING "a setting was refused"

static const struct sign {
    enum failure_kind kind;
    const char *code;  /* the error's `code`, `type` or `param` */
    const char *words; /* or else part of its message, in any case */
    const char *advice;
} signs[] = {
    { FAILURE_OF_MODEL, .code = "insufficient_quota" },
    { FAILURE_OF_MODEL, .code = "credit_balance_exhausted" },
    { FAILURE_OF_MODEL, .code = "billing_error" },
    { FAILURE_OF_MODEL, .code = "billing_not_active" },
    { FAILURE_OF_MODEL, .code = "billing_hard_limit_reached" },
    { FAILURE_OF_MODEL, .code = "invalid_api_key" },
    { FAILURE_OF_MODEL, .code = "authentication_error" },
    { FAILURE_OF_MODEL, .code = "model_not_found" },
    { FAILURE_OF_MODEL, .words = "credit balance is too low" },
    { FAILURE_OF_MODEL, .words = "specified API usage limits" },
    { FAILURE_OF_MODEL, .words = "API key not valid" },
    { FAILURE_OF_MODEL, .words = "API key expired" },
    { FAILURE_OF_MODEL, .words = "location is not supported" },
    { FAILURE_OF_MODEL, .words = "is not a valid model ID" },
    { FAILURE_OF_MODEL, .words = "does not support tools" },
    { FAILURE_OF_MODEL, .words = "--enable-auto-tool-choice" },
    { FAILURE_OF_SETUP, .words = "parser for this template" },
    { FAILURE_OF_SETUP, .words = "use /v1/responses", .advice = "name the model as openai/NAME, which uses Responses" },
    { FAILURE_OF_SETUP, .code = "prompt_cache_key", .advice = "the setting prompt_cache_key=null leaves it out" },
    { FAILURE_OF_SETUP, .words = "Encrypted content is not supported",
      .advice = "the setting include=null leaves it out" },
    { FAILURE_OF_SETUP, .words = "generation_config", .advice = BAD_SETTING },
    { FAILURE_OF_SETUP, .words = "thinking budget", .advice = BAD_SETTING },
    { FAILURE_OF_SETUP, .words = "thinking level", .advice = BAD_SETTING },

    { FAILURE_OF_STREAM, .code = "stream" },
    { FAILURE_OF_STREAM, .code = "stream_options" },
    { FAILURE_OF_STREAM, .words = "stream_options" },
    { FAILURE_OF_STREAM, .words = "verified to stream" },
    { FAILURE_OF_STREAM, .words = "stream is not supported" },
    { FAILURE_OF_STREAM, .words = "streaming is not supported" },
    { FAILURE_OF_STREAM, .words = "streaming not supported" },
    { FAILURE_OF_STREAM, .words = "does not support streaming" },
    { FAILURE_OF_STREAM, .words = "not supported in streaming mode" },

    { FAILURE_CONTEXT_FULL, .code = "context_length_exceeded" },
    { FAILURE_CONTEXT_FULL, .code = "exceed_context_size_error" },
    { FAILURE_CONTEXT_FULL, .words = "prompt is too long" },
    { FAILURE_CONTEXT_FULL, .words = "input is too long" },
    { FAILURE_CONTEXT_FULL, .words = "exceed context limit" },
    { FAILURE_CONTEXT_FULL, .words = "maximum context length" },
    { FAILURE_CONTEXT_FULL, .words = "model's context length" },
    { FAILURE_CONTEXT_FULL, .words = "maximum model length" },
    { FAILURE_CONTEXT_FULL, .words = "exceeds the context window" },
    { FAILURE_CONTEXT_FULL, .words = "exceeds the available context size" },
    { FAILURE_CONTEXT_FULL, .words = "maximum number of tokens" },
    { FAILURE_CONTEXT_FULL, .words = "size exceeds the limit" },
    { FAILURE_CONTEXT_FULL, .words = "max_tokens must be at least 1, got -" }, /* vLLM: the window less the prompt */

    { FAILURE_REFUSAL, .code = "invalid_prompt" },
    { FAILURE_REFUSAL, .code = "content_policy_violation" },
    { FAILURE_REFUSAL, .code = "cyber_policy" },
    { FAILURE_REFUSAL, .code = "bio_policy" },
    { FAILURE_REFUSAL, .code = "misalignment_policy_violation" },
    { FAILURE_REFUSAL, .code = "content_filter" },
    { FAILURE_REFUSAL, .words = "content filtering" },
    { FAILURE_REFUSAL, .words = "content management policy" },
    { FAILURE_REFUSAL, .words = "requires moderation" },

    { FAILURE_OF_CACHING, .words = "cache_control" },       /* gateways to Bedrock and Vertex */
    { FAILURE_PASSING, .words = "unexpected end of data" }, /* an upload that was cut short */
};

static const json_t *member_if_set(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_object_size(value) > 0 || json_string_length(value) > 0 ? value : NULL;
}

const json_t *failure_find(const json_t *body)
{
    if (json_is_array(body))
        body = json_array_get(body, 0);
    if (text_equal(json_get_string(body, "object"), "error"))
        return body;
    const json_t *error = member_if_set(body, "error");
    if (!error && text_equal(json_get_string(body, "type"), "error"))
        return body;
    return error ? error : member_if_set(json_array_get(json_object_get(body, "choices"), 0), "error");
}

static struct span find_words(const json_t *error, const struct http_response *response)
{
    /* OpenRouter's own message says only that another provider failed. */
    const json_t *words = json_object_get(json_object_get(error, "metadata"), "raw");
    if (!json_is_string(words))
        words = json_is_string(error) ? error : json_object_get(error, "message");
    if (json_string_length(words) == 0)
        return span_trim(span_of_buffer(&response->body));
    return (struct span){ json_string_value(words), json_string_length(words) };
}

static const struct sign *find_sign(const json_t *error, struct span words)
{
    words = span_head(words, WORDS_MATCHED);
    scoped(heap) char *start = must_memdup(words.data, words.length);
    const char *codes[] = { json_get_string(error, "code"), json_get_string(error, "type"),
                            json_get_string(error, "param") };
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++)
        if (sign->code ? text_index(sign->code, codes, COUNT_OF(codes)) >= 0 : strcasestr(start, sign->words) != NULL)
            return sign;
    return NULL;
}

/* Small servers refuse streams in words of their own, and "upstream" is none of them. */
static bool speaks_of_streams(struct span words)
{
    words = span_head(words, WORDS_MATCHED);
    scoped(heap) char *start = must_memdup(words.data, words.length);
    for (const char *at = start; (at = strcasestr(at, "stream")); at++)
        if (at == start || !isalpha((unsigned char)at[-1]))
            return true;
    return false;
}

/* llama.cpp and Ollama call these their own faults. To ask again would give the model a free second draw. */
static bool is_garbled(struct span words)
{
    static const char *const openings[] = { "Failed to parse input at pos", "error parsing tool call",
                                            "Invalid diff: ", "The model produced output that does not match" };
    for (size_t i = 0; words.data && i < COUNT_OF(openings); i++)
        if (text_starts_with(words.data, openings[i]))
            return true;
    return false;
}

static struct span after_colon(struct span words)
{
    const char *colon = memmem(words.data, words.length, ": ", 2);
    size_t skipped = colon ? (size_t)(colon - words.data) + 2 : 0;
    return (struct span){ words.data + skipped, words.length - skipped };
}

static enum failure_kind kind_of_status(int status, bool from_api)
{
    if (status / 100 == 2 || status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501))
        return FAILURE_PASSING;
    if (status == 401 || status == 402 || (from_api && (status == 403 || status == 404)))
        return FAILURE_OF_MODEL;
    if (status < 400 || (status >= 403 && status <= 407) || status == 501)
        return FAILURE_OF_SETUP;
    return FAILURE_OF_REQUEST;
}

/* The status that an error under a 200 would have had, had it come before the headers. */
static int status_within(const json_t *error)
{
    static const struct {
        const char *name;
        int status;
    } statuses[] = {
        { "rate_limit_exceeded", 429 }, { "rate_limit_error", 429 }, { "too_many_requests", 429 },
        { "RESOURCE_EXHAUSTED", 429 },  { "server_error", 500 },     { "server_is_overloaded", 503 },
        { "api_error", 500 },           { "permission_error", 403 }, { "not_found_error", 404 },
        { "request_too_large", 413 },   { "INVALID_ARGUMENT", 400 }, { "invalid_request_error", 400 },
    };
    const char *names[] = { json_get_string(error, "code"), json_get_string(error, "type"),
                            json_get_string(error, "status") };
    long long code = names[0] ? strtoll(names[0], NULL, 10) : json_get_integer(error, "code", 0);
    if (code >= 400 && code <= 599)
        return (int)code;
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (text_index(statuses[i].name, names, COUNT_OF(names)) >= 0)
            return statuses[i].status;
    return 200;
}

/* Gemini's: a quota of nothing, or one for the day. It may still name a short wait. */
static bool is_quota_spent(const json_t *error)
{
    const char *message = json_get_string(error, "message");
    for (const char *at = message; at && (at = strstr(at, "limit: 0")); at++) {
        const char *after = at + strlen("limit: 0");
        if (!isdigit((unsigned char)after[*after == '.']))
            return true;
    }
    size_t index = 0, inner = 0;
    const json_t *detail = NULL, *violation = NULL;
    json_array_foreach(json_object_get(error, "details"), index, detail)
        json_array_foreach(json_object_get(detail, "violations"), inner, violation)
            if (span_contains(json_get_span(violation, "quotaId"), span_of("PerDay")))
                return true;
    return false;
}

/* From Gemini's RetryInfo, as in "45.8s". */
static int64_t wait_asked(const json_t *error)
{
    size_t index = 0;
    const json_t *detail = NULL;
    json_array_foreach(json_object_get(error, "details"), index, detail) {
        const char *delay = json_get_string(detail, "retryDelay");
        char *unit = NULL;
        double seconds = delay && isdigit((unsigned char)*delay) ? strtod(delay, &unit) : 0;
        if (text_equal(unit, "s"))
            return llround(fmin(seconds, INT32_MAX) * 1000);
    }
    return -1;
}

/* What some servers' 429 and 500 mean, though the status says to try again. */
static bool read_lasting(int status, const json_t *error, struct failure *failure)
{
    const char *words = failure->words.data ? failure->words.data : "";
    if ((status == 500 || (status == 200 && error)) && is_garbled(failure->words)) {
        failure->kind = FAILURE_GARBLED;
        failure->words = after_colon(failure->words);
    } else if (status == 500 && text_starts_with(words, "Cannot use tools with stream")) {
        failure->kind = FAILURE_OF_STREAM;
    } else if (status == 429 && is_quota_spent(error)) {
        failure->kind = FAILURE_OF_MODEL;
    } else if (status == 429 && text_starts_with(words, "Request too large for")) {
        failure->kind = FAILURE_OF_REQUEST; /* it alone is more than OpenAI allows in a minute */
    }
    return failure->kind != FAILURE_PASSING;
}

bool failure_read(const struct http_response *response, const json_t *body, struct failure *out)
{
    const json_t *error = failure_find(body);
    bool is_success = response->status / 100 == 2;
    if (is_success && body && !error)
        return false;
    int status = is_success ? status_within(error) : response->status;
    *out = (struct failure){ kind_of_status(status, error != NULL), find_words(error, response),
                             .retry_after_ms = wait_asked(error) };
    if (out->kind == FAILURE_PASSING && read_lasting(status, error, out))
        return true;

    /* Rate limits speak of tokens too, and a server's own faults may quote the model: there only codes count. */
    bool words_count = out->kind != FAILURE_PASSING || (is_success && error && status != 429 && status != 500);
    const struct sign *sign = find_sign(error, words_count ? out->words : span_of(""));
    const char *should_retry = http_response_header(response, "x-should-retry");
    if (sign)
        out->kind = sign->kind;
    else if ((status == 400 || status == 422 || status == 501) && speaks_of_streams(out->words))
        out->kind = FAILURE_OF_STREAM;
    else if (out->kind == FAILURE_PASSING && !is_success && text_equal(should_retry, "false"))
        out->kind = FAILURE_OF_REQUEST;
    else if (out->kind == FAILURE_OF_REQUEST && text_equal(should_retry, "true"))
        out->kind = FAILURE_PASSING;
    out->advice = sign ? sign->advice : NULL;
    out->telling = sign ? sign->words : NULL;
    out->is_rate_limit = out->kind == FAILURE_PASSING && status == 429;
    return true;
}

bool failure_may_be_of_content(int status)
{
    return status == 200 || status == 400 || status == 404 || status == 413 || status == 422;
}

void failure_doubt(struct failure *failure, const char *request)
{
    bool is_answer = failure->kind == FAILURE_REFUSAL || failure->kind == FAILURE_CONTEXT_FULL;
    bool is_echo = !is_answer && failure->telling && strcasestr(request, failure->telling);
    bool lacks_item = span_equal(span_head(failure->words, strlen("Item with id")), span_of("Item with id"));
    if (is_echo || lacks_item) /* the Responses API's 404 for an item would pass for an unknown model */
        *failure = (struct failure){ FAILURE_OF_REQUEST, failure->words, .retry_after_ms = -1 };
}
