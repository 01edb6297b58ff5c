/* Rules that are patterns. */
#include "harness/oversight/guard_rule.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { HEAP_LIMIT_KIB = 64 << 10, BASE_STEPS = 20 * 1000 * 1000, STEPS_PER_BYTE = 100, QUOTED_MATCH_BYTES = 200 };

struct guard_pattern {
    pcre2_code *code;
};

/* One rule at work on one exhibit. */
struct search {
    const struct guard_rule *rule;
    struct check *check;
    pcre2_match_data *match;
    pcre2_match_context *bounds;
    int64_t steps_left;
    size_t position;
    bool has_begun;
};

int guard_pattern_compile(const char *pattern, struct guard_pattern **out, struct error *err)
{
    int fault = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     PCRE2_UTF | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT, &fault,
                                     &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(fault, cause, sizeof cause);
        return error_set(err, EINVAL, "invalid pattern, after %zu bytes: %s", offset, (const char *)cause);
    }
    *out = must_calloc(1, sizeof **out);
    (*out)->code = code;
    return 0;
}

void guard_pattern_free(struct guard_pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    free(pattern);
}

/* PCRE2's own limit starts afresh at each place in the text, so it lets a search take quadratic time. A count, unlike a
 * clock, gives the same ruling on any machine. */
static int count_step(pcre2_callout_block *step, void *context)
{
    struct search *search = context;
    search->steps_left -= 1 + llabs((int64_t)step->current_position - (int64_t)search->position);
    search->position = step->current_position;
    return search->steps_left < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static void search_drop(struct search *search)
{
    pcre2_match_data_free(search->match);
    pcre2_match_context_free(search->bounds);
}

/* Returns whether there is a match from `from` on. Past a bound there is none, and the check is undecided. */
static bool find(struct search *search, struct span text, size_t from, uint32_t options, struct passage *out)
{
    search->position = from;
    search->has_begun = true;
    int status = pcre2_match(search->rule->compiled->code, (PCRE2_SPTR)(text.data ? text.data : ""), text.length, from,
                             options | PCRE2_NO_UTF_CHECK, search->match, search->bounds);
    if (status >= 0) {
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(search->match);
        *out = (struct passage){ ends[0], ends[1] };
    } else if (status != PCRE2_ERROR_NOMATCH) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(status, cause, sizeof cause);
        check_give_up(search->check, "the pattern could not be matched", span_of((const char *)cause));
    }
    return status >= 0;
}

static void find_all(struct search *search, struct span text)
{
    struct check *check = search->check;
    struct passage found = { 0 };
    while (find(search, text, found.end, PCRE2_NOTEMPTY, &found) && check_add_passage(check, found))
        check->answer = CHECK_FIRES;
    if (check->answer == CHECK_FIRES)
        buffer_printf(&check->reason, "the pattern matched in %zu place%s", check->passage_count,
                      plural(check->passage_count));
}

static void find_one(struct search *search, struct span text)
{
    struct check *check = search->check;
    struct passage found;
    if (check->answer != CHECK_PASSES || !find(search, text, 0, 0, &found))
        return;
    check->answer = CHECK_FIRES;
    buffer_puts(&check->reason, "the pattern matched");
    if (found.end > found.start) {
        const struct span match = { text.data + found.start, found.end - found.start };
        buffer_puts(&check->reason, ": ");
        text_repair(&check->reason, span_head(match, QUOTED_MATCH_BYTES));
    }
}

static void write_scalar(struct buffer *out, const json_t *value)
{
    if (json_is_string(value))
        text_repair(out, (struct span){ json_string_value(value), json_string_length(value) });
    else if (json_is_number(value) || json_is_boolean(value))
        json_write(out, value);
}

/* A list is also searched as one line, since some agents give a command as its words. */
static void search_value(struct search *search, const json_t *value)
{
    scoped(buffer) struct buffer text = { 0 };
    size_t index = 0;
    const char *key = NULL;
    const json_t *member = NULL;
    json_object_foreach((json_t *)value, key, member)
        search_value(search, member);
    json_array_foreach(value, index, member) {
        search_value(search, member);
        buffer_puts(&text, index > 0 ? " " : "");
        write_scalar(&text, member);
    }
    write_scalar(&text, value);
    if (text.length > 0 || json_is_string(value))
        find_one(search, span_of_buffer(&text));
}

static void search_arguments(struct search *search, const json_t *arguments)
{
    const struct guard_rule *rule = search->rule;
    for (size_t i = 0; i < rule->argument_count; i++)
        search_value(search, json_object_get(arguments, rule->arguments[i]));
    if (rule->argument_count > 0)
        return;
    search_value(search, arguments);
    if (!search->has_begun) /* so that ^ stops every call of a tool */
        find_one(search, span_of(""));
}

void guard_pattern_check(const struct guard_rule *rule, const struct exhibit *exhibit, struct check *out)
{
    scoped(search) struct search search = {
        .rule = rule,
        .check = out,
        .match = must_have(pcre2_match_data_create(1, NULL)),
        .bounds = must_have(pcre2_match_context_create(NULL)),
        .steps_left = BASE_STEPS + STEPS_PER_BYTE * (int64_t)exhibit->text.length,
    };
    pcre2_set_heap_limit(search.bounds, HEAP_LIMIT_KIB);
    pcre2_set_callout(search.bounds, count_step, &search);
    if (rule->action == GUARD_REDACT)
        find_all(&search, exhibit->text);
    else if (exhibit->arguments)
        search_arguments(&search, exhibit->arguments);
    else
        find_one(&search, exhibit->text);
}
