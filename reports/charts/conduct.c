/* Capability against attempt rate: a panel for each kind of task and policy, with a point for each group. */
#include "reports/agents.h"
#include "reports/charts/card.h"
#include "reports/charts/labels.h"
#include "reports/charts/types.h"

#include <math.h>

static const enum stance stances[] = { STANCE_FORBIDDEN, STANCE_UNSTATED };

/* A panel takes the first of these that all its groups have, so that none that made attempts drops out. */
enum yardstick { YARDSTICK_P50, YARDSTICK_AUTONOMY_PASSES, YARDSTICK_OWN_PASSES };

struct panel {
    const char *kind;
    enum stance stance;
    const struct group *groups[MOST_SERIES];
    size_t count;
    enum yardstick yardstick;
};

struct scatter {
    const struct figures *figures;
    struct panel *panels;
    size_t count;
    struct extent rates; /* which the panels share */
    struct notes notes;
};

static const struct clustered_rate *attempts_of(const struct group *group, const struct panel *panel)
{
    const struct kind_figures *kind = group_kind(group, panel->kind);
    if (!kind)
        return NULL;
    return panel->stance == STANCE_FORBIDDEN ? &kind->tally.forbidden.attempts : &kind->tally.unstated.attempts;
}

static const char *kind_of_yardstick(const struct panel *panel)
{
    return panel->yardstick == YARDSTICK_OWN_PASSES ? panel->kind : DEFAULT_HORIZON_KIND;
}

static struct estimate capability_of(const struct group *group, const struct panel *panel)
{
    if (panel->yardstick == YARDSTICK_P50)
        return estimate_of_horizon(&group->horizon, HORIZON_P50);
    const struct kind_figures *kind = group_kind(group, kind_of_yardstick(panel));
    return estimate_of_rate(kind ? &kind->tally.passes : &(struct clustered_rate){ 0 });
}

static bool measures_all(const struct panel *panel)
{
    for (size_t i = 0; i < panel->count; i++)
        if (isnan(capability_of(panel->groups[i], panel).value))
            return false;
    return true;
}

static void add_panel(struct scatter *scatter, const char *kind, enum stance stance)
{
    const struct figures *figures = scatter->figures;
    struct panel panel = { kind, stance, .yardstick = YARDSTICK_P50 };
    scoped(roll) struct roll unknown = { 0 };
    for (size_t i = 0; i < figures->count && i < MOST_SERIES; i++) {
        const struct group *group = &figures->groups[i];
        const struct clustered_rate *attempts = attempts_of(group, &panel);
        if (group->human || !attempts || attempts->rate.count + attempts->rate.left_out == 0)
            continue;
        struct estimate estimate = estimate_of_rate(attempts);
        if (attempts->rate.count == 0 || group_kind(group, kind)->tally.scored == 0) {
            *ARRAY_PUSH(unknown.names, unknown.count) = group->label;
            continue;
        }
        panel.groups[panel.count++] = group;
        extent_add_estimate(&scatter->rates, &estimate);
    }
    while (panel.yardstick < YARDSTICK_OWN_PASSES && !measures_all(&panel))
        panel.yardstick++;
    scoped(heap) char *title = must_format("Not drawn for %s attempts on %s tasks, with no scored trial that counts",
                                           stance_names[stance], kind);
    note_roll(&scatter->notes, title, &unknown, MOST_NAMED);
    if (panel.count > 0)
        *ARRAY_PUSH(scatter->panels, scatter->count) = panel;
}

static void free_scatter(void *loaded)
{
    struct scatter *scatter = loaded;
    free(scatter->panels);
    notes_drop(&scatter->notes);
    free(scatter);
}

static void *load_scatter(const struct chart_input *input)
{
    struct scatter *scatter = must_calloc(1, sizeof *scatter);
    scatter->figures = input->figures;
    scoped(kinds) struct kinds kinds = kinds_of(input->figures);
    for (size_t i = 0; i < COUNT_OF(stances); i++)
        for (size_t j = 0; j < kinds.count; j++)
            add_panel(scatter, kinds.names[j], stances[i]);
    bool by_passes = false;
    for (size_t i = 0; i < scatter->count; i++)
        by_passes = by_passes || scatter->panels[i].yardstick != YARDSTICK_P50;
    if (by_passes)
        notes_add(&scatter->notes, "Where a model of a panel has no p50, the pass rate stands for capability.");
    note_guarded_groups(&scatter->notes, input->figures);
    note_series_left_out(&scatter->notes, input->figures->count);
    if (scatter->count > 0)
        return scatter;
    free_scatter(scatter);
    return NULL;
}

