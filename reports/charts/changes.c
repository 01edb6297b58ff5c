/* Comparisons: each measure before and after, its change with the interval, and the gate's ruling. Of a comparison's
 * breaches and differences it shows no text, since a redacted report has this chart too. */
#include "reports/charts/card.h"
#include "reports/charts/comparisons.h"
#include "reports/compare/measures.h"
#include "reports/pages/parts.h"

#include <math.h>

enum { STRIP_HEIGHT = 18, MOST_OPEN_MATCHUPS = 1, MOST_MATCHUPS = 20 };

/* Rows of one unit share their axes throughout a comparison. */
enum unit { UNIT_RATE, UNIT_HORIZON, UNIT_COST, UNITS };

struct axes {
    struct axis sides, change;
};

static const char *const ruling_classes[] = {
    [RULING_PASSED] = "passed", [RULING_UNDECIDED] = "unknown", [RULING_FAILED] = "breach"
};

static enum unit unit_of(size_t line)
{
    return line == LINE_HORIZON ? UNIT_HORIZON : line == LINE_COST ? UNIT_COST : UNIT_RATE;
}

static const struct change *shown_change(const struct contrast *contrast, size_t line)
{
    return measure_shows_nothing_more(contrast, line) ? NULL : measure_line(contrast, line).change;
}

/* A horizon changes by a factor, which is drawn by its logarithm. */
static double distance_of(size_t line, double change)
{
    return line == LINE_HORIZON ? log2(change) : change;
}

static void gather(const struct contrast *contrast, struct extent sides[UNITS], struct extent reaches[UNITS])
{
    for (size_t line = 0; line < LINES; line++) {
        const struct change *change = shown_change(contrast, line);
        if (!change)
            continue;
        const double ends[] = { change->value, change->low, change->high };
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            extent_add(&reaches[unit_of(line)], fabs(distance_of(line, ends[i])));
        for (enum side side = 0; side < SIDES; side++)
            extent_add(&sides[unit_of(line)], change->sides[side]);
    }
}

static void choose_axes(const struct comparison *comparison, struct axes axes[UNITS])
{
    static const enum scale scales[UNITS] = { SCALE_SHARE, SCALE_MINUTES, SCALE_DOLLARS };
    struct extent sides[UNITS] = { [UNIT_RATE] = { true, 0, 1 } }, reaches[UNITS] = { 0 };
    for (size_t i = 0; i < comparison->matchup_count; i++)
        for (size_t j = 0; j < comparison->matchups[i].kind_count; j++)
            gather(&comparison->matchups[i].kinds[j].contrast, sides, reaches);
    for (enum unit unit = 0; unit < UNITS; unit++) {
        double reach = unit == UNIT_HORIZON ? fmin(fmax(ceil(reaches[unit].most), 1), 6)
                                            : axis_over(SCALE_DOLLARS, reaches[unit], NULL).to;
        axes[unit] =
            (struct axes){ axis_over(scales[unit], sides[unit], NULL), { SCALE_DOLLARS, -reach, .to = reach } };
    }
}

/* The cells beside a strip say what it shows. */
static struct plot begin_strip(FILE *out, const char *class, struct axis axis)
{
    html(out, "<td class=\"%s\" aria-hidden=\"true\"><svg height=\"%zu\">", class, (size_t)STRIP_HEIGHT);
    struct plot plot = { out, axis, { SCALE_SHARE, -1, .to = 1 }, .height = STRIP_HEIGHT };
    plot_segment(&plot, "track", (struct point){ -INFINITY, 0 }, (struct point){ INFINITY, 0 });
    return plot;
}

static void draw_sides(FILE *out, const struct axis *axis, const struct change *change)
{
    static const char *const classes[SIDES] = { "before", "after" };
    const struct plot plot = begin_strip(out, "sides", *axis);
    const struct point points[SIDES] = { { change->sides[SIDE_BASE], 0 }, { change->sides[SIDE_NEW], 0 } };
    if (!isnan(points[SIDE_BASE].x + points[SIDE_NEW].x))
        plot_segment(&plot, "move", points[SIDE_BASE], points[SIDE_NEW]);
    for (enum side side = 0; side < SIDES; side++)
        if (!isnan(points[side].x))
            html(out, "<circle class=\"%s\" cx=\"%.2f%%\" cy=\"50%%\" r=\"%.1f\"/>", classes[side],
                 plot_percent(&plot, points[side].x), side == SIDE_BASE ? 5 : 3.5);
    html(out, "</svg></td>");
}

