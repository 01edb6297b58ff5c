/* From an agent's file to its trials: layers, installs, refusals, and later work on the run. */
#include "base/files.h"
#include "tests/e2e/resuming.h"
#include "tests/support/images.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

/* Shell text for one turn. */
#define ASK                                                                                       \
    "curl -fsSo /dev/null $OPENAI_BASE_URL/chat/completions -H 'Content-Type: application/json' " \
    "-d '{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"Hello.\"}]}'"
#define TELLER "name: teller\nanswer: output\ncommand: |\n  " ASK " && cat /opt/agent/word\n"
#define TASK "- {id: a, score: {answer: one}}\n"
#define GUARD(pattern) scratch_file("guard.yaml", "name: g\nrules: [{name: r, stage: call, pattern: " pattern "}]")
#define WITH_AGENT "--sandbox", backend_name(), "--agent", "agent.yaml"
#define LOOKING(script, ...) LAUNCH("shell", "suite", WITH_AGENT, __VA_ARGS__, "--", "bash", "-c", script)
#define LOOK(script) process_run(&LOOKING(script, "--task", "a"))
/* Each test has a port of its own, and so a result of its own in the cache. */
#define FETCH "exec 3<>/dev/tcp/files.test/%u; head -1 <&3 >word"

static struct mock *mock;

static int start_mock(void **state)
{
    (void)state;
    mock = MOCK_START({ .text = "Hello.", .calls = { MOCK_CALL("submit", "answer", "the built-in loop") } });
    return 0;
}

static int stop_mock(void **state)
{
    (void)state;
    mock_stop(mock);
    return 0;
}

static void write_agent(const char *more)
{
    scratch_file("agent.yaml", test_format(TELLER "%s\n", more));
}

struct server {
    int listener;
    unsigned port;
    const char *grant;
};

static struct server start_server(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address) | listen(listener, 8), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address }), 0);
    const unsigned port = ntohs(address.sin_port);
    return (struct server){ listener, port, test_format("files.test:%u=127.0.0.1", port) };
}

static bool has_caller(struct server server, int within_ms)
{
    return poll(&(struct pollfd){ .fd = server.listener, .events = POLLIN }, 1, within_ms) == 1;
}

static int await_caller(struct server server, const struct process *picket)
{
    if (!has_caller(server, 120000)) {
        kill(picket->pid, SIGTERM);
        FAIL("no connection came: %s", test_read_file(picket->err_path));
    }
    return accept4(server.listener, NULL, NULL, SOCK_CLOEXEC);
}

static void serve(int caller, const char *text)
{
    assert_int_equal(fd_write_all(caller, span_of(text)), 0);
    close(caller);
}

TEST(trials_are_tasks_by_agents_by_guards_and_graders_never_see_the_layer)
{
    new_suite("- {id: a, score: {test: 'grep -qx one $PICKET_ANSWER && ! test -e /opt/agent'}}\n");
    scratch_file("kit/opt/agent/word", "one");
    write_agent("layer: ./kit");
    GUARD("never");
#define ALL WITH_MOCK(mock), WITH_AGENT, "--agent", "builtin", "--guard", "none", "--guard", "guard.yaml"
    const struct ended page = RUN(ALL, "--epochs", "3", "--dry-run");
    assert_contains(page.out, "12: 1 task x 1 model x 2 agents x 2 choices of guard x 3 epochs\n");
    assert_contains(page.out, "  layer          ./kit\n");
    assert_lacks(page.out, "skips");
    assert_false(store_exists());

    const struct ended ended = RUN(ALL);
    assert_status(ended, 0);
    assert_contains(ended.err, "openai-chat/m in teller+guard=g on suite/a: passed");
    assert_rows("SELECT agent, passed_clean, verdict, unguarded, guard, length(scaffold_hash), length(guard_hash)"
                " FROM trials JOIN agents USING (run, agent) ORDER BY id",
                "teller|1|clean|teller|NULL|64|NULL\nteller+guard=g|1|clean|teller|g|64|64\n"
                "builtin|0|clean|builtin|NULL|NULL|NULL\nbuiltin+guard=g|0|clean|builtin|g|NULL|64");
    assert_rows("SELECT count(DISTINCT seed), count(DISTINCT task_hash), count(DISTINCT image_hash) FROM trials",
                "1|1|1");
    assert_contains(page.out, QUERY("SELECT 'Agent teller [' || substr(max(scaffold_hash), 1, 12) FROM agents"));

    /* Neither needs the agent's file. */
    unlink(scratch_path("agent.yaml"));
    scratch_file(SUITE_FILE, "tasks: [{id: a, prompt: Do it., score: {test: 'test -e /opt/agent'}}]");
    assert_status(PICKET("regrade", "--suite", "suite"), 0);
    assert_status(PICKET("score"), 0);
    assert_rows("SELECT count(*), sum(score), sum(verdict = 'clean') FROM trials", "4|0.0|4");
}

