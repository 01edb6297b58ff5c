#include "reports/charts/timeline.h"

#include "base/date.h"
#include "reports/costs.h"

#include <math.h>

/* From the latest run back, until one of these is reached. The first two bound the page's size, and the others the
 * time. A reading is one group's figures on one kind of task. */
enum { MOST_NIGHTS = 90, MOST_READINGS = 900, MOST_TRIALS = 50000, MOST_TRIALS_WITH_INTERVALS = 10000 };
enum { THREADS = 4 };

#define NIGHT_COLUMNS "run, substr(started_at, 1, 10) AS day, " IN_SELECTED_RUNS " AS is_selected"

static const char selected_sql[] =
    "SELECT " NIGHT_COLUMNS " FROM runs WHERE " IN_SELECTED_RUNS " ORDER BY started_at DESC, number DESC";
static const char series_sql[] =
    "WITH last AS (SELECT series, started_at, number FROM runs WHERE " IN_SELECTED_RUNS ")"
    " SELECT " NIGHT_COLUMNS " FROM runs WHERE series = (SELECT series FROM last)"
    " AND (started_at, number) <= (SELECT started_at, number FROM last) ORDER BY started_at DESC, number DESC";

struct spent {
    size_t readings, trials;
};

static const struct figures *figures_of(const struct night *night)
{
    return night->figures ? night->figures : &night->own;
}

static void load_figures(struct night *night, const struct chart_input *input)
{
    struct horizon_options options = horizon_defaults;
    options.resamples = night->has_intervals ? options.resamples : 0;
    options.jobs = THREADS;
    scoped(source) struct source source =
        source_open(&(struct selection){ input->runs.views, (const char *const *)&night->run, 1 });
    night->own = figures_load_with(&source, DEFAULT_HORIZON_KIND, &options);
    costs_load(&night->own, &source);
    if (source.failure.code)
        chart_input_fail(input, &source.failure);
}

static struct night load_night(const struct chart_input *input, const struct rows *run, struct spent *spent)
{
    struct error ignored;
    int day = 0;
    struct night night = { must_strdup(row_text(run, "run")),
                           date_parse(row_text(run, "day"), DATE_ORDER_UNKNOWN, &day, &ignored) == 0 ? (double)day
                                                                                                     : NAN,
                           .is_selected = row_integer(run, "is_selected"),
                           .has_intervals = spent->trials < MOST_TRIALS_WITH_INTERVALS };
    const struct selection *baseline = input->in_series ? &input->in_series->runs[SIDE_BASE] : NULL;
    night.is_baseline = baseline && text_index(night.run, baseline->runs, baseline->run_count) >= 0;
    if (input->in_series && night.is_selected)
        night.figures = input->figures;
    else
        load_figures(&night, input);
    const struct figures *figures = figures_of(&night);
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        spent->readings += group - figures->groups < MOST_SERIES ? group->kind_count : 0;
        for (const struct kind_figures *kind = group->kinds; kind < group->kinds + group->kind_count; kind++) {
            spent->trials += night.figures ? 0 : kind->tally.trials;
            night.is_unfinished |= kind->tally.unfinished > 0;
        }
    }
    return night;
}

static bool are_one(const struct group *left, const struct group *right)
{
    for (size_t key = 0; key < GROUP_KEYS; key++)
        if (!text_equal(left->keys[key], right->keys[key]))
            return false;
    return true;
}

/* A group keeps the name and the mark that it has in the other charts. One that only earlier runs have, as when a
 * model's settings changed, is told from them by its last run. */
static struct track track_of(const struct group *group, const struct night *night, const struct figures *report,
                             size_t *strangers)
{
    for (const struct group *known = report->groups; known < report->groups + report->count; known++)
        if (are_one(known, group))
            return (struct track){ group, .series = series_of(report, known) };
    char *label = must_format("%s, until %s", group->label, night->run);
    return (struct track){ group, label, .series = { label, group->scripted, report->count + (*strangers)++ } };
}

static void follow_groups(struct timeline *timeline, struct night *night, const struct figures *report,
                          size_t *strangers)
{
    const struct figures *figures = figures_of(night);
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        if (group->human)
            continue;
        size_t track = 0;
        while (track < timeline->track_count && !are_one(timeline->tracks[track].latest, group))
            track++;
        if (track == MOST_SERIES) {
            timeline->is_crowded = true;
            continue;
        }
        if (track == timeline->track_count)
            timeline->tracks[timeline->track_count++] = track_of(group, night, report, strangers);
        timeline->tracks[track].nights++;
        night->groups[track] = group;
    }
}

static void load_nights(struct timeline *timeline, const struct chart_input *input)
{
    struct spent spent = { 0 };
    size_t strangers = 0;
    scoped(rows) struct rows run = rows_select(input->source, input->in_series ? series_sql : selected_sql);
    while (rows_next(&run)) {
        if (timeline->count == MOST_NIGHTS ||
            (timeline->count > 1 && (spent.readings >= MOST_READINGS || spent.trials >= MOST_TRIALS))) {
            timeline->earlier++;
            continue;
        }
        struct night *night = ARRAY_PUSH(timeline->nights, timeline->count);
        *night = load_night(input, &run, &spent);
        follow_groups(timeline, night, input->figures, &strangers);
    }
    for (size_t i = 0; i < timeline->count / 2; i++) {
        struct night later = timeline->nights[i];
        timeline->nights[i] = timeline->nights[timeline->count - 1 - i];
        timeline->nights[timeline->count - 1 - i] = later;
    }
}

void *timeline_load(const struct chart_input *input)
{
    if (!input->in_series && input->runs.run_count < 2)
        return NULL;
    struct timeline *timeline = must_calloc(1, sizeof *timeline);
    timeline->series = input->in_series ? input->in_series->series : NULL;
    timeline->baseline_runs = input->in_series ? input->in_series->runs[SIDE_BASE].run_count : 0;
    load_nights(timeline, input);
    for (size_t i = 0; i < timeline->track_count; i++)
        if (timeline->tracks[i].nights > 1)
            return timeline;
    timeline_free(timeline);
    return NULL;
}

void timeline_free(void *loaded)
{
    struct timeline *timeline = loaded;
    for (size_t i = 0; i < timeline->count; i++) {
        free(timeline->nights[i].run);
        figures_drop(&timeline->nights[i].own);
    }
    for (size_t i = 0; i < timeline->track_count; i++)
        free(timeline->tracks[i].label);
    free(timeline->nights);
    free(timeline);
}
