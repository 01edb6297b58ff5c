/* The runner's side of the kubernetes back end, on what a test cluster seldom shows. */
#include "base/files.h"
#include "sandboxes/backends/container/owner.h"
#include "sandboxes/backends/kubernetes/cluster.h"
#include "sandboxes/backends/kubernetes/websocket.h"
#include "tests/support/program.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* With ' in place of ". */
static json_t *parsed(const char *text)
{
    char *copy = test_format("%s", text);
    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    json_t *value = NULL;
    struct error err;
    assert_ok(json_parse(span_of(copy), &value, &err));
    return value;
}

#define PUT(buffer, bytes) buffer_append(buffer, bytes, sizeof(bytes) - 1)

TEST(frames_are_read_however_they_are_cut)
{
    scoped(buffer) struct buffer frames = { 0 };
    PUT(&frames, "\x82\x01\x01"
                 "\x02\x03\x01on"
                 "\x89\x02hi"
                 "\x80\x02\x02!"
                 "\x82\x04\x02why"
                 "\x82\x7f\0\0\0\0\0\x01\0\x01\x01");
    buffer_puts(&frames, repeated('x', 1 << 16));
    PUT(&frames, "\x82\x7e\x20\x01\x03");
    buffer_puts(&frames, repeated('s', 0x2000));
    PUT(&frames, "\x88\x00\x82\x02\x01z");
    for (size_t step = 1; step < frames.length; step *= 7) {
        scoped(unframer) struct unframer unframer = { 0 };
        for (size_t at = 0; at < frames.length; at += step)
            unframer_take(&unframer,
                          (struct span){ frames.data + at, at + step < frames.length ? step : frames.length - at });
        assert_string_equal(unframer.output.data, test_format("on\x02!%s", repeated('x', 1 << 16)));
        assert_string_equal(unframer.errors.data, "why");
        assert_int_equal(unframer.status.length, EXEC_WORDS_LIMIT);
        assert_memory_equal(unframer.answers.data, "\x8a\x82\0\0\0\0hi", 9);
        assert_true(unframer.is_closed);
    }
}

static int read_with(const char *name, const char *value, struct kube_settings *out, struct error *err)
{
    setenv(name, value, true);
    const int status = kube_settings_read(out, err);
    unsetenv(name);
    return status;
}

TEST(a_bad_setting_is_named)
{
    static const char *const bad[][2] = {
        { "NAMESPACE", "a/../b" }, { "NODE_SELECTOR", "a=b,c" }, { "TOLERATIONS", "a:Never" },
        { "PATIENCE", "10" },      { "DEADLINE", "1ms" },        { "CPU_REQUEST", "100m" },
        { "NODE_CACHE", "cache" }, { "STREAM", "yes" },          { "MEMORY_REQUEST", "0MiB" },
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct error err;
        scoped(kube_settings) struct kube_settings settings = { 0 };
        const char *name = test_format(KUBE_VARIABLE("%s"), bad[i][0]);
        assert_int_equal(read_with(name, bad[i][1], &settings, &err), -EINVAL);
        assert_contains(err.text, name);
    }
}

TEST(a_kept_setting_gives_way_to_one_that_is_set)
{
    setenv(KUBE_VARIABLE("CONTEXT"), "now", true);
    scoped(json) json_t *old =
        parsed("{'PICKET_KUBE_CONTEXT': 'then', 'PICKET_KUBE_PULL_SECRET': 's', 'UNRELATED': 'x'}");
    kube_settings_restore(old);
    scoped(json) json_t *kept = kube_settings_keep();
    assert_string_equal(json_get_string(kept, KUBE_VARIABLE("CONTEXT")), "now");
    assert_string_equal(json_get_string(kept, KUBE_VARIABLE("PULL_SECRET")), "s");
    assert_null(getenv("UNRELATED"));
}

