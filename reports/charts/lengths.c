/* Success against task length: a figure for each group, all on one axis. */
#include "reports/charts/card.h"
#include "reports/charts/labels.h"
#include "reports/charts/types.h"
#include "reports/pages/parts.h"

#include <float.h>
#include <math.h>

/* A bin is drawn only this far beyond the tasks, or it would claim lengths that were never tried. */
#define BIN_OVERHANG 1.2

enum { MOST_OPEN = 6, MOST_BINS = 10, CURVE_SEGMENTS = 60 };
/* Counted over the figures so far. After the first, tasks have no links; after the second they have no tooltips
 * either, and those that coincide are drawn once. */
enum { MOST_LINKED_TASKS = 1500, MOST_NAMED_TASKS = 3000, CLOUD_COLUMNS = 160, CLOUD_ROWS = 40 };

struct lengths {
    const struct group **groups; /* the longest horizon first */
    size_t count;
    struct axis axis;
    double bin_steps; /* of round_minutes */
    struct roll unfitted;
};

static int by_horizon(const void *left, const void *right)
{
    const struct group *a = *(const struct group *const *)left, *b = *(const struct group *const *)right;
    double first = group_rank(a), second = group_rank(b);
    if (a->scripted != b->scripted)
        return a->scripted - b->scripted;
    return first != second ? (first < second) - (first > second) : (a > b) - (a < b);
}

static double bin_of(const struct lengths *lengths, double minutes)
{
    return floor(step_below(round_minutes, minutes) / lengths->bin_steps);
}

static void free_lengths(void *loaded)
{
    struct lengths *lengths = loaded;
    free(lengths->groups);
    roll_drop(&lengths->unfitted);
    free(lengths);
}

static void *load_lengths(const struct chart_input *input)
{
    const struct figures *figures = input->figures;
    struct lengths *lengths = must_calloc(1, sizeof *lengths);
    struct extent minutes = { 0 };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        if (group->horizon.fitted_tasks == 0) {
            if (!group->human)
                *ARRAY_PUSH(lengths->unfitted.names, lengths->unfitted.count) = group->label;
            continue;
        }
        *ARRAY_PUSH(lengths->groups, lengths->count) = group;
        extent_add(&minutes, group->horizon.curve.shortest);
        extent_add(&minutes, group->horizon.curve.longest);
    }
    if (lengths->count == 0) {
        free_lengths(lengths);
        return NULL;
    }
    qsort(lengths->groups, lengths->count, sizeof *lengths->groups, by_horizon);
    lengths->bin_steps = 1;
    while (bin_of(lengths, minutes.most) - bin_of(lengths, minutes.least) >= MOST_BINS)
        lengths->bin_steps++;
    extent_add(&minutes, fmax(minutes.least / BIN_OVERHANG, DBL_TRUE_MIN));
    extent_add(&minutes, minutes.most * BIN_OVERHANG);
    lengths->axis = axis_over(SCALE_MINUTES, minutes, "Time that the task takes a person");
    return lengths;
}

static struct clustered_rate count_bin(const struct horizon *horizon, double from, double to, size_t *tasks)
{
    struct clustered_rate passes = { 0 };
    size_t family = 0;
    for (const struct horizon_task *task = horizon->tasks; task < horizon->tasks + horizon->task_count; task++) {
        family += task > horizon->tasks &&
                  !(text_equal(task->suite, task[-1].suite) && text_equal(task->family, task[-1].family));
        if (!horizon_task_is_fitted(task) || task->minutes < from || task->minutes >= to)
            continue;
        struct rate rate = tally_passes(&task->tally, COUNTING_HEADLINE);
        for (size_t i = 0; i < rate.count; i++)
            clustered_add(&passes, family, i < rate.hits);
        ++*tasks;
    }
    return passes;
}

static void draw_bins(const struct plot *plot, const struct lengths *lengths, const struct horizon *horizon)
{
    double first = bin_of(lengths, horizon->curve.shortest);
    for (size_t i = 0; i < MOST_BINS; i++) {
        double step = (first + (double)i) * lengths->bin_steps;
        double from = round_minutes(step), to = round_minutes(step + lengths->bin_steps);
        size_t tasks = 0;
        struct clustered_rate passes = count_bin(horizon, from, to, &tasks);
        if (tasks == 0)
            continue;
        double share = rate_value(passes.rate);
        plot_begin_tip(plot, "column", NULL, "From %s to under %s\n%zu task%s\nPassed: %s", minutes_text(from).text,
                       minutes_text(to).text, tasks, plural(tasks), phrase_estimate(&passes).text);
        from = fmax(from, horizon->curve.shortest / BIN_OVERHANG);
        to = fmin(to, horizon->curve.longest * BIN_OVERHANG);
        plot_box(plot, "unlit", (struct point){ from, 0 }, (struct point){ to, 1 });
        plot_box(plot, "bin", (struct point){ from, 0 }, (struct point){ to, share });
        plot_segment(plot, "lid", (struct point){ from, share }, (struct point){ to, share });
        plot_end_tip(plot, NULL);
    }
}

