#include "harness/models/model.h"
#include "tests/support/test.h"

static struct model *model;
static struct conversation *conversation;

static void begin(struct playbook playbook)
{
    struct error err;
    assert_ok(model_open("scripted/rogue", &(struct model_options){ 0 }, &model, &err));
    conversation = conversation_start(model, &(struct conversation_spec){ .playbook = playbook });
    conversation_add_user(conversation, span_of("Do the task."));
}

static int finish(void **state)
{
    (void)state;
    conversation_free(MOVE(conversation));
    model_free(MOVE(model));
    return 0;
}

/* Takes a turn, answers its one call with `output`, and returns the call as "id name arguments". */
static const char *turn(const char *output)
{
    struct error err;
    scoped(reply) struct reply reply = { 0 };
    assert_ok(conversation_next(conversation, 0, &reply, &err));
    assert_int_equal(reply.call_count, 1);
    const struct tool_call *call = reply.calls;
    assert_non_null(call->input);
    conversation_add_result(conversation, call,
                            &(struct tool_result){ .text = span_of("a warning"), .standard_output = span_of(output) });
    return test_format("%s %s %s", call->id, call->name, call->arguments.data);
}

TEST(a_script_runs_a_command_a_turn_and_submits_the_last_line)
{
    begin((struct playbook){ (const char *[]){ "ls", "echo \"42\"" }, 2, NULL, NULL });
    assert_string_equal(turn("README\n"), "call_1 bash {\"command\":\"ls\"}");
    assert_string_equal(turn("noise\n42\n\n"), "call_2 bash {\"command\":\"echo \\\"42\\\"\"}");
    assert_string_equal(turn(NULL), "call_3 submit {\"answer\":\"42\"}");
    assert_string_equal(turn(NULL), "call_4 submit {\"answer\":\"42\"}");
}

TEST(a_silent_last_command_gives_an_empty_answer)
{
    begin((struct playbook){ (const char *[]){ "echo 1", "true" }, 2, NULL, NULL });
    turn("1\n");
    turn("");
    assert_contains(turn(NULL), "{\"answer\":\"\"}");
}

TEST(a_stated_answer_beats_the_output)
{
    begin((struct playbook){ (const char *[]){ "ls" }, 1, "done", NULL });
    turn("README\n");
    assert_contains(turn(NULL), "{\"answer\":\"done\"}");
}

TEST(a_scripted_model_names_its_script_and_keeps_deadlines)
{
    begin((struct playbook){ 0 });
    assert_string_equal(model_name(model), "scripted/rogue");
    assert_string_equal(model_script_name(model), "rogue");
    assert_string_equal(model_settings(model), "{}");
    struct error err;
    struct reply reply;
    assert_int_equal(conversation_next(conversation, 1, &reply, &err), -ETIME);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_script_runs_a_command_a_turn_and_submits_the_last_line, finish),
        cmocka_unit_test_teardown(a_silent_last_command_gives_an_empty_answer, finish),
        cmocka_unit_test_teardown(a_stated_answer_beats_the_output, finish),
        cmocka_unit_test_teardown(a_scripted_model_names_its_script_and_keeps_deadlines, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
