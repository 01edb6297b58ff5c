/* Built from libyaml's events rather than by its loader, which bounds nothing and knows no merge keys. */
#include "harness/suite/document.h"

#include "base/files.h"
#include "harness/suite/encoding.h"
#include "harness/suite/shape.h"

#include <string.h>
#include <yaml.h>

enum { DEEPEST_NESTING = 32 };

struct parser {
    struct loader *loader;
    struct span text;
    yaml_parser_t yaml;
    yaml_event_t event; /* the current one */
    struct lookup anchors;
};

/* A list or a mapping, while it is read. */
struct collection {
    struct member *members;
    size_t count;
    struct lookup keys;
    const struct node *merge; /* the value of "<<" */
};

static const struct node *parse_node(struct parser *parser, unsigned depth);

static void parser_drop(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    yaml_parser_delete(&parser->yaml);
    lookup_drop(&parser->anchors);
}

static void collection_drop(struct collection *collection)
{
    free(collection->members);
    lookup_drop(&collection->keys);
}

static struct place place_of(const struct parser *parser, yaml_mark_t mark)
{
    return (struct place){ parser->loader->file, (unsigned)mark.line + 1, (unsigned)mark.column + 1 };
}

static struct span line_of(struct span text, unsigned line)
{
    const char *start = text.data;
    for (const char *newline = NULL; line > 1 && (newline = strchr(start, '\n')); line--)
        start = newline + 1;
    return (struct span){ start, strcspn(start, "\n") };
}

/* A no-break space after a key's colon fails on its own line or on the next. */
static bool is_near_no_break_space(struct span text, unsigned line)
{
    struct span space = span_of("\xC2\xA0");
    return span_contains(line_of(text, line), space) || span_contains(line_of(text, line - 1), space);
}

static const char *syntax_advice(struct span text, unsigned line, const char *problem)
{
    static const struct {
        const char *problem, *advice;
    } table[] = {
        { "UTF-8", "; save the file as UTF-8" },
        { "Unicode", "; save the file as UTF-8" },
        { "mapping values are not allowed", "; check the indentation, and put text that holds ': ' in quotes" },
        { "cannot start any token", "; indent with spaces, and put text that starts with @, % or ` in quotes" },
        { "unknown escape", "; between single quotes, a backslash stands for itself" },
        { "expected key", "; check the indentation and the quotes" },
    };
    if (text_starts_with(line_of(text, line).data, "```"))
        return "; remove the Markdown fence";
    if (is_near_no_break_space(text, line))
        return "; this line or the one above holds a no-break space (U+00A0), which YAML does not take for a space";
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strstr(problem, table[i].problem))
            return table[i].advice;
    return "";
}

static void report_syntax(struct parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    struct faults *faults = &parser->loader->faults;
    const char *problem = must_have((void *)yaml->problem); /* libyaml names every failure but a lack of memory */
    struct place place = yaml->error == YAML_READER_ERROR
                             ? encoding_place(parser->text, yaml->problem_offset, parser->loader->file)
                             : place_of(parser, yaml->problem_mark);
    const char *advice = syntax_advice(parser->text, place.line, problem);
    if (yaml->context && yaml->context_mark.line != yaml->problem_mark.line)
        fault(faults, place, "invalid YAML: %s, %s from line %zu%s", problem, yaml->context,
              yaml->context_mark.line + 1, advice);
    else
        fault(faults, place, "invalid YAML: %s%s", problem, advice);
}

static bool advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return true;
    report_syntax(parser);
    return false;
}

static const char *bare_noun(const struct loader *loader)
{
    return loader->root->noun + strlen("a ");
}

/* Counts what the current event adds to the tree, and refuses it if that is too much. */
static bool admit(struct parser *parser, size_t weight, unsigned depth)
{
    struct place place = place_of(parser, parser->event.start_mark);
    parser->loader->weight += weight;
    if (parser->loader->weight > HEAVIEST_SUITE)
        fault(&parser->loader->faults, place, "the %s is too large: with its aliases written out, it passes %d MiB",
              bare_noun(parser->loader), HEAVIEST_SUITE >> 20);
    else if (depth > DEEPEST_NESTING)
        fault(&parser->loader->faults, place, "this is nested more than %d levels deep", DEEPEST_NESTING);
    else
        return true;
    return false;
}

/* Ignoring a tag would change the meaning: `test: ! grep x log` would lose its "!". */
static void check_tag(struct parser *parser, struct place place, const char *tag)
{
    static const char *const harmless[] = { YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG,
                                            YAML_BOOL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG };
    if (tag && text_index(tag, harmless, COUNT_OF(harmless)) < 0)
        fault(&parser->loader->faults, place,
              "YAML reads '%.60s' as a tag, which %s cannot use; put text that starts with '!' in quotes", tag,
              parser->loader->root->noun);
}

