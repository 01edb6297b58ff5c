/* The example's manifests on a real cluster, with only the images and the model changed. */
#include "tests/engines/cluster/cluster.h"
#include "tests/support/images.h"

#include <signal.h>
#include <stdlib.h>

/* Of its four trials, which go to a shard each, one lingers for as long as the test lets it. */
static const char *suite_with(const char *marker)
{
    return test_format("suite: sums\n"
                       "defaults: {image: ./root.tar, limits: {command_time: 10m}}\n"
                       "tasks:\n"
                       "  - {id: a, prompt: Say 1., solution: echo 1, score: {answer: '1'}}\n"
                       "  - {id: b, prompt: Say 2., solution: echo 2, score: {answer: '2'}}\n"
                       "  - {id: c, prompt: Say 3., solution: echo 0, score: {answer: '3'}}\n"
                       "  - {id: d, prompt: Say 4., solution: '{ (exec -a %s sleep 600); } 2>&-; echo 4',\n"
                       "     score: {answer: '4'}}\n",
                       marker);
}

/* What the example's Dockerfile gives, without a package manager. */
static const char *runner_image(const char *marker)
{
    const char *filling = test_format("mkdir suite; cp %s %s suite", scratch_file("suite.yaml", suite_with(marker)),
                                      image_tarball("root.tar", image_root("task", NULL, NULL)));
    const char *const *programs = WORDS(PICKET_PROGRAM, EXAMPLE("merge.sh"), "kubectl", "rmdir");
    const struct image_recipe recipe = { .layers = WORDS(image_root("runner", programs, filling)),
                                         .environment = WORDS("PATH=/usr/bin") };
    return publish(image_layout("layout", &recipe));
}

static void apply_job(const char *image)
{
    const char *edits = test_format("s,registry.example.test/picket-runner:1,%s,; s,busybox:1.37,%s,;"
                                    "s,anthropic/NAME,scripted/reference,",
                                    image, getenv("PICKET_KUBE_IMAGE"));
    struct ended edited = process_run(&(struct launch){ .argv = WORDS("sed", edits, EXAMPLE("job.yaml")) });
    assert_status(edited, 0);
    KUBECTL("apply", "--validate=strict", "--warnings-as-errors", "--filename", scratch_file("job.yaml", edited.out));
}

static pid_t await_lingering(const char *marker, pid_t other_than)
{
    pid_t found;
    AWAIT_CLUSTER((found = find_marked(marker)) && found != other_than);
    return found;
}

TEST(the_job_runs_its_shards_resumes_one_that_is_lost_and_merges_them)
{
    const char *marker = fresh_marker(), *stores = scratch_path("stores");
    const char *image = runner_image(marker);
    KUBECTL("apply", "--validate=strict", "--warnings-as-errors", "--filename", EXAMPLE("access.yaml"));
    KUBECTL("create", "secret", "generic", "model-keys", "--namespace=picket", "--from-env-file",
            scratch_file("keys.env", "ANTHROPIC_API_KEY=" MOCK_KEY "\n"));
    create(test_format("apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: stores}\n"
                       "spec: {accessModes: [ReadWriteMany], capacity: {storage: 50Gi},\n"
                       "       hostPath: {path: %s, type: DirectoryOrCreate}}\n",
                       stores));
    apply_job(image);

    const pid_t first_try = await_lingering(marker, 0);
    enter_namespace("picket");
    AWAIT_CLUSTER(text_equal(KUBECTL("get", "job/shards", "--output=jsonpath={.status.succeeded}"), "3"));
    const char *runner = KUBECTL("get", "pods", "--selector=job-name=shards", "--field-selector=status.phase=Running",
                                 "--output=jsonpath={.items[0].metadata.name}");
    assert_contains(KUBECTL("exec", runner, "--", "env"), MOCK_KEY);
    enter_namespace("picket-trials");
    assert_lacks(KUBECTL("get", "pods,secrets", "--output=json"), MOCK_KEY);

    enter_namespace("picket");
    KUBECTL("delete", "pod", runner, "--wait=false");
    assert_int_equal(kill(await_lingering(marker, first_try), SIGTERM), 0);
    KUBECTL("wait", "job/merge", "--for=condition=Complete", "--timeout=3m");
    assert_contains(KUBECTL("logs", "job/merge"), "3 of 4");
    assert_contains(test_read_file(test_format("%s/first/report/index.html", stores)), "scripted/reference");
    assert_string_equal(test_query(test_format("%s/first/merged.db", stores),
                                   "SELECT task, sandbox, tries, passed FROM trials ORDER BY task"),
                        "a|kubernetes|1|1\nb|kubernetes|1|1\nc|kubernetes|1|0\nd|kubernetes|2|1");
    enter_namespace("picket-trials");
    AWAIT_CLUSTER(!*pods("{.metadata.name}"));
}

/* The example's names are fixed, so this makes room for another run of the test. */
static int remove_example(void **state)
{
    (void)state;
    enter_namespace(NULL);
    KUBECTL("delete", "namespace/picket", "namespace/picket-trials", "persistentvolume/stores", "--ignore-not-found",
            "--wait=false");
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_job_runs_its_shards_resumes_one_that_is_lost_and_merges_them, remove_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
