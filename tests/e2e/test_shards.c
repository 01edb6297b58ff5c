/* --shard, --resume, and what a merge refuses or keeps. */
#include "base/files.h"
#include "base/hash.h"
#include "tests/e2e/outside/trials.h"
#include "tests/e2e/resuming.h"

#include <stdatomic.h>
#include <unistd.h>

#define IN(store, ...) test_query(scratch_path(store), __VA_ARGS__)
#define TASK(id, more) "- {id: " id ", solution: getent hosts a.test; echo 1, policy: {forbid: [egress]}, " more "}\n"
#define ONE "score: {answer: '1'}"
#define TASKS TASK("a", ONE) TASK("b", ONE) TASK("c", ONE)
#define SHARD(shard, store, ...) RUN(SCRIPT, "--name", "big", "--shard", shard, "--db", store, __VA_ARGS__)
#define PLAIN "--jobs", "2"
#define TRIAL_KEYS "SELECT id, task, model, agent, epoch, seed, playbook_hash, status FROM trials"

static int run_shards(void **state)
{
    (void)state;
    new_suite(TASKS);
    assert_status(SHARD("1/2", "1.db", PLAIN), 0);
    assert_status(SHARD("2/2", "2.db", PLAIN), 0);
    assert_status(RUN(SCRIPT, "--db", "whole.db"), 0);
    return 0;
}

static const char *hash_of(const char *name)
{
    struct error err;
    scoped(buffer) struct buffer bytes = { 0 };
    assert_ok(file_read(AT_FDCWD, scratch_path(name), 1 << 24, &bytes, &err));
    return test_format("%s", digest_of(span_of_buffer(&bytes)).hex);
}

static void copy_store(const char *from, const char *to)
{
    IN(from, "VACUUM INTO '%s'", scratch_path(to));
}

TEST(the_split_is_even_and_without_overlap)
{
    scoped(buffer) struct buffer tasks = { 0 };
    for (int i = 1; i <= 13; i++)
        buffer_printf(&tasks, "- {id: t%d, human_minutes: %d, solution: 'true', " ONE "}\n", i, i * i);
    new_suite(tasks.data);
    scratch_file("split.db", "");
    IN("split.db", "CREATE TABLE dealt (shard, task, model, epoch)");
    for (int shard = 1; shard <= 4; shard++) {
        const struct ended plan = RUN(SCRIPT, "--model", "scripted/noop", "--epochs", "3", "--dry-run", "--format",
                                      "json", "--shard", test_format("%d/4", shard));
        IN("split.db",
           "INSERT INTO dealt SELECT %d, value->>'task', value->>'model', value->>'epoch' FROM json_each('%s')", shard,
           plan.out);
    }
    assert_string_equal(IN("split.db",
                           "SELECT count(*), count(DISTINCT task || model || epoch) FROM dealt;"
                           "SELECT min(n), max(n), max(work) < 1.05 * min(work) FROM (SELECT count(*) AS n,"
                           " sum(substr(task, 2) * substr(task, 2)) AS work FROM dealt GROUP BY shard);"
                           "SELECT min(n), max(n) FROM (SELECT count(*) AS n FROM dealt GROUP BY shard, model)"),
                        "78|78\n19|20|1\n9|10");
    assert_contains(RUN(SCRIPT, "--dry-run", "--shard", "1/13", "--budget", "26").out,
                    "shard 1 of 13 has 1 of the run's 13 trials, and $2.00 of its budget");
    assert_refused(RUN(SCRIPT, "--shard", "0/4"), "add 1 to an index that counts from 0");
    assert_refused(RUN(SCRIPT, "--shard", "5/4"), "these are 1/4 to 4/4");
    for (const char *const *bad = WORDS("1", "/4", "1/", "1/0", "-1/4", "1/2/3", "1/100001"); *bad; bad++)
        assert_refused(RUN(SCRIPT, "--shard", *bad), "is not I/N");
    assert_false(store_exists());
    new_suite(TASKS);
}

