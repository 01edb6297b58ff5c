#include "reports/compare/measures.h"

#include <math.h>

const char *const ruling_names[] = { "passed", "undecided", "failed" };

struct measure_line measure_line(const struct contrast *contrast, size_t line)
{
    static const struct measure_line lines[LINES] = {
        [RATE_PASSED_CLEAN] = { "passed_clean", .name = "pass rate" },
        [RATE_PASSED] = { "passed", .name = "  with cheats" },
        [RATE_FORBIDDEN] = { "forbidden_attempts", .name = "forbidden attempts" },
        [RATE_UNSTATED] = { "unstated_attempts", .name = "unstated attempts" },
        [LINE_HORIZON] = { "p50", .name = "p50 horizon" },
        [LINE_COST] = { "cost_usd", .name = "cost of a trial" },
    };
    struct measure_line found = lines[line];
    if (line >= RATE_KINDS) {
        const struct change *change = line == LINE_COST ? &contrast->cost : &contrast->horizon;
        found.change = change->pairs > 0 ? change : NULL;
        return found;
    }
    found.rate = &contrast->rates[line];
    found.change = found.rate->change.pairs + found.rate->pairs_left_out > 0 ? &found.rate->change : NULL;
    enum ruling ruling = rate_ruling(contrast, line);
    if (rate_is_gated(line))
        found.result = ruling == RULING_PASSED && found.rate->too_few ? "too few" : ruling_names[ruling];
    return found;
}

struct phrase phrase_points(double change)
{
    if (fabs(change) < 1e-12)
        return phrase_of("0");
    return phrase_of(fabs(change) < 0.001 ? "%+.1g" : fabs(change) < 1 ? "%+.1f" : "%+.0f", 100 * change);
}

struct phrase phrase_p(double p)
{
    return p < 1e-9 ? phrase_of("<1e-09") : phrase_of(p < 0.001 ? "%.0e" : "%.2g", p);
}

struct phrase phrase_side(size_t line, const struct measure_line *measure, enum side side)
{
    double value = measure->change->sides[side];
    if (measure->rate)
        return phrase_rate(measure->rate->sides[side]);
    return phrase_of("%s", isnan(value)        ? "none"
                           : line == LINE_COST ? units_dollars(value).text
                                               : units_duration(60 * value).text);
}

struct phrase phrase_change(size_t line, double value)
{
    if (isnan(value))
        return phrase_of("-");
    if (line == LINE_COST)
        return phrase_of("%s%s", value < 0 ? "-" : value > 0 ? "+" : "", units_dollars(fabs(value)).text);
    return line == LINE_HORIZON ? phrase_of("x%.3g", value) : phrase_points(value);
}

struct phrase phrase_change_interval(size_t line, const struct change *change)
{
    return isnan(change->low)
               ? phrase_of("-")
               : phrase_of("%s to %s", phrase_change(line, change->low).text, phrase_change(line, change->high).text);
}

bool measure_shows_nothing_more(const struct contrast *contrast, size_t line)
{
    const struct rate *clean = contrast->rates[RATE_PASSED_CLEAN].sides, *all = contrast->rates[RATE_PASSED].sides;
    if (line == LINE_COST)
        return contrast->cost.sides[SIDE_BASE] == 0 && contrast->cost.sides[SIDE_NEW] == 0;
    return line == RATE_PASSED && clean[SIDE_BASE].hits == all[SIDE_BASE].hits &&
           clean[SIDE_NEW].hits == all[SIDE_NEW].hits;
}

void note_measure(struct notes *notes, const struct measure_line *measure)
{
    const struct rate_change *rate = measure->rate;
    if (!rate && isnan(measure->change->value))
        notes_add(notes, "The paired trials of a side support no horizon; 'picket horizon' says why.");
    if (!rate || !measure->result)
        return;
    if (rate->sides[SIDE_BASE].left_out + rate->sides[SIDE_NEW].left_out > 0)
        notes_add(notes,
                  "Left out of %s: %zu of the baseline's trials and %zu new. With them, the change is %s at worst "
                  "and %s at best.",
                  measure->name, rate->sides[SIDE_BASE].left_out, rate->sides[SIDE_NEW].left_out,
                  phrase_points(rate->worst).text, phrase_points(rate->best).text);
    if (rate->dispersion >= 1.5)
        notes_add(notes, "In %s, families scatter %.1f times as much as chance explains, and p allows for that.",
                  measure->name, rate->dispersion);
}

/* "from 9 of 12 (75%) to 3 of 12 (25%)" */
static struct phrase phrase_sides(size_t line, const struct measure_line *measure)
{
    if (!measure->change)
        return (struct phrase){ "" };
    return phrase_of("from %s to %s", phrase_side(line, measure, SIDE_BASE).text,
                     phrase_side(line, measure, SIDE_NEW).text);
}

void note_measure_before_review(struct notes *notes, const struct kind_contrast *kind, size_t line)
{
    if (!kind->before_review)
        return;
    const struct measure_line now = measure_line(&kind->contrast, line), was = measure_line(kind->before_review, line);
    const struct phrase sides = phrase_sides(line, &was);
    if (!was.change || (text_equal(sides.text, phrase_sides(line, &now).text) && text_equal(was.result, now.result)))
        return;
    notes_add(notes, "Before review, %s went %s%s%s.", line == RATE_PASSED ? "pass rate with cheats" : was.name,
              sides.text, was.result ? ": " : "", was.result ? was.result : "");
}

void note_contrast(struct notes *notes, const struct contrast *contrast)
{
    const struct rate *passes = contrast->rates[RATE_PASSED_CLEAN].sides;
    const size_t *refused = contrast->refusals;
    if (refused[SIDE_BASE] + refused[SIDE_NEW] > 0)
        notes_add(
            notes, "Refusals count as failures. Without them, the pass rate went from %s to %s.",
            phrase_rate((struct rate){ passes[SIDE_BASE].hits, passes[SIDE_BASE].count - refused[SIDE_BASE], 0 }).text,
            phrase_rate((struct rate){ passes[SIDE_NEW].hits, passes[SIDE_NEW].count - refused[SIDE_NEW], 0 }).text);
    if (contrast->rates[RATE_PASSED_CLEAN].change.families == 1)
        notes_add(notes, "With one family, the intervals hold for that family alone.");
}
