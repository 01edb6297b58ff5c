/* What differs between the mocked APIs. None of it shares code with the client that it judges. */
#pragma once

#include "base/json.h"
#include "tests/mock_api/mock.h"

struct script {
    struct mock_step *steps;
    size_t count;
};

/* The step for a turn, counted from 0. */
size_t script_index(const struct script *script, size_t turn);

/* The reading of one request. */
struct review {
    const struct script *script;
    int status; /* 0 while the request is valid */
    char reason[512];
    size_t turns;     /* assistant messages so far */
    json_t *seen_ids; /* a set */
    json_t *awaited;  /* the set of ids that have no result yet */
    json_t *results;  /* the texts of tool results */
};

struct dialect {
    const char *request_line; /* its start */
    bool (*check_headers)(struct review *review, const char *head, bool key_is_optional);
    bool (*check_body)(struct review *review, const json_t *body);
    void (*write_error)(struct buffer *out, int status, const char *code, const char *message);
    void (*write_reply)(struct buffer *out, const struct mock_step *step, size_t turn, const char *model);
    const char *blocked_message, *context_full_message;
};

extern const struct dialect anthropic_dialect, openai_dialect;

/* Checks. Each returns whether the request is still valid. */

PRINTF_LIKE(3) void review_reject(struct review *review, int status, const char *format, ...);
#define REJECT(review, ...) (review_reject(review, 400, __VA_ARGS__), false)

struct member {
    const char *name;
    /* A letter for each type allowed: String, Integer, Real, Boolean, Object, Array, Null. '!' makes it required. */
    const char *types;
};

/* `members` ends with an empty one. */
bool check_members(struct review *review, const json_t *object, const struct member *members, const char *place);
bool check_range(struct review *review, const json_t *body, const char *name, double lowest, double highest);
bool check_word(struct review *review, struct span word, const char *place); /* ^[a-zA-Z0-9_-]{1,64}$ */
/* `names` is the set of those that came before. */
bool check_tool(struct review *review, const json_t *tool, const char *schema_key, json_t *names);
bool check_call_id(struct review *review, const char *id);
bool check_result(struct review *review, const char *id, json_t *text);
bool check_all_answered(struct review *review);

bool has_string(const json_t *object, const char *key, const char *value);
/* The raw body, if any, of the step that gave the assistant message under review. The caller releases it. */
json_t *review_raw_body(const struct review *review);
const struct mock_step *review_step(const struct review *review);
/* Does a string hold the text that write_string sent? */
bool matches_sent(const json_t *string, const char *text);

/* Writing, by hand, since Jansson will not write broken text. */

void write_string(struct buffer *out, const char *text); /* NULL gives null */
void write_arguments(struct buffer *out, const struct mock_call *call);
void write_call_id(struct buffer *out, const struct mock_step *step, size_t turn, size_t index);
size_t step_call_count(const struct mock_step *step);