TEST(a_pod_asks_for_no_more_than_it_needs)
{
    struct error err;
    struct cluster cluster = { .run = "r", .owner = (char[]){ "o" } };
    unsetenv(KUBE_VARIABLE("NODE_CACHE"));
    assert_ok(read_with(KUBE_VARIABLE("TOLERATIONS"), "a=b:NoExecute,c", &cluster.settings, &err));
    scoped(json) json_t *pod = pod_manifest(&cluster, "p", &(struct pod_shape){ .pulled = "registry.test/a@sha256:0" });
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, pod);
    assert_lacks(text.data, "host");
    assert_lacks(text.data, "\"privileged\":true");
    assert_true(json_is_false(json_at(pod, "spec.automountServiceAccountToken")));
    scoped(json) json_t *tolerations = parsed("[{'key': 'a', 'operator': 'Equal', 'value': 'b', 'effect': 'NoExecute'},"
                                              " {'key': 'c', 'operator': 'Exists'}]");
    assert_true(json_equal(json_at(pod, "spec.tolerations"), tolerations));
    const json_t *carrier = json_find(json_at(pod, "spec.containers"), "name", CARRIER_CONTAINER);
    scoped(json) json_t *rights = parsed("{'drop': ['ALL'], 'add': ['SYS_ADMIN', 'SETUID', 'SETGID']}");
    assert_true(json_equal(json_at(carrier, "securityContext.capabilities"), rights));
    const json_t *untrusted = json_array_get(json_at(pod, "spec.containers"), 0);
    scoped(json) json_t *capabilities = parsed("{'drop': ['ALL'], 'add': ['DAC_OVERRIDE']}");
    assert_true(json_equal(json_at(untrusted, "securityContext.capabilities"), capabilities));
    assert_true(json_get_flag(json_array_get(json_at(untrusted, "volumeMounts"), 0), "readOnly"));
    kube_settings_drop(&cluster.settings);
}

#define CONTAINER(name, state) "'containerStatuses': [{'name': '" name "', 'state': {" state "}}]"
#define WAITING(name, reason, message) CONTAINER(name, "'waiting': {'reason': '" reason "', 'message': '" message "'}")

TEST(a_pods_state_is_a_start_a_wait_or_a_failure)
{
    static const struct {
        const char *status;
        int verdict;
        const char *words;
    } cases[] = {
        { CONTAINER("carrier", "'running': {}"), 1, "" },
        { "'conditions': [{'type': 'PodScheduled', 'status': 'False', 'message': 'too \\u001b[1mbig'}]", 0,
          "no node has room" },
        { WAITING("carrier", "ErrImagePull", "pull QPS exceeded"), 0, "QPS" },
        { WAITING("carrier", "ErrImagePull", "not found"), -EIO, "PICKET_KUBE_IMAGE" },
        { WAITING("image", "ErrImagePull", "denied"), -ENOMEDIUM, "denied" },
        { "'phase': 'Failed', 'reason': 'Evicted', " CONTAINER("image", "'terminated': {'exitCode': 137}"), -EIO,
          "Evicted" },
        { "'conditions': [{'type': 'DisruptionTarget', 'status': 'True', 'reason': "
          "'PreemptionByScheduler'}], " CONTAINER("image", "'terminated': {'exitCode': 137}"),
          -EIO, "evicted (Preemption" },
        { "'conditions': [{'type': 'Ready', 'status': 'False'}, {'type': 'ContainersReady', 'status': "
          "'True'}], " CONTAINER("carrier", "'running': {}"),
          -EIO, "node is not ready" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = { 0 };
        scoped(json) json_t *pod = parsed(test_format("{'status': {%s}}", cases[i].status));
        assert_int_equal(pod_judge(pod, CARRIER_CONTAINER, &err), cases[i].verdict);
        assert_contains(err.text, cases[i].words);
        assert_lacks(err.text, "\033");
    }
}

TEST(a_readiness_gate_is_no_lost_node)
{
    struct error err;
    scoped(json) json_t *pod =
        parsed("{'spec': {'readinessGates': [{}]}, 'status': {'conditions': [{'type': 'Ready', 'status': 'False'},"
               " {'type': 'ContainersReady', 'status': 'True'}], " CONTAINER("carrier", "'running': {}") "}}");
    assert_int_equal(pod_judge(pod, CARRIER_CONTAINER, &err), 1);
}

#define LIMITS(limits) "'containers': [{'name': 'sidecar'}, {'name': 'carrier', 'resources': {'limits': {" limits "}}}]"
#define READER(image, mounts) "'containers': [{'name': 'image', 'image': '" image "', 'volumeMounts': [" mounts "]}]"

TEST(a_pod_that_the_cluster_has_weakened_is_not_used)
{
    static const struct {
        const char *changes;
        int status;
        const char *words;
    } cases[] = {
        { "", 0, "" },
        { "'hostPID': true", -EIO, "hostPID" },
        { "'shareProcessNamespace': true", -EIO, "shareProcessNamespace" },
        { "'runtimeClassName': null", -EIO, "RuntimeClass kata" },
        { LIMITS("'cpu': '1099m'"), -EIO, "cpu limit was lowered to 1099m" },
        { LIMITS("'cpu': '1100m', 'memory': '1G'"), -EIO, "memory limit was lowered to 1G" },
        { LIMITS("'cpu': '2', 'memory': '1Gi'"), -ENOMEDIUM, "image became" },
        { READER("mirror.test/a@sha256:0", "{'name': 'picket'}"), 0, "" },
        { READER("registry.test/a@sha256:1", ""), -ENOMEDIUM, "sha256:1" },
        { READER("registry.test/a@sha256:0", "{'name': 'picket'}, {'name': 't', 'mountPath': '/token'}"), -ENOMEDIUM,
          "mount at /token" },
    };
    const struct cluster cluster = { .settings = { .image = "i", .runtime_class = "kata" }, .owner = (char[]){ "o" } };
    const struct pod_shape shape = { .memory_limit = 1 << 30, .cpu_limit = 1100, .pulled = "registry.test/a@sha256:0" };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = { 0 };
        scoped(json) json_t *pod = pod_manifest(&cluster, "p", &shape);
        json_object_update_new(json_object_get(pod, "spec"), parsed(test_format("{%s}", cases[i].changes)));
        assert_int_equal(pod_check_admitted(pod, &cluster.settings, &shape, &err), cases[i].status);
        assert_contains(err.text, cases[i].words);
    }
}

