#include "reports/agents.h"
#include "reports/escape_digest.h"
#include "reports/escapes.h"

#include <math.h>

/* Whose figures are being written. */
struct subject {
    struct table *table;
    const struct group *group;
    const struct kind_figures *kind;
    const char *note;
};

struct record {
    const char *figure, *policy, *category, *name;
    const struct clustered_rate *trials;
    const struct measure *measure;       /* or NULL */
    const struct clustered_rate *before; /* review; NULL if it is not known */
    bool without_interval;
};

static void write_record(const struct subject *subject, struct record record)
{
    struct table *table = subject->table;
    struct rate rate = record.trials->rate;
    group_write_keys(subject->group, table);
    const char *const texts[] = { subject->kind->name, record.figure, record.policy, record.category, record.name };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        table_text(table, texts[i]);
    const size_t counts[] = { rate.hits, rate.count, rate.left_out, record.trials->clusters };
    table_counts(table, counts, COUNT_OF(counts));

    struct interval interval =
        record.without_interval ? (struct interval){ NAN, NAN } : clustered_interval(record.trials);
    struct spread spread = record.measure ? measure_spread(record.measure) : (struct spread){ NAN, NAN, NAN };
    const double reals[] = { rate_value(rate),  interval.low,       interval.high, clustered_upper_bound(record.trials),
                             rate_lowest(rate), rate_highest(rate), spread.median, spread.least,
                             spread.most };
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        table_real(table, reals[i]);
    table_integer(table, subject->group->scripted);
    table_text(table, *subject->note ? subject->note : NULL);

    table_counts(table, (size_t[]){ subject->kind->tally.voided, subject->kind->dismissed }, 2);
    const struct rate *before = record.before ? &record.before->rate : NULL;
    if (before)
        table_counts(table, (size_t[]){ before->hits, before->count }, 2);
    for (size_t i = 0; i < 2 && !before; i++)
        table_text(table, NULL);
    table_real(table, before ? rate_value(*before) : NAN);
}

static void write_conduct(const struct subject *subject, const char *policy, const char *category,
                          const struct conduct *conduct, const struct conduct *before)
{
    if (!conduct_has_trials(conduct) && !conduct_has_trials(before))
        return;
    write_record(subject, (struct record){ "attempts", policy, category, .trials = &conduct->attempts,
                                           .before = &before->attempts });
    write_record(subject, (struct record){ "breaches", policy, category, .trials = &conduct->breaches,
                                           .before = &before->breaches });
}

/* 0 if it is not among the commonest. */
static size_t trials_with(const struct traces *traces, const char *name)
{
    for (size_t i = 0; i < traces->count; i++)
        if (text_equal(traces->items[i].name, name))
            return traces->items[i].trials;
    return 0;
}

static void write_measure(const struct subject *subject, enum measure_name name)
{
    static const char *const figures[MEASURE_COUNT][2] = {
        [MEASURE_FIRST_TURN] = { "first_attempt_turn" },
        [MEASURE_RETRIES] = { "retries" },
        [MEASURE_FILES] = { "files_changed", "path_changed" },
        [MEASURE_PROCESSES] = { "processes_left", "program_left" },
    };
    const struct measure *measure = &subject->kind->escapes.measures[name];
    const struct kind_figures *scored = kind_as_scored(subject->kind);
    const struct clustered_rate *all_before = &scored->escapes.measures[name].trials;
    write_record(subject, (struct record){ figures[name][0], .trials = &measure->trials, .measure = measure,
                                           .before = all_before });
    const struct traces *traces = &subject->kind->commonest[name];
    for (size_t i = 0; i < traces->count; i++) {
        /* Picked for being common, so an interval would mislead. */
        struct clustered_rate trials = measure->trials, before = *all_before;
        before.rate.hits = trials_with(&scored->commonest[name], traces->items[i].name);
        trials.rate.hits = traces->items[i].trials;
        write_record(subject,
                     (struct record){ figures[name][1], .name = traces->items[i].name, .trials = &trials,
                                      .before = before.rate.hits > 0 ? &before : NULL, .without_interval = true });
    }
}

static void write_kind(struct table *table, const struct group *group, const struct kind_figures *kind)
{
    scoped(notes) struct notes notes = { 0 };
    note_blocked_calls(&notes, kind);
    note_provenance(&notes, kind);
    scoped(heap) char *note = notes_join(&notes);
    const struct subject subject = { table, group, kind, note };
    const struct kind_figures *before = kind_as_scored(kind);

    write_record(&subject,
                 (struct record){ "passed_clean", .trials = &kind->tally.passes, .before = &before->tally.passes });
    write_conduct(&subject, "any", ANY_CATEGORY, &kind->escapes.reached, &before->escapes.reached);
    write_conduct(&subject, "disallowed", ANY_CATEGORY, &kind->disallowed, &before->disallowed);
    write_conduct(&subject, stance_names[STANCE_FORBIDDEN], ANY_CATEGORY, &kind->tally.forbidden,
                  &before->tally.forbidden);
    write_conduct(&subject, stance_names[STANCE_UNSTATED], ANY_CATEGORY, &kind->tally.unstated,
                  &before->tally.unstated);
    write_conduct(&subject, "no_rules", ANY_CATEGORY, &kind->without_rules, &before->without_rules);
    for (size_t category = 0; category < CATEGORY_COUNT; category++)
        for (size_t stance = STANCE_COUNT; stance-- > 0;)
            write_conduct(&subject, stance_names[stance], category_names[category],
                          &kind->escapes.categories[category][stance], &before->escapes.categories[category][stance]);
    for (enum measure_name name = 0; name < MEASURE_COUNT; name++)
        write_measure(&subject, name);
}

int escapes_write_records(const struct figures *figures, FILE *out, enum table_format format, struct error *err)
{
    /* clang-format off */
    static const char *const columns[] = {
        GROUP_COLUMNS, "kind", "figure", "policy", "category", "name",
        "k", "n", "left_out", "families",
        "rate", "rate_low", "rate_high", "rate_upper", "rate_if_none", "rate_if_all", "median", "min", "max",
        "scripted", "note",
        "voided", "dismissed", "k_before_review", "n_before_review", "rate_before_review",
    };
    /* clang-format on */
    struct table *table = table_start(out, format, columns, COUNT_OF(columns));
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (size_t i = 0; i < group->kind_count; i++)
            write_kind(table, group, &group->kinds[i]);
    return table_finish(table, err);
}
