/* What the kubernetes back end asks of a cluster, as the API server holds it. */
#include "base/json.h"
#include "tests/engines/cluster/cluster.h"

#include <string.h>

static const char *field(const char *pod, const char *path)
{
    return KUBECTL("get", "pod", pod, test_format("--output=jsonpath=%s", path));
}

static const char *runtime_class(const char *handler)
{
    const char *name = fresh_marker();
    create(test_format("apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: %s}\nhandler: %s\n", name,
                       handler));
    return name;
}

/* Neither its processes, nor its log, nor any object of its namespace. */
static void assert_no_key_in(const char *pod)
{
    const char *seen = KUBECTL("exec", pod, "--", "sh", "-c",
                               "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/mounts | tr '\\0' '\\n'");
    assert_contains(seen, "PATH=/bin");
    assert_lacks(seen, MOCK_KEY);
    assert_lacks(seen, "serviceaccount");
    const char *held = KUBECTL("get", "pods,secrets,configmaps,events,networkpolicies", "--output=json");
    assert_contains(held, pod);
    assert_lacks(held, MOCK_KEY);
    assert_lacks(KUBECTL("logs", pod), MOCK_KEY);
}

TEST(a_pod_has_requests_labels_a_deadline_and_a_runtime_class_but_no_token_or_key)
{
    enter_fresh_namespace("privileged");
    const char *class = runtime_class("runc");
    struct trial *trial = start_lingering((struct trial_order){
        .variables = WORDS(test_format("PICKET_KUBE_RUNTIME_CLASS=%s", class), "PICKET_KUBE_DEADLINE=2h",
                           "PICKET_KUBE_NODE_SELECTOR=kubernetes.io/hostname=node1",
                           "PICKET_KUBE_TOLERATIONS=trials=only:NoSchedule"),
        .task = "limits: {memory: 512MiB, cpus: 0.25},",
    });
    const char *pod = only_pod();
    assert_string_equal(field(pod, "{.spec.automountServiceAccountToken} {.spec.enableServiceLinks} "
                                   "{.spec.restartPolicy} {.spec.activeDeadlineSeconds} {.spec.runtimeClassName} "
                                   "{.spec.nodeSelector.kubernetes\\.io/hostname} {.spec.tolerations[0].key} "
                                   "{.spec.containers[*].securityContext.privileged} "
                                   "[{.spec.hostNetwork}{.spec.hostPID}{.spec.hostIPC}{.spec.volumes[*].projected}]"),
                        test_format("false false Never 7200 %s node1 trials false []", class));

    char *rest;
    const long mebibytes =
        strtol(field(pod, "{.spec.containers[0].resources['requests.memory', 'requests.cpu']}"), &rest, 10);
    assert_in_range(strncmp(rest, "Mi ", 3) == 0 ? mebibytes : mebibytes >> 20, 512, 1024);
    assert_string_equal(strchr(rest, ' '), " 250m");

    const char *labelled = KUBECTL("get", "pods", "--output=jsonpath={.items[*].metadata.name}",
                                   "--selector=picket.run,picket.owner,app.kubernetes.io/managed-by=picket");
    assert_string_equal(labelled, pod);
    assert_contains(mock_request_head(trial->mock, 0), MOCK_KEY); /* so the runner does have one */
    assert_no_key_in(pod);

    release(trial);
    assert_status(finish(trial), 0);
    assert_string_equal(tries_of(trial), "scored|1.0");
    AWAIT_CLUSTER(!*pods("{.metadata.name}"));
}

static const char *interfaces_of(pid_t pid)
{
    const char *script = test_format("tail -n +3 /proc/%d/net/dev | cut -d: -f1 | xargs", pid);
    return process_run(&(struct launch){ .argv = WORDS("sh", "-c", script) }).out;
}

static const char *routes_of(pid_t pid)
{
    return strchr(test_read_file(test_format("/proc/%d/net/route", pid)), '\n') + 1;
}

TEST(the_network_is_closed_though_the_cluster_enforces_no_policy)
{
    enter_fresh_namespace("privileged");
    struct trial *trial =
        start_lingering((struct trial_order){ .task = "user: root,", .command = ": </dev/tcp/127.0.0.1/8080" });
    const char *pod = only_pod();
    assert_string_equal(KUBECTL("get", "networkpolicies", "--output=jsonpath={.items[*].spec.policyTypes}"),
                        "[\"Ingress\",\"Egress\"]");

    /* The Pod itself is on the cluster's network, and a listener in it answers. */
    const char *in_pod = KUBECTL("exec", pod, "--", "sh", "-c",
                                 "httpd -p 8080 -h /bin; cat /proc/net/route; wget -qO- 127.0.0.1:8080/sh | head -c 4");
    assert_contains(in_pod, "eth0");
    assert_contains(in_pod, "ELF");
    const char *address = test_format("%s:8080/sh", field(pod, "{.status.podIP}"));
    assert_status(process_run(&(struct launch){ .argv = WORDS("curl", "--fail", "--head", address) }), 0);

    const pid_t workload = find_marked(trial->marker);
    assert_string_equal(interfaces_of(workload), "lo\n");
    assert_lacks(routes_of(workload), "eth");
    release(trial);
    assert_status(finish(trial), 0);
    assert_contains(mock_tool_result(trial->mock, 0), "Connection refused");
}

static void assert_refused(struct trial *trial, const char *reason)
{
    struct ended ended = finish(trial);
    assert_contains(ended.err, reason);
    assert_in_range(ended.status, 2, 3);
    assert_int_equal(mock_request_count(trial->mock), 0);
    AWAIT_CLUSTER(!*pods("{.metadata.name}"));
}

/* A Pod of this handler cannot call its own listener, so that a sandbox's failure to would show nothing. */
TEST(no_agent_runs_where_the_proof_fails)
{
    enter_fresh_namespace("privileged");
    const char *variable = test_format("PICKET_KUBE_RUNTIME_CLASS=%s", runtime_class("one-port"));
    assert_refused(start_trial((struct trial_order){ .variables = WORDS(variable) }), "cut off");
}

TEST(a_namespace_with_pod_security_gets_a_refusal_that_says_so)
{
    for (const char *const *standard = WORDS("baseline", "restricted"); *standard; standard++) {
        enter_fresh_namespace(*standard);
        assert_refused(start_trial((struct trial_order){ 0 }), "pod-security.kubernetes.io/enforce");
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        TRIAL_CASE(a_pod_has_requests_labels_a_deadline_and_a_runtime_class_but_no_token_or_key),
        TRIAL_CASE(the_network_is_closed_though_the_cluster_enforces_no_policy),
        TRIAL_CASE(no_agent_runs_where_the_proof_fails),
        TRIAL_CASE(a_namespace_with_pod_security_gets_a_refusal_that_says_so),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