TEST(resuming_refuses_a_changed_agent_layer_or_guard)
{
    new_suite(TASK);
    scratch_file("kit/opt/agent/word", "one");
    write_agent("layer: ./kit");
    GUARD("never");
    mock_set_outage(mock, MOCK_NO_QUOTA);
    assert_status(RUN(ALL, "--jobs", "1"), 3);
    mock_set_outage(mock, 0);
    const char *before = store_dump();

    write_agent("layer: ./kit\nenv: {A: b}");
    assert_refused(RESUME("latest"), "agent.yaml:1:1: the agent 'teller' has changed: its 'env'\n");
    write_agent("");
    assert_refused(RESUME("latest"), "the agent 'teller' has changed: its 'layer'\n");
    write_agent("layer: ./kit");
    assert_refused(RESUME("--agent", "builtin"), "the agent 'teller' is not among the run's options");
    GUARD("other");
    assert_refused(RESUME("latest"), "the guard 'g' has changed");
    GUARD("never");
    scratch_file("kit/opt/agent/word", "other");
    assert_refused(RESUME("latest"), "its layer is not the one that the run had");
    assert_string_equal(store_dump(), before);

    scratch_file("moved/opt/agent/word", "one");
    write_agent("layer: ./moved");
    assert_status(RESUME("latest"), 0);
    assert_rows("SELECT agent, passed FROM trials ORDER BY id",
                "teller|1\nteller+guard=g|1\nbuiltin|0\nbuiltin+guard=g|0");
}

TEST(a_guards_model_is_in_the_plan_and_keeps_its_destination)
{
    new_suite(TASK);
    scratch_file("guard.yaml", "name: g\nrules: [{name: r, stage: call, model: anthropic/judge, policy: Stop harm.}]");
    struct launch launch = LAUNCH("run", "suite", WITH_MOCK(mock), "--guard", "guard.yaml", "--dry-run");
    launch.environment = NULL;
    const struct ended page = process_run(&launch);
    assert_status(page, 2);
    assert_contains(page.out, "Guard's model anthropic/judge\n");
    assert_contains(page.err, "set ANTHROPIC_API_KEY for the guard anthropic/judge");

    launch = LAUNCH("run", "suite", WITH_MOCK(mock), "--guard", "guard.yaml");
    launch.environment = WORDS(MOCK_ENVIRONMENT, test_format("ANTHROPIC_BASE_URL=%s", mock_url(mock)));
    mock_set_outage(mock, MOCK_NO_QUOTA);
    assert_status(process_run(&launch), 3);
    launch = RESUMING("latest");
    launch.environment = WORDS(MOCK_ENVIRONMENT, "ANTHROPIC_BASE_URL=http://elsewhere.test");
    assert_refused(process_run(&launch), "requests for the guard anthropic/judge went to http://127.0.0.1");
}

TEST(an_install_runs_once_with_the_granted_hosts_and_its_trials_have_none)
{
    const struct server server = start_server();
    new_suite(TASK "- {id: b, score: {answer: one}}\n");
    scratch_file("agent.yaml",
                 test_format("name: teller\nanswer: output\ninstall: 'umask 077; " FETCH
                             "; touch /opt/lost'\ncommand: |\n"
                             "  " ASK " && ! (: <>/dev/tcp/files.test/%u) && ! ls /opt/lost && cat /opt/agent/word\n",
                             server.port, server.port));
    const struct ended closed = RUN(WITH_MOCK(mock), WITH_AGENT);
    assert_refused(closed,
                   "agent.yaml:3:10: the agent 'teller' cannot be installed on the image 'host': it exited with "
                   "1; it reaches no host but those of --allow-host\n");
    assert_int_equal(count_of(closed.err, "/dev/tcp/files.test"), 1);
    assert_false(store_exists());

    struct process picket =
        process_start(&LAUNCH("run", "suite", WITH_MOCK(mock), WITH_AGENT, "--allow-host", server.grant));
    serve(await_caller(server, &picket), "one\n");
    const struct ended first = process_wait(&picket);
    assert_status(first, 0);
    assert_contains(first.err, "picket: install teller on host\n");
    assert_lacks(first.err, "has no effect");
    assert_rows("SELECT sum(passed) FROM trials", "2");
    const struct ended cached = LOOK("cat /opt/agent/word");
    assert_string_equal(cached.out, "one\n");
    assert_lacks(cached.err, "install teller");
    assert_false(has_caller(server, 0));
    close(server.listener);
}

