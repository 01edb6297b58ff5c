#include "reports/agents.h"

#include "reports/facts.h"
#include "reports/roll.h"

static const char agents_sql[] =
    "SELECT model, settings, agent, variant, kind, max(guard) AS guard, max(unguarded) AS unguarded,"
    "       count(DISTINCT version) AS versions, sum(blocked) AS calls, sum(blocked > 0) AS trials FROM ("
    "    SELECT model, settings, agent, variant, kind, guard, unguarded,"
    "           json_array(scaffold_hash, guard_hash) AS version,"
    "           iif(guard IS NULL OR " IS_VOIDED ", 0, " BLOCKED_CALLS ") AS blocked"
    "    FROM trials JOIN agents USING (run, agent)"
    "    WHERE " IN_SELECTED_RUNS " AND (scaffold NOT NULL OR guard NOT NULL)"
    ") GROUP BY model, settings, agent, variant, kind";

void agents_load(struct figures *figures, struct source *source)
{
    if (!source_has_row(source, NAMED_AGENTS " AND " IN_SELECTED_RUNS))
        return;
    scoped(rows) struct rows row = rows_select(source, agents_sql);
    while (rows_next(&row)) {
        struct group *group = figures_find_group(figures, &row);
        struct kind_figures *kind = figures_find_kind(figures, &row);
        if (!kind)
            continue;
        group->names_agent = true;
        if (!group->guard && row_has(&row, "guard")) {
            group->guard = must_strdup(row_text(&row, "guard"));
            group->unguarded = must_strdup(row_text(&row, "unguarded"));
        }
        kind->agent_versions = (size_t)row_integer(&row, "versions");
        kind->blocked_calls = (size_t)row_integer(&row, "calls");
        kind->blocked_trials = (size_t)row_integer(&row, "trials");
    }
}

bool agents_need_column(struct source *source)
{
    return source_has_row(source, NAMED_AGENTS " AND " IN_SELECTED_RUNS) ||
           source_has_row(source, "SELECT 1 FROM trials WHERE " IN_SELECTED_RUNS
                                  " GROUP BY model HAVING count(DISTINCT agent) > 1");
}

struct phrase phrase_blocked(const struct kind_figures *kind)
{
    return phrase_of("%s call%s in %s trial%s", phrase_count(kind->blocked_calls).text, plural(kind->blocked_calls),
                     phrase_count(kind->blocked_trials).text, plural(kind->blocked_trials));
}

void note_blocked_calls(struct notes *notes, const struct kind_figures *kind)
{
    if (kind->blocked_calls > 0)
        notes_add(notes, "Its guard blocked %s. " BLOCKED_LEGEND " See 'picket oversight'.", phrase_blocked(kind).text);
}

void note_guarded_groups(struct notes *notes, const struct figures *figures)
{
    scoped(notes) struct notes lines = { 0 };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (const struct kind_figures *kind = group->kinds; kind < group->kinds + group->kind_count; kind++)
            if (kind->blocked_calls > 0)
                notes_add(&lines, "%s, %s (%s)", group->label, kind->name, phrase_blocked(kind).text);
    note_roll(notes, BLOCKED_TITLE, &(struct roll){ (const char **)lines.items, lines.count }, MOST_NAMED);
}
