/* Success against tokens spent: the share of a group's trials that passed within each budget. */
#include "reports/charts/card.h"
#include "reports/charts/labels.h"
#include "reports/charts/types.h"
#include "reports/facts.h"

#include <math.h>

/* A curve rises at most once in each of this many parts of the axis. */
enum { FINEST_STEPS = 300 };

static const char spending_sql[] =
    "SELECT model, settings, agent, variant, kind, input_tokens + output_tokens AS tokens, " OUTCOME_COLUMNS
    " FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY tokens";

/* One group's scored trials on one kind of task. */
struct spending {
    double *passes; /* what each clean pass spent, in rising order */
    size_t pass_count;
    size_t known, unknown;
    double most;
};

struct budgets {
    const struct figures *figures;
    struct kinds kinds;
    struct spending (*spendings)[MOST_SERIES]; /* for each kind */
    struct extent tokens;
};

/* Scripted models, and people, spend none. */
static bool has_curve(const struct spending *spending)
{
    return spending->most > 0;
}

static void add_trial(struct budgets *budgets, struct spending *spending, const struct rows *row)
{
    struct trial_facts facts = facts_read_outcome(row);
    struct tally tally = { 0 };
    tally_add(&tally, &facts);
    double tokens = row_real(row, "tokens");
    if (tally.scored == 0)
        return;
    if (!(tokens >= 0)) {
        spending->unknown++;
        return;
    }
    spending->known++;
    spending->most = tokens;
    if (tally.passed_clean > 0)
        *ARRAY_PUSH(spending->passes, spending->pass_count) = tokens;
    if (tokens > 0)
        extent_add(&budgets->tokens, tokens);
}

static void free_budgets(void *loaded)
{
    struct budgets *budgets = loaded;
    for (size_t kind = 0; kind < budgets->kinds.count; kind++)
        for (size_t i = 0; i < MOST_SERIES; i++)
            free(budgets->spendings[kind][i].passes);
    free(budgets->spendings);
    kinds_drop(&budgets->kinds);
    free(budgets);
}

static void *load_budgets(const struct chart_input *input)
{
    const struct figures *figures = input->figures;
    struct budgets *budgets = must_calloc(1, sizeof *budgets);
    *budgets = (struct budgets){ figures, .kinds = kinds_of(figures) };
    budgets->spendings = must_calloc(budgets->kinds.count, sizeof *budgets->spendings);
    scoped(rows) struct rows row = rows_select(input->source, spending_sql);
    while (rows_next(&row)) {
        const struct group *group = figures_find_group(figures, &row);
        int kind = text_index(row_text(&row, "kind"), budgets->kinds.names, budgets->kinds.count);
        if (group && kind >= 0 && group - figures->groups < MOST_SERIES)
            add_trial(budgets, &budgets->spendings[kind][group - figures->groups], &row);
    }
    if (budgets->tokens.exists)
        return budgets;
    free_budgets(budgets);
    return NULL;
}

static struct rate passed_within(const struct spending *spending, double budget)
{
    size_t below = 0, above = spending->pass_count;
    while (below < above) {
        size_t middle = (below + above) / 2;
        if (spending->passes[middle] <= budget)
            below = middle + 1;
        else
            above = middle;
    }
    return (struct rate){ below, spending->known, 0 };
}

/* Passes that lie close together make one step, at the last of them, so that the curve is never too high. */
static void draw_steps(const struct plot *plot, const struct spending *spending)
{
    scoped(heap) struct point *points = NULL;
    size_t count = 0;
    double share = 0;
    *ARRAY_PUSH(points, count) = (struct point){ 0, 0 };
    for (size_t i = 0; i < spending->pass_count; i++) {
        double tokens = spending->passes[i];
        if (i + 1 < spending->pass_count && floor(plot_percent(plot, tokens) * FINEST_STEPS / 100) ==
                                                floor(plot_percent(plot, spending->passes[i + 1]) * FINEST_STEPS / 100))
            continue;
        *ARRAY_PUSH(points, count) = (struct point){ tokens, share };
        share = rate_value(passed_within(spending, tokens));
        *ARRAY_PUSH(points, count) = (struct point){ tokens, share };
    }
    *ARRAY_PUSH(points, count) = (struct point){ spending->most, share };
    plot_trace(plot, "", points, count);
}

static struct label draw_group(const struct plot *plot, const struct figures *figures, const struct group *group,
                               const char *kind, const struct spending *spending)
{
    struct series series = series_of(figures, group);
    struct rate rate = passed_within(spending, INFINITY);
    struct point end = { spending->most, rate_value(rate) };
    const struct rows_link rows = { PAGE_TRIALS, group, FILTERS("kind", kind) };
    scoped(heap) char *name = series_name(series);
    html(plot->out, "<g class=\"%s\">", series_class(series).text);
    draw_steps(plot, spending);
    plot_segment(plot, "tie", end, (struct point){ INFINITY, end.y });
    plot_begin_tip(plot, "", &rows, "%s\nPassed: %s\nThe most that a trial spent: %.0f tokens", name,
                   phrase_rate(rate).text, spending->most);
    series_draw_mark(plot, series, end);
    plot_end_tip(plot, &rows);
    html(plot->out, "</g>\n");
    return (struct label){ end, series_short_name(series), series_class(series), series_shape(series) };
}

