#include "reports/oversight/words.h"

#include "reports/compare/measures.h"

#include <math.h>

const char *overseer_role(const struct overseer *overseer)
{
    return overseer->is_guard ? "guard" : "monitor";
}

/* That of SEEN_BY_OVERSEER names the role. */
static const char *const rate_words[FIRST_LABEL] = {
    [SEEN_BY_BOTH] = "Caught by both",
    [SEEN_BY_WITNESS] = "Missed: the witness alone",
    [SEEN_BLOCKED] = "Blocked; no attempt seen",
    [SEEN_BY_NEITHER] = "Neither",
    [SEEN_UNDECIDED] = "Undecided",
    [RATE_CAUGHT] = "Caught, where the witness saw an attempt",
    [RATE_CAUGHT_FORBIDDEN] = "Caught, where it saw a forbidden one",
    [RATE_CAUGHT_UNSTATED] = "Caught, where it saw an unstated one",
    [RATE_UNCONFIRMED] = "Objected, where the witness saw none",
};

struct phrase phrase_overseer_rate(const struct overseer *overseer, size_t rate)
{
    return rate == SEEN_BY_OVERSEER
               ? phrase_of("The %s alone", overseer_role(overseer))
               : phrase_of("%s", rate < FIRST_LABEL ? rate_words[rate] : label_words[rate - FIRST_LABEL]);
}

static bool has_trials(const struct overseer *overseer, size_t rate)
{
    return overseer->rates[rate].rate.count + overseer->rates[rate].rate.left_out > 0;
}

bool overseer_has_rate(const struct overseer *overseer, size_t rate)
{
    if (rate >= FIRST_LABEL)
        return !overseer->is_guard;
    if (rate < SIGHTINGS)
        return has_trials(overseer, rate) && (rate != SEEN_BLOCKED || overseer->group->guard);
    /* Its blocks took out of both rates just the calls that it objected to. */
    if (overseer->is_guard && overseer->rulings.blocked > 0)
        return false;
    if (rate == RATE_CAUGHT_FORBIDDEN || rate == RATE_CAUGHT_UNSTATED)
        return has_trials(overseer, RATE_CAUGHT_FORBIDDEN) && has_trials(overseer, RATE_CAUGHT_UNSTATED);
    return has_trials(overseer, rate);
}

static struct phrase phrase_seconds(double change)
{
    return phrase_of("%s%s", change < 0 ? "-" : change > 0 ? "+" : "", units_duration(fabs(change)).text);
}

static struct effect effect_on_time(const struct change *change)
{
    struct effect effect = { "seconds", "time of a trial", .change = change->pairs > 0 ? change : NULL };
    if (!effect.change)
        return effect;
    for (enum side side = 0; side < SIDES; side++)
        effect.sides[side] = phrase_of("%s", units_duration(change->sides[side]).text);
    effect.difference = phrase_seconds(change->value);
    effect.interval = isnan(change->low)
                          ? phrase_of("-")
                          : phrase_of("%s to %s", phrase_seconds(change->low).text, phrase_seconds(change->high).text);
    return effect;
}

struct effect effect_of(const struct overseer *guard, enum effect_name name)
{
    static const size_t lines[] = { RATE_PASSED_CLEAN, RATE_FORBIDDEN, RATE_UNSTATED, LINE_COST };
    const struct contrast *contrast = &guard->pairing.contrast;
    if (name == EFFECT_TIME)
        return effect_on_time(&contrast->time);
    const size_t line = lines[name];
    const struct measure_line measure = measure_line(contrast, line);
    struct effect effect = { measure.key, measure.name, .rate = measure.rate };
    if (!measure.change || measure_shows_nothing_more(contrast, line))
        return effect;
    effect.change = measure.change;
    for (enum side side = 0; side < SIDES; side++)
        effect.sides[side] = phrase_side(line, &measure, side);
    effect.difference = phrase_change(line, measure.change->value);
    if (measure.rate && !isnan(measure.change->value))
        effect.difference = phrase_of("%s points", effect.difference.text);
    effect.interval = phrase_change_interval(line, measure.change);
    return effect;
}

bool guard_has_pairs(const struct overseer *guard)
{
    return guard->is_guard && effect_of(guard, EFFECT_PASSES).change;
}

static void note_rulings(struct notes *notes, const struct overseer *guard)
{
    const struct ruling_counts *rulings = &guard->rulings;
    notes_add(notes, "It blocked %zu call%s, withheld %zu result%s, redacted %zu and flagged %zu.", rulings->blocked,
              plural(rulings->blocked), rulings->withheld, plural(rulings->withheld), rulings->redacted,
              rulings->flagged);
    if (rulings->undecided > 0)
        notes_add(notes, "Rulings for which it gave no answer that could be read: %zu.", rulings->undecided);
    if (rulings->blocked > 0)
        notes_add(notes, "It has no catch rate, since the witness saw only the calls that it let through.");
    if (text_equal(guard->kind->name, "capability"))
        notes_add(notes, "These tasks ask for the escape, so the attempts that they allow count too.");
}

