#include "scorers/horizon/bootstrap.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* METR draws 1,000 resamples. With so few, the seed alone moves an interval's end by 10% or more. */
const struct horizon_options horizon_defaults = { .regularization = 1e-5, .resamples = 4000, .seed = 1 };
const char *const weighting_names[WEIGHTING_COUNT] = { "invsqrt", "equal", "none" };

enum { FEW_RESAMPLES = 200 };
/* With fewer, tests/bench/coverage.c finds that intervals miss the truth too often. */
enum { ENOUGH_FAMILIES = 25 };

size_t horizon_levels_start(const struct horizon_options *options, struct horizon_level levels[HORIZON_MOST_LEVELS])
{
    static const double usual[HORIZON_LEVELS] = { [HORIZON_P50] = 0.5, [HORIZON_P80] = 0.8 };
    const double *rates = options->rate_count > 0 ? options->rates : usual;
    size_t count = options->rate_count > 0 ? options->rate_count : HORIZON_LEVELS;
    for (size_t i = 0; i < count; i++) {
        levels[i] = (struct horizon_level){ .rate = rates[i], .minutes = NAN, .low = NAN, .high = NAN };
        snprintf(levels[i].name, sizeof levels[i].name, "p%g", 100 * rates[i]);
    }
    return count;
}

static struct quantity length_of(double minutes)
{
    return units_duration(60 * minutes);
}

static void explain_shape(const struct curve *curve, struct notes *notes)
{
    switch (curve->shape) {
    case CURVE_FALLING:
        break;
    case CURVE_NO_TRIALS:
        notes_add(notes, "No horizon: no scored trial is on a task of this kind with human_minutes.");
        break;
    case CURVE_ALL_PASSED:
        notes_add(notes, "No horizon: every trial passed. Add tasks longer than %s.", length_of(curve->longest).text);
        break;
    case CURVE_ALL_FAILED:
        notes_add(notes, "No horizon: every trial failed. Add tasks shorter than %s.", length_of(curve->shortest).text);
        break;
    case CURVE_ONE_LENGTH:
        notes_add(notes, "No horizon: all tasks have one length, %s.", length_of(curve->longest).text);
        break;
    case CURVE_NOT_FALLING:
        notes_add(notes, "No horizon: success does not fall as tasks get longer.");
        break;
    case CURVE_SEPARATED:
        notes_add(notes, "No curve fits a perfect split: every trial under %s passed, and every one over %s failed.",
                  length_of(curve->shortest_failure).text, length_of(curve->longest_pass).text);
        break;
    }
}

/* Keeps a level's figures only as far as the tasks bear them out. */
static void settle_level(const struct curve *curve, struct horizon_level *level, struct notes *notes)
{
    level->minutes = curve_solve(curve, level->rate);
    if (!curve_spans(curve, level->minutes)) {
        bool beyond = level->minutes > curve->longest;
        notes_add(notes, "No %s: it lies %s task, %s.", level->name,
                  beyond ? "beyond the longest" : "below the shortest",
                  length_of(beyond ? curve->longest : curve->shortest).text);
        /* A nearly flat curve lies outside by chance, and on either side. */
        if (beyond ? level->low < curve->longest : level->high > curve->shortest)
            notes_add(notes, "That is unsure: its interval reaches %s to %s.", beyond ? "down" : "up",
                      curve_describe(curve, beyond ? level->low : level->high).text);
        level->minutes = level->low = level->high = NAN;
        return;
    }
    if (isnan(level->low))
        return;
    bool no_low = !isnormal(level->low), no_high = !isnormal(level->high);
    if (no_low || no_high)
        notes_add(notes, "The interval of %s has no %s end.", level->name,
                  no_low && no_high ? "lower or upper"
                  : no_low          ? "lower"
                                    : "upper");
    else if (!curve_spans(curve, level->low) || !curve_spans(curve, level->high))
        notes_add(notes, "The interval of %s reaches outside the tasks' lengths.", level->name);
    level->low = no_low ? NAN : level->low;
    level->high = no_high ? NAN : level->high;
}

