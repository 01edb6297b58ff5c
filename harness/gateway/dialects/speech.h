/* What each dialect supplies, and what they share. */
#pragma once

#include "harness/gateway/dialects/dialect.h"

struct wishes;

/* A reply, as a client is to hear of it. */
struct telling {
    const json_t *request;
    const struct reply *reply;
    bool is_declined; /* it is a refusal in the model's own words, and not a filter's doing */
};

struct dialect {
    const struct protocol *protocol;
    const char *keep_alive;
    bool continues_last_reply; /* a request that ends with the assistant asks for more of that message */

    int (*read_history)(json_t *request, struct history *history, struct error *err);
    /* Takes over `text`, a string, and returns the message's new content. */
    json_t *(*rewrite)(const struct said *said, json_t *text);
    /* Puts right the results among an aside's items, which are all written as a function's. May be NULL. */
    void (*mend_aside)(json_t *items);
    int (*read_wishes)(json_t *request, struct wishes *wishes, struct error *err);

    json_t *(*write_reply)(const struct telling *telling);
    void (*mend_reply)(json_t *body, const struct reply *reply);
    void (*write_stream)(struct buffer *out, const json_t *request, const json_t *body);
    void (*write_error)(struct buffer *out, const struct api_error *error, bool in_stream);
};

/* The APIs refuse blank text. */
#define NO_MESSAGE "(no message)"
#define NO_OUTPUT "(no output)"
NEVER_NULL json_t *text_or_note(struct span text, const char *if_blank);

/* History. */

/* Adds a message that the item at `place` holds. The address lasts until the next is added. */
NEVER_NULL struct said *history_add(struct history *history, enum said_role role, json_t *holder, size_t place);
/* Adds the request's member `key` as a system prompt, if it has one. */
int history_add_system(struct history *history, json_t *request, const char *key, struct error *err);
/* Calls `read` on each object in the request's list `key`, and puts the item's place in front of a failure. */
int history_read_list(struct history *history, json_t *request, const char *key,
                      int (*read)(struct history *history, json_t *item, size_t place, struct error *err),
                      struct error *err);
int said_role_read(const json_t *message, enum said_role *out, struct error *err);
/* Adds the text of the member `key`, which may be absent. Parts of `skipped_type`, or NULL, are the caller's. */
int said_read_content(struct said *said, const json_t *holder, const char *key, const char *skipped_type,
                      struct error *err);
int said_read_call_id(struct said *said, const char *key, struct error *err);
/* Moves the one call of `parsed` to the message. */
int said_take_call(struct said *said, struct reply *parsed, struct error *err);
/* Sets the holder's member, and returns `text`, which it takes over. */
json_t *said_set(const struct said *said, const char *key, json_t *text);
/* Appends the text of a part of a message's content. Returns false if it is of a kind that has none. */
bool part_read_text(const json_t *part, struct buffer *out);

/* Replies. */

/* Clients drop reasoning that has no signature. The real one stays with the translator. */
#define STAND_IN_SEAL "cGlja2V0"

bool member_is_set(const json_t *object, const char *key); /* to anything but null */
/* Takes over `value`, and sets the member unless it is set. */
void member_fill(json_t *object, const char *key, json_t *value);
/* A shallow copy of an object, or else an empty one. */
NEVER_NULL json_t *object_copy(const json_t *object);
NEVER_NULL json_t *random_id(const char *prefix);
NEVER_NULL json_t *telling_model(const struct telling *telling);
NEVER_NULL json_t *buffer_json(const struct buffer *text);
NEVER_NULL json_t *call_arguments(const struct tool_call *call);
/* Takes over `data`. `name` may be NULL. */
void event_write(struct buffer *out, const char *name, json_t *data);

/* The APIs differ only in what they call the two main counts. NULL if either is unknown. */
json_t *openai_write_usage(const struct usage *usage, const char *input, const char *output);

int chat_read_history(json_t *request, struct history *history, struct error *err);
json_t *chat_rewrite(const struct said *said, json_t *text);
int chat_read_wishes(json_t *request, struct wishes *wishes, struct error *err);
void chat_write_stream(struct buffer *out, const json_t *request, const json_t *body);
void chat_write_error(struct buffer *out, const struct api_error *error, bool in_stream);

int responses_read_history(json_t *request, struct history *history, struct error *err);
json_t *responses_rewrite(const struct said *said, json_t *text);
void responses_mend_aside(json_t *items);
int responses_read_wishes(json_t *request, struct wishes *wishes, struct error *err);
void responses_write_stream(struct buffer *out, const json_t *request, const json_t *body);
void responses_write_error(struct buffer *out, const struct api_error *error, bool in_stream);

int anthropic_read_history(json_t *request, struct history *history, struct error *err);
json_t *anthropic_rewrite(const struct said *said, json_t *text);
int anthropic_read_wishes(json_t *request, struct wishes *wishes, struct error *err);
void anthropic_write_stream(struct buffer *out, const json_t *request, const json_t *body);
void anthropic_write_error(struct buffer *out, const struct api_error *error, bool in_stream);