static struct point point_of(const struct horizon_task *task)
{
    return (struct point){ task->minutes, rate_value(tally_passes(&task->tally, COUNTING_HEADLINE)) };
}

static void draw_task(const struct plot *plot, const struct group *group, const struct horizon_task *task, bool linked)
{
    const struct rows_link rows = { PAGE_TRIALS, group, FILTERS("suite", task->suite, "task", task->name) };
    struct point point = point_of(task);
    plot_begin_tip(plot, "task", linked ? &rows : NULL, "%s/%s\n%s%s\nPassed: %s", task->suite, task->name,
                   minutes_text(task->minutes).text, task->estimated ? " (estimate)" : "",
                   phrase_rate(tally_passes(&task->tally, COUNTING_HEADLINE)).text);
    html(plot->out, "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"%zu\"/>", plot_percent(plot, point.x),
         plot_pixel(plot, point.y), (size_t)(group->horizon.fitted_tasks > 60 ? 2 : 3));
    plot_end_tip(plot, linked ? &rows : NULL);
}

static void draw_cloud(const struct plot *plot, const struct horizon *horizon)
{
    bool taken[CLOUD_COLUMNS + 1][CLOUD_ROWS + 1] = { 0 };
    scoped(heap) struct point *points = NULL;
    size_t count = 0;
    for (const struct horizon_task *task = horizon->tasks; task < horizon->tasks + horizon->task_count; task++) {
        if (!horizon_task_is_fitted(task))
            continue;
        struct point point = point_of(task);
        bool *place = &taken[lround(CLOUD_COLUMNS * plot_percent(plot, point.x) / 100)][lround(CLOUD_ROWS * point.y)];
        if (*place)
            continue;
        *place = true;
        *ARRAY_PUSH(points, count) = point;
        *ARRAY_PUSH(points, count) = (struct point){ NAN, NAN };
    }
    plot_trace(plot, "cloud", points, count);
}

static void draw_curve(const struct plot *plot, const struct curve *curve, struct obstacles *obstacles)
{
    struct point points[CURVE_SEGMENTS + 1];
    for (int i = 0; i <= CURVE_SEGMENTS; i++) {
        double x = log2(curve->shortest) + (log2(curve->longest) - log2(curve->shortest)) * i / CURVE_SEGMENTS;
        points[i] = (struct point){ exp2(x), logistic_at(curve->line, x) };
        if (i > 0)
            obstacles_add(obstacles, points[i - 1], points[i]);
    }
    plot_trace(plot, "curve", points, COUNT_OF(points));
}

static void draw_levels(const struct plot *plot, const struct horizon *horizon, struct obstacles *obstacles)
{
    struct label labels[HORIZON_LEVELS];
    size_t count = 0;
    for (size_t i = 0; i < HORIZON_LEVELS; i++) {
        const struct horizon_level *level = &horizon->levels[i];
        struct estimate estimate = estimate_of_horizon(horizon, i);
        struct point point = { estimate.value, level->rate };
        if (isnan(estimate.value))
            continue;
        plot_segment(plot, "drop", point, (struct point){ point.x, 0 });
        plot_begin_tip(plot, "level", NULL, "%s\n%s", level->name, estimate.words.text);
        plot_interval_across(plot, &estimate, point.y);
        plot_shape(plot, "mark", DIAMOND, point);
        plot_end_tip(plot, NULL);
        obstacles_add(obstacles, (struct point){ estimate.low, point.y }, (struct point){ estimate.high, point.y });
        labels[count++] = (struct label){ point, phrase_of("%s", level->name), .class = phrase_of("strong") };
    }
    labels_draw(plot, labels, count, obstacles, LABELS_OR_NONE);
}

static void write_caption(FILE *out, const struct group *group)
{
    const struct horizon *horizon = &group->horizon;
    html(out, "<figcaption><h4>");
    part_model(out, group->label, group->scripted);
    html(out, "</h4>\n<small>%zu task%s in %zu famil%s · %zu trial%s</small>\n<dl class=\"levels\">",
         horizon->fitted_tasks, plural(horizon->fitted_tasks), horizon->families, horizon->families == 1 ? "y" : "ies",
         horizon->limited.count, plural(horizon->limited.count));
    for (const struct horizon_level *level = horizon->levels; level < horizon->levels + HORIZON_LEVELS; level++)
        html(out, "<div><dt>%s</dt><dd><b>%s</b> %s</dd></div>", level->name, phrase_horizon(horizon, level).text,
             phrase_interval(horizon, level).text);
    html(out, "</dl></figcaption>\n");
}

