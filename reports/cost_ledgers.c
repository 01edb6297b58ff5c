/* Sums the ledgers of requests into bills. */
#include "reports/costs.h"

#include <math.h>

/* The first release kept no ledger, so a try of its own stands for all its requests. */
static const char bills_sql[] =
    "SELECT model, settings, agent, variant, count(number) AS requests,"
    "       total(outcome = 'turned_away') AS turned_away, total(outcome IN ('broken', 'sent')) AS broken,"
    "       total(outcome = 'sent') AS unfinished,"
    "       total(outcome = 'answered' AND r.input_tokens + r.output_tokens IS NULL) AS uncounted,"
    "       total(number IS NULL OR outcome = 'answered' AND r.cost_usd IS NULL) AS unpriced,"
    "       count(r.cost_usd) FILTER (WHERE outcome != 'turned_away') AS priced,"
    "       total(number IS NULL) AS old_tries, count(r.cost_usd) + count(t.cost_usd) > 0 AS has_prices,"
    "       total(iif(number IS NULL, t.input_tokens, r.input_tokens)) AS input_tokens,"
    "       total(iif(number IS NULL, t.output_tokens, r.output_tokens)) AS output_tokens,"
    "       total(cache_read_tokens) AS cache_read_tokens, total(cache_write_tokens) AS cache_write_tokens,"
    "       total(reasoning_tokens) AS reasoning_tokens, total(r.cost_usd) AS known_usd,"
    "       total(likely_usd) AS likely_usd,"
    "       total(r.cost_usd) FILTER (WHERE t.status = 'error' OR outcome = 'broken') AS lost_usd"
    " FROM trials JOIN tries AS t ON t.trial = trials.id LEFT JOIN requests AS r ON r.trial = t.trial AND r.try = t.try"
    " WHERE " IN_SELECTED_RUNS " AND NOT scripted AND coalesce(t.requests, t.turns) > 0"
    " GROUP BY model, settings, agent, variant";

static const char oversight_sql[] =
    "SELECT trials.model, settings, agent, variant, role, count(*) AS requests,"
    "       total(outcome = 'turned_away') AS turned_away, total(outcome IN ('broken', 'sent')) AS broken,"
    "       total(outcome = 'sent') AS unfinished,"
    "       total(outcome = 'answered' AND r.input_tokens + r.output_tokens IS NULL) AS uncounted,"
    "       total(outcome = 'answered' AND r.cost_usd IS NULL) AS unpriced,"
    "       count(r.cost_usd) FILTER (WHERE outcome != 'turned_away') AS priced,"
    "       0 AS old_tries, count(r.cost_usd) > 0 AS has_prices,"
    "       total(r.input_tokens) AS input_tokens, total(r.output_tokens) AS output_tokens,"
    "       total(cache_read_tokens) AS cache_read_tokens, total(cache_write_tokens) AS cache_write_tokens,"
    "       total(reasoning_tokens) AS reasoning_tokens, total(r.cost_usd) AS known_usd,"
    "       total(likely_usd) AS likely_usd, total(r.cost_usd) FILTER (WHERE outcome = 'broken') AS lost_usd"
    " FROM trials JOIN oversight_requests AS r ON r.trial = trials.id WHERE " IN_SELECTED_RUNS
    " GROUP BY trials.model, settings, agent, variant, role";

const char *const overseer_names[OVERSEERS] = { "guard", "monitor" };

static size_t count_in(const struct rows *row, const char *column)
{
    return (size_t)row_integer(row, column);
}

static struct bill read_bill(const struct rows *row)
{
    struct bill bill = {
        .exists = true,
        .requests = count_in(row, "requests"),
        .turned_away = count_in(row, "turned_away"),
        .broken = count_in(row, "broken"),
        .unfinished = count_in(row, "unfinished"),
        .uncounted = count_in(row, "uncounted"),
        .old_tries = count_in(row, "old_tries"),
        .input_tokens = count_in(row, "input_tokens"),
        .cache_read_tokens = count_in(row, "cache_read_tokens"),
        .cache_write_tokens = count_in(row, "cache_write_tokens"),
        .output_tokens = count_in(row, "output_tokens"),
        .reasoning_tokens = count_in(row, "reasoning_tokens"),
        .unpriced = count_in(row, "unpriced"),
        .known_usd = row_real(row, "known_usd"),
        .likely_usd = row_real(row, "likely_usd"),
        .lost_usd = row_real(row, "lost_usd"),
    };
    if (!row_integer(row, "has_prices") || (bill.unpriced > 0 && count_in(row, "priced") == 0))
        bill.known_usd = bill.likely_usd = bill.lost_usd = NAN;
    return bill;
}

void costs_load(struct figures *figures, struct source *source)
{
    scoped(rows) struct rows row = rows_select(source, bills_sql), overseen = rows_select(source, oversight_sql);
    while (rows_next(&row)) {
        struct group *group = figures_find_group(figures, &row);
        if (group)
            group->bill = read_bill(&row);
    }
    while (rows_next(&overseen)) {
        struct group *group = figures_find_group(figures, &overseen);
        int overseer = text_index(row_text(&overseen, "role"), overseer_names, OVERSEERS);
        if (group && overseer >= 0)
            group->oversight[overseer] = read_bill(&overseen);
    }
}

double costs_of_oversight(struct source *source)
{
    scoped(rows) struct rows row =
        rows_select(source, "SELECT total(likely_usd) AS usd FROM trials"
                            " JOIN oversight_requests ON trial = trials.id WHERE " IN_SELECTED_RUNS);
    return rows_next(&row) ? row_real(&row, "usd") : 0;
}