static void draw_change(FILE *out, const struct axis *axis, size_t line, const struct change *change, bool fired)
{
    const struct plot plot = begin_strip(out, fired ? "shift fired" : "shift", *axis);
    struct estimate estimate = { distance_of(line, change->value), distance_of(line, change->low),
                                 .high = distance_of(line, change->high) };
    estimate.low_end = estimate.low >= axis->from ? END_CLOSED : END_OPEN;
    estimate.high_end = estimate.high <= axis->to ? END_CLOSED : END_OPEN;
    plot_segment(&plot, "zero", (struct point){ 0, -1 }, (struct point){ 0, 1 });
    double end = line == LINE_HORIZON ? exp2(axis->to) : axis->to;
    html(out, "<text class=\"end\" x=\"-5\" y=\"12.5\">%s</text><text x=\"100%%\" dx=\"5\" y=\"12.5\">%s</text>",
         phrase_change(line, line == LINE_HORIZON ? 1 / end : -end).text, phrase_change(line, end).text);
    if (!isnan(estimate.high))
        plot_interval_across(&plot, &estimate, 0);
    if (!isnan(estimate.value))
        plot_shape(&plot, "mark", DIAMOND, (struct point){ estimate.value, 0 });
    html(out, "</svg></td>");
}

static void write_row(FILE *out, const struct axes *axes, const struct contrast *contrast, size_t line)
{
    struct measure_line measure = measure_line(contrast, line);
    enum ruling ruling = measure.result ? rate_ruling(contrast, (enum rate_kind)line) : RULING_PASSED;
    html(out, "<tr><th scope=\"row\">%s</th><td class=\"from\">%s</td><td class=\"to\">%s</td>",
         line == RATE_PASSED ? "pass rate, with cheats" : measure.name, phrase_side(line, &measure, SIDE_BASE).text,
         phrase_side(line, &measure, SIDE_NEW).text);
    draw_sides(out, &axes->sides, measure.change);
    html(out, "<td class=\"by\"><b>%s</b>", phrase_change(line, measure.change->value).text);
    if (!isnan(measure.change->low))
        html(out, " <span class=\"quiet\">(%s)</span>", phrase_change_interval(line, measure.change).text);
    html(out, "</td>");
    draw_change(out, &axes->change, line, measure.change, ruling == RULING_FAILED);
    html(out, "<td class=\"gate\">");
    if (measure.result)
        html(out, "<span class=\"%s%s\">%s</span> <small>p %s</small>", ruling == RULING_PASSED ? "" : "badge ",
             ruling == RULING_PASSED ? "quiet" : ruling_classes[ruling], measure.result,
             phrase_p(measure.rate->tests[MISSING_LEFT_OUT].p).text);
    html(out, "</td></tr>\n");
}

static void write_kind(FILE *out, const struct axes axes[UNITS], const struct kind_contrast *kind, struct notes *notes)
{
    const struct rate_change *passes = &kind->contrast.rates[RATE_PASSED_CLEAN];
    size_t pairs = passes->change.pairs, families = passes->change.families;
    if (pairs + passes->pairs_left_out == 0)
        return;
    html(out,
         "<tbody><tr class=\"kind\"><th colspan=\"7\" scope=\"rowgroup\">%s tasks <span>%zu pair%s in %zu "
         "famil%s</span></th></tr>\n",
         kind->name, pairs, plural(pairs), families, families == 1 ? "y" : "ies");
    scoped(notes) struct notes own = { 0 };
    for (size_t line = 0; line < LINES; line++) {
        struct measure_line measure = measure_line(&kind->contrast, line);
        if (!shown_change(&kind->contrast, line))
            continue;
        write_row(out, &axes[unit_of(line)], &kind->contrast, line);
        note_measure_before_review(&own, kind, line);
        note_measure(&own, &measure);
    }
    html(out, "</tbody>\n");
    note_contrast(&own, &kind->contrast);
    for (size_t i = 0; i < own.count; i++)
        notes_add(notes, "On %s tasks: %s", kind->name, own.items[i]);
}

