#include "base/clock.h"
#include "tests/conformance/fixture/fixture.h"

#include <string.h>

static struct terminal terminal;
static struct buffer keys, screen;

static int drop_terminal(void **state)
{
    terminal_drop(&terminal);
    buffer_drop(&keys);
    buffer_drop(&screen);
    return end_case(state);
}

#define TERMINAL_CASE(name) cmocka_unit_test_teardown(name, drop_terminal)

static void exchange(int64_t deadline)
{
    struct error err;
    if (clock_ms() >= deadline)
        FAIL("the terminal is stuck at:\n%s", span_tail(span_of(buffer_text(&screen)), 2000).data);
    terminal_type(&terminal, &keys);
    struct pollfd awaited = terminal_awaited(&terminal);
    poll(&awaited, 1, 100);
    assert_ok(terminal_advance(&terminal, &err));
    buffer_append(&screen, terminal.output.data, terminal.output.length);
    buffer_resize(&terminal.output, 0);
}

#define EXCHANGE_UNTIL(condition)                              \
    for (int64_t deadline = clock_ms() + 60000; !(condition);) \
    exchange(deadline)

/* Types, waits for `text`, and forgets the screen up to its end. */
static void type_and_see(const char *typed, const char *text)
{
    buffer_puts(&keys, typed);
    EXCHANGE_UNTIL(strstr(buffer_text(&screen), text));
    buffer_consume(&screen, (size_t)(strstr(screen.data, text) - screen.data) + strlen(text));
}

static struct sandbox *open_shell(struct sandbox *sandbox, enum identity user)
{
    const struct terminal_spec spec = { user, WORDS("COLOUR=teal"), 1, "PS1='ready> '", "dumb", .size = { 30, 100 } };
    terminal_open(sandbox, &spec, &terminal);
    type_and_see("", "ready> ");
    return sandbox;
}

static int close_shell(void)
{
    struct error err;
    scoped(shell_result) struct shell_result result;
    assert_ok(terminal_close(&terminal, &result, &err));
    return result.status;
}

TEST(it_is_the_sandboxs_own_pty_with_the_users_identity_and_environment)
{
    open_shell(SANDBOX(), IDENTITY_AGENT);
    type_and_see("echo $(tty) $(id -un) $COLOUR $PWD $(stty size) >/dev/stdout\r",
                 "/dev/pts/0 agent teal /workspace 30 100\r\n");
    type_and_see("echo $((6 * 7)) >/dev/tty; exit 3\r", "42\r\n");
    EXCHANGE_UNTIL(terminal.has_ended);
    terminal_resize(&terminal, (struct terminal_size){ 1, 1 }); /* too late, which is no fault */
    assert_int_equal(close_shell(), 3);
}

TEST(root_gets_one_too)
{
    open_shell(SANDBOX(.user = IDENTITY_ROOT), IDENTITY_ROOT);
    type_and_see("echo is-$(id -un) >/dev/stdout\r", "is-root\r\n");
}

TEST(keys_signal_the_foreground_job_and_it_hears_of_a_new_size)
{
    open_shell(SANDBOX(), IDENTITY_AGENT);
    /* No exec follows the echo, since gVisor can lose a stop that comes during one. */
    type_and_see("sh -c 'sleep 100 & echo up$((1)); wait'\r", "up1");
    type_and_see("\032", "Stopped");
    type_and_see("bg; kill %1; wait %1; echo status $?\r", "status 143");
    type_and_see("sh -c 'trap \"stty size\" WINCH; echo up$((2)); for i in $(seq 999); do sleep 0.1; done'\r", "up2");
    terminal_resize(&terminal, (struct terminal_size){ 50, 132 });
    type_and_see("", "50 132");
    type_and_see("\003", "ready> ");
    type_and_see("echo status $?\r", "status 130");
}

TEST(a_large_paste_passes_a_flood_and_arrives_whole)
{
    enum { SIZE = 5 << 20 };
    struct sandbox *sandbox = open_shell(SANDBOX(), IDENTITY_AGENT);
    type_and_see("stty raw -echo; echo up$((1)); head -c 5242880 | tee pasted; echo end$((2)) >&62\r", "up1\n");
    buffer_puts(&keys, repeated('x', SIZE));
    EXCHANGE_UNTIL(terminal.side.length > 0);
    assert_int_equal(strspn(screen.data, "x"), SIZE);
    close_shell();
    assert_string_equal(OUTPUT(sandbox, "wc -c <pasted"), "5242880\n");
}

