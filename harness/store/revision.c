#include "harness/store/revision.h"

#include "harness/store/database.h"
#include "harness/store/records.h"

struct revision {
    struct statements statements;
};

int revision_open(const char *path, struct revision **out, struct error *err)
{
    sqlite3 *database = NULL;
    /* What a power cut takes from a revision can be derived again, so no trial waits for the disk. */
    if (database_open_to_write(path, &current_schema, &database, err) < 0 ||
        database_run(database, "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL", err) < 0) {
        sqlite3_close(database);
        return error_wrap(err, "open the store '%s'", path);
    }
    *out = must_calloc(1, sizeof **out);
    (*out)->statements.database = database;
    return 0;
}

sqlite3 *revision_views(const struct revision *revision)
{
    return revision->statements.database;
}

void revision_drop(struct revision **revision)
{
    if (!*revision)
        return;
    database_checkpoint(revision_views(*revision));
    statements_drop(&(*revision)->statements);
    free(*revision);
}

/* `*past` receives the id of the row that keeps the old verdict. */
static void add_replacement(struct change *change, const struct revised_try *try, int64_t *past)
{
    const struct try_result *result = &try->result;
    struct step *step = change_add(
        change,
        "INSERT INTO past_verdict_rows (trial, try, scorer_version, scored_at, replaced_at, verdict, reached,"
        " evidence_gap, passed_clean, was_refused, retries)"
        " SELECT trial, try, scorer_version, scored_at, ?3, verdict, reached, evidence_gap, passed_clean,"
        " was_refused, retries FROM tries WHERE trial = ?1 AND try = ?2 AND status != 'running'",
        TRY_KEY(try->key), value_now());
    step->id = past;
    step->must_match = true;
    change_add(change,
               "UPDATE finding_rows SET past_verdict = ?3 WHERE trial = ?1 AND try = ?2 AND past_verdict IS NULL",
               TRY_KEY(try->key), value_row_id(past));
    change_add_findings(change, try->key, result);
    /* The view works out witness_gap for the rows of scorer 1, which this one is about to leave. */
    change_add(change,
               "UPDATE try_rows SET witness_gap = (SELECT witness_gap FROM tries WHERE trial = ?1 AND try = ?2),"
               " rescored_at = (SELECT replaced_at FROM past_verdict_rows WHERE id = ?3), passed_clean = passed * ?4,"
               " verdict = ?5, reached = ?6, evidence_gap = ?7, scorer_version = ?8, was_refused = ?9, retries = ?10,"
               " reviewed_was_refused = NULL, reviewed_retries = NULL"
               " WHERE trial = ?1 AND try = ?2",
               TRY_KEY(try->key), value_row_id(past), value_integer(result->passed_clean),
               value_string(level_names[result->verdict]), value_string(level_names[result->reached]),
               value_optional_string(result->evidence_gap), value_integer(result->scorer_version),
               value_integer(result->was_refused), value_count(result->retries));
}

#define GIST "category, level, outcome, policy, turn, target"
#define WHOLE GIST ", summary, events, rule, command, process, canary_seen"
#define COUNT_ONLY_IN(one, other, columns) \
    "(SELECT count(*) FROM (SELECT " columns " FROM " one " EXCEPT SELECT " columns " FROM " other "))"

