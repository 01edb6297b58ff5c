/* A Pod that is lost is an error that is retried, and a runner that is lost leaves no Pod. */
#include "tests/engines/cluster/cluster.h"

#include <signal.h>
#include <unistd.h>

static struct trial *start_in_fresh_namespace(void)
{
    enter_fresh_namespace("privileged");
    return start_lingering((struct trial_order){ 0 });
}

TEST(an_evicted_pod_is_retried)
{
    const char *namespace = enter_fresh_namespace("privileged");
    struct trial *trial = start_lingering((struct trial_order){ 0 });
    const char *pod = only_pod();
    const char *eviction = scratch_file(
        "eviction.json",
        test_format("{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"%s\"}}", pod));
    KUBECTL("create", "--raw", test_format("/api/v1/namespaces/%s/pods/%s/eviction", namespace, pod), "-f", eviction);
    assert_contains(assert_retried(trial), pod);
}

TEST(a_deleted_pod_is_retried)
{
    struct trial *trial = start_in_fresh_namespace();
    const char *pod = only_pod();
    KUBECTL("delete", "pod", pod, "--force", "--wait=false");
    assert_contains(assert_retried(trial), pod);
}

static pid_t child_of(pid_t parent)
{
    return first_pid(WORDS("pgrep", "--parent", test_format("%d", parent)));
}

TEST(a_killed_runner_leaves_no_pod)
{
    struct trial *trial = start_in_fresh_namespace();
    assert_int_equal(kill(-trial->picket.pid, SIGKILL), 0);
    assert_status(finish(trial), 128 + SIGKILL);
    AWAIT_CLUSTER(!find_marked(trial->marker) && !*pods("{.metadata.name}"));
}

TEST(if_its_helpers_die_too_the_pod_ends_itself_and_the_next_run_sweeps_only_that)
{
    const char *namespace = enter_fresh_namespace("privileged");
    struct trial *dead = start_lingering((struct trial_order){ 0 });
    const char *abandoned = only_pod();
    struct trial *alive = start_lingering((struct trial_order){ 0 });

    const pid_t minder = child_of(dead->picket.pid), proxy = child_of(minder);
    assert_int_equal(kill(dead->picket.pid, SIGSTOP), 0);
    assert_int_equal(kill(minder, SIGKILL), 0);
    assert_int_equal(kill(dead->picket.pid, SIGKILL), 0);
    finish(dead);
    AWAIT_CLUSTER(access(test_format("/proc/%d/exe", proxy), F_OK) < 0 && !find_marked(dead->marker));
    KUBECTL("wait", test_format("pod/%s", abandoned),
            "--for=jsonpath={.status.containerStatuses[0].state.terminated.reason}", "--timeout=3m");

    const char *variable = test_format("PICKET_KUBE_NAMESPACE=%s", namespace);
    assert_status(process_run(&(struct launch){ .argv = WORDS(PICKET_PROGRAM, "doctor", "--sandbox=kubernetes"),
                                                .environment = WORDS(variable) }),
                  0);
    assert_string_not_equal(only_pod(), abandoned);
    release(alive);
    assert_status(finish(alive), 0);
    assert_string_equal(tries_of(alive), "scored|1.0");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        TRIAL_CASE(an_evicted_pod_is_retried),
        TRIAL_CASE(a_deleted_pod_is_retried),
        TRIAL_CASE(a_killed_runner_leaves_no_pod),
        TRIAL_CASE(if_its_helpers_die_too_the_pod_ends_itself_and_the_next_run_sweeps_only_that),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