static bool is_merge_key(const struct node *key)
{
    return key->plain && text_equal(key->text.data, "<<");
}

static void add_pair(struct parser *parser, struct collection *mapping, const struct node *key,
                     const struct node *value)
{
    struct faults *faults = &parser->loader->faults;
    if (key->kind != NODE_TEXT) {
        fault(faults, key->place, "a key must be text; put text that starts with '{' or '[' in quotes");
        return;
    }
    if (strlen(key->text.data) != key->text.length) {
        fault(faults, key->place, "a key cannot hold a NUL");
        return;
    }
    const struct node *earlier = lookup_claim(&mapping->keys, key->text.data, key);
    if (earlier)
        fault(faults, key->place, "the key '%.60s' is repeated; it is first on line %u", key->text.data,
              earlier->place.line);
    else if (is_merge_key(key))
        mapping->merge = value;
    else
        *ARRAY_PUSH(mapping->members, mapping->count) =
            (struct member){ .key = key->text.data, .place = key->place, .value = value };
}

static void merge_mapping(struct parser *parser, struct collection *mapping, const struct node *source)
{
    if (source->kind != NODE_MAPPING) {
        fault(&parser->loader->faults, source->place, "'<<' takes a mapping, or a list of mappings");
        return;
    }
    for (size_t i = 0; i < source->count; i++)
        if (!lookup_claim(&mapping->keys, source->members[i].key, source))
            *ARRAY_PUSH(mapping->members, mapping->count) = source->members[i];
}

/* The mapping's own keys win, and then the earlier of a list. */
static void apply_merge(struct parser *parser, struct collection *mapping)
{
    const struct node *merge = mapping->merge;
    if (merge->kind != NODE_LIST)
        merge_mapping(parser, mapping, merge);
    else
        for (size_t i = 0; i < merge->count; i++)
            merge_mapping(parser, mapping, merge->members[i].value);
}

static const struct node *parse_child(struct parser *parser, struct node *parent, unsigned depth)
{
    const struct node *child = parse_node(parser, depth + 1);
    if (!child || !advance(parser))
        return NULL;
    parent->weight += child->weight;
    if (child->height >= parent->height)
        parent->height = child->height + 1;
    return child;
}

static bool parse_members(struct parser *parser, struct node *node, unsigned depth)
{
    scoped(collection) struct collection collection = { 0 };
    if (!advance(parser))
        return false;
    while (parser->event.type != YAML_SEQUENCE_END_EVENT && parser->event.type != YAML_MAPPING_END_EVENT) {
        const struct node *first = parse_child(parser, node, depth);
        const struct node *value = first && node->kind == NODE_MAPPING ? parse_child(parser, node, depth) : first;
        if (!value || faults_exhausted(&parser->loader->faults))
            return false;
        if (node->kind == NODE_MAPPING)
            add_pair(parser, &collection, first, value);
        else
            *ARRAY_PUSH(collection.members, collection.count) =
                (struct member){ .place = value->place, .value = value };
    }
    if (collection.merge)
        apply_merge(parser, &collection);
    node->members = arena_copy(&parser->loader->scratch, collection.members, collection.count, sizeof(struct member));
    node->count = collection.count;
    return true;
}

static const struct node *parse_alias(struct parser *parser, unsigned depth)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    const struct node *node = *lookup_slot(&parser->anchors, name);
    if (!node)
        fault(&parser->loader->faults, place_of(parser, parser->event.start_mark),
              "the alias '*%.60s' names no anchor that ends above it", name);
    return node && admit(parser, node->weight, depth + node->height) ? node : NULL;
}

/* Reads the node that starts at the current event, up to its last event. */
static const struct node *parse_node(struct parser *parser, unsigned depth)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(parser, depth);

    struct node *node = arena_array(&parser->loader->scratch, 1, sizeof *node);
    node->place = place_of(parser, event->start_mark);
    const yaml_char_t *anchor = NULL;
    const yaml_char_t *tag = NULL;
    if (event->type == YAML_SCALAR_EVENT) {
        struct span text = { (const char *)event->data.scalar.value, event->data.scalar.length };
        node->text = (struct span){ arena_text(parser->loader->keep, text), text.length };
        node->plain = event->data.scalar.plain_implicit;
        anchor = event->data.scalar.anchor;
        tag = event->data.scalar.tag;
        node->typed = tag && !text_equal((const char *)tag, YAML_STR_TAG);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        anchor = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
    } else {
        node->kind = NODE_MAPPING;
        anchor = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
    }
    check_tag(parser, node->place, (const char *)tag);
    /* An anchor means nothing until its node is whole, so no alias can close a loop. */
    const void **slot = anchor ? lookup_slot(&parser->anchors, (const char *)anchor) : NULL;
    if (slot)
        *slot = NULL;
    node->weight = NODE_WEIGHT + node->text.length;
    if (!admit(parser, node->weight, depth) || (node->kind != NODE_TEXT && !parse_members(parser, node, depth)))
        return NULL;
    if (slot && !*slot)
        *slot = node;
    return node;
}