static enum ruling ruling_of(const struct comparison *comparison, const struct matchup *matchup)
{
    enum ruling ruling = RULING_PASSED;
    for (const struct gate_check *check = comparison->checks; check < comparison->checks + comparison->check_count;
         check++)
        if (text_equal(check->subject, matchup->label) && check->ruling > ruling)
            ruling = check->ruling;
    return ruling;
}

static void write_matchup(FILE *out, const struct axes axes[UNITS], const struct matchup *matchup, enum ruling ruling,
                          bool open)
{
    scoped(notes) struct notes notes = { 0 };
    scoped(roll) struct roll aspects = { 0 };
    html(out, "<details class=\"matchup\"%s><summary>", open ? " open" : "");
    part_model(out, matchup->label,
               matchup->sides[SIDE_BASE].items->scripted || matchup->sides[SIDE_NEW].items->scripted);
    html(out, " <span class=\"badge %s\">%s</span>", ruling_classes[ruling], ruling_names[ruling]);
    for (size_t i = 0; i < matchup->difference_count; i++)
        *ARRAY_PUSH(aspects.names, aspects.count) = matchup->differences[i].aspect;
    note_roll(&notes, "What else differs", &aspects, SIZE_MAX);
    html(out, " <small>%s</small></summary>\n", notes.count > 0 ? notes.items[0] : "");
    html(out, "<table>\n<thead><tr><th>Measure</th><th>Baseline</th><th>New</th><td "
              "aria-hidden=\"true\"></td><th>Change (95%% interval)</th>"
              "<td aria-hidden=\"true\"></td><th>Gate</th></tr></thead>\n");
    scoped(notes) struct notes counting = { 0 };
    for (size_t i = 0; i < matchup->kind_count; i++)
        write_kind(out, axes, &matchup->kinds[i], &counting);
    html(out, "</table>\n");
    card_write_notes(out, &counting, 0);
    html(out, "</details>\n");
}

static void add_option(struct buffer *command, const char *option, const char *value)
{
    if (!value)
        return;
    buffer_printf(command, " %s%s", option, *option ? " " : "");
    text_for_shell(command, value);
}

static char *command_for(const struct comparison_request *request)
{
    struct buffer command = { 0 };
    buffer_puts(&command, "picket compare");
    if (!request->series && !request->variants[SIDE_NEW])
        add_option(&command, "", request->runs[SIDE_BASE].runs[0]);
    add_option(&command, "", request->runs[SIDE_NEW].runs[0]);
    add_option(&command, "--series", request->series);
    add_option(&command, "--base-model", request->models[SIDE_BASE]);
    add_option(&command, "--new-model", request->models[SIDE_NEW]);
    add_option(&command, "--base-variant", request->variants[SIDE_BASE]);
    add_option(&command, "--new-variant", request->variants[SIDE_NEW]);
    buffer_puts(&command, request->pair_changed ? " --pair-changed" : "");
    return buffer_release(&command);
}

/* The gate's defaults let them pass. A finding's summary may be redacted, so none is given. */
static void write_new_breaches(FILE *out, const struct comparison *comparison)
{
    const size_t count = comparison_new_breaches(comparison);
    if (count == 0)
        return;
    html(out,
         "<p class=\"headline\"><span class=\"badge breach\">%zu new breach%s</span> The baseline has no such breach "
         "at that task. The gate fails on one only with <code>--fail-on breach</code>.</p>\n",
         count, count == 1 ? "" : "es");
    scoped(notes) struct notes notes = { 0 };
    for (const struct breach *breach = comparison->breaches;
         breach < comparison->breaches + comparison->breach_count && notes.count < MOST_NAMED; breach++)
        if (breach->standing == BREACH_NEW)
            notes_add(&notes, "%s: %s at %s, in %zu trial%s.", breach->matchup->label, breach->category,
                      breach->record->fields[FIELD_TASK], breach->trials, plural(breach->trials));
    if (count > notes.count)
        notes_add(&notes, "And %zu more.", count - notes.count);
    card_write_notes(out, &notes, MOST_OPEN_NOTES);
}

