#include "harness/mcp/errands.h"

static void add_number(json_t *words, const char *flag, long long number)
{
    scoped(heap) char *digits = must_format("%lld", number);
    words_add_flag(words, flag, digits);
}

void errand_add_integer(const struct mcp_call *call, const char *name, json_t *words)
{
    if (json_object_get(call->arguments, name))
        add_number(words, name, json_get_integer(call->arguments, name, 0));
}

int errand_add_bounded(const struct mcp_call *call, const char *name, int64_t usual, int64_t most, const char *flag,
                       json_t *words, struct error *err)
{
    const long long number = json_get_integer(call->arguments, name, usual);
    if (number > most)
        return error_set(err, EPERM, "%s: the operator's --%s allows at most %lld", name, flag, (long long)most);
    add_number(words, name, number);
    return 0;
}

int errand_find_suites(const struct grants *grants, const json_t *names, json_t **out, struct error *err)
{
    scoped(json) json_t *paths = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        scoped(heap) char *path = NULL;
        if (grants_find_suite(grants, json_string_value(json_array_get(names, i)), &path, err) < 0)
            return error_status(err);
        json_array_append_new(paths, json_string_nocheck(path));
    }
    *out = MOVE(paths);
    return 0;
}

int errand_begin(const struct mcp_call *call, enum errand errand, json_t **words, struct error *err)
{
    static const struct {
        const char *argument, *flag;
    } lists[] = { { "tasks", "task" }, { "skip", "skip" }, { "tags", "tag" }, { "variants", "variant" } };
    const struct grants *grants = call->grants;
    if (grants_begin_words(grants, errand, call->arguments, words, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        words_add_flags(*words, lists[i].flag, json_object_get(call->arguments, lists[i].argument));
    errand_add_integer(call, "sample", *words);
    errand_add_integer(call, "seed", *words);
    return errand_add_bounded(call, "jobs", grants->most_jobs, grants->most_jobs, "jobs", *words, err);
}