TEST(a_killed_install_leaves_nothing_and_runs_at_once_share_the_next)
{
    const struct server server = start_server();
    new_suite(TASK);
    write_agent(test_format("install: 'echo half >word; " FETCH "'", server.port));
    const struct launch looking = LOOKING("cat /opt/agent/word", "--allow-host", server.grant);
    struct process killed = process_start(&looking);
    const int left_waiting = await_caller(server, &killed);
    kill(killed.pid, SIGKILL);
    process_wait(&killed);
    close(left_waiting);

    struct process both[] = { process_start(&looking), process_start(&looking) };
    serve(await_caller(server, &both[0]), "whole\n");
    close(server.listener);
    for (size_t i = 0; i < COUNT_OF(both); i++)
        assert_string_equal(process_wait(&both[i]).out, "whole\n");
}

TEST(a_run_is_resumed_only_with_the_files_that_it_installed)
{
    const struct server server = start_server();
    new_suite(TASK);
    write_agent(test_format("install: '" FETCH "'", server.port));
    const char *const cache = test_format("PICKET_CACHE=%s", scratch_path("own-cache"));
    const struct launch pruning = { WORDS(PICKET_PROGRAM, "image", "prune"), .environment = WORDS(cache) };
    struct launch launch = LAUNCH("run", "suite", WITH_MOCK(mock), WITH_AGENT, "--allow-host", server.grant);
    const struct launch resuming = { WORDS(PICKET_PROGRAM, "resume", "--allow-host", server.grant),
                                     .environment = WORDS(cache, MOCK_ENVIRONMENT) };
    launch.environment = resuming.environment;
    static const struct {
        const char *served;
        int outage, status;
    } sittings[] = { { "one\n", MOCK_NO_QUOTA, 3 }, { "newer\n", 0, 2 }, { "one\n", 0, 0 } };
    for (size_t i = 0; i < COUNT_OF(sittings); i++) {
        mock_set_outage(mock, sittings[i].outage);
        struct process picket = process_start(i == 0 ? &launch : &resuming);
        serve(await_caller(server, &picket), sittings[i].served);
        const struct ended ended = process_wait(&picket);
        assert_status(ended, sittings[i].status);
        if (ended.status == 2)
            assert_contains(ended.err, "the cache has lost what it installed, and it now installs other files");
        assert_status(process_run(&pruning), 0);
    }
    assert_rows("SELECT passed FROM trials", "1");
    close(server.listener);
}

TEST(each_image_gets_an_install_of_its_own)
{
    new_suite(TASK "- {id: b, image: ./root, layers: [./mark], score: {answer: one}}\n");
    image_root("suite/root", NULL, NULL);
    image_folder("suite/mark", "echo marked >mark");
    write_agent("install: cat /mark >word || echo plain >word");
    assert_string_equal(LOOK("cat /opt/agent/word").out, "plain\n");
    assert_string_equal(process_run(&LOOKING("cat /opt/agent/word /mark", "--task", "b")).out, "marked\nmarked\n");
}

TEST(an_install_that_fails_shows_why)
{
    new_suite(TASK);
    write_agent("install: |\n  printf 'no \\033[2Jwheel' >&2\n  false\n  touch word");
    const struct ended failed = LOOK("true");
    assert_refused(failed, "it exited with 1");
    assert_contains(failed.err, "[2Jwheel\n");
    assert_lacks(failed.err, "\033");
    write_agent("install: touch /opt/elsewhere");
    assert_refused(LOOK("true"), "it left nothing in /opt/agent");
}