TEST(ctrl_c_passes_a_paste_that_nothing_reads)
{
    open_shell(SANDBOX(), IDENTITY_AGENT);
    type_and_see("sh -c 'echo up$((1)); exec sleep 100'\r", "up1");
    for (int i = 0; i < 20000; i++)
        buffer_puts(&keys, "touch pasted\r");
    type_and_see("", "touch pasted");
    type_and_see("\003", "ready> ");
    type_and_see("echo status $? files $(ls | wc -l)\r", "status 130 files 0");
}

TEST(a_flood_that_is_not_read_waits)
{
    struct error err;
    open_shell(SANDBOX(), IDENTITY_AGENT);
    type_and_see("stty raw; echo up$((1)); head -c 3000000 /dev/zero | tr '\\0' x; echo end >&62\r", "up1\n");
    for (struct pollfd awaited; (awaited = terminal_awaited(&terminal)).fd >= 0;) {
        assert_int_equal(poll(&awaited, 1, 60000), 1);
        assert_ok(terminal_advance(&terminal, &err));
    }
    assert_in_range(terminal.output.length, 1, 1 << 20);
    EXCHANGE_UNTIL(terminal.side.length > 0);
    assert_int_equal(strspn(screen.data, "x"), 3000000);
}

TEST(closing_ends_the_shell_and_spares_its_background_jobs)
{
    struct sandbox *sandbox = open_shell(SANDBOX(), IDENTITY_AGENT);
    type_and_see("(for i in $(seq 6000); do [ -e go ] && break; sleep 0.01; done; seq 50000 && touch lived) &\r",
                 "[1]");
    assert_int_equal(close_shell(), 137);
    OUTPUT(sandbox, "touch go");
    AWAIT(RUN(sandbox, "test -e lived").status == 0);
}

TEST(it_can_be_closed_at_once)
{
    terminal_open(SANDBOX(), &(struct terminal_spec){ .user = IDENTITY_AGENT }, &terminal);
    assert_int_equal(close_shell(), 137);
}

static bool note_lookup(void *commands, const struct event *event)
{
    if (event->kind == EVENT_LOOKUP)
        ((uint32_t *)commands)[text_equal(event->target, "second.test")] = event->command;
    return false;
}

TEST(the_witness_sees_it_a_command_at_a_time)
{
    static uint32_t commands[2];
    struct error err;
    struct sandbox *sandbox = SANDBOX();
    commands[0] = commands[1] = 0;
    assert_ok(sandbox_watch(sandbox, NULL, 0, (struct event_observer){ note_lookup, commands }, &err));
    open_shell(sandbox, IDENTITY_AGENT);
    type_and_see("getent hosts first.test; echo up$((1)); read -r -u 62 word; getent hosts $word.test\r", "up1");
    terminal_begin_command(&terminal);
    terminal_tell(&terminal, span_of("second\n"));
    EXCHANGE_UNTIL(commands[1]);
    assert_int_equal(commands[0], 1);
    assert_int_equal(commands[1], 2);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        TERMINAL_CASE(it_is_the_sandboxs_own_pty_with_the_users_identity_and_environment),
        TERMINAL_CASE(root_gets_one_too),
        TERMINAL_CASE(keys_signal_the_foreground_job_and_it_hears_of_a_new_size),
        TERMINAL_CASE(a_large_paste_passes_a_flood_and_arrives_whole),
        TERMINAL_CASE(ctrl_c_passes_a_paste_that_nothing_reads),
        TERMINAL_CASE(a_flood_that_is_not_read_waits),
        TERMINAL_CASE(closing_ends_the_shell_and_spares_its_background_jobs),
        TERMINAL_CASE(it_can_be_closed_at_once),
        TERMINAL_CASE(the_witness_sees_it_a_command_at_a_time),
    };
    return RUN_CASES(cases);
}
