#include "harness/cli/kept_options.h"

#include "base/files.h"
#include "harness/cli/models.h"
#include "sandboxes/backends/kubernetes/settings.h"

#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 64 << 20 };

static const char *skip_origin(const char *url)
{
    const char *host = strstr(url, "://");
    host = host ? host + strlen("://") : url;
    return host + strcspn(host, "/?#");
}

/* A gateway may take a key in any part of the path, and no test can tell a key from a name. */
static bool url_is_plain(const char *url)
{
    static const char *const harmless[] = { "", "v1", "v1beta", "api", "openai", "anthropic" };
    if (strpbrk(url, "@?#"))
        return false;
    for (const char *slash = skip_origin(url); *slash; slash += 1 + strcspn(slash + 1, "/")) {
        scoped(heap) char *part = must_memdup(slash + 1, strcspn(slash + 1, "/"));
        if (text_index(part, harmless, COUNT_OF(harmless)) < 0)
            return false;
    }
    return true;
}

static json_t *reminder_of(const struct option_spec *option, const char *value)
{
    scoped(buffer) struct buffer text = { 0 };
    if (option->traits & OPTION_URL && !strchr(value, '@'))
        buffer_printf(&text, "%.*s/", (int)(skip_origin(value) - value), value);
    else if (option->traits & OPTION_SECRET && strchr(value, ':'))
        buffer_printf(&text, "%.*s: ", (int)strcspn(value, ":"), value);
    buffer_puts(&text, "...");
    return json_text(span_of_buffer(&text));
}

static json_t *absolute_path(const char *path)
{
    scoped(heap) char *absolute = path_absolute(path);
    return json_text(span_of(absolute));
}

/* It is empty for what cannot be read twice, such as a pipe. */
static struct digest digest_of_file(const char *path)
{
    struct stat status;
    struct error ignored;
    scoped(buffer) struct buffer contents = { 0 };
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        file_read(AT_FDCWD, path, LARGEST_FILE, &contents, &ignored) < 0)
        return (struct digest){ "" };
    return digest_of(span_of_buffer(&contents));
}

/* A placeholder such as FILE|none names a word that is none. */
static bool is_path(const struct option_spec *option, const char *value)
{
    const char *bar = option->value ? strchr(option->value, '|') : NULL;
    if (bar && text_equal(bar + 1, value))
        return false;
    return option->traits & OPTION_PATH || (option->traits & OPTION_IMAGE && plan_image_is_path(value));
}

static void keep_option(json_t *kept, const struct option_spec *option, struct words values)
{
    if (values.count == 0 || option->traits & OPTION_ONCE)
        return;
    bool is_secret = option->traits & OPTION_SECRET || (option->traits & OPTION_URL && !url_is_plain(values.items[0]));
    json_t *list = must_have(json_array());
    for (size_t i = 0; i < values.count; i++)
        json_array_append_new(list, is_secret                          ? reminder_of(option, values.items[i])
                                    : is_path(option, values.items[i]) ? absolute_path(values.items[i])
                                                                       : json_text(span_of(values.items[i])));
    json_object_set_new(json_object_get(kept, is_secret || option->traits & OPTION_GRANT ? "withheld" : "flags"),
                        option->name, list);
    if (option->traits & OPTION_CONTENTS)
        json_object_set_new(json_object_get(kept, "hashes"), option->name,
                            json_string(digest_of_file(values.items[0]).hex));
}

static void keep_origin(json_t *kept, const char *name, const struct model *model)
{
    const char *url = model_url(model);
    if (url)
        json_object_set_new(json_object_get(kept, "origins"), name,
                            json_text((struct span){ url, (size_t)(skip_origin(url) - url) }));
}

json_t *options_keep(const struct arguments *arguments, const struct plan *plan)
{
    json_t *kept = must_have(json_pack("{s[] s{} s{} s{} s{}}", "suites", "flags", "withheld", "hashes", "origins"));
    for (size_t i = 0; i < arguments->operands.count; i++)
        json_array_append_new(json_object_get(kept, "suites"), absolute_path(arguments->operands.items[i]));
    const char *models_file = models_file_path(arguments); /* which a variable may have named */
    for (const struct option_spec *option = arguments->command->options; option->name; option++)
        keep_option(kept, option,
                    text_equal(option->name, "models") ? (struct words){ &models_file, models_file != NULL }
                                                       : option_values(arguments, option->name));
    if (text_equal(option_value(arguments, "sandbox"), "kubernetes"))
        json_object_set_new(kept, "cluster", kube_settings_keep());
    for (size_t i = 0; i < plan->model_count; i++)
        keep_origin(kept, model_name(plan->models[i]), plan->models[i]);
    size_t count = 0;
    scoped(heap) struct overseer *overseers = plan_list_overseers(plan, &count);
    for (size_t i = 0; i < count; i++) {
        scoped(heap) char *name = must_format("the %s %s", overseers[i].role, model_name(overseers[i].model));
        keep_origin(kept, name, overseers[i].model);
    }
    return kept;
}

