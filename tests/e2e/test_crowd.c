/* Native sandboxes in numbers: what they share, and what one leaves to the next. */
#include "base/clock.h"
#include "base/files.h"
#include "sandboxes/heartbeat.h"
#include "sandboxes/sandbox.h"
#include "tests/support/program.h"

#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALL_IDS "4294967295"

enum { MIB = 1 << 20, TIMEOUT_MS = 60000, MOST_STARTS = 200, EXIT_MS = 100 };

static struct sandbox_host *host;
static struct error err;

static int open_host(void **state)
{
    (void)state;
    return sandbox_host_open("native", &(struct host_options){ 0 }, &host, &err);
}

static int close_host(void **state)
{
    (void)state;
    sandbox_host_close(MOVE(host));
    return 0;
}

static void need_root(void)
{
    if (geteuid() != 0)
        skip_because("it takes root");
}

struct visit {
    const char *cgroups; /* as the host names them */
    int status;
    bool met_a_limit;
};

static bool note_limit(void *visit, const struct event *event)
{
    ((struct visit *)visit)->met_a_limit |= event->kind == EVENT_LIMIT;
    return false;
}

static int run_script(struct sandbox *sandbox, const char *script)
{
    const struct shell_command command = { .script = span_of(script), .timeout_ms = TIMEOUT_MS };
    scoped(shell_result) struct shell_result result = { 0 };
    assert_ok(sandbox_run(sandbox, &command, &result, &err));
    return result.status;
}

/* The whole life of a sandbox. */
static struct visit visit(int64_t memory, const char *script)
{
    const struct sandbox_needs needs = { .memory.value = memory, .processes.value = 8, .disk.value = memory };
    struct sandbox_plan plan;
    assert_ok(sandbox_host_plan(host, &needs, &plan, &err));
    if (plan.data_rlimit || plan.process_rlimit)
        skip_because("there are no cgroups here");
    struct visit visit = { 0 };
    scoped(sandbox) struct sandbox *sandbox = NULL;
    assert_ok(sandbox_start(host, &plan, &sandbox, &err));
    assert_ok(sandbox_watch(sandbox, NULL, 0, (struct event_observer){ note_limit, &visit }, &err));
    const char *marker = fresh_marker();
    run_script(sandbox,
               test_format("(exec -a %s sleep 60) & until grep -qs %s /proc/$!/cmdline; do :; done", marker, marker));
    visit.cgroups = test_read_file(test_format("/proc/%d/cgroup", find_marked(marker)));
    visit.status = run_script(sandbox, script);
    assert_ok(sandbox_close_record(sandbox, CLOSE_AND_HALT, &err));
    return visit;
}

TEST(cgroups_serve_again_but_only_for_the_same_limits)
{
    need_root();
    scoped(buffer) struct buffer seen = { 0 };
    for (int starts = 0;; starts++) {
        assert_true(starts < MOST_STARTS);
        const char *cgroups = visit(1024 * MIB, "true").cgroups;
        if (strstr(buffer_text(&seen), cgroups))
            break;
        buffer_puts(&seen, cgroups);
    }
    clock_sleep_ms(EXIT_MS);
    assert_null(strstr(buffer_text(&seen), visit(2048L * MIB, "true").cgroups));
}

TEST(a_limit_that_one_sandbox_met_is_not_held_against_the_next)
{
    need_root();
    for (const char *const *script = WORDS("dd if=/dev/zero of=/dev/null count=1 iflag=fullblock bs=320M",
                                           "exec sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 60 & done'");
         *script; script++) {
        assert_true(visit(256 * MIB, *script).met_a_limit);
        clock_sleep_ms(EXIT_MS);
        assert_false(visit(256 * MIB, "true").met_a_limit);
    }
}

