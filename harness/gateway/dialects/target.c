#include "harness/gateway/dialects/target.h"

#include <string.h>

json_t *request_at(const json_t *request, const char *path)
{
    size_t length = strcspn(path, ".");
    json_t *member = json_object_getn(request, path, length);
    return path[length] == '\0' ? member : request_at(member, path + length + 1);
}

void request_offer(json_t *request, const char *path, json_t *value)
{
    size_t length = strcspn(path, ".");
    bool is_last = path[length] == '\0';
    if (value && !json_object_getn(request, path, length))
        json_object_setn_new(request, path, length, is_last ? json_incref(value) : json_object());
    if (is_last)
        json_decref(value);
    else
        request_offer(json_object_getn(request, path, length), path + length + 1, value);
}

void request_drop_null(json_t *request, const char *path)
{
    size_t length = strcspn(path, ".");
    if (path[length] != '\0')
        request_drop_null(json_object_getn(request, path, length), path + length + 1);
    else if (json_is_null(json_object_get(request, path)))
        json_object_del(request, path);
}

void request_mark_strict(json_t *described, const struct wishes *wishes, const char *nested_key)
{
    size_t index = 0;
    json_t *tool = NULL;
    json_array_foreach(described, index, tool)
        if (json_get_flag(json_array_get(wishes->values[WISH_TOOLS], index), "strict"))
            json_object_set_new(nested_key ? json_object_get(tool, nested_key) : tool, "strict", json_true());
}

void target_reword_parts(const struct target *target, json_t *body, struct span text,
                         bool (*is_text)(const json_t *part), json_t *(*say)(json_t *text))
{
    json_t *parts = target->parts(body), *part = NULL;
    size_t index = 0;
    json_array_foreach(parts, index, part) {
        if (is_text(part)) {
            json_object_update_new(part, say(json_text(text)));
            text = span_of("");
        }
    }
    index = 0;
    while (index < json_array_size(parts) && !target->is_call(json_array_get(parts, index)))
        index++;
    if (!protocol_is_blank(text))
        json_array_insert_new(parts, index, say(json_text(text)));
}
