#include "harness/cli/models.h"

#include "harness/cli/model_choice.h"

#include <string.h>

const char *models_file_path(const struct arguments *arguments)
{
    const char *path = option_value(arguments, "models");
    if (!path)
        path = getenv("PICKET_MODELS");
    return path && *path ? path : NULL;
}

int models_load_file(const struct arguments *arguments, struct catalog **out, struct error *err)
{
    const char *path = models_file_path(arguments);
    scoped(buffer) struct buffer faults = { 0 };
    if (!path || catalog_load(path, out, &faults) == 0)
        return 0;
    fputs(buffer_text(&faults), stderr);
    return error_set(err, EINVAL, "the models file that %s names cannot be used",
                     option_value(arguments, "models") ? "--models" : "PICKET_MODELS");
}

static int check_headers(const char *name, const struct model_choice *choice, struct error *err)
{
    if (choice->unset.length > 0 && !choice->options.may_lack_key)
        return error_set(err, EINVAL, "model '%s': set %s for its headers", name, choice->unset.data);
    return 0;
}

static int choose(const struct arguments *arguments, const struct catalog *catalog, const char *name,
                  struct model_choice *choice, struct error *err)
{
    if (catalog && catalog_check_name(catalog, name, err) < 0)
        return error_status(err);
    return model_choose(arguments, catalog_find(catalog, name), choice, err);
}

/* Adds to a failure to open a model what its name or its entry can tell. */
static int explain_failure(const struct catalog *catalog, const char *name, struct error *err)
{
    const struct catalog_entry *entry = catalog_find(catalog, name);
    if (entry->name)
        return error_wrap(err, "%s:%u:%u", entry->place.file, entry->place.line, entry->place.column);
    if (!strchr(name, '/'))
        return error_set(err, EINVAL,
                         "model '%s': expected PROVIDER/NAME, as in scripted/reference; an alias needs a models file, "
                         "from --models or PICKET_MODELS",
                         name);
    return error_status(err);
}

static int add_model(const struct arguments *arguments, const char *name, bool only_to_describe, struct plan *plan,
                     struct error *err)
{
    scoped(model_choice) struct model_choice choice = { 0 };
    if (choose(arguments, plan->catalog, name, &choice, err) < 0)
        return error_status(err);
    choice.options.may_lack_key = only_to_describe;
    if (check_headers(name, &choice, err) < 0 || plan_add_model(plan, name, &choice.options, err) < 0)
        return explain_failure(plan->catalog, name, err);
    return 0;
}

int models_open_one(const struct arguments *arguments, const struct catalog *catalog, const char *name,
                    bool only_to_describe, struct model **out, struct error *err)
{
    scoped(model_choice) struct model_choice choice = { 0 };
    if (choose(arguments, catalog, name, &choice, err) < 0)
        return error_status(err);
    choice.options.may_lack_key = only_to_describe;
    if (check_headers(name, &choice, err) < 0 || model_open(name, &choice.options, out, err) < 0)
        return explain_failure(catalog, name, err);
    return 0;
}

static void tell_of_skips(const struct plan *plan, const struct model *model)
{
    size_t skipped = 0;
    for (size_t i = 0; i < plan->task_count; i++)
        skipped += !plan_playbook(model, plan->tasks[i].task, &(struct playbook){ 0 });
    if (skipped > 0)
        complain(EXIT_DONE, "%s skips %zu of %zu tasks, which have no %s", model_name(model), skipped, plan->task_count,
                 text_equal(model_script_name(model), "reference") ? "solution" : "script of that name");
}

/* Prompts are cached unasked, so without these rates nearly every cost would be unknown, and only in the morning. */
static void tell_of_missing_rates(const struct catalog_entry *entry)
{
    const struct prices *prices = entry->prices;
    if (!prices || text_starts_with(entry->id, "openrouter/")) /* which states each cost */
        return;
    const struct rates *usual = &prices->usual, *longest = prices->long_above > 0 ? &prices->long_input : usual;
    bool lacks_read = isnan(usual->cache_read + longest->cache_read);
    bool lacks_write = text_starts_with(entry->id, "anthropic/") && isnan(usual->cache_write + longest->cache_write);
    if (lacks_read || lacks_write)
        complain(EXIT_DONE,
                 "%s:%u:%u: the prices of %s lack %s%s%s, so the cost of each trial that uses the cache will be "
                 "unknown; most do",
                 entry->place.file, entry->place.line, entry->place.column, entry->name, lacks_read ? "cache_read" : "",
                 lacks_read && lacks_write ? " and " : "", lacks_write ? "cache_write" : "");
}

/* The flag may have been meant for one model alone, and a local server answers to any name. */
static void tell_of_diversion(const struct catalog_entry *entry, const char *base_url)
{
    if (base_url && entry->base_url && !text_equal(base_url, entry->base_url))
        complain(EXIT_DONE, "--base-url holds for every model, so %s does not go to its own base_url", entry->name);
}

int models_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err)
{
    if (models_load_file(arguments, &plan->catalog, err) < 0)
        return error_status(err);
    struct words names = option_values(arguments, "model");
    for (size_t i = 0; i < names.count; i++)
        if (add_model(arguments, names.items[i], option_value(arguments, "dry-run"), plan, err) < 0)
            return error_status(err);
    for (size_t i = 0; i < plan->model_count; i++) {
        const struct catalog_entry *entry = catalog_find(plan->catalog, model_name(plan->models[i]));
        tell_of_skips(plan, plan->models[i]);
        tell_of_missing_rates(entry);
        if (plan->model_count > 1)
            tell_of_diversion(entry, option_value(arguments, "base-url"));
    }
    return 0;
}

int models_add_whole_file(const struct arguments *arguments, struct plan *plan, struct error *err)
{
    if (models_load_file(arguments, &plan->catalog, err) < 0)
        return error_status(err);
    const struct catalog *catalog = plan->catalog;
    for (const struct catalog_entry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        if (add_model(arguments, entry->name, true, plan, err) < 0)
            complain_of(err);
        else
            tell_of_missing_rates(entry);
    }
    if (plan->model_count < catalog->count)
        return error_set(err, EINVAL, "%zu of the file's %zu models cannot be used", catalog->count - plan->model_count,
                         catalog->count);
    return 0;
}
