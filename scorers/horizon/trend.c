#include "scorers/horizon/trend.h"

#include "scorers/horizon/curve.h"
#include "scorers/stats/quantile.h"

#include <math.h>
#include <string.h>

/* Horizons that differ by less than this share are equal, but for rounding. */
#define ROUNDING 1e-9

static int compare_models(const void *left, const void *right)
{
    const struct trend_model *a = left, *b = right;
    return a->day != b->day ? a->day - b->day : strcmp(a->name, b->name);
}

/* Where a horizon lies, as far as the trials say. */
struct range {
    double least, most;
};

static struct range range_of(const struct horizon *horizon, size_t level)
{
    const struct curve *curve = &horizon->curve;
    double minutes = curve->shape == CURVE_FALLING      ? curve_solve(curve, horizon->levels[level].rate)
                     : curve->shape == CURVE_ALL_PASSED ? INFINITY
                     : curve->shape == CURVE_ALL_FAILED ? 0
                                                        : NAN;
    if (curve->shape == CURVE_SEPARATED)
        return (struct range){ curve->longest_pass, curve->shortest_failure };
    if (isnan(minutes))
        return (struct range){ 0, INFINITY };
    if (minutes > curve->longest)
        return (struct range){ curve->longest, INFINITY };
    return minutes < curve->shortest ? (struct range){ 0, curve->shortest } : (struct range){ minutes, minutes };
}

/* Of one day's models only the best can lead, and one that equals the best so far leads too. */
static void find_standings(struct trend_model *models, size_t count, size_t level)
{
    double best = 0;
    for (size_t i = 0, seen = 0; i < count; i++) {
        for (; seen < count && models[seen].day <= models[i].day; seen++)
            best = fmax(best, range_of(models[seen].horizon, level).least);
        if (range_of(models[i].horizon, level).most < best * (1 - ROUNDING))
            models[i].standing = STANDING_BEHIND;
        else
            models[i].standing = isnan(models[i].horizon->levels[level].minutes) ? STANDING_UNKNOWN : STANDING_FRONTIER;
    }
}

/* Running sums for least squares. */
struct line {
    size_t count;
    double mean_x, mean_y, xx, xy;
};

static void line_add(struct line *line, double x, double y)
{
    double gap = x - line->mean_x;
    line->count++;
    line->mean_x += gap / (double)line->count;
    line->mean_y += (y - line->mean_y) / (double)line->count;
    line->xx += gap * (x - line->mean_x);
    line->xy += gap * (y - line->mean_y);
}

#define ALL_TRIALS SIZE_MAX

/* log2 of the frontier's horizons against the day, in one resample or in ALL_TRIALS. */
static struct line fit_frontier(const struct trend_model *models, size_t count, size_t level, size_t resample)
{
    struct line line = { 0 };
    for (const struct trend_model *model = models; model < models + count; model++) {
        if (model->standing != STANDING_FRONTIER)
            continue;
        const struct horizon_level *found = &model->horizon->levels[level];
        double minutes = resample == ALL_TRIALS ? found->minutes : found->resampled[resample];
        if (isnormal(minutes))
            line_add(&line, model->day, log2(minutes));
    }
    return line;
}

/* The quantiles are of the slopes, so that resamples with no growth open the interval instead of dropping out. */
static void find_interval(struct trend *trend, const struct trend_model *models, size_t count, size_t level)
{
    size_t resamples = models[0].horizon->resamples, kept = 0, partial = 0;
    scoped(heap) double *slopes = must_calloc(resamples, sizeof *slopes);
    for (size_t i = 0; i < resamples; i++) {
        struct line line = fit_frontier(models, count, level, i);
        partial += line.count < trend->frontier;
        if (line.xx > 0)
            slopes[kept++] = line.xy / line.xx;
    }
    double slowest = quantile(slopes, kept, 0.025), fastest = quantile(slopes, kept, 0.975);
    trend->low = fastest > 0 ? 1 / fastest : NAN;
    trend->high = slowest > 0 ? 1 / slowest : NAN;
    if (slowest <= 0)
        notes_add(&trend->notes, "The interval has no upper end: the trials allow a flat or falling trend.");
    if (partial * 40 > resamples)
        notes_add(&trend->notes,
                  "The interval may be too narrow: in %zu of %zu resamples, a frontier model had no figure.", partial,
                  resamples);
}

