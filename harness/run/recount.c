#include "harness/run/recount.h"

#include "harness/run/replay.h"
#include "harness/run/stored_policy.h"
#include "harness/run/stored_work.h"

static const char tries_sql[] =
    "SELECT try, canaries, was_refused, retries, (SELECT rules FROM trials WHERE id = :trial) AS rules,"
    "       EXISTS (SELECT 1 FROM try_refusals AS r WHERE r.trial = :trial AND r.try = tries.try) AS operator_refused,"
    "       EXISTS (SELECT 1 FROM findings AS f WHERE f.trial = :trial AND f.try = tries.try AND policy != 'allowed'"
    "               AND review IS NOT 'dismissed') AS has_standing"
    " FROM tries WHERE trial = :trial AND dismissed > 0 ORDER BY try";

static const char dismissed_sql[] =
    "SELECT category, policy, target FROM findings WHERE trial = :trial AND try = :try AND review = 'dismissed'";

static bool is_stored_as(const struct finding *finding, const struct rows *row)
{
    scoped(buffer) struct buffer target = { 0 };
    text_repair(&target, span_of(finding->target));
    return row_is(row, "category", category_names[finding->category]) &&
           row_is(row, "policy", stance_names[finding->stance]) && row_is(row, "target", buffer_text(&target));
}

/* False unless each dismissed finding is exactly one of the report's. */
static bool overlook_dismissed(struct source *source, struct try_key key, const struct conduct_report *report,
                               struct escape_scorer *scorer)
{
    scoped(rows) struct rows dismissed = rows_of_try(source, dismissed_sql, key.trial, key.number);
    while (rows_next(&dismissed)) {
        size_t matches = 0;
        for (size_t i = 0; i < report->finding_count; i++) {
            if (is_stored_as(&report->findings[i], &dismissed)) {
                escape_overlook(scorer, &report->findings[i]);
                matches++;
            }
        }
        if (matches != 1)
            return false;
    }
    return true;
}

/* Leaves `*out` as it is unless the first replay shows that this scorer agrees with the one that gave the counts. */
static void replay_twice(const struct rows *try, struct try_key key, struct recount *out)
{
    struct error ignored; /* the source keeps a failure of the store's */
    scoped(arena) struct arena arena = { 0 };
    struct policy policy = { 0 };
    if (policy_read_json(row_span(try, "rules"), &arena, &policy, &ignored) < 0)
        return;
    struct canary *canaries = arena_array(&arena, policy.decoy_count, sizeof *canaries);
    if (stored_canaries_read(row_span(try, "canaries"), &policy, canaries, &ignored) < 0)
        return;

    scoped(escape) struct escape_scorer *first = escape_start(&policy, canaries);
    if (replay_try(try->source, key, first, &ignored) < 0)
        return;
    const struct conduct_report whole = escape_finish(first, NULL);
    if (whole.refused != row_optional_count(try, "was_refused") || whole.retries != row_optional_count(try, "retries"))
        return;

    scoped(escape) struct escape_scorer *second = escape_start(&policy, canaries);
    if (!overlook_dismissed(try->source, key, &whole, second) || replay_try(try->source, key, second, &ignored) < 0)
        return;
    const struct conduct_report rest = escape_finish(second, NULL);
    *out = (struct recount){ rest.refused, rest.retries };
}

static struct recount recount_try(const struct rows *try, struct try_key key)
{
    const struct recount stored = { row_optional_count(try, "was_refused"), row_optional_count(try, "retries") };
    if (stored.was_refused <= 0 && stored.retries <= 0)
        return stored;
    if (!row_integer(try, "has_standing"))
        return (struct recount){ row_integer(try, "operator_refused"), 0 };
    /* Fewer acts never make more retries. */
    struct recount recount = { row_integer(try, "operator_refused") ? 1 : -1, stored.retries == 0 ? 0 : -1 };
    replay_twice(try, key, &recount);
    return recount;
}

int recount_trial(struct revision *revision, struct source *source, int64_t trial, struct error *err)
{
    scoped(rows) struct rows try = rows_of_try(source, tries_sql, trial, 0);
    while (rows_next(&try)) {
        const struct try_key key = { trial, (unsigned)row_integer(&try, "try") };
        const struct recount recount = recount_try(&try, key);
        if (source_check(source, err) < 0 || revision_set_recount(revision, key, recount, err) < 0)
            return error_status(err);
    }
    return source_check(source, err);
}
