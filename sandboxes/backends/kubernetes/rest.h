/* The cluster's API, through the proxy. Any number of threads may call at once. */
#pragma once

#include "base/http.h"
#include "sandboxes/backends/container/api.h"
#include "sandboxes/backends/kubernetes/proxy.h"

#define PODS_PATH "/api/v1/namespaces/%s/pods"

struct rest_call {
    enum api_method method;
    const json_t *body;
    json_t **reply;
    int64_t patience_ms;        /* for an API that is throttling or down; with 0 there is one try */
    bool must_finish;           /* an interruption gives it a moment, or a Pod would be left */
    struct http_stream *stream; /* for a watch, in place of `reply` */
};

/* Fails as rest_refusal does. */
PRINTF_LIKE(4)
int rest_call(const struct proxy *proxy, struct rest_call call, struct error *err, const char *path, ...);
/* In the cluster's own words: -ENOENT for 404, -EEXIST for a name that is taken, -EDQUOT for a quota that is used up,
 * -EKEYEXPIRED for a login that is refused, -EPERM for Pod Security, -EACCES for any other denial, -EAGAIN for what may
 * pass, and otherwise -EIO. */
int rest_refusal(int status, struct span body, struct error *err);
/* Is that failure worth another try, after so many earlier ones? */
bool rest_may_pass(int status, unsigned tries);
/* Sleeps for longer with each try, and by chance, so that many trials do not come back at once. */
int rest_back_off(unsigned tries, int64_t least_ms, struct error *err);
/* The member at the end of a path such as "status.phase", or NULL. */
json_t *json_at(const json_t *object, const char *path);
/* The first object in the list whose `key` is that text, or NULL. */
const json_t *json_find(const json_t *list, const char *key, const char *value);

static inline const char *json_text_at(const json_t *object, const char *path)
{
    return json_string_value(json_at(object, path));
}
