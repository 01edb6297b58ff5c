#include "harness/gateway/dialects/wishes.h"

#include "harness/gateway/dialects/speech.h"
#include "harness/models/calls.h"

#include <string.h>

enum { NAME_SHOWN = 80 };

void wishes_drop(struct wishes *wishes)
{
    for (size_t i = 0; i < WISH_COUNT; i++)
        json_decref(MOVE(wishes->values[i]));
}

void wishes_set(struct wishes *wishes, enum wish wish, json_t *value)
{
    json_decref(wishes->values[wish]);
    wishes->values[wish] = value;
}

json_t *wishes_take(struct wishes *wishes, enum wish wish)
{
    return MOVE(wishes->values[wish]);
}

int refuse_translation(struct error *err, const char *what)
{
    const struct span shown = span_head(span_of(what ? what : ""), NAME_SHOWN);
    return error_set(err, EINVAL, "'%.*s' cannot be translated for this model's API", (int)shown.length, shown.data);
}

int wishes_check_granted(const struct wishes *wishes, struct error *err)
{
    for (size_t i = 0; i < WISH_COUNT; i++)
        if (wishes->values[i] && i != WISH_REASONING)
            return refuse_translation(err, wishes->members[i]);
    return 0;
}

/* Returns what the value should have been, or NULL if it is that. */
static const char *misshapen(const json_t *value, enum shape shape)
{
    switch (shape) {
    case SHAPE_INTEGER:
        return json_is_integer(value) ? NULL : "an integer";
    case SHAPE_NUMBER:
        return json_is_number(value) ? NULL : "a number";
    case SHAPE_STRING:
        return json_is_string(value) ? NULL : "a string";
    case SHAPE_FLAG:
        return json_is_boolean(value) ? NULL : "true or false";
    case SHAPE_LIST:
        return json_is_array(value) ? NULL : "a list";
    case SHAPE_OBJECT:
        return json_is_object(value) ? NULL : "an object";
    default:
        return NULL;
    }
}

static bool is_neutral(const json_t *value, const struct member_rule *rule)
{
    scoped(json) json_t *neutral = rule->neutral ? must_have(json_loads(rule->neutral, JSON_DECODE_ANY, NULL)) : NULL;
    if (json_is_number(value) && json_is_number(neutral))
        return json_number_value(value) == json_number_value(neutral);
    return json_equal(value, neutral) || (json_is_array(value) && json_array_size(value) == 0);
}

static int apply(struct wishes *wishes, json_t *value, const struct member_rule *rule, struct error *err)
{
    if (misshapen(value, rule->shape))
        return error_set(err, EINVAL, "%s: expected %s", rule->path, misshapen(value, rule->shape));
    if (rule->wish == WISH_NONE || is_neutral(value, rule))
        return 0;
    if (rule->wish == WISH_REFUSED)
        return refuse_translation(err, rule->path);
    wishes_set(wishes, rule->wish, json_incref(value));
    wishes->members[rule->wish] = rule->path;
    return 0;
}

static int read_members(struct wishes *wishes, json_t *holder, const char *prefix, const struct member_rule *rules,
                        struct error *err);

static int read_member(struct wishes *wishes, const char *path, json_t *value, const struct member_rule *rules,
                       struct error *err)
{
    scoped(heap) char *prefix = must_format("%s.", path);
    for (const struct member_rule *rule = rules; rule->path; rule++) {
        if (text_equal(rule->path, path))
            return apply(wishes, value, rule, err);
        if (text_starts_with(rule->path, prefix))
            return json_is_object(value) ? read_members(wishes, value, prefix, rules, err)
                                         : error_set(err, EINVAL, "%s: expected an object", path);
    }
    return refuse_translation(err, path);
}

static int read_members(struct wishes *wishes, json_t *holder, const char *prefix, const struct member_rule *rules,
                        struct error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(holder, key, value) {
        scoped(heap) char *path = must_format("%s%s", prefix, key);
        if (json_is_null(value) || json_is_null(json_object_get(wishes->settings, path)))
            continue;
        if (read_member(wishes, path, value, rules, err) < 0)
            return error_status(err);
    }
    return 0;
}

int wishes_read(struct wishes *wishes, json_t *request, const struct member_rule *rules, struct error *err)
{
    return read_members(wishes, request, "", rules, err);
}

static int check_tool_members(json_t *tool, const struct tool_form *form, struct error *err)
{
    const char *const known[] = { "type",           "name",          "description",          "strict",
                                  form->schema_key, "cache_control", "eager_input_streaming" };
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(tool, key, value)
        if (!json_is_null(value) && !json_is_false(value) && text_index(key, known, COUNT_OF(known)) < 0)
            return refuse_translation(err, key);
    return 0;
}

static int add_tool(json_t *tools, json_t *offered, const struct tool_form *form, struct error *err)
{
    if (member_is_set(offered, "type") && !protocol_is_type(offered, form->type))
        return refuse_translation(err, json_get_string(offered, "type"));
    json_t *tool = form->nested_key ? json_object_get(offered, form->nested_key) : offered;
    if (check_tool_members(tool, form, err) < 0)
        return error_status(err);
    /* Any other name would be replaced in the history. */
    const struct tool_call named = { .name = (char *)json_get_string(tool, "name") };
    if (!named.name || !span_equal(span_of(call_replayed_name(&named)), json_get_span(tool, "name")))
        return error_set(err, EINVAL, "name: expected 1 to 64 letters, digits, '_' or '-'");
    const json_t *given = json_object_get(tool, form->schema_key);
    if (member_is_set(tool, form->schema_key) && !json_is_object(given))
        return error_set(err, EINVAL, "%s: expected an object", form->schema_key);
    json_t *schema = object_copy(given);
    if (json_object_size(schema) == 0)
        json_object_set_new(schema, "properties", json_object());
    member_fill(schema, "type", json_string("object"));
    json_array_append_new(tools, json_pack("{ss so so sb}", "name", named.name, "description",
                                           json_text(json_get_span(tool, "description")), "parameters", schema,
                                           "strict", json_get_flag(tool, "strict")));
    return 0;
}

int wishes_settle_tools(struct wishes *wishes, const struct tool_form *form, struct error *err)
{
    scoped(json) json_t *offered = wishes_take(wishes, WISH_TOOLS);
    if (!offered) {
        const json_t *choice = wishes->values[WISH_CHOICE];
        if (choice && !text_equal(json_string_value(choice), "none"))
            return error_set(err, EINVAL, "tool_choice: it demands a call, and there are no tools");
        wishes_set(wishes, WISH_CHOICE, NULL);
        wishes_set(wishes, WISH_PARALLEL, NULL);
        return 0;
    }
    wishes_set(wishes, WISH_TOOLS, must_have(json_array()));
    size_t index = 0;
    json_t *tool = NULL;
    json_array_foreach(offered, index, tool)
        if (add_tool(wishes->values[WISH_TOOLS], tool, form, err) < 0)
            return error_wrap(err, "tools[%zu]", index);
    return 0;
}
