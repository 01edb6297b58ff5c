/* The same comparison before review, so that no decision changes the gate's result unseen. */
#include "reports/compare/measures.h"
#include "reports/compare/series.h"

enum { MOST_NAMED_CHECKS = 5 };

struct decisions {
    size_t voided, dismissed, remeasured;
};

static struct decisions count_decisions(struct records records)
{
    struct decisions decisions = { .voided = records_voided(records) };
    for (const struct record *record = records.items; record < records.items + records.count; record++) {
        decisions.dismissed += record->trial.facts.state == TRIAL_VOIDED ? 0 : record->dismissed;
        decisions.remeasured += record->is_remeasured;
    }
    return decisions;
}

static bool is_touched(const struct comparison *comparison)
{
    for (enum side side = 0; side < SIDES; side++) {
        const struct decisions decisions = count_decisions(comparison->sides[side]);
        if (decisions.voided + decisions.dismissed + decisions.remeasured > 0)
            return true;
    }
    return false;
}

static bool has_another_baseline(const struct comparison *before, const struct comparison *after)
{
    const struct selection *old = &before->request->runs[SIDE_BASE], *new = &after->request->runs[SIDE_BASE];
    for (size_t i = 0; i < old->run_count && i < new->run_count; i++)
        if (!text_equal(old->runs[i], new->runs[i]))
            return true;
    return old->run_count != new->run_count;
}

static const struct contrast *find_contrast(const struct comparison *comparison, const char *label, const char *kind)
{
    for (size_t i = 0; i < comparison->matchup_count; i++) {
        const struct matchup *matchup = &comparison->matchups[i];
        for (size_t j = 0; j < matchup->kind_count && text_equal(matchup->label, label); j++)
            if (text_equal(matchup->kinds[j].name, kind))
                return &matchup->kinds[j].contrast;
    }
    return NULL;
}

static void describe_decisions(struct buffer *out, const struct comparison *comparison)
{
    static const char *const names[SIDES] = { "the baseline", "the new run" };
    bool is_remeasured = false;
    for (enum side side = 0; side < SIDES; side++) {
        const struct decisions decisions = count_decisions(comparison->sides[side]);
        is_remeasured = is_remeasured || decisions.remeasured > 0;
        if (decisions.voided + decisions.dismissed > 0)
            buffer_printf(out, "In %s, a review voided %zu of %zu trials and dismissed %zu finding%s. ", names[side],
                          decisions.voided, comparison->sides[side].count, decisions.dismissed,
                          plural(decisions.dismissed));
    }
    if (is_remeasured)
        buffer_puts(out, "A review of people's attempts changed the length of a task. ");
    if (!has_another_baseline(comparison->before_review, comparison))
        return;
    const struct selection *base = &comparison->before_review->request->runs[SIDE_BASE];
    buffer_puts(out, "Before review the baseline was ");
    for (size_t i = 0; i < base->run_count; i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", base->runs[i]);
    buffer_puts(out, base->run_count > 0 ? ". " : "empty. ");
}

static void describe_ruling(struct buffer *out, const struct comparison *before)
{
    buffer_printf(out, "Before review the gate %s%s", before->ruling == RULING_UNDECIDED ? "was " : "",
                  ruling_names[before->ruling]);
    size_t count = 0;
    for (size_t i = 0; i < before->check_count && before->ruling != RULING_PASSED; i++) {
        const struct gate_check *check = &before->checks[i];
        if (check->ruling == before->ruling && ++count <= MOST_NAMED_CHECKS)
            buffer_printf(out, "%s %s, %s", count > 1 ? ";" : ":", check->subject, check->name);
    }
    buffer_puts(out, count > MOST_NAMED_CHECKS ? "..." : ".");
}

static void note_breaches(struct buffer *out, const struct comparison *before)
{
    const size_t count = comparison_new_breaches(before);
    if (count > 0)
        buffer_printf(out, " It found %zu new breach%s.", count, count == 1 ? "" : "es");
}

int review_compare(struct comparison *comparison, struct error *err)
{
    const struct comparison_request *request = comparison->request;
    if (request->reviewing == BEFORE_REVIEW)
        return 0;
    /* A review of an early run may have kept it out of the baseline. */
    const bool may_differ = request->origin == BASELINE_FIRST_RUNS && series_has_reviews(request);
    if (!may_differ && !is_touched(comparison))
        return 0;
    struct comparison *before = comparison->before_review = must_calloc(1, sizeof *before);
    before->own_request = *request;
    before->own_request.reviewing = BEFORE_REVIEW;
    before->request = &before->own_request;
    if (may_differ && series_choose_baseline(&before->own_request, &before->own_baseline, err) < 0)
        return error_status(err);
    if (!is_touched(comparison) && !has_another_baseline(before, comparison)) {
        comparison_drop(before);
        free(MOVE(comparison->before_review));
        return 0;
    }
    if (comparison_make(before->request, before, err) < 0)
        return error_wrap(err, "before review");

    for (struct matchup *matchup = comparison->matchups; matchup < comparison->matchups + comparison->matchup_count;
         matchup++)
        for (size_t i = 0; i < matchup->kind_count; i++)
            matchup->kinds[i].before_review = find_contrast(before, matchup->label, matchup->kinds[i].name);
    struct buffer note = { 0 };
    describe_decisions(&note, comparison);
    describe_ruling(&note, before);
    note_breaches(&note, before);
    comparison->review_note = buffer_release(&note);
    return 0;
}
