#include "harness/gateway/glance.h"

#include <ctype.h>
#include <string.h>

/* The place of the quote that closes the string at `start`, or a place past the text. */
static size_t string_end(struct span text, size_t start)
{
    size_t at = start + 1;
    while (at < text.length && text.data[at] != '"')
        at += text.data[at] == '\\' ? 2 : 1;
    return at;
}

static size_t skip_blanks(struct span text, size_t at)
{
    while (at < text.length && isspace((unsigned char)text.data[at]))
        at++;
    return at;
}

static bool has_at(struct span text, size_t at, const char *part)
{
    return at + strlen(part) <= text.length && memcmp(text.data + at, part, strlen(part)) == 0;
}

struct glance glance_at(struct span text)
{
    struct glance glance = { 0 };
    size_t depth = 0;
    for (size_t at = 0; at < text.length; at++) {
        char byte = text.data[at];
        bool opens = byte == '[' || byte == '{';
        depth += opens;
        depth -= depth > 0 && (byte == ']' || byte == '}');
        glance.depth = depth > glance.depth ? depth : glance.depth;
        glance.values += opens || byte == ',';
        if (byte != '"')
            continue;
        bool may_be_stream = depth == 1 && has_at(text, at, "\"stream\"");
        at = string_end(text, at);
        size_t colon = skip_blanks(text, at + 1);
        if (may_be_stream && has_at(text, colon, ":"))
            glance.streams = has_at(text, skip_blanks(text, colon + 1), "true");
    }
    return glance;
}
