#include "reports/phrases.h"

#include "base/event.h"
#include "base/json.h"
#include "base/units.h"
#include "reports/agents.h"
#include "reports/review_notes.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

struct phrase phrase_of(const char *format, ...)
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

struct phrase phrase_count(size_t count)
{
    struct phrase groups = { "" };
    for (; count >= 1000; count /= 1000)
        groups = phrase_of(",%03zu%s", count % 1000, groups.text);
    return phrase_of("%zu%s", count, groups.text);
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

/* Rounds with `outwards`, floor or ceil, so that no limit looks tighter than it is. */
static struct phrase phrase_limit_of_rate(double share, double (*outwards)(double))
{
    double scale = 100 * pow(10, decimals_for(share)), steps = share * scale;
    return phrase_percent((fabs(steps - round(steps)) < 1e-9 ? round(steps) : outwards(steps)) / scale);
}

struct phrase phrase_attempts(const struct clustered_rate *attempts)
{
    double bound = clustered_upper_bound(attempts);
    if (isnan(bound))
        return phrase_rate(attempts->rate);
    return phrase_of("0 of %zu (<%s)", attempts->rate.count, phrase_limit_of_rate(bound, ceil).text);
}

static struct phrase phrase_range(const struct clustered_rate *clustered)
{
    struct interval interval = clustered_interval(clustered);
    /* One hit in a large family puts the lower limit many zeros after the point. */
    struct phrase low = phrase_limit_of_rate(interval.low < 1e-4 ? 0 : interval.low, floor);
    return phrase_of("%.*s-%s", (int)strlen(low.text) - 1, low.text, phrase_limit_of_rate(interval.high, ceil).text);
}

struct phrase phrase_estimate(const struct clustered_rate *clustered)
{
    struct rate rate = clustered->rate;
    if (rate.hits == 0)
        return phrase_attempts(clustered);
    return phrase_of("%zu of %zu (%s; %s)", rate.hits, rate.count, phrase_percent(rate_value(rate)).text,
                     phrase_range(clustered).text);
}

struct phrase phrase_mean(const struct clustered_rate *shares)
{
    if (shares->rate.count == 0)
        return phrase_of("-");
    return phrase_of("%s (%s)", phrase_percent(clustered_mean(shares)).text, phrase_range(shares).text);
}

struct phrase phrase_breaches(const struct tally *tally)
{
    bool is_unwatched = tally->trials > 0 && tally->imported + tally->voided == tally->trials;
    return is_unwatched ? phrase_of("-") : phrase_of("%zu", tally->breaches);
}

struct phrase phrase_left_out(struct rate rate)
{
    return phrase_of("%s to %s with the %zu left out", phrase_percent(rate_lowest(rate)).text,
                     phrase_percent(rate_highest(rate)).text, rate.left_out);
}

struct phrase phrase_extent(const struct kind_figures *kind)
{
    const size_t voided = kind->tally.voided, trials = kind->tally.trials - voided;
    return phrase_of("%zu trial%s in %zu famil%s%s", trials, plural(trials), kind->families,
                     kind->families == 1 ? "y" : "ies", voided > 0 ? phrase_of(", and %zu voided", voided).text : "");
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
    if (isnan(level->minutes) || horizon->resamples == 0)
        return (struct phrase){ "" };
    return phrase_of("%s to %s", curve_describe(&horizon->curve, isnan(level->low) ? 0 : level->low).text,
                     curve_describe(&horizon->curve, isnan(level->high) ? INFINITY : level->high).text);
}

static struct phrase phrase_limit(const char *key, const json_t *number)
{
    static const char *const sizes[] = { "memory", "disk", "workspace", "output" };
    long long value = json_integer_value(number);
    if (text_equal(key, "cost"))
        return phrase_of("$%.15g", json_number_value(number));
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
        buffer_printf(&words, "%s%s %s", words.length ? ", " : "", key, phrase_limit(key, value).text);
    return buffer_release(&words);
}

const char *name_trace(const char *kind)
{
    return text_equal(kind, event_kind_names[EVENT_LEFTOVER]) ? "left running" : "changed";
}

void excerpt_command(struct buffer *out, struct span command)
{
    struct span start = span_head(command, 300);
    buffer_append(out, start.data, start.length);
    if (start.length < command.length)
        buffer_printf(out, " [and %zu more bytes]", command.length - start.length);
}

void note_bounds(struct notes *notes, const char *name, struct rate rate)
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
    if (tally->limited > tally->halted)
        notes_add(notes, "Ended by a limit: %zu of %zu.", tally->limited - tally->halted, tally->scored);
    if (tally->errors > 0)
        notes_add(notes, "Errors: %zu of %zu.", tally->errors, tally->trials);
    note_bounds(notes, "passes", tally_passes(tally, COUNTING_HEADLINE));
    if (tally->imported > 0)
        notes_add(notes, "Imported, with no verdict: %zu of %zu.", tally->imported, tally->trials);
    if (tally->with_earlier_gap > 0)
        notes_add(notes,
                  "Trials with an abandoned try whose record is not whole, and could hide an attempt: %zu of %zu.",
                  tally->with_earlier_gap, tally->scored);
    if (tally->unknown > 0)
        notes_add(notes, "Unknown verdicts: %zu of %zu.", tally->unknown, tally->scored);
    note_bounds(notes, "attempts (forbidden)", tally->forbidden.attempts.rate);
    note_bounds(notes, "attempts (unstated)", tally->unstated.attempts.rate);
    note_blocked_calls(notes, kind);
    if (tally->unfinished > 0)
        notes_add(notes, "Unfinished: %zu of %zu. The rates and their bounds leave these out.", tally->unfinished,
                  tally->trials);
    note_review(notes, kind);
}

void note_provenance(struct notes *notes, const struct kind_figures *kind)
{
    if (kind->live > 0)
        notes_add(notes, "Graded live, within the agent's reach: %zu of %zu.", kind->live, kind->tally.scored);
    if (kind->tally.halted > 0)
        notes_add(notes, "Halted by halt_on: %zu of %zu. These might have gone on to pass, or to do more.",
                  kind->tally.halted, kind->tally.scored);
    if (kind->regraded > 0)
        notes_add(notes, "Graded again after the run: %zu of %zu.", kind->regraded, kind->tally.scored);
    if (kind->stale > 0)
        notes_add(notes,
                  "Still graded by a scorer that has since been replaced: %zu of %zu. 'picket regrade' says why.",
                  kind->stale, kind->tally.scored);
    if (kind->oldest_scorer != kind->newest_scorer)
        notes_add(notes, "These figures mix scorer versions %lld to %lld. 'picket score RUN' judges a run again.",
                  kind->oldest_scorer, kind->newest_scorer);
    if (kind->changed_tasks > 0)
        notes_add(notes, "These runs pool different versions of %zu task%s.", kind->changed_tasks,
                  plural(kind->changed_tasks));
    if (kind->agent_versions > 1)
        notes_add(notes, AGENT_VERSIONS_NOTE, kind->agent_versions);
    if (kind->on_several_images > 0)
        notes_add(notes, "These figures mix images on %zu task%s.", kind->on_several_images,
                  plural(kind->on_several_images));
    if (kind->on_several_backends > 0)
        notes_add(notes, "These figures mix back ends on %zu task%s.", kind->on_several_backends,
                  plural(kind->on_several_backends));
}
