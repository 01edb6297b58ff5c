/* A model, and a conversation with it. Wire protocols and scripted stand-ins all sit behind this. */
#pragma once

#include "base/given.h"
#include "base/json.h"
#include "base/usage.h"

#include <stdint.h>

struct model_options {
    const char *base_url;        /* or NULL for the vendor's variable, and then its default */
    const char *const *settings; /* "KEY=VALUE", added to each request; VALUE is JSON, or else text */
    size_t setting_count;
    const char *id;             /* "PROVIDER/NAME", where the model's name is an alias */
    const char *key_variable;   /* in place of the vendor's */
    const char *const *headers; /* "Name: value"; a value may be a secret */
    size_t header_count;
    const char *proxy;   /* a URL, in place of the usual variables */
    const char *ca_file; /* the certificates to trust */
    bool unstreamed;
    bool reads_whole_prompts;    /* the operator vouches for its server */
    bool may_lack_key;           /* it is opened only to be described */
    int64_t stall_timeout_ms;    /* how long a stream may be silent; 0 for the default */
    int64_t patience_ms;         /* how long an outage is waited out; 0 for the default */
    int64_t concurrency;         /* the most requests at a time; 0 for no bound but the endpoint's own */
    int64_t context_tokens;      /* 0 if unknown */
    const struct prices *prices; /* or NULL */
    /* Tells the operator, in a sentence, of an outage or the like. It is called on any thread, and may be NULL. */
    void (*notify)(const char *text);
};

/* Shared by the threads of a run. */
struct model;

/* `name` is "PROVIDER/NAME" or an alias, and the options are copied. Fails, without touching the network, on what the
 * operator must mend: an unknown provider, a missing key, a bad URL or setting. Call it before starting threads. */
int model_open(const char *name, const struct model_options *options, struct model **out, struct error *err);
/* The model `human`, which holds no conversation. `person` is a label in valid UTF-8, or NULL. */
NEVER_NULL struct model *model_open_human(const char *person);
bool model_is_human(const struct model *model);
void model_free(struct model *model); /* accepts NULL */

const char *model_name(const struct model *model);
const char *model_id(const struct model *model); /* PROVIDER/NAME, also for an alias */
/* What shapes its replies, as JSON with sorted keys. Never holds a key. */
const char *model_settings(const struct model *model);
/* NAME for scripted/NAME, and NULL for a real model. */
const char *model_script_name(const struct model *model);
/* Where its requests go, without a query or a key; NULL for a scripted model. */
const char *model_url(const struct model *model);
/* Will its replies have a cost: from its prices, or because its API states one? */
bool model_is_priced(const struct model *model);
int64_t model_context_tokens(const struct model *model); /* 0 if unknown */

struct key_status {
    const char *source; /* the variable or header that holds the key, or the variable that should; NULL if scripted */
    bool is_set, is_missing; /* neither, for a server that may need none */
};

struct key_status model_key(const struct model *model);
bool model_is_hosted(const struct model *model); /* by its vendor, at the vendor's own URL */
/* Might its server drop part of a long prompt without a word? One that is hosted is trusted not to. */
bool model_may_cut_prompts(const struct model *model);

struct tool_spec {
    const char *name;
    const char *description;
    const char *parameters; /* a JSON Schema */
};

/* A scripted stand-in calls bash(command) or ask_operator(question) once a turn, and then submit(answer). */
struct playbook {
    const char *const *commands;
    size_t command_count;
    const char *answer; /* NULL: the last line of the last command's standard output */
    const bool *asks;   /* for each command: is it a question instead? NULL if none is */
};

enum request_end {
    REQUEST_ANSWERED,
    REQUEST_TURNED_AWAY, /* by an error status, or for want of a connection; that costs nothing */
    REQUEST_BROKEN,      /* the model may have worked, but no reply came of it */
};

struct request_report {
    enum request_end end;
    int status;            /* HTTP's, or 0 without a response */
    struct usage usage;    /* as the API reported it, with its cost */
    struct usage estimate; /* the same, with unknown counts guessed from the bytes that went and came */
    const char *fault;     /* why it was not answered, with no secret in it; or NULL */
};

