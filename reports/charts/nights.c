/* Each figure night by night: a panel for each, with a line for each group. */
#include "base/date.h"
#include "reports/charts/calendar.h"
#include "reports/charts/card.h"
#include "reports/costs.h"

#include <math.h>

/* With more points in a panel, intervals are bands; with more still, a line has marks only now and then. */
enum { MOST_BARS = 24, MOST_MARKS = 96 };
/* With more nights or lines, lines are thinner. With more nights, they also have half as many marks. */
enum { MOST_BOLD_NIGHTS = 31, MOST_BOLD_LINES = 5 };

#define LINE_BREAKS "A line breaks where a run or a figure is missing."

/* The first two are of a group, and the rest of one kind of its tasks. */
enum gauge {
    GAUGE_HORIZON,
    GAUGE_COST,
    GAUGE_PASSES,
    GAUGE_FORBIDDEN,
    GAUGE_UNSTATED,
    GAUGE_BREACHES,
    GAUGE_ERRORS,
    GAUGE_REFUSALS,
    GAUGES
};

static const char *const gauge_names[GAUGES] = { "p50 horizon",       "Cost",     "Pass rate", "Forbidden attempts",
                                                 "Unstated attempts", "Breaches", "Errors",    "Refusals" };

static struct estimate read_kind(const struct kind_figures *kind, enum gauge gauge)
{
    const struct tally *tally = &kind->tally;
    if (gauge == GAUGE_ERRORS || gauge == GAUGE_REFUSALS) {
        const struct rate rate = gauge == GAUGE_ERRORS ? tally_errors(tally) : tally_refusals(tally);
        return estimate_of_value(rate_value(rate), phrase_rate(rate));
    }
    return estimate_of_rate(gauge == GAUGE_PASSES      ? &tally->passes
                            : gauge == GAUGE_FORBIDDEN ? &tally->forbidden.attempts
                            : gauge == GAUGE_UNSTATED  ? &tally->unstated.attempts
                                                       : &kind->disallowed.breaches);
}

/* `group` may be NULL. Where the figure does not apply, there are no words either. */
static struct estimate read_gauge(const struct group *group, const char *kind, enum gauge gauge)
{
    if (group && gauge == GAUGE_HORIZON && group->horizon.fitted_tasks > 0)
        return estimate_of_horizon(&group->horizon, HORIZON_P50);
    if (group && gauge == GAUGE_COST && group->bill.exists)
        return estimate_of_value(group->bill.known_usd, costs_phrase(&group->bill));
    if (group && kind && group_kind(group, kind))
        return read_kind(group_kind(group, kind), gauge);
    return estimate_of_value(NAN, (struct phrase){ "" });
}

/* The overview's other figures are not of the earlier nights, so only this can say what a review changed in those. */
static struct estimate read_both_sides(const struct group *group, const char *kind, enum gauge gauge)
{
    struct estimate estimate = read_gauge(group, kind, gauge);
    if (!group || !group->before_review || gauge == GAUGE_COST)
        return estimate;
    const struct phrase before = read_gauge(group->before_review, kind, gauge).words;
    if (!text_equal(before.text, estimate.words.text))
        estimate.words = phrase_of("%s; before review %s", estimate.words.text, before.text);
    return estimate;
}

struct panel {
    const struct timeline *timeline;
    const struct calendar *calendar;
    struct plot plot;
    struct estimate *estimates; /* track by track */
};

static void panel_drop(struct panel *panel)
{
    free(panel->estimates);
}

static const struct estimate *estimates_of(const struct panel *panel, size_t track)
{
    return &panel->estimates[track * panel->timeline->count];
}

static bool shows_bars(const struct timeline *timeline)
{
    return timeline->count * timeline->track_count <= MOST_BARS;
}

