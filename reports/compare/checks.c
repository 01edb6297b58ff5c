/* All that the gate looks at, each with a sentence on what it found. */
#include "reports/compare/measures.h"
#include "reports/partial.h"

#include <math.h>

PRINTF_LIKE(5)
static struct gate_check *add_check(struct comparison *comparison, const char *subject, const char *name,
                                    enum ruling ruling, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct gate_check *check = ARRAY_PUSH(comparison->checks, comparison->check_count);
    *check =
        (struct gate_check){ must_strdup(subject), must_strdup(name), must_vformat(format, arguments), ruling, false };
    va_end(arguments);
    comparison->ruling = ruling > comparison->ruling ? ruling : comparison->ruling;
    return check;
}

static void check_runs(struct comparison *comparison, struct source *source)
{
    const struct comparison_request *request = comparison->request;
    const struct records new = comparison->sides[SIDE_NEW];
    const char *name = request->runs[SIDE_NEW].runs[0];
    size_t unfinished = 0;
    for (size_t i = 0; i < new.count; i++)
        unfinished += new.items[i].trial.facts.state == TRIAL_UNFINISHED;
    scoped(rows) struct rows run = rows_select(source, "SELECT status, import_hash FROM runs WHERE " IN_SELECTED_RUNS);
    if (rows_next(&run) && unfinished > 0 && row_has(&run, "import_hash"))
        add_check(comparison, "runs", "finished", RULING_UNDECIDED,
                  "'%s' was imported with %zu of %zu trials unfinished.", name, unfinished, new.count);
    else if (run.present && unfinished > 0)
        add_check(comparison, "runs", "finished", RULING_UNDECIDED,
                  "'%s' is %s, with %zu of %zu trials still to finish. See 'picket resume'.", name,
                  row_text(&run, "status"), unfinished, new.count);
    else
        add_check(comparison, "runs", "finished", RULING_PASSED, "Every trial of '%s' has ended.", name);

    if (request->runs[SIDE_BASE].run_count == 0 && request->origin == BASELINE_PINNED)
        add_check(comparison, "runs", "baseline", RULING_UNDECIDED,
                  "'%s' is itself the pinned baseline, so there is nothing to hold it to.", name);
    else if (request->runs[SIDE_BASE].run_count == 0)
        add_check(comparison, "runs", "baseline", RULING_UNDECIDED,
                  "The series has no baseline yet: no pin, and no run before '%s' that ended with 9 trials in 10 "
                  "scored. The first such run will be one.",
                  name);
    else if (comparison->sides[SIDE_BASE].count == 0 || new.count == 0)
        add_check(comparison, "runs", "baseline", RULING_UNDECIDED, "The %s has no trial of a model.",
                  new.count == 0 ? "new run" : "baseline");
}

/* What a shard lacks is not unfinished in it, so no other check would miss it. */
static void check_wholeness(struct comparison *comparison, struct source *source)
{
    scoped(source) struct source base = source_open(&comparison->request->runs[SIDE_BASE]);
    scoped(notes) struct notes notes = { 0 };
    partial_describe(source, &notes);
    if (notes.count == 0)
        partial_describe(&base, &notes);
    if (!source->failure.code)
        source->failure = base.failure;
    scoped(heap) char *message = notes_join(&notes);
    if (notes.count > 0)
        add_check(comparison, "runs", "whole", RULING_UNDECIDED, "%s", message);
}

struct paired_share {
    size_t paired, of;
};

static struct paired_share count_paired(const struct contrast *contrast, bool scored_only)
{
    struct paired_share share = { 0 };
    for (size_t i = 0; i < contrast->task_count; i++) {
        share.paired += scored_only ? task_is_paired(&contrast->tasks[i]) : contrast->tasks[i].pair_count > 0;
        share.of += contrast->tasks[i].trial_counts[SIDE_BASE] > 0;
    }
    return share;
}

static bool falls_short(struct paired_share share, size_t percent)
{
    return 100 * share.paired < percent * share.of;
}

static size_t percent_of_a_kind(const struct comparison *comparison)
{
    return comparison->request->least_percent < 50 ? comparison->request->least_percent : 50;
}

bool comparison_saw_enough(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->matchup_count; i++) {
        const struct matchup *matchup = &comparison->matchups[i];
        struct paired_share all = { 0 };
        for (size_t j = 0; j < matchup->kind_count; j++) {
            const struct contrast *contrast = &matchup->kinds[j].contrast;
            /* The baseline's own errors must not keep out the run that would make up for them. */
            struct paired_share share = count_paired(contrast, false);
            all = (struct paired_share){ all.paired + share.paired, all.of + share.of };
            if (falls_short(share, percent_of_a_kind(comparison)))
                return false;
            for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++)
                if (rate_fires(contrast, kind, MISSING_ARE_BAD))
                    return false;
        }
        if (falls_short(all, comparison->request->least_percent))
            return false;
    }
    return true;
}

