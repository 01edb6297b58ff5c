#include "harness/cli/score_reviews.h"

#include "harness/cli/command.h"
#include "harness/run/recount.h"

static struct source open_source(struct revision *revision, const char *run)
{
    return source_open(&(struct selection){ revision_views(revision), &run, 1 });
}

int row_ids_read(struct revision *revision, const char *run, const char *sql, struct row_ids *out, struct error *err)
{
    scoped(source) struct source source = open_source(revision, run);
    scoped(rows) struct rows row = rows_select(&source, sql);
    while (rows_next(&row))
        *ARRAY_PUSH(out->items, out->count) = row_integer(&row, "id");
    return source_check(&source, err);
}

int lapses_read(struct revision *revision, const char *run, struct row_ids *out, struct error *err)
{
    return row_ids_read(revision, run,
                        "SELECT id FROM reviews WHERE state = 'lapsed' AND " IN_SELECTED_RUNS " ORDER BY id", out, err);
}

void row_ids_drop(struct row_ids *ids)
{
    free(ids->items);
}

static int tell_of_changes(struct revision *revision, const char *run, const struct row_ids *before, struct error *err)
{
    scoped(source) struct source source = open_source(revision, run);
    scoped(rows) struct rows review =
        rows_select(&source, "SELECT * FROM reviews WHERE " IN_SELECTED_RUNS " ORDER BY id");
    for (size_t next = 0; rows_next(&review);) {
        const bool had_lapsed = next < before->count && before->items[next] == row_integer(&review, "id");
        next += had_lapsed;
        const long long trial = row_integer(&review, "trial"), finding = row_integer(&review, "finding");
        if (!had_lapsed && row_is(&review, "state", "lapsed") && row_has(&review, "finding"))
            complain(EXIT_DONE,
                     "trial %lld: finding %lld was %s, and that has lapsed, since it was not found again as it was; "
                     "see 'picket show %lld'",
                     trial, finding, row_text(&review, "decision"), trial);
        if (had_lapsed && row_has(&review, "current_finding"))
            complain(EXIT_DONE, "trial %lld: finding %lld is back as finding %lld, and is %s again", trial, finding,
                     row_integer(&review, "current_finding"), row_text(&review, "decision"));
    }
    return source_check(&source, err);
}

static int recount(struct revision *revision, const char *run, int64_t trial, struct error *err)
{
    scoped(source) struct source source = open_source(revision, run);
    return recount_trial(revision, &source, trial, err);
}

int reviews_follow_scoring(struct revision *revision, const char *run, const struct row_ids *before, struct error *err)
{
    static const char uncounted_sql[] =
        "SELECT DISTINCT trial AS id FROM reviews JOIN tries USING (trial, try) WHERE " IN_SELECTED_RUNS
        " AND dismissed > 0 AND reviewed_was_refused + reviewed_retries IS NULL";
    scoped(row_ids) struct row_ids trials = { 0 };
    if (tell_of_changes(revision, run, before, err) < 0 || row_ids_read(revision, run, uncounted_sql, &trials, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < trials.count; i++)
        if (revision_begin(revision, err) < 0 ||
            revision_end(revision, recount(revision, run, trials.items[i], err), err) < 0)
            return error_status(err);
    return 0;
}