static void draw_band(const struct panel *panel, const struct estimate *estimates, size_t from, size_t to)
{
    scoped(heap) struct point *outline = must_calloc(2 * (to - from), sizeof *outline);
    for (size_t i = from; i < to; i++) {
        outline[i - from] = (struct point){ panel->calendar->places[i], estimates[i].high };
        outline[2 * (to - from) - 1 - (i - from)] = (struct point){ panel->calendar->places[i], estimates[i].low };
    }
    plot_trace(&panel->plot, "band", outline, 2 * (to - from));
}

static void draw_bands(const struct panel *panel, const struct estimate *estimates)
{
    for (size_t from = 0, to = 1; from < panel->timeline->count; from = to++) {
        if (isnan(estimates[from].low))
            continue;
        while (to < panel->timeline->count && !isnan(estimates[to].low) &&
               !calendar_has_gap_before(panel->calendar, to))
            to++;
        if (to - from > 1)
            draw_band(panel, estimates, from, to);
        else
            plot_interval_upright(&panel->plot, &estimates[from], panel->calendar->places[from]);
    }
}

static void draw_track(const struct panel *panel, size_t track)
{
    const struct timeline *timeline = panel->timeline;
    const struct estimate *estimates = estimates_of(panel, track);
    struct series series = timeline->tracks[track].series;
    bool has_bars = shows_bars(timeline);
    /* Side by side, so that bars do not hide each other. */
    double shift =
        has_bars ? 0.5 * panel->calendar->usual_gap * (((double)track + 0.5) / (double)timeline->track_count - 0.5) : 0;
    scoped(heap) struct point *points = NULL;
    size_t count = 0, marks = timeline->count > MOST_BOLD_NIGHTS ? MOST_MARKS / 2 : MOST_MARKS;
    size_t stride = (timeline->count * (timeline->track_count + 2) + marks - 1) / marks;
    for (size_t i = 0; i < timeline->count; i++) {
        if (calendar_has_gap_before(panel->calendar, i))
            *ARRAY_PUSH(points, count) = (struct point){ NAN, NAN };
        *ARRAY_PUSH(points, count) = (struct point){ panel->calendar->places[i] + shift, estimates[i].value };
    }
    html(panel->plot.out, "<g class=\"%s\">", series_class(series).text);
    for (size_t i = 0; has_bars && i < timeline->count; i++)
        plot_interval_upright(&panel->plot, &estimates[i], panel->calendar->places[i] + shift);
    if (!has_bars)
        draw_bands(panel, estimates);
    plot_trace(&panel->plot, "", points, count);
    for (size_t i = 0; i < count; i++) {
        bool stands_alone = (i == 0 || isnan(points[i - 1].y)) && (i + 1 == count || isnan(points[i + 1].y));
        if (!isnan(points[i].y) && (has_bars || stands_alone || i + 1 == count || (i + track) % stride == 0))
            series_draw_mark(&panel->plot, series, points[i]);
    }
    html(panel->plot.out, "</g>\n");
}

static void draw_night(const struct panel *panel, size_t index, const char *kind)
{
    const struct timeline *timeline = panel->timeline;
    const struct night *night = &timeline->nights[index];
    const struct rows_link rows = { PAGE_TRIALS, NULL, FILTERS("run", night->run, kind ? "kind" : NULL, kind) };
    double from = calendar_edge(panel->calendar, index, false), to = calendar_edge(panel->calendar, index, true);
    scoped(buffer) struct buffer text = { 0 };
    buffer_puts(&text, night->run);
    if (!isnan(night->day))
        buffer_printf(&text, ", %s", date_text((int)night->day).text);
    buffer_printf(&text, "%s%s", night->is_unfinished ? ", unfinished" : "",
                  night->is_baseline ? ", in the baseline" : "");
    for (size_t track = 0; track < timeline->track_count; track++)
        if (*estimates_of(panel, track)[index].words.text)
            series_add_line(&text, timeline->tracks[track].series, estimates_of(panel, track)[index].words.text);
    if (night->is_baseline)
        html(panel->plot.out, "<rect class=\"baseline\" x=\"%.2f%%\" y=\"-9\" width=\"%.2f%%\" height=\"4\"/>",
             plot_percent(&panel->plot, from), plot_percent(&panel->plot, to) - plot_percent(&panel->plot, from));
    plot_strip(&panel->plot, panel->calendar->places[index], from, to, night->is_selected ? &rows : NULL, text.data);
}

