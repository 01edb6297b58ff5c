/* A lost node is an error that is retried. These cases stop the kubelet, so they need a cluster of their own. */
#include "tests/engines/cluster/cluster.h"

#include <signal.h>
#include <stdlib.h>

/* By its settings' path, which no other cluster's has. */
static pid_t kubelet(void)
{
    scoped(heap) char *home = realpath(getenv("PICKET_TEST_CLUSTER"), NULL);
    assert_non_null(home);
    return first_pid(WORDS("pgrep", "--full", test_format("^kubelet --config %s/kubelet.yaml ", home)));
}

TEST(a_pod_whose_kubelet_dies_is_retried)
{
    enter_fresh_namespace("privileged");
    struct trial *trial = start_lingering((struct trial_order){ 0 });
    const char *pod = only_pod();
    assert_int_equal(kill(kubelet(), SIGKILL), 0);
    assert_contains(assert_retried(trial), pod);
}

static pid_t frozen;

static int thaw(void **state)
{
    if (frozen)
        kill(frozen, SIGCONT);
    frozen = 0;
    return end_trials(state);
}

/* A node that loses its power closes no connection. It is noticed long before the command's time is up. */
TEST(a_pod_whose_node_falls_silent_is_retried)
{
    enter_fresh_namespace("privileged");
    struct trial *trial = start_lingering((struct trial_order){ 0 });
    assert_int_equal(kill(frozen = kubelet(), SIGSTOP), 0);
    AWAIT_CLUSTER(!text_starts_with(tries_of(trial), "running"));
    assert_int_equal(kill(frozen, SIGCONT), 0);
    assert_retried(trial);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        TRIAL_CASE(a_pod_whose_kubelet_dies_is_retried),
        cmocka_unit_test_teardown(a_pod_whose_node_falls_silent_is_retried, thaw),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
