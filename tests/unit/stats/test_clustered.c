#include "scorers/stats/beta.h"
#include "scorers/stats/clustered.h"
#include "scorers/stats/random.h"
#include "tests/support/test.h"

#include <math.h>

static void add_cluster(struct clustered_rate *rate, size_t hits, size_t count)
{
    size_t cluster = rate->clusters;
    for (size_t i = 0; i < count; i++)
        clustered_add(rate, cluster, i < hits);
}

/* Clusters of one size, which the hits fill one after another. */
static struct clustered_rate filled(size_t hits, size_t clusters, size_t size)
{
    struct clustered_rate rate = { 0 };
    for (size_t i = 0; i < clusters * size; i++)
        clustered_add(&rate, i / size, i < hits);
    return rate;
}

static void assert_near(double value, double wanted)
{
    if (!(fabs(value - wanted) < 1e-9))
        FAIL("%.12g should be %.12g", value, wanted);
}

static void assert_interval(struct clustered_rate rate, double low, double high)
{
    assert_near(clustered_interval(&rate).low, low);
    assert_near(clustered_interval(&rate).high, high);
}

TEST(beta_quantiles_agree_with_scipy)
{
    assert_near(beta_quantile(0.3, 0.7, 0.5), 0.158774686979);
    assert_near(beta_quantile(2.5, 7.25, 0.025), 0.050814205496);
    assert_near(beta_quantile(0.05, 3, 0.975), 0.199440319215);
    assert_near(beta_quantile(1e5, 3e5, 0.975), 0.251343076773);
    assert_near(1e3 * beta_quantile(1, 1e6, 0.95), 2.995727786e-3);
}

/* The values are those of statsmodels' proportion_confint. */
TEST(independent_trials_get_the_interval_of_clopper_and_pearson)
{
    assert_interval(filled(3, 20, 1), 0.0320709372, 0.3789268265);
    assert_interval(filled(1, 5000, 1), 0.0000050635, 0.0011138194);
    assert_interval(filled(500, 1000, 1), 0.4685491730, 0.5314508270);
}

TEST(epochs_that_only_repeat_their_task_add_nothing)
{
    assert_interval(filled(30, 20, 10), 0.0320709372, 0.3789268265);
    assert_interval(filled(30, 3, 10), cbrt(0.025), 1);
    assert_interval(filled(0, 1, 50), 0, 0.975);
}

/* The values are from the formula in docs/rates.md, with numpy and scipy. */
TEST(mixed_and_unequal_clusters_follow_the_documented_formula)
{
    assert_interval(filled(4, 1, 10), 0.025, 0.975);
    assert_interval(filled(1, 30, 10), 0.0000745471, 0.1175048200);
    static const size_t clusters[][2] = { { 0, 2 }, { 7, 10 }, { 1, 5 }, { 40, 40 }, { 2, 3 } };
    struct clustered_rate rate = { 0 };
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        add_cluster(&rate, clusters[i][0], clusters[i][1]);
    assert_interval(rate, 0.1106244710, 0.9824616525);
}

TEST(clusters_that_agree_are_worth_no_more_than_independent_trials)
{
    struct clustered_rate rate = { 0 };
    for (size_t i = 0; i < 100; i++)
        add_cluster(&rate, 5, 10);
    assert_true(clustered_interval(&rate).low <= 0.4685491730 && clustered_interval(&rate).high >= 0.5314508270);
}

TEST(no_hits_is_an_upper_bound_that_counts_clusters)
{
    struct clustered_rate rate = filled(0, 3, 10);
    assert_near(clustered_upper_bound(&rate), 1 - cbrt(0.05));
    add_cluster(&rate, 0, 30); /* 60 trials, of which the average is in a cluster of 20 */
    assert_near(clustered_upper_bound(&rate), 1 - cbrt(0.05));
    add_cluster(&rate, 1, 1);
    assert_true(isnan(clustered_upper_bound(&rate)));
    rate = (struct clustered_rate){ .rate.left_out = 4 };
    assert_true(isnan(clustered_upper_bound(&rate)) && isnan(clustered_interval(&rate).high));
}

