/* Anthropic's Messages, and its whole replies. */
#include "harness/gateway/dialects/speech.h"

#include "harness/models/calls.h"

static const char *stop_reason(const struct reply *reply)
{
    static const char *const reasons[] = {
        [REPLY_COMPLETE] = "end_turn",
        [REPLY_CUT_OFF] = "max_tokens",
        [REPLY_REFUSED] = "refusal",
        [REPLY_CONTEXT_FULL] = "model_context_window_exceeded",
    };
    return reply->end == REPLY_COMPLETE && reply->call_count > 0 ? "tool_use" : reasons[reply->end];
}

static void mend_reply(json_t *body, const struct reply *reply)
{
    member_fill(body, "id", random_id("msg_"));
    member_fill(body, "stop_reason", json_string(stop_reason(reply)));
    member_fill(body, "content", json_array());
    member_fill(body, "usage", json_object());
    scoped(json) json_t *usual =
        json_pack("{ss ss ss sn}", "type", "message", "role", "assistant", "model", "", "stop_sequence");
    json_object_update_missing(body, usual);
    /* The API has no way to say that a count is unknown. */
    member_fill(json_object_get(body, "usage"), "input_tokens", json_integer(0));
    member_fill(json_object_get(body, "usage"), "output_tokens", json_integer(0));
    size_t index = 0, calls = 0;
    json_t *block = NULL;
    json_array_foreach(json_object_get(body, "content"), index, block) {
        if (!protocol_is_type(block, "tool_use") || calls == reply->call_count)
            continue;
        const struct tool_call *call = &reply->calls[calls++];
        json_object_update_new(
            block, json_pack("{so so}", "id", json_text(span_of(call->id)), "name", json_text(span_of(call->name))));
        if (!json_is_object(json_object_get(block, "input")))
            json_object_set_new(block, "input", call_replayed_input(call));
    }
}

/* The cache's tokens are counted apart from the rest of the input. */
static json_t *write_usage(const struct usage *usage)
{
    json_int_t fresh = usage->input_tokens - usage->cache_read_tokens - usage->cache_write_tokens;
    return json_pack("{sI sI sI sI s{sI}}", "input_tokens", fresh > 0 ? fresh : 0, "cache_read_input_tokens",
                     (json_int_t)usage->cache_read_tokens, "cache_creation_input_tokens",
                     (json_int_t)usage->cache_write_tokens, "output_tokens",
                     (json_int_t)(usage->output_tokens > 0 ? usage->output_tokens : 0), "output_tokens_details",
                     "thinking_tokens", (json_int_t)usage->reasoning_tokens);
}

/* A client that has not asked for thinking may take the first block for text. */
static bool shows_thinking(const json_t *request)
{
    const json_t *thinking = json_object_get(request, "thinking");
    return json_is_object(thinking) && !protocol_is_type(thinking, "disabled") &&
           !text_equal(json_get_string(thinking, "display"), "omitted");
}

static json_t *write_reply(const struct telling *telling)
{
    const struct reply *reply = telling->reply;
    json_t *content = must_have(json_array());
    if (reply->reasoning.length > 0 && shows_thinking(telling->request))
        json_array_append_new(content, json_pack("{ss so ss}", "type", "thinking", "thinking",
                                                 buffer_json(&reply->reasoning), "signature", STAND_IN_SEAL));
    if (reply->text.length > 0)
        json_array_append_new(content, json_pack("{ss so}", "type", "text", "text", buffer_json(&reply->text)));
    for (size_t i = 0; i < reply->call_count; i++)
        json_array_append_new(content, json_pack("{ss}", "type", "tool_use"));
    json_t *body = must_have(json_pack("{so so so}", "model", telling_model(telling), "content", content, "usage",
                                       write_usage(&reply->usage)));
    mend_reply(body, reply);
    return body;
}

const struct dialect anthropic_dialect = {
    .protocol = &anthropic_protocol,
    .keep_alive = "event: ping\ndata: {\"type\":\"ping\"}\n\n",
    .continues_last_reply = true,
    .read_history = anthropic_read_history,
    .rewrite = anthropic_rewrite,
    .read_wishes = anthropic_read_wishes,
    .write_reply = write_reply,
    .mend_reply = mend_reply,
    .write_stream = anthropic_write_stream,
    .write_error = anthropic_write_error,
};
