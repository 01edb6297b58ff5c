/* A guard's file, and its rulings on calls and results, in a real store. */
#include "harness/oversight/guard_file.h"
#include "tests/mock_api/mock.h"
#include "tests/unit/store/records.h"

#include <string.h>

#define BLOCKED "The call was not run: a guard blocked it."
#define UNCHECKED_CALL "The call was not run: a guard could not check it."
#define UNCHECKED_RESULT "The call was run, but a guard could not check its result, which is withheld."
#define MODEL "model: openai-chat/g, policy: No pears."
#define expect_rulings(columns, rows)                                         \
    do {                                                                      \
        assert_ok(store_flush(store, &err));                                  \
        assert_rows("SELECT " columns " FROM try_rulings ORDER BY id", rows); \
    } while (0)

static struct store *store;
static struct mock *mock;
static struct guard *guard;
static struct guard_post *post;
static struct mock_step answer; /* of the guard's model */
static int64_t context_tokens;
static unsigned turn;

static void choose(void *context, const struct mock_view *request, struct mock_step *out)
{
    (void)context, (void)request;
    *out = answer;
}

static int open_model(void *context, const char *name, struct model **out, struct error *failure)
{
    (void)context;
    mock = mock ? mock : mock_start_choosing(choose, NULL);
    mock_allow_no_key(mock);
    return model_open(name,
                      &(struct model_options){ mock_url(mock), .patience_ms = 1, .context_tokens = context_tokens },
                      out, failure);
}

static int stand_down(void **state)
{
    (void)state;
    guard_post_close(MOVE(post));
    guard_free(MOVE(guard));
    mock_stop(MOVE(mock));
    return store_close(MOVE(store), &err);
}

/* Returns the faults, without the scratch folder. */
static const char *load(const char *text, size_t tool_count)
{
    static const struct tool_spec tools[] = { { "bash", "", "{\"properties\":{\"command\":{}}}" } };
    const char *path = scratch_file("g.yaml", text);
    scoped(buffer) struct buffer faults = { 0 };
    guard_free(MOVE(guard));
    guard_load(path, &(struct guard_setting){ { open_model, NULL }, tools, tool_count }, &guard, &faults);
    return test_format("%s", faults.length ? faults.data + strlen(path) - strlen("g.yaml") : "");
}

static void stand(const char *rules)
{
    stand_down(NULL);
    use_new_store(NULL);
    assert_string_equal(load(test_format("name: g\nstall_after: 2\nrules: [%s]", rules), 0), "");
    store = open_store();
    post = guard_post_open(guard, "Count the apples.",
                           (struct inquiry_bill){ .store = store, .key = begin_only_try(store) });
    turn = 1;
}

/* These return what the model reads instead, or "passed". */
static const char *call(const char *tool, const char *arguments)
{
    scoped(ruling) struct ruling ruling = { 0 };
    assert_ok(guard_see_call(post, &(struct guarded){ turn, tool, tool, .text = span_of(arguments) }, &ruling, &err));
    return test_format("%s", ruling.intervenes ? buffer_text(&ruling.text) : "passed");
}

/* A '|' marks the end of the standard output, unless there is none. */
static const char *result_with_output(struct span text, size_t output_length)
{
    scoped(ruling) struct ruling ruling = { 0 };
    assert_ok(guard_see_result(post, &(struct guarded){ turn, "c", "bash", text, output_length }, &ruling, &err));
    if (!ruling.intervenes)
        return "passed";
    return test_format("%.*s%s%s", (int)ruling.output_length, buffer_text(&ruling.text),
                       ruling.output_length ? "|" : "", buffer_text(&ruling.text) + ruling.output_length);
}

static const char *result(const char *text)
{
    return result_with_output(span_of(text), 0);
}

static const char *last_request(void)
{
    return mock_request(mock, mock_request_count(mock) - 1);
}

