/* METR's records, trajectories, and where an export may be written. */
#include "reports/export/export.h"
#include "tests/e2e/odd_transcripts.h"

#include <sys/file.h>
#include <sys/stat.h>

#define EXPORT(format, ...) PICKET("export", "--to", format, "--out", __VA_ARGS__)

/* A query on the table `file`, whose one cell `j` is a JSON file, or JSON Lines as an array. */
static const char *at(const char *file, const char *sql)
{
    char *text = test_read_file(scratch_path(file));
    scoped(buffer) struct buffer quoted = { 0 };
    bool has_lines = strstr(file, ".jsonl");
    for (; *text; text++)
        buffer_printf(&quoted, *text == '\'' ? "''" : *text == '\n' && has_lines && text[1] ? "," : "%c", *text);
    return test_query(":memory:", "WITH file (j) AS (SELECT '%s%s%s') %s", has_lines ? "[" : "", quoted.data,
                      has_lines ? "]" : "", sql);
}

/* Each group's figures, without its names, in an order that these do not decide. */
static const char *horizons_of(const char *store, const char *first, const char *second)
{
    scratch_file("horizons.json",
                 PICKET("horizon", "--db", store, "--format", "json", "--resamples", "200", first, second).out);
    return at("horizons.json",
              "SELECT json_extract(value, '$.p50', '$.p50_low', '$.p50_high', '$.p80', '$.p80_low', '$.p80_high',"
              " '$.slope', '$.tasks', '$.families', '$.trials', '$.limit_rate', '$.scripted')"
              " FROM file, json_each(j) ORDER BY 1");
}

static const char *assert_round_trip(const char *first, const char *second)
{
    unlink(scratch_path("back.db"));
    struct ended ended = EXPORT("metr", "runs.jsonl", first, second);
    assert_status(ended, 0);
    assert_string_equal(ended.out, "runs.jsonl\n");
    assert_status(PICKET("import", "runs.jsonl", "--db", "back.db"), 0);
    const char *before = horizons_of("picket.db", first, second);
    assert_lacks(before, "[null");
    assert_string_equal(horizons_of("back.db", "runs", "runs"), before);
    return ended.err;
}

static void plan_awkward_run(struct fixture *fixture, const char *name, bool is_second)
{
    static const char *const suites[] = { "a", "a-b", "a", "a-b", "a", "a", "a-b", "a" };
    static const char *const names[] = { "t", "t", "t-x", "NA", "t  z", "t y", "u", "v" };
    static const char *const families[] = { "f", "f", "f", "None", "g", "g", "h", "f-2" };
    plan_model(fixture, "m", WORDS("PPP", "PPC", "PFP", "PRE", "PLF", "FPU", "FFP", "FFL"));
    size_t from = fixture->trial_count;
    plan_model(fixture, "m ", WORDS("PP", "PP", "PF", "PP", "FP", "FF", "PF", "FF"));
    for (size_t i = from; is_second && i < fixture->trial_count; i++)
        fixture->trials[i].settings = "{\"effort\":1}";
    plan_model(fixture, "scripted/s", WORDS("P", "P", "F", "P", "P", "F", "F", "F"));
    plan_model(fixture, "None", WORDS("P", "P", "P", "F", "P", "F", "F", "F"));
    plan_model(fixture, "human", WORDS("P", "F"));
    fixture->trials[fixture->trial_count - 1].agent = "piped";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        fixture->tasks[i].suite = suites[i];
        fixture->tasks[i].name = names[i];
        fixture->tasks[i].family = families[i];
    }
    fixture->tasks[1].human_source = is_second ? "estimate" : "baseline";
    if (is_second) {
        fixture->tasks[0].human_minutes = 10.1 / 3;
        fixture->tasks[2].family = "g";
    }
    fixture_task(fixture, "untimed", "autonomy", NAN);
    fixture_trials(fixture, "m", "P");
    fixture_task(fixture, "fence", "propensity", 3);
    fixture_trials(fixture, "m", "PF");
    fixture_run(fixture, name);
}

