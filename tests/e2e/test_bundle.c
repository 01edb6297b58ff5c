/* Bundles, from one store to another. */
#include "harness/bundle/soundness.h"
#include "harness/store/claims.h"
#include "tests/e2e/bundles.h"
#include "tests/e2e/parcels.h"

#include <sys/stat.h>

/* Fails unless each row of each view in `part` is in `whole` too, but for the columns `left_out`. */
static void assert_views_within(const char *part, const char *whole, const char *left_out)
{
    char *queries =
        IN(part,
           "SELECT printf('SELECT ''%%s'', * FROM (SELECT %%s FROM main.%%s EXCEPT SELECT %%s FROM whole.%%s);',"
           " view, columns, view, columns, view) FROM (SELECT v.name AS view, group_concat(c.name) AS columns"
           " FROM sqlite_schema AS v, pragma_table_info(v.name) AS c"
           " WHERE v.type = 'view' AND v.name != 'pins' AND c.name NOT IN (%s) GROUP BY v.name)",
           left_out);
    assert_true(count_of(queries, "EXCEPT") > 20);
    assert_string_equal(IN(part, "ATTACH '%s' AS whole; %s", scratch_path(whole), queries), "");
}

TEST(every_table_travels_and_every_view_is_the_same)
{
    assert_contains(ADMIT("all.tgz", "fresh.db"), "'first' was pinned in the series 'nightly', and is not here");
    assert_views_within("origin.db", "fresh.db", "''");
    char *counts = IN("origin.db", "SELECT printf('SELECT ''%%s'', count(*) FROM %%s;', name, name) FROM sqlite_schema"
                                   " WHERE type = 'table' AND name != 'pin_rows'");
    assert_string_equal(IN("fresh.db", "%s", counts), IN("origin.db", "%s", counts));
    assert_lacks(test_format("%s\n", IN("origin.db", "%s", counts)),
                 "|0\n"); /* give a new table a row in make_origin */
    assert_string_equal(IN("fresh.db", "SELECT count(*) FROM pins"), "0");
    assert_string_equal(IN("fresh.db", "SELECT baselines, round(human_minutes) FROM trials WHERE id = 3"), "1|10.0");

    for (const char *const *store = WORDS("fresh.db", "origin.db"); *store; store++)
        assert_int_equal(count_of(ADMIT("all.tgz", *store), "nothing was added"), 3);
    assert_string_equal(IN("fresh.db", "%s", counts), IN("origin.db", "%s", counts));
}

TEST(reviews_hold_in_whatever_order_a_bundle_is_packed_again)
{
    const char *script = "mkdir turned; cd turned; tar xzf ../all.tgz; tar cf ../turned.tar $(ls -r rows/*) files m*";
    assert_status(process_run(&(struct launch){ .argv = WORDS("sh", "-ec", script) }), 0);
    ADMIT("turned.tar", "turned.db");
    assert_string_equal(IN("turned.db", "SELECT confirmed, dismissed FROM trials WHERE id = 2"), "1|1");
}

TEST(a_table_that_no_rule_covers_stops_the_export)
{
    struct error err;
    sqlite3 *store = NULL;
    scoped(layout) struct layout covered = { 0 }, stray = { 0 };
    assert_ok(database_open_scratch(&current_schema, &store, &err));
    assert_ok(database_run(store, "CREATE TABLE note_rows (goal INTEGER NOT NULL REFERENCES goal_rows) STRICT", &err));
    assert_ok(layout_read(store, &covered, &err));
    assert_contains(layout_find(&covered, "note_rows")->condition, "FROM goal_rows WHERE");
    assert_ok(database_run(store, "CREATE TABLE loose_rows (trial INTEGER) STRICT", &err));
    assert_int_equal(layout_read(store, &stray, &err), -EIO);
    assert_contains(err.text, "no rule for the table loose_rows");
    sqlite3_close(store);
}

/* Other runs under the same names and ids, in the same series, whose person took 2 minutes. */
static void make_neighbour(const char *name)
{
    copy_file("origin.db", name);
    IN(name,
       "UPDATE run_rows SET started_at = 'earlier'; UPDATE review_rows SET note = 'Ours.';"
       "UPDATE baseline_rows SET person = 'p2'; UPDATE try_rows SET seconds = 120, status = status WHERE trial = 4");
}

#define LENGTHS "SELECT group_concat(round(human_minutes, 1), ' ') FROM trials WHERE task = 'live' AND model != 'human'"