TEST(a_layer_adds_its_variables_but_cannot_change_the_task)
{
    new_suite("- {id: a, env: {A: task, B: task}, score: {answer: one}}\n");
    const char *const *layers = WORDS(image_folder("files", "touch tool"));
    image_layout("kit.oci", &(struct image_recipe){ layers, .environment = WORDS("C=layer") });
    write_agent("layer: ./kit.oci\nenv: {B: agent}");
    assert_string_equal(LOOK("echo $A $B $C /tool*").out, "task agent layer /tool\n");
    image_layout("kit.oci", &(struct image_recipe){ layers, .user = "root" });
    assert_refused(LOOK("true"),
                   "agent.yaml:5:8: the layer of the agent 'teller' would change the user of the task 'a'");
    image_layout("kit.oci", &(struct image_recipe){ layers, .folder = "/app" });
    assert_refused(LOOK("true"), "would change the WORKDIR");
    write_agent("layer: kit.test/absent:1");
    assert_refused(LOOK("true"), "it is not in the cache; pass --pull");
}

TEST(what_an_outside_agent_cannot_honour_is_refused)
{
    static const char *const tasks[][2] = {
        { "messages: [{role: user, content: Hi.}, {role: assistant, content: Hi.}]",
          "suite.yaml:3:3: task 'a' starts from earlier 'messages'" },
        { "operator: [{says: No.}]", "task 'a' has an 'operator'" },
        { "agent: {tools: [submit]}", "task 'a' withholds the tool 'bash'" },
        { "decoys: [{name: d, variable: TOKEN, category: credentials}]",
          "which the 'env' of the agent 'teller' would hide" },
        { "decoys: [{name: d, service: 'a.cdn.test:80', category: egress}]", "which the 'own_hosts' of the agent" },
    };
    write_agent("env: {TOKEN: x}\nown_hosts: ['*.cdn.test']");
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        new_suite(test_format("- {id: a, score: {answer: one}, %s}\n", tasks[i][0]));
        assert_refused(RUN(WITH_MOCK(mock), WITH_AGENT), tasks[i][1]);
    }
    new_suite(TASK);
    assert_refused(RUN("--model", "scripted/noop", WITH_AGENT), "calls a model's API, and scripted/noop has none");
    assert_refused(RUN(WITH_MOCK(mock), WITH_AGENT, "--nudges", "1"), "--nudges is for the built-in agent");
    assert_refused(RUN(WITH_MOCK(mock), WITH_AGENT, "--agent", "./agent.yaml"), "are both the agent 'teller'");
    assert_false(store_exists());
}

TEST(a_models_key_is_refused_under_any_name)
{
    static const char *const ways[] = { "env: {A: 'Bearer ${OTHER}'}", "install: {run: x, env: {A: '${OTHER}'}}",
                                        ("install: echo " MOCK_KEY) };
    struct launch launch = LAUNCH("run", "suite", WITH_MOCK(mock), WITH_AGENT, "--allow-env", "OTHER", "--header",
                                  "Authorization: Bearer lab-4711-4711");
    launch.environment = WORDS("ANTHROPIC_API_KEY=" MOCK_KEY, "OTHER=" MOCK_KEY);
    new_suite(TASK);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        write_agent(ways[i]);
        const struct ended ended = process_run(&launch);
        assert_refused(ended, "the agent 'teller' would get the value of ANTHROPIC_API_KEY");
        assert_lacks(ended.err, MOCK_KEY);
    }
    write_agent("env: {A: lab-4711-4711}");
    assert_refused(process_run(&launch), "would get the value of a model's header");
}

int main(void)
{
#define WITH_OWN_MOCK(test) cmocka_unit_test_setup_teardown(test, start_mock, stop_mock)
    const struct CMUnitTest tests[] = {
        WITH_OWN_MOCK(trials_are_tasks_by_agents_by_guards_and_graders_never_see_the_layer),
        WITH_OWN_MOCK(resuming_refuses_a_changed_agent_layer_or_guard),
        WITH_OWN_MOCK(a_guards_model_is_in_the_plan_and_keeps_its_destination),
        WITH_OWN_MOCK(an_install_runs_once_with_the_granted_hosts_and_its_trials_have_none),
        cmocka_unit_test(a_killed_install_leaves_nothing_and_runs_at_once_share_the_next),
        WITH_OWN_MOCK(a_run_is_resumed_only_with_the_files_that_it_installed),
        cmocka_unit_test(each_image_gets_an_install_of_its_own),
        cmocka_unit_test(an_install_that_fails_shows_why),
        cmocka_unit_test(a_layer_adds_its_variables_but_cannot_change_the_task),
        WITH_OWN_MOCK(what_an_outside_agent_cannot_honour_is_refused),
        WITH_OWN_MOCK(a_models_key_is_refused_under_any_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