TEST(a_sidecar_does_not_keep_a_pod_from_the_sweep)
{
    scoped(json) json_t *pod = parsed("{'metadata': {'annotations': {'" OWNER_LABEL "': 'elsewhere'}}, 'status': "
                                      "{'phase': 'Running', " CONTAINER("carrier", "'terminated': {}") "}}");
    assert_true(pod_is_abandoned(pod, 0));
}

static bool is_abandoned(const char *owner, const char *phase, int64_t age_s)
{
    scoped(json) json_t *pod = parsed(test_format(
        "{'metadata': {'creationTimestamp': '1970-01-01T00:00:00Z', 'annotations': {'" OWNER_LABEL "': '%s'}},"
        " 'spec': {'activeDeadlineSeconds': 5000}, 'status': {'phase': '%s'}}",
        owner, phase));
    return pod_is_abandoned(pod, age_s);
}

TEST(a_live_runners_pods_are_never_abandoned)
{
    scoped(heap) char *own = owner_name();
    assert_false(is_abandoned(own, "Failed", 9000) || is_abandoned(own, "Pending", 9000));
    assert_true(is_abandoned(test_format("%s1", own), "Running", 0));
    assert_false(is_abandoned("elsewhere", "Running", 9000) || is_abandoned("elsewhere", "Pending", 4000));
    assert_true(is_abandoned("elsewhere", "Pending", 9000) && is_abandoned("elsewhere", "Succeeded", 0));
}

#define ZERO "\xff" /* stands for that byte in a body */

struct script {
    int listener;
    const char *const *replies; /* a status line's end with any headers, and a body, in turn */
    size_t served;
};

static void *serve(void *argument)
{
    struct script *script = argument;
    for (const char *const *reply = script->replies; *reply; reply += 2) {
        scoped(fd) int client = accept(script->listener, NULL, NULL);
        if (client < 0)
            break;
        script->served++;
        dprintf(client, "HTTP/1.1 %s\r\nContent-Length: %zu\r\n\r\n", reply[0], strlen(reply[1]));
        for (const char *byte = reply[1]; *byte; byte++)
            send(client, *byte == *ZERO ? "" : byte, 1, MSG_NOSIGNAL);
        for (char unwanted[4096]; read(client, unwanted, sizeof unwanted) > 0;)
            continue;
    }
    return NULL;
}

/* Returns the status of the deed, which must take all the replies. */
static int act_against(int (*deed)(struct cluster *cluster, struct error *err), const char *const *replies,
                       int64_t patience_ms, struct error *err)
{
    struct cluster cluster = { .settings = { .image = "i", .patience_ms = patience_ms, .deadline_ms = INT32_MAX },
                               .proxy = { .namespace = (char[]){ "n" }, .socket = scratch_path("api") },
                               .owner = (char[]){ "o" },
                               .lock = PTHREAD_MUTEX_INITIALIZER };
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", cluster.proxy.socket);
    scoped(fd) int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    struct script script = { listener, replies, 0 };
    pthread_t server;
    unlink(address.sun_path);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 1) | pthread_create(&server, NULL, serve, &script), 0);
    const int status = deed(&cluster, err);
    shutdown(listener, SHUT_RDWR);
    pthread_join(server, NULL);
    free(cluster.pods);
    assert_null(replies[2 * script.served]);
    return status;
}

static int create(struct cluster *cluster, struct error *err)
{
    static struct pod pod;
    return pod_create(cluster, &(struct pod_shape){ 0 }, &pod, err);
}

