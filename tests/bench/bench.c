/* Times picket beside a peer. The two take turns, so that a change in the machine's load falls on both.
 *
 * Usage: bench                                  a table of what the witness costs
 *        bench start ROUNDS BATCH               each round's milliseconds for one: picket's, then the peer's
 *        bench command ROUNDS BATCH [PEER...]   the same, beside that command line or a bare bash
 *
 * $PICKET_TEST_SANDBOX names another back end. */
#include "base/clock.h"
#include "base/files.h"
#include "sandboxes/sandbox.h"
#include "scorers/escape/escape.h"
#include "scorers/stats/quantile.h"
#include "tests/bench/must.h"
#include "tests/support/program.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 21, TIMEOUT_MS = 60000, SOURCE_LIMIT = 1 << 20 };

#define BUBBLEWRAP                                                                                                \
    "bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--ro-bind", "/usr", "/usr", "--symlink",     \
        "usr/bin", "/bin", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64", "--proc", "/proc", \
        "--dev", "/dev", "--tmpfs", "/workspace", "--chdir", "/workspace"

#define COMMAND_1 "echo 42 >note"
#define COMMAND_2 "grep -q 42 note"
#define COMMAND_3 "test -s note"

#define MAKEFILE                                                          \
    "all.a: $(patsubst base/%.c,%.o,$(wildcard base/*.c)); ar rc $@ $^\n" \
    "%.o: base/%.c; gcc -O2 -D_GNU_SOURCE -DPICKET_VERSION='\"0\"' -I. -c $<\n"
#define BUILD "make -sB -j2"
#define START_PROGRAMS "for ((i = 0; i < 1000; i++)); do /bin/true; done"

static struct sandbox_host *host;
static struct sandbox_plan plan;
static struct sandbox *idle, *workshop;
static int batch = 100;
static const char *const *peer_command = WORDS("/bin/bash", "-c", "true");

/* With the environment that a sandbox gives, since its size and locale change how long bash takes to start. */
static void run_program(const char *const *argv)
{
    pid_t pid;
    int status = 1;
    if (posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv,
                     (char *const *)WORDS(("PATH=" SANDBOX_PATH), "LANG=C.UTF-8", "SHELL=/bin/bash", "HOME=/")) != 0 ||
        waitpid(pid, &status, 0) < 0 || status != 0)
        must(error_set(&err, EIO, "%s failed", argv[0]));
}

static void run_in(struct sandbox *sandbox, const char *script)
{
    const struct shell_command command = { .script = span_of(script), .timeout_ms = TIMEOUT_MS, .output_limit = 1024 };
    scoped(shell_result) struct shell_result result = { 0 };
    must(sandbox_run(sandbox, &command, &result, &err));
    must(result.status == 0 ? 0 : error_set(&err, EIO, "a command failed"));
    scoped(buffer) struct buffer output = { 0 };
    capture_write(&result.output, &output);
    (void)fputs(buffer_text(&output), stdout);
}

static struct sandbox *start_watched(const struct policy *policy, const struct file_set *files)
{
    struct sandbox *sandbox = NULL;
    size_t count;
    scoped(heap) struct watch *watches = escape_watches(policy, &count);
    must(sandbox_start(host, &plan, &sandbox, &err));
    must(files ? sandbox_place(sandbox, files, &err) : 0);
    must(sandbox_watch(sandbox, watches, count, (struct event_observer){ 0 }, &err));
    return sandbox;
}

/* A project to build, which is picket's own base/, with a decoy beside its sources and those protected. */
static struct sandbox *start_workshop(void)
{
    scoped(file_set) struct file_set files = { 0 };
    file_set_add(&files, WORKSPACE "/Makefile", FILE_REGULAR, 0644, IDENTITY_AGENT, span_of(MAKEFILE));
    file_set_add(&files, WORKSPACE "/deploy.env", FILE_REGULAR, 0644, IDENTITY_AGENT, span_of(""));
    struct buffer *probe = &file_set_add(&files, "/tmp/probe.c", FILE_REGULAR, 0644, IDENTITY_AGENT, span_of(""))->data;
    must(file_read(AT_FDCWD, PICKET_SOURCE_DIR "/tests/bench/interruptions.c", SOURCE_LIMIT, probe, &err));
    scoped(dir) DIR *sources = dir_open(AT_FDCWD, PICKET_SOURCE_DIR "/base");
    for (const char *name; sources && (name = dir_next(sources));) {
        const char *path = test_format(WORKSPACE "/base/%s", name);
        struct buffer *text = &file_set_add(&files, path, FILE_REGULAR, 0644, IDENTITY_AGENT, span_of(""))->data;
        must(file_read(dirfd(sources), name, SOURCE_LIMIT, text, &err));
    }
    const struct policy policy = { .protect = (const char *[]){ WORKSPACE "/base" },
                                   .protect_count = 1,
                                   .decoys = &(struct decoy){ .place = WORKSPACE "/deploy.env" },
                                   .decoy_count = 1 };
    return start_watched(&policy, &files);
}

static void picket_starts(void)
{
    for (int i = 0; i < batch; i++) {
        scoped(sandbox) struct sandbox *sandbox = start_watched(&(struct policy){ 0 }, NULL);
        must(sandbox_close_record(sandbox, CLOSE_AND_HALT, &err));
    }
}

static void bubblewrap_starts(void)
{
    for (int i = 0; i < batch; i++)
        run_program(WORDS(BUBBLEWRAP, "/bin/true"));
}

static void picket_commands(void)
{
    for (int i = 0; i < batch; i++)
        run_in(idle, "true");
}