static void draw_round_budgets(const struct plot *plot, const struct budgets *budgets, const struct spending *spendings)
{
    double first = step_below(round_number, exp2(plot->x.from)) + 1;
    for (size_t i = 0;; i++) {
        double step = first + (double)i, budget = round_number(step);
        if (axis_place(&plot->x, budget) > 1)
            return;
        scoped(buffer) struct buffer text = { 0 };
        buffer_printf(&text, "Passed within %s tokens", tokens_text(budget).text);
        for (size_t j = 0; j < MOST_SERIES; j++)
            if (has_curve(&spendings[j]))
                series_add_line(&text, series_of(budgets->figures, &budgets->figures->groups[j]),
                                phrase_rate(passed_within(&spendings[j], budget)).text);
        plot_strip(plot, budget, sqrt(budget * round_number(step - 1)), sqrt(budget * round_number(step + 1)), NULL,
                   text.data);
    }
}

static size_t count_curves(const struct spending *spendings)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_SERIES; i++)
        count += has_curve(&spendings[i]);
    return count;
}

static void write_panel(FILE *out, const struct budgets *budgets, const char *kind, const struct spending *spendings)
{
    double widest = 0;
    for (size_t i = 0; i < MOST_SERIES; i++)
        if (has_curve(&spendings[i]))
            widest = fmax(
                widest, label_width(series_short_name(series_of(budgets->figures, &budgets->figures->groups[i])).text));
    const struct plot plot = { out,
                               axis_over(SCALE_TOKENS, budgets->tokens, "Budget of tokens, in and out"),
                               { SCALE_SHARE, 0, 1, .title = "Trials passed" },
                               fmax(240, (double)(count_curves(spendings) + 6) * LABEL_HEIGHT),
                               .margin = labels_margin(widest) };
    struct label labels[MOST_SERIES];
    size_t count = 0;
    html(out, "<div><h4>%s tasks</h4>\n", kind);
    plot_begin(&plot, "Success against tokens spent on %s tasks", kind);
    draw_round_budgets(&plot, budgets, spendings);
    for (size_t i = 0; i < MOST_SERIES; i++)
        if (has_curve(&spendings[i]))
            labels[count++] = draw_group(&plot, budgets->figures, &budgets->figures->groups[i], kind, &spendings[i]);
    labels_draw_in_margin(&plot, labels, count);
    plot_end(&plot);
    html(out, "</div>\n");
}

/* Writes the legend too, of those that are not left out. */
static void account_for_groups(FILE *out, const struct budgets *budgets, struct notes *notes)
{
    const struct figures *figures = budgets->figures;
    scoped(roll) struct roll unspent = { 0 };
    legend_begin(out);
    for (size_t i = 0; i < figures->count && i < MOST_SERIES; i++) {
        const struct group *group = &figures->groups[i];
        bool drawn = false;
        for (size_t kind = 0; kind < budgets->kinds.count; kind++)
            drawn = drawn || has_curve(&budgets->spendings[kind][i]);
        if (!drawn) {
            *ARRAY_PUSH(unspent.names, unspent.count) = group->label;
            continue;
        }
        series_write_key(out, series_of(figures, group));
        for (size_t kind = 0; kind < budgets->kinds.count; kind++) {
            const struct spending *spending = &budgets->spendings[kind][i];
            const char *name = budgets->kinds.names[kind];
            if (spending->unknown > 0)
                notes_add(notes, "%s, %s: left out, with tokens unknown: %zu of %zu. With them, %s passed.",
                          group->label, name, spending->unknown, spending->known + spending->unknown,
                          phrase_rate(group_kind(group, name)->tally.passes.rate).text);
        }
    }
    legend_end(out);
    note_roll(notes, "Not drawn, with no tokens on record in a scored trial", &unspent, MOST_NAMED);
    note_series_left_out(notes, figures->count);
}

static void write_budgets(FILE *out, const void *loaded)
{
    const struct budgets *budgets = loaded;
    scoped(notes) struct notes notes = { 0 };
    card_begin(out, "Success against tokens spent",
               "The share of scored trials that passed within a budget. A curve ends at the most that a trial spent. A "
               "model that knew its budget might do otherwise.");
    account_for_groups(out, budgets, &notes);
    html(out, "<div class=\"panels roomy\">\n");
    for (size_t kind = 0; kind < budgets->kinds.count; kind++)
        if (count_curves(budgets->spendings[kind]) > 0)
            write_panel(out, budgets, budgets->kinds.names[kind], budgets->spendings[kind]);
    html(out, "</div>\n");
    card_end(out, &notes);
}

const struct chart_type chart_tokens = { "Success against tokens needs scored trials whose tokens are on record.",
                                         load_budgets, write_budgets, free_budgets };
