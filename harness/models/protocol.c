#include "harness/models/protocol.h"

#include <string.h>

static size_t space_size(struct span text)
{
    static const char *const spaces[] = {
        " ",      "\t",       "\n",     "\v",     "\f",     "\r",     "\x1C",   "\x1D",   "\x1E",   "\x1F",
        "\u00A0", "\xC2\x85", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
        "\u2007", "\u2008",   "\u2009", "\u200A", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000",
    };
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        size_t size = strlen(spaces[i]);
        if (size <= text.length && memcmp(text.data, spaces[i], size) == 0)
            return size;
    }
    return 0;
}

bool protocol_is_blank(struct span text)
{
    for (size_t size = 0; (size = space_size(text)) > 0;)
        text = (struct span){ text.data + size, text.length - size };
    return text.length == 0;
}

void protocol_add_text(struct buffer *out, const json_t *text)
{
    if (json_string_length(text) > 0 && out->length > 0)
        buffer_putc(out, '\n');
    buffer_append(out, json_string_value(text), json_string_length(text));
}

int64_t protocol_token_count(const json_t *usage, const char *key)
{
    long long count = json_get_integer(usage, key, -1);
    return count >= 0 && count <= INT32_MAX ? count : -1;
}

json_t *protocol_describe_tool(const struct tool_spec *tool, const char *schema_key)
{
    /* Schemas are constants of the program's, so a bad one is a bug. */
    json_t *schema = must_have(json_loads(tool->parameters, 0, NULL));
    return must_have(json_pack("{ss so so}", "name", tool->name, "description", json_text(span_of(tool->description)),
                               schema_key, schema));
}