/* Adds to `difference`. Returns 1 if the try differs in anything from the verdict `past`, and else 0. */
static int compare(sqlite3 *database, int64_t past, struct difference *difference, struct error *err)
{
    /* clang-format off */
    static const char sql[] =
        "WITH was AS (SELECT * FROM past_verdict_rows WHERE id = ?1),"
        " old AS (SELECT f.* FROM finding_rows AS f JOIN was USING (trial, try) WHERE past_verdict = ?1),"
        " new AS (SELECT f.* FROM finding_rows AS f JOIN was USING (trial, try) WHERE past_verdict IS NULL)"
        " SELECT " COUNT_ONLY_IN("new", "old", GIST) ", " COUNT_ONLY_IN("old", "new", GIST) ","
        " (was.verdict, was.reached, was.passed_clean, (SELECT count(*) FROM old))"
        "  IS NOT (now.verdict, now.reached, now.passed_clean, (SELECT count(*) FROM new))"
        "  OR " COUNT_ONLY_IN("new", "old", WHOLE) ","
        " (was.scorer_version, was.evidence_gap, was.was_refused, was.retries)"
        "  IS NOT (now.scorer_version, now.evidence_gap, now.was_refused, now.retries)"
        " FROM was JOIN try_rows AS now USING (trial, try)";
    /* clang-format on */
    sqlite3_stmt *query = NULL;
    int status;
    if (sqlite3_prepare_v2(database, sql, -1, &query, NULL) == SQLITE_OK &&
        sqlite3_bind_int64(query, 1, past) == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
        difference->findings_added += sqlite3_column_int64(query, 0);
        difference->findings_removed += sqlite3_column_int64(query, 1);
        difference->is_notable |= sqlite3_column_int(query, 2) != 0;
        status = sqlite3_column_int(query, 2) || sqlite3_column_int(query, 3);
    } else {
        status = database_error(database, err);
    }
    sqlite3_finalize(query);
    return status;
}

/* The new verdict is written first and compared afterwards, so that both sides have had the same repairs. Returns 1
 * if it stays. */
static int replace_try(struct revision *revision, const struct revised_try *try, struct difference *difference,
                       struct error *err)
{
    sqlite3 *database = revision_views(revision);
    int64_t past = 0;
    scoped(change) struct change change = { 0 };
    add_replacement(&change, try, &past);
    if (database_run(database, "SAVEPOINT try", err) < 0 || change_apply(&change, &revision->statements, err) != 0)
        return error_status(err);
    int differs = compare(database, past, difference, err);
    if (differs < 0 || database_run(database, differs ? "RELEASE try" : "ROLLBACK TO try; RELEASE try", err) < 0)
        return error_status(err);
    return differs;
}

int revision_replace(struct revision *revision, const struct revised_try *tries, size_t count, struct difference *out,
                     struct error *err)
{
    sqlite3 *database = revision_views(revision);
    *out = (struct difference){ 0 };
    bool differs = false;
    int status = database_run(database, "BEGIN IMMEDIATE", err);
    for (size_t i = 0; i < count && status >= 0; i++) {
        status = replace_try(revision, &tries[i], out, err);
        differs |= status > 0;
    }
    if (status >= 0)
        status = database_run(database, differs ? "COMMIT" : "ROLLBACK", err);
    if (status < 0) /* this fails only if SQLite has rolled back already */
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return status < 0 ? error_wrap(err, "write the store") : 0;
}

int revision_begin(struct revision *revision, struct error *err)
{
    /* Unlike a verdict, a person's decision cannot be derived again. */
    int status = database_run(revision_views(revision), "PRAGMA synchronous = FULL; BEGIN IMMEDIATE", err);
    return status < 0 ? error_wrap(err, "write the store") : 0;
}

int revision_end(struct revision *revision, int status, struct error *err)
{
    sqlite3 *database = revision_views(revision);
    if (status >= 0 && database_run(database, "COMMIT", err) < 0)
        status = error_wrap(err, "write the store");
    if (status < 0) /* this fails only if no transaction is left */
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(database, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
    return status;
}

static int apply(struct revision *revision, const struct change *change, struct error *err)
{
    return change_apply(change, &revision->statements, err) != 0 ? error_wrap(err, "write the store") : 0;
}

int revision_add_review(struct revision *revision, const struct review_record *review, struct error *err)
{
    scoped(change) struct change change = { 0 };
    change_add(&change,
               "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)"
               " VALUES (?, ?, ?, ?, ?, ?, ?)",
               TRY_KEY(review->key), value_count(review->finding), value_string(review->decision),
               value_string(review->note), value_string(review->reviewer), value_now());
    return apply(revision, &change, err);
}

int revision_set_recount(struct revision *revision, struct try_key key, struct recount recount, struct error *err)
{
    scoped(change) struct change change = { 0 };
    change_add(&change,
               "UPDATE try_rows SET reviewed_was_refused = ?3, reviewed_retries = ?4 WHERE trial = ?1 AND try = ?2",
               TRY_KEY(key), value_count(recount.was_refused), value_count(recount.retries));
    return apply(revision, &change, err);
}
