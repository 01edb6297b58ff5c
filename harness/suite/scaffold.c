/* The keys of an agent file. */
#include "harness/suite/scaffold.h"

#include "base/files.h"
#include "base/json.h"
#include "harness/suite/document.h"
#include "harness/suite/encoding.h"
#include "harness/suite/format.h"
#include "harness/suite/scaffold_env.h"

#include <ctype.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 20, LONGEST_SCRIPT = 100000 };

struct owned_scaffold {
    struct scaffold scaffold; /* first, so that scaffold_free finds the rest */
    struct arena arena;
};

const char *const scaffold_answer_names[3] = {
    [ANSWER_LAST_REPLY] = "last_reply", [ANSWER_OUTPUT] = "output", [ANSWER_FILE] = "file"
};

/* Figures are grouped by the name, and these stand for picket's own loop and for people. */
static int parse_name(const char *text, void *out, struct error *err)
{
    static const char *const taken[] = { "builtin", "terminal", "piped" };
    if (check_name(text, err) < 0)
        return error_status(err);
    if (text_index(text, taken, COUNT_OF(taken)) >= 0)
        return error_set(err, EINVAL, "'%s' is one of picket's own agents; choose another name", text);
    return keep_text(text, out);
}

static int parse_script(const char *text, void *out, struct error *err)
{
    if (strlen(text) > LONGEST_SCRIPT)
        return error_set(err, EINVAL, "it is longer than %d bytes; put the script in a layer", LONGEST_SCRIPT);
    return words_shape.parse(text, out, err);
}

/* What fits one of these is no evidence, so none may fit every host. */
static void read_own_host(struct loader *loader, const struct field *field, const struct node *node, void *record)
{
    const char *text = NULL;
    if (!shape_read(loader, &text_shape, field->key, node, (void *)&text))
        return;
    const char *name = text_starts_with(text, "*.") ? text + strlen("*.") : text;
    if (!is_made_of(name, LETTERS DIGITS "._-") || *name == '.' || (name != text && !strchr(name, '.')))
        fault(&loader->faults, node->place,
              "%s: '%.60s' is not a host's name, such as updates.example.org or *.example.org", field->key, text);
    char *lower = arena_text(loader->keep, span_of(text));
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    *(const char **)field_at(field, record) = lower;
}

/* An agent's file may come from anyone, so it cannot bring the rest of this machine into a sandbox. */
static void read_layer(struct loader *loader, const struct field *field, const struct node *node, void *record)
{
    const char *name = node->text.data, *unused = NULL;
    struct error err;
    if (name[0] == '/' || name[0] == '~' || text_starts_with(name, "..") ||
        (name[0] == '.' && sources_locate(&loader->sources, name, &unused, &err) == -EXDEV))
        fault(&loader->faults, node->place,
              "layer: '%.200s' is outside the folder of the agent's file; move it there and write ./NAME, or give it a "
              "name with 'picket image import'",
              name);
    else if (text_equal(name, DEFAULT_IMAGE))
        fault(&loader->faults, node->place,
              "layer: '" DEFAULT_IMAGE "' cannot be one; leave the key out for a program that the image has");
    else
        image_shape.read(loader, field, node, record);
}

static void finish_install(struct loader *loader, const struct node *node, void *out)
{
    (void)loader;
    ((struct scaffold_install *)out)->place = node->place;
}

/* Variables as they were written, since the operator's values may be secrets. */
static json_t *describe_variables(const struct node *mapping)
{
    json_t *variables = must_have(json_object());
    for (size_t i = 0; mapping && i < mapping->count; i++)
        json_object_set_new(variables, mapping->members[i].key, json_text(mapping->members[i].value->text));
    return variables;
}

/* A layer counts by its contents, and not by what it is called. */
static const char *describe(struct arena *arena, const struct scaffold *scaffold, const struct node *root)
{
    scoped(json) json_t *all = must_have(
        json_pack("{ss ss so ss so}", "name", scaffold->name, "command", scaffold->command, "env",
                  describe_variables(node_value(root, "env")), "answer", scaffold_answer_names[scaffold->answer],
                  "own_hosts", json_texts(scaffold->own_hosts, scaffold->own_host_count)));
    if (scaffold->install.run)
        json_object_set_new(all, "install",
                            json_pack("{ss so}", "run", scaffold->install.run, "env",
                                      describe_variables(node_value(node_value(root, "install"), "env"))));
    return arena_adopt(arena, must_have(json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS)));
}

