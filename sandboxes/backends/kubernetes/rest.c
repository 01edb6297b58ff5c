#include "sandboxes/backends/kubernetes/rest.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/interrupt.h"

#include <string.h>

enum { CALL_PATIENCE_MS = 70000, GRACE_MS = 10000, REPLY_LIMIT = 64 << 20, FIRST_WAIT_MS = 200, LONGEST_DOUBLING = 5 };
enum { HTTP_FIRST_FAILURE = 300, HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403, HTTP_CONFLICT = 409, HTTP_FAULT = 500 };

json_t *json_at(const json_t *object, const char *path)
{
    const size_t length = strcspn(path, ".");
    json_t *member = json_object_getn(object, path, length);
    return path[length] && member ? json_at(member, path + length + 1) : member;
}

const json_t *json_find(const json_t *list, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_get_string(json_array_get(list, i), key), value))
            return json_array_get(list, i);
    return NULL;
}

static int code_of(int status, const json_t *reply, const char *message)
{
    if (status == HTTP_NOT_FOUND)
        return ENOENT;
    if (status == HTTP_CONFLICT) /* the other kind is a race for a quota's counter */
        return text_equal(json_get_string(reply, "reason"), "AlreadyExists") ? EEXIST : EAGAIN;
    if (status == HTTP_FORBIDDEN && (strstr(message, "exceeded quota") || strstr(message, "status unknown for quota")))
        return EDQUOT;
    if (status == HTTP_UNAUTHORIZED)
        return EKEYEXPIRED;
    if (status == HTTP_FORBIDDEN)
        return strstr(message, "violates PodSecurity") ? EPERM : EACCES;
    return status == HTTP_TOO_MANY_REQUESTS || status >= HTTP_FAULT ? EAGAIN : EIO;
}

int rest_refusal(int status, struct span body, struct error *err)
{
    scoped(json) json_t *reply = NULL;
    json_parse(body, &reply, err);
    const struct span message = json_get_span(reply, "message");
    scoped(buffer) struct buffer words = { 0 };
    api_quote(&words, message.length > 0 ? message : body);
    return error_set(err, code_of(status, reply, buffer_text(&words)), "%s \"%s\" (HTTP %d)",
                     message.length > 0 ? "the cluster said" : KUBECTL " said", buffer_text(&words), status);
}

/* A refusal of its token makes kubectl fetch a new one, but only for later requests. */
bool rest_may_pass(int status, unsigned tries)
{
    enum { LOGIN_RETRIES = 2 };
    return status == -EAGAIN || (status == -EKEYEXPIRED && tries < LOGIN_RETRIES);
}

int rest_back_off(unsigned tries, int64_t least_ms, struct error *err)
{
    char chance[4];
    random_hex(chance, sizeof chance - 1);
    const int64_t step = FIRST_WAIT_MS << (tries < LONGEST_DOUBLING ? tries : LONGEST_DOUBLING);
    const int64_t wait = (least_ms > 0 ? least_ms : 0) + step / 2 + strtol(chance, NULL, 16) % (step / 2);
    return interrupt_sleep_ms(wait) ? 0 : error_set(err, ECANCELED, "interrupted");
}

static int send_request(enum api_method method, const struct http_request *request, struct http_response *out,
                        struct error *err)
{
    struct http_client *client = http_client_new();
    const int status = (method == API_GET    ? http_get
                        : method == API_POST ? http_post
                                             : http_delete)(client, request, out, err);
    http_client_free(client);
    return status;
}

static int try_once(const struct proxy *proxy, const struct rest_call *call, const char *url, int64_t *retry_after,
                    struct error *err)
{
    scoped(buffer) struct buffer body = { 0 };
    if (call->body)
        json_write(&body, call->body);
    struct http_stream plain = { .deadline = clock_ms() + (call->patience_ms ? CALL_PATIENCE_MS : GRACE_MS),
                                 .cancel_fd = -1,
                                 .grace_ms = call->must_finish ? GRACE_MS : 0 };
    const struct http_request request = { .url = url,
                                          .headers = (const char *[]){ "Content-Type: application/json", NULL },
                                          .body = span_of_buffer(&body),
                                          .body_limit = REPLY_LIMIT,
                                          .path.socket = proxy->socket,
                                          .stream = call->stream ? call->stream : &plain };
    scoped(http_response) struct http_response response = { 0 };
    const int status = send_request(call->method, &request, &response, err);
    if (status == -EHOSTUNREACH)
        return error_set(err, EAGAIN, "'" KUBECTL " proxy' has ended");
    if (status == -EIO || status == -ESTALE || status == -ETIME)
        return error_set(err, EAGAIN, "the cluster's API gave no answer");
    if (status < 0)
        return status;
    *retry_after = http_response_retry_after(&response);
    if (response.status >= HTTP_FAULT && response.body.length == 0) {
        scoped(heap) char *words = proxy_last_words(proxy);
        return rest_refusal(response.status, span_of(words), err);
    }
    if (response.status >= HTTP_FIRST_FAILURE)
        return rest_refusal(response.status, span_of_buffer(&response.body), err);
    if (call->reply && json_parse(span_of_buffer(&response.body), call->reply, err) < 0)
        return error_set(err, EIO, "what answers is no Kubernetes API");
    return 0;
}

int rest_call(const struct proxy *proxy, struct rest_call call, struct error *err, const char *path, ...)
{
    scoped(buffer) struct buffer url = { 0 };
    va_list arguments;
    va_start(arguments, path);
    scoped(heap) char *filled = must_vformat(path, arguments);
    va_end(arguments);
    buffer_printf(&url, "http://localhost%s", filled);
    const int64_t deadline = clock_ms() + call.patience_ms;
    for (unsigned tries = 0;; tries++) {
        int64_t retry_after = 0;
        const int status = try_once(proxy, &call, url.data, &retry_after, err);
        if (!rest_may_pass(status, tries) || !call.patience_ms || clock_ms() + retry_after >= deadline)
            return status;
        if (rest_back_off(tries, retry_after, err) < 0)
            return error_status(err);
    }
}