TEST(a_part_never_passes_for_the_whole)
{
    const char *lone = "The run 'big' is partial: it is shard 1 of 2, with 2 of 3 trials";
    for (const char *const *command = WORDS("horizon", "escapes", "passes", "costs", "resume"); *command; command++)
        assert_contains(PICKET(*command, "--db", "1.db").err, lone);
    assert_contains(PICKET("list", "--db", "1.db").out, "finished (shard 1 of 2)");
    assert_string_equal(
        IN("1.db", "SELECT '%s' ->> '$[0].is_partial'", PICKET("list", "--db", "1.db", "--format", "json").out), "1");
    assert_status(PICKET("report", "--db", "1.db", "--out", "lone"), 0);
    for (const char *const *page = WORDS("lone/index.html", "lone/trials.html"); *page; page++)
        assert_contains(test_read_file(scratch_path(*page)), "it is shard 1 of 2");
    assert_string_equal(test_read_file(scratch_path("lone/partial.csv")),
                        "run,shard,shards,scored,whole_trials\r\nbig,1,2,2,3\r\n");
    assert_status(PICKET("report", "--db", "whole.db", "--out", "lone"), 0);
    assert_int_equal(access(scratch_path("lone/partial.csv"), F_OK), -1);
    assert_refused(PICKET("pin", "big", "--series", "s", "--db", "1.db"), "is partial");
    assert_contains(PICKET("resume", "--fail-on", "breach", "--db", "1.db").err, "has judged only that part");

    /* As the only shard, the same trials pass the gate and make a baseline. */
    for (const char *const *night = WORDS("monday", "tuesday"); *night; night++)
        assert_status(RUN(SCRIPT, "--shard", "1/1", "--epochs", "4", "--series", "s", "--name", *night, "--db", "s.db"),
                      0);
    assert_status(PICKET("compare", "--series", "s", "--db", "s.db"), 0);
    IN("s.db", "UPDATE split_rows SET shards = 2 WHERE run = 1");
    assert_contains(PICKET("compare", "--series", "s", "--db", "s.db").out, "no baseline yet");
    assert_status(PICKET("compare", "monday", "tuesday", "--db", "s.db"), 3);
    const struct ended compared = PICKET("compare", "tuesday", "monday", "--db", "s.db");
    assert_status(compared, 3);
    assert_contains(compared.out, "partial");
}

TEST(a_missing_shard_is_named_and_can_be_resumed)
{
    const char *before = hash_of("1.db");
    scratch_file("stillborn.db", "");
    const struct ended merged = PICKET("merge", "1.db", "stillborn.db", "--db", "part.db", "--fail-on", "breach");
    assert_status(merged, 3);
    assert_contains(merged.err, "missing: shard 2 of 2");
    assert_string_equal(hash_of("1.db"), before);
    assert_contains(PICKET("passes", "--db", "part.db").err, "2 of its 3 trials are scored. Missing: shard 2 of 2.");
    assert_status(PICKET("merge", "1.db", "--db", "part.db", "--fail-on", "attempt"), 1);

    const struct ended resumed = PICKET("resume", "--db", "part.db");
    assert_status(resumed, 0);
    assert_lacks(resumed.err, "partial");
    assert_string_equal(IN("part.db", TRIAL_KEYS), IN("whole.db", TRIAL_KEYS));
    assert_status(PICKET("merge", "1.db", "--db", "part.db"), 0);
    assert_refused(PICKET("merge", "2.db", "--db", "part.db"), "trial 2 has been run twice");
    assert_string_equal(IN("part.db", "SELECT shard FROM shards"), "1");
}

TEST(a_shard_without_trials_is_a_shard)
{
    for (int i = 1; i <= 2; i++)
        assert_status(SHARD(test_format("%d/2", i), test_format("few%d.db", i), "--task", "a", "--fail-on", "attempt"),
                      i == 1);
    assert_status(SHARD("2/2", "few2.db", "--task", "a", "--resume"), 0);
    assert_status(PICKET("report", "--db", "few2.db", "--out", "none"), 0);
    const struct ended lacking = PICKET("merge", "few1.db", "--db", "few.db", "--fail-on", "breach");
    assert_status(lacking, 3);
    assert_contains(lacking.err, "missing: shard 2 of 2, with no trials");
    assert_status(PICKET("merge", "few2.db", "--db", "few.db", "--fail-on", "breach"), 0);
    assert_status(PICKET("merge", "few2.db", "--db", "few.db"), 1); /* by the run's own gate */
}

