/* Translation for a model behind either of OpenAI's APIs. */
#include "harness/gateway/dialects/target.h"

#include "harness/models/protocols/openai.h"

enum { LOW_BUDGET_END = 4096, MEDIUM_BUDGET_END = 16384, LEAST_RESPONSES_CAP = 16 };

static void turn_budget_into_effort(struct wishes *wishes)
{
    scoped(json) json_t *budget = wishes_take(wishes, WISH_BUDGET);
    json_int_t tokens = json_integer_value(budget);
    if (budget && !wishes->values[WISH_EFFORT])
        wishes_set(wishes, WISH_EFFORT,
                   json_string(tokens < LOW_BUDGET_END      ? "low"
                               : tokens < MEDIUM_BUDGET_END ? "medium"
                                                            : "high"));
}

static json_t *describe_file(const struct media *media)
{
    json_t *file = json_pack("{so sO*}", "file_data", media_url(media), "filename", media->filename);
    member_fill(file, "filename", json_string("document.pdf"));
    return file;
}

/* Takes over `members`. */
static json_t *nest(const char *type, json_t *members)
{
    return json_pack("{ss so}", "type", type, type, members);
}

static void grant_chat(json_t *request, struct wishes *wishes, const struct opening *opening)
{
    /* OpenAI's reasoning models refuse the older name, and some other servers ignore the newer. */
    const char *cap = text_equal(opening->provider, "openai-chat") ? "max_completion_tokens" : "max_tokens";
    if (request_at(request, "max_tokens") || request_at(request, "max_completion_tokens"))
        wishes_set(wishes, WISH_CAP, NULL);
    request_offer(request, cap, wishes_take(wishes, WISH_CAP));
    turn_budget_into_effort(wishes);
    if (request_at(request, "reasoning") || request_at(request, "thinking")) /* OpenRouter's and DeepSeek's */
        wishes_set(wishes, WISH_EFFORT, NULL);
    request_mark_strict(json_object_get(request, "tools"), wishes, "function");
    if (json_is_object(wishes->values[WISH_CHOICE]))
        wishes_set(wishes, WISH_CHOICE, nest("function", wishes_take(wishes, WISH_CHOICE)));
    if (protocol_is_type(wishes->values[WISH_FORMAT], "json_schema")) {
        json_object_del(wishes->values[WISH_FORMAT], "type");
        wishes_set(wishes, WISH_FORMAT, nest("json_schema", wishes_take(wishes, WISH_FORMAT)));
    }
}

static json_t *chat_text_part(json_t *text)
{
    return nest("text", text);
}

static json_t *chat_media_part(const struct media *media)
{
    if (!media_is_picture(media))
        return nest("file", describe_file(media));
    return nest("image_url", json_pack("{so sO*}", "url", media_url(media), "detail", media->detail));
}

static json_t *chat_message(const json_t *body)
{
    return json_object_get(json_array_get(json_object_get(body, "choices"), 0), "message");
}

static json_t *chat_parts(const json_t *body)
{
    return json_object_get(chat_message(body), "tool_calls");
}

static bool chat_is_call(const json_t *part)
{
    (void)part;
    return true;
}

/* Without content of its own, a message goes back with the reply's text. */
static void chat_reword(const struct target *target, json_t *body, struct span text)
{
    (void)target;
    (void)text;
    json_object_del(chat_message(body), "content");
}

static bool chat_is_declined(const json_t *body)
{
    return json_get_span(chat_message(body), "refusal").length > 0;
}

const struct target chat_target = {
    .protocol = &openai_chat_protocol,
    .paths = {
        [WISH_TEMPERATURE] = "temperature",
        [WISH_TOP_P] = "top_p",
        [WISH_FREQUENCY_PENALTY] = "frequency_penalty",
        [WISH_PRESENCE_PENALTY] = "presence_penalty",
        [WISH_SEED] = "seed",
        [WISH_STOP] = "stop",
        [WISH_VERBOSITY] = "verbosity",
        [WISH_EFFORT] = "reasoning_effort",
        [WISH_CHOICE] = "tool_choice",
        [WISH_PARALLEL] = "parallel_tool_calls",
        [WISH_FORMAT] = "response_format",
    },
    .grant = grant_chat,
    .has_system_messages = true,
    .parts_key = "content",
    .text_part = chat_text_part,
    .media_part = chat_media_part,
    .reply_member = "choices",
    .parts = chat_parts,
    .is_call = chat_is_call,
    .reword = chat_reword,
    .is_declined = chat_is_declined,
};

static void grant_responses(json_t *request, struct wishes *wishes, const struct opening *opening)
{
    (void)opening;
    if (wishes->values[WISH_CAP] && json_integer_value(wishes->values[WISH_CAP]) < LEAST_RESPONSES_CAP)
        wishes_set(wishes, WISH_CAP, json_integer(LEAST_RESPONSES_CAP));
    turn_budget_into_effort(wishes);
    request_mark_strict(json_object_get(request, "tools"), wishes, NULL);
    json_object_set_new(wishes->values[WISH_CHOICE], "type", json_string("function")); /* if it is an object */
}

static json_t *responses_text_part(json_t *text)
{
    return json_pack("{ss so}", "type", "input_text", "text", text);
}

static json_t *responses_media_part(const struct media *media)
{
    bool is_picture = media_is_picture(media);
    json_t *part = is_picture ? json_pack("{so sO*}", "image_url", media_url(media), "detail", media->detail)
                              : describe_file(media);
    json_object_set_new(part, "type", json_string(is_picture ? "input_image" : "input_file"));
    if (is_picture)
        member_fill(part, "detail", json_string("auto"));
    return part;
}

static json_t *responses_parts(const json_t *body)
{
    return json_object_get(body, "output");
}

static bool is_message(const json_t *item)
{
    return protocol_is_type(item, "message");
}

static json_t *say_in_message(json_t *text)
{
    return json_pack("{ss ss s[{ss so s[]}]}", "type", "message", "role", "assistant", "content", "type", "output_text",
                     "text", text, "annotations");
}

static void responses_reword(const struct target *target, json_t *body, struct span text)
{
    target_reword_parts(target, body, text, is_message, say_in_message);
}

static bool responses_is_declined(const json_t *body)
{
    return !text_equal(json_get_string(body, "status"), "incomplete");
}

const struct target responses_target = {
    .protocol = &openai_responses_protocol,
    .paths = {
        [WISH_CAP] = "max_output_tokens",
        [WISH_TEMPERATURE] = "temperature",
        [WISH_TOP_P] = "top_p",
        [WISH_VERBOSITY] = "text.verbosity",
        [WISH_EFFORT] = "reasoning.effort",
        [WISH_CHOICE] = "tool_choice",
        [WISH_PARALLEL] = "parallel_tool_calls",
        [WISH_FORMAT] = "text.format",
    },
    .grant = grant_responses,
    .has_system_messages = true,
    .results_hold_media = true,
    .parts_key = "content",
    .text_part = responses_text_part,
    .media_part = responses_media_part,
    .reply_member = "output",
    .seal_needs_first_call = true,
    .parts = responses_parts,
    .is_call = openai_is_call,
    .reword = responses_reword,
    .is_declined = responses_is_declined,
};
