#include "tests/mock_api/dialect.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

size_t script_index(const struct script *script, size_t turn)
{
    return turn < script->count ? turn : script->count - 1;
}

void review_reject(struct review *review, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(review->reason, sizeof review->reason, format, arguments);
    va_end(arguments);
    review->status = status;
}

bool check_members(struct review *review, const json_t *object, const struct member *members, const char *place)
{
    static const char letters[] = {
        [JSON_OBJECT] = 'O', [JSON_ARRAY] = 'A', [JSON_STRING] = 'S', [JSON_INTEGER] = 'I',
        [JSON_REAL] = 'R',   [JSON_TRUE] = 'B',  [JSON_FALSE] = 'B',  [JSON_NULL] = 'N',
    };
    if (!json_is_object(object))
        return REJECT(review, "%s: expected an object", place);
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, name, value) {
        const struct member *member = members;
        while (member->name && !text_equal(member->name, name))
            member++;
        if (!member->name)
            return REJECT(review, "%s.%s: unknown member", place, name);
        if (!strchr(member->types, letters[json_typeof(value)]))
            return REJECT(review, "%s.%s: wrong type", place, name);
    }
    for (const struct member *member = members; member->name; member++)
        if (strchr(member->types, '!') && !json_object_get(object, member->name))
            return REJECT(review, "%s.%s: field required", place, member->name);
    return true;
}

bool check_range(struct review *review, const json_t *body, const char *name, double lowest, double highest)
{
    const json_t *value = json_object_get(body, name);
    if (json_is_number(value) && (json_number_value(value) < lowest || json_number_value(value) > highest))
        return REJECT(review, "%s: must be from %g to %g", name, lowest, highest);
    return true;
}

bool check_word(struct review *review, struct span word, const char *place)
{
    bool valid = word.length >= 1 && word.length <= 64;
    for (size_t i = 0; valid && i < word.length; i++)
        valid = isalnum((unsigned char)word.data[i]) || word.data[i] == '_' || word.data[i] == '-';
    return valid || REJECT(review, "%s: should match the pattern '^[a-zA-Z0-9_-]{1,64}$'", place);
}

static bool check_schema(struct review *review, const json_t *schema)
{
    static const char *const types[] = { "object", "array", "string", "integer", "number", "boolean", "null" };
    const json_t *type = json_object_get(schema, "type");
    const json_t *properties = json_object_get(schema, "properties");
    const json_t *required = json_object_get(schema, "required");
    const json_t *items = json_object_get(schema, "items");
    if (!json_is_object(schema) || (properties && !json_is_object(properties)) ||
        (required && !json_is_array(required)))
        return REJECT(review, "invalid tool schema: a part of it has the wrong type");
    if (type && !json_is_array(type) && text_index(json_string_value(type), types, COUNT_OF(types)) < 0)
        return REJECT(review, "invalid tool schema: unknown type");
    if (has_string(schema, "type", "array") && !items)
        return REJECT(review, "invalid tool schema: array schema missing items");
    const char *name = NULL;
    const json_t *property = NULL;
    json_object_foreach((json_t *)properties, name, property)
        if (!check_schema(review, property))
            return false;
    return !items || check_schema(review, items);
}

bool check_tool(struct review *review, const json_t *tool, const char *schema_key, json_t *names)
{
    const struct member members[] = {
        { "name", "S!" }, { "description", "S" }, { schema_key, "O!" }, { "strict", "BN" }, { 0 },
    };
    if (!check_members(review, tool, members, "tools") ||
        !check_word(review, json_get_span(tool, "name"), "tools.name"))
        return false;
    if (json_object_get(names, json_get_string(tool, "name")))
        return REJECT(review, "tools: tool names must be unique");
    json_object_set_new(names, json_get_string(tool, "name"), json_true());
    const json_t *schema = json_object_get(tool, schema_key);
    if (!has_string(schema, "type", "object"))
        return REJECT(review, "invalid tool schema: its type must be 'object'");
    return check_schema(review, schema);
}

bool check_call_id(struct review *review, const char *id)
{
    if (*id == '\0' || json_object_get(review->seen_ids, id))
        return REJECT(review, "tool call ids must be unique and not empty: '%s'", id);
    json_object_set_new(review->seen_ids, id, json_true());
    json_object_set_new(review->awaited, id, json_true());
    return true;
}

bool check_result(struct review *review, const char *id, json_t *text)
{
    if (json_object_del(review->awaited, id) < 0)
        return REJECT(review, "a tool result answers no call of the message before it: '%s'", id);
    json_array_append(review->results, text);
    return true;
}

bool check_all_answered(struct review *review)
{
    const char *id = json_object_iter_key(json_object_iter(review->awaited));
    return !id || REJECT(review, "a tool call has no result right after it: '%s'", id);
}

bool has_string(const json_t *object, const char *key, const char *value)
{
    return text_equal(json_get_string(object, key), value);
}

const struct mock_step *review_step(const struct review *review)
{
    return &review->script->steps[script_index(review->script, review->turns)];
}

json_t *review_raw_body(const struct review *review)
{
    const char *text = review_step(review)->raw_body;
    return text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
}

bool matches_sent(const json_t *string, const char *text)
{
    scoped(buffer) struct buffer sent = { 0 };
    write_string(&sent, text);
    scoped(json) json_t *expected = NULL;
    struct error err;
    return json_parse(span_of_buffer(&sent), &expected, &err) == 0 && json_equal(string, expected);
}

void write_string(struct buffer *out, const char *text)
{
    if (!text) {
        buffer_puts(out, "null");
        return;
    }
    buffer_putc(out, '"');
    for (const char *at = text; *at; at++) {
        if (text_starts_with(at, MOCK_NUL)) {
            buffer_puts(out, "\\u0000");
            at += strlen(MOCK_NUL) - 1;
        } else if (text_starts_with(at, MOCK_LONE_SURROGATE)) {
            buffer_puts(out, "\\ud83d");
            at += strlen(MOCK_LONE_SURROGATE) - 1;
        } else if ((unsigned char)*at < ' ') {
            buffer_printf(out, "\\u%04x", *at);
        } else {
            if (*at == '"' || *at == '\\')
                buffer_putc(out, '\\');
            buffer_putc(out, *at);
        }
    }
    buffer_putc(out, '"');
}

void write_arguments(struct buffer *out, const struct mock_call *call)
{
    if (call->arguments || !call->parameter) {
        buffer_puts(out, call->arguments ? call->arguments : "{}");
        return;
    }
    buffer_printf(out, "{\"%s\":", call->parameter);
    write_string(out, call->value);
    buffer_putc(out, '}');
}

void write_call_id(struct buffer *out, const struct mock_step *step, size_t turn, size_t index)
{
    if (step->calls[index].id)
        write_string(out, step->calls[index].id);
    else
        buffer_printf(out, "\"mock_%zu_%zu\"", turn, index);
}

size_t step_call_count(const struct mock_step *step)
{
    size_t count = 0;
    while (count < MOCK_MOST_CALLS && step->calls[count].name)
        count++;
    return count;
}
