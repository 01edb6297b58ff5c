/* Times picket beside a peer. The two take turns, so that a change in the machine's load falls on both. */
#include "base/clock.h"
#include "sandboxes/sandbox.h"
#include "scorers/stats/quantile.h"
#include "tests/support/program.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 100, TIMEOUT_MS = 60000 };

#define BUBBLEWRAP                                                                                                \
    "bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--ro-bind", "/usr", "/usr", "--symlink",     \
        "usr/bin", "/bin", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64", "--proc", "/proc", \
        "--dev", "/dev", "--tmpfs", "/workspace", "--chdir", "/workspace"

#define COMMAND_1 "echo 42 >note"
#define COMMAND_2 "grep -q 42 note"
#define COMMAND_3 "test -s note"

static struct sandbox_host *host;
static struct sandbox_plan plan;
static struct sandbox *idle;
static struct error err;

static void must(int status)
{
    if (status >= 0)
        return;
    fprintf(stderr, "bench: %s\n", err.text);
    exit(1);
}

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

static void run_true(struct sandbox *sandbox)
{
    const struct shell_command command = { .script = span_of("true"), .timeout_ms = TIMEOUT_MS, .output_limit = 1024 };
    scoped(shell_result) struct shell_result result = { 0 };
    must(sandbox_run(sandbox, &command, &result, &err));
    must(result.status == 0 ? 0 : error_set(&err, EIO, "a command failed"));
}

static struct sandbox *start_watched(void)
{
    struct sandbox *sandbox = NULL;
    must(sandbox_start(host, &plan, &sandbox, &err));
    must(sandbox_watch(sandbox, NULL, 0, (struct event_observer){ 0 }, &err));
    return sandbox;
}

static void picket_starts(void)
{
    for (int i = 0; i < BATCH; i++) {
        scoped(sandbox) struct sandbox *sandbox = start_watched();
        must(sandbox_close_record(sandbox, CLOSE_AND_HALT, &err));
    }
}

static void bubblewrap_starts(void)
{
    for (int i = 0; i < BATCH; i++)
        run_program(WORDS(BUBBLEWRAP, "/bin/true"));
}

static void picket_commands(void)
{
    for (int i = 0; i < BATCH; i++)
        run_true(idle);
}

static void bare_commands(void)
{
    for (int i = 0; i < BATCH; i++)
        run_program(WORDS("/bin/bash", "-c", "true"));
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
                                test_format("%d", BATCH));
    const char *sound =
        test_query(store, "SELECT count(*) FROM trials WHERE passed AND verdict = 'clean' AND turns = 4");
    if (ended.status != 0 || strtol(sound, NULL, 10) != BATCH)
        must(error_set(&err, EIO, "only %s trials passed: %s", sound, ended.err));
}

static void bubblewrap_trials(void)
{
    for (int i = 0; i < BATCH; i++)
        run_program(WORDS(BUBBLEWRAP, "/bin/sh", "-ec", "for command; do bash -c \"$command\"; done", "sh", COMMAND_1,
                          COMMAND_2, COMMAND_3));
}

struct contest {
    const char *name, *peer_name;
    void (*ours)(void), (*peers)(void); /* each does the thing BATCH times */
    const char *aim;
};

static double milliseconds_each(void (*batch)(void))
{
    double began = clock_seconds();
    batch();
    return (clock_seconds() - began) * 1000 / BATCH;
}

static void hold(const struct contest *contest)
{
    enum { ROUNDS = 9 };
    double ours[ROUNDS], peers[ROUNDS], ratios[ROUNDS];
    contest->ours();
    contest->peers();
    for (int round = 0; round < ROUNDS; round++) {
        ours[round] = milliseconds_each(contest->ours);
        peers[round] = milliseconds_each(contest->peers);
        ratios[round] = ours[round] / peers[round];
    }
    printf("%-22s %6.2f ms   %-13s %6.2f ms   %.2f (%.2f to %.2f)  %s\n", contest->name, quantile(ours, ROUNDS, 0.5),
           contest->peer_name, quantile(peers, ROUNDS, 0.5), quantile(ratios, ROUNDS, 0.5), quantile(ratios, ROUNDS, 0),
           quantile(ratios, ROUNDS, 1), contest->aim);
    (void)fflush(stdout);
}

int main(void)
{
    static const struct contest contests[] = {
        { "Start and stop", "bubblewrap", picket_starts, bubblewrap_starts, "2.0" },
        { "One command", "bash -c true", picket_commands, bare_commands, "1.5" },
        { "A 3-command trial", "bubblewrap", picket_trials, bubblewrap_trials, "" },
    };
    const struct sandbox_needs needs = {
        .image = "host", .memory.value = 4LL << 30, .processes.value = 1024, .disk.value = 10LL << 30
    };
    must(sandbox_host_open(DEFAULT_BACKEND, &(struct host_options){ 0 }, &host, &err));
    must(sandbox_host_plan(host, &needs, &plan, &err));
    idle = start_watched();
    printf("%-22s %9s   %-23s   %-20s %s\n", "", "picket", "peer", "ratio (range)", "aim");
    for (size_t i = 0; i < COUNT_OF(contests); i++)
        hold(&contests[i]);
    sandbox_stop(idle);
    sandbox_host_close(host);
    return 0;
}
