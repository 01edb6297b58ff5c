#include "base/http.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/trust.h"
#include "base/units.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

enum { CONNECT_TIMEOUT_MS = 10000, HEADERS_LIMIT = 256 << 10 };

struct http_client {
    CURLM *multi; /* owns the connection, and can wait for an interruption too */
    CURL *easy;
};

struct transfer {
    CURL *easy;
    struct http_response response;
    struct http_stream *stream;
    size_t body_limit;
    int socket; /* the last that was opened for it */
    bool is_handed_over;
    int starts;           /* how often libcurl was about to send the request */
    struct error refusal; /* why we ended it; its code is 0 unless we did */
    char fault[CURL_ERROR_SIZE];
};

static void header_list_drop(struct curl_slist **list)
{
    curl_slist_free_all(*list);
}

static void start_library(void)
{
    must_have(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? "" : NULL);
    signal_disarm(SIGPIPE); /* TLS libraries can write to a closed socket */
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    struct transfer *transfer = context;
    return transfer->socket = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* When a kept connection dies, libcurl sends the request again by itself. The caller must know of each that goes. */
static int before_sending(void *context, char *server, char *client, int server_port, int client_port) // NOLINT
{
    (void)server, (void)client, (void)server_port, (void)client_port;
    struct transfer *transfer = context;
    return ++transfer->starts == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static int read_status(CURL *easy, CURLINFO which)
{
    long status = 0;
    curl_easy_getinfo(easy, which, &status);
    return (int)status;
}

static bool fits(struct transfer *transfer, size_t size, size_t limit)
{
    if (size > limit)
        error_describe(&transfer->refusal, EFBIG, "the response is too large; the limit is %s",
                       units_size((int64_t)limit).text);
    return size <= limit;
}

static size_t receive_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct http_stream *stream = transfer->stream;
    struct span piece = { bytes, size * count };
    if (stream->receive) {
        struct error err;
        stream->status = read_status(transfer->easy, CURLINFO_RESPONSE_CODE);
        if (stream->receive(stream, piece, &err) == 0)
            return piece.length;
        transfer->refusal = err;
        return 0;
    }
    if (!fits(transfer, transfer->response.body.length + piece.length, transfer->body_limit))
        return 0;
    buffer_append(&transfer->response.body, piece.data, piece.length);
    return piece.length;
}

static bool hand_over(struct transfer *transfer)
{
    enum { SWITCHING = 101, OK = 200 };
    int status = read_status(transfer->easy, CURLINFO_RESPONSE_CODE);
    if (!transfer->stream->connection || (status != SWITCHING && status != OK))
        return false;
    *transfer->stream->connection = fcntl(transfer->socket, F_DUPFD_CLOEXEC, 0);
    transfer->is_handed_over = *transfer->stream->connection >= 0;
    if (!transfer->is_handed_over)
        error_describe_errno(&transfer->refusal, "keep the connection");
    return true;
}

/* Keeps each line trimmed, with a NUL after it. */
static size_t receive_header(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct buffer *headers = &transfer->response.headers;
    if (!fits(transfer, headers->length + size * count, HEADERS_LIMIT))
        return 0;
    struct span line = span_trim((struct span){ bytes, size * count });
    buffer_append(headers, line.data, line.length);
    buffer_putc(headers, '\0');
    return line.length == 0 && hand_over(transfer) ? 0 : size * count;
}

struct http_client *http_client_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    struct http_client *client = must_calloc(1, sizeof *client);
    client->multi = must_have(curl_multi_init());
    client->easy = must_have(curl_easy_init());
    return client;
}

void http_client_free(struct http_client *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    free(client);
}

static void set_options(CURL *easy, struct transfer *transfer)
{
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "picket/" PICKET_VERSION);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L); /* a model may think in silence for longer than a NAT waits */
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* giving up does not wait for a name look-up */
#endif
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->fault);
}

static void set_post(CURL *easy, struct span body)
{
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.length);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body.length > 0 ? body.data : "");
}

static CURLcode apply_trust(CURL *easy, void *tls_context, void *trust)
{
    (void)easy;
    return trust_apply(trust, tls_context) == 0 ? CURLE_OK : CURLE_OUT_OF_MEMORY;
}

/* For the server, and for a proxy that speaks TLS. */
static void set_certificates(CURL *easy, const struct http_path *path, const struct http_url *url)
{
    struct trust *shared = text_starts_with(url->origin, "https:") ? trust_find(path->ca_file, path->ca_folder) : NULL;
    if (shared) {
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, apply_trust);
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, shared);
    }
    if (shared || path->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, shared ? NULL : path->ca_file);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, shared ? NULL : path->ca_file);
    }
    if (shared || path->ca_folder) {
        curl_easy_setopt(easy, CURLOPT_CAPATH, shared ? NULL : path->ca_folder);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, shared ? NULL : path->ca_folder);
    }
}

static void set_path(CURL *easy, const struct http_path *path, const struct http_url *url)
{
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, path->socket);
    if (path->proxy) {
        curl_easy_setopt(easy, CURLOPT_PROXY, path->proxy);
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    } else if (http_url_is_loopback(url)) {
        curl_easy_setopt(easy, CURLOPT_PROXY, ""); /* a proxy's loopback is not ours */
    }
    set_certificates(easy, path, url);
}

