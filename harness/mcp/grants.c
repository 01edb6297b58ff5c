#include "harness/mcp/grants.h"

#include "base/files.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

const char *const menu_flags[MENU_COUNT] = { "model", "agent", "guard", "sandbox" };

void grants_drop(struct grants *grants)
{
    for (size_t i = 0; i < MENU_COUNT; i++)
        json_decref(grants->menus[i]);
    for (size_t i = 0; i < ERRAND_COUNT; i++)
        json_decref(grants->words[i]);
    json_decref(grants->folders);
    json_decref(grants->limits);
    json_decref(grants->shown);
    json_decref(grants->paid_guards);
    json_decref(grants->guard_words);
}

static const char *word_at(const json_t *words, size_t index)
{
    return json_string_value(json_array_get(words, index));
}

bool words_have(const json_t *words, const char *word)
{
    for (size_t i = 0; i < json_array_size(words); i++)
        if (text_equal(word_at(words, i), word))
            return true;
    return false;
}

void words_add_flag(json_t *words, const char *flag, const char *value)
{
    scoped(heap) char *word = must_format("--%s%s%s", flag, *value ? "=" : "", value);
    json_array_append_new(words, json_string_nocheck(word));
}

void words_add_flags(json_t *words, const char *flag, const json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++)
        words_add_flag(words, flag, word_at(values, i));
}

static int refuse(const char *flag, const char *value, const json_t *granted, struct error *err)
{
    scoped(buffer) struct buffer list = { 0 };
    for (size_t i = 0; i < json_array_size(granted); i++)
        buffer_printf(&list, "%s%s", i > 0 ? ", " : "", word_at(granted, i));
    return error_set(err, EPERM, "the operator did not grant '%.100s'; --%s gave %s", value, flag,
                     list.length > 0 ? list.data : "nothing");
}

int grants_choose(const struct grants *grants, enum menu menu, const json_t *chosen, json_t *words, struct error *err)
{
    const json_t *granted = grants->menus[menu];
    for (size_t i = 0; i < json_array_size(chosen); i++)
        if (!words_have(granted, word_at(chosen, i)))
            return refuse(menu_flags[menu], word_at(chosen, i), granted, err);
    words_add_flags(words, menu_flags[menu], json_array_size(chosen) > 0 ? chosen : granted);
    return 0;
}

/* As limits_write_json gives them, so without those that are set to none. */
static int read_limits(const json_t *assignments, json_t **out, struct error *err)
{
    struct limits limits = { 0 };
    for (size_t i = 0; i < json_array_size(assignments); i++)
        if (limits_override(&limits, word_at(assignments, i), err) < 0)
            return error_wrap(err, "limits");
    scoped(buffer) struct buffer text = { 0 };
    limits_write_json(&text, &limits);
    return json_parse(span_of_buffer(&text), out, err);
}

/* A flag beats the suite, so a limit that the operator left alone is not the client's to set, even low. */
static int add_limits(const struct grants *grants, const json_t *asked, json_t *words, struct error *err)
{
    scoped(json) json_t *ceilings = NULL, *wanted = NULL;
    if (read_limits(grants->limits, &ceilings, err) < 0 || read_limits(asked, &wanted, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < json_array_size(asked); i++) {
        const char *assignment = word_at(asked, i);
        scoped(heap) char *key = must_memdup(assignment, strcspn(assignment, "="));
        const json_t *ceiling = json_object_get(ceilings, key), *value = json_object_get(wanted, key);
        if (!ceiling || !value || json_number_value(value) > json_number_value(ceiling)) {
            refuse("limit", assignment, grants->limits, err);
            return error_wrap(err, "only the operator's limits can be set, and only lower");
        }
    }
    words_add_flags(words, "limit", grants->limits);
    words_add_flags(words, "limit", asked); /* the last one holds */
    return 0;
}

int grants_begin_words(const struct grants *grants, enum errand errand, const json_t *arguments, json_t **out,
                       struct error *err)
{
    scoped(json) json_t *words = json_deep_copy(grants->words[errand]);
    const char *backend = json_get_string(arguments, "backend");
    scoped(json) json_t *chosen = json_pack("[s]", backend ? backend : word_at(grants->menus[MENU_SANDBOX], 0));
    if (grants_choose(grants, MENU_SANDBOX, chosen, words, err) < 0 ||
        add_limits(grants, json_object_get(arguments, "limits"), words, err) < 0)
        return error_status(err);
    *out = MOVE(words);
    return 0;
}

bool is_yaml_name(const char *name)
{
    return fnmatch("*.y?(a)ml", name, FNM_EXTMATCH) == 0;
}

/* No part of it below the folder is hidden, and so none is "..". */
static bool is_beneath(const struct grants *grants, const char *path)
{
    for (size_t i = 0; i < json_array_size(grants->folders); i++) {
        const char *folder = word_at(grants->folders, i);
        if (path_is_within(path, folder) && !strstr(path + strlen(folder) - 1, "/."))
            return true;
    }
    return false;
}

/* A fault quotes its file, so a file that could be no suite is not opened. */
static char *resolve(const struct grants *grants, const char *path)
{
    struct stat status;
    scoped(heap) char *real = is_beneath(grants, path) ? realpath(path, NULL) : NULL;
    if (!real || !is_beneath(grants, real) || stat(real, &status) < 0)
        return NULL;
    return S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && is_yaml_name(real)) ? MOVE(real) : NULL;
}

int grants_find_suite(const struct grants *grants, const char *name, char **out, struct error *err)
{
    scoped(heap) char *found = *name == '/' ? resolve(grants, name) : NULL;
    for (size_t i = 0; *name != '/' && i < json_array_size(grants->folders); i++) {
        const char *folder = word_at(grants->folders, i);
        scoped(heap) char *path = text_equal(name, ".") ? must_strdup(folder) : must_format("%s/%s", folder, name);
        scoped(heap) char *real = resolve(grants, path);
        if (real && found && !text_equal(real, found))
            return error_set(err, EINVAL, "several folders have '%.200s'; give its whole path", name);
        if (!found)
            found = MOVE(real);
    }
    /* One answer for what is absent and what is out of bounds, so that it tells nothing of other files. */
    if (!found)
        return error_set(err, ENOENT, "there is no suite '%.200s' beneath the operator's folders; see list_suites",
                         name);
    *out = MOVE(found);
    return 0;
}

const char *grants_name_suite(const struct grants *grants, const char *path)
{
    if (json_array_size(grants->folders) != 1)
        return path;
    const char *rest = path + strlen(word_at(grants->folders, 0));
    return *rest ? rest + (*rest == '/') : ".";
}