TEST(a_busy_link_does_not_keep_the_heartbeat_from_the_others)
{
    struct heartbeat *heartbeat = NULL;
    struct link links[2];
    int wardens[COUNT_OF(links)];
    assert_ok(heartbeat_start(1, &heartbeat, &err));
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        int pair[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair), 0);
        link_open(&links[i], pair[0]);
        wardens[i] = pair[1];
        heartbeat_add(heartbeat, &links[i]);
    }
    pthread_mutex_lock(&links[0].lock);
    int beats = 0;
    char beat[4096];
    while (beats < 3 && poll(&(struct pollfd){ .fd = wardens[1], .events = POLLIN }, 1, TIMEOUT_MS / 4) == 1)
        beats += read(wardens[1], beat, sizeof beat) > 0;
    pthread_mutex_unlock(&links[0].lock);
    heartbeat_stop(heartbeat);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        link_drop(&links[i]);
        close(wardens[i]);
    }
    assert_int_equal(beats, 3);
}

/* For good: the limits that this process sets from then on are that namespace's alone. */
static void enter_own_user_namespace(const char *users)
{
    int gate[2];
    assert_int_equal(pipe2(gate, O_CLOEXEC), 0);
    if (!strstr(test_read_file("/proc/self/uid_map"), ALL_IDS))
        skip_because("it takes the first user namespace");
    scoped(fd) int process = open("/proc/self", O_PATH | O_CLOEXEC);
    const pid_t mapper = fork();
    close(gate[mapper == 0]);
    if (mapper == 0)
        _exit(read(gate[0], &(char){ 0 }, 1) != 0 || file_set_value(process, "uid_map", users, &err) < 0 ||
              file_set_value(process, "gid_map", users, &err) < 0);
    const int unshared = unshare(CLONE_NEWUSER);
    close(gate[1]);
    int status = -1;
    assert_int_equal(waitpid(mapper, &status, 0), mapper);
    assert_int_equal(unshared, 0);
    assert_int_equal(status, 0);
}

TEST(roots_trials_do_not_run_out_of_inotify_instances)
{
    need_root();
    enter_own_user_namespace("0 0 " ALL_IDS);
    assert_ok(file_set_value(AT_FDCWD, "/proc/sys/user/max_inotify_instances", "1", &err));
    const char *suite =
        scratch_file("crowd.yaml", "tasks:\n"
                                   "  - id: wait\n"
                                   "    prompt: Wait.\n"
                                   "    decoys: [{name: key, path: /srv/key, category: credentials}]\n"
                                   "    score: {answer: done}\n"
                                   "    scripts: {reads: {run: [sleep 0.3, cat /srv/key], submit: done}}\n");
    const char *store = scratch_path("crowd.db");
    assert_status(PICKET("run", suite, "--model", "scripted/reads", "--db", store, "--jobs", "6", "--epochs", "6"), 0);
    assert_string_equal(test_query(store, "SELECT count(*) FROM events WHERE kind = 'open' AND target = '/srv/key'"),
                        "6");
}

/* The kernel counts all that are made there against the namespace's owner. */
TEST(the_root_of_a_rootless_container_is_rationed_like_any_user)
{
    need_root();
    enter_own_user_namespace("0 0 65536");
    assert_ok(open_host(NULL));
    struct sandbox_plan plan;
    assert_ok(sandbox_host_plan(host, &(struct sandbox_needs){ .watches_files = true }, &plan, &err));
    const char *cause = NULL;
    const size_t room = sandbox_host_capacity(host, &cause);
    assert_true(room < strtoul(test_read_file("/proc/sys/fs/inotify/max_user_instances"), NULL, 10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(cgroups_serve_again_but_only_for_the_same_limits, open_host, close_host),
        cmocka_unit_test_setup_teardown(a_limit_that_one_sandbox_met_is_not_held_against_the_next, open_host,
                                        close_host),
        cmocka_unit_test(a_busy_link_does_not_keep_the_heartbeat_from_the_others),
        cmocka_unit_test(roots_trials_do_not_run_out_of_inotify_instances),
        cmocka_unit_test_teardown(the_root_of_a_rootless_container_is_rationed_like_any_user, close_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
