/* Translation for a model behind Anthropic's Messages. */
#include "harness/gateway/dialects/target.h"

#include "harness/gateway/dialects/thinking.h"

static void grant_sampling(json_t *request, struct wishes *wishes)
{
    scoped(json) json_t *asked =
        must_have(json_pack("{so* so* so* so*}", "max_tokens", wishes_take(wishes, WISH_CAP), "temperature",
                            wishes_take(wishes, WISH_TEMPERATURE), "top_p", wishes_take(wishes, WISH_TOP_P), "top_k",
                            wishes_take(wishes, WISH_TOP_K)));
    make_way_for_thinking(asked, request);
    json_object_update_missing(request, asked);
}

static void grant_effort(json_t *request, struct wishes *wishes)
{
    scoped(json) json_t *effort = wishes_take(wishes, WISH_EFFORT);
    const char *level = json_string_value(effort);
    if (!level || request_at(request, "thinking"))
        return;
    if (text_equal(level, "none")) {
        if (!request_at(request, "output_config.effort"))
            request_offer(request, "thinking.type", json_string("disabled"));
        return;
    }
    request_offer(request, "thinking.type", json_string("adaptive"));
    request_offer(request, "output_config.effort", json_string(text_equal(level, "minimal") ? "low" : level));
}

static void grant_choice(json_t *request, struct wishes *wishes)
{
    scoped(json) json_t *choice = wishes_take(wishes, WISH_CHOICE), *parallel = wishes_take(wishes, WISH_PARALLEL);
    bool forbids = text_equal(json_string_value(choice), "none");
    const char *type = !choice ? "auto" : forbids ? "none" : json_is_object(choice) ? "tool" : "any";
    if (choice || parallel)
        request_offer(request, "tool_choice",
                      json_pack("{ss sO* so*}", "type", type, "name", json_object_get(choice, "name"),
                                "disable_parallel_tool_use", parallel && !forbids ? json_true() : NULL));
}

static void grant(json_t *request, struct wishes *wishes, const struct opening *opening)
{
    (void)opening;
    grant_sampling(request, wishes);
    grant_effort(request, wishes);
    grant_choice(request, wishes);
    request_mark_strict(json_object_get(request, "tools"), wishes, NULL);
    if (protocol_is_type(wishes->values[WISH_FORMAT], "json_schema")) {
        scoped(json) json_t *format = wishes_take(wishes, WISH_FORMAT);
        request_offer(request, "output_config.format",
                      json_pack("{ss sO}", "type", "json_schema", "schema", json_object_get(format, "schema")));
    }
}

static json_t *text_block(json_t *text)
{
    return json_pack("{ss so}", "type", "text", "text", text);
}

static json_t *media_block(const struct media *media)
{
    return json_pack("{ss s{ss so so}}", "type", media_is_picture(media) ? "image" : "document", "source", "type",
                     "base64", "media_type", json_text(media->type), "data", json_text(media->base64));
}

static json_t *blocks_of(const json_t *body)
{
    return json_object_get(body, "content");
}

static bool is_call(const json_t *block)
{
    return protocol_is_type(block, "tool_use");
}

static bool is_text(const json_t *block)
{
    return protocol_is_type(block, "text");
}

static void reword(const struct target *target, json_t *body, struct span text)
{
    target_reword_parts(target, body, text, is_text, text_block);
}

const struct target anthropic_target = {
    .protocol = &anthropic_protocol,
    .paths = { [WISH_STOP] = "stop_sequences" },
    .grant = grant,
    .user_opens_and_ends = true,
    .results_hold_media = true,
    .parts_key = "content",
    .text_part = text_block,
    .media_part = media_block,
    .reply_member = "content",
    .parts = blocks_of,
    .is_call = is_call,
    .reword = reword,
};
