#include "harness/models/response.h"

#include "harness/models/secrets.h"

#include <string.h>

enum { WORDS_SHOWN = 500, HTTP_OVERLOADED = 529 };

static bool blames_a_setting(json_t *settings, struct span words)
{
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at))
        if (span_contains(words, span_of(json_object_iter_key(at))))
            return true;
    return false;
}

static bool mentions(const char *text, const char *const *words)
{
    while (*words && !strcasestr(text, *words))
        words++;
    return *words;
}

#define ANY_OF(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* This only chooses the advice; the server's own words follow it. */
static int advise(const struct route *route, int status, const char *words, const char *advice, struct error *err)
{
    if (advice)
        return error_wrap(err, "%s", advice);
    if (status == HTTP_PROXY_WANTS_LOGIN)
        return error_wrap(err, PROXY_ADVICE);
    if (status == 401 || mentions(words, ANY_OF("API key", "api-key", "api_key")))
        return error_wrap(err, route->has_key ? "the key was refused; check %s" : "the server wants a key; set %s",
                          route->key_source);
    if (status == 402 || status == HTTP_TOO_MANY_REQUESTS ||
        mentions(words, ANY_OF("quota", "credit", "balance", "billing", "usage limit")))
        return error_wrap(err, "the quota is spent; add to the account behind %s, or wait", route->key_source);
    if (mentions(words, ANY_OF("tool", "template")))
        return error_wrap(err, "the server cannot call tools with this model");
    if (status == 403)
        return error_wrap(err, "access was denied; check %s, and that it may use this model", route->key_source);
    if (mentions(words, ANY_OF("model")) && !mentions(words, ANY_OF("URL")))
        return error_wrap(err, "the model is not served; check its name in --model");
    return error_wrap(err, "check %s, and the name in --model", route->url_source);
}

static bool is_overload(const struct http_response *response)
{
    return response->status == HTTP_OVERLOADED || mentions(buffer_text(&response->body), ANY_OF("overloaded"));
}

static int take_error(const struct attempt *attempt, const struct http_response *response,
                      const struct failure *failure, const char *words, struct setback *setback, struct error *err)
{
    const struct target *target = attempt->target;
    int status = response->status;
    const char *remark = status / 100 == 2 ? " without a reply" : status / 100 == 3 ? " (redirects are refused)" : "";
    error_describe(err, EIO, "HTTP %d%s%s%s", status, remark, *words ? ": " : "", words);
    switch (failure->kind) {
    case FAILURE_PASSING:
        setback->kind = failure->is_rate_limit ? SETBACK_RATE_LIMIT : SETBACK_FAULT;
        setback->is_congestion = failure->is_rate_limit || is_overload(response);
        setback->wait_ms = most(http_response_retry_after(response), failure->retry_after_ms);
        err->code = EAGAIN;
        return -EAGAIN;
    case FAILURE_OF_STREAM:
        setback->kind = SETBACK_NO_STREAM;
        return -EIO;
    case FAILURE_OF_MODEL:
        err->code = EACCES;
        return advise(&target->route, status, words, failure->advice, err);
    case FAILURE_OF_SETUP:
        setback->kind = SETBACK_SETUP;
        return advise(&target->route, status, words, failure->advice, err);
    default:
        if (failure->kind == FAILURE_OF_CACHING)
            setback->kind = SETBACK_NO_CACHING;
        if (!blames_a_setting(attempt->question->foreign ? target->chosen_settings : target->settings, failure->words))
            return -EIO;
        setback->kind = SETBACK_SETUP;
        return error_wrap(err, "a setting was refused");
    }
}

/* What the model or its filter caused is an answer; the rest are errors. */
static int take_failure(const struct attempt *attempt, const struct http_response *response,
                        const struct failure *failure, struct answer *out, struct setback *setback, struct error *err)
{
    if (failure->kind == FAILURE_GARBLED) {
        *out = (struct answer){ { .usage = USAGE_UNKNOWN }, .body = must_have(json_object()) };
        buffer_append(&out->reply.text, failure->words.data, failure->words.length);
        return 0;
    }
    /* Cutting comes last, or it could leave a stub of the key that is too short to recognize. */
    scoped(buffer) struct buffer redacted = { 0 };
    secrets_redact(&redacted, span_head(failure->words, 16 * WORDS_SHOWN));
    struct span words = span_head(span_of_buffer(&redacted), WORDS_SHOWN);

    if (failure->kind == FAILURE_REFUSAL || failure->kind == FAILURE_CONTEXT_FULL) {
        enum reply_end end = failure->kind == FAILURE_REFUSAL ? REPLY_REFUSED : REPLY_CONTEXT_FULL;
        *out = (struct answer){ .reply = { .end = end } };
        text_repair(&out->reply.text, words);
        return 0;
    }
    scoped(buffer) struct buffer shown = { 0 };
    text_for_terminal(&shown, words, TEXT_ONE_LINE);
    return take_error(attempt, response, failure, buffer_text(&shown), setback, err);
}

static int take_fault(struct setback *setback, const struct http_response *response, struct error *err)
{
    setback->kind = SETBACK_FAULT;
    setback->wait_ms = http_response_retry_after(response);
    err->code = EAGAIN;
    return -EAGAIN;
}

int response_take(const struct attempt *attempt, struct http_response *response, struct received *received,
                  struct answer *out, struct setback *setback, struct error *err)
{
    if (received->is_cut_short && response->status / 100 == 2) {
        error_describe(err, EAGAIN, "the stream ended before the reply did");
        return take_fault(setback, response, err);
    }
    /* An error without a message is quoted whole. */
    if (received->body)
        json_write(&response->body, received->body);
    else
        buffer_append(&response->body, received->text.data, received->text.length);
    struct failure failure;
    if (failure_read(response, received->body, &failure)) {
        if (attempt->question->foreign && failure_may_be_of_content(response->status))
            failure_doubt(&failure, buffer_text(attempt->question->request));
        int status = take_failure(attempt, response, &failure, out, setback, err);
        if (status == 0)
            out->reply.usage = received->usage;
        return status;
    }

    struct reply reply = { .usage = USAGE_UNKNOWN };
    if (attempt->target->protocol->read_reply(received->body, &reply, err) < 0) {
        if (reply.usage.input_tokens >= 0 || reply.usage.output_tokens >= 0)
            received->usage = reply.usage;
        reply_drop(&reply);
        return take_fault(setback, response, err);
    }
    *out = (struct answer){ reply, .body = MOVE(received->body) };
    return 0;
}
