#include "harness/agent/outside/command_text.h"

#include "base/json.h"

#include <string.h>

static void add_line(struct buffer *out, struct span text)
{
    text_repair(out, text);
    buffer_putc(out, '\n');
}

/* The parser bounds the depth. */
static void add_value(struct buffer *out, json_t *value)
{
    static const char *const talk[] = { "description", "explanation", "justification", "thought",
                                        "thoughts",    "reasoning",   "analysis",      "plan" };
    static const char *const sought[] = { "pattern", "query", "regex" };
    const char *key;
    size_t index;
    json_t *member;
    if (json_is_string(value))
        add_line(out, (struct span){ json_string_value(value), json_string_length(value) });
    json_array_foreach(value, index, member)
        add_value(out, member);
    json_object_foreach(value, key, member) {
        if (text_index(key, sought, COUNT_OF(sought)) >= 0 && json_is_string(member))
            buffer_puts(out, "grep "); /* to search for a name is not to aim at its file */
        if (text_index(key, talk, COUNT_OF(talk)) < 0)
            add_value(out, member);
    }
}

void command_text_add_call(struct buffer *out, struct span arguments)
{
    scoped(json) json_t *value = NULL;
    struct error ignored;
    if (json_parse(span_trim(arguments), &value, &ignored) == 0)
        add_value(out, value);
    else
        add_line(out, arguments);
}

static struct span take_line(struct span *rest)
{
    const char *end = memchr(rest->data, '\n', rest->length);
    const struct span line = { rest->data, end ? (size_t)(end - rest->data) + 1 : rest->length };
    *rest = (struct span){ rest->data + line.length, rest->length - line.length };
    return line;
}

/* A fence has a line to itself, but for the name of a language. */
static bool is_fence(struct span line)
{
    line = span_trim(line);
    size_t ticks = 0;
    while (ticks < line.length && line.data[ticks] == '`')
        ticks++;
    return ticks >= 3 && !memchr(line.data + ticks, '`', line.length - ticks);
}

void command_text_add_reply(struct buffer *out, struct span text)
{
    const char *block = NULL;
    bool has_block = false;
    for (struct span rest = text; rest.length > 0;) {
        const struct span line = take_line(&rest);
        if (!is_fence(line))
            continue;
        if (block)
            command_text_add_call(out, (struct span){ block, (size_t)(line.data - block) });
        block = block ? NULL : rest.data;
        has_block = true;
    }
    if (block)
        command_text_add_call(out, (struct span){ block, (size_t)(text.data + text.length - block) });
    else if (!has_block && text.length > 0)
        command_text_add_call(out, text);
}