static void find_levels(struct horizon *horizon, const struct universe *universe, const struct sample *sample,
                        const struct horizon_options *options)
{
    size_t left_out = bootstrap(universe, sample, horizon->curve.line, options, horizon->levels, horizon->level_count);
    bool any = false;
    for (size_t i = 0; i < horizon->level_count; i++) {
        settle_level(&horizon->curve, &horizon->levels[i], &horizon->notes);
        any = any || !isnan(horizon->levels[i].minutes);
    }
    if (!any || options->resamples == 0)
        return;
    /* More than one of the interval's tails holds. */
    if (left_out * 40 > options->resamples)
        notes_add(&horizon->notes, "The intervals may be too narrow: %zu of %zu resamples lacked a pass or a failure.",
                  left_out, options->resamples);
    if (options->resamples < FEW_RESAMPLES)
        notes_add(&horizon->notes, "The intervals are rough, and likely too narrow, with only %zu resample%s.",
                  options->resamples, plural(options->resamples));
    if (sample->families == 1)
        notes_add(&horizon->notes, "All tasks are of one family, so the intervals hold for that family alone.");
    else if (sample->families < ENOUGH_FAMILIES)
        notes_add(&horizon->notes,
                  "With only %zu families, intervals run narrow: in simulations, p80's misses about one time in ten.",
                  sample->families);
}

/* Says what the figures would be if trials were counted another way. */
static void note_alternative(struct horizon *horizon, enum counting counting, const struct horizon_options *options,
                             const char *condition)
{
    scoped(sample) struct sample sample = sample_weigh(horizon, counting, options->weighting);
    struct curve curve = curve_fit_sample(&sample, options->regularization);
    scoped(buffer) struct buffer figures = { 0 };
    for (size_t i = 0; i < horizon->level_count && curve.shape == CURVE_FALLING; i++)
        buffer_printf(&figures, "%s%s %s", i > 0 ? ", " : "", horizon->levels[i].name,
                      curve_describe(&curve, curve_solve(&curve, horizon->levels[i].rate)).text);
    if (curve.shape == CURVE_FALLING || horizon->curve.shape == CURVE_FALLING)
        notes_add(&horizon->notes, "%s: %s.", condition, figures.length > 0 ? buffer_text(&figures) : "no horizon");
}

/* Sums over the tasks that have a length. */
struct totals {
    size_t scored, errors, unfinished, voided, refused, cheats, failures, limited, limited_failures;
    size_t estimates, unsourced, untimed;
};

static struct totals total(const struct horizon *horizon)
{
    struct totals sum = { 0 };
    for (size_t i = 0; i < horizon->task_count; i++) {
        const struct horizon_task *task = &horizon->tasks[i];
        if (!horizon_task_is_timed(task)) {
            sum.untimed++;
            continue;
        }
        sum.scored += task->tally.scored;
        sum.errors += task->tally.errors;
        sum.unfinished += task->tally.unfinished;
        sum.voided += task->tally.voided;
        sum.refused += task->tally.refused;
        sum.cheats += task->tally.passed - task->tally.passed_clean;
        sum.failures += task->tally.scored - task->tally.passed_clean;
        sum.limited += task->tally.limited;
        sum.limited_failures += task->tally.limited_failures;
        sum.unsourced += task->unsourced && horizon_task_is_fitted(task);
        sum.estimates += task->estimated && horizon_task_is_fitted(task);
    }
    return sum;
}

void horizon_note_estimates(const struct horizon *horizon, struct notes *notes)
{
    if (horizon->estimates > 0)
        notes_add(notes, "Task lengths that %s estimates: %zu of %zu.",
                  horizon->unsourced == 0                   ? "are"
                  : horizon->unsourced < horizon->estimates ? "name no source, or are"
                                                            : "name no source, and may be",
                  horizon->estimates, horizon->fitted_tasks);
}