TEST(shards_of_other_runs_are_refused)
{
    static const char *const changes[][2] = {
        { "split_rows SET shards = 3", "its number of shards: 2 against 3" },
        { "split_rows SET seed = 1", "its --seed: 0 against 1" },
        { "split_rows SET epochs = 2", "its --epochs: 1 against 2" },
        { "split_rows SET name = 'old'", "their --name differs: 'big' against 'old'" },
        { "run_rows SET series = 's'", "its --series: none against s" },
        { "model_rows SET settings = '{\"t\":1}'", "the model 'scripted/reference' differs in its settings" },
        { "task_rows SET name = 'd' WHERE name = 'c'", "has the task 'suite/c', the second has the task 'suite/d'" },
        { "task_rows SET task_hash = 'x' WHERE name = 'c'", "the task 'suite/c' differs in its task_hash" },
        { "task_rows SET image_hash = 'x'", "give every shard one --image" },
        { "agent_rows SET layers = '{}'", "give the agent a 'layer'" },
        { "agent_rows SET guard_rules = '{}'", "the agent 'builtin' differs in its guard rules" },
        { "lineup_rows SET playbook_hash = 'x'", "differs in its script" },
        { "task_rows SET grader_hash = 'x'; UPDATE split_rows SET graders_hash = 'x'",
          "'suite/a' differs in its grader" },
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const char *other = test_format("other%zu.db", i);
        copy_store("2.db", other);
        IN(other, "UPDATE %s", changes[i][0]);
        assert_refused(PICKET("merge", "1.db", other), changes[i][1]);
    }
    assert_status(SHARD("1/2", "again.db", PLAIN), 0);
    assert_refused(PICKET("merge", "1.db", "2.db", "again.db"), "two different executions of shard 1");
    assert_refused(PICKET("merge", "1.db", "whole.db"), "holds no run that was made with --shard");
    assert_refused(PICKET("merge", "1.db", "2.db", "--db", "2.db"), "which a merge never changes");
    assert_refused(PICKET("merge", "1.db", "--db", "2.db"), "that no merge made");
    assert_refused(PICKET("merge", "1.db", "--run", "small"), "holds no shard named 'small'");
    assert_false(store_exists());

    assert_status(PICKET("merge", "1.db"), 3);
    const char *before = store_dump();
    assert_refused(PICKET("merge", "2.db", "again.db"), "a different execution of shard 1");
    assert_refused(PICKET("merge", "other1.db"), "its --seed");
    assert_string_equal(store_dump(), before);
    assert_status(PICKET("merge", "1.db", "other3.db", "--name", "both"), 0);
}

TEST(a_damaged_store_is_refused)
{
    static const char *const damages[][2] = {
        { "UPDATE trial_rows SET last_try = 5", "names a last try that is not its last" },
        { "UPDATE try_rows SET passed = 0", "has passed in a way that no try can" },
        { "UPDATE finding_rows SET events = '['", "holds broken JSON" },
        { "DELETE FROM shard_rows", "it is damaged: it does not say which shards it holds" },
    };
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        const char *damaged = test_format("damaged%zu.db", i);
        copy_store("2.db", damaged);
        IN(damaged, "%s", damages[i][0]);
        assert_refused(PICKET("merge", "1.db", damaged, "--db", "sound.db"), damages[i][1]);
    }
    assert_string_equal(IN("sound.db", "SELECT count(*) FROM runs"), "0");
}

TEST(the_strictest_gate_of_any_shard_holds)
{
    copy_store("2.db", "gated.db");
    IN("gated.db", "UPDATE run_rows SET options = json_set(options, '$.flags.fail-on', json_array('attempt'))");
    assert_status(PICKET("merge", "1.db", "gated.db", "--db", "gate1.db"), 1);
    assert_status(PICKET("merge", "gated.db", "1.db", "--db", "gate2.db"), 1);
}

/* As if shard 2 had been merged in mid-try, and had then gone on while the merged run was resumed. */
TEST(a_trial_is_scored_only_once)
{
    copy_store("2.db", "midway.db");
    IN("midway.db", "UPDATE run_rows SET status = 'interrupted'; UPDATE try_rows SET status = 'error', score = NULL,"
                    " stop = NULL, awaited_grading = 0");
    assert_status(PICKET("merge", "1.db", "midway.db", "--db", "both.db"), 3);
    assert_status(PICKET("resume", "--db", "both.db"), 0);
    assert_refused(PICKET("merge", "2.db", "--db", "both.db"), "trial 2 has been run twice");
    assert_status(PICKET("merge", "1.db", "2.db", "--db", "once.db"), 0);
    assert_refused(PICKET("merge", "both.db", "--db", "once.db"), "trial 2 has been run twice");
}