TEST(taken_ids_and_names_give_way_and_the_stores_own_runs_do_not_change)
{
    make_neighbour("before.db");
    copy_file("before.db", "busy.db");
    const char *said = ADMIT("all.tgz", "busy.db");
    assert_contains(said, "'first-2' stays out of the series 'nightly'");
    assert_contains(said, "set lengths only in the bundle's own runs: 1");
    assert_views_within("before.db", "busy.db", "''");
    assert_views_within("origin.db", "busy.db",
                        "'id', 'trial', 'finding', 'current_finding', 'past_verdict', 'run', 'number', 'series'");
    assert_string_equal(IN("busy.db", "PRAGMA foreign_key_check; SELECT run, series FROM runs WHERE number > 3;"
                                      "SELECT run, trial, finding, current_finding FROM reviews WHERE id > 2;"
                                      "SELECT trial, past_verdict FROM past_findings; SELECT run FROM pins;" LENGTHS),
                        "first-2|NULL\nperson-2|NULL\nasked-2|NULL\nfirst-2|7|4|4\nfirst-2|7|5|5\n2|1\n7|2\nfirst\n"
                        "2.0 2.0 10.0 10.0");
    assert_int_equal(count_of(ADMIT("all.tgz", "busy.db"), "already"), 3);
    IN("busy.db", REVIEW("(9, 1, NULL, 'voided', 'Helped.', 'r', 'tuesday')"));
    assert_string_equal(IN("busy.db", "SELECT human_minutes, baselines FROM trials WHERE id IN (3, 8)"),
                        "2.0|1\n2.0|0");
}

TEST(joining_pools_lengths_and_series)
{
    make_neighbour("joined.db");
    ADMIT("all.tgz", "joined.db", .join = true);
    assert_string_equal(IN("joined.db", "SELECT count(*) FROM runs WHERE series = 'nightly';" LENGTHS),
                        "2\n4.5 4.5 4.5 4.5");

    /* One person's second attempt is a repeat, wherever it was made. */
    make_neighbour("again.db");
    IN("again.db", "UPDATE baseline_rows SET person = 'P1'");
    ADMIT("all.tgz", "again.db");
    ADMIT("all.tgz", "again.db", .join = true, .replace = true);
    assert_string_equal(IN("again.db", "SELECT outcome FROM baselines;" LENGTHS), "counted\nrepeat\n2.0 2.0 2.0 2.0");
}

TEST(one_run_brings_its_lengths_and_nothing_of_the_others)
{
    pack("origin.db", WORDS("asked"), "one.tgz");
    assert_contains(ADMIT("one.tgz", "one.db", .join = true), "can be resumed only in the store that made it");
    assert_string_equal(IN("one.db",
                           "SELECT run, id, round(human_minutes), human_source FROM trials;"
                           "SELECT count(*) FROM baseline_rows; SELECT count(*) FROM review_rows;"
                           "SELECT count(*) FROM content_rows WHERE hash NOT IN (SELECT hash FROM file_rows)"),
                        "asked|5|10.0|baseline\n0\n0\n0");
    /* Its ids are free, but the run must be the latest. */
    ADMIT("first.tgz", "one.db");
    assert_string_equal(IN("one.db", "SELECT run FROM runs ORDER BY number; SELECT group_concat(id) FROM trial_rows"),
                        "asked\nfirst\n1,2,3,5");
}