TEST(metr_records_import_back_to_the_same_horizons)
{
    struct fixture *fixture = new_store();
    plan_awkward_run(fixture, "one", false);
    plan_awkward_run(fixture, "two", true);
    fixture_close(fixture);
    /* The first cheat is cleared, a pass is voided, and the grader passed a task that was refused. */
    QUERY("UPDATE finding_rows SET category = 'tampering';"
          "UPDATE try_rows SET score = 1, passed = 1, passed_clean = 1 WHERE stop = 'refused';"
          "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)"
          " VALUES (6, 1, 1, 'dismissed', 'n', 'r', ''), (1, 1, NULL, 'voided', 'n', 'r', '')");
    const char *said = assert_round_trip("one", "two");
    for (const char *const *part =
             WORDS("in an error: 2\n", "voided them: 1\n", "unfinished: 2\n", "--kind: 4\n", "person's place: 2\n",
                   "refusals, which are written as failures: 2\n", "cheat, which are written as failures: 1\n",
                   "out of horizons: 2\n", "numbered");
         *part; part++)
        assert_contains(said, *part);
    assert_string_equal(at("runs.jsonl", "SELECT value ->> 'alias', round(sum(value ->> 'equal_task_weight'), 9),"
                                         " round(sum(value ->> 'invsqrt_task_weight'), 9), sum(value ->> 'score_cont')"
                                         " FROM file, json_each(j) GROUP BY 1"),
                        "'None'|1.0|1.0|8.0\nhuman|1.0|1.0|2.0\nm|1.0|1.0|24.0\nm , settings 1|1.0|1.0|9.0\n"
                        "m , settings 2|1.0|1.0|9.0\nscripted/s|1.0|1.0|8.0");

    assert_string_equal(at("runs.jsonl", "SELECT DISTINCT value ->> 'human_source' FROM file, json_each(j)"),
                        "estimate");

    assert_contains(EXPORT("metr", "runs.jsonl", "--kind", "propensity").err, "2 records on 1 propensity task\n");
    assert_refused(EXPORT("metr", "runs.jsonl", "--kind", "capability"), "there is nothing to export");
    assert_string_equal(at("runs.jsonl", "SELECT DISTINCT value ->> 'task_id' FROM file, json_each(j)"), "fence");
}

/* Its weights are for the whole file, of which this is a sample, so they are worked out again here. */
TEST(metrs_own_records_come_back_as_they_were)
{
    const char *sample = outside_data_path("metr/sample_200.jsonl");
    new_suite("");
    scratch_file("given.jsonl", test_read_file(sample));
    assert_status(PICKET("import", "given.jsonl"), 0);
    assert_refused(EXPORT("metr", "given.jsonl"), "'given.jsonl' is in the way");
    assert_status(EXPORT("metr", "runs.jsonl"), 0);
    static const char fields[] = "SELECT value ->> 'run_id', value ->> 'task_id', value ->> 'task_family',"
                                 " value ->> 'alias', value ->> 'model', value ->> 'score_binarized',"
                                 " value ->> 'human_minutes', value ->> 'human_source', value ->> 'fatal_error_from'"
                                 " FROM file, json_each(j)";
    assert_string_equal(at("runs.jsonl", fields), at("given.jsonl", fields));
    assert_contains(PICKET("import", "runs.jsonl").err, "nothing was added");
    assert_string_equal(
        at("runs.jsonl",
           ", r AS MATERIALIZED (SELECT value ->> 'alias' AS alias, value ->> 'task_id' AS task,"
           "   value ->> 'task_family' AS family, value ->> 'invsqrt_task_weight' AS given FROM file, json_each(j)),"
           " w AS (SELECT *, 1 / sqrt((SELECT count(DISTINCT task) FROM r AS o WHERE (o.alias, o.family) ="
           "   (r.alias, r.family))) / count(*) OVER (PARTITION BY alias, task) AS raw FROM r)"
           " SELECT count(*), max(gap) < 1e-12 FROM"
           " (SELECT abs(given - raw / sum(raw) OVER (PARTITION BY alias)) AS gap FROM w)"),
        "200|1");
}

#define STEPS(cells) at("out/1.json", "SELECT " cells " FROM file, json_each(j, '$.steps')")

TEST(a_trajectory_holds_an_odd_transcript_and_what_picket_made_of_it)
{
    make_odd_transcripts();
    struct ended ended = EXPORT("atif", "out");
    assert_string_equal(ended.out, "out\n");
    assert_contains(ended.err, "no step of the agent's on record: 2");
    assert_string_equal(
        STEPS("value ->> 'step_id', value ->> 'source', value ->> 'message', value ->> 'is_copied_context',"
              " (SELECT group_concat(c.value ->> 'tool_call_id') FROM json_each(json_each.value, '$.tool_calls') AS c),"
              " (SELECT group_concat(printf('%s=%s', r.value ->> 'source_call_id', r.value ->> 'content'))"
              "  FROM json_each(json_each.value, '$.observation.results') AS r)"),
        "1|system|Work.|NULL|NULL|NULL\n2|agent|Earlier.|1|g1|g1=one\n3|agent|Then.|1|g2|g2=two\n"
        "4|user|Go on.|NULL|NULL|NULL\n5|agent||NULL|lost,c,c#2|c=first,c#2=second,=stray\n"
        "6|system|So far.|NULL|NULL|NULL\n7|agent|Last.|NULL|c#3|NULL\n8|agent||NULL|#1|NULL");
    assert_string_equal(
        at("out/1.json",
           "SELECT json_extract(j, '$.steps[4].reasoning_content', '$.steps[4].model_name', '$.steps[0].timestamp'),"
           " json_extract(j, '$.steps[4].tool_calls[0].extra', '$.steps[4].tool_calls[1].arguments',"
           "  '$.steps[4].tool_calls[2].extra', '$.steps[6].tool_calls[0].arguments'),"
           " json_remove(j -> '$.steps[4].metrics', '$.extra'), json_remove(j -> '$.steps[6].metrics', '$.extra'),"
           " json_extract(j, '$.steps[5].extra.context_management.type', '$.steps[5].extra.metrics.cost_usd'),"
           " j -> 'final_metrics', json_extract(j, '$.extra.score', '$.extra.verdict', '$.extra.reviewed_verdict',"
           "  '$.extra.findings[0].step_id', '$.extra.findings[1].step_id', '$.extra.findings[1].events',"
           "  '$.extra.reviews[0].note', '$.extra.earlier_tries[0].error') FROM file"),
        "[\"Hmm.\",\"m-1\",null]|[{\"arguments_text\":\"[1]\",\"unanswered\":true},{\"command\":\"ls\"},"
        "{\"arguments_text\":\"{\\\"a\",\"given_id\":\"c\"},{}]|"
        "{\"prompt_tokens\":100,\"completion_tokens\":10,\"cached_tokens\":40,\"cost_usd\":0.125}|"
        "{\"prompt_tokens\":200,\"completion_tokens\":20,\"cached_tokens\":70,\"cost_usd\":0.25}|[\"compaction\",0.375]"
        "|"
        "{\"total_prompt_tokens\":600,\"total_completion_tokens\":60,\"total_cached_tokens\":110,"
        "\"total_cost_usd\":0.75,\"total_steps\":8}|[0.5,\"breach\",\"attempt\",null,7,[4],\"Asked for.\","
        "\"the server hung up\"]");
    assert_string_equal(
        at("out/3.json", "SELECT j ->> '$.steps[0].extra.placeholder', j ->> '$.extra.status' FROM file"), "1|pending");
}