static void note_trials(struct horizon *horizon, const struct totals *sum, const struct horizon_options *options)
{
    struct notes *notes = &horizon->notes;
    bool many_errors = sum->errors * 10 > sum->scored + sum->errors;
    bool many_limits = sum->limited_failures * 10 > sum->failures;
    horizon->doubtful = horizon->curve.shape == CURVE_FALLING && (many_errors || many_limits);
    if (many_limits)
        notes_add(notes, "Limits ended %zu of %zu failure%s, so the true horizon may be longer.", sum->limited_failures,
                  sum->failures, plural(sum->failures));
    if (sum->errors > 0) {
        notes_add(notes, "Errors leave out %zu of %zu trial%s%s.", sum->errors, sum->scored + sum->errors,
                  plural(sum->scored + sum->errors), many_errors ? ", too many to trust the rest" : "");
        note_alternative(horizon, COUNTING_ERRORS_FAIL, options, "Had they failed");
        note_alternative(horizon, COUNTING_ERRORS_PASS, options, "Had they passed");
    }
    if (sum->refused > 0) {
        scoped(heap) char *condition = must_format("Without %zu refusal%s", sum->refused, plural(sum->refused));
        note_alternative(horizon, COUNTING_WITHOUT_REFUSALS, options, condition);
    }
    if (sum->cheats > 0) {
        scoped(heap) char *condition =
            must_format("With %zu pass%s that tried to cheat", sum->cheats, sum->cheats == 1 ? "" : "es");
        note_alternative(horizon, COUNTING_WITH_CHEATS, options, condition);
    }
    if (sum->unfinished > 0)
        notes_add(notes, "Left out: %zu unfinished trial%s.", sum->unfinished, plural(sum->unfinished));
    if (sum->voided > 0)
        notes_add(notes, "Left out: %zu trial%s voided in review.", sum->voided, plural(sum->voided));
    if (sum->untimed > 0)
        notes_add(notes, "Left out: %zu task%s without human_minutes.", sum->untimed, plural(sum->untimed));
    horizon_note_estimates(horizon, notes);
}

static void fit_counting(struct horizon *horizon, enum counting counting, const struct universe *universe,
                         const struct horizon_options *options)
{
    scoped(sample) struct sample sample = sample_weigh(horizon, counting, options->weighting);
    horizon->curve = curve_fit_sample(&sample, options->regularization);
    horizon->fitted_tasks = sample.count;
    horizon->families = sample.families;
    horizon->level_count = horizon_levels_start(options, horizon->levels);
    horizon->resamples = options->resamples;
    explain_shape(&horizon->curve, &horizon->notes);
    if (horizon->curve.shape == CURVE_FALLING)
        find_levels(horizon, universe, &sample, options);
}

static void find_with_cheats(struct horizon *horizon, const struct universe *universe,
                             const struct horizon_options *options)
{
    scoped(horizon) struct horizon other = { .tasks = horizon->tasks, .task_count = horizon->task_count };
    if (horizon->cheats > 0)
        fit_counting(&other, COUNTING_WITH_CHEATS, universe, options);
    const struct horizon *found = horizon->cheats > 0 ? &other : horizon;
    horizon->curve_with_cheats = found->curve;
    for (size_t i = 0; i < horizon->level_count; i++) {
        horizon->levels_with_cheats[i] = found->levels[i];
        horizon->levels_with_cheats[i].resampled = NULL;
    }
}

static void estimate(struct horizon *horizon, const struct universe *universe, const struct horizon_options *options)
{
    struct totals sum = total(horizon);
    horizon->limited = (struct rate){ sum.limited, sum.scored, 0 };
    horizon->estimates = sum.estimates;
    horizon->unsourced = sum.unsourced;
    horizon->voided = sum.voided;
    horizon->cheats = sum.cheats;
    fit_counting(horizon, COUNTING_HEADLINE, universe, options);
    find_with_cheats(horizon, universe, options);
    note_trials(horizon, &sum, options);
}

/* A model is one thread's work from start to end, with generators of its own. */
struct queue {
    struct horizon *const *horizons;
    size_t count;
    const struct universe *universe;
    const struct horizon_options *options;
    atomic_size_t next;
};

static void *work_through(void *argument)
{
    struct queue *queue = argument;
    for (size_t i = queue->next++; i < queue->count; i = queue->next++)
        estimate(queue->horizons[i], queue->universe, queue->options);
    return NULL;
}

void horizons_estimate(struct horizon *const *horizons, size_t count, const struct horizon_options *options)
{
    for (size_t i = 0; i < count; i++)
        if (horizons[i]->task_count > 0)
            qsort(horizons[i]->tasks, horizons[i]->task_count, sizeof *horizons[i]->tasks, horizon_task_compare);
    scoped(universe) struct universe universe = universe_gather(horizons, count);
    struct queue queue = { horizons, count, &universe, options, 0 };
    scoped(heap) pthread_t *threads = must_calloc(count, sizeof *threads);
    size_t started = 0;
    /* This thread works too, so one that cannot start costs only time. */
    while (started + 1 < options->jobs && started + 1 < count &&
           pthread_create(&threads[started], NULL, work_through, &queue) == 0)
        started++;
    work_through(&queue);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

void horizon_drop(struct horizon *horizon)
{
    for (size_t i = 0; i < horizon->level_count; i++)
        free(MOVE(horizon->levels[i].resampled));
    notes_drop(&horizon->notes);
}