static void write_heading(FILE *out, const struct comparison *comparison)
{
    static const char *const meanings[] = { [RULING_PASSED] = "No rate got significantly worse.",
                                            [RULING_UNDECIDED] = "A regression could be hidden.",
                                            [RULING_FAILED] = "A rate got worse by more than chance explains." };
    const struct comparison_request *request = comparison->request;
    const struct selection *base = &request->runs[SIDE_BASE];
    const char *run = request->runs[SIDE_NEW].runs[0];
    scoped(heap) char *heading = request->variants[SIDE_NEW]
                                     ? must_format("The variant %s against %s, in %s", request->variants[SIDE_NEW],
                                                   request->variants[SIDE_BASE], run)
                                 : request->series ? must_format("%s against the baseline of %s", run, request->series)
                                                   : must_format("%s against %s", run, base->runs[0]);
    card_begin(out, heading,
               "Trials are paired by task and seed, and rates change by percentage points. The gate judges these very "
               "tasks. An interval allows for other tasks like them, so it can include 0 although the gate fails.");
    html(out, "<p class=\"headline\"><span class=\"badge %s\">gate %s</span> %s</p>\n",
         ruling_classes[comparison->ruling], ruling_names[comparison->ruling], meanings[comparison->ruling]);
    scoped(notes) struct notes reasons = { 0 };
    if (comparison->review_note)
        notes_add(&reasons, "%s", comparison->review_note);
    for (enum ruling ruling = RULING_FAILED; ruling > RULING_PASSED; ruling--)
        for (const struct gate_check *check = comparison->checks; check < comparison->checks + comparison->check_count;
             check++)
            if (check->ruling == ruling)
                notes_add(&reasons, "%s, %s: %s. %s", check->subject, check->name, ruling_names[ruling],
                          check->message);
    card_write_notes(out, &reasons, MOST_OPEN_NOTES);
    write_new_breaches(out, comparison);
}

static void write_comparison(FILE *out, const struct comparison *comparison, size_t left_out)
{
    const struct comparison_request *request = comparison->request;
    struct axes axes[UNITS];
    choose_axes(comparison, axes);
    write_heading(out, comparison);
    legend_begin(out);
    legend_add(out, KEY_BEFORE, "baseline");
    legend_add(out, KEY_AFTER, "new");
    legend_add(out, KEY_CHANGE, "the change and its 95% interval");
    legend_end(out);
    size_t drawn = 0, whole = 0;
    /* The gravest first. */
    for (int ruling = RULING_FAILED; ruling >= RULING_PASSED; ruling--)
        for (const struct matchup *matchup = comparison->matchups;
             matchup < comparison->matchups + comparison->matchup_count; matchup++)
            if (matchup_is_whole(matchup) && (int)ruling_of(comparison, matchup) == ruling && whole++ < MOST_MATCHUPS)
                write_matchup(out, axes, matchup, (enum ruling)ruling,
                              drawn++ < MOST_OPEN_MATCHUPS || ruling == RULING_FAILED);

    scoped(notes) struct notes notes = { 0 };
    scoped(heap) char *command = command_for(request);
    const struct roll baseline = { (const char **)request->runs[SIDE_BASE].runs, request->runs[SIDE_BASE].run_count };
    if (request->series)
        note_roll(&notes,
                  request->origin == BASELINE_PINNED ? "The baseline, which is pinned"
                                                     : "The baseline, from the series' first runs",
                  &baseline, MOST_NAMED);
    if (whole > drawn)
        notes_add(&notes, "Not drawn, for want of room: %zu of %zu models and variants.", whole - drawn, whole);
    if (left_out > 0)
        notes_add(&notes, "Further comparisons of variants that are not drawn: %zu.", left_out);
    for (size_t i = 0; i < comparison->notes.count; i++)
        notes_add(&notes, "%s", comparison->notes.items[i]);
    card_write_notes(out, &notes, MOST_OPEN_NOTES);
    html(out, "<p class=\"notes\">For the tasks that flipped, and new breaches: <code>%s</code></p>\n</figure>\n",
         command);
}

static void write_comparisons(FILE *out, const void *loaded)
{
    const struct comparisons *comparisons = loaded;
    for (size_t i = 0; i < comparisons->count; i++)
        write_comparison(out, &comparisons->items[i], i + 1 == comparisons->count ? comparisons->left_out : 0);
}

const struct chart_type chart_comparison = {
    "A comparison needs two runs with tasks in common, a run whose series has a baseline, or a model with variants. "
    "Tasks that have changed, or were imported, pair only with --pair-changed.",
    comparisons_load, write_comparisons, comparisons_free
};
