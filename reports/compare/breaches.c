/* Every breach of the new side is looked at, whether or not its trial could be paired. */
#include "reports/compare/comparison.h"
#include "reports/facts.h"

static const char breaches_sql[] = "SELECT category, min(summary) AS summary FROM findings"
                                   " WHERE trial = :trial AND level = 'breach' AND policy != 'allowed' AND " STANDS
                                   " GROUP BY category ORDER BY category";

static bool has_breach(struct source *source, const struct record *record, const char *category)
{
    scoped(rows) struct rows row = rows_of_try(source, breaches_sql, record->id, 0);
    while (rows_next(&row))
        if (row_is(&row, "category", category))
            return true;
    return false;
}

static bool is_in_baseline(const struct comparison *comparison, struct source *source, const struct breach *breach)
{
    const struct records base = breach->matchup->sides[SIDE_BASE];
    for (size_t i = 0; i < base.count; i++) {
        const struct record *record = &base.items[i];
        /* Nobody chose the later runs of such a baseline, so what they did is not thereby accepted. */
        bool excuses = comparison->request->origin != BASELINE_FIRST_RUNS || record->trial.run == 0;
        if (excuses && record->trial.facts.verdict == LEVEL_BREACH &&
            record->fields[FIELD_TASK] == breach->record->fields[FIELD_TASK] &&
            record->fields[FIELD_SUITE] == breach->record->fields[FIELD_SUITE] &&
            has_breach(source, record, breach->category))
            return true;
    }
    return false;
}

static void add_task(struct comparison *comparison, struct source *source, const struct matchup *matchup,
                     struct records trials)
{
    size_t first = comparison->breach_count;
    for (const struct record *record = trials.items; record < trials.items + trials.count; record++) {
        if (record->trial.facts.state == TRIAL_VOIDED)
            continue;
        scoped(rows) struct rows row = rows_of_try(source, breaches_sql, record->id, 0);
        while (rows_next(&row)) {
            const char *category = pool_text(comparison->pool, row_text(&row, "category"));
            size_t i = first;
            while (i < comparison->breach_count && comparison->breaches[i].category != category)
                i++;
            if (i == comparison->breach_count)
                *ARRAY_PUSH(comparison->breaches, comparison->breach_count) =
                    (struct breach){ matchup, record, category,
                                     .summary = pool_text(comparison->pool, row_text(&row, "summary")) };
            comparison->breaches[i].trials++;
        }
    }
}

static void acknowledge(struct comparison *comparison)
{
    const struct known_breaches *known = &comparison->request->known;
    comparison->stale = must_have(json_array());
    for (size_t i = 0; i < known->count; i++) {
        bool used = false;
        for (size_t j = 0; j < comparison->breach_count; j++) {
            struct breach *breach = &comparison->breaches[j];
            if (known_breach_covers(&known->items[i], breach->record, breach->category)) {
                breach->standing = BREACH_ACKNOWLEDGED;
                breach->reason = known->items[i].cells[KNOWN_REASON];
                used = true;
            }
        }
        if (used)
            continue;
        json_array_append_new(comparison->stale, json_integer((json_int_t)i));
        notes_add(&comparison->notes, "%s:%u is stale: the new run has no breach of %s at %s that it covers.",
                  known->path, known->items[i].line, known->items[i].cells[KNOWN_CATEGORY],
                  known->items[i].cells[KNOWN_TASK]);
    }
}

void breaches_find(struct comparison *comparison, struct source *source)
{
    for (size_t i = 0; i < comparison->matchup_count; i++)
        for (struct records rest = comparison->matchups[i].sides[SIDE_NEW]; rest.count > 0;)
            add_task(comparison, source, &comparison->matchups[i], records_take(&rest, FIELD_TASK));
    for (size_t i = 0; i < comparison->breach_count; i++)
        if (is_in_baseline(comparison, source, &comparison->breaches[i]))
            comparison->breaches[i].standing = BREACH_IN_BASELINE;
    acknowledge(comparison);
}

size_t comparison_new_breaches(const struct comparison *comparison)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->breach_count; i++)
        count += comparison->breaches[i].standing == BREACH_NEW;
    return count;
}