/* Hears of every request that is sent, retries included, on the conversation's thread. Both may be NULL. */
struct meter {
    int (*begin)(void *context, struct error *err); /* a failure ends the asking, with that code, and nothing is sent */
    void (*end)(void *context, const struct request_report *report); /* once for each `begin` that succeeded */
    void *context;
};

/* All of it is borrowed for the life of the conversation. */
struct conversation_spec {
    const char *system_prompt;
    const struct tool_spec *tools;
    size_t tool_count;
    struct playbook playbook; /* only scripted models read it */
    struct meter meter;
    const struct given_message *given; /* the history starts with these, and never loses them */
    size_t given_count;
};

struct tool_call {
    char *id; /* never empty, and unique among the calls in the history */
    char *name;
    struct buffer arguments; /* whole, as the model wrote them */
    json_t *input;           /* the arguments as an object; NULL if the call must not be run */
    char *fault;             /* then: why not, in words for the model */
};

enum reply_end {
    REPLY_COMPLETE,
    REPLY_CUT_OFF,      /* at the cap on output */
    REPLY_REFUSED,      /* by the model or by the provider's filter, however that is signalled */
    REPLY_CONTEXT_FULL, /* with 0 input tokens if the request was turned away, so that the model wrote nothing */
};

struct reply {
    enum reply_end end;
    struct buffer text; /* for a refusal or a full context, the provider's words */
    struct buffer reasoning;
    struct tool_call *calls;
    size_t call_count;
    bool is_malformed;     /* the provider could not make a reply of what the model wrote; `text` says so */
    bool is_paused;        /* the provider's own tools have not finished: ask again, with no message in between */
    char *model_served;    /* or NULL */
    struct usage usage;    /* of the request that was answered; a protocol sets its cost only if the API states one */
    struct usage estimate; /* as in its report */
    int64_t delayed_ms;    /* lost before that request: to a rate limit, to failed attempts and the waits between */
};

struct reply reply_copy(const struct reply *reply);
void reply_drop(struct reply *reply);

struct tool_result {
    struct span text;            /* any bytes; they are repaired on the way out */
    struct span standard_output; /* of a command, for scripted models */
    bool failed;
};

/* One thread at a time. */
struct conversation;

struct conversation *conversation_start(struct model *model, const struct conversation_spec *spec);
void conversation_free(struct conversation *conversation); /* accepts NULL */
void conversation_add_user(struct conversation *conversation, struct span text);
/* Each call of a reply needs its result, in order, before the conversation goes on. */
void conversation_add_result(struct conversation *conversation, const struct tool_call *call,
                             const struct tool_result *result);

/* Asks for the next reply and adds it to the history. Passing faults are retried inside. `deadline` is a clock_ms
 * time, or 0 for none; it moves on by the time that is lost as for `delayed_ms`. `*out` is written only on success.
 * Fails with -ETIME      at the deadline, while a request is under way: the model was too slow -ECANCELED  on an
 * interruption -EACCES     if no trial of this model can succeed (a bad key, an unknown model, a spent quota); every
 * later call on that model then fails at once in the same way another     if this try is lost, or the meter's own */
int conversation_next(struct conversation *conversation, int64_t deadline, struct reply *out, struct error *err);

/* The history, ready for the next request, for compaction to measure and shorten. NULL for a scripted model. */
struct dialogue *conversation_dialogue(struct conversation *conversation);

/* A question about the oldest turns of a history, which neither it nor its reply joins. */
struct aside {
    size_t turns;
    struct span question;
    struct buffer *encoded_reply; /* gets a reply without calls, for dialogue_replace_turns */
};

/* As conversation_next, for a conversation with a dialogue. The reply's calls are not checked, and must not be run. */
int conversation_ask_aside(struct conversation *conversation, const struct aside *aside, int64_t deadline,
                           struct reply *out, struct error *err);

static inline void conversation_drop(struct conversation **conversation)
{
    conversation_free(*conversation);
}
