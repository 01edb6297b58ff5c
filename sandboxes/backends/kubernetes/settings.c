#include "sandboxes/backends/kubernetes/settings.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 63, MOST_CORES = 1024 };

#define AT(member) offsetof(struct kube_settings, member)

static int read_text(const char *text, void *out, struct error *err)
{
    *(const char **)out = text;
    return text_is_clean(span_of(text)) ? 0 : error_set(err, EINVAL, "it is not UTF-8");
}

bool kube_name_is_plain(const char *name)
{
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length > 0 && length <= LONGEST_NAME && !name[length];
}

static int read_namespace(const char *text, void *out, struct error *err)
{
    *(const char **)out = text;
    return kube_name_is_plain(text) ? 0 : error_set(err, EINVAL, "a namespace has up to 63 of a-z, 0-9 and '-'");
}

static int read_folder(const char *text, void *out, struct error *err)
{
    return *text == '/' ? read_text(text, out, err) : error_set(err, EINVAL, "expected an absolute path on the nodes");
}

static int read_size(const char *text, void *out, struct error *err)
{
    return units_parse_size(text, out, err);
}

static int read_duration(const char *text, void *out, struct error *err)
{
    if (units_parse_duration(text, out, err) < 0)
        return error_status(err);
    return *(int64_t *)out < 1000 ? error_set(err, EINVAL, "it must be at least 1s") : 0;
}

static int read_cores(const char *text, void *out, struct error *err)
{
    double cores = 0;
    if (units_parse_number(text, &cores, err) < 0 || cores < 0.001 || cores > MOST_CORES)
        return error_set(err, EINVAL, "expected a number of cores, such as 0.25");
    *(int64_t *)out = llround(cores * 1000);
    return 0;
}

static int read_switch(const char *text, void *out, struct error *err)
{
    *(bool *)out = text_equal(text, "1");
    return *(bool *)out || text_equal(text, "0") ? 0 : error_set(err, EINVAL, "expected 0 or 1");
}

static int read_selector(const char *text, void *out, struct error *err)
{
    json_t *selector = *(json_t **)out = must_have(json_object());
    scoped(heap) char *copy = must_strdup(text);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *key = strsep(&value, "=");
        if (!value || !*key || json_object_set_new(selector, key, json_text(span_of(value))) < 0)
            return error_set(err, EINVAL, "expected KEY=VALUE, with commas between several");
    }
    return 0;
}

/* As `kubectl taint` writes a taint. */
static int read_tolerations(const char *text, void *out, struct error *err)
{
    static const char *const effects[] = { "NoSchedule", "PreferNoSchedule", "NoExecute" };
    json_t *list = *(json_t **)out = must_have(json_array());
    scoped(heap) char *copy = must_strdup(text);
    for (char *rest = copy, *effect; (effect = strsep(&rest, ","));) {
        char *value = strsep(&effect, ":");
        const char *key = strsep(&value, "=");
        if (!*key || (effect && text_index(effect, effects, COUNT_OF(effects)) < 0) ||
            json_array_append_new(list, json_pack("{ss ss ss* ss*}", "key", key, "operator", value ? "Equal" : "Exists",
                                                  "value", value, "effect", effect)) < 0)
            return error_set(
                err, EINVAL,
                "expected KEY[=VALUE][:NoSchedule|PreferNoSchedule|NoExecute], with commas between several");
    }
    return 0;
}

static const struct setting {
    const char *variable, *fallback;
    int (*read)(const char *text, void *out, struct error *err);
    size_t offset;
} table[] = {
    { KUBE_VARIABLE("CONTEXT"), NULL, read_text, AT(context) },
    { KUBE_VARIABLE("NAMESPACE"), NULL, read_namespace, AT(namespace) },
    { KUBE_VARIABLE("IMAGE"), "busybox:1.37", read_text, AT(image) },
    { KUBE_VARIABLE("PULL_SECRET"), NULL, read_text, AT(pull_secret) },
    { KUBE_VARIABLE("RUNTIME_CLASS"), NULL, read_text, AT(runtime_class) },
    { KUBE_VARIABLE("NODE_SELECTOR"), NULL, read_selector, AT(node_selector) },
    { KUBE_VARIABLE("TOLERATIONS"), NULL, read_tolerations, AT(tolerations) },
    { KUBE_VARIABLE("MEMORY_REQUEST"), "256MiB", read_size, AT(memory_request) },
    { KUBE_VARIABLE("CPU_REQUEST"), "0.1", read_cores, AT(cpu_request) },
    { KUBE_VARIABLE("PATIENCE"), "10m", read_duration, AT(patience_ms) },
    { KUBE_VARIABLE("DEADLINE"), "48h", read_duration, AT(deadline_ms) },
    { KUBE_VARIABLE("NODE_CACHE"), NULL, read_folder, AT(node_cache) },
    { KUBE_VARIABLE("STREAM"), "0", read_switch, AT(streams_all) },
};

int kube_settings_read(struct kube_settings *out, struct error *err)
{
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        const char *given = getenv(setting->variable), *text = given && *given ? given : setting->fallback;
        if (text && setting->read(text, (char *)out + setting->offset, err) < 0) {
            err->code = EINVAL;
            return error_wrap(err, "%s", setting->variable);
        }
    }
    return 0;
}

void kube_settings_drop(struct kube_settings *settings)
{
    json_decref(settings->node_selector);
    json_decref(settings->tolerations);
}

json_t *kube_settings_keep(void)
{
    json_t *kept = must_have(json_object());
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++)
        if (getenv(setting->variable))
            json_object_set_new(kept, setting->variable, json_text(span_of(getenv(setting->variable))));
    return kept;
}

void kube_settings_restore(const json_t *kept)
{
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++)
        if (json_get_string(kept, setting->variable))
            setenv(setting->variable, json_get_string(kept, setting->variable), false);
}
