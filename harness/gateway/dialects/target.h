/* What translation needs to know of a model's protocol, beyond what picket's own loop does. */
#pragma once

#include "harness/gateway/dialects/media.h"
#include "harness/gateway/dialects/speech.h"
#include "harness/gateway/dialects/wishes.h"

struct target {
    const struct protocol *protocol;

    const char *paths[WISH_COUNT]; /* of the wishes that go as they are, once `grant` has had its turn */
    /* Takes the other wishes that it can carry. `request` has the operator's settings and the tools. */
    void (*grant)(json_t *request, struct wishes *wishes, const struct opening *opening);

    bool has_system_messages;           /* anywhere in the history */
    bool user_opens_and_ends;           /* the history */
    bool results_hold_media;            /* as a list of parts */
    const char *parts_key;              /* of a user's message */
    json_t *(*text_part)(json_t *text); /* takes over the text */
    json_t *(*media_part)(const struct media *media);

    /* Of the body of a reply. */
    const char *reply_member;             /* the only one that add_reply reads */
    bool seal_needs_first_call;           /* its reasoning is refused without that */
    json_t *(*parts)(const json_t *body); /* the list that holds its calls */
    bool (*is_call)(const json_t *part);
    void (*reword)(const struct target *target, json_t *body, struct span text);
    bool (*is_declined)(const json_t *body); /* is a refusal the model's own? NULL if the API never says so */
};

extern const struct target anthropic_target, chat_target, gemini_target, responses_target;

/* Takes over `value`, which may be NULL, and sets it at `path`, keys joined by dots, unless something is there. */
void request_offer(json_t *request, const char *path, json_t *value);
json_t *request_at(const json_t *request, const char *path); /* or NULL */
void request_drop_null(json_t *request, const char *path);
/* Sets `strict` on those of `described` that the client wants so. They lie under `nested_key`, unless that is NULL. */
void request_mark_strict(json_t *described, const struct wishes *wishes, const char *nested_key);
/* For `reword`: the first text among the parts gets the members of `say(text)`, and the others are emptied. */
void target_reword_parts(const struct target *target, json_t *body, struct span text,
                         bool (*is_text)(const json_t *part), json_t *(*say)(json_t *text));
