/* What `picket run` shows while it works. */
#include "tests/e2e/trials.h"

#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define ONE_TASK "- {id: a, solution: echo 1, score: {answer: 1}}\n"
#define ERASE "\033[J"

static struct process start_on_terminal(struct launch launch)
{
    launch.terminal = true;
    return process_start(&launch);
}

static struct ended run_on_terminal(struct launch launch)
{
    struct process process = start_on_terminal(launch);
    return process_wait(&process);
}

/* Returns all that was written up to there. */
static const char *await_screen(const struct process *process, const char *text)
{
    const char *screen = "";
    char piece[4096];
    for (int64_t deadline = clock_ms() + 60000; !strstr(screen, text);) {
        struct pollfd terminal = { .fd = process->terminal, .events = POLLIN };
        ssize_t got =
            poll(&terminal, 1, clock_timeout_until(deadline)) > 0 ? read(terminal.fd, piece, sizeof piece) : 0;
        if (got <= 0 || clock_ms() > deadline) {
            kill(process->pid, SIGTERM);
            FAIL("the terminal never showed '%s', but:\n%.3000s", text, screen);
        }
        screen = test_format("%s%.*s", screen, (int)got, piece);
    }
    return screen;
}

TEST(a_terminal_gets_a_live_view_that_is_taken_away)
{
    new_suite(ONE_TASK "- {id: b, solution: sleep 120, score: {answer: 1}}\n");
    struct process process = start_on_terminal(LAUNCH("run", "suite", SCRIPT, "--jobs", "1"));
    const char *screen = await_screen(&process, "  #2 suite/b: turn 1, ");
    kill(process.pid, SIGINT);
    struct ended ended = process_wait(&process);
    assert_contains(screen, "suite/a: \033[32mpassed\033[0m (2 turns");
    assert_contains(screen, "[##########----------] 1/2  passed 1  attempts 0  errors 0");
    assert_contains(ended.err, ERASE);
    const char *rest = ended.err;
    while (strstr(rest, ERASE))
        rest = strstr(rest, ERASE) + strlen(ERASE);
    assert_lacks(rest, "attempts");
}

TEST(a_narrow_window_gets_short_lines_and_no_half_numbers)
{
    new_suite("- {id: a, solution: sleep 120, score: {answer: 1}}\n");
    struct process process = start_on_terminal(LAUNCH("run", "suite", SCRIPT, "--epochs", "12", "--jobs", "12"));
    ioctl(process.terminal, TIOCSWINSZ, &(struct winsize){ .ws_row = 24, .ws_col = 20 });
    await_screen(&process, ERASE "0/12  passed 0  att\r\n");
    ioctl(process.terminal, TIOCSWINSZ, &(struct winsize){ .ws_row = 3, .ws_col = 4 });
    await_screen(&process, "\033[2A" ERASE "0\r\n");
    kill(process.pid, SIGINT);
    assert_status(process_wait(&process), 130);
}

TEST(elsewhere_there_are_plain_lines)
{
    new_suite(ONE_TASK "- {id: b, solution: echo, score: {script: echo 0.9999 >$PICKET_SCORE}}\n");
    struct launch launch = LAUNCH("run", "suite", SCRIPT, "--jobs", "1");
    const char *lines = process_run(&launch).err;
    assert_contains(lines, "\n[1/2] #1 scripted/reference on suite/a: passed (2 turns, ");
    assert_contains(lines, "\n[2/2] #2 scripted/reference on suite/b: failed with 0.999 (2 turns, ");
    assert_null(strpbrk(lines, "\033\r"));
    launch.environment = WORDS("TERM=dumb");
    assert_lacks(run_on_terminal(launch).err, "\033");
    launch.environment = WORDS("NO_COLOR=1");
    assert_contains(run_on_terminal(launch).err, "suite/a: passed (2 turns");
}

TEST(no_escape_sequence_gets_through)
{
    new_suite("- {id: setup, setup: 'printf \"\\033]0;setup\\a\" >&2; false', score: {answer: 1}}\n"
              "- {id: grader, score: {script: 'printf \"\\033]0;grader\\a\" >$PICKET_SCORE'}}\n");
    struct mock *mock = MOCK_START(
        { .calls = { MOCK_CALL("submit", "answer", "\033]0;answer\a") },
          .fault = { .status = 400, .times = 1, .body = "{\"error\":{\"message\":\"\\u001b]0;server\\u0007\"}}" } });
    const struct launch launch = LAUNCH("run", "suite", WITH_MOCK(mock), "--name", "\033]0;name\a");
    struct ended ended = run_on_terminal(launch);
    mock_stop(mock);
    assert_status(ended, 3);
    for (const char *const *source = WORDS("setup", "grader", "server", "name"); *source; source++)
        assert_contains(ended.err, test_format("]0;%s", *source));
    assert_lacks(ended.err, "\033]");
    assert_null(strpbrk(ended.out, "\033\a"));
    assert_null(strchr(ended.err, '\a'));
}

/* Its standard error is a pipe that holds one page, and whose reading end is returned. */
static int start_with_pipe(struct process *process, const char *epochs)
{
    new_suite(ONE_TASK);
    const char *path = scratch_path(test_format("pipe.%s", epochs));
    assert_int_equal(mkfifo(path, 0600), 0);
    int reader = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    assert_true(fcntl(reader, F_SETPIPE_SZ, 4096) > 0);
    const char *command = "exec \"$0\" run suite --model scripted/reference --epochs $1 2>\"$2\"";
    *process = process_start(&(struct launch){ .argv = WORDS("sh", "-c", command, PICKET_PROGRAM, epochs, path) });
    return reader;
}

TEST(a_reader_who_pauses_or_leaves_holds_no_trial_up)
{
    struct process process;
    int reader = start_with_pipe(&process, "80");
    bool finished = false;
    for (int64_t deadline = clock_ms() + 60000; !finished && clock_ms() < deadline; clock_sleep_ms(100))
        finished = strstr(PICKET("list").out, "finished");
    close(reader);
    struct ended ended = process_wait(&process);
    assert_true(finished);
    assert_status(ended, 0);
    assert_contains(ended.out, "80 of 80");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_terminal_gets_a_live_view_that_is_taken_away),
        cmocka_unit_test(a_narrow_window_gets_short_lines_and_no_half_numbers),
        cmocka_unit_test(elsewhere_there_are_plain_lines),
        cmocka_unit_test(no_escape_sequence_gets_through),
        cmocka_unit_test(a_reader_who_pauses_or_leaves_holds_no_trial_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
