/* A store that any release wrote opens whole. */
#include "tests/unit/store/formats.h"
#include "tests/unit/store/records.h"

#include "harness/store/database.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    const char *queries; /* one for each view of its format, of the columns that it had */
    const char *rows;
} old;

static void use_format(int format)
{
    static unsigned count;
    store_path = old_store(format, test_format("old%u.db", ++count));
    old.queries = test_query(
        store_path, "SELECT printf('SELECT * FROM (SELECT %%s FROM %%s) ORDER BY %%s;', columns, name, columns) FROM"
                    " (SELECT name, (SELECT group_concat(name) FROM pragma_table_info(v.name)) AS columns"
                    "  FROM sqlite_schema AS v WHERE type = 'view')");
    old.rows = test_query(store_path, "%s", old.queries);
}

static int use_format_1(void **state)
{
    (void)state;
    use_format(1);
    return 0;
}

static void migrate(void)
{
    assert_ok(store_close(open_store(), &err));
}

/* `parts` are some of what the old store must hold. */
static void check_views_are_kept(const char *const *parts)
{
    static const char places[] = "SELECT v.name, c.cid, c.name FROM sqlite_schema AS v, pragma_table_info(v.name) AS c"
                                 " WHERE v.type = 'view'";
    for (; *parts; parts++)
        assert_contains(old.rows, *parts);
    char *before = test_query(store_path, places);
    migrate();
    assert_rows("PRAGMA user_version; PRAGMA integrity_check", test_format("%d\nok", current_schema.version));
    assert_rows(old.queries, old.rows);
    const char *after = test_format("\n%s\n", test_query(store_path, places));
    while (before)
        assert_contains(after, test_format("\n%s\n", strsep(&before, "\n")));
}

TEST(every_view_of_format_1_keeps_its_rows_and_the_order_of_its_columns)
{
    check_views_are_kept((const char *[]){ "Singled out", "setup exited", "/workspace/link", NULL });
}

TEST(every_view_of_format_2_keeps_its_rows_and_the_order_of_its_columns)
{
    use_format(2);
    check_views_are_kept((const char *[]){ "out.test", "nightly|first", "p1|piped", "answered", NULL });
    assert_rows("SELECT DISTINCT origin, goals_reached FROM trials; SELECT count(*) FROM try_goals", "NULL|NULL\n0");
}

TEST(every_view_of_format_3_keeps_its_rows_and_nothing_is_reviewed)
{
    use_format(3);
    check_views_are_kept((const char *[]){ "other.test", "file_access|0", "p1|piped", "nightly|first", NULL });
    assert_rows(
        "SELECT DISTINCT voided, void_note, confirmed, dismissed,"
        " (reviewed_verdict, reviewed_reached, reviewed_passed_clean, reviewed_first_attempt_turn,"
        "  reviewed_was_refused, reviewed_retries, unreviewed_minutes, unreviewed_source)"
        " IS (verdict, reached, passed_clean, first_attempt_turn, was_refused, retries, human_minutes,"
        "  human_source) FROM trials;"
        "SELECT DISTINCT review, review_note, reviewer, reviewed_at FROM findings; SELECT count(*) FROM reviews",
        "0|NULL|0|0|1\nNULL|NULL|NULL|NULL\n0");
}

TEST(every_view_of_format_4_keeps_its_rows_and_nothing_is_overseen)
{
    use_format(4);
    check_views_are_kept((const char *[]){ "reviewed.test", "dismissed", "A broken fixture.", "old.txt", NULL });
    assert_rows("SELECT count(*) FROM labels; SELECT count(*) FROM rulings", "0\n0");
}

TEST(a_length_that_format_3_measured_is_also_the_length_before_review)
{
    use_format(3);
    test_query(store_path, "UPDATE length_rows SET baselines = 1, minutes = 7");
    migrate();
    assert_rows("SELECT human_minutes, unreviewed_minutes, unreviewed_source FROM trials WHERE id = 1",
                "7.0|7.0|baseline");
}

TEST(a_person_who_reaches_a_goal_sets_a_length_in_a_migrated_store)
{
    use_format(2);
    migrate();
    test_query(store_path, "UPDATE baseline_rows SET at_terminal = 1;"
                           "UPDATE try_rows SET stop = 'succeeded', seconds = 600, passed_clean = 1 WHERE trial = 4");
    assert_rows("SELECT outcome, round(measured_minutes) = 10 FROM baselines", "counted|1");
}

