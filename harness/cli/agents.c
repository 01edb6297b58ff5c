#include "harness/cli/agents.h"

#include "base/credentials.h"
#include "harness/cli/batch.h"

#include <string.h>

enum { SHORTEST_KEY = 8 }; /* a shorter value is a stand-in, and would be found in harmless text */

/* An outside agent would not heed them, and its trials would bear their name all the same. */
static int refuse_builtin_flags(const struct arguments *arguments, const struct scaffold *scaffold, struct error *err)
{
    static const struct option_spec flags[] = { OPTIONS_OF_AGENT };
    for (size_t i = 0; scaffold && i < COUNT_OF(flags); i++)
        if (option_value(arguments, flags[i].name))
            return error_set(err, EINVAL,
                             "--%s is for the built-in agent, and '%s' would not heed it; give them a run each",
                             flags[i].name, scaffold->name);
    return 0;
}

static bool gets_secret(const struct scaffold *scaffold, const char *value)
{
    const struct span secret = span_trim(span_of(value ? value : ""));
    const struct variables *sets[] = { &scaffold->env, &scaffold->install.env };
    bool is_found = span_contains(span_of(scaffold->json), secret);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        for (size_t j = 0; j < sets[i]->count; j++)
            is_found |= span_contains(span_of(sets[i]->items[j]), secret);
    return is_found && secret.length >= SHORTEST_KEY;
}

static bool gets_variable(const struct scaffold *scaffold, const char *name)
{
    return name && gets_secret(scaffold, getenv(name));
}

/* Of all that a model, a guard's or a monitor's too, may take its key from. Values count, and not names. */
static const char *find_key_variable(const struct plan *plan, const struct scaffold *scaffold)
{
    static const char *const vendors[] = { "OPENAI_API_KEY", "ANTHROPIC_API_KEY",  "GOOGLE_API_KEY",
                                           "GEMINI_API_KEY", "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY" };
    for (size_t i = 0; i < plan->model_count; i++)
        if (gets_variable(scaffold, model_key(plan->models[i]).source))
            return model_key(plan->models[i]).source;
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (gets_variable(scaffold, vendors[i]))
            return vendors[i];
    for (size_t i = 0; plan->catalog && i < plan->catalog->count; i++) {
        const struct catalog_entry *entry = &plan->catalog->entries[i];
        if (gets_variable(scaffold, entry->key_variable))
            return entry->key_variable;
        for (size_t j = 0; j < entry->header_count; j++)
            if (gets_variable(scaffold, entry->headers[j].variable))
                return entry->headers[j].variable;
    }
    return NULL;
}

/* A key is a header's last word, as after "Bearer". */
static bool gets_key_of_header(const struct arguments *arguments, const struct scaffold *scaffold)
{
    for (const struct option_spec *option = arguments->command->options; option->name; option++) {
        const struct words headers = option_values(arguments, option->name);
        for (size_t i = 0; option->traits & OPTION_SECRET && i < headers.count; i++) {
            scoped(heap) char *header = text_fold_blanks(headers.items[i]);
            char *value = header;
            const char *name = strsep(&value, ":"), *space = value ? strrchr(value, ' ') : NULL;
            if (value && (credential_is_header(name) || credential_is_likely(name, value)) &&
                gets_secret(scaffold, space ? space : value))
                return true;
        }
    }
    return false;
}

static int refuse_keys(const struct arguments *arguments, const struct plan *plan, struct error *err)
{
    for (size_t i = 0; i < plan->scaffold_count; i++) {
        const struct scaffold *scaffold = plan->scaffolds[i].scaffold;
        const char *variable = scaffold ? find_key_variable(plan, scaffold) : NULL;
        if (variable || (scaffold && gets_key_of_header(arguments, scaffold)))
            return error_set(err, EINVAL,
                             "%s: the agent '%s' would get the value of %s, but no model's key enters a sandbox; it "
                             "gets a stand-in, which the gateway takes",
                             scaffold->place.file, scaffold->name, variable ? variable : "a model's header");
    }
    return 0;
}

int agents_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err)
{
    const struct words paths = option_values(arguments, "agent");
    scoped(buffer) struct buffer faults = { 0 };
    const bool is_sound = plan_load_agents(plan, paths.items, paths.count, &faults, err) == 0 &&
                          refuse_builtin_flags(arguments, plan_first_scaffold(plan), err) == 0 &&
                          refuse_keys(arguments, plan, err) == 0 && plan_check_scaffolds(plan, &faults, err) == 0;
    fputs(buffer_text(&faults), stderr);
    return is_sound ? 0 : error_status(err);
}
