/* What an outside agent has in place of its model's API. It serves HTTP on threads of its own, and hands the requests
 * for a reply to its owner one at a time. All that a client sends is untrusted. */
#pragma once

#include "harness/models/model.h"

struct gateway;

/* Borrows the model, which is one behind an API. */
int gateway_open(struct model *model, struct gateway **out, struct error *err);
/* The same with other caps, for tests. */
struct server_limits;
int gateway_open_limited(struct model *model, const struct server_limits *limits, struct gateway **out,
                         struct error *err);
/* Closes every connection. No exchange may be left. Accepts NULL. */
void gateway_close(struct gateway *gateway);
/* Takes over a connected socket. Any thread may call it. */
void gateway_serve(struct gateway *gateway, int fd);
/* The name by which clients should ask for the model. */
const char *gateway_model_name(const struct model *model);
/* Has the latest delivered reply reached a client, at once or at a retry? */
bool gateway_reply_was_heard(const struct gateway *gateway);

/* One request, from its arrival to its response. */
struct exchange;

/* Readable while an exchange may be waiting. */
int gateway_fd(const struct gateway *gateway);
/* Never waits; NULL if there is none, or if the gateway has dealt with it alone: a retry whose reply it still had, or a
 * request whose client has gone. Free it before taking the next. */
struct exchange *gateway_take(struct gateway *gateway);
/* A client that has had no response gets an error that it will not retry. Accepts NULL. */
void exchange_free(struct exchange *exchange);

enum gateway_refusal { REFUSED_MALFORMED, REFUSED_MODEL, REFUSED_PROVIDER_TOOL, REFUSED_UNSUPPORTED };

/* Why the gateway has already turned it down, or NULL. Nothing else can be asked of such an exchange. */
const char *exchange_refusal(const struct exchange *exchange, enum gateway_refusal *kind);

/* A message of the request's history that no earlier request held, and that is not one of the gateway's own replies. */
struct news {
    const char *role; /* system, user or tool; or assistant, for words that the client put in the model's mouth */
    struct span text;
    const char *call_id; /* of a tool's result, as in the reply that made the call; or NULL */
    bool failed;
    bool is_rewritten; /* that call has had a result, in other words: the client has shortened it, say */
};

size_t exchange_news(const struct exchange *exchange, const struct news **out);
bool exchange_offers_tools(const struct exchange *exchange);
/* It offers none, and nor did the request for the last reply in its history. */
bool exchange_goes_on_without_tools(const struct exchange *exchange);
/* The model reads `text` in place of that message, in this request and in every later one. The assistant's
 * words cannot be replaced. */
void exchange_replace(struct exchange *exchange, size_t index, struct span text);

/* Asks the model, and fails as conversation_next does. The client hears nothing yet. Returns 1 with a reply, and 0 if
 * the API refused the request as the client had made it; `err` then says why, and the client has been told. The ids of
 * a reply's calls are unique within the gateway. */
int exchange_ask(struct exchange *exchange, struct meter meter, int64_t deadline, struct reply *out, struct error *err);
/* Keeps the latest reply from the client. The model is told `results`, one for each call, or a single one as the user
 * if there was no call; later requests remind it of both. Then ask again. */
void exchange_withhold(struct exchange *exchange, const struct span *results, size_t count);
/* Sends the latest reply, streamed if the client asked for that. Returns false if the client had gone; the
 * reply is then kept for its retry. A full context, or a filter's refusal of the request, is sent as an error. */
bool exchange_deliver(struct exchange *exchange);

static inline void exchange_drop(struct exchange **exchange)
{
    exchange_free(*exchange);
}