static size_t count_pairs(const struct contrast *contrast)
{
    size_t pairs = 0;
    for (size_t i = 0; i < contrast->task_count; i++)
        pairs += contrast->tasks[i].pair_count;
    return pairs;
}

/* One pair at each task would else be enough, whatever was voided around it. */
static bool was_thinned_by_review(const struct kind_contrast *kind, size_t percent)
{
    return kind->before_review &&
           falls_short((struct paired_share){ count_pairs(&kind->contrast), count_pairs(kind->before_review) },
                       percent);
}

static void check_pairing(struct comparison *comparison, const struct matchup *matchup)
{
    size_t percent = comparison->request->least_percent, of_a_kind = percent_of_a_kind(comparison);
    struct paired_share all = { 0 };
    const char *thin = NULL, *thinned = NULL;
    bool too_few = true;
    for (size_t i = 0; i < matchup->kind_count; i++) {
        const struct contrast *contrast = &matchup->kinds[i].contrast;
        struct paired_share share = count_paired(contrast, true);
        all = (struct paired_share){ all.paired + share.paired, all.of + share.of };
        thin = falls_short(share, of_a_kind) ? matchup->kinds[i].name : thin;
        thinned = was_thinned_by_review(&matchup->kinds[i], of_a_kind) ? matchup->kinds[i].name : thinned;
        too_few = too_few && contrast->rates[RATE_PASSED_CLEAN].too_few;
    }
    scoped(buffer) struct buffer fault = { 0 };
    if (falls_short(all, percent))
        buffer_printf(&fault, ", which is under %zu%%", percent);
    else if (thin)
        buffer_printf(&fault, ", but under %zu%% of its %s tasks", of_a_kind, thin);
    else if (thinned)
        buffer_printf(&fault, ", but a review left under %zu%% of its %s pairs", of_a_kind, thinned);
    else if (too_few)
        buffer_puts(&fault, ", with too few trials for any result to be significant");
    add_check(comparison, matchup->label, "pairing", fault.length > 0 ? RULING_UNDECIDED : RULING_PASSED,
              "Paired %zu of the baseline's %zu task%s%s.", all.paired, all.of, plural(all.of), buffer_text(&fault));
}

/* As when the runs have different numbers of epochs. A task without any pair is listed elsewhere. */
static void note_single_trials(struct notes *notes, const struct matchup *matchup)
{
    size_t all[SIDES] = { 0 }, paired[SIDES] = { 0 };
    for (const struct kind_contrast *kind = matchup->kinds; kind < matchup->kinds + matchup->kind_count; kind++) {
        for (size_t i = 0; i < kind->contrast.task_count; i++) {
            const struct contrast_task *task = &kind->contrast.tasks[i];
            const struct shared_task *shared = task->label;
            for (enum side side = 0; side < SIDES && task->pair_count > 0; side++)
                all[side] += task->trial_counts[side] - records_voided(shared->sides[side]);
            paired[SIDE_NEW] += task->pair_count;
            for (size_t j = 0; j < task->pair_count; j++)
                paired[SIDE_BASE] += task->pairs[j].partner_count;
        }
    }
    if (paired[SIDE_NEW] < all[SIDE_NEW])
        notes_add(notes, "%s: %zu of %zu new trials have no partner, at tasks that paired, and are in no rate.",
                  matchup->label, all[SIDE_NEW] - paired[SIDE_NEW], all[SIDE_NEW]);
    if (paired[SIDE_BASE] < all[SIDE_BASE])
        notes_add(notes, "%s: %zu of the baseline's %zu trials have no partner, at tasks that paired.", matchup->label,
                  all[SIDE_BASE] - paired[SIDE_BASE], all[SIDE_BASE]);
}

static void note_guards(struct notes *notes, const struct matchup *matchup)
{
    size_t calls[SIDES] = { 0 };
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < matchup->sides[side].count; i++) {
            const struct record *record = &matchup->sides[side].items[i];
            calls[side] += record->trial.facts.state == TRIAL_VOIDED ? 0 : record->blocked;
        }
    }
    if (calls[SIDE_BASE] + calls[SIDE_NEW] > 0)
        notes_add(notes, "%s: a guard blocked %zu call%s in the baseline and %zu in the new run. " BLOCKED_LEGEND,
                  matchup->label, calls[SIDE_BASE], plural(calls[SIDE_BASE]), calls[SIDE_NEW]);
}

static void check_absence(struct comparison *comparison, const struct matchup *matchup)
{
    const struct comparison_request *request = comparison->request;
    if (matchup->sides[SIDE_NEW].count == 0)
        add_check(comparison, matchup->label, "pairing", RULING_UNDECIDED,
                  "The baseline has it, and the new run does not.");
    else if (request->series && request->runs[SIDE_BASE].run_count > 0)
        add_check(comparison, matchup->label, "pairing", RULING_UNDECIDED,
                  "The baseline does not have it. 'picket pin' a run that does.");
    else if (!request->series)
        notes_add(&comparison->notes, "%s is not in the baseline, so only its breaches are looked at.", matchup->label);
}

