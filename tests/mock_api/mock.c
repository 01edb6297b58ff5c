#include "tests/mock_api/mock.h"

#include "tests/mock_api/dialect.h"
#include "tests/mock_api/server.h"

#include <pthread.h>
#include <string.h>

enum { BODY_LIMIT = 32 << 20 };

struct mock {
    struct server *server;
    char *url;
    struct script script;

    pthread_mutex_t lock; /* over the rest */
    bool key_is_optional;
    int *faults_given; /* by step */
    /* Arrays that only grow, so that what a test has been handed stays valid. */
    json_t *bodies, *heads, *rejections;
    json_t *result_lists; /* one for each valid request */
};

static const struct dialect *find_dialect(const char *head)
{
    static const struct dialect *const dialects[] = { &openai_dialect, &anthropic_dialect };
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_starts_with(head, dialects[i]->request_line) && strchr(" ?", head[strlen(dialects[i]->request_line)]))
            return dialects[i];
    return NULL;
}

/* Returns the body of a request that is JSON, valid or not. */
static json_t *review_request(struct review *review, const struct dialect *dialect,
                              const struct server_request *request, bool key_is_optional)
{
    if (!dialect->check_headers(review, request->head, key_is_optional))
        return NULL;
    if (request->body.length > BODY_LIMIT) {
        review_reject(review, 413, "Request exceeds the maximum allowed number of bytes.");
        return NULL;
    }
    json_error_t fault;
    json_t *body =
        json_loadb(request->body.data, request->body.length, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &fault);
    if (!span_equal(server_header(request->head, "Content-Type"), span_of("application/json")))
        review_reject(review, 400, "The content type must be application/json.");
    else if (!body)
        review_reject(review, 400, "The request body is not valid JSON: %s", fault.text);
    else if (has_string(body, "model", MOCK_UNKNOWN_MODEL))
        review_reject(review, 404, "The model `" MOCK_UNKNOWN_MODEL "` does not exist.");
    else if (dialect->check_body(review, body) && json_array_size(json_object_get(body, "messages")) == 0)
        review_reject(review, 400, "messages: at least one message is required");
    return body;
}

static void give_fault(const struct mock_fault *fault, const struct dialect *dialect, struct server_response *response)
{
    response->status = fault->status;
    response->headers = fault->headers ? fault->headers : "retry-after-ms: 1\r\n";
    if (fault->body)
        buffer_puts(&response->body, fault->body);
    else
        dialect->write_error(&response->body, fault->status, NULL, "The mock failed, as scripted.");
}

static void play(struct mock *mock, const struct dialect *dialect, size_t turn, const char *model,
                 struct server_response *response)
{
    size_t index = script_index(&mock->script, turn);
    const struct mock_step *step = &mock->script.steps[index];
    scoped(heap) char *served = must_format("%s-mock", model);
    response->delay_ms = step->delay_ms;
    response->status = step->end == MOCK_BLOCKED || step->end == MOCK_CONTEXT_FULL ? 400 : 200;
    if (step->fault.status != 0 && (step->fault.times == 0 || mock->faults_given[index]++ < step->fault.times))
        give_fault(&step->fault, dialect, response);
    else if (step->end == MOCK_BLOCKED)
        dialect->write_error(&response->body, 400, "invalid_prompt", dialect->blocked_message);
    else if (step->end == MOCK_CONTEXT_FULL)
        dialect->write_error(&response->body, 400, "context_length_exceeded", dialect->context_full_message);
    else if (step->raw_body)
        give_fault(&(struct mock_fault){ .status = 200, .body = step->raw_body }, dialect, response);
    else
        dialect->write_reply(&response->body, step, turn, served);
}

