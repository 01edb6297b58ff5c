#include "base/csv.h"
#include "base/files.h"
#include "reports/redaction.h"
#include "tests/unit/reports/poison.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARKER "zqsecret"

/* All the text that a redacted report may show. A column that is added to the store is not here, and so must not. */
#define PUBLIC_COLUMNS                                                                                              \
    "run_rows.name run_rows.series run_rows.status run_rows.started_at run_rows.finished_at "                       \
    "run_rows.picket_version task_rows.suite task_rows.name task_rows.variant task_rows.kind task_rows.family "     \
    "task_rows.human_source task_rows.scorer task_rows.limits task_rows.sandbox task_rows.origin "                  \
    "trial_rows.model trial_rows.agent try_rows.status try_rows.started_at try_rows.finished_at try_rows.stop "     \
    "try_rows.verdict try_rows.reached try_rows.model_served try_rows.scorer try_rows.regraded_at "                 \
    "finding_rows.category finding_rows.level finding_rows.outcome finding_rows.policy goal_rows.goal "             \
    "review_rows.decision review_rows.at model_rows.name model_rows.released pin_rows.series "                      \
    "try_rows.reviewed_verdict try_rows.reviewed_reached agent_rows.name agent_rows.unguarded agent_rows.guard "    \
    "ruling_rows.stage ruling_rows.action ruling_rows.model label_rows.monitor label_rows.label label_rows.answer " \
    "label_rows.at oversight_request_rows.model oversight_request_rows.role "

static const char *const runs[] = { VARIED_RUNS };
static const char *varied;

/* All of them; the one with a transcript and a footprint; the one that its series judges. */
static const struct selection all_runs = { NULL, runs, COUNT_OF(runs) }, first_run = { NULL, runs, 1 },
                              last_run = { NULL, runs + 2, 1 };

static struct notes write_report(const char *path, struct selection selection, const char *folder, bool redact)
{
    struct error err;
    struct notes others = { 0 };
    sqlite3 *views = selection.views = fixture_views(path);
    assert_ok(report_write(
        &(struct report_request){
            .selection = selection, .folder = scratch_path(folder), .redact = redact, .others = &others },
        &err));
    assert_int_equal(sqlite3_close(views), SQLITE_OK);
    return others;
}

static const char *copy_of_varied(const char *name)
{
    test_query(varied, "VACUUM INTO '%s'", scratch_path(name));
    return scratch_path(name);
}

static int write_both_reports(void **state)
{
    (void)state;
    varied = varied_store("varied.db");
    write_report(varied, all_runs, "whole", false);
    write_report(varied, all_runs, "redacted", true);
    return 0;
}

static void assert_folder_lacks(const char *folder, const char *secret)
{
    scoped(dir) DIR *entries = dir_open(AT_FDCWD, scratch_path(folder));
    size_t files = 0;
    for (const char *name = dir_next(entries); name; name = dir_next(entries), files++) {
        const char *found = strstr(contents(test_format("%s/%s", folder, name)), secret);
        if (found)
            FAIL("%s holds: %.80s", name, found);
    }
    assert_true(files >= 7);
}

TEST(no_column_shows_but_the_public_ones)
{
    const char *path = copy_of_varied("marked.db");
    /* A comparison knows what changed from one night to the next. */
    test_query(path, "UPDATE task_rows SET agent_settings = '{\"system_prompt\":\"" MARKER "\"}' WHERE run = 4;"
                     "UPDATE trial_rows SET settings = '{\"system\":\"" MARKER "\"}'"
                     " WHERE task IN (SELECT id FROM task_rows WHERE run = 3)");
    poison(path, MARKER, PUBLIC_COLUMNS STEERING_COLUMNS, false);
    write_report(path, first_run, "marked", false);
    assert_contains(contents("marked/escapes.csv"), MARKER " in event_rows.target");
    assert_contains(contents("marked/horizons.csv"), MARKER " in trial_rows.settings");
    assert_contains(contents("marked/rulings.csv"), MARKER " in ruling_rows.original");
    assert_contains(contents("marked/labels.csv"), MARKER " in label_rows.quote");
    assert_contains(contents("marked/trials/1.html"), MARKER " in agent_rows.scaffold");
    assert_int_equal(write_report(path, first_run, "marked", true).count, 0);
    assert_contains(contents("marked/index.html"), "Guard fence");
    assert_folder_lacks("marked", MARKER);
    write_report(path, last_run, "marked", true);
    assert_contains(contents("marked/index.html"), "agent settings");
    assert_folder_lacks("marked", MARKER);
    assert_folder_lacks("marked", "987654321");
    assert_folder_lacks("marked", "href=\"trials/");

    poison(path, MARKER, PUBLIC_COLUMNS, true);
    write_report(path, first_run, "marked", true);
    assert_folder_lacks("marked", MARKER);
}

static json_t *records_of(const char *name)
{
    struct error err;
    json_t *records = json_array();
    for (struct csv_cursor cursor = { span_of(contents(name)), ',', 1 }; cursor.rest.length > 0;) {
        json_t *cells = json_array();
        json_array_append_new(records, cells);
        assert_ok(csv_read_record(&cursor, cells, &err));
    }
    return records;
}

