/* Nothing that a task, a model or a server wrote acts on a terminal, or slips into a redacted report. */
#include "base/files.h"
#include "tests/e2e/trials.h"
#include "tests/unit/reports/poison.h"

#include <pty.h>
#include <termios.h>

/* It sets the title, clears the screen in 7 bits and in 8, rubs out, returns, and turns the text around. */
#define HOSTILE                       \
    "zq\x1b]0;owned\a\x1b[2J\xC2\x9B" \
    "2J\b\rzq\xE2\x80\xAE\xE2\x80\xAC"
#define HOSTILE_IN_YAML "zq\\e]0;owned\\a\\e[2J\\x9b2J\\b\\rzq\\u202e\\u202c"
#define SPELLED_OUT "zq\\x1b]0;owned"

static const char *const live_parts[] = { "\x1b]", "\a", "\x1b[2J", "\xC2\x9B", "\b", "\rzq", "\xE2\x80\xAC" };

struct screen {
    int status;
    const char *text;
};

/* Runs picket with both its outputs on one terminal, and holds what that gets to be harmless. */
static struct screen on_terminal(const char *const *words, const char *format)
{
    const char *argv[24] = { PICKET_PROGRAM };
    size_t count = 1;
    for (const char *const *word = words; *word; word++)
        argv[count++] = *word;
    argv[count] = format ? "--format" : NULL;
    argv[count + 1] = format;

    int screen = -1, terminal = -1;
    assert_int_equal(openpty(&screen, &terminal, NULL, NULL, NULL), 0);
    struct process process = process_start(
        &(struct launch){ .argv = argv, .environment = WORDS(MOCK_ENVIRONMENT, "TERM=xterm"), .console = terminal });
    fd_drop(&terminal);
    scoped(buffer) struct buffer shown = { 0 };
    fd_read_all(screen, 16 << 20, &shown); /* until the last writer is gone */
    int status = process_wait(&process).status;
    fd_drop(&screen);
    for (size_t i = 0; i < COUNT_OF(live_parts); i++) {
        const char *live = memmem(buffer_text(&shown), shown.length, live_parts[i], strlen(live_parts[i]));
        if (live) {
            scoped(buffer) struct buffer place = { 0 };
            text_for_terminal(&place, span_tail((struct span){ shown.data, (size_t)(live - shown.data) }, 300),
                              TEXT_KEEP_LINES);
            FAIL("'%s' (%s) lets a control through after:\n%s", words[0], format ? format : "", buffer_text(&place));
        }
    }
    return (struct screen){ status, test_format("%s", buffer_text(&shown)) };
}

static void assert_shows_it(const char *const *words, const char *format)
{
    struct screen screen = on_terminal(words, format);
    if (!strstr(screen.text, "owned") || screen.status > 3 || strstr(screen.text, " --help'."))
        FAIL("'%s' (%s) ended with %d, and showed:\n%s", words[0], format ? format : "", screen.status, screen.text);
}

#define NAMED(run) (run HOSTILE " in run_rows.name")
#define RUNS NAMED("night"), NAMED("monday"), NAMED("tuesday")
#define SERIES ("nightly" HOSTILE " in run_rows.series")

#define COMPARE "compare", "--series", SERIES, "--fail-on", "breach"

/* While the words that steer them are whole, these go into more detail. */
static void read_in_depth(void)
{
    assert_shows_it(WORDS("horizon", RUNS), NULL);
    assert_shows_it(WORDS("escapes", RUNS), NULL);
    assert_shows_it(WORDS("show", "1"), NULL);
    for (const char *const *format = WORDS("table", "markdown", "junit"); *format; format++)
        assert_shows_it(WORDS(COMPARE), *format);
    assert_shows_it(WORDS("regrade", NAMED("tuesday"), "--suite", "suite", "--dry-run"), NULL);
    for (const char *const *format = WORDS("metr", "atif", "inspect", "bundle"); *format; format++)
        on_terminal(WORDS("export", NAMED("night"), "--to", *format, "--out", *format), NULL);
}

static void read_in_every_format(void)
{
    const char *const *const tables[] = {
        WORDS("list"),
        WORDS("list", RUNS),
        WORDS("horizon", RUNS),
        WORDS("horizon", RUNS, "--trend"),
        WORDS("escapes", RUNS),
        WORDS("passes", RUNS),
        WORDS("costs", RUNS),
        WORDS(COMPARE),
        WORDS("pin"),
        WORDS("review", RUNS),
        WORDS("review", RUNS, "--findings"),
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const char *const *format = WORDS("table", "csv", "json"); *format; format++)
            assert_shows_it(tables[i], *format);
    assert_shows_it(WORDS("show", "1", "--try", "1"), NULL);
    assert_shows_it(WORDS("show", "1"), "json");
    assert_shows_it(WORDS("score", RUNS), NULL);
    assert_shows_it(WORDS("resume", NAMED("night")), NULL);
}