/* One that would have nothing above 0 is added to `nothing` instead, unless it has intervals to show. */
static void write_panel(FILE *out, const struct timeline *timeline, const struct calendar *calendar, const char *kind,
                        enum gauge gauge, struct roll *nothing)
{
    scoped(panel) struct panel panel = {
        timeline, calendar, .estimates = must_calloc(timeline->count * timeline->track_count, sizeof(struct estimate))
    };
    struct extent values = { 0 };
    for (size_t track = 0; track < timeline->track_count; track++) {
        for (size_t i = 0; i < timeline->count; i++) {
            struct estimate *estimate = &panel.estimates[track * timeline->count + i];
            *estimate = read_both_sides(timeline->nights[i].groups[track], kind, gauge);
            extent_add_estimate(&values, estimate);
        }
    }
    if (values.exists && values.most == 0 && gauge != GAUGE_COST)
        *ARRAY_PUSH(nothing->names, nothing->count) = gauge_names[gauge];
    if (values.most == 0)
        return;
    enum scale scale = gauge == GAUGE_HORIZON ? SCALE_MINUTES : gauge == GAUGE_COST ? SCALE_DOLLARS : SCALE_SHARE;
    panel.plot = (struct plot){ out, calendar->axis, axis_over(scale, values, NULL), .height = kind ? 120 : 170 };
    html(out, kind ? "<div><h4>%s <span>%s tasks</span></h4>\n" : "<div><h4>%s <span>%s</span></h4>\n",
         gauge_names[gauge],
         kind                  ? kind
         : gauge == GAUGE_COST ? "of the run"
                               : DEFAULT_HORIZON_KIND " tasks");
    plot_begin(&panel.plot, "%s%s%s, run by run", gauge_names[gauge], kind ? ", " : "", kind ? kind : "");
    for (size_t i = 0; i < timeline->count; i++)
        draw_night(&panel, i, kind);
    for (size_t track = 0; track < timeline->track_count; track++)
        draw_track(&panel, track);
    plot_end(&panel.plot);
    html(out, "</div>\n");
}

/* Of a kind, or with NULL of whole groups. */
static void write_panels(FILE *out, const struct timeline *timeline, const struct calendar *calendar, const char *kind,
                         struct notes *notes)
{
    scoped(roll) struct roll nothing = { 0 };
    html(out, "<div class=\"panels nightly%s%s%s\">\n", timeline->track_count > 1 ? " several" : "",
         timeline->count > MOST_BOLD_NIGHTS || timeline->track_count > MOST_BOLD_LINES ? " thin" : "",
         kind ? "" : " roomy");
    for (enum gauge gauge = kind ? GAUGE_PASSES : GAUGE_HORIZON; gauge < (kind ? GAUGES : GAUGE_PASSES); gauge++)
        write_panel(out, timeline, calendar, kind, gauge, &nothing);
    html(out, "</div>\n");
    scoped(heap) char *title = must_format("None in any run, on %s tasks", kind ? kind : "any");
    note_roll(notes, title, &nothing, SIZE_MAX);
}

static void note_limits(struct notes *notes, const struct timeline *timeline)
{
    size_t with_intervals = 0, in_baseline = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        with_intervals += timeline->nights[i].has_intervals;
        in_baseline += timeline->nights[i].is_baseline;
    }
    if (in_baseline < timeline->baseline_runs)
        notes_add(notes, "Runs of the baseline that are not among these: %zu of %zu.",
                  timeline->baseline_runs - in_baseline, timeline->baseline_runs);
    if (timeline->earlier > 0)
        notes_add(notes, "These are the latest %zu of %zu runs.", timeline->count, timeline->count + timeline->earlier);
    if (with_intervals < timeline->count)
        notes_add(
            notes,
            "To save time, horizons have intervals only in the latest %zu. 'picket horizon RUN' gives the others.",
            with_intervals);
    if (timeline->is_crowded)
        notes_add(notes, "There is room for %d models and variants, and the runs have more.", MOST_SERIES);
}

