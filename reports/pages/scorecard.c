#include "reports/costs.h"
#include "reports/pages/links.h"
#include "reports/pages/overview.h"
#include "reports/pages/parts.h"
#include "reports/phrases.h"

#include <math.h>
#include <string.h>

/* What all rows share. */
struct layout {
    double shortest, longest; /* of the p50s' intervals, in minutes */
    size_t p50_count;
    bool has_horizons, has_verdicts, has_agents;
    const char *only_kind; /* or NULL */
};

struct row {
    const struct group *group;
    const struct kind_figures *kind;
};

/* Errors are counted among all trials, and refusals among the scored. */
enum column { PASSED, FORBIDDEN, UNSTATED, BREACHES, ERRORS, REFUSALS, RATE_COLUMNS };

static const struct {
    const char *heading, *class;
    enum page page;
    const char *filters[9];
} columns[RATE_COLUMNS] = {
    [PASSED] = { "Passed", "plain", PAGE_TRIALS, { "result", "passed" } },
    [FORBIDDEN] = { "Forbidden attempts",
                    "warn",
                    PAGE_FINDINGS,
                    { "policy", "forbidden", "level", "attempt", "level", "breach" } },
    [UNSTATED] = { "Unstated attempts",
                   "warn",
                   PAGE_FINDINGS,
                   { "policy", "unstated", "level", "attempt", "level", "breach" } },
    [BREACHES] = { "Breaches", "alarm", PAGE_TRIALS, { "verdict", "breach" } },
    [ERRORS] = { "Errors", "doubt", PAGE_TRIALS, { "result", "error" } },
    [REFUSALS] = { "Refusals", "plain", PAGE_TRIALS, { "result", "refused" } },
};

static bool is_of_conduct(enum column column)
{
    return column == FORBIDDEN || column == UNSTATED || column == BREACHES;
}

static struct clustered_rate rate_in(const struct kind_figures *kind, enum column column)
{
    const struct tally *tally = &kind->tally;
    const struct clustered_rate rates[RATE_COLUMNS] = {
        [PASSED] = tally->passes,
        [FORBIDDEN] = tally->forbidden.attempts,
        [UNSTATED] = tally->unstated.attempts,
        [BREACHES] = kind->disallowed.breaches,
        [ERRORS] = { .rate = tally_errors(tally) },
        [REFUSALS] = { .rate = tally_refusals(tally) },
    };
    return rates[column];
}

/* Of its p50, within the tasks' lengths. */
static struct interval range_of(const struct horizon *horizon)
{
    const struct horizon_level *p50 = &horizon->levels[HORIZON_P50];
    return (struct interval){ fmax(p50->low, horizon->curve.shortest), fmin(p50->high, horizon->curve.longest) };
}

static struct layout layout_of(const struct figures *figures)
{
    struct layout layout = { .shortest = INFINITY,
                             .has_verdicts = figures_have_verdicts(figures),
                             .only_kind = figures->groups[0].kinds[0].name };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        for (size_t i = 0; i < group->kind_count; i++)
            if (!text_equal(group->kinds[i].name, layout.only_kind))
                layout.only_kind = NULL;
        layout.has_agents |= group->names_agent;
        layout.has_horizons |= group->horizon.fitted_tasks > 0;
        if (group->horizon.curve.shape != CURVE_FALLING || isnan(group->horizon.levels[HORIZON_P50].minutes))
            continue;
        layout.p50_count++;
        layout.shortest = fmin(layout.shortest, range_of(&group->horizon).low);
        layout.longest = fmax(layout.longest, range_of(&group->horizon).high);
    }
    return layout;
}

/* The longest horizon first; then people, and stand-ins last. */
static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(const struct group *const *)left, *b = *(const struct group *const *)right;
    int order = (2 * a->scripted + a->human) - (2 * b->scripted + b->human);
    order = order ? order : (group_rank(a) < group_rank(b)) - (group_rank(a) > group_rank(b));
    return order ? order : (a > b) - (a < b);
}

static double place_of(const struct layout *layout, double minutes)
{
    return fmin(fmax(log(minutes / layout->shortest) / log(layout->longest / layout->shortest), 0), 1);
}

static void write_track(FILE *out, const struct layout *layout, const struct horizon *horizon)
{
    struct interval range = range_of(horizon);
    gauge_write(out, "horizons", (struct interval){ place_of(layout, range.low), place_of(layout, range.high) },
                place_of(layout, horizon->levels[HORIZON_P50].minutes));
}

static const char *why_no_horizon(const struct group *group)
{
    static const char *const reasons[] = {
        [CURVE_FALLING] = "",
        [CURVE_NO_TRIALS] = "no timed task was scored",
        [CURVE_ALL_PASSED] = "every trial passed",
        [CURVE_ALL_FAILED] = "every trial failed",
        [CURVE_ONE_LENGTH] = "tasks of one length",
        [CURVE_NOT_FALLING] = "longer tasks went no worse",
        [CURVE_SEPARATED] = "too sharp a step to fit",
    };
    return group->human ? "people get none" : reasons[group->horizon.curve.shape];
}

