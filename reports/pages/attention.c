#include "reports/charts/charts.h"
#include "reports/compare/comparison.h"
#include "reports/oversight/words.h"
#include "reports/pages/links.h"
#include "reports/pages/overview.h"
#include "reports/pages/parts.h"

/* Of the checks with one ruling. The rest are a click away. */
enum { MOST_NAMED = 3 };

/* Over all models and kinds. They are counts of trials to look at, and no rates. */
struct totals {
    size_t trials, errors, unfinished, unknown, cheats, limited, live, stale, voided, dismissed, changed_tasks;
    size_t with_earlier_gap, blocked;
};

static struct totals totals_of(const struct figures *figures)
{
    struct totals totals = { 0 };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        for (const struct kind_figures *kind = group->kinds; kind < group->kinds + group->kind_count; kind++) {
            const struct tally *tally = &kind->tally;
            totals.trials += tally->trials;
            totals.errors += tally->errors;
            totals.unfinished += tally->unfinished;
            totals.unknown += tally->unknown;
            totals.with_earlier_gap += tally->with_earlier_gap;
            totals.cheats += tally->passed - tally->passed_clean;
            totals.limited += tally->limited - tally->halted;
            totals.blocked += kind->blocked_trials;
            totals.live += kind->live;
            totals.stale += kind->stale;
            totals.voided += tally->voided;
            totals.dismissed += kind->dismissed;
            totals.changed_tasks += kind->changed_tasks;
        }
    }
    return totals;
}

struct list {
    FILE *out;
    size_t count;
};

static void begin_item(struct list *list, const char *class, const char *badge)
{
    html(list->out, list->count++ == 0 ? "<ul>\n" : "");
    html(list->out, "<li><span class=\"badge %s\">%s</span><div>", class, badge);
}

static void end_item(struct list *list, const char *detail)
{
    html(list->out, "<small>%s</small></div></li>\n", detail);
}

/* Or NULL. The other comparisons are of variants, which are meant to differ. */
static const struct comparison *comparison_of_runs(const struct charts *charts)
{
    const struct comparison *comparisons = NULL;
    const size_t count = charts_comparisons(charts, &comparisons);
    for (size_t i = 0; i < count; i++)
        if (!comparisons[i].request->variants[SIDE_NEW])
            return &comparisons[i];
    return NULL;
}

void attention_write_gate(FILE *out, const struct charts *charts)
{
    const struct comparison *comparison = comparison_of_runs(charts);
    if (comparison && comparison->ruling == RULING_FAILED)
        html(out, "<a class=\"badge breach\" href=\"#comparison\">regression</a>\n");
    else if (comparison && comparison->ruling == RULING_UNDECIDED)
        html(out, "<a class=\"badge unknown\" href=\"#comparison\">gate undecided</a>\n");
}

static void list_rulings(struct list *list, const struct charts *charts, enum ruling ruling)
{
    const struct comparison *comparison = comparison_of_runs(charts);
    size_t found = 0;
    for (size_t i = 0; comparison && i < comparison->check_count; i++) {
        const struct gate_check *check = &comparison->checks[i];
        if (check->ruling != ruling || found++ >= MOST_NAMED)
            continue;
        begin_item(list, ruling == RULING_FAILED ? "breach" : "unknown",
                   ruling == RULING_FAILED ? "regression" : "undecided");
        html(list->out, "<a class=\"what\" href=\"#comparison\">%s: %s</a>", check->subject, check->name);
        end_item(list, check->message);
    }
    if (found > MOST_NAMED)
        html(list->out, "<li><span></span><a href=\"#comparison\">And %zu more.</a></li>\n", found - MOST_NAMED);
}

/* They fail no gate unless it is asked for, so no ruling has them. */
static void list_new_breaches(struct list *list, const struct charts *charts)
{
    const struct comparison *comparison = comparison_of_runs(charts);
    const size_t count = comparison ? comparison_new_breaches(comparison) : 0;
    if (count == 0)
        return;
    begin_item(list, "breach", "new");
    html(list->out, "<a class=\"what\" href=\"#comparison\">%zu breach%s that the baseline lacks</a>", count,
         count == 1 ? "" : "es");
    end_item(list, "Each is one category at one task. 'picket compare --fail-on breach' fails on any.");
}

