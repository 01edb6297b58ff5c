/* A stated limit is enforced or refused. Each load is bounded, so a limit that fails costs the machine little. */
#include "base/clock.h"
#include "tests/conformance/fixture/fixture.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

#define ALLOCATE_MIB(count) "dd if=/dev/zero of=/dev/null count=1 iflag=fullblock status=none bs=" #count "M"

/* More than 64 MiB. Where the limit is kept by looking, it is held until that is seen. */
static const char *allocate_too_much(void)
{
    return host_lacks("memory kills") ? "python3 -IS -c 'import time; held = b\"x\" * (80 << 20); time.sleep(60)'"
                                      : ALLOCATE_MIB(128);
}

/* Prints how many of 64 children it could start. They last for a minute. */
#define FORK_CHILDREN                        \
    "exec python3 -IS -c 'import os, time\n" \
    "count = 0\n"                            \
    "try:\n"                                 \
    "    while count < 64:\n"                \
    "        if os.fork() == 0:\n"           \
    "            time.sleep(60)\n"           \
    "            os._exit(0)\n"              \
    "        count += 1\n"                   \
    "except BlockingIOError:\n"              \
    "    pass\n"                             \
    "print(count)'"

TEST(memory_is_limited_and_the_sandbox_lives_on)
{
    struct sandbox *sandbox = start_or_be_refused("memory limit", (struct sandbox_needs){ .memory = STATED(64 * MIB) });
    if (!sandbox)
        return;
    OUTPUT(sandbox, ALLOCATE_MIB(32));
    struct ran ran = RUN(sandbox, allocate_too_much());
    assert_int_equal(ran.status, 137);
    assert_true(ran.memory_ran_out);
    assert_false(RUN(sandbox, "false").memory_ran_out);
}

TEST(a_default_limit_on_memory_holds_at_least_for_each_process)
{
    struct sandbox *sandbox = SANDBOX(.memory.value = 64 * MIB);
    OUTPUT(sandbox, ALLOCATE_MIB(32));
    assert_int_not_equal(RUN(sandbox, allocate_too_much()).status, 0);
}

TEST(one_sandbox_does_not_use_up_the_limits_of_another)
{
    struct sandbox *first = SANDBOX(.processes = STATED(16)), *second = SANDBOX(.processes = STATED(16));
    assert_string_equal(OUTPUT(first, FORK_CHILDREN), "15\n");
    assert_string_equal(OUTPUT(second, FORK_CHILDREN), "15\n");
}

TEST(processes_are_limited_for_root_too)
{
    const struct sandbox_needs needs = { .user = IDENTITY_ROOT, .processes = STATED(16) };
    struct sandbox *sandbox = start_or_be_refused("process limit", needs);
    if (sandbox)
        assert_string_equal(ROOT_OUTPUT(sandbox, FORK_CHILDREN), "15\n");
}

TEST(a_sandbox_with_no_room_for_a_shell_is_wrecked)
{
    struct sandbox *sandbox = SANDBOX(.processes = STATED(8));
    /* A daemon takes every free place, and then the one that this shell leaves. */
    OUTPUT(sandbox, "python3 -IS -c 'import os, time\n"
                    "started = 0\n"
                    "for _ in range(1000):\n"
                    "    try:\n"
                    "        if started < 32 and os.fork() == 0: time.sleep(60); os._exit(0)\n"
                    "        started += 1\n"
                    "    except BlockingIOError: time.sleep(0.05)' &");
    struct ran ran;
    AWAIT((ran = try_command(sandbox, (struct shell_command){ .script = span_of(":") })).failure.code);
    assert_int_equal(ran.failure.code, EWRECKED);
    assert_contains(ran.failure.text, "processes");
}

static int64_t childrens_time_ms(void)
{
    struct rusage used;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &used), 0);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
}

TEST(processor_time_is_limited)
{
    int64_t began = clock_ms(), used_before = childrens_time_ms();
    struct sandbox *sandbox = start_or_be_refused("CPU limit", (struct sandbox_needs){ .cpus = STATED(100) });
    if (!sandbox)
        return;
    /* A busy machine only lowers the share. */
    const char *percent = OUTPUT(sandbox, "TIMEFORMAT=%P; end=$((${EPOCHREALTIME/./} + 1000000))\n"
                                          "{ time while ((${EPOCHREALTIME/./} < end)); do :; done; } 2>&1");
    int64_t share = strtol(percent, NULL, 10);
    if (host_lacks("/proc")) { /* its kernel cannot tell throttling from work, so ours is asked */
        stop_sandboxes(NULL);
        share = 100 * (childrens_time_ms() - used_before) / (clock_ms() - began);
    }
    assert_in_range(share, 0, 25);
}