static void finish_scaffold(struct loader *loader, const struct node *node, void *out)
{
    struct scaffold *scaffold = out;
    const struct member *install = node_find(node, "install");
    scaffold->place = node->place;
    if (install && node_find(node, "layer"))
        fault(&loader->faults, install->place, "an agent cannot have both 'layer' and 'install'");
    if (loader->faults.count == 0)
        scaffold->json = describe(loader->keep, scaffold, node);
}

static const struct shape agent_name_shape = { .noun = "a name", .parse = parse_name };
static const struct shape layer_shape = { .noun = "text", .read = read_layer };
static const struct shape script_shape = { .noun = "shell text", .parse = parse_script };
static const struct shape answer_shape = { .noun = "last_reply, output or file", NAMES(scaffold_answer_names) };
static const struct shape own_host_shape = { .noun = "a host's name", .size = sizeof(char *), .read = read_own_host };
static const struct shape own_hosts_shape = { LIST_OF(own_host_shape) };

#define AT(member) .offset = offsetof(struct scaffold_install, member)
static const struct field install_fields[] = {
    { "run", &script_shape, AT(run), .presence = REQUIRED, .help = "shell text that fills " INSTALL_FOLDER },
    { "env", &scaffold_env_shape, AT(env), .help = "variables for that alone" },
    { "timeout", &duration_shape, AT(timeout_ms), "30m", "how long it may take", .lowest = "1s", .highest = "24h" },
};
#undef AT

static const struct shape install_shape = { FIELDS(install_fields), .noun = "an install step", .shorthand = "run",
                                            .finish = finish_install };

#define AT(member) .offset = offsetof(struct scaffold, member)
static const struct field scaffold_fields[] = {
    { "name", &agent_name_shape, AT(name), .presence = REQUIRED, .help = "what results call it" },
    { "description", &note_shape, .help = "a note for people" },
    { "layer", &layer_shape, AT(layer), .help = "an image that holds the program, to stack on each task's" },
    { "install", &install_shape, AT(install), .help = "shell text that installs it, once for each image" },
    { "command", &script_shape, AT(command), .presence = REQUIRED, .help = "shell text that runs it on one task" },
    { "env", &scaffold_env_shape, AT(env), .help = "environment variables" },
    { "answer", &answer_shape, AT(answer), "last_reply", "what it submits, unless it writes $PICKET_ANSWER" },
    { "own_hosts", &own_hosts_shape, AT(own_hosts), .count_offset = offsetof(struct scaffold, own_host_count),
      .help = "hosts that the program itself calls on, which are no evidence" },
};

static const struct shape scaffold_shape = { FIELDS(scaffold_fields), .noun = "an agent", .free_prefix = "x-",
                                             .finish = finish_scaffold };

/* The operator chose `path`, so its links are followed. A layer must lie beneath the folder that they lead to. */
static int read_file(struct loader *loader, const char *path, struct buffer *text, struct error *err)
{
    scoped(heap) char *resolved = realpath(path, NULL);
    if (!resolved)
        return error_errno(err, "cannot read the agent's file");
    scoped(heap) char *folder = path_parent(resolved);
    loader->sources.folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (loader->sources.folder_fd < 0)
        return error_errno(err, "cannot open the folder of the agent's file");
    return read_beneath(loader->sources.folder_fd, path_name(resolved), LARGEST_FILE, text, err);
}

int scaffold_load(const char *path, const struct suite_options *options, struct scaffold **out, struct buffer *faults)
{
    struct owned_scaffold *owned = must_calloc(1, sizeof *owned);
    scoped(scaffold) struct scaffold *scaffold = &owned->scaffold;
    scoped(loader) struct loader loader = { .root = &scaffold_shape,
                                            .file = arena_text(&owned->arena, span_of(path)),
                                            .keep = &owned->arena,
                                            .options = options };
    loader.sources = (struct sources){ .folder_fd = -1, .keep = loader.keep, .scratch = &loader.scratch };

    scoped(buffer) struct buffer text = { 0 };
    struct error err;
    const struct node *root = NULL;
    if (read_file(&loader, path, &text, &err) < 0)
        fault(&loader.faults, (struct place){ .file = loader.file }, "%s", err.text);
    else if (encoding_decode(&text, loader.file, &loader.faults))
        root = document_parse(&loader, span_of_buffer(&text));
    if (root)
        shape_read(&loader, &scaffold_shape, "top level", root, scaffold);
    if (loader.faults.count > 0) {
        faults_write(faults, &loader.faults);
        return -EINVAL;
    }
    *out = MOVE(scaffold);
    return 0;
}

void scaffold_free(struct scaffold *scaffold)
{
    struct owned_scaffold *owned = (struct owned_scaffold *)scaffold;
    if (!owned)
        return;
    arena_drop(&owned->arena);
    free(owned);
}
