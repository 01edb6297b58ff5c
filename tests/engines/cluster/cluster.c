#include "tests/engines/cluster/cluster.h"

#include "base/clock.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { POLL_MS = 400, MOST_POLLS = 500, MOST_WORDS = 48 };

static const char *current_namespace;
static struct trial trials[8];
static size_t trial_count;

void await_cluster(int *polls, const char *condition, const char *file, int line)
{
    if (++*polls > MOST_POLLS)
        fail_at(file, line, "never true: %s", condition);
    clock_sleep_ms(POLL_MS);
}

static void append(const char **argv, const char *const *words)
{
    size_t count = 0;
    while (argv[count])
        count++;
    for (; words && *words; words++) {
        assert_true(count + 1 < MOST_WORDS);
        argv[count++] = *words;
    }
}

const char *kubectl(const char *const *words)
{
    assert_string_equal(backend_name(), "kubernetes"); /* which also refuses any cluster but the tests' own */
    const char *argv[MOST_WORDS] = { "kubectl" };
    append(argv, current_namespace ? WORDS("--namespace", current_namespace) : NULL);
    append(argv, words);
    struct ended ended = process_run(&(struct launch){ .argv = argv, .minutes = 5 });
    assert_status(ended, 0);
    return ended.out;
}

void create(const char *manifest)
{
    KUBECTL("create", "--validate=false", "--filename", scratch_file("manifest.yaml", manifest));
}

void enter_namespace(const char *name)
{
    current_namespace = name;
}

const char *enter_fresh_namespace(const char *standard)
{
    enter_namespace(fresh_marker());
    create(test_format("apiVersion: v1\n"
                       "kind: Namespace\n"
                       "metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: %s}}\n",
                       current_namespace, standard));
    return current_namespace;
}

const char *pods(const char *template)
{
    return KUBECTL("get", "pods", test_format("--output=jsonpath={range .items[*]}%s{\"\\n\"}{end}", template));
}

static bool is_one_line(const char *text)
{
    return *text && !strchr(text, '\n')[1];
}

const char *only_pod(void)
{
    const char *names;
    AWAIT_CLUSTER(is_one_line(names = pods("{.metadata.name}")));
    return test_format("%.*s", (int)strlen(names) - 1, names);
}

const char *publish(const char *layout)
{
    static const char script[] =
        "set -euo pipefail; send() { curl --silent --show-error --fail --output /dev/null \"$@\"; }\n"
        "manifest=$(grep -o '[0-9a-f]\\{64\\}' index.json); cd blobs/sha256\n"
        "for blob in *; do\n"
        "  place=$(send --request POST --write-out '%header{location}' $0/blobs/uploads/)\n"
        "  send --upload-file $blob \"$place&digest=sha256:$blob\"\n"
        "done\n"
        "send --upload-file $manifest --header 'Content-Type: application/vnd.oci.image.manifest.v1+json' "
        "$0/manifests/1";
    assert_string_equal(backend_name(), "kubernetes");
    const char *name = fresh_marker(), *url = test_format("http://" REGISTRY "/v2/%s", name);
    assert_status(process_run(&(struct launch){ .argv = WORDS("bash", "-c", script, url), .folder = layout }), 0);
    return test_format(REGISTRY "/%s:1", name);
}

static void choose_step(void *context, const struct mock_view *request, struct mock_step *out)
{
    struct trial *trial = context;
    if (request->turns > 0)
        *out = (struct mock_step)MOCK_SUBMIT("done");
    else
        *out = (struct mock_step)MOCK_BASH(trial->is_hurried ? trial->command : trial->lingering_command);
}

static struct trial *launch_trial(struct trial_order order, bool is_hurried)
{
    assert_true(trial_count < COUNT_OF(trials));
    struct trial *trial = &trials[trial_count++];
    *trial = (struct trial){ .marker = fresh_marker(), .is_hurried = is_hurried };
    trial->command = order.command ? order.command : "true";
    trial->lingering_command = test_format("(exec -a %s sleep 600); %s", trial->marker, trial->command);
    trial->store = scratch_path(test_format("%s.db", trial->marker));
    trial->mock = mock_start_choosing(choose_step, trial);
    const char *suite = scratch_file(test_format("%s/suite.yaml", trial->marker),
                                     test_format("suite: pods\ndefaults: {limits: {command_time: 10m}}\ntasks:\n  - "
                                                 "{id: one, prompt: Go., %s score: {answer: done}}\n",
                                                 order.task ? order.task : ""));

    const char *argv[MOST_WORDS] = { "env", MOCK_ENVIRONMENT,
                                     test_format("PICKET_KUBE_NAMESPACE=%s", current_namespace) };
    append(argv, order.variables);
    append(argv, WORDS(PICKET_PROGRAM, "run", suite, "--sandbox=kubernetes", "--model=anthropic/any", "--base-url",
                       mock_url(trial->mock), "--db", trial->store));
    append(argv, order.options);
    trial->picket = process_start(&(struct launch){ .argv = argv, .minutes = 5 });
    return trial;
}

struct trial *start_trial(struct trial_order order)
{
    return launch_trial(order, true);
}

static bool has_ended(const struct trial *trial)
{
    return strstr(test_read_file(test_format("/proc/%d/stat", trial->picket.pid)), ") Z ") != NULL;
}

struct trial *start_lingering(struct trial_order order)
{
    struct trial *trial = launch_trial(order, false);
    AWAIT_CLUSTER(find_marked(trial->marker) || has_ended(trial));
    if (has_ended(trial))
        FAIL("the run ended early:\n%s", finish(trial).err);
    trial->is_hurried = true;
    return trial;
}

void release(struct trial *trial)
{
    pid_t lingering = find_marked(trial->marker);
    assert_true(lingering > 0 && kill(lingering, SIGTERM) == 0);
}

struct ended finish(struct trial *trial)
{
    struct process picket = trial->picket;
    trial->picket.pid = 0;
    return process_wait(&picket);
}

const char *tries_of(const struct trial *trial)
{
    return test_query(trial->store, "SELECT status, score FROM tries ORDER BY try");
}

const char *assert_retried(struct trial *trial)
{
    assert_status(finish(trial), 0);
    assert_string_equal(tries_of(trial), "error|NULL\nscored|1.0");
    assert_int_equal(mock_request_count(trial->mock), 3);
    AWAIT_CLUSTER(!*pods("{.metadata.name}") && !find_marked(trial->marker));
    return test_query(trial->store, "SELECT error FROM tries WHERE try = 1");
}

pid_t first_pid(const char *const *search)
{
    struct ended found = process_run(&(struct launch){ .argv = search });
    assert_status(found, 0);
    return (pid_t)strtol(found.out, NULL, 10);
}

int end_trials(void **state)
{
    (void)state;
    while (trial_count > 0) {
        struct trial *trial = &trials[--trial_count];
        if (trial->picket.pid > 0 && kill(-trial->picket.pid, SIGKILL) == 0)
            finish(trial);
        mock_stop(trial->mock);
    }
    return 0;
}