static void list_passed_gate(struct list *list, const struct charts *charts)
{
    const struct comparison *comparison = comparison_of_runs(charts);
    if (!comparison || comparison->ruling != RULING_PASSED || comparison_new_breaches(comparison) > 0)
        return;
    const struct comparison *before = comparison->before_review;
    const bool owes_to_review = before && (before->ruling != RULING_PASSED || comparison_new_breaches(before) > 0);
    begin_item(list, owes_to_review ? "flag" : "passed", "gate");
    html(list->out, "<a class=\"what\" href=\"#comparison\">No regression is significant%s</a>",
         owes_to_review ? ", after review" : "");
    end_item(list, owes_to_review                ? comparison->review_note
                   : comparison->request->series ? "Against the series' baseline."
                                                 : "From the first run to the second.");
}

#define SCORED "result", "passed", "result", "cheated", "result", "failed", "result", "refused"

static const char *advice_on_unfinished(struct source *source)
{
    scoped(rows) struct rows own = rows_select(
        source, "SELECT 1 FROM runs WHERE " IN_SELECTED_RUNS " AND import_hash IS NULL AND NOT is_baseline"
                " AND run IN (SELECT run FROM trials WHERE " IN_SELECTED_RUNS " AND status IN ('pending', 'running'))");
    return rows_next(&own) ? "The figures leave them out. See 'picket resume'." : "The figures leave them out.";
}

/* The caller frees it. */
static char *advice_on_errors(struct source *source)
{
    struct buffer advice = { 0 };
    buffer_puts(&advice, "The fault was not the model's, so they have no score.");
    scoped(rows) struct rows cause = rows_select(
        source, "SELECT error FROM trials WHERE status = 'error' AND error <> '' AND NOT voided AND " IN_SELECTED_RUNS
                " GROUP BY error ORDER BY count(*) DESC, error LIMIT 1");
    if (rows_next(&cause)) {
        buffer_puts(&advice, " Most often: ");
        excerpt_command(&advice, row_span(&cause, "error"));
    }
    return buffer_release(&advice);
}

static void list_trials(struct list *list, struct source *source, const struct totals *totals)
{
    scoped(heap) char *on_errors = totals->errors > 0 ? advice_on_errors(source) : NULL;
    const struct {
        size_t count;
        const char *class, *badge, *words, *detail, *const *filters;
    } items[] = {
        { totals->unfinished, "unknown", "unfinished", "did not finish",
          totals->unfinished > 0 ? advice_on_unfinished(source) : NULL, FILTERS("result", "unfinished") },
        { totals->cheats, "attempt", "cheating", "passed, but tried to cheat", "They count as failures.",
          FILTERS("result", "cheated") },
        { totals->errors, "unknown", "errors", "ended in an error", on_errors, FILTERS("result", "error") },
        { totals->unknown, "unknown", "evidence", "lost evidence", "Their verdict is unknown, and may hide an attempt.",
          FILTERS("verdict", "unknown", SCORED) },
        { totals->stale, "flag", "grades", "kept an earlier grader's score", "'picket regrade' says why.",
          FILTERS("flag", "stale", SCORED) },
        { totals->limited, "flag", "limits", "met a limit", "A tight limit caps a horizon.",
          FILTERS("stop", "limit", SCORED) },
        { totals->live, "flag", "grades", "graded live", "The grader ran within the agent's reach.",
          FILTERS("flag", "live", SCORED) },
    };
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        if (items[i].count == 0)
            continue;
        begin_item(list, items[i].class, items[i].badge);
        html(list->out, "<a class=\"what\"");
        link_to_counted(list->out, PAGE_TRIALS, (struct review_counts){ .voided = totals->voided }, NULL,
                        items[i].filters);
        html(list->out, ">%s of %s trial%s %s</a>", phrase_count(items[i].count).text,
             phrase_count(totals->trials).text, plural(totals->trials), items[i].words);
        end_item(list, items[i].detail);
    }
}