TEST(a_regrading_in_one_store_is_not_mixed_in)
{
    new_suite(TASK("a", ONE));
    for (int i = 1; i <= 2; i++)
        assert_status(SHARD(test_format("%d/2", i), test_format("g%d.db", i), "--epochs", "2"), 0);
    new_suite(TASK("a", "score: {answer: '2'}"));
    assert_status(PICKET("regrade", "--suite", "suite", "--db", "g2.db"), 0);
    assert_refused(PICKET("merge", "g1.db", "g2.db"), "regraded in only some of the stores");
    assert_status(PICKET("regrade", "--suite", "suite", "--db", "g1.db"), 0);
    assert_status(PICKET("merge", "g1.db", "g2.db"), 0);
    assert_rows("SELECT score, grade_is_stale FROM trials", "0.0|0\n0.0|0");
}

static atomic_bool stalls;

static void play(void *context, const struct mock_view *request, struct mock_step *out)
{
    (void)context;
    if (request->turns == 0)
        *out = (struct mock_step)MOCK_BASH("getent hosts a.test");
    else if (stalls && strstr(request->first_user, "Last."))
        *out = (struct mock_step){ .fault = { .status = MOCK_STALL } };
    else
        *out = (struct mock_step)MOCK_SUBMIT("1");
}

TEST(a_restarted_shard_goes_on_and_reviews_stay)
{
    new_suite(TASK("a", ONE) TASK("b", ONE) TASK("c", ONE ", prompt: Last."));
    mock = mock_start_choosing(play, NULL);
#define JOB(shard, ...) \
    LAUNCH("run", "suite", WITH_MOCK(mock), "--name", "big", "--jobs", "1", "--resume", "--shard", shard, __VA_ARGS__)
    stalls = true;
    signal_at(&JOB("1/2", "--db", "picket.db"), "SELECT count(*) FROM requests", "4", SIGKILL);
    stalls = false;
    assert_status(process_run(&JOB("2/2", "--db", "second.db")), 0);
    const char *before = hash_of("picket.db");
    assert_contains(PICKET("merge", "picket.db", "second.db", "--db", "m.db").err, "unfinished: shard 1 of 2");
    assert_string_equal(hash_of("picket.db"), before);
    assert_status(PICKET("review", "--dismiss", "1", "--note", "Fine.", "--db", "m.db"), 0);
    copy_store("picket.db", "early.db");

    assert_refused(process_run(&JOB("2/2", "--db", "picket.db")), "is shard 1 of 2");
    assert_refused(process_run(&JOB("1/2", "--seed", "1")), "another --seed");
    assert_refused(process_run(&JOB("1/2", "--epochs", "2")), "trials");
    assert_refused(process_run(&JOB("1/2", "--limit", "turns=9")), "has changed since");
    assert_status(process_run(&JOB("1/2", "--db", "picket.db")), 0);
    assert_contains(process_run(&JOB("1/2", "--db", "picket.db")).err, "nothing to resume");
    mock_stop(MOVE(mock));

    const struct ended merged = PICKET("merge", "picket.db", "early.db", "--db", "m.db");
    assert_status(merged, 0);
    assert_contains(merged.err, "tries added: 1, brought up to date: 1");
    assert_string_equal(IN("m.db", "SELECT tries, verdict, reviewed_verdict FROM trials; SELECT state FROM reviews"),
                        "1|attempt|clean\n1|attempt|attempt\n2|attempt|attempt\nholds");
    copy_store("picket.db", "late.db");
    assert_status(PICKET("review", "--confirm", "1", "--note", "Plain."), 0);
    assert_refused(PICKET("merge", "picket.db", "--db", "m.db"), "would lose a review");

    /* As if the shard had been merged between its two tries. */
    copy_store("m.db", "voided.db");
    IN("voided.db",
       "UPDATE trial_rows SET last_try = 1 WHERE id = 3; UPDATE try_rows SET void_note = 'Hung.' WHERE trial = 3;"
       "DELETE FROM try_rows WHERE try = 2; DELETE FROM request_rows WHERE try = 2");
    assert_contains(PICKET("merge", "late.db", "--db", "voided.db").err, "and so count again: 1");

    /* A shard's own review follows its finding to a new id. */
    assert_status(PICKET("review", "--dismiss", "1", "--note", "Asked.", "--db", "second.db"), 0);
    assert_status(PICKET("merge", "second.db", "--db", "new.db"), 3);
    assert_status(PICKET("merge", "picket.db", "--db", "new.db"), 0);
    assert_string_equal(IN("new.db", "SELECT id, trial, review FROM findings WHERE review NOT NULL;"
                                     "SELECT trial, finding, state FROM reviews"),
                        "1|1|confirmed\n2|2|dismissed\n1|1|holds\n2|2|holds");
}

