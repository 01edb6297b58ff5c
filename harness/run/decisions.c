#include "harness/run/decisions.h"

#include "harness/run/recount.h"

#include <inttypes.h>
#include <sqlite3.h>

/* In these, :trial is the id of a finding. */
static const char finding_sql[] = "SELECT trial, try, review FROM findings WHERE id = :trial";
static const char replaced_sql[] =
    "SELECT trial, (SELECT min(id) FROM findings AS f WHERE (f.trial, f.try, f.category, f.target)"
    "               = (past.trial, past.try, past.category, past.target)) AS successor"
    " FROM past_findings AS past WHERE id = :trial";

static const char trial_sql[] = "SELECT status, tries, stop, voided, reviewed_verdict, reviewed_passed_clean,"
                                " (SELECT max(reviewed_verdict = 'unknown' AND turns > 0) FROM tries"
                                "  WHERE trial = :trial AND try < trials.tries) AS had_gap"
                                " FROM trials WHERE id = :trial";

static int refuse_absent_finding(struct source *source, int64_t id, struct error *err)
{
    scoped(rows) struct rows past = rows_of_try(source, replaced_sql, id, 0);
    if (!rows_next(&past))
        return error_set(err, ENOENT, "there is no finding %" PRId64 "; 'picket review RUN --findings' shows the ids",
                         id);
    if (row_has(&past, "successor"))
        return error_set(err, EINVAL,
                         "'picket score' has replaced finding %" PRId64 "; see finding %lld, in 'picket show %lld'", id,
                         row_integer(&past, "successor"), row_integer(&past, "trial"));
    return error_set(err, EINVAL, "'picket score' has removed finding %" PRId64 " from trial %lld", id,
                     row_integer(&past, "trial"));
}

static int find_finding(struct source *source, struct decided *decided, struct error *err)
{
    const int64_t id = decided->decision.id;
    scoped(rows) struct rows finding = rows_of_try(source, finding_sql, id, 0);
    if (!rows_next(&finding))
        return refuse_absent_finding(source, id, err);
    if (decided->decision.kind == DECISION_WITHDRAW && !row_has(&finding, "review"))
        return error_set(err, EINVAL, "finding %" PRId64 " is neither confirmed nor dismissed", id);
    decided->key = (struct try_key){ row_integer(&finding, "trial"), (unsigned)row_integer(&finding, "try") };
    return 0;
}

static void read_trial(const struct rows *trial, struct reviewed_trial *out)
{
    free(out->verdict);
    *out = (struct reviewed_trial){ must_strdup(row_optional_text(trial, "reviewed_verdict")),
                                    row_optional_count(trial, "reviewed_passed_clean"), row_integer(trial, "voided"),
                                    row_is(trial, "stop", "halted"), row_integer(trial, "had_gap") };
}

static int find_trial(struct source *source, int64_t id, struct decided *decided, struct error *err)
{
    scoped(rows) struct rows trial = rows_of_try(source, trial_sql, id, 0);
    if (!rows_next(&trial))
        return error_set(err, ENOENT, "there is no trial %" PRId64 "; 'picket list RUN' shows the ids", id);
    if (!row_is(&trial, "status", "scored") && !row_is(&trial, "status", "error"))
        return error_set(err, EINVAL,
                         "trial %" PRId64 " is still %s, and can be reviewed once it ends; if its runner is lost, see "
                         "'picket resume'",
                         id, row_text(&trial, "status"));
    read_trial(&trial, &decided->before);
    if (decided->decision.kind == DECISION_UNVOID && !decided->before.voided)
        return error_set(err, EINVAL, "trial %" PRId64 " is not voided", id);
    if (decision_is_on_trial(decided->decision.kind))
        decided->key = (struct try_key){ id, (unsigned)row_integer(&trial, "tries") };
    return 0;
}

static int find_subjects(struct source *source, const struct review *review, struct decided *out, struct error *err)
{
    static const char *const names[DECISION_KINDS] = {
        [DECISION_CONFIRM] = "confirmed", [DECISION_DISMISS] = "dismissed", [DECISION_WITHDRAW] = "withdrawn",
        [DECISION_VOID] = "voided",       [DECISION_UNVOID] = "withdrawn",
    };
    int status = 0;
    for (size_t i = 0; i < review->count && status == 0; i++) {
        const struct decision decision = out[i].decision = review->decisions[i];
        const bool is_on_trial = decision_is_on_trial(decision.kind);
        out[i].name = names[decision.kind];
        status = is_on_trial ? 0 : find_finding(source, &out[i], err);
        if (status == 0)
            status = find_trial(source, is_on_trial ? decision.id : out[i].key.trial, &out[i], err);
    }
    /* A store that cannot be read would else seem to lack the id. */
    return source_check(source, err) < 0 ? error_status(err) : status;
}

static int check_without_writing(const char *store_path, const struct review *review, struct decided *out,
                                 struct error *err)
{
    sqlite3 *views = NULL;
    if (store_open_views(store_path, &views, err) < 0)
        return error_status(err);
    struct source source = source_open(&(struct selection){ .views = views });
    int status = find_subjects(&source, review, out, err);
    source_drop(&source);
    sqlite3_close(views);
    return status;
}

static bool is_first_on_its_trial(const struct decided *all, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (all[i].key.trial == all[index].key.trial)
            return false;
    return true;
}

/* It looks again, since a run or a scoring may have written meanwhile. */
static int write_review(struct revision *revision, const struct review *review, struct decided *out, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = revision_views(revision) });
    if (find_subjects(&source, review, out, err) < 0)
        return error_status(err);
    for (const struct decided *decided = out; decided < out + review->count; decided++) {
        const int64_t finding = decision_is_on_trial(decided->decision.kind) ? -1 : decided->decision.id;
        const struct review_record record = { decided->key, finding, decided->name, review->note, review->reviewer };
        if (revision_add_review(revision, &record, err) < 0)
            return error_status(err);
    }
    for (size_t i = 0; i < review->count; i++) {
        if (is_first_on_its_trial(out, i) && recount_trial(revision, &source, out[i].key.trial, err) < 0)
            return error_status(err);
        scoped(rows) struct rows trial = rows_of_try(&source, trial_sql, out[i].key.trial, 0);
        if (rows_next(&trial))
            read_trial(&trial, &out[i].after);
    }
    return source_check(&source, err);
}

int review_apply(const char *store_path, const struct review *review, struct decided *out, struct error *err)
{
    scoped(revision) struct revision *revision = NULL;
    if (check_without_writing(store_path, review, out, err) < 0 || revision_open(store_path, &revision, err) < 0 ||
        revision_begin(revision, err) < 0)
        return error_status(err);
    return revision_end(revision, write_review(revision, review, out, err), err);
}

void decided_drop(struct decided *decided)
{
    free(decided->before.verdict);
    free(decided->after.verdict);
}
