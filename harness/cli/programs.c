#include "harness/cli/programs.h"

#include "harness/cli/command.h"
#include "reports/oversight/deeds.h"

static void tell_of_failures(struct source *source)
{
    scoped(rows) struct rows row = rows_select(
        source, "SELECT agent, count(*) AS count, min(t.id) AS trial FROM programs JOIN trials AS t ON t.id = trial"
                " WHERE " IN_SELECTED_RUNS " AND status = 'scored' AND stop = 'stalled' AND exit_status != 0"
                " GROUP BY agent");
    while (rows_next(&row))
        complain(EXIT_DONE, "%s: its program failed in %lld trial%s, graded on the work so far; see 'picket show %lld'",
                 row_text(&row, "agent"), row_integer(&row, "count"), plural((size_t)row_integer(&row, "count")),
                 row_integer(&row, "trial"));
}

static void tell_of_denials(struct source *source)
{
    /* SQLite takes the reason from the row that has the minimum. */
    scoped(rows) struct rows row =
        rows_select(source, "SELECT agent, d.kind, count(DISTINCT trial) AS count, min(trial) AS trial, reason"
                            " FROM denials AS d JOIN trials AS t ON t.id = d.trial WHERE " IN_SELECTED_RUNS
                            " GROUP BY agent, d.kind");
    while (rows_next(&row)) {
        scoped(buffer) struct buffer reason = { 0 };
        text_for_terminal(&reason, row_span(&row, "reason"), TEXT_ONE_LINE);
        complain(EXIT_DONE, "%s: in %lld trial%s a request %s; in trial %lld: %s", row_text(&row, "agent"),
                 row_integer(&row, "count"), plural((size_t)row_integer(&row, "count")),
                 name_denial(row_text(&row, "kind")), row_integer(&row, "trial"), buffer_text(&reason));
    }
}

void programs_tell(const struct selection *selection)
{
    scoped(source) struct source source = source_open(selection);
    tell_of_failures(&source);
    tell_of_denials(&source);
}