static int describe_result(CURL *easy, CURLcode code, const struct transfer *transfer, struct error *err)
{
    if (code == CURLE_OK || transfer->is_handed_over)
        return 0;
    if (transfer->refusal.code != 0) {
        *err = transfer->refusal;
        return error_status(err);
    }
    if (transfer->starts > 1 || (transfer->starts > 0 && code == CURLE_COULDNT_CONNECT))
        return error_set(err, ESTALE, "the server closed the connection without a response");
    if (read_status(easy, CURLINFO_HTTP_CONNECTCODE) == HTTP_PROXY_WANTS_LOGIN)
        return error_set(err, EPERM, "HTTP %d from the proxy", HTTP_PROXY_WANTS_LOGIN);
    const char *cause = transfer->fault[0] ? transfer->fault : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_set(err, EKEYREJECTED, "%s", cause);
    return error_set(err, transfer->starts == 0 ? EHOSTUNREACH : EIO, "%s", cause);
}

static int wait_for_result(const struct http_client *client, const struct transfer *transfer, struct error *err)
{
    const struct http_stream *stream = transfer->stream;
    struct curl_waitfd ends[] = { { interrupt_fd(), CURL_WAIT_POLLIN, 0 }, { stream->cancel_fd, CURL_WAIT_POLLIN, 0 } };
    CURLMcode code = CURLM_OK;
    int64_t grace_until = INT64_MAX;
    while (code == CURLM_OK) {
        if (grace_until == INT64_MAX && interrupt_requested()) {
            grace_until = clock_ms() + stream->grace_ms;
            ends[0].fd = -1;
        }
        if (clock_ms() >= grace_until || ends[1].revents)
            return error_set(err, ECANCELED, "interrupted");
        int count = 0;
        if ((code = curl_multi_perform(client->multi, &count)) != CURLM_OK)
            break;
        const CURLMsg *message = curl_multi_info_read(client->multi, &count);
        if (message)
            return describe_result(client->easy, message->data.result, transfer, err);
        int64_t deadline = transfer->starts > 0 ? stream->deadline : INT64_MAX; /* connecting has its own timeout */
        if (clock_ms() >= deadline)
            return error_set(err, ETIME, "no response came in time");
        int timeout = clock_timeout_until(grace_until < deadline ? grace_until : deadline);
        code = curl_multi_poll(client->multi, ends, COUNT_OF(ends), timeout, NULL);
    }
    return error_set(err, EIO, "%s", curl_multi_strerror(code));
}

static int exchange(struct http_client *client, const struct http_request *request, const char *method,
                    struct http_response *out, struct error *err)
{
    scoped(http_url) struct http_url url = { 0 };
    if (http_url_parse(request->url, &url, err) < 0)
        return error_status(err);
    /* Without this, libcurl waits for leave to send a large body. */
    scoped(header_list) struct curl_slist *headers = must_have(curl_slist_append(NULL, "Expect:"));
    for (const char *const *header = request->headers; header && *header; header++) {
        if (http_has_control(*header))
            return error_set(err, EINVAL, "a header holds a control character");
        headers = must_have(curl_slist_append(headers, *header));
    }

    struct http_stream whole = { .deadline = request->deadline, .cancel_fd = -1 };
    struct transfer transfer = { .easy = client->easy,
                                 .stream = request->stream ? request->stream : &whole,
                                 .body_limit = request->body_limit };
    set_options(client->easy, &transfer);
    if (text_equal(method, "POST"))
        set_post(client->easy, request->body);
    else
        curl_easy_setopt(client->easy, CURLOPT_CUSTOMREQUEST, method);
    set_path(client->easy, &request->path, &url);
    curl_easy_setopt(client->easy, CURLOPT_URL, request->url);
    curl_easy_setopt(client->easy, CURLOPT_HTTPHEADER, headers);

    must_have(curl_multi_add_handle(client->multi, client->easy) == CURLM_OK ? client : NULL);
    int result = wait_for_result(client, &transfer, err);
    transfer.stream->status = transfer.response.status = read_status(client->easy, CURLINFO_RESPONSE_CODE);
    transfer.stream->was_sent = transfer.starts > 0;
    curl_multi_remove_handle(client->multi, client->easy);
    curl_easy_reset(client->easy);

    if (result < 0)
        http_response_drop(&transfer.response);
    else
        *out = transfer.response;
    return result;
}

int http_post(struct http_client *client, const struct http_request *request, struct http_response *out,
              struct error *err)
{
    return exchange(client, request, "POST", out, err);
}

int http_get(struct http_client *client, const struct http_request *request, struct http_response *out,
             struct error *err)
{
    return exchange(client, request, "GET", out, err);
}

int http_delete(struct http_client *client, const struct http_request *request, struct http_response *out,
                struct error *err)
{
    return exchange(client, request, "DELETE", out, err);
}

const char *http_response_header(const struct http_response *response, const char *name)
{
    size_t length = strlen(name);
    const char *line = buffer_text(&response->headers);
    for (const char *end = line + response->headers.length; line < end; line += strlen(line) + 1)
        if (strncasecmp(line, name, length) == 0 && line[length] == ':')
            return span_trim(span_of(line + length + 1)).data;
    return NULL;
}

static int64_t parse_wait(const char *text, double unit_ms)
{
    double number = 0;
    struct error ignored;
    if (!text || units_parse_number(text, &number, &ignored) < 0 || number < 0)
        return -1;
    return (int64_t)ceil(fmin(number * unit_ms, INT32_MAX));
}

int64_t http_response_retry_after(const struct http_response *response)
{
    int64_t wait = parse_wait(http_response_header(response, "retry-after-ms"), 1);
    const char *text = http_response_header(response, "retry-after");
    if (wait >= 0 || !text || (wait = parse_wait(text, 1000)) >= 0)
        return wait;
    time_t left = curl_getdate(text, NULL) - time(NULL); /* a bad date is -1, so it lies in the past */
    return left > 0 ? (int64_t)left * 1000 : -1;
}

void http_response_drop(struct http_response *response)
{
    buffer_drop(&response->headers);
    buffer_drop(&response->body);
}