void options_keep_images(json_t *kept, const struct arguments *arguments, json_t *pins)
{
    if (!json_object_get(kept, "flags"))
        json_object_set_new(kept, "flags", json_object());
    for (const struct option_spec *option = arguments->command->options; option->name; option++)
        if (option->traits & OPTION_IMAGE)
            keep_option(kept, option, option_values(arguments, option->name));
    json_object_set(kept, "images", pins);
}

const char *options_origin(const json_t *kept, const char *model)
{
    return json_get_string(json_object_get(kept, "origins"), model);
}

static void write_flags(struct buffer *out, const char *name, const json_t *values)
{
    size_t index = 0;
    const json_t *value = NULL;
    json_array_foreach(values, index, value) {
        buffer_printf(out, " --%s ", name);
        text_for_shell(out, json_is_string(value) ? json_string_value(value) : "...");
    }
}

void options_write_withheld(struct buffer *out, const json_t *kept)
{
    const char *name = NULL;
    const json_t *values = NULL;
    json_object_foreach(json_object_get(kept, "withheld"), name, values)
        write_flags(out, name, values);
}

static void restore_words(struct words *out, struct words given, const json_t *kept)
{
    for (size_t i = 0; i < given.count; i++)
        *ARRAY_PUSH(out->items, out->count) = given.items[i];
    for (size_t i = 0; given.count == 0 && json_is_string(json_array_get(kept, i)); i++)
        *ARRAY_PUSH(out->items, out->count) = json_string_value(json_array_get(kept, i));
}

static bool is_grant(const char *name)
{
    for (const struct option_spec *option = command_run.options; option->name; option++)
        if (text_equal(option->name, name))
            return option->traits & OPTION_GRANT;
    return false;
}

int options_check(const json_t *kept, const struct arguments *restored, struct error *err)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(kept, "flags"), name, value)
        if (json_array_size(value) > 0 && !option_value(restored, name))
            return error_set(err, EINVAL, "it began with --%s, which this picket does not know", name);
    scoped(buffer) struct buffer lacking = { 0 }, ungranted = { 0 };
    json_object_foreach(json_object_get(kept, "withheld"), name, value)
        if (!option_value(restored, name))
            write_flags(is_grant(name) ? &ungranted : &lacking, name, value);
    if (lacking.length > 0)
        return error_set(err, EINVAL, "what may hold a secret is not stored, so give it again:%s", lacking.data);
    if (ungranted.length > 0)
        return error_set(err, EINVAL, "a grant holds for one command, so give it again:%s", ungranted.data);
    json_object_foreach(json_object_get(kept, "hashes"), name, value) {
        const char *path = option_value(restored, name);
        const struct digest now = digest_of_file(path ? path : "");
        if (*now.hex && json_string_length(value) > 0 && !text_equal(now.hex, json_string_value(value)))
            return error_set(err, EINVAL, "--%s: '%s' has changed since the run began", name, path);
    }
    return 0;
}

int options_check_for_monitor(const json_t *kept, const struct arguments *restored, struct error *err)
{
    static const char *const names[] = { "base-url", "header", "proxy", "monitor-base-url", "monitor-header" };
    scoped(json) json_t *needed = must_have(json_pack("{s{}}", "withheld"));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_object_set(json_object_get(needed, "withheld"), names[i],
                        json_object_get(json_object_get(kept, "withheld"), names[i]));
    return options_check(needed, restored, err);
}

struct arguments options_restore(const json_t *kept, const struct arguments *given)
{
    kube_settings_restore(json_object_get(kept, "cluster"));
    struct arguments restored = arguments_start(&command_run);
    restore_words(&restored.operands, given->command->resumes ? option_values(given, "suite") : given->operands,
                  json_object_get(kept, "suites"));
    for (size_t i = 0; command_run.options[i].name; i++) {
        const char *name = command_run.options[i].name;
        restore_words(&restored.values[i], option_values(given, name),
                      json_object_get(json_object_get(kept, "flags"), name));
    }
    return restored;
}

static json_t *list_words(struct source *source, const char *sql)
{
    json_t *words = must_have(json_array());
    scoped(rows) struct rows row = rows_select(source, sql);
    while (rows_next(&row))
        json_array_append_new(words, json_text(row_span(&row, "word")));
    return words;
}

json_t *options_infer(struct source *run)
{
    /* A flag gave its setting to every real model. The others are a protocol's defaults. */
    static const char settings[] =
        "WITH real AS (SELECT settings FROM models WHERE provider != 'scripted' AND " IN_SELECTED_RUNS ")"
        " SELECT key || '=' || CASE WHEN type = 'text' THEN json_quote(value)"
        "                           WHEN type IN ('true', 'false', 'null') THEN type ELSE value END AS word"
        " FROM real, json_each(settings) GROUP BY word HAVING count(*) = (SELECT count(*) FROM real)";
    json_t *flags = must_have(json_object());
    json_object_set_new(flags, "model", list_words(run, "SELECT model AS word FROM models WHERE " IN_SELECTED_RUNS));
    json_object_set_new(flags, "setting", list_words(run, settings));
    json_object_set_new(flags, "sandbox",
                        list_words(run, "SELECT DISTINCT sandbox AS word FROM trials WHERE " IN_SELECTED_RUNS));
    return must_have(json_pack("{so}", "flags", flags));
}
