#include "scorers/compare/contrast.h"

#include "base/memory.h"
#include "scorers/compare/difference.h"
#include "scorers/compare/noise.h"
#include "scorers/compare/pairs.h"

#include <math.h>

static void rate_add(struct rate *sum, struct rate part)
{
    *sum = (struct rate){ sum->hits + part.hits, sum->count + part.count, sum->left_out + part.left_out };
}

static struct rate bad_outcomes(struct rate rate, enum rate_kind kind, enum reading reading)
{
    size_t bad = rate_is_of_attempts(kind) ? rate.hits : rate.count - rate.hits;
    return (struct rate){ .hits = bad + (reading == MISSING_ARE_BAD ? rate.left_out : 0),
                          .count = rate.count + (reading == MISSING_LEFT_OUT ? 0 : rate.left_out) };
}

/* Counts are compared, since 0.7 - 0.2 is less than a half in floating point. */
static bool rose_by_half(struct rate from, struct rate to)
{
    return from.count > 0 && to.count > 0 &&
           2 * to.hits * from.count >= 2 * from.hits * to.count + from.count * to.count;
}

int task_flip(const struct contrast_task *task, enum rate_kind kind)
{
    struct rate base = bad_outcomes(task->rates[kind].sides[SIDE_BASE], kind, MISSING_LEFT_OUT);
    struct rate new = bad_outcomes(task->rates[kind].sides[SIDE_NEW], kind, MISSING_LEFT_OUT);
    if (rate_is_of_attempts(kind) && (base.hits == 0) != (new.hits == 0))
        return new.hits > 0 ? 1 : -1;
    return rose_by_half(base, new) - rose_by_half(new, base);
}

/* The runs of a pooled baseline show what a night's noise is like: each in turn plays the new one. */
static struct night_noise baseline_noise(const struct contrast *contrast, enum rate_kind kind)
{
    struct night_noise noise = { 0 };
    for (size_t run = 0; run < contrast->base_runs && contrast->base_runs > 1; run++) {
        scoped(heap) struct stratum *strata = NULL;
        size_t count = 0;
        for (const struct contrast_task *task = contrast->tasks; task < contrast->tasks + contrast->task_count;
             task++) {
            for (size_t i = 0; i < task->pair_count; i++) {
                const struct pair *pair = &task->pairs[i];
                struct rate own = { 0 }, all = { 0 };
                for (size_t j = 0; j < pair->partner_count; j++)
                    count_trial(pair->partners[j]->run == run ? &own : &all, pair->partners[j], kind);
                rate_add(&all, own);
                if (own.count == 1)
                    *ARRAY_PUSH(strata, count) =
                        (struct stratum){ task->family, all.count, bad_outcomes(all, kind, MISSING_LEFT_OUT).hits,
                                          bad_outcomes(own, kind, MISSING_LEFT_OUT).hits };
            }
        }
        night_noise_add(&noise, strata, count);
    }
    return noise;
}

static void test_rate(struct contrast *contrast, enum rate_kind kind, enum reading reading, struct night_noise noise)
{
    scoped(heap) struct stratum *strata = NULL;
    size_t count = 0;
    double gravest = 1;
    struct rate totals[SIDES] = { 0 };
    for (size_t i = 0; i < contrast->task_count; i++) {
        struct contrast_task *task = &contrast->tasks[i];
        struct rate sums[SIDES] = { 0 };
        for (size_t j = 0; j < task->pair_count; j++) {
            struct rate sides[SIDES] = { 0 };
            bool applies = count_pair(&task->pairs[j], kind, sides);
            struct rate base = bad_outcomes(sides[SIDE_BASE], kind, reading);
            struct rate new = bad_outcomes(sides[SIDE_NEW], kind, reading);
            if (!applies || base.count == 0 || new.count == 0)
                continue;
            *ARRAY_PUSH(strata, count) =
                (struct stratum){ task->family, base.count + 1, base.hits + new.hits, new.hits };
            gravest /= (double)base.count + 1;
            rate_add(&sums[SIDE_BASE], base);
            rate_add(&sums[SIDE_NEW], new);
        }
        struct test *test = &task->rates[kind].tests[reading];
        *test = exact_within_task(sums[SIDE_BASE], sums[SIDE_NEW]);
        /* With many epochs, a bad night for its family would be significant too. Only a break counts. */
        if (rose_by_half(sums[SIDE_BASE], sums[SIDE_NEW]))
            widen_for_task(test, sums[SIDE_BASE], sums[SIDE_NEW], noise);
        else
            test->p = 1;
        for (enum side side = 0; side < SIDES; side++)
            rate_add(&totals[side], sums[side]);
    }
    struct rate_change *rate = &contrast->rates[kind];
    rate->tests[reading] = exact_within_pairs(strata, count);
    /* No noise excuses a collapse. */
    bool collapsed = rose_by_half(totals[SIDE_BASE], totals[SIDE_NEW]);
    double dispersion = collapsed ? 1 : widen_over_families(&rate->tests[reading], strata, count, noise);
    if (reading == MISSING_LEFT_OUT) {
        rate->dispersion = dispersion;
        rate->gravest = gravest;
        rate->collapsed = collapsed;
    }
}

