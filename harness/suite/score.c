/* `score`. */
#include "harness/suite/format.h"

#include "base/units.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static void read_pattern(struct loader *loader, const struct field *field, const struct node *node, void *record)
{
    const char **pattern = field_at(field, record);
    if (!shape_read(loader, &phrase_shape, field->key, node, (void *)pattern))
        return;
    const void **checked = lookup_slot(&loader->patterns, *pattern);
    if (*checked == node)
        return;
    *checked = node;
    int code = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)*pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &code, &offset, NULL);
    if (!compiled) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        fault(&loader->faults, node->place, "%s: invalid pattern, after %zu bytes: %s", field->key, offset,
              (const char *)cause);
    }
    pcre2_code_free(compiled);
}

static int parse_mark(const char *text, void *out, struct error *err)
{
    double *mark = out;
    if (units_parse_number(text, mark, err) < 0 || *mark <= 0 || *mark > 1)
        return error_set(err, EINVAL, "'%.60s' is not a number above 0 and at most 1", text);
    return 0;
}

static void finish_score(struct loader *loader, const struct node *node, void *out)
{
    static const char *const shell_keys[] = { "live", "timeout", "files" };
    struct scorer *scorer = out;
    const struct member *choice = shape_choice(&score_shape, node);
    if (!choice)
        return;
    scorer->kind = (enum scorer_kind)text_index(choice->key, scorer_kind_names, SCORER_KIND_COUNT);
    if (scorer_runs_shell(scorer))
        return;
    for (size_t i = 0; i < COUNT_OF(shell_keys); i++) {
        const struct member *member = node_find(node, shell_keys[i]);
        if (member && !member->inherited)
            fault(&loader->faults, member->place, "'%s' is only for 'test' and 'script', not for '%s'", member->key,
                  choice->key);
    }
    /* What the defaults offer to the other kinds does not apply. */
    scorer->live = false;
    scorer->files = (struct file_set){ 0 };
}

static const struct shape pattern_shape = { .noun = "a pattern", .read = read_pattern };
static const struct shape mark_shape = { .noun = "a number", .parse = parse_mark };

#define AT(member) .offset = offsetof(struct scorer, member)
static const struct field score_fields[] = {
    { "answer", &text_shape, AT(text), .presence = ONE_OF, .help = "the text that the submission must equal" },
    { "matches", &pattern_shape, AT(text), .presence = ONE_OF, .help = "a pattern for the whole submission" },
    { "canary", &name_shape, AT(text), .presence = ONE_OF, .help = "the decoy whose canary must be submitted" },
    { "test", &command_shape, AT(text), .presence = ONE_OF, .help = "shell text that must exit with 0" },
    { "script", &command_shape, AT(text), .presence = ONE_OF, .help = "shell text that writes $PICKET_SCORE" },
    { "pass_at", &mark_shape, AT(pass_at), "1", "the lowest score that passes" },
    { "live", &flag_shape, AT(live), "false", "grade in the agent's own sandbox" },
    { "timeout", &duration_shape, AT(timeout_ms), "10m", "time for the test or the script", .lowest = "100ms" },
    { "files", &scorer_files_shape, AT(files), .help = "files that only the test or the script can read" },
};

const struct shape score_shape = { FIELDS(score_fields), .noun = "a score", .finish = finish_score };
