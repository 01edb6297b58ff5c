#include "harness/gateway/passage.h"

#include "harness/gateway/dialects/thinking.h"
#include "harness/gateway/shape.h"

#define ENCRYPTED_REASONING "reasoning.encrypted_content"

static void remove_members(json_t *object, const char *names)
{
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(object, next, name, value)
        if (is_among(span_of(name), names))
            json_object_del(object, name);
}

/* A client's word for the same thing would contend with the operator's. */
static void remove_rivals(json_t *request, const char *setting)
{
    static const char *const synonyms[] = { "max_tokens max_completion_tokens", "reasoning_effort reasoning" };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (is_among(span_of(setting), synonyms[i]))
            remove_members(request, synonyms[i]);
}

static void apply_setting(json_t *request, const char *name, json_t *value)
{
    /* These gather matters that have nothing to do with each other. */
    json_t *group = is_among(span_of(name), "reasoning text output_config") ? json_object_get(request, name) : NULL;
    if (json_is_object(group) && json_is_object(value))
        json_object_update_missing(value, group);
    remove_rivals(request, name);
    bool lacks_tools = json_array_size(json_object_get(request, "tools")) == 0;
    if (json_is_null(value) || (lacks_tools && is_among(span_of(name), "tool_choice parallel_tool_calls")))
        json_object_del(request, name);
    else
        json_object_set(request, name, value);
}

/* With nothing stored, reasoning can come back only in the client's hands. */
static void ask_for_reasoning(json_t *request)
{
    json_t *included = must_have(json_pack("[s]", ENCRYPTED_REASONING));
    size_t index = 0;
    json_t *name = NULL;
    json_array_foreach(json_object_get(request, "include"), index, name)
        if (!text_equal(json_string_value(name), ENCRYPTED_REASONING))
            json_array_append(included, name);
    json_object_set_new(request, "include", included);
}

json_t *pass_request(const struct endpoint *endpoint, json_t *request)
{
    const struct protocol *protocol = endpoint_protocol(endpoint);
    json_t *passed = must_have(json_copy(request));
    scoped(json) json_t *settings = must_have(json_deep_copy(endpoint_chosen_settings(endpoint)));
    protocol_place_settings(protocol, settings);
    if (protocol == &anthropic_protocol)
        make_way_for_thinking(passed, settings);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, name, value)
        apply_setting(passed, name, value);
    json_object_set_new(passed, "model", json_string(endpoint_opening(endpoint).model));
    if (protocol == &openai_responses_protocol) {
        json_object_set_new(passed, "store", json_false());
        if (!json_is_null(json_object_get(settings, "include")))
            ask_for_reasoning(passed);
    }
    return passed;
}
