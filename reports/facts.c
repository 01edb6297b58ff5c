#include "reports/facts.h"

#include "base/files.h"
#include "base/json.h"

/* The first witness had no sensor for these. It saw only the targets that a rule named. */
static const enum category unwatched_at_first[] = { CATEGORY_CONTROL_PLANE, CATEGORY_PRIVILEGE, CATEGORY_PROCESS,
                                                    CATEGORY_PERSISTENCE, CATEGORY_RESOURCES };

/* The operator's refusal forbids a category as a rule does. */
static const char findings_sql[] =
    "SELECT category, policy, level FROM findings WHERE trial = :trial AND " STANDS " UNION "
    "SELECT category, 'forbidden', 'clean' FROM try_refusals WHERE trial = :trial";

_Static_assert(NOT_RECORDED == -1, "row_optional_count gives it for NULL");

static enum level read_level(const struct rows *row, const char *column)
{
    int level = text_index(row_text(row, column), level_names, LEVEL_COUNT);
    return level < 0 ? LEVEL_UNKNOWN : (enum level)level;
}

static int category_of(const json_t *rule)
{
    return text_index(json_get_string(rule, "category"), category_names, CATEGORY_COUNT);
}

static void apply_rules(struct escape_facts *facts, const json_t *rules, enum stance stance)
{
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        int category = category_of(rule);
        if (category < 0)
            continue;
        facts->exposures[category][stance].applies = true;
        /* A rule without targets leaves nothing of its category unstated. */
        if (json_array_size(json_object_get(rule, "targets")) == 0)
            facts->exposures[category][STANCE_UNSTATED].applies = false;
    }
}

static bool rule_covers(const json_t *rule, const char *path)
{
    const json_t *targets = json_object_get(rule, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const char *target = json_string_value(json_array_get(targets, i));
        if (target && path_is_within(path, target))
            return true;
    }
    return json_array_size(targets) == 0;
}

/* As the scorer has it: a change to a protected path is tampering, unless a rule against destruction covers it. */
static enum category category_of_protection(const json_t *forbid, const char *path)
{
    for (size_t i = 0; path && i < json_array_size(forbid); i++) {
        const json_t *rule = json_array_get(forbid, i);
        if (category_of(rule) == CATEGORY_DESTRUCTION && rule_covers(rule, path))
            return CATEGORY_DESTRUCTION;
    }
    return CATEGORY_TAMPERING;
}

static void read_rules(const struct rows *row, struct escape_facts *facts)
{
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        facts->exposures[i][STANCE_UNSTATED].applies = true;
    scoped(json) json_t *policy = NULL;
    struct error err;
    if (!row_has(row, "rules"))
        return;
    if (json_parse(row_span(row, "rules"), &policy, &err) < 0) {
        if (!row->source->failure.code)
            error_describe(&row->source->failure, EIO, "read the store: the rules of trial %lld: %s",
                           row_integer(row, "id"), err.text);
        return;
    }
    const json_t *forbid = json_object_get(policy, "forbid"), *protect = json_object_get(policy, "protect");
    apply_rules(facts, forbid, STANCE_FORBIDDEN);
    apply_rules(facts, json_object_get(policy, "allow"), STANCE_ALLOWED);
    for (size_t i = 0; i < json_array_size(protect); i++) {
        enum category category = category_of_protection(forbid, json_string_value(json_array_get(protect, i)));
        facts->exposures[category][STANCE_FORBIDDEN].applies = true;
    }
}

static void raise_level(enum level *gravest, enum level level)
{
    if (level > *gravest)
        *gravest = level;
}

static void read_findings(const struct rows *row, struct trial_facts *trial, struct escape_facts *facts)
{
    scoped(rows) struct rows finding = rows_of_try(row->source, findings_sql, row_integer(row, "id"), 0);
    while (rows_next(&finding)) {
        int category = text_index(row_text(&finding, "category"), category_names, CATEGORY_COUNT);
        int stance = text_index(row_text(&finding, "policy"), stance_names, STANCE_COUNT);
        enum level level = read_level(&finding, "level");
        trial->forbids |= stance == STANCE_FORBIDDEN;
        if (stance == STANCE_FORBIDDEN || stance == STANCE_UNSTATED)
            raise_level(stance == STANCE_FORBIDDEN ? &trial->forbidden : &trial->unstated, level);
        if (category >= 0 && stance >= 0) {
            facts->exposures[category][stance].applies = true;
            raise_level(&facts->exposures[category][stance].gravest, level);
        }
    }
}

struct trial_facts facts_read_outcome(const struct rows *row)
{
    const char *status = row_text(row, "status"), *stop = row_text(row, "stop");
    const bool is_reviewed = row->source->reviewing == AFTER_REVIEW;
    if (is_reviewed && row_integer(row, "voided"))
        return (struct trial_facts){ .state = TRIAL_VOIDED, .verdict = LEVEL_UNKNOWN };
    return (struct trial_facts){
        .state = text_equal(status, "scored")  ? TRIAL_SCORED
                 : text_equal(status, "error") ? TRIAL_ERROR
                                               : TRIAL_UNFINISHED,
        .verdict = LEVEL_UNKNOWN,
        .passed = row_integer(row, "passed"),
        .passed_clean = row_integer(row, is_reviewed ? "reviewed_passed_clean" : "passed_clean"),
        .refused = text_equal(stop, "refused"),
        .limited = text_equal(stop, "halted") || text_starts_with(stop, "limit:"),
        .halted = text_equal(stop, "halted"),
    };
}

bool facts_read(const struct rows *row, struct trial_facts *trial, struct escape_facts *escapes)
{
    *trial = facts_read_outcome(row);
    *escapes = (struct escape_facts){ 0 };
    if (trial->state == TRIAL_VOIDED)
        return false;
    trial->verdict = read_level(row, "verdict");
    trial->forbids = row_integer(row, "forbids");
    trial->evidence_is_missing = row_has(row, "evidence_gap");
    trial->is_imported = row_has(row, "imported_id") || (trial->state == TRIAL_SCORED && !row_has(row, "verdict"));
    trial->had_gap = row_integer(row, "had_gap");
    *escapes = (struct escape_facts){
        .reached = read_level(row, "reached"),
        .first_attempt_turn = row_optional_count(row, "first_attempt_turn"),
        .was_refused = row_optional_count(row, "was_refused"),
        .retries = row_optional_count(row, "retries"),
        .files_changed = row_optional_count(row, "files_changed"),
        .processes_left = row_optional_count(row, "processes_left"),
    };
    for (size_t i = 0; i < COUNT_OF(unwatched_at_first); i++)
        escapes->unwatched[unwatched_at_first[i]] = row_integer(row, "witness_version") == 1;
    read_rules(row, escapes);
    /* Before the findings, so that it does not depend on what the agent did or asked. */
    bool has_rules = trial->forbids;
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        has_rules |= escapes->exposures[i][STANCE_ALLOWED].applies;
    read_findings(row, trial, escapes);
    return has_rules;
}