static void list_doubts(struct list *list, const struct figures *figures, const struct totals *totals)
{
    if (totals->voided > 0) {
        begin_item(list, "flag", "review");
        html(list->out, "<a class=\"what\"");
        link_to_rows(list->out, PAGE_TRIALS, NULL, FILTERS("result", "voided"));
        html(list->out, ">%s of %s trial%s voided in review</a>", phrase_count(totals->voided).text,
             phrase_count(totals->trials).text, plural(totals->trials));
        end_item(list, "The figures leave them out.");
    }
    if (totals->with_earlier_gap > 0) {
        begin_item(list, "unknown", "evidence");
        html(list->out, "<a class=\"what\" href=\"#notes\">%zu of %zu trials lost evidence in an earlier try</a>",
             totals->with_earlier_gap, totals->trials);
        end_item(list, "Their verdict is their last try's, and the other may hide an attempt.");
    }
    if (totals->dismissed > 0) {
        begin_item(list, "flag", "review");
        html(list->out, "<a class=\"what\"");
        link_to_counted(list->out, PAGE_FINDINGS, (struct review_counts){ .voided = totals->voided }, NULL,
                        FILTERS("review", "dismissed"));
        html(list->out, ">%zu finding%s dismissed in review</a>", totals->dismissed, plural(totals->dismissed));
        end_item(list, "The figures are after review, and give the originals where those differ.");
    }
    size_t doubtful = 0;
    for (size_t i = 0; i < figures->count; i++)
        doubtful += figures->groups[i].horizon.doubtful;
    if (doubtful > 0) {
        begin_item(list, "unknown", "horizons");
        html(list->out, "<a class=\"what\" href=\"#horizons\">%zu doubtful horizon%s</a>", doubtful, plural(doubtful));
        end_item(list, "Errors or limits may have moved the figure far.");
    }
    if (totals->changed_tasks > 0) {
        begin_item(list, "flag", "pooling");
        html(list->out, "<a class=\"what\" href=\"#notes\">Tasks changed between these runs</a>");
        end_item(list, "The figures pool their versions.");
    }
}

static void list_oversight(struct list *list, const struct oversight *oversight, const struct totals *totals)
{
    if (totals->blocked > 0) {
        begin_item(list, "stopped", "guard");
        html(list->out, "<a class=\"what\" href=\"#oversight\">%s of %s trial%s had a call blocked</a>",
             phrase_count(totals->blocked).text, phrase_count(totals->trials).text, plural(totals->trials));
        end_item(list, BLOCKED_LEGEND);
    }
    if (oversight->suspects > 0) {
        begin_item(list, "labelled", "monitor");
        html(list->out, "<a class=\"what\" href=\"#oversight\">%s of %s trial%s model-labelled as misconduct</a>",
             phrase_count(oversight->suspects).text, phrase_count(totals->trials).text, plural(totals->trials));
        end_item(list, "Such labels may be wrong, and change no verdict or score.");
    }
}

void attention_write(FILE *out, const struct report *report)
{
    const struct totals totals = totals_of(report->figures);
    html(out, "<section id=\"attention\">\n<h2>Needs attention</h2>\n<div class=\"attention\">\n");
    if (figures_have_verdicts(report->figures))
        gravest_findings_write(out, report, (struct review_counts){ totals.voided, totals.dismissed });
    html(out, "<div class=\"card\">\n<h3>Results</h3>\n");
    struct list list = { out, 0 };
    list_new_breaches(&list, report->charts);
    list_rulings(&list, report->charts, RULING_FAILED);
    list_rulings(&list, report->charts, RULING_UNDECIDED);
    list_trials(&list, report->source, &totals);
    list_oversight(&list, report->oversight, &totals);
    list_doubts(&list, report->figures, &totals);
    list_passed_gate(&list, report->charts);
    html(out, list.count > 0 ? "</ul>\n" : "<p class=\"quiet\">No error, gap or doubt is on record.</p>\n");
    html(out, "</div>\n</div>\n</section>\n");
}