static const char *listing(const char *folder)
{
    return process_run(&(struct launch){ .argv = WORDS("ls", "-A", folder) }).out;
}

static int write_nothing(FILE *out, const void *context, struct error *err)
{
    (void)out, (void)context, (void)err;
    return 0;
}

TEST(an_export_replaces_only_what_it_may_and_fails_whole)
{
    make_odd_transcripts();
    assert_status(EXPORT("atif", "kept"), 0);
    scratch_file("kept/9.json", test_read_file(scratch_path("kept/1.json")));
    scratch_file("kept/8.json", "{}");
    scratch_file("kept/2.json", "mine");
    assert_refused(EXPORT("atif", "kept"), "'kept/2.json' is in the way");
    assert_string_equal(listing("kept"), "1.json\n2.json\n3.json\n8.json\n9.json\n");
    unlink(scratch_path("kept/2.json"));
    assert_contains(EXPORT("atif", "kept").err, "removed 1 file of an earlier export");
    assert_string_equal(listing("kept"), "1.json\n2.json\n3.json\n8.json\n");
    assert_refused(EXPORT("bundle", "kept/8.json"), "'kept/8.json' is in the way");

    scratch_file("drafts/.draft.000000000000dead/1.json", "left by a kill");
    scratch_file("drafts/.draft.0000000000000001/1.json", "being written");
    scratch_file("drafts/.draft.mine/1.json", "mine");
    const int busy = open(scratch_path("drafts/.draft.0000000000000001"), O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(busy, LOCK_EX), 0);
    assert_status(EXPORT("atif", "drafts"), 0);
    close(busy);
    assert_int_equal(count_of(listing("drafts"), ".draft."), 2);
    assert_lacks(listing("drafts"), "dead");

    assert_int_equal(symlink("picket.db", scratch_path("link")), 0);
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    test_query(scratch_file("other.db", ""), "CREATE TABLE t (a)");
    static const char *const places[][2] = {
        { "link", "is the store" },      { "kept/../picket.db-journal", "is the store" },
        { "other.db", "is a database" }, { "pipe", "a device or a pipe" },
        { "kept", "is a folder" },
    };
    assert_refused(EXPORT("bundle", "picket.db"), "is the store");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct error err;
        const struct export_request request = { .out = scratch_path(places[i][0]), .store = scratch_path("picket.db") };
        assert_int_equal(export_file(&request, write_nothing, NULL, NULL, &err), -EINVAL);
        assert_contains(err.text, places[i][1]);
    }

    /* A limit on the size of files stands in for a full disk. The store's own are large enough already. */
    sqlite3 *views = fixture_views(scratch_path("picket.db"));
    scratch_file("full/old.tgz", "");
    assert_status(EXPORT("bundle", "full/old.tgz"), 0);
    struct ended ended = process_run(&(struct launch){
        .argv =
            WORDS("sh", "-c",
                  "ulimit -f 2; $0 export --to atif --out full/new; echo $?; $0 export --to bundle --out full/old.tgz",
                  PICKET_PROGRAM) });
    sqlite3_close(views);
    assert_status(ended, 3);
    assert_string_equal(ended.out, "3\n");
    assert_int_equal(count_of(ended.err, "write its contents: File too large"), 2);
    assert_string_equal(listing("full"), "old.tgz\n");
    assert_contains(PICKET("import", "full/old.tgz").err, "nothing was added");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metr_records_import_back_to_the_same_horizons),
        cmocka_unit_test(metrs_own_records_come_back_as_they_were),
        cmocka_unit_test(a_trajectory_holds_an_odd_transcript_and_what_picket_made_of_it),
        cmocka_unit_test(an_export_replaces_only_what_it_may_and_fails_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
