/* What has been said through a gateway. Clients send their whole history each time, and may trim it, rewrite it or keep
 * several, so a message is known by its content and not by its place. */
#pragma once

#include "base/hash.h"
#include "harness/gateway/dialects/dialect.h"
#include "harness/gateway/gateway.h"

enum { MOST_MESSAGES = 100000 }; /* that differ */

struct ledger {
    json_t *seen;     /* each message's mark, and the most times that one request has held it */
    json_t *calls;    /* the ids of the calls that were delivered, and whether each has had a result */
    json_t *words;    /* a set: the marks of the replies' texts */
    json_t *unechoed; /* each reply's mark, and how many such were delivered and have not come back */
    size_t last_count;
    struct digest last_chain; /* of the latest request */
};

/* A request's history, against the ledger. It borrows the history. */
struct reading {
    struct digest *marks;  /* of each message */
    struct digest *chains; /* of each message together with all before it */
    struct news *news;
    size_t *places; /* where each of the news is in the history */
    size_t news_count;
    struct buffer *texts; /* that had to be written for the news */
    size_t text_count;
};

struct ledger ledger_start(void);
void ledger_drop(struct ledger *ledger);

/* Returns false, with no news and the ledger as it was, if it would hold too many messages. */
bool ledger_read(struct ledger *ledger, const struct history *history, struct reading *out);
void reading_drop(struct reading *reading);
/* Notes a reply that the client is given, and returns the mark that it will have in a history. */
struct digest ledger_add_reply(struct ledger *ledger, const struct reply *reply);
