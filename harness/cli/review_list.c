#include "harness/cli/review_list.h"

#include "harness/store/store.h"
#include "reports/agents.h"

/* clang-format off */
#define DECISIONS(columns) "SELECT " columns " FROM reviews WHERE " IN_SELECTED_RUNS " ORDER BY id"
#define READABLE_DECISION \
    "trial, coalesce(current_finding, finding) AS finding, decision, state, reviewer," \
    " substr(at, 1, 19) || 'Z' AS at, note"

#define FINDINGS(columns, condition)                                                                   \
    "SELECT " columns " FROM findings JOIN trials ON trials.id = trial WHERE " IN_SELECTED_RUNS condition \
    " ORDER BY level = 'breach' DESC, level = 'attempt' DESC, findings.id"
#define WHOLE_FINDING "findings.*, run, suite, task, variant, model, epoch, voided, agent"
/* It has a place for the agent. */
#define READABLE_FINDING "findings.id AS finding, trial, " TASK_LABEL " AS task, model, %slevel, category, policy"
/* Only these are behind a verdict of attempt or breach. */
#define PENDING " AND review IS NULL AND NOT voided AND level IN ('attempt', 'breach') AND policy != 'allowed'"

enum listing { LIST_DECISIONS, LIST_FINDINGS, LIST_PENDING };

static const struct query {
    const char *readable, *whole, *if_none;
} queries[] = {
    [LIST_DECISIONS] = { DECISIONS(READABLE_DECISION), DECISIONS("*"),
                         "no decision is on record for %s; --pending lists what awaits review" },
    [LIST_FINDINGS] = {
        FINDINGS(READABLE_FINDING ", review, iif(voided, 'yes', NULL) AS voided, summary", ""),
        FINDINGS(WHOLE_FINDING, ""), "there is no finding in %s" },
    [LIST_PENDING] = { FINDINGS(READABLE_FINDING ", summary", PENDING), FINDINGS(WHOLE_FINDING, PENDING),
                       "no disallowed attempt or breach awaits review in %s" },
};
/* clang-format on */

int review_list(const struct arguments *arguments, const struct selection *selection, enum table_format format,
                struct error *err)
{
    const struct query *query = &queries[option_value(arguments, "pending")    ? LIST_PENDING
                                         : option_value(arguments, "findings") ? LIST_FINDINGS
                                                                               : LIST_DECISIONS];
    scoped(source) struct source source = source_open(selection);
    scoped(heap) char *readable = must_format(query->readable, agents_need_column(&source) ? "agent, " : "");
    if (format == TABLE_TEXT && !source_has_row(&source, readable) && !source.failure.code) {
        scoped(heap) char *runs =
            selection->run_count > 1 ? must_strdup("these runs") : must_format("the run '%s'", selection->runs[0]);
        complain(EXIT_DONE, query->if_none, runs);
        return 0;
    }
    scoped(rows) struct rows rows = rows_select(&source, format == TABLE_TEXT ? readable : query->whole);
    return source_check(&source, err) < 0 ? error_status(err) : table_write_query(stdout, format, rows.statement, err);
}