static bool have_same_tasks(const struct horizon *left, const struct horizon *right)
{
    size_t shared = 0;
    for (const struct horizon_task *task = left->tasks; task < left->tasks + left->task_count; task++) {
        const struct horizon_task *twin =
            bsearch(task, right->tasks, right->task_count, sizeof *task, horizon_task_compare);
        shared += twin && horizon_task_is_fitted(twin) && horizon_task_is_fitted(task);
    }
    return shared == left->fitted_tasks && shared == right->fitted_tasks;
}

static void note_frontier(struct trend *trend, const struct trend_model *models, size_t count)
{
    const struct trend_model *last = NULL;
    bool same_tasks = true;
    for (const struct trend_model *model = models; model < models + count; model++) {
        if (model->standing != STANDING_FRONTIER)
            continue;
        same_tasks = same_tasks && (!last || have_same_tasks(last->horizon, model->horizon));
        last = model;
        if (model->horizon->doubtful)
            notes_add(&trend->notes, "Errors or limits may have moved the horizon of %s far.", model->name);
        trend->doubtful = trend->doubtful || model->horizon->doubtful;
    }
    if (trend->frontier == 2)
        notes_add(&trend->notes, "The trend rests on only two models.");
    if (!same_tasks)
        notes_add(&trend->notes, "The frontier models were not all fitted to the same tasks.");
}

static void note_unknown(struct trend *trend, const struct trend_model *model, size_t level)
{
    const struct curve *curve = &model->horizon->curve;
    struct range range = range_of(model->horizon, level);
    const char *name = model->horizon->levels[level].name;
    trend->doubtful = true;
    if (range.least > 0 && isinf(range.most))
        notes_add(&trend->notes, "Left out, though it may lead: %s, whose %s lies beyond the longest task, %s.",
                  model->name, name, units_duration(60 * curve->longest).text);
    else if (range.least == 0 && isfinite(range.most))
        notes_add(&trend->notes, "Left out, though it may lead: %s, whose %s lies below the shortest task, %s.",
                  model->name, name, units_duration(60 * curve->shortest).text);
    else
        notes_add(&trend->notes, "Left out, though it may lead: %s, which has no %s. 'picket horizon' says why.",
                  model->name, name);
}

static void explain_no_growth(struct trend *trend, const struct trend_model *models, size_t count, size_t level)
{
    const struct trend_model *first = models;
    while (first < models + count && first->standing != STANDING_FRONTIER)
        first++;
    bool later = false, unknown = false;
    for (const struct trend_model *model = first; model < models + count; model++) {
        later = later || (model->day > first->day && model->standing != STANDING_UNKNOWN);
        unknown = unknown || model->standing == STANDING_UNKNOWN;
    }
    if (later && !unknown)
        notes_add(&trend->notes, "No doubling time: the trend is flat or falling. No model after %s has a longer %s.",
                  first->name, first->horizon->levels[level].name);
    else
        notes_add(&trend->notes,
                  "No doubling time: too few frontier models (%zu). It takes two, with different dates and horizons.",
                  trend->frontier);
}

struct trend trend_fit(struct trend_model *models, size_t count, size_t level)
{
    if (count > 0)
        qsort(models, count, sizeof *models, compare_models);
    find_standings(models, count, level);
    struct line line = fit_frontier(models, count, level, ALL_TRIALS);
    struct trend trend = { NAN, NAN, NAN, line.mean_x, exp2(line.mean_y), .frontier = line.count };
    /* It must rise by more than rounding over the spread of the days. */
    if (count > 0 && line.xx > 0 && line.xy / sqrt(line.xx) > 10 * ROUNDING) {
        trend.days = line.xx / line.xy;
        find_interval(&trend, models, count, level);
        note_frontier(&trend, models, count);
    } else
        explain_no_growth(&trend, models, count, level);
    for (size_t i = 0; i < count; i++)
        if (models[i].standing == STANDING_UNKNOWN)
            note_unknown(&trend, &models[i], level);
    trend.doubtful = trend.doubtful && !isnan(trend.days);
    return trend;
}