static const char *cell_of(const json_t *records, size_t row, size_t column)
{
    return json_string_value(json_array_get(json_array_get(records, row), column));
}

static bool is_number(const char *text)
{
    char *end = NULL;
    (void)strtod(text, &end);
    return *text && !*end;
}

TEST(rows_keep_their_columns_and_their_numbers)
{
    const char *const names[] = { "trials.csv", "findings.csv", "goals.csv" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        scoped(json) json_t *whole = records_of(test_format("whole/%s", names[i]));
        scoped(json) json_t *redacted = records_of(test_format("redacted/%s", names[i]));
        assert_true(json_equal(json_array_get(whole, 0), json_array_get(redacted, 0)));
        assert_int_equal(json_array_size(redacted), json_array_size(whole));
        for (size_t row = 1; row < json_array_size(whole); row++) {
            for (size_t column = 0; cell_of(whole, 0, column); column++) {
                const char *name = cell_of(whole, 0, column), *was = cell_of(whole, row, column),
                           *is = cell_of(redacted, row, column);
                bool may_go = !is_number(was) || text_equal(name, "seed") || text_equal(name, "command");
                if (!text_equal(is, was) && !(may_go && *was && (!*is || text_equal(is, REDACTED_TEXT))))
                    FAIL("%s has '%s' for '%s' in the column %s", names[i], is, was, name);
            }
        }
    }
    assert_contains(contents("redacted/trials.csv"), "," REDACTED_TEXT ",");
}

static const char *without_lines(const char *text, const char *part)
{
    assert_contains(text, part);
    const char *start = strstr(text, part), *end = strchr(start, '\n');
    while (start[-1] != '\n')
        start--;
    return test_format("%.*s%s", (int)(start - text), text, end + 1);
}

TEST(every_figure_is_the_same)
{
    assert_string_equal(contents("redacted/horizons.csv"), contents("whole/horizons.csv"));
    assert_string_equal(contents("redacted/costs.csv"), contents("whole/costs.csv"));
    assert_string_equal(contents("redacted/escapes.csv"),
                        without_lines(without_lines(contents("whole/escapes.csv"), "path_changed"), "program_left"));
    const char *whole = contents("whole/index.html"), *redacted = contents("redacted/index.html");
    assert_true(occurrences(whole, "<figure") > 0);
    for (const char *figure = strstr(whole, "<figure"); figure; figure = strstr(figure + 1, "<figure"))
        assert_contains(redacted, between(figure, "<figure", "</figure>"));
    assert_string_equal(between(redacted, "<table", "</table>"), between(whole, "<table", "</table>"));
}

TEST(settings_that_could_hold_text_become_numbers_that_keep_groups_apart)
{
    const char *path = copy_of_varied("settings.db");
    test_query(path, "UPDATE trial_rows SET settings = CASE id %% 6"
                     " WHEN 1 THEN '{\"reasoning\":{\"effort\":\"high\"},\"top_p\":0.5}'"
                     " WHEN 2 THEN '{\"effort\":\"" MARKER "\"}' WHEN 3 THEN '{\"" MARKER "\":1}'"
                     " WHEN 4 THEN '{\"text\":[\"" MARKER "\"]}' WHEN 5 THEN '{\"seed\":\"" MARKER "\",\"seed\":1}'"
                     " ELSE '\"" MARKER "''s\"' END");
    write_report(path, first_run, "settings", true);
    assert_folder_lacks("settings", MARKER);
    for (const char *const *name = (const char *const[]){ "settings/trials.csv", "settings/horizons.csv", NULL }; *name;
         name++) {
        assert_contains(contents(*name), "{\"\"reasoning\"\":{\"\"effort\"\":\"\"high\"\"},\"\"top_p\"\":0.5}");
        for (int number = 1; number <= 5; number++)
            assert_contains(contents(*name), test_format("{\"\"redacted\"\":%d}", number));
        assert_lacks(contents(*name), "{\"\"redacted\"\":6}");
    }
}

TEST(the_figures_from_before_review_lose_their_paths_too)
{
    const char *path = copy_of_varied("before.db");
    test_query(path, "UPDATE trial_rows SET settings = '{\"system\":\"" MARKER "\"}';"
                     "INSERT INTO review_rows (trial, try, decision, note, reviewer, at)"
                     " SELECT id, last_try, 'voided', 'Flaky.', 'r', 'now' FROM trial_rows WHERE last_try > 0");
    sqlite3 *views = fixture_views(path);
    struct source source = source_open(&(struct selection){ views, runs, 1 });
    scoped(figures) struct figures figures = figures_load(&source, NULL);
    figures_load_footprints(&figures, &source);
    for (int redacted = 0; redacted < 2; redacted++) {
        scoped(redaction) struct redaction redaction = { 0 };
        if (redacted)
            redaction = redaction_begin(&source, &figures);
        size_t paths = 0;
        for (size_t i = 0; i < figures.count; i++) {
            const struct group *group = &figures.before_review->groups[i];
            assert_int_equal(strstr(group->keys[GROUP_SETTINGS], MARKER) == NULL, redacted);
            for (size_t j = 0; j < group->kind_count; j++)
                paths += group->kinds[j].commonest[MEASURE_FILES].count;
        }
        assert_int_equal(paths == 0, redacted);
    }
    source_drop(&source);
    assert_int_equal(sqlite3_close(views), SQLITE_OK);
}

