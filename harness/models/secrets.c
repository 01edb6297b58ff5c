#include "harness/models/secrets.h"

#include <ctype.h>
#include <string.h>

#define REDACTED "[redacted]"

enum { TELLING_PART = 8, SHORTEST_REAL_KEY = 16 };

int secret_read_key(const char *variable, char **key, struct error *err)
{
    const char *value = getenv(variable);
    for (const char *at = value; at && *at; at++)
        if (!isgraph((unsigned char)*at))
            return error_set(err, EINVAL, "%s holds a space, a line break or another character that no key has",
                             variable);
    *key = value && *value ? must_strdup(value) : NULL;
    return 0;
}

static bool quotes_key(struct span word, struct span key)
{
    for (size_t i = 0; i + TELLING_PART <= key.length; i++)
        if (span_contains(word, (struct span){ key.data + i, TELLING_PART }))
            return true;
    return span_equal(word, key);
}

/* Stars belong to a word, since servers quote a key with its middle starred out. */
static bool is_in_word(char byte, const char *key)
{
    return isalnum((unsigned char)byte) || (byte != '\0' && (strchr("*_-", byte) || strchr(key, byte)));
}

void secret_redact(struct buffer *out, struct span text, const char *key)
{
    for (size_t offset = 0; offset < text.length;) {
        struct span word = { text.data + offset, 0 };
        while (key && offset + word.length < text.length && is_in_word(word.data[word.length], key))
            word.length++;
        bool secret = word.length > 0 && quotes_key(word, span_of(key));
        word.length += word.length == 0;
        if (secret)
            buffer_puts(out, REDACTED);
        else
            buffer_append(out, word.data, word.length);
        offset += word.length;
    }
}

static const char *find_key(struct span text, const char *key)
{
    bool real = key && strlen(key) >= SHORTEST_REAL_KEY;
    return real && text.length > 0 ? memmem(text.data, text.length, key, strlen(key)) : NULL;
}

void secret_scrub(struct buffer *text, const char *key)
{
    struct span rest = span_of_buffer(text);
    struct buffer scrubbed = { 0 };
    for (const char *found = NULL; (found = find_key(rest, key));) {
        size_t before = (size_t)(found - rest.data);
        buffer_append(&scrubbed, rest.data, before);
        buffer_puts(&scrubbed, REDACTED);
        rest = (struct span){ found + strlen(key), rest.length - before - strlen(key) };
    }
    if (scrubbed.length == 0)
        return;
    buffer_append(&scrubbed, rest.data, rest.length);
    buffer_drop(text);
    *text = scrubbed;
}

/* max_tokens, eos_token and prompt_cache_key are not credentials. */
static bool name_is_telling(const char *name)
{
    static const char *const wholes[] = { "key", "token", "auth" };
    static const char *const parts[] = { "apikey",      "accesskey", "privatekey",   "apitoken", "authtoken",
                                         "accesstoken", "bearer",    "sessiontoken", "password", "secret",
                                         "credential",  "hftoken",   "authorization" };
    scoped(buffer) struct buffer letters = { 0 };
    for (; *name; name++)
        if (isalpha((unsigned char)*name))
            buffer_putc(&letters, (char)tolower((unsigned char)*name));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(buffer_text(&letters), parts[i]))
            return true;
    return text_index(buffer_text(&letters), wholes, COUNT_OF(wholes)) >= 0;
}

static bool text_is_telling(const char *text, const char *key)
{
    return text && (text_starts_with(text, "sk-") || text_starts_with(text, "Bearer ") || find_key(span_of(text), key));
}

bool secret_is_likely(const char *name, const json_t *value, const char *key)
{
    bool likely = name_is_telling(name) || text_is_telling(name, key) || text_is_telling(json_string_value(value), key);
    size_t index = 0;
    const char *member = NULL;
    const json_t *inner = NULL;
    json_array_foreach(value, index, inner)
        likely = likely || secret_is_likely("", inner, key);
    json_object_foreach((json_t *)value, member, inner)
        likely = likely || secret_is_likely(member, inner, key);
    return likely;
}
