/* What an API's error means. Vendors agree on little, so this goes by status, code and wording together. */
#pragma once

#include "base/http.h"
#include "base/json.h"

enum failure_kind {
    FAILURE_PASSING,    /* the same request may yet succeed */
    FAILURE_OF_REQUEST, /* it will not, though another may */
    FAILURE_OF_SETUP,   /* it did not get to the model: a wrong URL, a firewall, a bad chat template */
    FAILURE_OF_MODEL,   /* no request will succeed */
    FAILURE_OF_STREAM,  /* the server will not stream, though it may answer the same request unstreamed */
    FAILURE_OF_CACHING, /* the same, without `cache_control` */
    FAILURE_REFUSAL,    /* by a policy filter */
    FAILURE_CONTEXT_FULL,
    FAILURE_GARBLED, /* the server could not parse what the model wrote, and the words quote that if it did */
};

struct failure {
    enum failure_kind kind;
    struct span words;      /* the server's own, borrowed from the response or its body */
    bool is_rate_limit;     /* a passing fault that fewer requests would cure */
    int64_t retry_after_ms; /* the wait that the body asks for, or -1; the headers are the caller's to read */
    const char *advice;     /* for the operator, where the server's words do not say what to do; or NULL */
    const char *telling;    /* the part of the words that the kind was told by; or NULL */
};

/* The error that a body or an event holds, as an object or a string; or NULL. */
const json_t *failure_find(const json_t *body);
/* `body` is the response's JSON, or NULL if it is not JSON. Returns false if the response tells of no failure. */
bool failure_read(const struct http_response *response, const json_t *body, struct failure *out);
/* Is this a status with which an API refuses what a request holds, within a stream or before one? */
bool failure_may_be_of_content(int status);
/* For a request by an outside agent, which must not be able to stop the model by having its own words quoted. */
void failure_doubt(struct failure *failure, const char *request);