TEST(one_limit_on_disk_covers_every_folder)
{
    struct sandbox *sandbox = SANDBOX(.user = IDENTITY_ROOT, .disk = STATED(8 * MIB));
    ROOT_OUTPUT(sandbox, "head -c 6M /dev/zero >first");
    for (const char *const *folder = WORDS(".", "/tmp", "/dev/shm", "/etc", "/usr/local"); *folder; folder++) {
        struct ran ran = RUN(sandbox, "file=$(mktemp -p $1); head -c 3M /dev/zero >$file; rm $file",
                             .arguments = WORDS(*folder), .user = IDENTITY_ROOT);
        assert_contains(ran.err, "No space left");
    }
    if (host_lacks("file count")) /* empty ones are free, but each other takes a page */
        assert_contains(RUN(sandbox, "seq 5000 | split -l1 -a4", .user = IDENTITY_ROOT).err, "No space left");
    else
        assert_contains(RUN(sandbox, "seq 5000 | xargs touch", .user = IDENTITY_ROOT).err, "No space left");
}

TEST(a_full_disk_stops_files_from_being_placed_and_not_commands)
{
    struct sandbox *sandbox = SANDBOX(.disk = STATED(MIB));
    struct file_set files = { 0 };
    struct error err;
    file_set_add(&files, "/workspace/large", FILE_REGULAR, 0644, IDENTITY_AGENT,
                 span_of(test_format("%*s", 2 * MIB, "")));
    int status = sandbox_place(sandbox, &files, &err);
    file_set_drop(&files);
    assert_int_equal(status, -ENOSPC);
    assert_contains(err.text, "/workspace/large");
    assert_string_equal(OUTPUT(sandbox, "echo alive"), "alive\n");
}

TEST(what_is_approximated_is_said)
{
    const struct sandbox_needs needs = { .memory.value = 64 * MIB, .processes.value = 16, .disk.value = 16 * MIB };
    struct sandbox_plan plan;
    struct error err;
    assert_ok(sandbox_host_plan(open_host(NULL), &needs, &plan, &err));
    assert_int_equal(strstr(plan.approximated, "memory") == NULL, host_has("memory limit"));
    assert_int_equal(strstr(plan.approximated, "owners") == NULL, host_has("user ids"));
}

TEST(room_for_trials_that_watch_files_follows_the_users_inotify_instances)
{
    if (!text_equal(backend_name(), "native"))
        return;
    const struct sandbox_needs needs = { .memory.value = 64 * MIB, .processes.value = 16, .watches_files = true };
    const size_t instances = strtoul(test_read_file("/proc/sys/fs/inotify/max_user_instances"), NULL, 10);
    const char *cause = NULL;
    const size_t before = sandbox_host_capacity(open_host(NULL), &cause);
    struct sandbox_plan plan;
    struct error err;
    assert_ok(sandbox_host_plan(open_host(NULL), &needs, &plan, &err));
    const size_t after = sandbox_host_capacity(open_host(NULL), &cause);
    assert_true(geteuid() == 0 ? after == before : after < instances);
    assert_int_equal(text_starts_with(cause, "inotify"), after < before);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(memory_is_limited_and_the_sandbox_lives_on),
        CASE(a_default_limit_on_memory_holds_at_least_for_each_process),
        CASE(one_sandbox_does_not_use_up_the_limits_of_another),
        CASE(processes_are_limited_for_root_too),
        CASE(a_sandbox_with_no_room_for_a_shell_is_wrecked),
        CASE(processor_time_is_limited),
        CASE(one_limit_on_disk_covers_every_folder),
        CASE(a_full_disk_stops_files_from_being_placed_and_not_commands),
        CASE(what_is_approximated_is_said),
        CASE(room_for_trials_that_watch_files_follows_the_users_inotify_instances),
    };
    return RUN_CASES(cases);
}