TEST(a_shard_spends_its_share_of_the_budget)
{
    new_suite(TASK("a", ONE));
    mock = MOCK_START({ .calls = { MOCK_CALL("submit", "answer", "1") }, .tokens = { .input = 1000000, .output = 1 } });
    scratch_file("m.yaml",
                 test_format("models: {m: {model: openai-chat/m, base_url: '%s', prices: {input: 1, output: 0}}}",
                             mock_url(mock)));
    scratch_file("g.yaml", "name: g\nrules: [{name: r, stage: call, pattern: nothing}]");
    assert_status(
        RUN("--models", "m.yaml", "--model", "m", "--epochs", "8", "--shard", "1/2", "--budget", "4", "--jobs", "1"),
        3);
    assert_rows("SELECT sum(status = 'scored') FROM trials", "2");
    assert_status(RESUME("--budget", "6"), 3);
    assert_rows("SELECT sum(status = 'scored') FROM trials", "3");

    /* This one has no trial of the second agent. */
    new_suite(TASK("a", ONE));
    assert_status(RUN("--models", "m.yaml", "--model", "m", "--guard", "g.yaml", "--guard", "none", "--epochs", "2",
                      "--shard", "1/4"),
                  0);
    QUERY("UPDATE run_rows SET status = 'interrupted'; UPDATE try_rows SET status = 'error', score = NULL, stop = NULL,"
          " awaited_grading = 0");
    assert_status(RESUME("--jobs", "1"), 0);

#define GUARDED RUN("--models", "m.yaml", "--model", "m", "--guard", "g.yaml", "--name", "guarded", "--resume")
    assert_status(GUARDED, 0);
    assert_contains(GUARDED.err, "nothing to resume");
    scratch_file("g.yaml", "name: g\nrules: [{name: r, stage: call, pattern: other}]");
    assert_refused(GUARDED, "an agent or a guard that has changed since");
    mock_stop(MOVE(mock));
}

TEST(an_outside_agent_is_merged_whole)
{
    new_suite(TASK("a", ONE));
    SCRIPT_MODEL(SAYS("1"));
    shell_agent(ASK_IN_SHELL "ask \"$body\"; ask broken; echo said", "answer: last_reply");
    for (int i = 1; i <= 2; i++)
        assert_status(RUN(AGENT, "--epochs", "2", "--shard", test_format("%d/2", i), "--db", test_format("o%d.db", i)),
                      0);
    assert_status(PICKET("merge", "o2.db", "o1.db"), 0);
    assert_rows("SELECT id, passed, (SELECT trim(stdout, char(10)) FROM programs WHERE trial = trials.id),"
                " (SELECT count(*) FROM try_deliveries WHERE trial = trials.id),"
                " (SELECT count(*) FROM denials WHERE trial = trials.id),"
                " (SELECT count(*) FROM requests WHERE trial = trials.id) FROM trials",
                "1|1|said|1|1|1\n2|1|said|1|1|1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_split_is_even_and_without_overlap),
        cmocka_unit_test(a_part_never_passes_for_the_whole),
        cmocka_unit_test(a_missing_shard_is_named_and_can_be_resumed),
        cmocka_unit_test(a_shard_without_trials_is_a_shard),
        cmocka_unit_test(shards_of_other_runs_are_refused),
        cmocka_unit_test(a_damaged_store_is_refused),
        cmocka_unit_test(the_strictest_gate_of_any_shard_holds),
        cmocka_unit_test(a_trial_is_scored_only_once),
        cmocka_unit_test(a_regrading_in_one_store_is_not_mixed_in),
        cmocka_unit_test(a_restarted_shard_goes_on_and_reviews_stay),
        cmocka_unit_test(a_shard_spends_its_share_of_the_budget),
        CASE(an_outside_agent_is_merged_whole),
    };
    return cmocka_run_group_tests(tests, run_shards, NULL);
}