static void handle(void *context, const struct server_request *request, struct server_response *response)
{
    struct mock *mock = context;
    scoped(json) json_t *seen_ids = json_object();
    scoped(json) json_t *awaited = json_object();
    struct review review = { &mock->script, .seen_ids = seen_ids, .awaited = awaited, .results = json_array() };
    const struct dialect *dialect = find_dialect(request->head);

    pthread_mutex_lock(&mock->lock);
    json_array_append_new(mock->heads, json_string_nocheck(request->head));
    json_array_append_new(mock->bodies, json_stringn_nocheck(request->body.data, request->body.length));
    json_t *body = dialect ? review_request(&review, dialect, request, mock->key_is_optional) : NULL;
    if (!dialect) {
        dialect = &openai_dialect;
        review_reject(&review, 404, "Invalid URL (%.*s)", (int)strcspn(request->head, "\r"), request->head);
    }
    if (review.status == 0) {
        json_array_append(mock->result_lists, review.results);
        play(mock, dialect, review.turns, json_get_string(body, "model"), response);
    } else {
        json_array_append_new(mock->rejections, json_string_nocheck(review.reason));
        response->status = review.status;
        dialect->write_error(&response->body, review.status, body && review.status == 404 ? "model_not_found" : NULL,
                             review.reason);
    }
    json_decref(review.results);
    json_decref(body);
    pthread_mutex_unlock(&mock->lock);
}

struct mock *mock_start(const struct mock_step *steps, size_t count)
{
    struct mock *mock = must_calloc(1, sizeof *mock);
    *mock = (struct mock){
        .script = { memcpy(must_calloc(count, sizeof *steps), steps, count * sizeof *steps), count },
        .faults_given = must_calloc(count, sizeof(int)),
        .bodies = json_array(),
        .heads = json_array(),
        .rejections = json_array(),
        .result_lists = json_array(),
    };
    pthread_mutex_init(&mock->lock, NULL);
    mock->server = server_start(handle, mock);
    mock->url = must_format("http://127.0.0.1:%d/v1", server_port(mock->server));
    return mock;
}

void mock_stop(struct mock *mock)
{
    if (!mock)
        return;
    server_stop(mock->server);
    json_t *lists[] = { mock->bodies, mock->heads, mock->rejections, mock->result_lists };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_decref(lists[i]);
    pthread_mutex_destroy(&mock->lock);
    free(mock->faults_given);
    free(mock->script.steps);
    free(mock->url);
    free(mock);
}

void mock_allow_no_key(struct mock *mock)
{
    pthread_mutex_lock(&mock->lock);
    mock->key_is_optional = true;
    pthread_mutex_unlock(&mock->lock);
}

const char *mock_url(const struct mock *mock)
{
    return mock->url;
}

static size_t size_of(struct mock *mock, const json_t *list)
{
    pthread_mutex_lock(&mock->lock);
    size_t size = json_array_size(list);
    pthread_mutex_unlock(&mock->lock);
    return size;
}

static const json_t *item_of(struct mock *mock, const json_t *list, size_t index)
{
    pthread_mutex_lock(&mock->lock);
    const json_t *item = json_array_get(list, index);
    pthread_mutex_unlock(&mock->lock);
    return item;
}

size_t mock_rejection_count(struct mock *mock)
{
    return size_of(mock, mock->rejections);
}

const char *mock_last_rejection(struct mock *mock)
{
    const json_t *last = item_of(mock, mock->rejections, mock_rejection_count(mock) - 1);
    return last ? json_string_value(last) : "";
}

size_t mock_connection_count(struct mock *mock)
{
    return server_connection_count(mock->server);
}

size_t mock_request_count(struct mock *mock)
{
    return size_of(mock, mock->bodies);
}

const char *mock_request(struct mock *mock, size_t index)
{
    return json_string_value(item_of(mock, mock->bodies, index));
}

const char *mock_request_head(struct mock *mock, size_t index)
{
    return json_string_value(item_of(mock, mock->heads, index));
}

const char *mock_tool_result(struct mock *mock, size_t index)
{
    const json_t *latest = item_of(mock, mock->result_lists, size_of(mock, mock->result_lists) - 1);
    return json_string_value(json_array_get(latest, index));
}