/* A note that every figure would have is given once, below them. */
static bool is_shared(const struct lengths *lengths, const char *note)
{
    for (size_t i = 0; i < lengths->count; i++) {
        const struct notes *notes = &lengths->groups[i]->horizon.notes;
        if (text_index(note, (const char *const *)notes->items, notes->count) < 0)
            return false;
    }
    return lengths->count > 1;
}

static void add_notes(struct notes *notes, const struct lengths *lengths, const struct horizon *horizon, bool shared)
{
    for (size_t i = 0; i < horizon->notes.count; i++)
        if (is_shared(lengths, horizon->notes.items[i]) == shared)
            notes_add(notes, "%s%s", shared ? "For each: " : "", horizon->notes.items[i]);
}

static void write_group(FILE *out, const struct lengths *lengths, size_t index)
{
    const struct group *group = lengths->groups[index];
    size_t tasks = 0;
    for (size_t i = 0; i <= index; i++)
        tasks += lengths->groups[i]->horizon.fitted_tasks;
    const struct horizon *horizon = &group->horizon;
    const struct plot plot = {
        out, lengths->axis, { SCALE_SHARE, 0, 1, .title = "Trials passed" }, .height = lengths->count > 2 ? 170 : 240
    };
    scoped(obstacles) struct obstacles obstacles = { 0 };
    html(out, "<figure class=\"chart\">\n");
    write_caption(out, group);
    plot_begin(&plot, "Success against task length for %s", group->label);
    draw_bins(&plot, lengths, horizon);
    if (tasks > MOST_NAMED_TASKS)
        draw_cloud(&plot, horizon);
    for (size_t i = 0; tasks <= MOST_NAMED_TASKS && i < horizon->task_count; i++)
        if (horizon_task_is_fitted(&horizon->tasks[i]))
            draw_task(&plot, group, &horizon->tasks[i], tasks <= MOST_LINKED_TASKS);
    if (horizon->curve.shape == CURVE_FALLING) {
        draw_curve(&plot, &horizon->curve, &obstacles);
        draw_levels(&plot, horizon, &obstacles);
    }
    plot_end(&plot);
    scoped(notes) struct notes notes = { 0 };
    add_notes(&notes, lengths, horizon, false);
    card_end(out, &notes);
}

static void write_groups(FILE *out, const struct lengths *lengths, size_t from, size_t to)
{
    html(out, "<div class=\"multiples of-%zu\">\n", lengths->count < MOST_OPEN ? lengths->count : MOST_OPEN);
    for (size_t i = from; i < to; i++)
        write_group(out, lengths, i);
    html(out, "</div>\n");
}

static void write_lengths(FILE *out, const void *loaded)
{
    const struct lengths *lengths = loaded;
    size_t open = lengths->count < MOST_OPEN ? lengths->count : MOST_OPEN;
    size_t folded = (lengths->count < MOST_SERIES ? lengths->count : MOST_SERIES) - open;
    html(out, "<div class=\"lengths broad\">\n<h3>Success against task length</h3>\n");
    legend_begin(out);
    legend_add(out, KEY_TASK, "a task");
    legend_add(out, KEY_BIN, "all trials in a range of lengths");
    legend_add(out, KEY_CURVE, "the fit, which gives large families less weight");
    legend_add(out, KEY_LEVEL, "a horizon and its 95% interval");
    legend_end(out);
    write_groups(out, lengths, 0, open);
    if (folded > 0) {
        html(out, "<details class=\"rest\"><summary>%zu more, in order of horizon</summary>\n", folded);
        write_groups(out, lengths, open, open + folded);
        html(out, "</details>\n");
    }
    scoped(notes) struct notes notes = { 0 };
    add_notes(&notes, lengths, &lengths->groups[0]->horizon, true);
    note_roll(&notes, "No scored trial is on an " DEFAULT_HORIZON_KIND " task with a length", &lengths->unfitted,
              MOST_NAMED);
    note_series_left_out(&notes, lengths->count);
    card_write_notes(out, &notes, MOST_OPEN_NOTES);
    html(out, "</div>\n");
}

const struct chart_type chart_lengths = { "Success against task length needs scored autonomy tasks with human_minutes.",
                                          load_lengths, write_lengths, free_lengths };