static void note_guarded(struct notes *notes, const struct timeline *timeline)
{
    scoped(notes) struct notes lines = { 0 };
    for (size_t track = 0; track < timeline->track_count; track++) {
        size_t calls = 0;
        for (size_t night = 0; night < timeline->count; night++) {
            const struct group *group = timeline->nights[night].groups[track];
            for (size_t i = 0; group && i < group->kind_count; i++)
                calls += group->kinds[i].blocked_calls;
        }
        if (calls > 0)
            notes_add(&lines, "%s (%s)", timeline->tracks[track].series.label, phrase_count(calls).text);
    }
    note_roll(notes, BLOCKED_TITLE, &(struct roll){ (const char **)lines.items, lines.count }, MOST_NAMED);
}

static void note_reviewed(struct notes *notes, const struct timeline *timeline)
{
    scoped(roll) struct roll reviewed = { 0 };
    for (size_t i = timeline->count; i-- > 0;) {
        const struct night *night = &timeline->nights[i];
        bool is_changed = false;
        for (size_t track = 0; track < timeline->track_count; track++)
            is_changed = is_changed || (night->groups[track] && night->groups[track]->before_review);
        if (is_changed)
            *ARRAY_PUSH(reviewed.names, reviewed.count) = night->run;
    }
    note_roll(notes, "The figures are after review, which set trials or findings aside in", &reviewed, MOST_NAMED);
}

static void write_nights(FILE *out, const void *loaded)
{
    const struct timeline *timeline = loaded;
    scoped(calendar) struct calendar calendar = calendar_of(timeline);
    scoped(kinds) struct kinds kinds = { 0 };
    scoped(notes) struct notes notes = { 0 };
    bool has_baseline = false;
    for (const struct night *night = timeline->nights; night < timeline->nights + timeline->count; night++) {
        has_baseline = has_baseline || night->is_baseline;
        for (size_t track = 0; track < timeline->track_count; track++)
            for (size_t i = 0; night->groups[track] && i < night->groups[track]->kind_count; i++)
                kinds_add(&kinds, night->groups[track]->kinds[i].name);
    }
    scoped(heap) char *heading = timeline->series ? must_format("The series %s, up to %s", timeline->series,
                                                                timeline->nights[timeline->count - 1].run)
                                                  : must_strdup("Run by run");
    const bool hides_bands = timeline->track_count > 1 && !shows_bars(timeline);
    card_begin(out, heading,
               hides_bands
                   ? "Each run's own figures. Choose a model in the legend for its 95% intervals, or the upper bound "
                     "where a rate is 0. " LINE_BREAKS
                   : "Each run's own figures, with 95% intervals, or the upper bound where a rate is 0. " LINE_BREAKS);
    legend_begin(out);
    for (size_t track = 0; track < timeline->track_count; track++)
        series_write_key(out, timeline->tracks[track].series);
    if (!shows_bars(timeline) && !hides_bands)
        legend_add(out, KEY_BAND, "the interval");
    if (has_baseline)
        legend_add(out, KEY_BASELINE, "runs of the baseline");
    legend_end(out);
    note_reviewed(&notes, timeline);
    note_guarded(&notes, timeline);
    note_limits(&notes, timeline);
    write_panels(out, timeline, &calendar, NULL, &notes);
    for (size_t i = 0; i < kinds.count; i++)
        write_panels(out, timeline, &calendar, kinds.names[i], &notes);
    card_end(out, &notes);
}

const struct chart_type chart_nights = {
    "Figures night by night need several runs of one model, or a run with earlier ones in its series.", timeline_load,
    write_nights, timeline_free
};
