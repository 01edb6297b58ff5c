/* Chat Completions, and its whole replies. */
#include "harness/gateway/dialects/speech.h"

#include <time.h>

static const char *finish_reason(const struct reply *reply, bool is_declined)
{
    if (reply->end == REPLY_REFUSED)
        return is_declined ? "stop" : "content_filter";
    if (reply->end != REPLY_COMPLETE)
        return "length";
    return reply->call_count > 0 ? "tool_calls" : "stop";
}

static void mend_call(json_t *written, const struct tool_call *call)
{
    json_object_set_new(written, "id", json_text(span_of(call->id)));
    member_fill(written, "type", json_string("function"));
    if (protocol_is_type(written, "custom"))
        json_object_del(written, "function");
    else /* the client runs what picket has seen, however a server spelled it */
        json_object_set_new(
            written, "function",
            json_pack("{so so}", "name", json_text(span_of(call->name)), "arguments", call_arguments(call)));
}

/* What picket has not read, no guard has seen. So other choices go, and a malformed reply's calls, and legacy ones. */
static void mend_reply(json_t *body, const struct reply *reply)
{
    member_fill(body, "id", random_id("chatcmpl-"));
    member_fill(body, "object", json_string("chat.completion"));
    member_fill(body, "created", json_integer(time(NULL)));
    member_fill(body, "model", json_string(""));
    json_t *choice = json_array_get(json_object_get(body, "choices"), 0);
    json_object_set_new(body, "choices", json_pack("[O*]", choice));
    member_fill(choice, "index", json_integer(0));
    member_fill(choice, "message", json_object());
    json_t *message = json_object_get(choice, "message"), *calls = json_object_get(message, "tool_calls");
    member_fill(choice, "finish_reason", json_string(finish_reason(reply, member_is_set(message, "refusal"))));
    member_fill(message, "role", json_string("assistant"));
    member_fill(message, "content", json_null());
    json_object_del(message, "function_call");
    if (reply->call_count == 0)
        json_object_del(message, "tool_calls");
    for (size_t i = 0; i < reply->call_count; i++)
        mend_call(json_array_get(calls, i), &reply->calls[i]);
}

static json_t *write_reply(const struct telling *telling)
{
    const struct reply *reply = telling->reply;
    json_t *message = must_have(json_pack("{ss sn sn}", "role", "assistant", "content", "refusal"));
    if (reply->text.length > 0 || reply->call_count == 0)
        json_object_set_new(message, telling->is_declined ? "refusal" : "content", buffer_json(&reply->text));
    if (reply->reasoning.length > 0)
        json_object_set_new(message, "reasoning_content", buffer_json(&reply->reasoning));
    json_t *calls = must_have(json_array());
    for (size_t i = 0; i < reply->call_count; i++)
        json_array_append_new(calls, json_object());
    json_object_set_new(message, "tool_calls", calls);
    json_t *body = must_have(json_pack("{so s[{so ss}] so*}", "model", telling_model(telling), "choices", "message",
                                       message, "finish_reason", finish_reason(reply, telling->is_declined), "usage",
                                       openai_write_usage(&reply->usage, "prompt", "completion")));
    mend_reply(body, reply);
    return body;
}

const struct dialect chat_dialect = {
    .protocol = &openai_chat_protocol,
    .keep_alive = ": keep-alive\n\n",
    .read_history = chat_read_history,
    .rewrite = chat_rewrite,
    .read_wishes = chat_read_wishes,
    .write_reply = write_reply,
    .mend_reply = mend_reply,
    .write_stream = chat_write_stream,
    .write_error = chat_write_error,
};