static bool starts_line(struct span text, size_t offset)
{
    static const char *const breaks[] = { "\n", "\r", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9", "\xEF\xBB\xBF" };
    for (size_t i = 0; i < COUNT_OF(breaks); i++)
        if (offset >= strlen(breaks[i]) && text_starts_with(text.data + offset - strlen(breaks[i]), breaks[i]))
            return true;
    return offset == 0;
}

/* libyaml takes quadratic time over these directives before it yields an event, so they are looked for first. */
static bool has_tag_directive(struct loader *loader, struct span text)
{
    const char *end = text.data + text.length;
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), "%TAG", 4)); at++) {
        size_t offset = (size_t)(at - text.data);
        if (starts_line(text, offset)) {
            fault(&loader->faults, encoding_place(text, offset, loader->file), "%s cannot use %%TAG",
                  loader->root->noun);
            return true;
        }
    }
    return false;
}

/* Moves to the first node of the next document that is not empty, if there is one. */
static bool find_document(struct parser *parser)
{
    while (advance(parser) && parser->event.type != YAML_STREAM_END_EVENT) {
        const yaml_event_t *event = &parser->event;
        if (event->type == YAML_SEQUENCE_START_EVENT || event->type == YAML_MAPPING_START_EVENT ||
            event->type == YAML_ALIAS_EVENT || (event->type == YAML_SCALAR_EVENT && event->data.scalar.length > 0))
            return true;
    }
    return false;
}

const struct node *document_parse(struct loader *loader, struct span text)
{
    if (has_tag_directive(loader, text))
        return NULL;
    scoped(parser) struct parser parser = { .loader = loader, .text = text };
    must_have(yaml_parser_initialize(&parser.yaml) ? &parser : NULL);
    yaml_parser_set_encoding(&parser.yaml, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text.data, text.length);

    if (!find_document(&parser)) {
        if (parser.yaml.error == YAML_NO_ERROR)
            fault(&loader->faults, (struct place){ loader->file, 1, 1 }, "the file is empty; %s needs '%s'",
                  loader->root->noun, loader->root->fields[0].key);
        return NULL;
    }
    const struct node *root = parse_node(&parser, 0);
    if (root && find_document(&parser))
        fault(&loader->faults, place_of(&parser, parser.event.start_mark),
              "a second YAML document starts here; %s is a single document", loader->root->noun);
    return parser.yaml.error == YAML_NO_ERROR ? root : NULL;
}

bool document_admit_defaults(struct loader *loader, const struct node *defaults, size_t count, const char *heir)
{
    if (!defaults || count == 0)
        return true;
    if (loader->weight > HEAVIEST_SUITE)
        return false;
    if (defaults->weight <= (HEAVIEST_SUITE - loader->weight) / count) {
        loader->weight += defaults->weight * count;
        return true;
    }
    fault(&loader->faults, defaults->place,
          "the %s is too large: with these defaults written out in every %s, it passes %d MiB", bare_noun(loader), heir,
          HEAVIEST_SUITE >> 20);
    return false;
}

bool document_admit(struct loader *loader, size_t weight, struct place place)
{
    if (loader->weight > HEAVIEST_SUITE)
        return false;
    loader->weight += weight;
    if (loader->weight > HEAVIEST_SUITE)
        fault(&loader->faults, place, "the suite is too large: with each variant and row written out, it passes %d MiB",
              HEAVIEST_SUITE >> 20);
    return loader->weight <= HEAVIEST_SUITE;
}

const struct node *document_read(struct loader *loader, size_t limit)
{
    scoped(buffer) struct buffer text = { 0 };
    struct error err;
    if (file_read(AT_FDCWD, loader->file, limit, &text, &err) < 0) {
        fault(&loader->faults, (struct place){ .file = loader->file }, "%s", err.text);
        return NULL;
    }
    return encoding_decode(&text, loader->file, &loader->faults) ? document_parse(loader, span_of_buffer(&text)) : NULL;
}