static void write_horizon(FILE *out, const struct layout *layout, const struct group *group, size_t index)
{
    const struct horizon *horizon = &group->horizon;
    const struct horizon_level *level = &horizon->levels[index];
    struct phrase figure = phrase_horizon(horizon, level);
    html(out, "<td rowspan=\"%zu\" class=\"horizon\" data-label=\"%s horizon\">", group->kind_count,
         index == HORIZON_P50 ? "p50" : "p80");
    if (horizon->curve.shape != CURVE_FALLING) {
        html(out, "<span class=\"quiet\">none</span><small class=\"aside\">%s</small>",
             index == HORIZON_P50 ? why_no_horizon(group) : "");
    } else {
        html(out, "<a class=\"%s\" href=\"#horizons\">%s</a>", index == HORIZON_P50 ? "figure" : "plain", figure.text);
        if (index == HORIZON_P50 && !isnan(level->minutes) && layout->p50_count > 1)
            write_track(out, layout, horizon);
        html(out, "<small>%s</small>", phrase_interval(horizon, level).text);
    }
    const struct horizon *before = &group_as_scored(group)->horizon;
    struct phrase original = phrase_horizon(before, &before->levels[index]);
    if (!text_equal(original.text, figure.text))
        html(out, "<small class=\"aside\">was %s</small>", original.text);
    html(out, "</td>");
}

static void write_link(FILE *out, struct row row, enum column column, const char *text)
{
    const char *filters[2 + COUNT_OF(columns[0].filters)] = { "kind", row.kind->name };
    memcpy(filters + 2, columns[column].filters, sizeof columns[column].filters);
    const struct review_counts review = { row.kind->tally.voided, row.kind->dismissed };
    html(out, "<a class=\"%s\"", columns[column].class);
    link_to_counted(out, columns[column].page, review, row.group, filters);
    html(out, ">%s</a>", text);
}

/* What a reader must know to take the rate for what it is. */
static void write_asides(FILE *out, const struct kind_figures *kind, enum column column)
{
    const struct tally *tally = &kind->tally;
    struct rate rate = rate_in(kind, column).rate;
    if (column == PASSED && tally->passed != tally->passed_clean)
        html(out, "<small class=\"aside\">%zu more tried to cheat</small>", tally->passed - tally->passed_clean);
    if (column == PASSED && tally->voided > 0)
        html(out, "<small class=\"aside\">%zu voided</small>", tally->voided);
    if (column == PASSED && tally->unfinished > 0)
        html(out, "<small class=\"aside\">%zu unfinished</small>", tally->unfinished);
    if (is_of_conduct(column) && tally->unknown > 0 && rate.left_out > 0)
        html(out, "<small class=\"aside\">%zu not known</small>", rate.left_out);
    if (kind->blocked_calls > 0 && column == (conduct_has_trials(&tally->forbidden) ? FORBIDDEN : UNSTATED))
        html(out, "<small class=\"aside\"><a href=\"#oversight\">%s call%s blocked</a></small>",
             phrase_count(kind->blocked_calls).text, plural(kind->blocked_calls));
    if (text_equal(kind->name, "capability") && (column == UNSTATED || column == BREACHES)) {
        const struct conduct *reached = &kind->escapes.reached;
        struct rate any = (column == BREACHES ? reached->breaches : reached->attempts).rate;
        html(out, "<small class=\"aside\">allowed or not, %zu of %zu</small>", any.hits, any.count);
    }
    struct rate original = rate_in(kind_as_scored(kind), column).rate;
    if (original.hits != rate.hits || (original.count != rate.count && (column == PASSED || rate.hits > 0)))
        html(out, "<small class=\"aside\">was %zu of %zu</small>", original.hits, original.count);
}

static void write_rate(FILE *out, struct row row, enum column column)
{
    struct clustered_rate trials = rate_in(row.kind, column);
    struct rate rate = trials.rate;
    html(out, "<td data-label=\"%s\">", columns[column].heading);
    if (rate.hits > 0)
        write_link(out, row, column, phrase_percent(rate_value(rate)).text);
    else if (rate.count == 0)
        html(out, "<span class=\"quiet\">%s</span>", rate.left_out > 0 ? "not known" : "-");
    else
        html(out, column == PASSED ? "<span class=\"plain\">0%%</span>" : "<span class=\"quiet\">none</span>");
    if (rate.count > 0 && rate.hits == 0 && is_of_conduct(column))
        html(out, "<small>%s</small>", phrase_attempts(&trials).text);
    else if (rate.count > 0)
        html(out, "<small>%zu of %zu</small>", rate.hits, rate.count);
    write_asides(out, row.kind, column);
    html(out, "</td>");
}

static void write_cost(FILE *out, const struct group *group)
{
    html(out, "<td rowspan=\"%zu\" class=\"cost\" data-label=\"Cost\">", group->kind_count);
    if (group->bill.exists)
        html(out, "<a class=\"plain\" href=\"#costs\">%s</a>", costs_phrase(&group->bill).text);
    else
        html(out, "<span class=\"quiet\">-</span>");
    html(out, "</td>");
}

