#include "base/http.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"

#include <arpa/inet.h>
#include <curl/curl.h>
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
    struct http_response response;
    size_t body_limit;
    bool too_large;
    char fault[CURL_ERROR_SIZE];
};

static void url_drop(CURLU **url)
{
    curl_url_cleanup(*url);
}

static void header_list_drop(struct curl_slist **list)
{
    curl_slist_free_all(*list);
}

static bool has_control(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7F)
            return true;
    return false;
}

/* The caller frees it. NULL if the URL lacks that part. */
static char *url_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, 0);
    char *copy = must_strdup(part);
    curl_free(part);
    return copy;
}

static int url_set(CURLU *url, const char *text, struct error *err)
{
    if (has_control(text) || strchr(text, ' '))
        return error_set(err, EINVAL, "the URL holds a space or a control character");
    if (strncasecmp(text, "http://", strlen("http://")) != 0 && strncasecmp(text, "https://", strlen("https://")) != 0)
        return error_set(err, EINVAL, "the URL must start with http:// or https://");
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, CURLU_DISALLOW_USER);
    if (code == CURLUE_USER_NOT_ALLOWED)
        return error_set(err, EINVAL, "the URL must not hold a user or a password");
    if (code != CURLUE_OK)
        return error_set(err, EINVAL, "the URL has no valid host and port");
    return 0;
}

int http_url_parse(const char *text, struct http_url *out, struct error *err)
{
    scoped(url) CURLU *url = must_have(curl_url());
    if (url_set(url, text, err) < 0)
        return error_status(err);
    scoped(heap) char *scheme = url_part(url, CURLUPART_SCHEME);
    scoped(heap) char *host = url_part(url, CURLUPART_HOST);
    scoped(heap) char *port = url_part(url, CURLUPART_PORT);
    *out = (struct http_url){
        .origin = must_format("%s://%s%s%s", scheme, host, port ? ":" : "", port ? port : ""),
        .path = must_have(url_part(url, CURLUPART_PATH)),
        .query = url_part(url, CURLUPART_QUERY),
    };
    return 0;
}

void http_url_drop(struct http_url *url)
{
    free(url->origin);
    free(url->path);
    free(url->query);
}

static bool is_loopback(CURLU *url)
{
    scoped(heap) char *host = must_have(url_part(url, CURLUPART_HOST));
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || text_equal(host, "[::1]");
}

static void do_nothing(int number)
{
    (void)number;
}

static void start_library(void)
{
    must_have(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? "" : NULL);
    /* TLS libraries can write to a closed socket. Unlike SIG_IGN, a handler is not inherited across exec. */
    struct sigaction before;
    if (sigaction(SIGPIPE, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART }, NULL);
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)context, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static size_t receive_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    transfer->too_large = transfer->response.body.length + size * count > transfer->body_limit;
    if (transfer->too_large)
        return 0;
    buffer_append(&transfer->response.body, bytes, size * count);
    return size * count;
}

/* Keeps each line trimmed, with a NUL after it. */
static size_t receive_header(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct buffer *headers = &transfer->response.headers;
    transfer->too_large = headers->length + size * count > HEADERS_LIMIT;
    if (transfer->too_large)
        return 0;
    struct span line = span_trim((struct span){ bytes, size * count });
    buffer_append(headers, line.data, line.length);
    buffer_putc(headers, '\0');
    return size * count;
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

static void set_options(CURL *easy, struct span body, struct transfer *transfer)
{
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "picket/" PICKET_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L); /* a model may think in silence for longer than a NAT waits */
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* giving up does not wait for a name look-up */
#endif
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.length);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body.length > 0 ? body.data : "");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->fault);
}

static int describe_result(CURLcode code, const struct transfer *transfer, struct error *err)
{
    if (transfer->too_large)
        return error_set(err, EFBIG, "the response is too large; the limit is %s",
                         units_size((int64_t)transfer->body_limit).text);
    const char *cause = transfer->fault[0] ? transfer->fault : curl_easy_strerror(code);
    switch (code) {
    case CURLE_OK:
        return 0;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT: /* only connecting has a timeout of libcurl's */
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_set(err, EHOSTUNREACH, "%s", cause);
    default:
        return error_set(err, EIO, "%s", cause);
    }
}

static int wait_for_result(CURLM *multi, int64_t deadline, const struct transfer *transfer, struct error *err)
{
    CURLMcode code = CURLM_OK;
    while (code == CURLM_OK) {
        if (interrupt_requested())
            return error_set(err, ECANCELED, "interrupted");
        int count = 0;
        if ((code = curl_multi_perform(multi, &count)) != CURLM_OK)
            break;
        const CURLMsg *message = curl_multi_info_read(multi, &count);
        if (message)
            return describe_result(message->data.result, transfer, err);
        if (clock_ms() >= deadline)
            return error_set(err, ETIME, "no response came in time");
        struct curl_waitfd interruption = { .fd = interrupt_fd(), .events = CURL_WAIT_POLLIN };
        code = curl_multi_poll(multi, &interruption, interruption.fd >= 0, clock_timeout_until(deadline), NULL);
    }
    return error_set(err, EIO, "%s", curl_multi_strerror(code));
}

int http_post(struct http_client *client, const struct http_request *request, struct http_response *out,
              struct error *err)
{
    scoped(url) CURLU *url = must_have(curl_url());
    if (url_set(url, request->url, err) < 0)
        return error_status(err);
    /* Without this, libcurl waits for leave to send a large body. */
    scoped(header_list) struct curl_slist *headers = must_have(curl_slist_append(NULL, "Expect:"));
    for (const char *const *header = request->headers; header && *header; header++) {
        if (has_control(*header))
            return error_set(err, EINVAL, "a header holds a control character");
        headers = must_have(curl_slist_append(headers, *header));
    }

    struct transfer transfer = { .body_limit = request->body_limit };
    set_options(client->easy, request->body, &transfer);
    curl_easy_setopt(client->easy, CURLOPT_URL, request->url);
    curl_easy_setopt(client->easy, CURLOPT_HTTPHEADER, headers);
    if (is_loopback(url))
        curl_easy_setopt(client->easy, CURLOPT_PROXY, ""); /* a proxy's loopback is not ours */

    must_have(curl_multi_add_handle(client->multi, client->easy) == CURLM_OK ? client : NULL);
    int result = wait_for_result(client->multi, request->deadline, &transfer, err);
    long status = 0;
    curl_easy_getinfo(client->easy, CURLINFO_RESPONSE_CODE, &status);
    transfer.response.status = (int)status;
    curl_multi_remove_handle(client->multi, client->easy);
    curl_easy_reset(client->easy);

    if (result < 0)
        http_response_drop(&transfer.response);
    else
        *out = transfer.response;
    return result;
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