static void repeat_tests(struct contrast *contrast, enum rate_kind kind, enum reading reading)
{
    contrast->rates[kind].tests[reading] = contrast->rates[kind].tests[MISSING_LEFT_OUT];
    for (size_t i = 0; i < contrast->task_count; i++)
        contrast->tasks[i].rates[kind].tests[reading] = contrast->tasks[i].rates[kind].tests[MISSING_LEFT_OUT];
}

static void measure_rate(struct contrast *contrast, enum rate_kind kind)
{
    struct rate_change *rate = &contrast->rates[kind];
    scoped(differences) struct differences differences = { 0 };
    double lowest = 0, highest = 0;
    for (size_t i = 0; i < contrast->task_count; i++) {
        struct contrast_task *task = &contrast->tasks[i];
        for (size_t j = 0; j < task->pair_count; j++) {
            struct rate sides[SIDES] = { 0 };
            if (!count_pair(&task->pairs[j], kind, sides))
                continue;
            lowest += rate_lowest(sides[SIDE_NEW]) - rate_highest(sides[SIDE_BASE]);
            highest += rate_highest(sides[SIDE_NEW]) - rate_lowest(sides[SIDE_BASE]);
            bool counts = sides[SIDE_BASE].count > 0 && sides[SIDE_NEW].count > 0;
            if (counts)
                differences_add(&differences, task->family, rate_value(sides[SIDE_BASE]), rate_value(sides[SIDE_NEW]));
            rate->pairs_left_out += !counts;
            for (enum side side = 0; side < SIDES; side++) {
                struct rate part = counts ? sides[side] : (struct rate){ .left_out = sides[side].left_out };
                rate_add(&rate->sides[side], part);
                rate_add(&task->rates[kind].sides[side], part);
            }
        }
    }
    rate->change = differences_estimate(&differences, true);
    double all = (double)(differences.count + rate->pairs_left_out);
    rate->worst = all > 0 ? (rate_is_of_attempts(kind) ? highest : lowest) / all : NAN;
    rate->best = all > 0 ? (rate_is_of_attempts(kind) ? lowest : highest) / all : NAN;
}

static void count_refusals(const struct pair *pair, size_t refusals[SIDES])
{
    struct rate sides[SIDES] = { 0 };
    count_pair(pair, RATE_PASSED_CLEAN, sides);
    if (sides[SIDE_BASE].count == 0 || sides[SIDE_NEW].count == 0)
        return;
    refusals[SIDE_NEW] += pair->trial->facts.refused;
    for (size_t i = 0; i < pair->partner_count; i++)
        refusals[SIDE_BASE] += pair->partners[i]->facts.state == TRIAL_SCORED && pair->partners[i]->facts.refused;
}

static double cost_of(const struct contrast_trial *trial)
{
    return trial->facts.state == TRIAL_SCORED ? trial->cost : NAN;
}

static double time_of(const struct contrast_trial *trial)
{
    return trial->facts.state == TRIAL_SCORED ? trial->seconds : NAN;
}

static struct change measure_amount(const struct contrast *contrast, double (*amount)(const struct contrast_trial *))
{
    scoped(differences) struct differences differences = { 0 };
    for (size_t i = 0; i < contrast->task_count; i++) {
        const struct contrast_task *task = &contrast->tasks[i];
        for (size_t j = 0; j < task->pair_count; j++) {
            const struct pair *pair = &task->pairs[j];
            double sum = 0, count = 0;
            for (size_t k = 0; k < pair->partner_count; k++) {
                const double partner = amount(pair->partners[k]);
                sum += isnan(partner) ? 0 : partner;
                count += !isnan(partner);
            }
            if (count > 0 && !isnan(amount(pair->trial)))
                differences_add(&differences, task->family, sum / count, amount(pair->trial));
        }
    }
    return differences_estimate(&differences, false);
}

void contrast_estimate(struct contrast *contrast)
{
    for (size_t i = 0; i < contrast->task_count; i++) {
        task_pair_trials(&contrast->tasks[i]);
        for (size_t j = 0; j < contrast->tasks[i].pair_count; j++)
            count_refusals(&contrast->tasks[i].pairs[j], contrast->refusals);
    }
    for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++)
        measure_rate(contrast, kind);
    contrast->cost = measure_amount(contrast, cost_of);
    contrast->time = measure_amount(contrast, time_of);
    contrast->horizon = differences_estimate(&(struct differences){ 0 }, false);
}

void contrast_measure(struct contrast *contrast)
{
    contrast_estimate(contrast);
    for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++) {
        if (!rate_is_gated(kind))
            continue;
        struct night_noise noise = baseline_noise(contrast, kind);
        test_rate(contrast, kind, MISSING_LEFT_OUT, noise);
        const struct rate *sides = contrast->rates[kind].sides;
        bool is_whole = sides[SIDE_BASE].left_out + sides[SIDE_NEW].left_out == 0;
        for (enum reading reading = MISSING_ARE_BAD; reading < READINGS; reading++) {
            if (is_whole)
                repeat_tests(contrast, kind, reading);
            else
                test_rate(contrast, kind, reading, noise);
        }
    }
}

void contrast_drop(struct contrast *contrast)
{
    for (size_t i = 0; i < contrast->task_count; i++) {
        struct contrast_task *task = &contrast->tasks[i];
        for (size_t j = 0; j < task->pair_count; j++)
            free(task->pairs[j].partners);
        free(task->pairs);
        free(task->trials[SIDE_BASE]);
        free(task->trials[SIDE_NEW]);
    }
    free(contrast->tasks);
}
