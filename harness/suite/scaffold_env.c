#include "harness/suite/scaffold_env.h"

#include "harness/suite/suite.h"
#include "harness/suite/values.h"

#include <string.h>

#define OWN_PREFIX "PICKET_"

enum { LONGEST_VARIABLE = 100000 }; /* the kernel starts no program with one of 128 KiB */

/* `inside` is what stands between the braces. */
static int fill_in(const struct suite_options *options, struct span inside, struct buffer *out, struct error *err)
{
    scoped(heap) char *name = must_memdup(inside.data, inside.length);
    char *fallback = strstr(name, ":-");
    if (fallback) {
        *fallback = '\0';
        fallback += strlen(":-");
    }
    if (check_variable_name(name, err) < 0)
        return error_status(err);
    if (text_starts_with(name, OWN_PREFIX) || text_equal(name, "PATH") || text_equal(name, "HOME"))
        return error_set(err, EINVAL, "${%.60s} would be the operator's; for the sandbox's, use it in the shell text",
                         name);
    if (fallback && strstr(fallback, "${"))
        return error_set(err, EINVAL, "the default of ${%.60s} cannot name another variable", name);
    const bool is_granted = options && text_index(name, options->variables, options->variable_count) >= 0;
    const char *value = is_granted ? getenv(name) : NULL;
    if (!value && !fallback && is_granted)
        return error_set(err, EINVAL, "${%.60s} is granted, but not set", name);
    if (!value && !fallback)
        return error_set(err, EINVAL, "${%.60s} is the operator's to grant, with --allow-env %.60s", name, name);
    buffer_puts(out, value && (*value || !fallback) ? value : fallback);
    return 0;
}

static int expand(const struct suite_options *options, const char *text, struct buffer *out, struct error *err)
{
    while (*text && out->length <= LONGEST_VARIABLE) {
        if (text_starts_with(text, "$${")) {
            buffer_puts(out, "${");
            text += strlen("$${");
        } else if (text_starts_with(text, "${")) {
            const char *name = text + strlen("${"), *end = strchr(name, '}');
            if (!end)
                return error_set(err, EINVAL, "a '${' is never closed; for those two characters, write '$${'");
            if (fill_in(options, (struct span){ name, (size_t)(end - name) }, out, err) < 0)
                return error_status(err);
            text = end + 1;
        } else {
            buffer_putc(out, *text++);
        }
    }
    return out->length > LONGEST_VARIABLE ? error_set(err, EINVAL, "it is longer than %d bytes", LONGEST_VARIABLE) : 0;
}

static const char *read_variable(struct loader *loader, const char *key, const struct member *member)
{
    struct error err;
    if (check_variable_name(member->key, &err) < 0)
        fault(&loader->faults, member->place, "%s: %s", key, err.text);
    else if (text_starts_with(member->key, OWN_PREFIX))
        fault(&loader->faults, member->place, "%s: names that start with " OWN_PREFIX " are picket's to set", key);
    const char *text = "";
    scoped(buffer) struct buffer variable = { 0 };
    buffer_printf(&variable, "%s=", member->key);
    shape_read(loader, &text_shape, member->key, member->value, (void *)&text);
    if (expand(loader->options, text, &variable, &err) < 0)
        fault(&loader->faults, member->value->place, "%.60s: %s", member->key, err.text);
    return arena_text(loader->keep, span_of_buffer(&variable));
}

static void read_variables(struct loader *loader, const struct field *field, const struct node *node, void *record)
{
    const char **items = arena_array(loader->keep, node->count, sizeof *items);
    size_t count = 0;
    for (; count < node->count && !faults_exhausted(&loader->faults); count++)
        items[count] = read_variable(loader, field->key, &node->members[count]);
    qsort((void *)items, count, sizeof *items, text_order); /* the order of keys means nothing */
    *(struct variables *)field_at(field, record) = (struct variables){ items, count };
}

const struct shape scaffold_env_shape = { NODE_MAPPING, "a mapping of names to values", .element = &text_shape,
                                          .read = read_variables };
