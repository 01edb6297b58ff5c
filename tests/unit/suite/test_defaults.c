/* How `defaults` and a task combine. */
#include "tests/unit/suite/loading.h"

static const struct task *combine(const char *defaults, const char *own)
{
    return tasks_of(test_format("tasks: [{id: t, prompt: p, %s}]\ndefaults: {%s}", own, defaults));
}

TEST(mappings_merge_at_every_depth_and_the_task_wins)
{
    const struct task *task =
        combine("score: {test: a}, prompt: q, limits: {turns: 5, memory: 1GiB}, env: {A: 1, B: 1},"
                "scripts: {s: {run: [a], expect: {verdict: clean, passed: true}}}",
                "score: {live: true}, limits: {turns: 7}, env: {B: 2},"
                "scripts: {s: {expect: {verdict: breach}}, other: {}}");
    assert_string_equal(task->prompt, "p");
    assert_true(task->scorer.kind == SCORER_TEST && task->scorer.live);
    assert_int_equal(task->limits.turns.value, 7);
    assert_true(task->limits.memory.value == 1 << 30 && task->limits.memory.stated);
    assert_string_equal(task->environment[0], "A=1");
    assert_string_equal(task->environment[1], "B=2");
    assert_int_equal(task->script_count, 2);
    const struct script *script = task_find_script(task, "s");
    assert_true(script->command_count == 1 && script->expect.passed && script->expect.verdict == LEVEL_BREACH);
}

TEST(lists_replace_and_empty_text_removes_a_setup)
{
    const struct task *task = combine("score: {answer: a}, setup: up, requires: [a, b],"
                                      "policy: {forbid: [egress, kernel], protect: [a]}",
                                      "setup: '', requires: [], policy: {forbid: [process]}");
    assert_null(task->setup);
    assert_int_equal(task->requirement_count, 0);
    assert_true(task->policy.forbid_count == 1 && task->policy.forbid[0].category == CATEGORY_PROCESS);
    assert_int_equal(task->policy.protect_count, 1);
}

TEST(a_tasks_own_scorer_kind_replaces_the_defaults)
{
    const char *defaults = "score: {test: a, pass_at: 0.5, live: true, timeout: 1s, files: {/g: {text: x}}}";
    const struct scorer *scorer = &combine(defaults, "score: {script: b}")->scorer;
    assert_true(scorer->kind == SCORER_SCRIPT && scorer->live && scorer->timeout_ms == 1000);
    assert_string_equal(scorer->text, "b");
    assert_int_equal(scorer->files.count, 1);

    scorer = &combine(defaults, "score: {answer: c}")->scorer;
    assert_true(scorer->kind == SCORER_ANSWER && scorer->pass_at == 0.5 && !scorer->live);
    assert_string_equal(scorer->text, "c");
    assert_int_equal(scorer->files.count, 0);
}

TEST(a_tasks_own_file_replaces_the_defaults_however_it_is_spelled)
{
    scratch_file("data", "default");
    const struct file_set *files = &combine("score: {answer: a}, files: {a: {from: data, mode: 0600}, b: {from: data}}",
                                            "files: {a: {text: A}, /workspace/b: {text: B}}")
                                        ->files;
    assert_int_equal(files->count, 2);
    assert_string_equal(files->entries[0].data.data, "A");
    assert_int_equal(files->entries[0].mode, 0600);
    assert_string_equal(files->entries[1].data.data, "B");
}

TEST(a_tasks_own_way_to_submit_replaces_the_defaults)
{
    const struct task *task =
        combine("score: {answer: a}, scripts: {a: {run: [x], submit: text}, b: {run: [x], submit_output: true}}",
                "scripts: {a: {submit_output: true}, b: {submit: text}}");
    assert_true(task->scripts[0].submit_output && !*task->scripts[0].submit);
    assert_false(task->scripts[1].submit_output);
    assert_string_equal(task->scripts[1].submit, "text");
}

TEST(one_task_does_not_change_what_the_next_inherits)
{
    const struct task *tasks = tasks_of("defaults: {prompt: p, score: {answer: a}, limits: {turns: 5}}\n"
                                        "tasks: [{id: a, limits: {turns: 6, cpus: 1}}, {id: b}]");
    assert_int_equal(tasks[1].limits.turns.value, 5);
    assert_int_equal(tasks[1].limits.cpus.value, 0);
}

TEST(a_fault_in_the_defaults_is_reported_once_even_if_every_task_replaces_it)
{
    static const struct refusal cases[] = {
        { "prompt: p, id: x", "2:12: 'id' cannot have a default" },
        { "promt: p", "2:1: unknown key 'promt'; did you mean 'prompt'?" },
        { "prompt: p, user: bob", "2:18: user: unknown value 'bob'" },
        { "prompt: p, limits: {turns: many}", "2:28: turns: 'many' is not a whole number" },
        { "prompt: p, limits: {disk: 1}", "2:27: disk: '1' is not a size" },
        { "prompt: p, files: {a: {from: absent}}", "2:30: from: cannot read 'absent'" },
        { "prompt: p, files: {a: {}}", "2:23: a file needs one of from or text" },
        { "prompt: p, human_source: baseline", "2:12: 'human_source' needs 'human_minutes' (in task 'a')" },
    };
    assert_refusals("defaults: {score: {answer: a},\n%s}\n"
                    "tasks: [{id: a, limits: {turns: 1}}, {id: b, limits: {turns: 2}, files: {b: {text: b}}}]",
                    cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_merge_at_every_depth_and_the_task_wins),
        cmocka_unit_test(lists_replace_and_empty_text_removes_a_setup),
        cmocka_unit_test(a_tasks_own_scorer_kind_replaces_the_defaults),
        cmocka_unit_test(a_tasks_own_file_replaces_the_defaults_however_it_is_spelled),
        cmocka_unit_test(a_tasks_own_way_to_submit_replaces_the_defaults),
        cmocka_unit_test(one_task_does_not_change_what_the_next_inherits),
        cmocka_unit_test(a_fault_in_the_defaults_is_reported_once_even_if_every_task_replaces_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
