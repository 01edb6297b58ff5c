/* What OpenAI's two APIs share. */
#pragma once

#include "harness/models/protocol.h"

/* The APIs differ only in what they call the two main counts. */
struct usage openai_read_usage(const json_t *body, const char *input_key, const char *output_key);
/* Gives the conversation a `prompt_cache_key` of its own, so that its requests meet the machine with its prefix. */
void openai_ask_for_caching(json_t *request);
/* Adds an entry of a message's `tool_calls`. A custom tool's text becomes the argument `input`. */
void openai_read_chat_call(const json_t *call, struct reply *reply);
/* Is this item of Responses a call that the client runs? Outside agents offer more kinds of tool than functions. */
bool openai_is_call(const json_t *item);
/* Adds it, if it is one. */
bool openai_read_item_call(const json_t *item, struct reply *reply);
/* If `holder` has words under `refusal`, the reply is one. */
void openai_read_refusal(const json_t *holder, struct reply *reply);
