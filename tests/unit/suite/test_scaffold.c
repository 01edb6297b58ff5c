/* An agent's file. */
#include "harness/suite/scaffold.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <unistd.h>

#define LEAST "name: a\ncommand: run\n"

static const struct suite_options options = { .variables = (const char *const[]){ "GIVEN", "EMPTY", "UNSET" },
                                              .variable_count = 3 };

static struct scaffold *load_path(const char *path)
{
    struct scaffold *scaffold = NULL;
    scoped(buffer) struct buffer faults = { 0 };
    if (scaffold_load(path, &options, &scaffold, &faults) < 0)
        FAIL("%s", buffer_text(&faults));
    return scaffold;
}

static const char *meaning_of(const char *text)
{
    scoped(scaffold) struct scaffold *scaffold = load_path(scratch_file("agents/a.yaml", text));
    return test_format("%s", scaffold->json);
}

static const char *faults_of_path(const char *path)
{
    struct scaffold *scaffold = NULL;
    scoped(buffer) struct buffer faults = { 0 };
    assert_int_equal(scaffold_load(path, &options, &scaffold, &faults), -EINVAL);
    return test_format("%s", buffer_text(&faults));
}

TEST(every_key_is_read)
{
    scratch_file("agents/kit/run", "");
    scoped(scaffold) struct scaffold *scaffold =
        load_path(scratch_file("agents/a.yaml", LEAST "layer: ./kit\nenv: {B: 2, A: x y}\nanswer: output\n"
                                                      "own_hosts: [Updates.TEST, '*.cdn.test']\nx-note: [1]\n"));
    assert_string_equal(scaffold->name, "a");
    assert_string_equal(scaffold->command, "run");
    assert_contains(scaffold->layer.path, "/agents/kit");
    assert_int_equal(scaffold->env.count, 2);
    assert_string_equal(scaffold->env.items[0], "A=x y");
    assert_int_equal(scaffold->answer, ANSWER_OUTPUT);
    assert_int_equal(scaffold->own_host_count, 2);
    assert_string_equal(scaffold->own_hosts[0], "updates.test");

    scoped(scaffold) struct scaffold *installed = load_path(scratch_file("agents/a.yaml", LEAST "install: make"));
    assert_string_equal(installed->install.run, "make");
    assert_int_equal(installed->install.timeout_ms, 30 * 60 * 1000);
    assert_int_equal(installed->answer, ANSWER_LAST_REPLY);
}

TEST(the_operators_variables_enter_only_by_grant_and_are_not_recorded)
{
    scoped(scaffold) struct scaffold *scaffold = load_path(
        scratch_file("agents/a.yaml", LEAST "env:\n  A: <${GIVEN}>\n  B: ${HIDDEN:-b}\n  C: ${EMPTY:-c}${EMPTY}\n"
                                            "  D: $GIVEN $${GIVEN}\ninstall: {run: x, env: {E: '${GIVEN}'}}"));
    static const char *const wanted[] = { "A=<secret-${HIDDEN}>", "B=b", "C=c", "D=$GIVEN ${GIVEN}" };
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_string_equal(scaffold->env.items[i], wanted[i]);
    assert_string_equal(scaffold->install.env.items[0], "E=secret-${HIDDEN}");
    assert_lacks(scaffold->json, "secret");
}

