#include "base/json.h"

#include <ctype.h>
#include <string.h>

enum { ESCAPE_SIZE = sizeof "\\u0000" - 1 };
enum half { NO_HALF, HIGH_HALF, LOW_HALF };

static enum half surrogate_at(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u' || tolower((unsigned char)text[2]) != 'd')
        return NO_HALF;
    if (strspn(text + 3, "0123456789abcdefABCDEF") < 3 || text[3] < '8')
        return NO_HALF;
    return strchr("89abAB", text[3]) ? HIGH_HALF : LOW_HALF;
}

static void replace_lone_surrogates(char *text)
{
    while ((text = strchr(text, '\\')) && text[1] != '\0') {
        enum half half = surrogate_at(text);
        if (half == HIGH_HALF && surrogate_at(text + ESCAPE_SIZE) == LOW_HALF) {
            text += 2 * ESCAPE_SIZE;
            continue;
        }
        if (half != NO_HALF)
            memmove(text, "\\uFFFD", ESCAPE_SIZE);
        text += 2;
    }
}

/* Returns the size of the string at `text`, with its quotes. If it is a key, NUL escapes in it are replaced. */
static size_t repair_key(char *text)
{
    char *end = text + 1;
    while (*end != '\0' && *end != '"')
        end += *end == '\\' && end[1] != '\0' ? 2 : 1;
    end += *end == '"';
    bool is_key = end[strspn(end, " \t\r\n")] == ':';
    for (char *at = text; is_key && at < end; at += *at == '\\' ? 2 : 1)
        if (text_starts_with(at, "\\u0000"))
            memmove(at, "\\uFFFD", ESCAPE_SIZE);
    return (size_t)(end - text);
}

static bool overflows(const char *number, size_t size)
{
    json_error_t fault;
    scoped(json) json_t *value = json_loadb(number, size, JSON_DECODE_ANY, &fault);
    return !value && json_error_code(&fault) == json_error_numeric_overflow;
}

/* Two things are valid JSON, yet make Jansson refuse the whole document. */
static void respell_for_jansson(struct buffer *out, char *text)
{
    for (size_t size = 0; *text != '\0'; text += size) {
        size_t digits = strspn(text, "0123456789+-.eE");
        size = *text == '"' ? repair_key(text) : digits > 0 ? digits : 1;
        const char *quote = digits > 0 && overflows(text, digits) ? "\"" : "";
        buffer_puts(out, quote);
        buffer_append(out, text, size);
        buffer_puts(out, quote);
    }
}

int json_parse(struct span text, json_t **out, struct error *err)
{
    scoped(buffer) struct buffer repaired = { 0 };
    buffer_reserve(&repaired, text.length);
    text_repair(&repaired, text);
    replace_lone_surrogates(repaired.data);

    json_error_t fault;
    json_t *value = json_loadb(repaired.data, repaired.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (!value && (json_error_code(&fault) == json_error_numeric_overflow ||
                   json_error_code(&fault) == json_error_null_byte_in_key)) {
        scoped(buffer) struct buffer respelled = { 0 };
        respell_for_jansson(&respelled, repaired.data);
        value = json_loadb(respelled.data, respelled.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    }
    if (!value)
        return error_set(err, EINVAL, "invalid JSON at line %d, column %d: %s", fault.line, fault.column, fault.text);
    *out = value;
    return 0;
}

json_t *json_text(struct span text)
{
    scoped(buffer) struct buffer repaired = { 0 };
    text_repair(&repaired, text);
    return must_have(json_stringn_nocheck(buffer_text(&repaired), repaired.length));
}

static int append_piece(const char *piece, size_t length, void *out)
{
    buffer_append(out, piece, length);
    return 0;
}

json_t *json_texts(const char *const *texts, size_t count)
{
    json_t *array = must_have(json_array());
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_text(span_of(texts[i])));
    return array;
}

void json_write(struct buffer *out, const json_t *value)
{
    /* Every string in a json_t is valid, so only allocation can fail. */
    must_have(json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_ENCODE_ANY) == 0 ? out : NULL);
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

struct span json_get_span(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return (struct span){ json_string_value(value), json_string_length(value) };
}

long long json_get_integer(const json_t *object, const char *key, long long fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool json_get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
