/* The folder in which a node keeps layers between Pods. The test cluster's node sees the scratch folder. */
#include "base/files.h"
#include "tests/engines/cluster/cluster.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its one Pod needs one layer, which is empty. */
static struct ended open_cluster(const char *namespace, const char *cache)
{
    assert_string_equal(backend_name(), "kubernetes");
    const char *suite = scratch_file(
        "suite.yaml", "suite: s\ntasks: [{id: one, prompt: Go., solution: 'true', score: {answer: done}}]\n");
    return process_run(&(struct launch){ .argv = WORDS("env", test_format("PICKET_KUBE_NAMESPACE=%s", namespace),
                                                       test_format("PICKET_KUBE_NODE_CACHE=%s", scratch_path(cache)),
                                                       PICKET_PROGRAM, "run", suite, "--model=scripted/reference",
                                                       "--sandbox=kubernetes", "--dry-run"),
                                         .minutes = 5 });
}

static const char *on_shelf(const char *script)
{
    struct ended ended =
        process_run(&(struct launch){ .argv = WORDS("sh", "-ec", script), .folder = scratch_path("aged/layers-1") });
    assert_status(ended, 0);
    return ended.out;
}

TEST(a_layer_goes_only_if_it_is_old_and_no_pod_holds_it)
{
    const char *namespace = enter_fresh_namespace("privileged");
    assert_status(open_cluster(namespace, "aged"), 0);
    on_shelf("key=$(basename *.lock .lock); chmod 1777 $key/root; : >$key/root/file; chown --reference=$key/root "
             "$key/root/file\n"
             "for name in old held cut.draft; do cp -a $key $name; done; mv $key recent; rm $key.lock\n"
             "touch -d '8 days ago' old.lock held.lock cut.lock; touch -d '6 days ago' recent.lock");
    scoped(fd) int held = open(scratch_path("aged/layers-1/held.lock"), O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(held, LOCK_SH), 0);
    assert_status(open_cluster(namespace, "aged"), 0);
    assert_string_equal(on_shelf("ls -d */ | grep -Ev '^.{64}/'; ls */root/file"),
                        "held/\nrecent/\nheld/root/file\nrecent/root/file\n");
}

TEST(a_pod_holds_its_layers)
{
    enter_fresh_namespace("privileged");
    struct trial *trial = start_lingering((struct trial_order){ 0 });
    assert_contains(KUBECTL("exec", only_pod(), "--", "sh", "-c", "cat /proc/$(cat /picket/pid)/fdinfo/*"),
                    "FLOCK  ADVISORY  READ");
    release(trial);
    assert_status(finish(trial), 0);
}

TEST(a_cache_that_others_could_have_filled_is_refused)
{
    const char *namespace = enter_fresh_namespace("privileged");
    scratch_file("open/layers-1/file", "");
    scratch_file("owned/layers-1/file", "");
    assert_int_equal(chmod(scratch_path("open/layers-1"), 0777) | chmod(scratch_path("owned/layers-1"), 0700) |
                         chown(scratch_path("owned/layers-1"), 1000, 1000),
                     0);
    for (const char *const *cache = WORDS("open", "owned"); *cache; cache++) {
        const struct ended ended = open_cluster(namespace, *cache);
        assert_int_not_equal(ended.status, 0);
        assert_contains(test_format("%s%s", ended.out, ended.err), "trusted");
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(a_layer_goes_only_if_it_is_old_and_no_pod_holds_it),
        TRIAL_CASE(a_pod_holds_its_layers),
        cmocka_unit_test(a_cache_that_others_could_have_filled_is_refused),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
