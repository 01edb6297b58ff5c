/* Finds a suite's file, and reads its top level. */
#include "harness/suite/suite.h"

#include "base/files.h"
#include "harness/suite/document.h"
#include "harness/suite/encoding.h"
#include "harness/suite/format.h"

#include <string.h>
#include <sys/stat.h>

#define SUITE_FILE "suite.yaml"

enum { LARGEST_FILE = 64 << 20 };

struct owned_suite {
    struct suite suite; /* first, so that suite_free finds the rest */
    struct arena arena;
};

/* The top level. Tasks are read last, since `defaults` may come after them. */
struct outline {
    struct suite *suite;
    const char *name;
    const struct node *defaults;
    const struct node *tasks;
};

static void keep_node(struct loader *loader, const struct field *field, const struct node *node, void *record)
{
    (void)loader;
    *(const struct node **)field_at(field, record) = node;
}

/* Reads the defaults alone, so that a fault shows even in a value that every task replaces. */
static void read_defaults(struct loader *loader, const struct field *field, const struct node *node, void *record)
{
    const struct member *id = node_find(node, "id");
    if (id)
        fault(&loader->faults, id->place, "'id' cannot have a default, since each task needs its own");
    loader->partial = true;
    shape_read(loader, &task_shape, field->key, node, &(struct task){ 0 });
    loader->partial = false;
    keep_node(loader, field, node, record);
}

static void read_task(struct loader *loader, const struct node *own, const struct node *defaults, struct lookup *ids,
                      struct task *task)
{
    shape_read(loader, &task_shape, "tasks", defaults ? node_inherit(&loader->scratch, own, defaults) : own, task);
    const struct member *id = node_find(own, "id");
    const struct member *earlier = id && task->id ? lookup_claim(ids, task->id, id) : NULL;
    if (earlier)
        fault(&loader->faults, earlier->value == id->value ? own->place : id->value->place,
              "the task id '%s' is repeated; it is first on line %u", task->id, earlier->place.line);
}

static void read_tasks(struct loader *loader, const struct node *root, void *out)
{
    const struct outline *outline = out;
    const struct node *list = outline->tasks;
    if (!list)
        return;
    if (list->count == 0) {
        fault(&loader->faults, list->place, "tasks: the list is empty");
        return;
    }
    if (outline->defaults && outline->defaults->weight > (HEAVIEST_SUITE - root->weight) / list->count) {
        fault(&loader->faults, outline->defaults->place,
              "the suite is too large: with these defaults written out in every task, it passes %d MiB",
              HEAVIEST_SUITE >> 20);
        return;
    }
    /* Grown as tasks are read, so that a long list of faulty ones costs little. */
    struct suite *suite = outline->suite;
    scoped(lookup) struct lookup ids = { 0 };
    for (size_t i = 0; i < list->count && !faults_exhausted(&loader->faults); i++)
        read_task(loader, list->members[i].value, outline->defaults, &ids, ARRAY_PUSH(suite->tasks, suite->task_count));
    if (suite->tasks)
        arena_adopt(loader->keep, suite->tasks);
}

static const struct shape defaults_shape = { NODE_MAPPING, "a mapping of task keys", .read = read_defaults };
static const struct shape tasks_shape = { LIST_OF(task_shape), .read = keep_node };

#define AT(member) .offset = offsetof(struct outline, member)
static const struct field suite_fields[] = {
    { "tasks", &tasks_shape, AT(tasks), .presence = REQUIRED, .help = "the list of its tasks" },
    { "suite", &name_shape, AT(name), .help = "its name; the folder's or the file's unless given" },
    { "description", &note_shape, .help = "a note for people" },
    { "defaults", &defaults_shape, AT(defaults), .help = "task keys that every task starts from" },
};

const struct shape suite_shape = { FIELDS(suite_fields), .noun = "a suite", .free_prefix = "x-", .finish = read_tasks };

static const char *default_name(struct arena *arena, const struct suite *suite)
{
    const char *name = path_name(suite->file);
    if (text_equal(name, SUITE_FILE))
        return path_name(suite->folder);
    const char *dot = strrchr(name, '.');
    return arena_text(arena, (struct span){ name, dot && dot > name ? (size_t)(dot - name) : strlen(name) });
}

static void read_suite(struct loader *loader, const struct node *root, struct suite *suite)
{
    struct outline outline = { .suite = suite };
    shape_read(loader, &suite_shape, "top level", root, &outline);
    suite->name = outline.name ? outline.name : default_name(loader->keep, suite);
    struct error err;
    if (outline.tasks && !node_find(root, "suite") && check_name(suite->name, &err) < 0)
        fault(&loader->faults, root->place, "the suite needs a 'suite' key, since %s", err.text);
}

/* The operator chose `path`, so its links are followed. What lies in the folder is the suite's, and is not trusted. */
static int read_file(struct loader *loader, const char *path, struct suite *suite, struct buffer *text,
                     struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(err, "cannot read the suite");
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return error_set(err, EINVAL, "a suite must be a regular file or a folder");
    scoped(heap) char *resolved = realpath(path, NULL);
    if (!resolved)
        return error_errno(err, "cannot read the suite");
    const char *name = SUITE_FILE;
    if (S_ISDIR(status.st_mode)) {
        const char *slash = *path_name(path) ? "/" : "";
        suite->file = loader->file = arena_adopt(loader->keep, must_format("%s%s" SUITE_FILE, path, slash));
        suite->folder = arena_text(loader->keep, span_of(resolved));
    } else {
        suite->folder = arena_adopt(loader->keep, path_parent(resolved));
        name = path_name(resolved);
    }
    loader->sources.folder_fd = open(suite->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (loader->sources.folder_fd < 0)
        return error_errno(err, "cannot open the suite's folder");
    return read_beneath(loader->sources.folder_fd, name, LARGEST_FILE, text, err);
}

static void loader_drop(struct loader *loader)
{
    faults_drop(&loader->faults);
    sources_drop(&loader->sources);
    lookup_drop(&loader->file_sets);
    lookup_drop(&loader->patterns);
    arena_drop(&loader->scratch);
}

int suite_load(const char *path, struct suite **out, struct buffer *faults)
{
    struct owned_suite *owned = must_calloc(1, sizeof *owned);
    scoped(suite) struct suite *suite = &owned->suite;
    suite->file = arena_text(&owned->arena, span_of(path));
    scoped(loader) struct loader loader = { .file = suite->file, .keep = &owned->arena };
    loader.sources = (struct sources){ .folder_fd = -1, .keep = loader.keep, .scratch = &loader.scratch };

    scoped(buffer) struct buffer text = { 0 };
    struct error err;
    int status = read_file(&loader, path, suite, &text, &err);
    suite->size = text.length;
    suite->digest = digest_of(span_of_buffer(&text));
    if (status < 0) {
        fault(&loader.faults, (struct place){ .file = loader.file }, "%s", err.text);
    } else if (encoding_decode(&text, loader.file, &loader.faults)) {
        const struct node *root = document_parse(&loader, span_of_buffer(&text));
        if (root)
            read_suite(&loader, root, suite);
    }
    if (loader.faults.count > 0) {
        faults_write(faults, &loader.faults);
        return status < 0 ? status : -EINVAL;
    }
    *out = MOVE(suite);
    return 0;
}

void suite_free(struct suite *suite)
{
    struct owned_suite *owned = (struct owned_suite *)suite;
    if (owned)
        arena_drop(&owned->arena);
    free(owned);
}