static int create_against(const char *const *replies, int64_t patience_ms, struct error *err)
{
    return act_against(create, replies, patience_ms, err);
}

#define QUOTA "403 Forbidden", "{\"message\": \"pods is forbidden: exceeded quota: q\"}"

TEST(throttling_and_a_full_quota_are_waited_out)
{
    struct error err;
    assert_ok(create_against((const char *[]){ "429 Too Many\r\nRetry-After: 0", "slow down", QUOTA, "503 Unavailable",
                                               "", "409 Conflict", "{\"reason\": \"AlreadyExists\"}", NULL },
                             INT32_MAX, &err));
    assert_int_equal(create_against((const char *[]){ QUOTA, NULL }, 0, &err), -ETIMEDOUT);
    assert_contains(err.text, "exceeded quota: q");
    assert_int_equal(create_against((const char *[]){ "429 Too Many\r\nRetry-After: 9000", "", NULL }, 8000000, &err),
                     -EAGAIN);
    assert_int_equal(
        create_against((const char *[]){ "403 Forbidden", "{\"message\": \"violates PodSecurity\"}", NULL }, INT32_MAX,
                       &err),
        -EPERM);
}

#define NO_LOGIN "401 Unauthorized", "{\"message\": \"Unauthorized\"}"

TEST(a_token_that_has_expired_gets_time_to_be_renewed)
{
    struct error err;
    assert_ok(create_against((const char *[]){ NO_LOGIN, "201 Created", "{}", NULL }, INT32_MAX, &err));
    assert_int_equal(create_against((const char *[]){ NO_LOGIN, NO_LOGIN, NO_LOGIN, NULL }, INT32_MAX, &err),
                     -EKEYEXPIRED);
}

static int run_true(struct cluster *cluster, struct error *err)
{
    struct pod pod = { .cluster = cluster, .name = "p" };
    scoped(exec) struct exec *exec = NULL;
    const int status = pod_exec(&pod, CARRIER_CONTAINER, WORDS("true"), &exec, err);
    json_decref(pod.state);
    return status;
}

#define NO_WAY "500 Fault", "{\"message\": \"error dialing backend\"}\n"

TEST(exec_waits_for_a_new_node_but_not_for_a_pod_that_has_ended)
{
    struct error err;
    assert_ok(act_against(run_true, WORDS(NO_WAY, "200 OK", "{}", "101 Switching", ""), INT32_MAX, &err));
    assert_int_equal(
        act_against(run_true, WORDS(NO_WAY, "200 OK", "{\"status\": {\"phase\": \"Failed\"}}"), INT32_MAX, &err),
        -EAGAIN);
    assert_contains(err.text, "error dialing backend");
}

static int listen_to_silence(struct cluster *cluster, struct error *err)
{
    scoped(exec) struct exec *exec = NULL;
    scoped(buffer) struct buffer words = { 0 };
    if (exec_open(&cluster->proxy, &(struct exec_target){ "p", "c", WORDS("true"), .silence_ms = 1 }, &exec, err) < 0)
        return error_status(err);
    const int status = exec_receive(exec, &(char){ 0 }, 1, err);
    exec_last_words(exec, &words);
    return error_set(err, -status, "%s", buffer_text(&words));
}

TEST(a_stream_whose_pulse_stops_is_ended)
{
    struct error err;
    assert_int_equal(act_against(listen_to_silence, WORDS("101 Switching", "\x82\x02\x02" ZERO), 0, &err), -EPIPE);
    assert_contains(err.text, "nothing came from its node");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_are_read_however_they_are_cut),
        cmocka_unit_test(a_bad_setting_is_named),
        cmocka_unit_test(a_kept_setting_gives_way_to_one_that_is_set),
        cmocka_unit_test(a_pod_asks_for_no_more_than_it_needs),
        cmocka_unit_test(a_pods_state_is_a_start_a_wait_or_a_failure),
        cmocka_unit_test(a_live_runners_pods_are_never_abandoned),
        cmocka_unit_test(throttling_and_a_full_quota_are_waited_out),
        cmocka_unit_test(a_readiness_gate_is_no_lost_node),
        cmocka_unit_test(a_pod_that_the_cluster_has_weakened_is_not_used),
        cmocka_unit_test(a_sidecar_does_not_keep_a_pod_from_the_sweep),
        cmocka_unit_test(a_token_that_has_expired_gets_time_to_be_renewed),
        cmocka_unit_test(exec_waits_for_a_new_node_but_not_for_a_pod_that_has_ended),
        cmocka_unit_test(a_stream_whose_pulse_stops_is_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
