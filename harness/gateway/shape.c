#include "harness/gateway/shape.h"

#include <string.h>

enum { WORD_SHOWN = 60 };

struct walk {
    struct buffer path;
    struct objection *objection;
};

bool is_among(struct span word, const char *words)
{
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        bool is_prefix = words[length - 1] == '*';
        size_t fixed = length - is_prefix;
        if ((is_prefix ? word.length >= fixed : word.length == fixed) && memcmp(word.data, words, fixed) == 0)
            return true;
    }
    return false;
}

void object_to(struct objection *objection, enum gateway_refusal kind, const char *format, ...)
{
    if (objection->text.length > 0 && (kind != REFUSED_PROVIDER_TOOL || objection->kind == kind))
        return;
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *text = must_vformat(format, arguments);
    va_end(arguments);
    objection->kind = kind;
    buffer_resize(&objection->text, 0);
    text_for_terminal(&objection->text, span_of(text), TEXT_ONE_LINE);
}

static void refuse(struct walk *walk, enum gateway_refusal kind, const char *why)
{
    object_to(walk->objection, kind, "%s: %s", buffer_text(&walk->path), why);
}

static void refuse_word(struct walk *walk, enum gateway_refusal kind, struct span word, const char *why)
{
    scoped(buffer) struct buffer shown = { 0 };
    text_repair(&shown, span_head(word, WORD_SHOWN));
    object_to(walk->objection, kind, "%s: '%s' %s", buffer_text(&walk->path), buffer_text(&shown), why);
}

static struct span text_of(const json_t *string)
{
    return (struct span){ json_string_value(string), json_string_length(string) };
}

static bool is_plain(const json_t *value)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(value, index, item)
        if (json_is_array(item) || json_is_object(item))
            return false;
    return !json_is_object(value);
}

static bool is_flat(json_t *value)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_plain(json_object_iter_value(at)))
            return false;
    return json_is_object(value);
}

static void check_references(struct walk *walk, json_t *schema)
{
    const struct span reference = json_get_span(schema, "$ref");
    if (reference.length > 0 && reference.data[0] != '#' && span_contains(reference, span_of("//")))
        refuse_word(walk, REFUSED_UNSUPPORTED, reference, "lies outside the schema, and a server might fetch it");
    size_t index = 0;
    json_t *inner = NULL;
    json_array_foreach(schema, index, inner)
        check_references(walk, inner);
    for (void *at = json_object_iter(schema); at; at = json_object_iter_next(schema, at))
        check_references(walk, json_object_iter_value(at));
}

static void check_inline(struct walk *walk, const json_t *value)
{
    const struct span url = text_of(value);
    if (!json_is_string(value))
        refuse(walk, REFUSED_MALFORMED, "expected a string");
    else if (!is_among(url, "data:*") && span_contains(url, span_of(":")))
        refuse_word(walk, REFUSED_PROVIDER_TOOL, url, "would be fetched by the provider; send a data: URL");
    else if (!is_among(url, "data:*"))
        refuse(walk, REFUSED_UNSUPPORTED, "expected a data: URL");
}

static void check_choice(struct walk *walk, const json_t *value, const char *words)
{
    scoped(buffer) struct buffer written = { 0 };
    if (!json_is_string(value))
        json_write(&written, value);
    const struct span word = json_is_string(value) ? text_of(value) : span_of_buffer(&written);
    if (is_among(word, words))
        return;
    scoped(heap) char *why = must_format("is not available; allowed: %s", words);
    refuse_word(walk, REFUSED_UNSUPPORTED, word, why);
}

static void check_members(struct walk *walk, const struct member *members, json_t *object);

static void check_object(struct walk *walk, const struct shape *shape, json_t *object)
{
    const json_t *stated = json_object_get(object, "type");
    if (!json_is_object(object) || (stated && !json_is_string(stated) && !json_is_null(stated))) {
        refuse(walk, REFUSED_MALFORMED, json_is_object(object) ? "its type must be a string" : "expected an object");
        return;
    }
    const struct span type = json_is_string(stated) ? text_of(stated) : span_of("-");
    while (shape->types && !is_among(type, shape->types))
        shape++;
    if (!shape->types && !json_is_string(stated))
        refuse(walk, REFUSED_MALFORMED, "it has no type");
    else if (!shape->types)
        refuse_word(walk, REFUSED_UNSUPPORTED, type, "is not an available type");
    else if (!shape->members)
        refuse_word(walk, REFUSED_PROVIDER_TOOL, type, "is not allowed, since the provider would run or fetch it");
    else
        check_members(walk, shape->members, object);
}

static void check_shaped(struct walk *walk, const struct shape *shapes, json_t *value)
{
    if (!json_is_array(value))
        check_object(walk, shapes, value);
    size_t length = walk->path.length;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(value, index, item) {
        buffer_printf(&walk->path, "[%zu]", index);
        check_object(walk, shapes, item);
        buffer_resize(&walk->path, length);
    }
}

/* Returns whether the member stays. */
static bool check_value(struct walk *walk, const struct member *member, json_t *value)
{
    bool is_text = json_is_string(value);
    enum rule rule = member->rule;
    if (rule == PLAIN && !is_plain(value))
        refuse(walk, REFUSED_MALFORMED, "expected text, a number or a flag");
    else if (rule == FLAT && !is_flat(value))
        refuse(walk, REFUSED_MALFORMED, "expected an object of texts, numbers and flags");
    else if (rule == SCHEMA)
        check_references(walk, value);
    else if (rule == INLINE || (rule == INLINE_OR && is_text))
        check_inline(walk, value);
    else if (rule == ONE_OF || rule == ONLY)
        check_choice(walk, value, member->words);
    else if (rule == SHAPED || rule == INLINE_OR || (rule == TEXT_OR && !is_text))
        check_shaped(walk, member->shapes, value);
    else if (rule == REACHES_OUT && !(json_is_array(value) && json_array_size(value) == 0))
        refuse(walk, REFUSED_PROVIDER_TOOL, "not allowed, since the provider would run a tool or reach the web");
    else if (rule == FORBIDDEN)
        refuse(walk, REFUSED_UNSUPPORTED, member->words);
    return rule != ONLY && rule != DROPPED && rule != REACHES_OUT;
}

static void check_members(struct walk *walk, const struct member *members, json_t *object)
{
    static const struct member type = { .rule = PLAIN }, unknown = { .rule = FORBIDDEN, "not available here" };
    size_t length = walk->path.length;
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(object, next, name, value) {
        const struct member *member = members;
        while (member->names && !is_among(span_of(name), member->names))
            member++;
        member = length > 0 && text_equal(name, "type") ? &type : member->names ? member : &unknown;
        const struct span shown = span_head(span_of(name), WORD_SHOWN);
        buffer_printf(&walk->path, "%s%.*s", length > 0 ? "." : "", (int)shown.length, shown.data);
        /* Some servers' templates need `content`, even where it is null. */
        bool stays = json_is_null(value) ? member->rule == TEXT_OR && text_equal(name, "content")
                                         : check_value(walk, member, value);
        if (!stays)
            json_object_del(object, name);
        buffer_resize(&walk->path, length);
    }
}

void shape_apply(const struct member *members, json_t *object, struct objection *objection)
{
    struct walk walk = { .objection = objection };
    check_members(&walk, members, object);
    buffer_drop(&walk.path);
}