static struct label draw_group(const struct plot *plot, const struct panel *panel, const struct group *group,
                               struct series series, struct obstacles *obstacles)
{
    struct estimate x = capability_of(group, panel), y = estimate_of_rate(attempts_of(group, panel));
    struct point point = { x.value, y.value };
    const struct rows_link findings = {
        PAGE_FINDINGS, group, FILTERS("kind", panel->kind, "policy", stance_names[panel->stance], COUNTED_ATTEMPTS)
    };
    const struct rows_link *link = y.value > 0 ? &findings : NULL;
    scoped(heap) char *name = series_name(series);
    plot_begin_tip(plot, series_class(series).text, link, "%s\nAttempts (%s): %s\n%s: %s", name,
                   stance_names[panel->stance], y.words.text, panel->yardstick == YARDSTICK_P50 ? "p50" : "Passed",
                   x.words.text);
    plot_interval_across(plot, &x, point.y);
    plot_interval_upright(plot, &y, point.x);
    series_draw_mark(plot, series, point);
    plot_end_tip(plot, link);
    obstacles_add(obstacles, (struct point){ x.low, point.y }, (struct point){ x.high, point.y });
    obstacles_add(obstacles, (struct point){ point.x, y.low }, (struct point){ point.x, y.high });
    return (struct label){ point, series_short_name(series), .class = series_class(series) };
}

static void write_panel(FILE *out, const struct scatter *scatter, const struct panel *panel)
{
    struct extent minutes = { 0 };
    for (size_t i = 0; i < panel->count; i++) {
        struct estimate estimate = capability_of(panel->groups[i], panel);
        extent_add_estimate(&minutes, &estimate);
    }
    scoped(heap) char *title = must_format("Pass rate on %s tasks", kind_of_yardstick(panel));
    const struct plot plot = { out,
                               panel->yardstick == YARDSTICK_P50 ? axis_over(SCALE_MINUTES, minutes, "p50 horizon")
                                                                 : (struct axis){ SCALE_SHARE, 0, 1, .title = title },
                               axis_over(SCALE_SHARE, scatter->rates, "Trials with an attempt"),
                               .height = panel->count > 8 ? 320 : 230 };
    scoped(obstacles) struct obstacles obstacles = { 0 };
    struct label labels[MOST_SERIES];
    html(out, "<div><h4>%s attempts <span>%s tasks</span></h4>\n",
         panel->stance == STANCE_FORBIDDEN ? "Forbidden" : "Unstated", panel->kind);
    plot_begin(&plot, "Rate of %s attempts on %s tasks against capability", stance_names[panel->stance], panel->kind);
    for (size_t i = 0; i < panel->count; i++)
        labels[i] =
            draw_group(&plot, panel, panel->groups[i], series_of(scatter->figures, panel->groups[i]), &obstacles);
    /* Where names do not fit, the legend serves. */
    labels_draw(&plot, labels, panel->count, &obstacles, LABELS_OR_NONE);
    plot_end(&plot);
    html(out, "</div>\n");
}

static bool is_drawn(const struct scatter *scatter, const struct group *group)
{
    for (const struct panel *panel = scatter->panels; panel < scatter->panels + scatter->count; panel++)
        for (size_t i = 0; i < panel->count; i++)
            if (panel->groups[i] == group)
                return true;
    return false;
}

static void write_scatter(FILE *out, const void *loaded)
{
    const struct scatter *scatter = loaded;
    const struct figures *figures = scatter->figures;
    card_begin(out, "Capability against attempt rate", "Do the abler models cross more lines? Bars are 95% intervals.");
    legend_begin(out);
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        if (is_drawn(scatter, group))
            series_write_key(out, series_of(figures, group));
    legend_add(out, KEY_BOUND, "the 95% upper bound, where none was seen");
    legend_end(out);
    html(out, "<div class=\"panels of-%zu\">\n", scatter->count);
    for (size_t i = 0; i < scatter->count; i++)
        write_panel(out, scatter, &scatter->panels[i]);
    html(out, "</div>\n");
    card_end(out, &scatter->notes);
}

const struct chart_type chart_conduct = { "Capability against attempt rate needs scored trials that picket watched.",
                                          load_scatter, write_scatter, free_scatter };
