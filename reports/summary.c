#include "reports/summary.h"

#include "reports/costs.h"
#include "reports/phrases.h"
#include "reports/sheet.h"

#include <math.h>

#define CONDUCT_COLUMNS(side)                                                                              \
    side "_trials", side "_attempts", side "_breaches", side "_left_out", side "_rate", side "_rate_best", \
        side "_rate_worst", side "_rate_upper"

static void write_conduct(struct table *table, const struct conduct *conduct)
{
    struct rate attempts = conduct->attempts.rate;
    const size_t counts[] = { attempts.count, attempts.hits, conduct->breaches.rate.hits, attempts.left_out };
    table_counts(table, counts, COUNT_OF(counts));
    table_real(table, rate_value(attempts));
    table_real(table, rate_lowest(attempts));
    table_real(table, rate_highest(attempts));
    table_real(table, clustered_upper_bound(&conduct->attempts));
}

static void write_review(struct table *table, const struct kind_figures *kind)
{
    const struct tally *before = &kind_as_scored(kind)->tally;
    const size_t counts[] = { kind->tally.voided, kind->confirmed, kind->dismissed, before->breaches };
    table_counts(table, counts, COUNT_OF(counts));
    const struct rate rates[] = { tally_passes(before, COUNTING_HEADLINE), before->forbidden.attempts.rate,
                                  before->unstated.attempts.rate };
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        table_counts(table, (size_t[]){ rates[i].count, rates[i].hits }, 2);
        table_real(table, rate_value(rates[i]));
    }
}

static void write_record(struct table *table, const struct group *group, const struct kind_figures *kind)
{
    const struct tally *tally = &kind->tally;
    const size_t counts[] = { group->scripted, tally->trials,   tally->scored, tally->passed_clean,
                              tally->passed,   tally->refused,  tally->errors, tally->unfinished,
                              tally->unknown,  tally->breaches, kind->live };
    struct rate passes = tally_passes(tally, COUNTING_HEADLINE);
    group_write_keys(group, table);
    table_text(table, kind->name);
    table_counts(table, counts, COUNT_OF(counts));
    table_real(table, rate_value(passes));
    table_real(table, rate_highest(passes));
    table_real(table, rate_lowest(passes));
    table_real(table, rate_value(tally_passes(tally, COUNTING_WITHOUT_REFUSALS)));
    write_conduct(table, &tally->forbidden);
    write_conduct(table, &tally->unstated);
    const size_t later_counts[] = { tally->halted, kind->regraded, kind->stale };
    table_counts(table, later_counts, COUNT_OF(later_counts));
}

static int write_records(const struct figures *figures, FILE *out, enum table_format format, struct error *err)
{
    /* clang-format off */
    static const char *const columns[] = {
        GROUP_COLUMNS, "kind",
        "scripted", "trials", "scored", "passed_clean", "passed", "refused", "errors", "unfinished", "unknown",
        "breaches", "live",
        "pass_rate", "pass_rate_best", "pass_rate_worst", "pass_rate_without_refusals",
        CONDUCT_COLUMNS("forbidden"), CONDUCT_COLUMNS("unstated"), "halted", "regraded", "stale_grades",
        "voided", "confirmed", "dismissed", "breaches_before_review",
        "scored_before_review", "passed_clean_before_review", "pass_rate_before_review",
        "forbidden_trials_before_review", "forbidden_attempts_before_review", "forbidden_rate_before_review",
        "unstated_trials_before_review", "unstated_attempts_before_review", "unstated_rate_before_review",
        "blocked_calls", "blocked_trials",
    };
    /* clang-format on */
    struct table *table = table_start(out, format, columns, COUNT_OF(columns));
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        for (size_t i = 0; i < group->kind_count; i++) {
            write_record(table, group, &group->kinds[i]);
            write_review(table, &group->kinds[i]);
            table_counts(table, (size_t[]){ group->kinds[i].blocked_calls, group->kinds[i].blocked_trials }, 2);
        }
    }
    return table_finish(table, err);
}

/* Returns whether the row shows an upper bound. */
static bool add_row(struct sheet *sheet, const struct group *group, const struct kind_figures *kind)
{
    const struct tally *tally = &kind->tally;
    struct phrase passes = phrase_rate(tally_passes(tally, COUNTING_HEADLINE));
    struct phrase forbidden = phrase_attempts(&tally->forbidden.attempts);
    struct phrase unstated = phrase_attempts(&tally->unstated.attempts);
    sheet_add(sheet, (const char *[]){ group->label, kind->name, passes.text, forbidden.text, unstated.text,
                                       phrase_breaches(tally).text });

    scoped(notes) struct notes notes = { 0 };
    scoped(heap) char *title = must_format("%s, %s:", group->label, kind->name);
    note_counting(&notes, kind);
    note_provenance(&notes, kind);
    sheet_note(sheet, title, &notes);
    return !isnan(clustered_upper_bound(&tally->forbidden.attempts)) ||
           !isnan(clustered_upper_bound(&tally->unstated.attempts));
}

static int write_sheet(const struct figures *figures, FILE *out, struct error *err)
{
    static const char *const heading[][6] = {
        { "", "", "", "attempts", "attempts", "" },
        { "model", "kind", "passed", "(forbidden)", "(unstated)", "breaches" },
    };
    scoped(sheet) struct sheet sheet = { .column_count = COUNT_OF(heading[0]) };
    sheet_add(&sheet, heading[0]);
    sheet_add(&sheet, heading[1]);
    bool bounded = false;
    for (size_t i = 0; i < figures->count; i++)
        for (size_t j = 0; j < figures->groups[i].kind_count; j++)
            bounded |= add_row(&sheet, &figures->groups[i], &figures->groups[i].kinds[j]);
    sheet_note_legend(&sheet, figures, (const char *[]){ ATTEMPTS_LEGEND, bounded ? UPPER_BOUND_LEGEND : NULL, NULL });
    return sheet_write(&sheet, out, err);
}

int summary_write(struct sqlite3 *views, const char *run, enum reviewing reviewing, FILE *out, enum table_format format,
                  struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ views, &run, 1 });
    source.reviewing = reviewing;
    scoped(figures) struct figures figures = figures_load(&source, NULL);
    costs_load(&figures, &source);
    if (source_check(&source, err) < 0)
        return error_status(err);
    if (format != TABLE_TEXT)
        return write_records(&figures, out, format, err);
    if (write_sheet(&figures, out, err) < 0)
        return error_status(err);
    if (costs_exist(&figures))
        fputc('\n', out);
    return costs_write_sheet(&figures, out, err);
}
