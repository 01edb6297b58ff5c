#include "harness/cli/overseer.h"

#include "base/units.h"
#include "harness/cli/models.h"

#include <string.h>

static const struct option_spec model_options[] = { OPTIONS_OF_MODELS, { 0 } };
static const char *const own_options[] = { "base-url", "header", "setting", "context" };

static struct words own_values(const struct arguments *arguments, const char *role, const char *option)
{
    scoped(heap) char *name = must_format("%s-%s", role, option);
    return option_values(arguments, name);
}

static struct span provider_of(const struct catalog *catalog, const char *name)
{
    const char *id = catalog_find(catalog, name)->id;
    id = id ? id : name;
    return (struct span){ id, strcspn(id, "/") };
}

/* Another provider's key must not go to the server of the run's models, nor their headers to another server. */
static bool shares_api(const struct arguments *arguments, const struct catalog *catalog, const char *role,
                       const char *name)
{
    if (own_values(arguments, role, "base-url").count > 0)
        return false;
    const struct words models = option_values(arguments, "model");
    bool is_alone = true, has_kin = false;
    for (size_t i = 0; i < models.count; i++) {
        const struct span provider = provider_of(catalog, models.items[i]);
        bool goes_elsewhere = catalog_find(catalog, models.items[i])->base_url && !option_value(arguments, "base-url");
        is_alone &= span_equal(provider, span_of("scripted"));
        has_kin |= span_equal(provider, provider_of(catalog, name)) && !goes_elsewhere;
    }
    return is_alone || (has_kin && !catalog_find(catalog, name)->base_url);
}

static struct words choose_values(const struct arguments *arguments, const char *role, const char *option, bool shares)
{
    if (text_index(option, own_options, COUNT_OF(own_options)) < 0)
        return option_values(arguments, option);
    const struct words own = own_values(arguments, role, option);
    bool is_of_api = text_equal(option, "base-url") || text_equal(option, "header");
    return own.count == 0 && is_of_api && shares ? option_values(arguments, option) : own;
}

static int check_model(const struct arguments *arguments, const struct model *model, struct error *err)
{
    if (model_script_name(model))
        return error_set(err, EINVAL, "the model '%s' is scripted, and cannot judge", model_name(model));
    if (option_value(arguments, "budget") && !model_is_priced(model))
        return error_set(err, EINVAL, "--budget: the model '%s' has no prices; give them in a file for --models",
                         model_name(model));
    return 0;
}

int overseer_open(const struct arguments *arguments, const struct catalog *catalog, const char *role, const char *name,
                  struct model **out, struct error *err)
{
    const struct words context = own_values(arguments, role, "context");
    if (context.count > 0 && units_parse_tokens(context.items[0], &(int64_t){ 0 }, err) < 0)
        return error_wrap(err, "--%s-context", role);

    /* The flags as they would be if it were the command's only model. */
    bool shares = shares_api(arguments, catalog, role, name);
    struct words values[COUNT_OF(model_options)] = { 0 };
    for (size_t i = 0; model_options[i].name; i++)
        values[i] = choose_values(arguments, role, model_options[i].name, shares);
    const struct arguments its = { .command = &(struct command){ .options = model_options }, .values = values };
    struct model *model = NULL;
    if (models_open_one(&its, catalog, name, option_value(arguments, "dry-run"), &model, err) < 0 ||
        check_model(arguments, model, err) < 0) {
        model_free(model);
        return error_wrap(err, "the %s", role);
    }
    if (option_value(arguments, "base-url") && !option_value(&its, "base-url") &&
        !catalog_find(catalog, name)->base_url)
        complain(EXIT_DONE,
                 "the %s %s is of another provider, so it goes to %s and not to --base-url; see --%s-base-url", role,
                 name, model_url(model), role);
    *out = model;
    return 0;
}

int overseer_refuse_flags(const struct arguments *arguments, const char *role, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(own_options); i++)
        if (own_values(arguments, role, own_options[i]).count > 0)
            return error_set(err, EINVAL, "--%s-%s has no effect, since no model is a %s", role, own_options[i], role);
    return 0;
}
