/* A models file's top level. */
#include "harness/suite/catalog/format.h"

#include "harness/suite/document.h"

#include <string.h>

enum { LARGEST_FILE = 4 << 20 };

struct owned_catalog {
    struct catalog catalog; /* first, so that catalog_free finds the rest */
    struct arena arena;
};

/* Models are read last, since `defaults` may come after them. */
struct outline {
    const struct node *models, *defaults;
};

/* Reads the defaults alone, so that a fault shows even in a value that every model replaces. */
static void read_defaults(struct loader *loader, const struct field *field, const struct node *node, void *record)
{
    loader->partial = true;
    shape_read(loader, &entry_shape, field->key, node, &(struct catalog_entry){ 0 });
    loader->partial = false;
    const struct member *released = node_find(node, "released");
    if (released)
        fault(&loader->faults, released->place, "'released' cannot have a default, since each model has its own");
    keep_node(loader, field, node, record);
}

static const struct shape defaults_shape = { NODE_MAPPING, "a mapping of a model's keys", .read = read_defaults };
static const struct shape models_shape = { NODE_MAPPING, "a mapping of names to models", .element = &entry_shape,
                                           .read = keep_node };

#define AT(member) .offset = offsetof(struct outline, member)
static const struct field catalog_fields[] = {
    { "models", &models_shape, AT(models), .presence = REQUIRED, .help = "each alias, with its model" },
    { "defaults", &defaults_shape, AT(defaults), .help = "keys that every model starts from" },
    { "description", &note_shape, .help = "a note for people" },
};

const struct shape catalog_shape = { FIELDS(catalog_fields), .noun = "a models file", .free_prefix = "x-" };

/* A model may be written as its id alone, or as nothing at all. */
static const struct node *as_mapping(struct arena *arena, const struct node *node)
{
    if (node->kind != NODE_TEXT)
        return node;
    const struct member only = { .key = "model", .place = node->place, .value = node };
    const struct node mapping = { NODE_MAPPING, node->place, .members = arena_copy(arena, &only, 1, sizeof only),
                                  .count = !node_is_blank(node) };
    return arena_copy(arena, &mapping, 1, sizeof mapping);
}

static const struct node *without_key(struct arena *arena, const struct node *mapping, const char *key)
{
    struct node *rest = arena_copy(arena, mapping, 1, sizeof *mapping);
    struct member *members = arena_array(arena, mapping->count, sizeof *members);
    rest->members = members;
    rest->count = 0;
    for (size_t i = 0; i < mapping->count; i++)
        if (!text_equal(mapping->members[i].key, key))
            members[rest->count++] = mapping->members[i];
    return rest;
}

static const struct node *lay_over(struct arena *arena, const struct member *model, const struct node *defaults)
{
    const struct node *own = as_mapping(arena, model->value);
    if (!defaults)
        return own;
    /* A rate that another model pays would pass for this one's. */
    if (node_find(own, "prices"))
        defaults = without_key(arena, defaults, "prices");
    if (strchr(model->key, '/'))
        defaults = without_key(arena, defaults, "model");
    return node_inherit(arena, own, defaults);
}

static int check_entry(const struct catalog_entry *entry, bool is_whole, struct error *err)
{
    if (strchr(entry->name, '/')) {
        if (check_model_id(entry->name, err) < 0)
            return error_status(err);
        if (entry->id && !text_equal(entry->id, entry->name))
            return error_set(err, EINVAL, "'%.60s' cannot stand for another model; an alias has no '/'", entry->name);
        return 0;
    }
    if (check_name(entry->name, err) < 0)
        return error_status(err);
    if (is_whole && !entry->id)
        return error_set(err, EINVAL, "the alias '%s' needs 'model': its PROVIDER/NAME", entry->name);
    return 0;
}

static void read_entry(struct loader *loader, const struct member *member, const struct node *defaults,
                       struct catalog_entry *entry)
{
    const struct node *node = lay_over(&loader->scratch, member, defaults);
    *entry = (struct catalog_entry){ .name = member->key, .place = member->place };
    bool is_whole = shape_read(loader, &entry_shape, member->key, node, entry);
    struct error err;
    if (check_entry(entry, is_whole, &err) < 0)
        fault(&loader->faults, member->place, "%s", err.text);
    if (!entry->id)
        entry->id = entry->name;
    if (node_find(node, "prices")) {
        entry->prices = &entry->stated_prices;
        entry->prices_json = arena_adopt(loader->keep, prices_json(entry->prices));
    }
}

static void read_catalog(struct loader *loader, const struct node *root, struct catalog *catalog)
{
    struct outline outline = { 0 };
    shape_read(loader, &catalog_shape, "top level", root, &outline);
    const struct node *models = outline.models;
    if (!models || !document_admit_defaults(loader, outline.defaults, models->count, "model"))
        return;
    catalog->entries = arena_array(loader->keep, models->count, sizeof *catalog->entries);
    for (; catalog->count < models->count && !faults_exhausted(&loader->faults); catalog->count++)
        read_entry(loader, &models->members[catalog->count], outline.defaults, &catalog->entries[catalog->count]);
}

int catalog_load(const char *path, struct catalog **out, struct buffer *faults)
{
    struct owned_catalog *owned = must_calloc(1, sizeof *owned);
    scoped(catalog) struct catalog *catalog = &owned->catalog;
    catalog->file = arena_text(&owned->arena, span_of(path));
    scoped(loader) struct loader loader = {
        .root = &catalog_shape, .file = catalog->file, .keep = &owned->arena, .sources.folder_fd = -1
    };

    const struct node *root = document_read(&loader, LARGEST_FILE);
    if (root)
        read_catalog(&loader, root, catalog);
    if (loader.faults.count > 0) {
        faults_write(faults, &loader.faults);
        return -EINVAL;
    }
    *out = MOVE(catalog);
    return 0;
}

void catalog_free(struct catalog *catalog)
{
    struct owned_catalog *owned = (struct owned_catalog *)catalog;
    if (!owned)
        return;
    arena_drop(&owned->arena);
    free(owned);
}

const struct catalog_entry *catalog_find(const struct catalog *catalog, const char *name)
{
    static const struct catalog_entry unlisted = { .stream = true, .may_cut_prompts = true };
    for (size_t i = 0; catalog && i < catalog->count; i++)
        if (text_equal(catalog->entries[i].name, name))
            return &catalog->entries[i];
    return &unlisted;
}

int catalog_check_name(const struct catalog *catalog, const char *name, struct error *err)
{
    if (strchr(name, '/') || catalog_find(catalog, name)->name)
        return 0;
    if (catalog->count == 0)
        return error_set(err, EINVAL, "%s: unknown alias '%.60s'; the file has none", catalog->file, name);
    scoped(heap) const char **names = must_calloc(catalog->count, sizeof *names);
    for (size_t i = 0; i < catalog->count; i++)
        names[i] = catalog->entries[i].name;
    unknown_name(err, "alias", name, names, catalog->count);
    return error_wrap(err, "%s", catalog->file);
}
