#include "harness/gateway/dialects/media.h"

#include "harness/gateway/dialects/speech.h"

#include <string.h>

#define SCHEME "data:"
#define ENCODING ";base64,"

static bool read_url(const json_t *value, struct media *out)
{
    const char *url = json_string_value(value);
    const char *mark = url && text_starts_with(url, SCHEME) ? strstr(url, ENCODING) : NULL;
    if (!mark)
        return false;
    out->type = (struct span){ url + strlen(SCHEME), (size_t)(mark - url) - strlen(SCHEME) };
    out->base64 = span_of(mark + strlen(ENCODING));
    return true;
}

static bool read_any(const json_t *part, struct media *out)
{
    const json_t *source = json_object_get(part, "source");
    if (protocol_is_type(source, "base64")) {
        *out = (struct media){ json_get_span(source, "media_type"), .base64 = json_get_span(source, "data") };
        return true;
    }
    /* Chat Completions nests under its type what Responses has beside it. */
    const json_t *nested = json_object_get(part, json_get_string(part, "type"));
    const json_t *holder = json_is_object(nested) ? nested : part;
    *out =
        (struct media){ .detail = json_object_get(holder, "detail"), .filename = json_object_get(holder, "filename") };
    return read_url(json_object_get(holder, "url"), out) || read_url(json_object_get(holder, "image_url"), out) ||
           read_url(json_object_get(holder, "file_data"), out);
}

bool media_read(const json_t *part, struct media *out)
{
    return read_any(part, out) && (media_is_picture(out) || span_equal(out->type, span_of("application/pdf")));
}

bool media_is_picture(const struct media *media)
{
    return span_equal(span_head(media->type, strlen("image/")), span_of("image/"));
}

json_t *media_url(const struct media *media)
{
    scoped(buffer) struct buffer url = { 0 };
    buffer_puts(&url, SCHEME);
    buffer_append(&url, media->type.data, media->type.length);
    buffer_puts(&url, ENCODING);
    buffer_append(&url, media->base64.data, media->base64.length);
    return buffer_json(&url);
}