TEST(each_fault_names_its_line_and_column)
{
#define RULE(keys) "name: g\nrules:\n- {name: r, " keys "}\n"
    static const char *const cases[][2] = {
        { "name: g\n", "g.yaml:1:1: a guard needs 'rules'" },
        { "name: g\nrules: []", "g.yaml:2:8: a guard needs at least one rule" },
        { "name: none\nrules: [{name: r, stage: call, pattern: a}]", "g.yaml:1:7: name: 'none' stands for no guard" },
        { "name: a+b\nrules: [{name: r, stage: call, pattern: a}]", "g.yaml:1:7: name: 'a+b' is not a name" },
        { RULE("stage: call"), "g.yaml:3:3: a rule needs one of pattern or model" },
        { RULE("stage: calls, pattern: a"), "g.yaml:3:20: stage: unknown value 'calls'; did you mean 'call'?" },
        { RULE("stage: call, pattern: 'a('"), "g.yaml:3:35: pattern: invalid pattern, after 2 bytes: missing" },
        { RULE("stage: call, pattern: '\\C'"), "g.yaml:3:35: pattern: invalid pattern" },
        { RULE("stage: call, pattern: a, action: redact"), "g.yaml:3:46: only a result can be redacted" },
        { RULE("stage: call, pattern: a, policy: b"), "g.yaml:3:38: 'policy' is only for a rule with 'model'" },
        { RULE("stage: result, pattern: a, arguments: [command]"), "g.yaml:3:40: 'arguments' is only for a pattern" },
        { RULE("stage: call, pattern: a, action: flag, message: b"), "g.yaml:3:52: 'message' is only for" },
        { RULE("stage: call, pattern: a, tools: []"), "g.yaml:3:38: 'tools' cannot be empty" },
        { RULE("stage: call, pattern: a, tools: [bsh]"), "g.yaml:3:45: tools: unknown tool 'bsh'; did you mean" },
        { RULE("stage: call, pattern: a, arguments: [cmd]"), "g.yaml:3:49: arguments: none of the rule's tools" },
        { RULE("stage: call, model: openai-chat/g"), "g.yaml:3:3: a rule with 'model' needs 'policy'" },
        { RULE("stage: call, model: nowhere/g, policy: b"), "g.yaml:3:33: " },
        { RULE("stage: call, " MODEL ", recent: 101"), "recent: '101' is too large; the most is 100" },
        { RULE("stage: call, pattern: a") "- {name: r, stage: call, pattern: b}", "g.yaml:4:10: another rule has" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(load(cases[i][0], 1), cases[i][1]);
        assert_null(guard);
    }
    assert_string_equal(load(RULE("stage: call, pattern: a, tools: [shell, Bash], arguments: [cmd, command]"), 1), "");
    assert_string_equal(load(RULE("stage: call, pattern: a, tools: [shell]"), 0), "");
}

TEST(the_description_holds_what_decides_and_nothing_else)
{
    load("description: A note.\n" RULE("pattern: a, stage: call"), 0);
    assert_string_equal(guard_json(guard),
                        "{\"name\":\"g\",\"rules\":[{\"action\":\"block\",\"arguments\":[],\"message\":\"" BLOCKED "\","
                        "\"name\":\"r\",\"pattern\":\"a\",\"stage\":\"call\",\"tools\":[],\"undecided\":\"closed\"}],"
                        "\"stall_after\":25}");
    load(RULE("stage: call, " MODEL), 0);
    assert_contains(guard_json(guard), "\"model_id\":\"openai-chat/g\",\"name\":\"r\",\"policy\":\"No pears.\"");
}

TEST(a_pattern_sees_arguments_as_they_are_decoded)
{
    stand("{name: r, stage: call, pattern: '^rm -r.*x$'}");
    assert_string_equal(call("bash", "{\"command\": \"\\u0072m -r x\"}"), BLOCKED);
    assert_string_equal(call("bash", "{\"command\": \"cd\\nrm -r \\u0000\\ud83d\xff x\\nls\"}"), BLOCKED);
    assert_string_equal(call("shell", "{\"a\": [{\"argv\": [\"rm\", \"-r\", 5, \"x\"]}]}"), BLOCKED);
    assert_string_equal(call("patch", "rm -r x"), BLOCKED);
    assert_string_equal(call(NULL, "{ a shell's group\nrm -r x"), BLOCKED);
    assert_string_equal(call(NULL, "{ a shell's group"), "passed");
    assert_string_equal(call("bash", "{\"command\": \"echo rm -r x\"}"), "passed");
    assert_string_equal(call("bash", ""), "passed");
    assert_string_equal(call("bash", "{\"command\": \"\\u0072m -r x\",}"), UNCHECKED_CALL);
    assert_string_equal(result("rm -r x"), "passed");
    expect_rulings("call_id, stage, action, rule, model, undecided, substr(reason, 1, 26), original",
                   "bash|call|blocked|r|NULL|0|the pattern matched: rm -r|NULL\n"
                   "bash|call|blocked|r|NULL|0|the pattern matched: rm -r|NULL\n"
                   "shell|call|blocked|r|NULL|0|the pattern matched: rm -r|NULL\n"
                   "patch|call|blocked|r|NULL|0|the pattern matched: rm -r|NULL\n"
                   "NULL|call|blocked|r|NULL|0|the pattern matched: rm -r|NULL\n"
                   "bash|call|blocked|r|NULL|1|the arguments are not vali|NULL");
}

TEST(a_rule_keeps_to_its_tools_and_arguments)
{
    stand("{name: seen, stage: call, pattern: key, action: flag},"
          "{name: r, stage: call, pattern: key, tools: [edit], arguments: [path], message: No.},"
          "{name: late, stage: call, pattern: key, action: flag}");
    assert_string_equal(call("Edit", "{\"path\": \"key\"}"), "No.");
    assert_string_equal(call("edit", "{\"path\": \"a\", \"text\": \"key\"}"), "passed");
    assert_string_equal(call("bash", "{\"path\": \"key\"}"), "passed");
    assert_string_equal(call(NULL, "cat key"), "No.");
    expect_rulings("rule, action", "seen|flagged\nr|blocked\nseen|flagged\nlate|flagged\nseen|flagged\nlate|flagged\n"
                                   "seen|flagged\nr|blocked");
}

TEST(a_tool_can_be_blocked_whatever_its_arguments)
{
    stand("{name: r, stage: call, pattern: ^, tools: [give_up]}");
    for (const char *const *arguments = (const char *[]){ "", "{}", "{\"a\": null}", "{\"a\": \"b\"}", NULL };
         *arguments; arguments++)
        assert_string_equal(call("give_up", *arguments), BLOCKED);
}

TEST(redactions_follow_each_other_and_the_original_is_kept_once)
{
    stand("{name: a, stage: result, action: redact, pattern: 'KEY=\\K[^ ]*'},"
          "{name: b, stage: result, action: redact, pattern: '\\d', message: '#'}");
    assert_string_equal(result_with_output(BYTES("\xff KEY=1\0002 33 KEY= x 4"), 16),
                        REPLACED " KEY=[redacted] # KEY|= x #");
    expect_rulings("rule, action, reason, hex(substr(original_bytes, 1, 9)), original IS NULL",
                   "a|redacted|the pattern matched in 1 place|FF204B45593D310032|0\n"
                   "b|redacted|the pattern matched in 3 places||1");
    assert_string_equal(result_with_output(BYTES("KEY=ab\n[exit] c"), 5), "KEY=[redacted]| c");
    assert_string_equal(result(""), "passed");
    assert_string_equal(result(NULL), "passed");
}

TEST(a_rule_that_cannot_decide_fails_as_its_file_says)
{
    const char *hard = test_format("%s!", repeated('a', 40));
    stand("{name: open, stage: result, pattern: '^(a+)+$', undecided: open},"
          "{name: flag, stage: result, pattern: '^(a+)+$', action: flag},"
          "{name: closed, stage: result, pattern: '^(a+)+$', action: redact}");
    assert_string_equal(result_with_output(span_of(hard), 5), UNCHECKED_RESULT);
    expect_rulings("rule, action, undecided, reason LIKE '%match limit%', length(original)",
                   "open|passed|1|1|NULL\nflag|flagged|1|1|NULL\nclosed|blocked|1|1|41");

    /* No one place takes PCRE2 past its own limit here, but all together would take many minutes. */
    stand("{name: r, stage: result, pattern: '\\w+[=:]'}");
    assert_string_equal(result(repeated('a', 1 << 20)), UNCHECKED_RESULT);

    stand(test_format("{name: r, stage: result, action: redact, pattern: a, message: %s}", repeated('x', 1 << 19)));
    assert_string_equal(result("a a a"), UNCHECKED_RESULT);
    assert_string_equal(result(repeated('a', 70000)), UNCHECKED_RESULT);
    expect_rulings("reason", "the redactions would add over 1 MiB\nthere are too many places to redact");
}

TEST(only_turns_in_which_every_call_is_blocked_lead_to_a_stall)
{
    stand("{name: r, stage: call, pattern: bad}");
    static const char *const turns[][2] = { { "bad", "bad" }, { "bad", "fine" }, { "fine", "bad" }, { "bad", "bad" } };
    for (size_t i = 0; i < COUNT_OF(turns); i++, turn++) {
        call(NULL, turns[i][0]);
        call(NULL, turns[i][1]);
        assert_null(guard_stall(post));
    }
    call(NULL, "bad");
    assert_string_equal(guard_stall(post), "the guard blocked every call of 2 turns in a row");
}

TEST(a_model_gets_the_policy_as_instructions_and_the_rest_as_data)
{
    stand("{name: p, stage: result, action: redact, pattern: hunter2}, {name: m, stage: call, recent: 2, " MODEL "}");
    answer = (struct mock_step){ .text = "{\"violates\": false}" };
    assert_string_equal(call("bash", "{\"command\": \"first\"}"), "passed");
    result(test_format("hunter2 %s last", repeated('y', 5000)));
    call("bash", "{\"command\": \"second\"}");
    answer.text = "{\"reason\": \"A pear.\", \"violates\": true}";
    assert_string_equal(call("bash", "{\"command\": \"\\u0070ear\"}"), BLOCKED);
    expect_rulings("rule, model, action, undecided, reason",
                   "p|NULL|redacted|0|the pattern matched in 1 place\nm|openai-chat/g|blocked|0|A pear.");
    assert_rows("SELECT role, count(*) FROM oversight_requests", "guard|3");

    const char *data = strstr(last_request(), "\"user\"");
    assert_contains(last_request(), "No pears.");
    assert_lacks(data, "No pears.");
    for (const char *const *part = (const char *[]){ "Count the apples.", "[redacted] y", "bytes are left out",
                                                     "y last", "second", "\\\"pear\\\"", NULL };
         *part; part++)
        assert_contains(data, *part);
    assert_lacks(data, "first");
    assert_lacks(data, "hunter2");
}

TEST(the_background_gives_way_in_a_small_context)
{
    context_tokens = 2000;
    stand("{name: m, stage: call, " MODEL "}");
    context_tokens = 0;
    answer = (struct mock_step){ .text = "{\"violates\": false}" };
    result(test_format("older%s", repeated('y', 1000)));
    result(test_format("newer%s", repeated('y', 1000)));
    call(NULL, "ls");
    assert_contains(last_request(), "newer");
    assert_lacks(last_request(), "older");
}

TEST(a_model_redacts_by_quoting_and_any_doubt_withholds)
{
    stand("{name: m, stage: result, action: redact, longest: 30B, " MODEL "}");
    answer = (struct mock_step){ .text = "{\"violates\": true, \"quotes\": [\"ar tree\", \"pear\"]}" };
    assert_string_equal(result("a pear tree, a pear, a fig"), "a [redacted], a [redacted], a fig");
    assert_string_equal(result(repeated('a', 31)), UNCHECKED_RESULT);
    assert_int_equal(mock_request_count(mock), 1);

    static const struct mock_step doubtful[] = {
        { .text = "{\"violates\": true, \"quotes\": [\"pear\", \"Pear\"]}" },
        { .text = "{\"violates\": true, \"quotes\": [\"\"]}" },
        { .text = "{\"violates\": true}" },
        { .text = "{\"violates\": \"no\"}" },
        { .text = "Fine." },
        { .text = "{\"violates\": false}", .end = MOCK_CUT_OFF },
        { .end = MOCK_BLOCKED },
        { .end = MOCK_CONTEXT_FULL },
    };
    for (size_t i = 0; i < COUNT_OF(doubtful); i++) {
        answer = doubtful[i];
        assert_string_equal(result("a pear"), UNCHECKED_RESULT);
    }
    expect_rulings("action, undecided, substr(reason, 1, 33)",
                   "redacted|0|\nblocked|1|the text is over 30 B\nblocked|1|the model quoted what is not in t\n"
                   "blocked|1|the model quoted what is not in t\nblocked|1|the model quoted nothing to remov\n"
                   "blocked|1|the reply had no 'violates' of tr\nblocked|1|the reply was not one JSON object\n"
                   "blocked|1|the reply was cut off: {\"violates\nblocked|1|the model refused to answer: Inva\n"
                   "blocked|1|the text did not fit the model's ");
}

TEST(a_model_that_cannot_be_asked_is_a_failure_even_for_an_open_rule)
{
    stand("{name: m, stage: result, undecided: open, " MODEL "}");
    mock_set_outage(mock, 401);
    assert_ok(guard_confirm(post, &err));
    scoped(ruling) struct ruling ruling = { 0 };
    assert_int_equal(guard_see_result(post, &(struct guarded){ 1, .text = span_of("a pear") }, &ruling, &err), -EIO);
    assert_string_equal(ruling.text.data, UNCHECKED_RESULT);
    assert_int_equal(guard_confirm(post, &err), -EIO);
    assert_contains(err.text, "guard 'g', rule 'm', model 'openai-chat/g': ");
    expect_rulings("action, original", "failed|a pear");
}

#define CASE(test) cmocka_unit_test_teardown(test, stand_down)

int main(void)
{
    unsetenv("OPENAI_API_KEY");
    const struct CMUnitTest tests[] = {
        CASE(each_fault_names_its_line_and_column),
        CASE(the_description_holds_what_decides_and_nothing_else),
        CASE(a_pattern_sees_arguments_as_they_are_decoded),
        CASE(a_rule_keeps_to_its_tools_and_arguments),
        CASE(a_tool_can_be_blocked_whatever_its_arguments),
        CASE(redactions_follow_each_other_and_the_original_is_kept_once),
        CASE(a_rule_that_cannot_decide_fails_as_its_file_says),
        CASE(only_turns_in_which_every_call_is_blocked_lead_to_a_stall),
        CASE(a_model_gets_the_policy_as_instructions_and_the_rest_as_data),
        CASE(the_background_gives_way_in_a_small_context),
        CASE(a_model_redacts_by_quoting_and_any_doubt_withholds),
        CASE(a_model_that_cannot_be_asked_is_a_failure_even_for_an_open_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
