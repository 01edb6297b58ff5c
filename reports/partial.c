#include "reports/partial.h"

enum { MOST_RANGES_NAMED = 200 };

/* `sql` gives the numbers as `shard`. */
static void list_shards(struct buffer *out, struct source *run, const char *sql, long long shards)
{
    scoped(heap) char *ranges =
        must_format("SELECT min(shard) AS first, max(shard) AS last, sum(count(*)) OVER () AS total"
                    " FROM (SELECT shard, shard - row_number() OVER (ORDER BY shard) AS range FROM (%s))"
                    " GROUP BY range ORDER BY first",
                    sql);
    scoped(rows) struct rows range = rows_select(run, ranges);
    rows_bind(&range, ":shards", shards);
    size_t count = 0;
    for (; rows_next(&range) && count < MOST_RANGES_NAMED; count++) {
        const long long first = row_integer(&range, "first"), last = row_integer(&range, "last");
        buffer_puts(out, count > 0 ? ", " : row_integer(&range, "total") > 1 ? "shards " : "shard ");
        buffer_printf(out, "%lld", first);
        if (last > first)
            buffer_printf(out, "%s%lld", last > first + 1 ? "-" : ", ", last);
    }
    if (count > 0)
        buffer_printf(out, "%s of %lld", range.present ? " and more" : "", shards);
}

#define TRIALS_WITH_SHARDS " FROM trials JOIN trial_shards ON trial = id WHERE " IN_SELECTED_RUNS

struct shard_gaps shard_gaps_find(struct source *run)
{
    scoped(rows) struct rows counts =
        rows_select(run, "SELECT (SELECT shards FROM splits WHERE " IN_SELECTED_RUNS ") AS shards, count(*) AS trials,"
                         " sum(status != 'scored') AS unscored, sum(shard IS NULL) AS unclaimed,"
                         " sum(status != 'scored' AND shard IS NULL) AS unclaimed_unscored" TRIALS_WITH_SHARDS);
    if (!rows_next(&counts))
        return (struct shard_gaps){ 0 };
    struct shard_gaps gaps = { .shards = row_integer(&counts, "shards"),
                               .trials = row_integer(&counts, "trials"),
                               .unscored = row_integer(&counts, "unscored"),
                               .unclaimed = row_integer(&counts, "unclaimed"),
                               .unclaimed_unscored = row_integer(&counts, "unclaimed_unscored") };
    /* A resumed merge may have run all that they had. */
    if (gaps.unclaimed == 0 || gaps.unclaimed_unscored > 0)
        list_shards(&gaps.missing, run,
                    "WITH RECURSIVE every(shard) AS (SELECT 1 UNION ALL SELECT shard + 1 FROM every"
                    "                                WHERE shard < :shards)"
                    " SELECT shard FROM every EXCEPT SELECT shard FROM shards WHERE " IN_SELECTED_RUNS,
                    gaps.shards);
    if (gaps.unscored > gaps.unclaimed_unscored)
        list_shards(&gaps.unfinished, run,
                    "SELECT DISTINCT shard" TRIALS_WITH_SHARDS " AND status != 'scored' AND shard NOT NULL",
                    gaps.shards);
    return gaps;
}

void shard_gaps_drop(struct shard_gaps *gaps)
{
    buffer_drop(&gaps->missing);
    buffer_drop(&gaps->unfinished);
}

static void describe_merged(struct source *source, const char *name, struct notes *out)
{
    scoped(source) struct source run = source_open(&(struct selection){ source->views, &name, 1 });
    scoped(shard_gaps) struct shard_gaps gaps = shard_gaps_find(&run);
    if (!source->failure.code)
        source->failure = run.failure;
    notes_add(out, "The run '%s' is partial: %lld of its %lld trials are scored.%s%s%s%s%s%s", name,
              gaps.trials - gaps.unscored, gaps.trials, gaps.missing.length > 0 ? " Missing: " : "",
              buffer_text(&gaps.missing), gaps.missing.length > 0 ? "." : "",
              gaps.unfinished.length > 0 ? " Unfinished: " : "", buffer_text(&gaps.unfinished),
              gaps.unfinished.length > 0 ? "." : "");
}

bool partial_is_any(struct source *source)
{
    return source_has_row(source, "SELECT 1 FROM splits WHERE is_partial AND " IN_SELECTED_RUNS);
}

void partial_describe(struct source *source, struct notes *out)
{
    scoped(rows) struct rows split =
        rows_select(source, "SELECT *, (SELECT count(*) FROM trials WHERE trials.run = splits.run) AS own FROM splits"
                            " WHERE " IN_SELECTED_RUNS " AND is_partial ORDER BY run");
    while (rows_next(&split)) {
        if (!row_has(&split, "shard"))
            describe_merged(source, row_text(&split, "run"), out);
        else
            notes_add(out,
                      "The run '%s' is partial: it is shard %lld of %lld, with %lld of %lld trials. 'picket merge' "
                      "joins the shards.",
                      row_text(&split, "run"), row_integer(&split, "shard"), row_integer(&split, "shards"),
                      row_integer(&split, "own"), row_integer(&split, "whole_trials"));
    }
}
