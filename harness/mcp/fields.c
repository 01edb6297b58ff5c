#include "harness/mcp/fields.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 4096, MOST_ITEMS = 256 };

static const char *const type_names[] = {
    [MCP_FLAG] = "boolean", [MCP_INTEGER] = "integer", [MCP_NUMBER] = "number", [MCP_NAME] = "string",
    [MCP_TEXT] = "string",  [MCP_NOTE] = "string",     [MCP_OBJECT] = "object", [MCP_ROW] = "object",
};

static json_t *with_help(json_t *schema, const struct mcp_field *field)
{
    if (field->help)
        json_object_set_new(schema, "description", json_string(field->help));
    return must_have(schema);
}

static json_t *argument_schema(const struct mcp_field *field)
{
    json_t *schema = json_pack("{ss}", "type", type_names[field->type]);
    if (field->type == MCP_INTEGER)
        json_object_set_new(schema, "minimum", json_integer(field->least));
    if (field->type == MCP_INTEGER && field->most)
        json_object_set_new(schema, "maximum", json_integer(field->most));
    if (field->choices)
        json_object_set_new(schema, "enum", json_texts(field->choices, field->choice_count));
    if (field->traits & MCP_LIST)
        schema = json_pack("{ss so si}", "type", "array", "items", schema, "maxItems", MOST_ITEMS);
    return with_help(schema, field);
}

json_t *mcp_input_schema(const struct mcp_field *fields)
{
    json_t *properties = json_object(), *required = json_array();
    for (const struct mcp_field *field = fields; field->name; field++) {
        json_object_set_new(properties, field->name, argument_schema(field));
        if (field->traits & MCP_REQUIRED)
            json_array_append_new(required, json_string(field->name));
    }
    return must_have(json_pack("{ss so so sb}", "type", "object", "properties", properties, "required", required,
                               "additionalProperties", false));
}

static json_t *result_schema(const struct mcp_field *field)
{
    json_t *schema = field->members ? mcp_output_schema(field->members) : json_object();
    const char *type = type_names[field->type];
    const bool is_list = field->traits & MCP_LIST;
    json_object_set_new(schema, "type", is_list ? json_string(type) : json_pack("[ss]", type, "null"));
    return with_help(is_list ? json_pack("{ss so}", "type", "array", "items", schema) : schema, field);
}

json_t *mcp_output_schema(const struct mcp_field *fields)
{
    json_t *properties = json_object(), *required = json_array();
    for (const struct mcp_field *field = fields; field->name; field++) {
        json_object_set_new(properties, field->name, result_schema(field));
        json_array_append_new(required, json_string(field->name));
    }
    return must_have(json_pack("{ss so so}", "type", "object", "properties", properties, "required", required));
}

static int check_integer(const struct mcp_field *field, const json_t *value, struct error *err)
{
    const long long number = json_integer_value(value);
    if (json_is_integer(value) && number >= field->least && (!field->most || number <= field->most))
        return 0;
    if (!field->most)
        return error_set(err, EINVAL, "must be a whole number from %lld up", (long long)field->least);
    return error_set(err, EINVAL, "must be a whole number from %lld to %lld", (long long)field->least,
                     (long long)field->most);
}

static int check_string(const struct mcp_field *field, const json_t *value, struct error *err)
{
    const char *text = json_string_value(value);
    if (!text)
        return error_set(err, EINVAL, "must be a string");
    const size_t length = json_string_length(value);
    if (strlen(text) < length)
        return error_set(err, EINVAL, "cannot hold a NUL");
    if (field->type == MCP_NAME && (length == 0 || length > LONGEST_NAME || strpbrk(text, "\r\n")))
        return error_set(err, EINVAL, "must be one line of 1 to %d bytes", LONGEST_NAME);
    if (!field->choices || text_index(text, field->choices, field->choice_count) >= 0)
        return 0;
    scoped(buffer) struct buffer choices = { 0 };
    text_list_choices(&choices, field->choices, field->choice_count);
    return error_set(err, EINVAL, "must be %s", choices.data);
}

static int check_value(const struct mcp_field *field, const json_t *value, struct error *err)
{
    switch (field->type) {
    case MCP_FLAG:
        return json_is_boolean(value) ? 0 : error_set(err, EINVAL, "must be true or false");
    case MCP_INTEGER:
        return check_integer(field, value, err);
    case MCP_NUMBER:
        return json_is_number(value) ? 0 : error_set(err, EINVAL, "must be a number");
    default:
        return check_string(field, value, err);
    }
}

static int check_list(const struct mcp_field *field, const json_t *list, struct error *err)
{
    if (!json_is_array(list) || json_array_size(list) > MOST_ITEMS)
        return error_set(err, EINVAL, "must be a list of at most %d items", MOST_ITEMS);
    if (json_array_size(list) == 0 && field->traits & MCP_REQUIRED)
        return error_set(err, EINVAL, "cannot be empty");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (check_value(field, json_array_get(list, i), err) < 0)
            return error_wrap(err, "item %zu", i + 1);
    return 0;
}

static int check_argument(const struct mcp_field *field, json_t *arguments, struct error *err)
{
    const json_t *given = json_object_get(arguments, field->name);
    if (!given || json_is_null(given)) {
        json_object_del(arguments, field->name);
        return field->traits & MCP_REQUIRED ? error_set(err, EINVAL, "is required") : 0;
    }
    const double real = json_real_value(given);
    if (field->type == MCP_INTEGER && json_is_real(given) && fabs(real) < 0x1p53 && real == floor(real))
        json_object_set_new(arguments, field->name, json_integer((json_int_t)real));
    return (field->traits & MCP_LIST ? check_list : check_value)(field, json_object_get(arguments, field->name), err);
}

int mcp_check_arguments(const struct mcp_field *fields, json_t *arguments, struct error *err)
{
    scoped(heap) const char **names = NULL;
    size_t count = 0;
    for (const struct mcp_field *field = fields; field->name; field++)
        *ARRAY_PUSH(names, count) = field->name;
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(arguments, name, value) {
        if (text_index(name, names, count) >= 0)
            continue;
        scoped(buffer) struct buffer known = { 0 };
        text_list_choices(&known, names, count);
        return error_set(err, EINVAL, "there is no argument '%.60s'; this tool takes %s", name,
                         count > 0 ? known.data : "none");
    }
    for (const struct mcp_field *field = fields; field->name; field++)
        if (check_argument(field, arguments, err) < 0)
            return error_wrap(err, "%s", field->name);
    return 0;
}