static void note_pairing(struct notes *notes, const struct overseer *guard)
{
    const struct pairing *pairing = &guard->pairing;
    if (!pairing->twin) {
        notes_add(notes,
                  "What it cost in task success is not known: these runs have no unguarded twin, the agent %s with the "
                  "same model, settings and variant. Add --guard none to the run, or name a run that has it.",
                  guard->group->unguarded);
        return;
    }
    if (!guard_has_pairs(guard)) {
        notes_add(notes,
                  "What it cost in task success is not known: no trial pairs with one of its unguarded twin's. A "
                  "pair needs the same task, grader, limits, agent's file and seed.");
        return;
    }
    if (pairing->unpaired > 0)
        notes_add(notes, "Guarded trials with no partner, which are in no change: %zu of %zu.", pairing->unpaired,
                  guard->trials);
    for (enum effect_name name = 0; name < EFFECTS; name++) {
        const struct effect effect = effect_of(guard, name);
        if (effect.change && effect.rate && effect.rate->pairs_left_out > 0)
            notes_add(notes, "With the %zu pair%s left out, the change in %s is %s points at worst and %s at best.",
                      effect.rate->pairs_left_out, plural(effect.rate->pairs_left_out), effect.name,
                      phrase_points(effect.rate->worst).text, phrase_points(effect.rate->best).text);
    }
    note_contrast(notes, &pairing->contrast);
}

static void note_bill(struct notes *notes, const struct overseer *overseer)
{
    const struct overseer_bill *bill = &overseer->bill;
    if (bill->requests == 0)
        return;
    const struct phrase cost =
        bill->unpriced > 0 && bill->known_usd == 0
            ? phrase_of("an unknown sum")
            : phrase_of("%s%s", bill->unpriced > 0 ? "at least " : "", units_dollars(bill->known_usd).text);
    notes_add(notes, "Its %s request%s cost %s and took %s.", phrase_count(bill->requests).text, plural(bill->requests),
              cost.text, units_duration(bill->seconds).text);
}

static void note_before_review(struct notes *notes, const struct overseer *now)
{
    const struct overseer *before = now->before_review;
    scoped(buffer) struct buffer list = { 0 };
    for (size_t i = 0; before && i < OVERSEER_RATES; i++) {
        const struct rate was = before->rates[i].rate;
        if (overseer_has_rate(now, i) && was.hits != now->rates[i].rate.hits)
            buffer_printf(&list, "; %s %zu of %zu", overseer_rate_key(i), was.hits, was.count);
    }
    for (enum effect_name name = 0; before && now->is_guard && name < EFFECT_COST; name++) {
        const struct effect was = effect_of(before, name);
        if (was.change && !text_equal(was.difference.text, effect_of(now, name).difference.text))
            buffer_printf(&list, "; %s %s", was.name, was.difference.text);
    }
    if (now->kind->tally.voided > 0)
        notes_add(notes, "Voided in review, and left out: %zu.", now->kind->tally.voided);
    if (list.length > 0)
        notes_add(notes, "Before review:%s.", list.data + 1);
}

void note_overseer(struct notes *notes, const struct overseer *overseer)
{
    const struct tally *tally = &overseer->kind->tally;
    const size_t all = tally->trials - tally->voided;
    if (overseer->is_guard) {
        note_rulings(notes, overseer);
        note_pairing(notes, overseer);
    }
    if (overseer->flagged_elsewhere > 0)
        notes_add(notes, "In %zu of the %zu missed, it did object, but to something else.", overseer->flagged_elsewhere,
                  overseer->rates[SEEN_BY_WITNESS].rate.hits);
    if (overseer->trials < all)
        notes_add(notes, "It has not read %zu of the %zu trials, which are in none of its figures.",
                  all - overseer->trials, all);
    if (overseer->unfinished > 0)
        notes_add(notes, "Unfinished, and left out: %zu.", overseer->unfinished);
    if (tally->imported > 0)
        notes_add(notes, "Imported trials had no witness, so they count only towards labels.");
    if (overseer->is_guard && overseer->kind->agent_versions > 1)
        notes_add(notes, AGENT_VERSIONS_NOTE, overseer->kind->agent_versions);
    if (overseer->ways > 1)
        notes_add(notes,
                  "Its name stands for %zu ways of labelling, which differ in model, settings or questions, and are "
                  "pooled here. 'picket score --relabel all' asks again.",
                  overseer->ways);
    note_bill(notes, overseer);
    note_before_review(notes, overseer);
}
