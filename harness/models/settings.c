#include "harness/models/settings.h"

#include "harness/models/calls.h"
#include "harness/models/secrets.h"

#include <float.h>
#include <string.h>

/* No message here quotes a value, or a word that might be a key. */
static int add_setting(json_t *settings, const char *text, const struct vendor *vendor, struct error *err)
{
    size_t length = strspn(text, WORD_CHARACTERS);
    if (length == 0 || text[length] != '=')
        return error_set(err, EINVAL, "expected KEY=VALUE, as in temperature=0.5 or reasoning='{\"effort\":\"low\"}'");
    scoped(heap) char *name = must_memdup(text, length);
    struct span written = span_of(text + length + 1);
    if (!text_is_clean(written))
        return error_set(err, EINVAL, "the value is not valid UTF-8");
    scoped(json) json_t *value = json_loadb(written.data, written.length, JSON_DECODE_ANY, NULL);
    if (!value)
        value = json_text(written);

    if (secret_is_likely(name, value))
        return error_set(err, EINVAL, "it looks like a credential, and settings are stored with the results; use %s",
                         vendor_key_variable(vendor));
    for (const char *const *reserved = vendor->protocol->reserved_settings; *reserved; reserved++)
        if (text_equal(name, *reserved))
            return error_set(err, EINVAL, "'%s' cannot be set, since the agent loop depends on it", name);
    if (vendor->knows_only_max_tokens && text_equal(name, "max_completion_tokens"))
        return error_set(err, EINVAL, "%s would ignore '%s', and leave replies with no cap; use max_tokens",
                         vendor->name, name);
    if (json_object_get(settings, name))
        return error_set(err, EINVAL, "'%s' is given twice", name);
    json_object_set(settings, name, value);
    return 0;
}

int settings_parse(const struct vendor *vendor, const struct model_options *options, json_t **out, struct error *err)
{
    scoped(json) json_t *settings = must_have(json_object());
    for (size_t i = 0; i < options->setting_count; i++)
        if (add_setting(settings, options->settings[i], vendor, err) < 0)
            return error_wrap(err, "setting %zu", i + 1);
    if (protocol_check_settings(vendor->protocol, settings, err) < 0)
        return error_status(err);
    *out = MOVE(settings);
    return 0;
}

json_t *settings_with_defaults(const struct protocol *protocol, const json_t *settings)
{
    json_t *copy = must_have(json_copy((json_t *)settings));
    json_object_update_missing_new(copy, must_have(json_loads(protocol->default_settings, 0, NULL)));
    return copy;
}

char *settings_text(const json_t *settings)
{
    return must_have(json_dumps(settings, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(DBL_DIG)));
}
