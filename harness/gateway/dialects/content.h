/* A client's messages that are not the assistant's, in the model's protocol. */
#pragma once

#include "harness/gateway/dialects/target.h"

/* These take messages with no oddity. */
NEVER_NULL json_t *content_text(const struct said *said); /* after the speaker's name, if it has one */
void content_add_words(const struct target *target, const struct said *said, json_t *messages);
/* Where a result can hold only text, its pictures and documents are added to `left_over`, a list of parts. */
void content_add_result(const struct target *target, const struct said *said, const struct call_name *call,
                        json_t *messages, json_t *left_over);
void content_add_parts(const struct target *target, json_t *parts, json_t *messages); /* as the user's, if any */
