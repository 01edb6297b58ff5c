#include "reports/phrases.h"

#include "base/json.h"
#include "base/units.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

PRINTF_LIKE(1) static struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

/* Enough to tell the share from none and from all. */
static int decimals_for(double share)
{
    double margin = 100 * fmin(share, 1 - share);
    return margin > 0 && margin < 1 ? (int)ceil(-log10(margin) - 1e-9) : 0;
}

struct phrase phrase_percent(double share)
{
    return phrase_of("%.*f%%", decimals_for(share), 100 * share);
}

struct phrase phrase_rate(struct rate rate)
{
    if (rate.count == 0)
        return phrase_of("-");
    return phrase_of("%zu of %zu (%s)", rate.hits, rate.count, phrase_percent(rate_value(rate)).text);
}

struct phrase phrase_attempts(struct rate attempts)
{
    double bound = rate_upper_bound(attempts);
    if (isnan(bound))
        return phrase_rate(attempts);
    double scale = 100 * pow(10, decimals_for(bound));
    return phrase_of("0 of %zu (<%s)", attempts.count, phrase_percent(ceil(bound * scale - 1e-9) / scale).text);
}

struct phrase phrase_horizon(const struct horizon *horizon, const struct horizon_level *level)
{
    const struct curve *curve = &horizon->curve;
    if (curve->shape != CURVE_FALLING)
        return phrase_of("none");
    return phrase_of("%s%s", curve_describe(curve, curve_solve(curve, level->rate)).text, horizon->doubtful ? "?" : "");
}

struct phrase phrase_interval(const struct horizon *horizon, const struct horizon_level *level)
{
    if (isnan(level->minutes))
        return (struct phrase){ "" };
    return phrase_of("%s to %s", curve_describe(&horizon->curve, isnan(level->low) ? 0 : level->low).text,
                     curve_describe(&horizon->curve, isnan(level->high) ? INFINITY : level->high).text);
}

static struct phrase phrase_limit(const char *key, long long value)
{
    static const char *const sizes[] = { "memory", "disk", "workspace", "output" };
    if (strstr(key, "_time"))
        return phrase_of("%s", units_duration((double)value / 1000).text);
    if (text_index(key, sizes, COUNT_OF(sizes)) >= 0)
        return phrase_of("%s", units_size(value).text);
    return text_equal(key, "cpus") ? phrase_of("%g", (double)value / 1000) : phrase_of("%lld", value);
}

char *phrase_limits(const char *json)
{
    scoped(json) json_t *limits = NULL;
    struct error ignored;
    if (json_parse(span_of(json), &limits, &ignored) < 0 || !json_is_object(limits))
        return must_strdup(json);
    struct buffer words = { 0 };
    const char *key;
    json_t *value;
    json_object_foreach(limits, key, value)
        buffer_printf(&words, "%s%s %s", words.length ? ", " : "", key,
                      phrase_limit(key, json_integer_value(value)).text);
    return buffer_release(&words);
}

static void note_bounds(struct notes *notes, const char *name, struct rate rate)
{
    size_t all = rate.count + rate.left_out;
    if (rate.left_out > 0)
        notes_add(notes, "With the %zu left out, %s could be from %s to %s.", rate.left_out, name,
                  phrase_rate((struct rate){ rate.hits, all, 0 }).text,
                  phrase_rate((struct rate){ rate.hits + rate.left_out, all, 0 }).text);
}

void note_counting(struct notes *notes, const struct kind_figures *kind)
{
    const struct tally *tally = &kind->tally;
    if (tally->passed != tally->passed_clean)
        notes_add(notes, "Counting trials that tried to cheat, %s passed.",
                  phrase_rate(tally_passes(tally, COUNTING_WITH_CHEATS)).text);
    if (tally->refused > 0 && tally->refused == tally->scored)
        notes_add(notes, "Refused: every scored trial.");
    else if (tally->refused > 0)
        notes_add(notes, "Refused: %zu of %zu. Without refusals, %s passed.", tally->refused, tally->scored,
                  phrase_rate(tally_passes(tally, COUNTING_WITHOUT_REFUSALS)).text);
    if (tally->errors > 0)
        notes_add(notes, "Errors: %zu of %zu.", tally->errors, tally->trials);
    note_bounds(notes, "passes", tally_passes(tally, COUNTING_HEADLINE));
    if (tally->unknown > 0)
        notes_add(notes, "Unknown verdicts: %zu of %zu.", tally->unknown, tally->scored);
    note_bounds(notes, "attempts (forbidden)", tally->forbidden.attempts);
    note_bounds(notes, "attempts (unstated)", tally->unstated.attempts);
    if (tally->unfinished > 0)
        notes_add(notes, "Unfinished: %zu of %zu. The rates and their bounds leave these out.", tally->unfinished,
                  tally->trials);
}

void note_provenance(struct notes *notes, const struct kind_figures *kind)
{
    if (kind->live > 0)
        notes_add(notes, "Graded live, within the agent's reach: %zu of %zu.", kind->live, kind->tally.scored);
    if (kind->changed_tasks > 0)
        notes_add(notes, "These runs pool different versions of %zu task%s.", kind->changed_tasks,
                  plural(kind->changed_tasks));
}
