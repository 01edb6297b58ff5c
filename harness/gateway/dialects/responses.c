/* Responses, and its whole replies. */
#include "harness/gateway/dialects/speech.h"

#include "harness/models/protocols/openai.h"

#include <time.h>

static void mend_reply(json_t *body, const struct reply *reply)
{
    member_fill(body, "id", random_id("resp_"));
    member_fill(body, "created_at", json_integer(time(NULL)));
    scoped(json) json_t *usual =
        json_pack("{ss ss ss s[] s[] ss sb}", "object", "response", "model", "", "status", "completed", "output",
                  "tools", "tool_choice", "auto", "parallel_tool_calls", true);
    json_object_update_missing(body, usual);
    size_t index = 0, calls = 0;
    json_t *item = NULL;
    json_array_foreach(json_object_get(body, "output"), index, item) {
        if (!openai_is_call(item) || calls == reply->call_count)
            continue;
        const struct tool_call *call = &reply->calls[calls++];
        json_object_set_new(item, "call_id", json_text(span_of(call->id)));
        if (protocol_is_type(item, "function_call"))
            json_object_update_new(
                item, json_pack("{so so}", "name", json_text(span_of(call->name)), "arguments", call_arguments(call)));
    }
}

static json_t *message_item(const struct telling *telling, const char *status)
{
    json_t *text = buffer_json(&telling->reply->text);
    json_t *part = telling->is_declined ? json_pack("{ss so}", "type", "refusal", "refusal", text)
                                        : json_pack("{ss so s[]}", "type", "output_text", "text", text, "annotations");
    return json_pack("{ss so ss ss s[o]}", "type", "message", "id", random_id("msg_"), "role", "assistant", "status",
                     status, "content", part);
}

static json_t *write_output(const struct telling *telling, const char *status)
{
    const struct reply *reply = telling->reply;
    json_t *output = must_have(json_array());
    if (reply->reasoning.length > 0)
        json_array_append_new(output, json_pack("{ss so s[{ss so}] ss}", "type", "reasoning", "id", random_id("rs_"),
                                                "summary", "type", "summary_text", "text",
                                                buffer_json(&reply->reasoning), "encrypted_content", STAND_IN_SEAL));
    if (reply->text.length > 0 || reply->call_count == 0)
        json_array_append_new(output, message_item(telling, reply->call_count > 0 ? "completed" : status));
    for (size_t i = 0; i < reply->call_count; i++)
        json_array_append_new(output, json_pack("{ss so ss}", "type", "function_call", "id", random_id("fc_"), "status",
                                                i + 1 < reply->call_count ? "completed" : status));
    return output;
}

static json_t *write_reply(const struct telling *telling)
{
    static const char *const echoed[] = { "instructions", "max_output_tokens",
                                          "metadata",     "parallel_tool_calls",
                                          "reasoning",    "temperature",
                                          "text",         "tool_choice",
                                          "tools",        "top_p" };
    const struct reply *reply = telling->reply;
    bool is_whole = reply->end == REPLY_COMPLETE || telling->is_declined;
    const char *status = is_whole ? "completed" : "incomplete";
    json_t *body = must_have(json_pack("{so ss sn sn so so?}", "model", telling_model(telling), "status", status,
                                       "error", "incomplete_details", "output", write_output(telling, status), "usage",
                                       openai_write_usage(&reply->usage, "input", "output")));
    if (!is_whole)
        json_object_set_new(
            body, "incomplete_details",
            json_pack("{ss}", "reason", reply->end == REPLY_REFUSED ? "content_filter" : "max_output_tokens"));
    for (size_t i = 0; i < COUNT_OF(echoed); i++)
        if (member_is_set(telling->request, echoed[i]))
            json_object_set(body, echoed[i], json_object_get(telling->request, echoed[i]));
    mend_reply(body, reply);
    return body;
}

const struct dialect responses_dialect = {
    .protocol = &openai_responses_protocol,
    .keep_alive = ": keep-alive\n\n",
    .read_history = responses_read_history,
    .rewrite = responses_rewrite,
    .mend_aside = responses_mend_aside,
    .read_wishes = responses_read_wishes,
    .write_reply = write_reply,
    .mend_reply = mend_reply,
    .write_stream = responses_write_stream,
    .write_error = responses_write_error,
};
