#include "harness/import/inspect/outline.h"

#include <string.h>

enum { DEEPEST = 500 };

static bool is_one_of(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte);
}

static void pass(struct span *text, size_t length)
{
    *text = (struct span){ text->data + length, text->length - length };
}

static void pass_blanks(struct span *text)
{
    while (text->length > 0 && is_one_of(*text->data, " \t\r\n"))
        pass(text, 1);
}

/* Passes blanks, and then the byte if it is next. */
static bool take(struct span *text, char byte)
{
    pass_blanks(text);
    bool is_next = text->length > 0 && *text->data == byte;
    if (is_next)
        pass(text, 1);
    return is_next;
}

/* With its quotes; 0 if it never ends. */
static size_t string_size(struct span text)
{
    const char *end = text.data + text.length;
    for (const char *quote = text.data; (quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)));) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return (size_t)(quote + 1 - text.data);
    }
    return 0;
}

/* 0 if there is none, or it never ends. */
static size_t value_size(struct span text)
{
    for (size_t at = 0, depth = 0, size = 1; at < text.length && size > 0; at += size) {
        char byte = text.data[at];
        bool closes = byte == '}' || byte == ']';
        if (depth == 0 && (closes || byte == ','))
            return at;
        depth = depth + (byte == '{' || byte == '[') - closes;
        size = byte == '"' ? string_size((struct span){ text.data + at, text.length - at }) : 1;
        if (depth == 0 && size > 0 && (closes || byte == '"'))
            return at + size;
    }
    return 0;
}

int outline_open(struct span text, char opener, struct outline *out, struct error *err)
{
    bool is_empty = !text.data || span_equal(text, span_of("null"));
    *out = (struct outline){ .rest = is_empty ? span_of(opener == '{' ? "{}" : "[]") : text,
                             .closer = opener == '{' ? '}' : ']' };
    return take(&out->rest, opener) ? 0
                                    : error_set(err, EINVAL, "expected a JSON %s", opener == '{' ? "object" : "array");
}

static bool take_key(struct outline *outline)
{
    pass_blanks(&outline->rest);
    size_t size = outline->rest.length > 0 && *outline->rest.data == '"' ? string_size(outline->rest) : 0;
    if (size == 0)
        return false;
    outline->key = (struct span){ outline->rest.data + 1, size - 2 };
    pass(&outline->rest, size);
    return take(&outline->rest, ':');
}

static int refuse_text(const struct outline *outline, struct error *err)
{
    if (outline->rest.length == 0)
        return error_set(err, EINVAL, "the JSON is cut off");
    struct span shown = span_head(outline->rest, 40);
    return error_set(err, EINVAL, "invalid JSON near '%.*s'", (int)shown.length, shown.data);
}

int outline_next(struct outline *outline, struct error *err)
{
    struct span *rest = &outline->rest;
    outline->key = outline->value = span_of(NULL);
    if (take(rest, outline->closer)) {
        pass_blanks(rest);
        return rest->length == 0 ? 0 : refuse_text(outline, err);
    }
    if ((outline->count++ > 0 && !take(rest, ',')) || (outline->closer == '}' && !take_key(outline)))
        return refuse_text(outline, err);
    pass_blanks(rest);
    outline->value = *rest;
    size_t size = value_size(*rest);
    if (size == 0 && rest->length > 0 && !is_one_of(*rest->data, ",]}"))
        pass(rest, rest->length);
    if (size == 0)
        return refuse_text(outline, err);
    outline->value = span_trim((struct span){ rest->data, size });
    pass(rest, size);
    return 1;
}

bool outline_is(const struct outline *outline, const char *key)
{
    return span_equal(outline->key, span_of(key));
}

int outline_find(struct span text, const char *const *keys, struct span *values, struct error *err)
{
    struct outline outline;
    int status = outline_open(text, '{', &outline, err);
    while (status >= 0 && (status = outline_next(&outline, err)) > 0)
        for (size_t i = 0; keys[i]; i++)
            if (outline_is(&outline, keys[i]))
                values[i] = outline.value;
    return status;
}

/* Appends the next string, constant or byte, as JSON spells it. */
static void respell(struct buffer *out, struct span *text)
{
    static const char *const constants[][2] = { { "NaN", "null" },
                                                { "Infinity", "\"Infinity\"" },
                                                { "-Infinity", "\"-Infinity\"" } };
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (*text->data != *constants[i][0])
            continue;
        size_t length = strlen(constants[i][0]);
        if (text->length >= length && memcmp(text->data, constants[i][0], length) == 0) {
            buffer_puts(out, constants[i][1]);
            pass(text, length);
            return;
        }
    }
    size_t size = *text->data == '"' ? string_size(*text) : 1;
    size = size > 0 ? size : text->length;
    buffer_append(out, text->data, size);
    pass(text, size);
}

int outline_parse(struct span text, size_t *budget, json_t **out, struct error *err)
{
    scoped(buffer) struct buffer plain = { 0 };
    size_t values = 1;
    text = text.data ? text : span_of("null");
    for (long depth = 0; text.length > 0 && values <= *budget; respell(&plain, &text)) {
        char byte = *text.data;
        bool opens = byte == '{' || byte == '[';
        depth += opens - (byte == '}' || byte == ']');
        values += opens || byte == ',';
        if (depth > DEEPEST)
            return error_set(err, EINVAL, "it is nested more than %d deep", DEEPEST);
    }
    if (values > *budget)
        return error_set(err, EINVAL, "it takes the number of JSON values past %d", OUTLINE_BUDGET);
    *budget -= values;
    return json_parse(span_of_buffer(&plain), out, err);
}

int outline_pick(struct span text, const char *const *keys, size_t *budget, json_t **out, struct error *err)
{
    size_t count = 0;
    while (keys[count])
        count++;
    scoped(heap) struct span *values = must_calloc(count, sizeof *values);
    if (outline_find(text, keys, values, err) < 0)
        return error_status(err);
    scoped(json) json_t *object = must_have(json_object());
    for (size_t i = 0; i < count; i++) {
        json_t *value = NULL;
        if (values[i].data && outline_parse(values[i], budget, &value, err) < 0)
            return error_wrap(err, "%s", keys[i]);
        if (value && !json_is_null(value))
            json_object_set_new(object, keys[i], value);
    }
    *out = MOVE(object);
    return 0;
}