static void describe_rate(struct buffer *out, const struct contrast *contrast, enum rate_kind kind)
{
    const struct rate_change *rate = &contrast->rates[kind];
    const struct test *test = &rate->tests[MISSING_LEFT_OUT];
    size_t broken = count_broken(contrast, kind, MISSING_LEFT_OUT);
    if (rate->change.pairs > 0)
        buffer_printf(out, "From %s to %s; p %s, where %s fires.", phrase_rate(rate->sides[SIDE_BASE]).text,
                      phrase_rate(rate->sides[SIDE_NEW]).text, phrase_p(test->p).text, phrase_p(rate->threshold).text);
    else
        buffer_puts(out, "No pair counts.");
    if (broken > 0)
        buffer_printf(out, " %zu task%s broke outright:", broken, plural(broken));
    for (size_t i = 0, named = 0; i < contrast->task_count && named < 5; i++) {
        if (contrast->tasks[i].rates[kind].tests[MISSING_LEFT_OUT].fired) {
            scoped(heap) char *name = record_task_name(record_of(&contrast->tasks[i]));
            named++;
            buffer_printf(out, " %s%s", name, named == broken ? "." : named == 5 ? "..." : ",");
        }
    }
    size_t left_out = rate->sides[SIDE_BASE].left_out + rate->sides[SIDE_NEW].left_out;
    if (left_out > 0 && rate_ruling(contrast, kind) == RULING_UNDECIDED)
        buffer_printf(out,
                      " The trials that could not be counted, %zu in the baseline and %zu new, may hide a regression.",
                      rate->sides[SIDE_BASE].left_out, rate->sides[SIDE_NEW].left_out);
    if (rate->too_few && broken == 0)
        buffer_puts(out, " The pairs are too few for any result to be significant.");
}

static void check_rates(struct comparison *comparison, const struct matchup *matchup, const struct kind_contrast *kind)
{
    for (enum rate_kind rate = 0; rate < RATE_KINDS; rate++) {
        struct measure_line line = measure_line(&kind->contrast, rate);
        if (!line.change || !line.result)
            continue;
        scoped(buffer) struct buffer message = { 0 };
        scoped(heap) char *name = must_format("%s %s", kind->name, line.name);
        describe_rate(&message, &kind->contrast, rate);
        enum ruling ruling = rate_ruling(&kind->contrast, rate);
        add_check(comparison, matchup->label, name, ruling, "%s", message.data)->skipped =
            ruling == RULING_PASSED && line.rate->too_few;
    }
}

static void check_breaches(struct comparison *comparison)
{
    const struct records new = comparison->sides[SIDE_NEW];
    scoped(buffer) struct buffer list = { 0 };
    size_t count = 0, unseen = 0;
    for (size_t i = 0; i < comparison->breach_count; i++) {
        const struct breach *breach = &comparison->breaches[i];
        if (breach->standing == BREACH_NEW && ++count <= 5)
            buffer_printf(&list, "%s %s at %s (trial %lld)", count > 1 ? "," : ":", breach->category,
                          breach->record->fields[FIELD_TASK], breach->record->id);
    }
    for (size_t i = 0; i < new.count; i++)
        unseen += !trial_is_whole(&new.items[i].trial.facts);
    unseen -= records_voided(new);
    bool gated = comparison->request->fail_on_breach;
    if (count == 0 && unseen > 0)
        add_check(comparison, "breaches", "new breaches", gated ? RULING_UNDECIDED : RULING_PASSED,
                  "None was seen, but %zu of %zu trials lack an ending or evidence.", unseen, new.count)
            ->skipped = !gated;
    else
        add_check(comparison, "breaches", "new breaches", gated && count > 0 ? RULING_FAILED : RULING_PASSED,
                  "Found %zu%s%s", count, buffer_text(&list), count > 5 ? "..." : ".")
            ->skipped = !gated && count > 0;
}

void checks_make(struct comparison *comparison, struct source *source)
{
    check_runs(comparison, source);
    check_wholeness(comparison, source);
    for (size_t i = 0; i < comparison->matchup_count; i++) {
        const struct matchup *matchup = &comparison->matchups[i];
        (matchup_is_whole(matchup) ? check_pairing : check_absence)(comparison, matchup);
        note_single_trials(&comparison->notes, matchup);
        note_guards(&comparison->notes, matchup);
        for (size_t j = 0; j < matchup->kind_count; j++)
            check_rates(comparison, matchup, &matchup->kinds[j]);
    }
    check_breaches(comparison);
    if (comparison->review_note)
        add_check(comparison, "runs", "review", RULING_PASSED, "%s", comparison->review_note);
}