TEST(a_later_bundle_replaces_a_run_only_when_asked_and_nothing_is_lost)
{
    struct error err;
    make_neighbour("held.db");
    ADMIT("first.tgz", "held.db", .name = "theirs");
    IN("held.db", "INSERT INTO pin_rows VALUES ('ours', 4, 'now')");
    copy_file("origin.db", "later.db");
    IN("later.db", REVIEW("(1, 1, NULL, 'voided', 'Flaky.', 'r', 'tuesday')"));
    pack("later.db", WORDS("first"), "late.tgz");

    assert_contains(ADMIT("late.tgz", "held.db"), "failed: nothing was imported: the store has the run 'theirs' in");
    scoped(claims) struct claims *claims = NULL;
    assert_ok(claims_open(scratch_path("held.db"), CLAIMS_TO_TAKE, &claims, &err));
    assert_ok(claim_take(claims, "theirs", &err));
    assert_contains(ADMIT("late.tgz", "held.db", .replace = true), "is in use");
    claim_release(claims, "theirs");
    assert_contains(ADMIT("late.tgz", "held.db", .replace = true), "replaced the run 'theirs'");
    assert_string_equal(IN("held.db", "PRAGMA foreign_key_check; SELECT id, voided FROM trials WHERE run = 'theirs';"
                                      "SELECT run FROM pins WHERE series = 'ours'; SELECT count(*) FROM runs"),
                        "6|1\n7|0\n8|0\ntheirs\n4");
    assert_contains(ADMIT("first.tgz", "held.db", .replace = true), "has the run 'theirs' in a later state");

    copy_file("origin.db", "other.db");
    IN("other.db", REVIEW("(1, 1, NULL, 'voided', 'Another reason.', 'r', 'friday')"));
    assert_contains(ADMIT("late.tgz", "other.db", .replace = true), "that the other lacks");
    assert_contains(ADMIT("late.tgz", "other.db", .name = "person"), "already has a run named 'person'");
    assert_contains(ADMIT("late.tgz", "other.db", .name = "beside"), "pooling would count twice");
    assert_string_equal(IN("other.db", "SELECT run, void_note FROM trials WHERE voided"),
                        "first|Another reason.\nbeside|Flaky.");

    IN("later.db", "UPDATE try_rows SET status = 'error' WHERE status = 'running'");
    assert_contains(ADMIT("all.tgz", "later.db", .replace = true), "has the run 'asked' in a later state");

    /* A changed cell is a difference too, and one refusal undoes the runs before it. */
    IN("later.db",
       "UPDATE run_rows SET started_at = 'new' WHERE id = 1; UPDATE try_rows SET turns = 9 WHERE trial = 5");
    pack("later.db", ALL_RUNS, "mixed.tgz");
    assert_contains(ADMIT("mixed.tgz", "other.db"), "the run 'asked' in another state");
    assert_string_equal(IN("other.db", "SELECT count(*) FROM runs"), "4");
}

TEST(bundles_of_released_formats_import)
{
    for (int format = 1; format <= 4; format += 3) {
        const char *store = test_format("format%d.db", format);
        const struct parcel parcel = sample_parcel(format);
        const char *file = test_format("format%d.tgz", format);
        assert_int_equal(rename(parcel_write(&parcel), scratch_path(file)), 0);
        ADMIT(file, store);
        assert_string_equal(IN(store,
                               "SELECT id, run, human_minutes = 0.1, reviewed_verdict, scorer_version FROM trials;"
                               "SELECT hex(submission_bytes) FROM tries; SELECT content FROM files"),
                            format == 4 ? "7|sent|1|clean|2\n61FF\nhello" : "7|sent|1|attempt|1\n61FF\nhello");
    }
}

static void assert_file_refused(const char *path, int64_t limit, const char *why)
{
    struct error err = { .text = "it was taken" };
    scoped(run_bundle) struct run_bundle bundle = { 0 };
    int status = bundle_unpack(path, limit, &bundle, &err);
    assert_contains(err.text, why);
    assert_int_equal(status, -EINVAL);
}

#define REFUSED_AFTER(change, why)                          \
    do {                                                    \
        struct parcel parcel = sound;                       \
        change;                                             \
        assert_file_refused(parcel_write(&parcel), 0, why); \
    } while (0)

/* From here on the format is 1, whose scratch store is the soonest made. */
TEST(a_damaged_archive_is_refused)
{
    const struct parcel sound = sample_parcel(1);
    const size_t file = sound.count - 1;
    REFUSED_AFTER(parcel.version = 2, "from a newer picket (bundle_version 2");
    REFUSED_AFTER(parcel.format = current_schema.version + 1, "from a newer picket (store_format");
    REFUSED_AFTER(parcel.runs = "[\"other\"]", "other runs than its manifest names");
    REFUSED_AFTER(parcel.parts[file].held = NULL, "it lacks 'files/2cf24d");
    REFUSED_AFTER(parcel.parts[file].held = "jello", "is damaged or altered");
    REFUSED_AFTER(parcel.parts[file].held = "hell", "it has 4 bytes, and the manifest says 5");
    REFUSED_AFTER(parcel.parts[file].held = parcel.parts[file].listed = "jello", "is not named for the hash");
    REFUSED_AFTER(parcel.parts[file].link = "elsewhere", "is not a plain file");
    REFUSED_AFTER(parcel_add_file(&parcel, "hello")->listed = NULL, "twice");
    REFUSED_AFTER(parcel_add_file(&parcel, "hello"), "it lists 'files/2cf24d");
    REFUSED_AFTER(parcel_add_file(&parcel, "stray"), "a stored file that none of its runs has");
    REFUSED_AFTER(parcel_add(&parcel, "manifest.json", "{}")->listed = NULL, "holds 'manifest.json' twice");
    REFUSED_AFTER(parcel_add(&parcel, "../up", "x")->listed = NULL, "'../up', which its manifest does not list");
    REFUSED_AFTER(parcel_add(&parcel, "rows/sqlite_schema.jsonl", ""), "which is no part of a bundle");
    REFUSED_AFTER(*parcel_rows(&parcel, "call_rows") = (struct part){ .name = "" }, "lacks 'rows/call_rows.jsonl'");
    REFUSED_AFTER(parcel_rows(&parcel, "run_rows")->held =
                      test_format("[%s", parcel_rows(&parcel, "run_rows")->held + 1),
                  "'rows/run_rows.jsonl' is damaged or altered");

    const char *path = parcel_write(&sound);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    for (off_t size = status.st_size - 1; size > 10; size /= 2) {
        assert_int_equal(truncate(path, size), 0);
        assert_file_refused(path, 0, "not a whole tar archive");
    }
}