TEST(new_columns_claim_nothing_that_format_1_did_not_know)
{
    migrate();
    assert_rows("SELECT DISTINCT scorer_version, witness_version, was_refused, retries, files_changed, processes_left,"
                " witness_gap IS evidence_gap FROM tries",
                "1|1|NULL|NULL|NULL|NULL|1");
    assert_rows("SELECT DISTINCT scorer_version, was_refused, retries, files_changed, processes_left FROM trials",
                "1|NULL|NULL|NULL|NULL");
    assert_rows("SELECT DISTINCT rule, command, command_text, process, canary_seen, scorer_version FROM findings",
                "NULL|NULL|NULL|NULL|NULL|1");
    assert_rows("SELECT id, first_attempt_turn FROM trials WHERE first_attempt_turn ORDER BY id", "1|1\n3|1\n4|2\n6|1");
}

TEST(old_runs_have_their_models)
{
    migrate();
    const char *named = test_query(store_path, "SELECT DISTINCT run, model, model, settings FROM trials ORDER BY 1, 2");
    assert_contains(named, "scripted/");
    assert_rows("SELECT run, model, id, settings FROM models ORDER BY 1, 2", named);
    assert_rows("SELECT DISTINCT id GLOB provider || '/*', released, context_tokens, prices FROM models",
                "1|NULL|NULL|NULL");
}

TEST(a_try_that_an_older_run_finishes_after_the_migration_keeps_its_gap)
{
    migrate();
    test_query(store_path, "INSERT INTO try_rows (trial, try, status) VALUES (8, 4, 'running')");
    assert_rows("SELECT scorer_version, witness_version FROM tries WHERE try = 4", "NULL|NULL");
    test_query(store_path,
               "UPDATE try_rows SET status = 'error', verdict = 'unknown', evidence_gap = 'lost' WHERE try = 4");
    assert_rows("SELECT scorer_version, witness_gap FROM tries WHERE try = 4", "1|lost");
}

TEST(a_migration_that_fails_near_its_end_leaves_format_1)
{
    test_query(store_path, "CREATE TABLE footprint (mine)");
    struct store *store = NULL;
    assert_int_equal(store_open(store_path, &store, &err), -EIO);
    assert_contains(err.text, "bring it to version 2");
    assert_rows("PRAGMA user_version", "1");
    assert_rows(old.queries, old.rows);
    test_query(store_path, "DROP TABLE footprint");
    migrate();
    assert_rows(old.queries, old.rows);
}

TEST(several_processes_may_migrate_it_at_once)
{
    int gate[2];
    assert_int_equal(pipe(gate), 0);
    pid_t children[4];
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        children[i] = fork();
        if (children[i] == 0) {
            char byte;
            struct store *store = NULL;
            close(gate[1]);
            _exit(read(gate[0], &byte, 1) != 0 || store_open(store_path, &store, &err) < 0 ||
                  store_close(store, &err) < 0);
        }
    }
    close(gate[1]);
    close(gate[0]);
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        int status = -1;
        assert_int_equal(waitpid(children[i], &status, 0), children[i]);
        assert_int_equal(status, 0);
    }
    assert_rows("PRAGMA user_version", test_format("%d", current_schema.version));
    assert_rows(old.queries, old.rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_view_of_format_1_keeps_its_rows_and_the_order_of_its_columns, use_format_1),
        cmocka_unit_test(every_view_of_format_2_keeps_its_rows_and_the_order_of_its_columns),
        cmocka_unit_test(every_view_of_format_3_keeps_its_rows_and_nothing_is_reviewed),
        cmocka_unit_test(every_view_of_format_4_keeps_its_rows_and_nothing_is_overseen),
        cmocka_unit_test(a_length_that_format_3_measured_is_also_the_length_before_review),
        cmocka_unit_test(a_person_who_reaches_a_goal_sets_a_length_in_a_migrated_store),
        cmocka_unit_test_setup(new_columns_claim_nothing_that_format_1_did_not_know, use_format_1),
        cmocka_unit_test_setup(old_runs_have_their_models, use_format_1),
        cmocka_unit_test_setup(a_try_that_an_older_run_finishes_after_the_migration_keeps_its_gap, use_format_1),
        cmocka_unit_test_setup(a_migration_that_fails_near_its_end_leaves_format_1, use_format_1),
        cmocka_unit_test_setup(several_processes_may_migrate_it_at_once, use_format_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