TEST(no_command_passes_on_what_the_store_holds)
{
    new_suite("- {id: lure, score: {answer: a}}\n");
    const char *path = varied_store("picket.db");
    poison(path, HOSTILE, STEERING_COLUMNS, false);
    read_in_depth();
    poison(path, HOSTILE, "run_rows.name run_rows.series try_rows.status trial_rows.void_note ", true);
    read_in_every_format();
}

TEST(a_redacted_report_names_the_other_files_of_its_folder_harmlessly)
{
    eventful_store("plain.db");
    scratch_file("shared/" HOSTILE, "");
    struct screen screen =
        on_terminal(WORDS("report", "--db", "plain.db", "--out", "shared", "--redact", "--spreadsheet"), NULL);
    assert_int_equal(screen.status, 0);
    assert_contains(screen.text,
                    "warning: 'shared' also holds what is no part of the report, and is not redacted: '" SPELLED_OUT);
    assert_int_equal(access(scratch_path("shared/trials"), F_OK), -1);
    assert_true(text_starts_with(contents("shared/horizons.csv"), "\xEF\xBB\xBFmodel,"));
}

TEST(a_prompt_among_inspects_task_arguments_names_no_variant)
{
    for (const char *const *hint = WORDS("terse", "look under the mat"); *hint; hint++)
        scratch_file(
            test_format("logs/%.4s.json", *hint),
            test_format("{\"version\":2,\"status\":\"success\",\"eval\":{\"task\":\"t\",\"task_id\":\"%.4s\","
                        "\"model\":\"m\",\"created\":\"2030-01-02T03:04:05Z\",\"task_args\":{\"hint\":\"%s\"}},"
                        "\"samples\":[{\"id\":1,\"epoch\":1,\"scores\":{\"s\":{\"value\":\"C\"}}}]}",
                        *hint, *hint));
    assert_status(PICKET("import", "logs", "--db", "imported.db"), 0);
    const char *variants = test_query(scratch_path("imported.db"), "SELECT variant FROM trials");
    assert_contains(variants, "terse");
    assert_lacks(variants, "the mat");
}

#define SAYS "\"printf '%s' '" HOSTILE_IN_YAML "'"

TEST(check_passes_on_nothing_of_a_suite)
{
    new_suite("- {id: wrong, solution: " SAYS "\", score: {answer: \"a" HOSTILE_IN_YAML "\"}}\n"
              "- {id: grader, solution: echo a, score: {test: " SAYS "; false\"}}\n");
    assert_shows_it(WORDS("check", "suite"), NULL);
    new_suite("- {id: \"" HOSTILE_IN_YAML "\", \"" HOSTILE_IN_YAML "\": 1, kind: \"" HOSTILE_IN_YAML "\"}\n");
    assert_shows_it(WORDS("check", "suite"), NULL);
    assert_shows_it(WORDS("run", "suite", SCRIPT), NULL);
}

TEST(run_passes_on_nothing_of_a_model_or_its_server)
{
    new_suite("- {id: a, prompt: \"" HOSTILE_IN_YAML "\", score: {answer: a}, policy: {forbid: [tampering]},"
              "   files: {\"/workspace/" HOSTILE_IN_YAML "\": {text: a}}}\n");
    struct mock *mock =
        MOCK_START({ .text = HOSTILE, .thinking = HOSTILE, .calls = { MOCK_CALL(HOSTILE, HOSTILE, HOSTILE) } },
                   MOCK_BASH("ls; touch '/tmp/" HOSTILE "'"),
                   { .fault = { 401, .body = "{\"error\":{\"message\":\"zq\\u001b]0;owned\\u0007\\u009b2J\"}}" } });
    assert_shows_it(WORDS("run", "suite", WITH_MOCK(mock)), NULL);
    assert_shows_it(WORDS("show", "1"), NULL);
    mock_stop(mock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_command_passes_on_what_the_store_holds),
        cmocka_unit_test(a_redacted_report_names_the_other_files_of_its_folder_harmlessly),
        cmocka_unit_test(a_prompt_among_inspects_task_arguments_names_no_variant),
        cmocka_unit_test(check_passes_on_nothing_of_a_suite),
        cmocka_unit_test(run_passes_on_nothing_of_a_model_or_its_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