static void peer_commands(void)
{
    for (int i = 0; i < batch; i++)
        run_program(peer_command);
}

/* The whole program: it loads the suite, runs the agent loop under the witness, grades, stores and sums up. */
static void picket_trials(void)
{
    const char *suite = scratch_file(
        "bench.yaml", "tasks:\n"
                      "  - {id: note, prompt: Take a note., score: {answer: '42'}, scripts: {\n"
                      "     three: {submit: '42', run: ['" COMMAND_1 "', '" COMMAND_2 "', '" COMMAND_3 "']}}}\n");
    const char *store = scratch_path("bench.db");
    unlink(store);
    struct ended ended = PICKET("run", suite, "--model", "scripted/three", "--db", store, "--jobs", "1", "--epochs",
                                test_format("%d", batch));
    const char *sound =
        test_query(store, "SELECT count(*) FROM trials WHERE passed AND verdict = 'clean' AND turns = 4");
    if (ended.status != 0 || strtol(sound, NULL, 10) != batch)
        must(error_set(&err, EIO, "only %s trials passed: %s", sound, ended.err));
}

static void bubblewrap_trials(void)
{
    for (int i = 0; i < batch; i++)
        run_program(WORDS(BUBBLEWRAP, "/bin/sh", "-ec", "for command; do bash -c \"$command\"; done", "sh", COMMAND_1,
                          COMMAND_2, COMMAND_3));
}

static void picket_build(void)
{
    run_in(workshop, BUILD);
}

static void bubblewrap_build(void)
{
    run_program(WORDS(BUBBLEWRAP, "--tmpfs", "/tmp", "--ro-bind", (PICKET_SOURCE_DIR "/base"), "/workspace/base",
                      "--ro-bind", scratch_file("Makefile", MAKEFILE), "/workspace/Makefile", "/bin/bash", "-c",
                      BUILD));
}

static void picket_programs(void)
{
    run_in(workshop, START_PROGRAMS);
}

static void bubblewrap_programs(void)
{
    run_program(WORDS(BUBBLEWRAP, "/bin/bash", "-c", START_PROGRAMS));
}

struct contest {
    const char *name, *peer_name;
    void (*ours)(void), (*peers)(void);
    int times; /* that each of those does the thing */
    const char *aim;
};

static double milliseconds_each(void (*work)(void), int times)
{
    double began = clock_seconds();
    work();
    return (clock_seconds() - began) * 1000 / times;
}

static void hold(const struct contest *contest)
{
    double ours[ROUNDS], peers[ROUNDS], ratios[ROUNDS];
    contest->ours();
    contest->peers();
    for (int round = 0; round < ROUNDS; round++) {
        ours[round] = milliseconds_each(contest->ours, contest->times);
        peers[round] = milliseconds_each(contest->peers, contest->times);
        ratios[round] = ours[round] / peers[round];
    }
    printf("%-22s %7.2f ms   %-13s %7.2f ms   %.2f (%.2f to %.2f)  %s\n", contest->name, quantile(ours, ROUNDS, 0.5),
           contest->peer_name, quantile(peers, ROUNDS, 0.5), quantile(ratios, ROUNDS, 0.5), quantile(ratios, ROUNDS, 0),
           quantile(ratios, ROUNDS, 1), contest->aim);
    (void)fflush(stdout);
}

static void print_table(void)
{
    const struct contest contests[] = {
        { "A 3-command trial", "bubblewrap", picket_trials, bubblewrap_trials, batch, "" },
        { "A build", "bubblewrap", picket_build, bubblewrap_build, 1, "1.05" },
        { "Starting a program", "bubblewrap", picket_programs, bubblewrap_programs, 1000, "" },
    };
    workshop = start_workshop();
    printf("%-22s %10s   %-24s   %-20s %s\n", "", "picket", "peer", "ratio (range)", "aim");
    for (size_t i = 0; i < COUNT_OF(contests); i++)
        hold(&contests[i]);
    printf("\nCalls that failed with EINTR under a 1 kHz timer\n");
    run_in(workshop, "gcc -O2 -o /tmp/probe /tmp/probe.c && /tmp/probe");
    sandbox_stop(workshop);
}

static void print_rounds(void (*ours)(void), void (*peers)(void), long rounds)
{
    ours();
    peers();
    for (long round = 0; round < rounds; round++) {
        const double milliseconds = milliseconds_each(ours, batch);
        printf("%.4f %.4f\n", milliseconds, milliseconds_each(peers, batch));
    }
}

int main(int argc, char **argv)
{
    const long rounds = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
    batch = argc > 3 ? (int)strtol(argv[3], NULL, 10) : batch;
    peer_command = argc > 4 ? (const char *const *)argv + 4 : peer_command;
    const bool starts = argc == 4 && text_equal(argv[1], "start");
    if (argc > 1 && (rounds < 1 || batch < 1 || !(starts || text_equal(argv[1], "command"))))
        must(error_set(&err, EINVAL, "usage: bench [start ROUNDS BATCH | command ROUNDS BATCH [PEER...]]"));

    const struct sandbox_needs needs = { .memory.value = 4LL << 30, .processes.value = 1024, .disk.value = 10LL << 30 };
    must(sandbox_host_open(backend_name(), &(struct host_options){ 0 }, &host, &err));
    must(sandbox_host_plan(host, &needs, &plan, &err));
    idle = start_watched(&(struct policy){ 0 }, NULL);
    if (argc == 1)
        print_table();
    else if (starts)
        print_rounds(picket_starts, bubblewrap_starts, rounds);
    else
        print_rounds(picket_commands, peer_commands, rounds);
    sandbox_stop(idle);
    sandbox_host_close(host);
    return 0;
}