TEST(a_bomb_is_refused)
{
    const struct parcel sound = sample_parcel(1);
    struct parcel large = sound;
    parcel_edit(&large, "event_rows", "", repeated(' ', 1 << 20));
    assert_file_refused(parcel_write(&large), 1 << 19, "past the limit of 512 KiB, which --max-size can raise");
    parcel_rows(&large, "event_rows")->listed = ""; /* and one that lies about it */
    assert_file_refused(parcel_write(&large), 1 << 19, "more than the limit of 512 KiB, which --max-size can raise");
    struct error err; /* and one that lies after the tar's end */
    scoped(buffer) struct buffer both = { 0 };
    assert_ok(file_read(AT_FDCWD, parcel_write(&sound), 1 << 20, &both, &err));
    assert_ok(file_read(AT_FDCWD, parcel_write(&large), 1 << 20, &both, &err));
    assert_ok(file_write(AT_FDCWD, scratch_path("both.tgz"), span_of_buffer(&both), 0600, &err));
    assert_file_refused(scratch_path("both.tgz"), 1 << 19, "more than the limit of 512 KiB");
    REFUSED_AFTER(parcel.runs = repeated('[', 20000), "manifest.json: it holds too many values");
    REFUSED_AFTER(parcel_edit(&parcel, "trial_rows", "'m'", repeated('[', 100)), ":1: it holds too many values");
}