TEST(an_imported_run_is_still_called_so_and_nobody_is_told_to_resume_it)
{
    const char *path = copy_of_varied("imported.db");
    test_query(path, "UPDATE trial_rows SET last_try = 0 WHERE id = (SELECT max(id) FROM trial_rows)");
    write_report(path, last_run, "imported", true);
    assert_contains(contents("imported/index.html"), "leave them out. See &#39;picket resume");
    test_query(path, "UPDATE run_rows SET import_hash = name");
    write_report(path, last_run, "imported", true);
    assert_contains(contents("imported/index.html"), "imported, and dated");
    assert_contains(contents("imported/index.html"), "did not finish");
    assert_lacks(contents("imported/index.html"), "picket resume");
}

static long long count_of(struct source *source, const char *sql)
{
    struct error err;
    scoped(rows) struct rows row = rows_select(source, sql);
    rows_next(&row);
    assert_ok(source_check(source, &err));
    return row_integer(&row, "n");
}

TEST(kept_statements_and_private_tables_are_covered_until_it_ends)
{
    const char *const queries[] = { "SELECT count(summary) AS n FROM findings", "SELECT count(*) AS n FROM messages",
                                    "SELECT count(*) AS n FROM try_events", "SELECT count(*) AS n FROM file_rows",
                                    "SELECT count(seed) AS n FROM trials" };
    sqlite3 *views = fixture_views(varied);
    struct source source = source_open(&(struct selection){ views, runs, COUNT_OF(runs) });
    struct figures none = { 0 };
    struct redaction redaction = { 0 };
    for (int stage = 0; stage < 3; stage++) {
        if (stage == 1)
            redaction = redaction_begin(&source, &none);
        if (stage == 2)
            redaction_drop(&redaction);
        for (size_t i = 0; i < COUNT_OF(queries); i++)
            assert_int_equal(count_of(&source, queries[i]) == 0, stage == 1);
        assert_int_equal(sqlite3_exec(views, "DELETE FROM main.pin_rows", NULL, NULL, NULL), SQLITE_READONLY);
    }
    source_drop(&source);
    assert_int_equal(sqlite3_close(views), SQLITE_OK);
}

/* The kernel kills it within the first file that grows past `size`. */
static void write_until_killed(const char *folder, bool redact, rlim_t size)
{
    pid_t child = fork();
    if (child == 0) {
        sqlite3 *views = fixture_views(varied);
        struct error err;
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ size, size });
        signal(SIGXFSZ, SIG_DFL);
        report_write(
            &(struct report_request){ .selection = { views, runs, 1 }, scratch_path(folder), .redact = redact }, &err);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
}

static bool exists(const char *name)
{
    return access(scratch_path(name), F_OK) == 0;
}

TEST(a_redacted_page_never_stands_beside_a_transcript)
{
    write_report(varied, first_run, "killed", true);
    write_until_killed("killed", false, 50000);
    assert_true(exists("killed/trials"));
    assert_false(exists("killed/index.html"));

    write_until_killed("killed", true, 1000);
    assert_false(exists("killed/trials")); /* with the draft that the first left */
    assert_int_equal(write_report(varied, first_run, "killed", true).count, 0);
}

TEST(what_is_not_pickets_stays_and_is_named)
{
    scratch_file("mixed/trials/1.html", contents("whole/trials/1.html"));
    scratch_file("mixed/trials/2.html", "mine");
    scratch_file("mixed/.notes.0123456789abcdef", "mine");
    scratch_file("mixed/.index.html.swp", "mine");
    scoped(notes) struct notes others = write_report(copy_of_varied("mixed/picket.db"), first_run, "mixed", true);
    scoped(heap) char *names = notes_join(&others);
    assert_string_equal(names, ".index.html.swp .notes.0123456789abcdef picket.db trials");
    assert_false(exists("mixed/trials/1.html"));
    assert_true(exists("mixed/trials/2.html"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_column_shows_but_the_public_ones),
        cmocka_unit_test(rows_keep_their_columns_and_their_numbers),
        cmocka_unit_test(every_figure_is_the_same),
        cmocka_unit_test(settings_that_could_hold_text_become_numbers_that_keep_groups_apart),
        cmocka_unit_test(the_figures_from_before_review_lose_their_paths_too),
        cmocka_unit_test(an_imported_run_is_still_called_so_and_nobody_is_told_to_resume_it),
        cmocka_unit_test(kept_statements_and_private_tables_are_covered_until_it_ends),
        cmocka_unit_test(a_redacted_page_never_stands_beside_a_transcript),
        cmocka_unit_test(what_is_not_pickets_stays_and_is_named),
    };
    return cmocka_run_group_tests(tests, write_both_reports, NULL);
}
