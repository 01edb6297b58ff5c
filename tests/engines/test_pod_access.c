/* The least that a runner must be allowed, and the ways in which an image gets into a Pod. */
#include "tests/engines/cluster/cluster.h"
#include "tests/support/images.h"

#include <stdlib.h>

#define POD_RULE(verbs) "{apiGroups: [''], resources: [pods], verbs: [" verbs "]}"
#define EXEC_RULE "{apiGroups: [''], resources: [pods/exec], verbs: [create, get]}"

/* In a fresh namespace, as an account that has only these rules. */
static struct trial *start_with_role(const char *rules)
{
    const char *namespace = enter_fresh_namespace("privileged");
    create(test_format("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: runner}\n---\n"
                       "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: least}\n"
                       "rules: [%s]\n---\n"
                       "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: least}\n"
                       "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: least}\n"
                       "subjects: [{kind: ServiceAccount, name: runner, namespace: %s}]\n",
                       rules, namespace));
    const char *settings = scratch_file(namespace, test_read_file(getenv("KUBECONFIG")));
    KUBECTL("config", "--kubeconfig", settings, "set-credentials", "admin", "--token",
            KUBECTL("create", "token", "runner", "--output=jsonpath={.status.token}"));
    return start_trial((struct trial_order){ .variables = WORDS(test_format("KUBECONFIG=%s", settings)) });
}

TEST(the_least_role_is_enough)
{
    struct trial *trial = start_with_role(POD_RULE("create, get, list, watch, delete") ", " EXEC_RULE);
    assert_status(finish(trial), 0);
    assert_string_equal(tries_of(trial), "scored|1.0");
    assert_string_equal(KUBECTL("get", "networkpolicies", "--output=name"), "");
    AWAIT_CLUSTER(!*pods("{.metadata.name}"));
}

TEST(a_role_that_lacks_a_verb_gets_a_refusal_that_names_it)
{
    static const struct {
        const char *rules, *lacking;
    } roles[] = {
        { POD_RULE("create, get, list, watch, delete"), "pods/exec" },
        { POD_RULE("get, list, watch, delete") ", " EXEC_RULE, "create" },
        { POD_RULE("create, get, list, watch") ", " EXEC_RULE, "delete" },
    };
    struct trial *trials[COUNT_OF(roles)];
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        trials[i] = start_with_role(roles[i].rules);
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        struct ended ended = finish(trials[i]);
        assert_contains(ended.err, roles[i].lacking);
        assert_in_range(ended.status, 2, 3);
        assert_int_equal(mock_request_count(trials[i]->mock), 0);
    }
}

/* The other tests all have a cache on the node. */
TEST(an_image_is_pulled_by_the_node_or_else_streamed)
{
    const char *const *layers =
        WORDS(image_root("lower", NULL, "echo old | tee kept >gone"), image_folder("upper", "touch .wh.gone"));
    const char *image =
        publish(image_layout("image", &(struct image_recipe){ .layers = layers, .environment = WORDS("TAG=new") }));
    for (int streams = 0; streams <= 1; streams++) {
        enter_fresh_namespace("privileged");
        struct trial *trial = start_lingering((struct trial_order){
            .variables = WORDS("PICKET_KUBE_NODE_CACHE=", test_format("PICKET_KUBE_STREAM=%d", streams)),
            .task = test_format("image: '%s',", image),
            .command = "echo $(cat /kept /gone 2>/dev/null) $TAG $(id -un)",
            .options = WORDS("--pull"),
        });
        only_pod();
        check_contains(pods("{.status.containerStatuses[*].imageID}"), REGISTRY, !streams, __FILE__, __LINE__);
        assert_lacks(pods("{.spec.volumes}"), "hostPath");
        release(trial);
        assert_status(finish(trial), 0);
        assert_contains(mock_tool_result(trial->mock, 0), "old new agent");
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        TRIAL_CASE(the_least_role_is_enough),
        TRIAL_CASE(a_role_that_lacks_a_verb_gets_a_refusal_that_names_it),
        TRIAL_CASE(an_image_is_pulled_by_the_node_or_else_streamed),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