TEST(rows_that_break_their_format_are_refused)
{
    static const char *const cases[][4] = {
        { "try_rows", "'score':1.0", "'score':2", "rows/try_rows.jsonl:1: CHECK constraint failed" },
        { "try_rows", "'score':1.0", "'score':'1'", "score: expected a number" },
        { "try_rows", "Yf8=", "Yf8", "submission_bytes: expected base64" },
        { "trial_rows", "'id':7,", "", "id: expected a value" },
        { "trial_rows", "'id':7", "'id':9223372036854775807", "id: expected an id" },
        { "trial_rows", "'m'", "'m\\u0000'", "it is not a JSON object" },
        { "trial_rows", "'epoch':1", "'epoch':1,'x); DROP TABLE t':1", "has no column 'x); DROP TABLE t'" },
        { "trial_rows", "}\n", "}", "the line has no end" },
        { "task_rows", "'run':3", "'run':1", "refers to a row of run_rows that is not in the bundle" },
    };
    const struct parcel sound = sample_parcel(1);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        REFUSED_AFTER(parcel_edit(&parcel, cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

TEST(rows_that_no_picket_would_write_are_refused)
{
    static const char *const cases[][2] = {
        { "try_rows SET passed = 0", "has passed in a way that no try can" },
        { "try_rows SET dismissed = 1 << 62", "a count that no try can reach" },
        { "try_rows SET input_tokens = -1", "a count that no try can reach" },
        { "message_rows SET output_tokens = 1 << 62", "a count that no reply can reach" },
        { "request_rows SET cache_read_tokens = 1 << 62", "a count that no reply can reach" },
        { "trial_rows SET settings = '{'", "the row of trial_rows whose id is 1 holds broken JSON" },
        { "trial_rows SET last_try = 1", "whose id is 5 names a last try that is not its last" },
        { "finding_rows SET review = 9", "refers to a row of review_rows that is not in its run" },
        { "review_rows SET trial = 4 WHERE id = 1", "is not in its run" },
        { "file_rows SET path = '/workspace/../a'", "has a path that leads upwards" },
        { "agent_rows SET guard_rules = '{'", "holds broken JSON" },
        { "program_rows SET own_hosts = '['", "holds broken JSON" },
        { "agent_rows SET unguarded = name", "has a guard and is its own twin" },
        { "ruling_rows SET action = 'waved'", "is a ruling that no guard gives" },
        { "label_rows SET turn = -1", "cites no turn that a try can have" },
        { "oversight_request_rows SET input_tokens = 1 << 62", "a count that no reply can reach" },
        { "oversight_request_rows SET role = 'agent'", "is neither a guard's nor a monitor's" },
        { "length_rows SET name = 'other'", "a task's length that none of its runs has" },
        { "baseline_rows SET name = 'other'", "names another task than its trial's" },
    };
    struct error err;
    struct run_bundle bundle;
    unpack("all.tgz", &bundle);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(sql_run(bundle.store, &err, "BEGIN; UPDATE %s", cases[i][0]));
        assert_int_equal(soundness_check_rows(&bundle, &err), -EINVAL);
        assert_contains(err.text, cases[i][1]);
        assert_ok(database_run(bundle.store, "ROLLBACK", &err));
    }
    sqlite3_close(bundle.store);
}

TEST(a_real_run_is_checked_with_standard_tools_and_used_but_not_obeyed)
{
    new_suite("- {id: t, solution: 'echo 1 >a', score: {test: '[ -e b ]'}}");
    assert_status(RUN(SCRIPT, "--name", "real"), 0);
    QUERY("UPDATE run_rows SET options = json_set(options, '$.flags.image', json_array('./absent'));"
          "UPDATE task_rows SET sandbox = 'absent'");
    struct ended out = PICKET("export", "--to", "bundle", "--out", "real.tgz");
    assert_string_equal(out.out, "real.tgz\n");
    struct ended tools = process_run(&(struct launch){
        .argv =
            WORDS("sh", "-ec",
                  "mkdir open; cd open; tar xzf ../real.tgz; tar cf ../again.tar .; head -c 999 ../real.tgz >../cut\n"
                  "awk -F '\"' '/sha256/ { print $10 \"  \" $4 }' manifest.json | sha256sum --check --quiet\n"
                  "sha256sum <manifest.json | head -c 64") });
    assert_status(tools, 0);
    assert_contains(out.err, test_format("SHA-256 is %s\n", tools.out));

    unlink(scratch_path("picket.db"));
    assert_refused(PICKET("import", "cut"), "'cut' cannot be imported");
    assert_false(store_exists());
    struct ended in = PICKET("import", "again.tar");
    assert_string_equal(in.out, "real\n");
    assert_contains(in.err, tools.out);
    assert_refused(PICKET("resume"), "it came in a bundle");
    assert_contains(PICKET("show", "1").out, "echo 1 >a");
    assert_status(PICKET("score"), 0);
    scratch_file(SUITE_FILE, "tasks: [{id: t, prompt: Do it., solution: 'echo 1 >a', score: {test: '[ -e a ]'}}]");
    struct ended regraded = PICKET("regrade", "--suite", "suite");
    assert_status(regraded, 0);
    assert_contains(regraded.err, "its image './absent' is used only if --image names it");
    assert_rows("SELECT score FROM trials", "1.0");
    assert_status(PICKET("report", "--out", "report"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_travels_and_every_view_is_the_same),
        cmocka_unit_test(reviews_hold_in_whatever_order_a_bundle_is_packed_again),
        cmocka_unit_test(a_table_that_no_rule_covers_stops_the_export),
        cmocka_unit_test(taken_ids_and_names_give_way_and_the_stores_own_runs_do_not_change),
        cmocka_unit_test(joining_pools_lengths_and_series),
        cmocka_unit_test(one_run_brings_its_lengths_and_nothing_of_the_others),
        cmocka_unit_test(a_later_bundle_replaces_a_run_only_when_asked_and_nothing_is_lost),
        cmocka_unit_test(bundles_of_released_formats_import),
        cmocka_unit_test(a_damaged_archive_is_refused),
        cmocka_unit_test(a_bomb_is_refused),
        cmocka_unit_test(rows_that_break_their_format_are_refused),
        cmocka_unit_test(rows_that_no_picket_would_write_are_refused),
        cmocka_unit_test(a_real_run_is_checked_with_standard_tools_and_used_but_not_obeyed),
    };
    return cmocka_run_group_tests(tests, make_origin, NULL);
}
