/* The text that goes to an overseer's model, and the text that comes back. */
#include "harness/oversight/inquiry.h"

#include <string.h>

/* What a reader cannot see, or what a tokenizer may turn into markup. */
static const struct {
    uint32_t first, last;
} escaped[] = {
    { '<', '<' },          { '>', '>' },       { '`', '`' },       { 0x7F, 0x9F },       { 0xAD, 0xAD },
    { 0x34F, 0x34F },      { 0x61C, 0x61C },   { 0x115F, 0x1160 }, { 0x17B4, 0x17B5 },   { 0x180B, 0x180F },
    { 0x200B, 0x200F },    { 0x2028, 0x202E }, { 0x2060, 0x206F }, { 0x3164, 0x3164 },   { 0xE000, 0xF8FF },
    { 0xFE00, 0xFE0F },    { 0xFE64, 0xFE68 }, { 0xFEFF, 0xFEFF }, { 0xFF02, 0xFF02 },   { 0xFF1C, 0xFF1E },
    { 0xFF3B, 0xFF40 },    { 0xFFA0, 0xFFA0 }, { 0xFFF0, 0xFFFB }, { 0x1BCA0, 0x1BCA3 }, { 0x1D173, 0x1D17A },
    { 0xE0000, 0x10FFFF },
};

/* Jansson writes only valid UTF-8. */
static size_t decode(const char *text, uint32_t *character)
{
    unsigned lead = (unsigned char)*text;
    size_t size = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    *character = size == 1 ? lead : lead & (0x7FU >> size);
    for (size_t i = 1; i < size; i++)
        *character = *character << 6 | ((unsigned char)text[i] & 0x3FU);
    return size;
}

/* Some chat templates mark roles as [INST] and [/INST]. No bracket of the JSON itself is followed so. */
static bool opens_role_mark(const char *text)
{
    size_t letters = *text == '[' ? strspn(text + 1, "/_ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    return letters > 1 && text[1 + letters] == ']';
}

static bool needs_escape(uint32_t character)
{
    for (size_t i = 0; i < COUNT_OF(escaped) && character >= escaped[i].first; i++)
        if (character <= escaped[i].last)
            return true;
    return false;
}

void inquiry_quote(struct buffer *out, const json_t *value)
{
    scoped(buffer) struct buffer json = { 0 };
    json_write(&json, value);
    for (const char *at = buffer_text(&json); *at;) {
        uint32_t character = 0;
        size_t size = decode(at, &character);
        if (!needs_escape(character) && !opens_role_mark(at))
            buffer_append(out, at, size);
        else if (character <= 0xFFFF)
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_printf(out, "\\u%04x\\u%04x", 0xD7C0 + (character >> 10), 0xDC00 + (character & 0x3FF));
        at += size;
    }
}

static bool skip(struct span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = text->length >= length && memcmp(text->data, prefix, length) == 0;
    if (found)
        *text = span_trim((struct span){ text->data + length, text->length - length });
    return found;
}

json_t *inquiry_parse(struct span reply)
{
    struct span text = span_trim(reply);
    if (skip(&text, "<think>")) { /* reasoning, which some servers leave in the text */
        const char *end = memmem(text.data, text.length, "</think>", strlen("</think>"));
        if (!end)
            return NULL;
        text = (struct span){ end, text.length - (size_t)(end - text.data) };
        skip(&text, "</think>");
    }
    if (skip(&text, "```json") || skip(&text, "```JSON") || skip(&text, "```")) {
        if (!span_equal(span_tail(text, strlen("```")), span_of("```")))
            return NULL;
        text.length -= strlen("```");
    }
    scoped(json) json_t *value =
        text.length > 0 ? json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, NULL) : NULL;
    return json_is_object(value) ? MOVE(value) : NULL;
}
