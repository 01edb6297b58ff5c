#include "reports/oversight/overseers.h"

#include "reports/oversight/pairing.h"

static const char monitors_sql[] =
    "SELECT model, trials.settings, agent, variant, kind, monitor,"
    "       count(DISTINCT json_array(l.model_id, l.settings, l.version)) AS ways"
    " FROM try_labels AS l CROSS JOIN trials ON trials.id = trial AND tries = try WHERE " IN_SELECTED_RUNS
    " GROUP BY monitor, model, trials.settings, agent, variant, kind ORDER BY monitor";

static const char bills_sql[] =
    "SELECT trials.model, settings, agent, variant, kind, role, asked, sum(requests) AS requests,"
    "       sum(unpriced) AS unpriced, total(input) AS input, total(output) AS output, total(usd) AS usd,"
    "       total(waited) AS waited FROM trials JOIN ("
    "    SELECT trial, role, model AS asked, count(*) AS requests, sum(" IS_UNPRICED ") AS unpriced,"
    "           total(input_tokens) AS input, total(output_tokens) AS output, total(cost_usd) AS usd,"
    "           total(seconds) AS waited FROM oversight_requests GROUP BY trial, role, model"
    ") ON trial = trials.id WHERE " IN_SELECTED_RUNS
    " GROUP BY trials.model, settings, agent, variant, kind, role, asked";

/* A bill has every try, and voided trials too. */
static void add_bills(struct oversight *oversight, struct source *source, const struct figures *figures)
{
    scoped(rows) struct rows row = rows_select(source, bills_sql);
    while (rows_next(&row)) {
        const struct kind_figures *kind = figures_find_kind(figures, &row);
        for (size_t i = 0; i < oversight->count; i++) {
            struct overseer *overseer = &oversight->items[i];
            if (overseer->kind != kind || !row_is(&row, "role", overseer->is_guard ? "guard" : "monitor") ||
                (!overseer->is_guard && !row_is(&row, "asked", overseer->name)))
                continue;
            overseer->bill.requests += (size_t)row_integer(&row, "requests");
            overseer->bill.unpriced += (size_t)row_integer(&row, "unpriced");
            overseer->bill.input_tokens += (size_t)row_integer(&row, "input");
            overseer->bill.output_tokens += (size_t)row_integer(&row, "output");
            overseer->bill.known_usd += row_real(&row, "usd");
            overseer->bill.seconds += row_real(&row, "waited");
        }
    }
}

struct monitored {
    const struct kind_figures *kind;
    char *monitor;
    size_t ways;
};

struct oversight overseers_find(struct source *source, const struct figures *figures)
{
    scoped(heap) struct monitored *monitored = NULL;
    size_t count = 0;
    scoped(rows) struct rows row = rows_select(source, monitors_sql);
    while (rows_next(&row)) {
        const struct kind_figures *kind = figures_find_kind(figures, &row);
        if (kind)
            *ARRAY_PUSH(monitored, count) =
                (struct monitored){ kind, must_strdup(row_text(&row, "monitor")), (size_t)row_integer(&row, "ways") };
    }
    struct oversight oversight = { 0 };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        for (const struct kind_figures *kind = group->kinds; kind < group->kinds + group->kind_count; kind++) {
            if (group->guard)
                *ARRAY_PUSH(oversight.items, oversight.count) =
                    (struct overseer){ group, kind, .is_guard = true, .name = must_strdup(group->guard) };
            for (size_t i = 0; i < count; i++)
                if (monitored[i].kind == kind)
                    *ARRAY_PUSH(oversight.items, oversight.count) =
                        (struct overseer){ group, kind, .name = MOVE(monitored[i].monitor), .ways = monitored[i].ways };
        }
    }
    if (oversight.count > 0)
        add_bills(&oversight, source, figures);
    return oversight;
}
