/* The p50 horizon against the date of release, with the trend of `picket horizon --trend`. */
#include "base/date.h"
#include "reports/charts/card.h"
#include "reports/charts/labels.h"
#include "reports/charts/types.h"

#include <math.h>

enum { FEWEST_SPARE_DAYS = 20 };

struct history {
    const struct figures *figures;
    struct dated_trend dated;
};

static bool has_p50(const struct trend_model *model)
{
    return !isnan(model->horizon->levels[HORIZON_P50].minutes);
}

static void free_history(void *loaded)
{
    struct history *history = loaded;
    dated_trend_drop(&history->dated);
    free(history);
}

static void *load_history(const struct chart_input *input)
{
    struct history *history = must_calloc(1, sizeof *history);
    *history = (struct history){ input->figures, dated_trend_find(input->source, input->figures, input->releases) };
    struct extent days = { 0 };
    for (size_t i = 0; i < history->dated.count; i++)
        if (has_p50(&history->dated.models[i]))
            extent_add(&days, history->dated.models[i].day);
    if (days.most > days.least)
        return history;
    free_history(history);
    return NULL;
}

static const struct group *group_of(const struct history *history, const struct trend_model *model)
{
    const struct group *group = history->figures->groups;
    while (&group->horizon != model->horizon)
        group++;
    return group;
}

static struct point point_on_trend(const struct trend *trend, double day)
{
    return (struct point){ day, trend->minutes * exp2((day - trend->day) / trend->days) };
}

static struct plot plot_for(FILE *out, const struct dated_trend *dated, struct point line[2])
{
    struct extent days = { 0 }, minutes = { 0 }, frontier = { 0 };
    size_t drawn = 0;
    for (const struct trend_model *model = dated->models; model < dated->models + dated->count; model++) {
        struct estimate estimate = estimate_of_horizon(model->horizon, HORIZON_P50);
        if (!has_p50(model))
            continue;
        drawn++;
        extent_add(&days, model->day);
        extent_add_estimate(&minutes, &estimate);
        if (model->standing == STANDING_FRONTIER)
            extent_add(&frontier, model->day);
    }
    /* The line goes no further than the models that it is fitted to. */
    line[0] = point_on_trend(&dated->trend, frontier.least);
    line[1] = point_on_trend(&dated->trend, frontier.most);
    extent_add(&minutes, line[0].y);
    extent_add(&minutes, line[1].y);
    double spare = fmax(FEWEST_SPARE_DAYS, 0.08 * (days.most - days.least));
    days = (struct extent){ true, days.least - spare, days.most + spare };
    return (struct plot){ out, axis_over(SCALE_DAYS, days, "Date of release"),
                          axis_over(SCALE_MINUTES, minutes, "p50 horizon"), .height = drawn > 8 ? 420 : 270 };
}

static struct label draw_model(const struct plot *plot, const struct history *history, const struct trend_model *model,
                               struct obstacles *obstacles)
{
    const struct group *group = group_of(history, model);
    const struct rows_link rows = { PAGE_TRIALS, group, FILTERS("kind", DEFAULT_HORIZON_KIND) };
    struct series series = series_of(history->figures, group);
    struct estimate estimate = estimate_of_horizon(model->horizon, HORIZON_P50);
    struct point point = { model->day, estimate.value };
    bool leads = model->standing == STANDING_FRONTIER;
    scoped(heap) char *name = series_name(series);
    plot_begin_tip(plot, leads ? "frontier" : "behind hollow", &rows, "%s\nReleased: %s\np50: %s\n%s", name,
                   date_text(model->day).text, estimate.words.text, leads ? "On the frontier" : "Behind the frontier");
    plot_interval_upright(plot, &estimate, point.x);
    plot_shape(plot, "mark", CIRCLE, point);
    plot_end_tip(plot, &rows);
    obstacles_add(obstacles, (struct point){ point.x, estimate.low }, (struct point){ point.x, estimate.high });
    return (struct label){ point, series_short_name(series), .class = phrase_of("%s", leads ? "" : "faint") };
}

static void write_headline(FILE *out, const struct trend *trend)
{
    html(out, "<p class=\"headline\">Doubling time: <b>%s</b>", phrase_doubling(trend).text);
    if (!isnan(trend->days))
        html(out, ", from %zu frontier models", trend->frontier);
    html(out, "</p>\n");
    legend_begin(out);
    legend_add(out, KEY_FRONTIER, "on the frontier: the best at its release");
    legend_add(out, KEY_BEHIND, "behind it");
    if (!isnan(trend->days))
        legend_add(out, KEY_TREND, "the frontier's trend");
    legend_end(out);
}

static void write_history(FILE *out, const void *loaded)
{
    const struct history *history = loaded;
    const struct dated_trend *dated = &history->dated;
    struct point line[2];
    const struct plot plot = plot_for(out, dated, line);
    scoped(obstacles) struct obstacles obstacles = { 0 };
    scoped(heap) struct label *labels = NULL;
    scoped(roll) struct roll undrawn = { 0 };
    size_t count = 0;

    card_begin(out, "Horizon against date of release",
               "The length of task that each model passes half the time, with its 95% interval.");
    write_headline(out, &dated->trend);
    plot_begin(&plot, "p50 horizon against date of release");
    if (!isnan(dated->trend.days))
        plot_segment(&plot, "trend", line[0], line[1]);
    obstacles_add(&obstacles, line[0], line[1]);
    for (const struct trend_model *model = dated->models; model < dated->models + dated->count; model++) {
        if (has_p50(model))
            *ARRAY_PUSH(labels, count) = draw_model(&plot, history, model, &obstacles);
        else if (model->standing == STANDING_BEHIND)
            *ARRAY_PUSH(undrawn.names, undrawn.count) = model->name;
    }
    size_t numbered = labels_draw(&plot, labels, count, &obstacles, LABELS_OR_NUMBERS);
    plot_end(&plot);
    labels_write_key(out, labels, count, numbered);

    scoped(notes) struct notes notes = { 0 };
    if (dated->trend.doubtful)
        notes_add(&notes, DOUBTFUL_TREND_LEGEND);
    for (size_t i = 0; i < dated->trend.notes.count; i++)
        notes_add(&notes, "%s", dated->trend.notes.items[i]);
    note_roll(&notes, "Behind the frontier, with no p50 to draw", &undrawn, MOST_NAMED);
    card_end(out, &notes);
}

const struct chart_type chart_releases = {
    "Horizon against date of release needs two models with a p50 and different dates, from the model file or --dates.",
    load_history, write_history, free_history
};