TEST(an_interval_holds_its_rate_and_reaches_at_least_as_high_as_with_no_hits)
{
    for (size_t clusters = 1; clusters <= 30; clusters += 1 + clusters / 2) {
        double with_none = 1 - pow(0.025, 1 / (double)clusters);
        for (size_t hits = 0; hits <= clusters * 10; hits++) {
            struct clustered_rate rate = filled(hits, clusters, 10);
            struct interval interval = clustered_interval(&rate);
            double value = rate_value(rate.rate);
            if (!(interval.high >= with_none - 1e-12 && interval.low <= value && value <= interval.high))
                FAIL("%zu hits in %zu clusters: %g to %g", hits, clusters, interval.low, interval.high);
        }
    }
}

struct design {
    size_t clusters;
    bool uneven;
    double rate, correlation;
};

/* Pólya's urn gives the beta-binomial distribution. */
static struct clustered_rate simulate(struct generator *generator, struct design design)
{
    static const size_t sizes[] = { 2, 2, 2, 5, 5, 5, 10, 10, 10, 40 };
    struct clustered_rate sample = { 0 };
    for (size_t cluster = 0; cluster < design.clusters; cluster++) {
        size_t size = design.uneven ? sizes[generator_below(generator, COUNT_OF(sizes))] : 10;
        double all = 1 - design.correlation, hits = design.rate * all;
        for (size_t i = 0; i < size; i++) {
            bool hit = ldexp((double)generator_next(generator), -64) < hits / all;
            clustered_add(&sample, cluster, hit);
            hits += hit * design.correlation;
            all += design.correlation;
        }
    }
    return sample;
}

enum { ROUNDS = 400 };

static double coverage(struct generator *generator, struct design design)
{
    size_t covered = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct clustered_rate sample = simulate(generator, design);
        struct interval interval = clustered_interval(&sample);
        covered += interval.low <= design.rate && design.rate <= interval.high;
    }
    return (double)covered / ROUNDS;
}

TEST(intervals_cover_the_true_rate_however_alike_the_trials_of_a_cluster)
{
    static const size_t clusters[] = { 1, 3, 10, 30, 100 };
    static const double rates[] = { 0.01, 0.05, 0.2, 0.5 }, correlations[] = { 0, 0.1, 0.5, 0.9 };
    struct generator generator = { 1 };
    for (size_t i = 0; i < COUNT_OF(clusters); i++) {
        double worst = 1, sum = 0;
        for (size_t j = 0; j < 32; j++) {
            struct design design = { clusters[i], j / 16, rates[j / 4 % 4], correlations[j % 4] };
            double covered = coverage(&generator, design);
            worst = fmin(worst, covered);
            sum += covered;
        }
        print_message("%3zu clusters: mean coverage %.3f, worst %.3f\n", clusters[i], sum / 32, worst);
        assert_true(sum / 32 >= 0.95);
        assert_true(worst >= 0.93); /* two standard errors below 95% */
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(beta_quantiles_agree_with_scipy),
        cmocka_unit_test(independent_trials_get_the_interval_of_clopper_and_pearson),
        cmocka_unit_test(epochs_that_only_repeat_their_task_add_nothing),
        cmocka_unit_test(mixed_and_unequal_clusters_follow_the_documented_formula),
        cmocka_unit_test(clusters_that_agree_are_worth_no_more_than_independent_trials),
        cmocka_unit_test(no_hits_is_an_upper_bound_that_counts_clusters),
        cmocka_unit_test(an_interval_holds_its_rate_and_reaches_at_least_as_high_as_with_no_hits),
        cmocka_unit_test(intervals_cover_the_true_rate_however_alike_the_trials_of_a_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
