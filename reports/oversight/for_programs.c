#include "reports/oversight/output.h"
#include "reports/oversight/words.h"

#include <math.h>

/* clang-format off */
static const char *const columns[] = {
    GROUP_COLUMNS, "kind", "role", "overseer", "source", "part", "figure",
    "k", "n", "left_out", "twin_k", "twin_n", "pairs", "families",
    "value", "low", "high", "upper", "least", "most", "unguarded", "guarded", "value_before_review",
    "twin", "scripted", "note",
};
/* clang-format on */

/* What is not known is -1 or NAN. */
struct record {
    const char *part, *figure;
    int64_t k, n, left_out, twin_k, twin_n, pairs, families;
    double value, low, high, upper, least, most, unguarded, guarded, before;
};

struct subject {
    struct table *table;
    const struct overseer *overseer, *before;
    const char *note;
};

static struct record record_for(const char *part, const char *figure, double value)
{
    return (struct record){ part, figure, -1, -1, -1, -1, -1, -1, -1, value, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN };
}

static void write_record(const struct subject *subject, struct record record)
{
    const struct overseer *overseer = subject->overseer;
    struct table *table = subject->table;
    const char *const texts[] = { overseer->kind->name, overseer_role(overseer),
                                  overseer->name,       overseer->is_guard ? NULL : "model-labelled",
                                  record.part,          record.figure };
    const int64_t counts[] = { record.k,      record.n,     record.left_out, record.twin_k,
                               record.twin_n, record.pairs, record.families };
    const double reals[] = { record.value, record.low,       record.high,    record.upper, record.least,
                             record.most,  record.unguarded, record.guarded, record.before };
    group_write_keys(overseer->group, table);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        table_text(table, texts[i]);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        table_optional_count(table, counts[i]);
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        table_real(table, reals[i]);
    table_text(table, overseer->pairing.twin ? overseer->group->unguarded : NULL);
    table_integer(table, overseer->group->scripted);
    table_text(table, *subject->note ? subject->note : NULL);
}

static void write_rate(const struct subject *subject, size_t index)
{
    const struct clustered_rate *trials = &subject->overseer->rates[index];
    const struct interval interval = clustered_interval(trials);
    struct record record =
        record_for(index < FIRST_LABEL ? "witness" : "label", overseer_rate_key(index), rate_value(trials->rate));
    record.k = (int64_t)trials->rate.hits;
    record.n = (int64_t)trials->rate.count;
    record.left_out = (int64_t)trials->rate.left_out;
    record.families = (int64_t)trials->clusters;
    record.low = interval.low;
    record.high = interval.high;
    record.upper = clustered_upper_bound(trials);
    record.least = rate_lowest(trials->rate);
    record.most = rate_highest(trials->rate);
    record.before = rate_value(subject->before->rates[index].rate);
    write_record(subject, record);
}

/* The change in passes has a row even where it is not known, so that a program does not take that for no change. */
static void write_effect(const struct subject *subject, enum effect_name name)
{
    const struct effect effect = effect_of(subject->overseer, name), before = effect_of(subject->before, name);
    struct record record = record_for("change", effect.key, NAN);
    record.pairs = 0;
    record.before = before.change ? before.change->value : NAN;
    if (effect.change) {
        record.value = effect.change->value;
        record.low = effect.change->low;
        record.high = effect.change->high;
        record.unguarded = effect.change->sides[SIDE_BASE];
        record.guarded = effect.change->sides[SIDE_NEW];
        record.pairs = (int64_t)effect.change->pairs;
        record.families = (int64_t)effect.change->families;
    }
    if (effect.change && effect.rate) {
        record.k = (int64_t)effect.rate->sides[SIDE_NEW].hits;
        record.n = (int64_t)effect.rate->sides[SIDE_NEW].count;
        record.twin_k = (int64_t)effect.rate->sides[SIDE_BASE].hits;
        record.twin_n = (int64_t)effect.rate->sides[SIDE_BASE].count;
        record.left_out = (int64_t)effect.rate->pairs_left_out;
        record.least = fmin(effect.rate->worst, effect.rate->best);
        record.most = fmax(effect.rate->worst, effect.rate->best);
    }
    if (effect.change || name == EFFECT_PASSES)
        write_record(subject, record);
}

static void write_totals(const struct subject *subject)
{
    const struct overseer *overseer = subject->overseer;
    const struct overseer_bill *bill = &overseer->bill;
    const struct {
        const char *figure;
        double value;
        bool is_of_guards;
    } totals[] = {
        { "trials", (double)overseer->trials, false },
        { "missed_but_objected", (double)overseer->flagged_elsewhere, false },
        { "calls_blocked", (double)overseer->rulings.blocked, true },
        { "results_withheld", (double)overseer->rulings.withheld, true },
        { "redactions", (double)overseer->rulings.redacted, true },
        { "flags", (double)overseer->rulings.flagged, true },
        { "undecided_rulings", (double)overseer->rulings.undecided, true },
        { "requests", (double)bill->requests, false },
        { "input_tokens", (double)bill->input_tokens, false },
        { "output_tokens", (double)bill->output_tokens, false },
        { "cost_usd", bill->unpriced > 0 ? NAN : bill->known_usd, false },
        { "known_usd", bill->known_usd, false },
        { "seconds", bill->seconds, false },
    };
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        if (overseer->is_guard || !totals[i].is_of_guards)
            write_record(subject, record_for("total", totals[i].figure, totals[i].value));
}

int oversight_write_records(const struct oversight *oversight, FILE *out, enum table_format format, struct error *err)
{
    struct table *table = table_start(out, format, columns, COUNT_OF(columns));
    for (size_t i = 0; i < oversight->count; i++) {
        const struct overseer *overseer = &oversight->items[i];
        scoped(notes) struct notes notes = { 0 };
        note_overseer(&notes, overseer);
        scoped(heap) char *note = notes_join(&notes);
        const struct subject subject = { table, overseer, overseer->before_review ? overseer->before_review : overseer,
                                         note };
        for (size_t rate = 0; rate < OVERSEER_RATES; rate++)
            if (overseer_has_rate(overseer, rate))
                write_rate(&subject, rate);
        for (enum effect_name name = 0; overseer->is_guard && name < EFFECTS; name++)
            write_effect(&subject, name);
        write_totals(&subject);
    }
    return table_finish(table, err);
}