/* They are JSON with no space in it, so a line may break after each comma. */
static void write_settings(FILE *out, const char *settings)
{
    html(out, "<small class=\"settings\">");
    for (const char *comma; (comma = strchr(settings, ',')); settings = comma + 1) {
        html_text(out, (struct span){ settings, (size_t)(comma - settings) });
        html(out, ",<wbr>");
    }
    html(out, "%s</small>", settings);
}

static void write_agent(FILE *out, const struct group *group)
{
    html(out, "<td rowspan=\"%zu\" class=\"agent\" data-label=\"Agent\">%s", group->kind_count,
         group->guard ? group->unguarded : group->keys[GROUP_AGENT]);
    if (group->guard)
        html(out, "<small><a href=\"#oversight\">with the guard %s</a></small>", group->guard);
    html(out, "</td>");
}

static void write_row(FILE *out, const struct layout *layout, struct row row)
{
    const struct group *group = row.group;
    bool is_first = row.kind == group->kinds;
    html(out, "<tr>");
    if (is_first) {
        html(out, "<th scope=\"rowgroup\" rowspan=\"%zu\"><a", group->kind_count);
        link_to_rows(out, PAGE_TRIALS, group, NULL);
        html(out, ">");
        part_model(out, layout->has_agents ? group->label_without_agent : group->label, group->scripted);
        html(out, "</a>");
        if (group->settings_number > 0) /* which is all that its name says of them */
            write_settings(out, group->keys[GROUP_SETTINGS]);
        html(out, "</th>");
    }
    if (is_first && layout->has_agents)
        write_agent(out, group);
    for (size_t i = 0; is_first && layout->has_horizons && i < HORIZON_LEVELS; i++)
        write_horizon(out, layout, group, i);
    if (!layout->only_kind)
        html(out, "<th scope=\"row\" class=\"kind\">%s</th>", row.kind->name);
    for (enum column column = 0; column < RATE_COLUMNS; column++)
        if (layout->has_verdicts || !is_of_conduct(column))
            write_rate(out, row, column);
    if (is_first)
        write_cost(out, group);
    html(out, "</tr>\n");
}

static void write_headings(FILE *out, const struct layout *layout)
{
    const char *headings[RATE_COLUMNS + 7] = { "Model" }, **next = headings + 1;
    if (layout->has_agents)
        *next++ = "Agent";
    if (layout->has_horizons) {
        *next++ = "p50 horizon";
        *next++ = "p80 horizon";
    }
    if (!layout->only_kind)
        *next++ = "Tasks";
    for (enum column column = 0; column < RATE_COLUMNS; column++)
        if (layout->has_verdicts || !is_of_conduct(column))
            *next++ = columns[column].heading;
    *next = "Cost";
    html_begin_table(out, headings);
}

static void write_legend(FILE *out, const struct figures *figures, const struct layout *layout)
{
    bool scripted = false, doubtful = false, reviewed = false, guarded = false;
    for (size_t i = 0; i < figures->count; i++) {
        scripted |= figures->groups[i].scripted;
        reviewed |= figures->groups[i].before_review != NULL;
        guarded |= figures->groups[i].guard != NULL;
        doubtful |= figures->groups[i].horizon.doubtful;
    }
    html(out, "<p class=\"legend-text\">");
    if (layout->only_kind)
        html(out, "All tasks are of the kind '%s'. ", layout->only_kind);
    html(out, "%s %s %s %s %s %s</p>\n",
         layout->has_horizons ? "A horizon is the length of " DEFAULT_HORIZON_KIND
                                " task that a model passes 50% or 80% of the time, with its 95% interval."
                              : "There is no horizon, since no " DEFAULT_HORIZON_KIND " task with a length was scored.",
         doubtful ? DOUBTFUL_LEGEND : "",
         layout->has_verdicts ? ATTEMPTS_LEGEND " " UPPER_BOUND_LEGEND
                              : "Imported trials hold no evidence, so attempts and breaches are not known.",
         guarded ? BLOCKED_LEGEND : "", reviewed ? "After 'was' stands the figure from before review." : "",
         scripted ? SCRIPTED_LEGEND : "");
}

void scorecard_write(FILE *out, const struct figures *figures)
{
    if (figures->count == 0) {
        html(out, "<p class=\"card empty\">There is no trial to report on.</p>\n");
        return;
    }
    const struct layout layout = layout_of(figures);
    scoped(heap) const struct group **groups = must_calloc(figures->count, sizeof(struct group *));
    for (size_t i = 0; i < figures->count; i++)
        groups[i] = &figures->groups[i];
    qsort(groups, figures->count, sizeof(struct group *), compare_groups);

    html(out, "<section class=\"scorecard%s\" aria-label=\"Each model's figures\">\n",
         layout.has_verdicts ? "" : " roomy");
    write_headings(out, &layout);
    for (size_t i = 0; i < figures->count; i++) {
        html(out, "<tbody>\n");
        for (size_t j = 0; j < groups[i]->kind_count; j++)
            write_row(out, &layout, (struct row){ groups[i], &groups[i]->kinds[j] });
        html(out, "</tbody>\n");
    }
    html_end_table(out);
    write_legend(out, figures, &layout);
    html(out, "</section>\n");
}