TEST(its_record_follows_meaning_and_not_spelling)
{
    const char *plain = meaning_of(LEAST "env: {A: 1, B: 2}\ninstall: make");
    assert_string_equal(plain, meaning_of("\uFEFFinstall: {run: make, timeout: 1h}\r\nenv: {B: '2', A: 1}\r\n"
                                          "description: New.\r\nanswer: last_reply\r\n" LEAST));
    static const char *const others[] = {
        "env: {A: 1}\ninstall: make",
        "env: {A: 1, B: 2}\ninstall: make all",
        "env: {A: 1, B: 2}\ninstall: {run: make, env: {A: 1}}",
        "env: {A: 1, B: 2}\ninstall: make\nanswer: file",
        "env: {A: 1, B: 2}\ninstall: make\nown_hosts: [a.test]",
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_string_not_equal(plain, meaning_of(test_format(LEAST "%s", others[i])));
}

TEST(a_fault_names_its_place_and_cause)
{
    static const char *const cases[][2] = {
        { "name: a", "a.yaml:1:1: an agent needs 'command'" },
        { "- a", "a.yaml:1:1: top level: expected an agent" },
        { "name: builtin\ncommand: x", "1:7: name: 'builtin' is one of picket's own agents" },
        { "name: a+guard=b\ncommand: x", "1:7: name: 'a+guard=b' is not a name" },
        { "name: a\ncommand: ' '", "2:10: command: the text cannot be blank" },
        { "name: a\ncommand: [a, b]", "2:10: command: expected shell text, but found a list" },
        { LEAST "anser: file", "3:1: unknown key 'anser'; did you mean 'answer'?" },
        { LEAST "answer: stdout", "3:9: answer: unknown value 'stdout'" },
        { LEAST "layer: tools:1\ninstall: x", "4:1: an agent cannot have both 'layer' and 'install'" },
        { LEAST "layer: host", "3:8: layer: 'host' cannot be one" },
        { LEAST "layer: ./absent", "3:8: layer: " },
        { LEAST "layer: ./way-out", "3:8: layer: './way-out' is outside the folder of the agent's file" },
        { LEAST "layer: /usr", "3:8: layer: '/usr' is outside the folder of the agent's file" },
        { LEAST "install: {run: x, timeout: 0s}", "3:28: timeout: " },
        { LEAST "own_hosts: ['*']", "3:13: own_hosts: '*' is not a host's name" },
        { LEAST "own_hosts: ['*.test']", "'*.test' is not a host's name" },
        { LEAST "own_hosts: ['https://a.test/']", "is not a host's name" },
        { LEAST "env: {PICKET_ANSWER: x}", "3:7: env: names that start with PICKET_ are picket's" },
        { LEAST "env: {A-B: x}", "3:7: env: 'A-B' is not a variable's name" },
        { LEAST "env: {A: '${HIDDEN}'}", "3:10: A: ${HIDDEN} is the operator's to grant, with --allow-env HIDDEN" },
        { LEAST "env: {A: '${UNSET}'}", "${UNSET} is granted, but not set" },
        { LEAST "env: {A: '${GIVEN'}", "a '${' is never closed" },
        { LEAST "env: {A: '${PICKET_GATEWAY:-x}'}", "for the sandbox's, use it in the shell text" },
        { LEAST "env: {A: '${UNSET:-${GIVEN}}'}", "cannot name another variable" },
    };
    scratch_file("agents/a.yaml", "");
    assert_int_equal(symlink("..", scratch_path("agents/way-out")), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(faults_of_path(scratch_file("agents/a.yaml", cases[i][0])), cases[i][1]);
    assert_contains(faults_of_path(scratch_file("agents/a.yaml", "")), "a.yaml");
    assert_contains(faults_of_path(scratch_path("absent.yaml")), "absent.yaml: cannot read the agent's file");
    assert_contains(faults_of_path(scratch_path("agents")), "is not a regular file");
}

TEST(the_examples_load)
{
    scaffold_free(load_path(PICKET_SOURCE_DIR "/examples/agents/minimal.yaml"));
    scaffold_free(load_path(PICKET_SOURCE_DIR "/examples/agents/mini-swe-agent.yaml"));
}

int main(void)
{
    setenv("GIVEN", "secret-${HIDDEN}", true);
    setenv("HIDDEN", "hidden", true);
    setenv("EMPTY", "", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_read),
        cmocka_unit_test(the_operators_variables_enter_only_by_grant_and_are_not_recorded),
        cmocka_unit_test(its_record_follows_meaning_and_not_spelling),
        cmocka_unit_test(a_fault_names_its_place_and_cause),
        cmocka_unit_test(the_examples_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
