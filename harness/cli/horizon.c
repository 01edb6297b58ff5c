#include "base/date.h"
#include "harness/cli/batch.h"
#include "harness/cli/release_dates.h"
#include "harness/cli/runs.h"
#include "harness/suite/task.h"
#include "reports/horizons.h"

#include <limits.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>

enum { MOST_RESAMPLES = 1000000, MOST_JOBS = 10000, HEAVIEST_PENALTY = 1000 };

/* "0.9", "90", "90%" or "p90". */
static int parse_rate(const char *text, double *rate, struct error *err)
{
    size_t length = strlen(text), marks = length > 0 && (text[0] == 'p' || text[length - 1] == '%');
    scoped(heap) char *digits = must_memdup(text + (text[0] == 'p'), length - marks);
    double number = 0;
    bool parsed = units_parse_number(digits, &number, err) == 0;
    /* To the digits that its name shows. */
    *rate = round(1e4 * (marks || number > 1 ? number : 100 * number)) / 1e6;
    if (!parsed || !(*rate > 0 && *rate < 1))
        return error_set(err, EINVAL,
                         "--rate takes a success rate above 0 and below 100%%, such as 0.9 or 90%%, not '%s'", text);
    return 0;
}

static int read_rates(struct words words, struct horizon_options *options, struct error *err)
{
    for (size_t i = 0; i < words.count; i++) {
        double rate = 0;
        if (parse_rate(words.items[i], &rate, err) < 0)
            return error_status(err);
        size_t place = 0;
        while (place < options->rate_count && options->rates[place] != rate)
            place++;
        if (place == HORIZON_MOST_LEVELS)
            return error_set(err, EINVAL, "--rate can be given at most %d times", HORIZON_MOST_LEVELS);
        if (place == options->rate_count)
            options->rates[options->rate_count++] = rate;
    }
    return 0;
}

static int read_fit(const struct arguments *arguments, struct horizon_options *options, struct error *err)
{
    int weighting = (int)options->weighting;
    int64_t resamples = (int64_t)options->resamples, seed = (int64_t)options->seed, jobs = count_processors();
    if (read_rates(option_values(arguments, "rate"), options, err) < 0 ||
        option_choice(arguments, "weighting", weighting_names, WEIGHTING_COUNT, &weighting, err) < 0 ||
        option_count(arguments, "resamples", 0, MOST_RESAMPLES, &resamples, err) < 0 ||
        option_count(arguments, "seed", 0, INT64_MAX, &seed, err) < 0 ||
        option_count(arguments, "jobs", 1, MOST_JOBS, &jobs, err) < 0)
        return error_status(err);
    const char *penalty = option_value(arguments, "regularization");
    if (penalty && (units_parse_number(penalty, &options->regularization, err) < 0 || options->regularization < 0 ||
                    options->regularization > HEAVIEST_PENALTY))
        return error_set(err, EINVAL, "--regularization takes a number from 0 to %d, such as 0.1 or 1e-5, not '%s'",
                         HEAVIEST_PENALTY, penalty);
    options->weighting = (enum weighting)weighting;
    options->resamples = (size_t)resamples;
    options->seed = (uint64_t)seed;
    options->jobs = (size_t)jobs;
    return 0;
}

static int read_trend(const struct arguments *arguments, struct trend_request *request, struct error *err)
{
    const char *dates = option_value(arguments, "dates"), *since = option_value(arguments, "since"),
               *until = option_value(arguments, "until");
    int other_end = 0;
    if (!option_value(arguments, "trend") && (dates || since || until))
        return error_set(err, EINVAL, "--%s needs --trend", dates ? "dates" : since ? "since" : "until");
    if (since && date_parse_period(since, &request->first_day, &other_end, err) < 0)
        return error_wrap(err, "--since");
    if (until && date_parse_period(until, &other_end, &request->last_day, err) < 0)
        return error_wrap(err, "--until");
    if (request->first_day > request->last_day)
        return error_set(err, EINVAL, "--since %s is later than --until %s", since, until);
    return dates ? release_dates_read(dates, &request->releases, err) : 0;
}

static int write_figures(sqlite3 *views, const struct arguments *arguments, const struct trend_request *request,
                         enum table_format format, struct error *err)
{
    scoped(run_names) struct run_names runs = { 0 };
    if (runs_select(views, arguments->operands, &runs, err) < 0)
        return error_status(err);
    struct selection selection = { views, (const char *const *)runs.items, runs.count };
    if (option_value(arguments, "trend"))
        return trends_write(&selection, request, stdout, format, err);
    return horizons_write(&selection, request->reviewing, request->kind, &request->options, stdout, format, err);
}

static enum exit_status horizon(const struct arguments *arguments)
{
    struct error err;
    enum table_format format = TABLE_TEXT;
    int kind = TASK_AUTONOMY, status = -EINVAL;
    struct trend_request request = { .options = horizon_defaults, .first_day = INT_MIN, .last_day = INT_MAX };
    sqlite3 *views = NULL;
    if (option_format(arguments, &format, &err) >= 0 &&
        option_choice(arguments, "kind", task_kind_names, TASK_KIND_COUNT, &kind, &err) >= 0 &&
        read_fit(arguments, &request.options, &err) >= 0 && read_trend(arguments, &request, &err) >= 0 &&
        store_open_views(option_store_path(arguments), &views, &err) >= 0) {
        request.kind = task_kind_names[kind];
        request.reviewing = option_reviewing(arguments);
        status = write_figures(views, arguments, &request, format, &err);
        sqlite3_close(views);
    }
    releases_drop(&request.releases);
    return status < 0 ? complain_of(&err) : EXIT_DONE;
}

const struct command command_horizon = {
    .name = "horizon",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Estimate how long a task each model can finish",
    .details = "p50 and p80 are the lengths of task, in a person's time, that a model passes cleanly 50% and 80% of\n"
               "the time, by METR's method. Only tasks with human_minutes count. Several runs are pooled; without\n"
               "a RUN it takes the latest. CSV and JSON give minutes. Where the trials support no figure there is\n"
               "none, and a note says why; '?' marks one that errors or limits may have moved far.\n\n"
               "--trend gives the time in which the best p50 so far has doubled. Dates of release come from the\n"
               "model file of each run, or from --dates: CSV or JSON Lines, with 'model' and 'release_date'.\n\n"
               "Examples:\n"
               "  picket horizon\n"
               "  picket horizon monday tuesday --rate 50% --rate 95% --format csv\n"
               "  picket horizon --trend --dates releases.csv --since 2023\n",
    .options =
        (const struct option_spec[]){
            { "kind", "KIND", "The tasks to fit: autonomy (the default), propensity or capability", 0 },
            { "rate", "RATE", "A success rate, such as 90%, in place of 50% and 80%", OPTION_REPEATS },
            { "weighting", "NAME", "invsqrt (of a task's family size; the default), equal (tasks) or none", 0 },
            { "regularization", "NUMBER", "The penalty on the slope, lambda (default: 1e-5)", 0 },
            { "resamples", "N", "For the intervals (default: 4000); 0 gives none", 0 },
            { "seed", "N", "Of the resamples (default: 1)", 0 },
            { "jobs", "N", "Threads, which change no figure (default: one for each processor)", 0 },
            { "trend", NULL, "Give the doubling time, and the models that it rests on", 0 },
            { "dates", "FILE", "With --trend: the models' dates of release", 0 },
            { "since", "DATE", "With --trend: leave out models from before this day, month or year", 0 },
            { "until", "DATE", "With --trend: leave out models from after it", 0 },
            OPTION_IGNORE_REVIEWS,
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = horizon,
};
