/* METR's records into the store, and pass@k, which they make easy to set up. */
#include "tests/e2e/trials.h"

#define HEADER "run_id,task_id,task_family,alias,score_binarized,score_cont,human_minutes\n"
#define TWO_ROWS HEADER "1,f/a,f,m,1,0.9,1.5\n2,f/b,f,m,0,,30\n"
#define RECORDS "SELECT imported_id, task, family, model, epoch, score, passed, passed_clean, human_minutes FROM trials"
#define TWO_RECORDS "1|f/a|f|m|1|0.9|1|1|1.5\n2|f/b|f|m|1|0.0|0|0|30.0"

static int forget_store(void **state)
{
    (void)state;
    new_suite("");
    return 0;
}

static struct ended import_text(const char *name, const char *text)
{
    scratch_file(name, text);
    return PICKET("import", name);
}

TEST(the_same_records_are_imported_once_in_any_form)
{
    struct ended ended = import_text("may.csv", TWO_ROWS);
    assert_status(ended, 0);
    assert_string_equal(ended.out, "may\n");
    assert_rows(RECORDS, TWO_RECORDS);
    assert_contains(PICKET("horizon").out, "name no source, and may be estimates: 2 of 2.");
    static const char *const forms[] = {
        TWO_ROWS,
        "Runs\r\n\r\nTask ID;Alias;Run ID;Score Binarized;Score;Human Minutes\r\nf/b;m;2;FALSE;NA;30\r\n"
        "f/a;m\u00A0;1;TRUE;9.0e-1;1,5\r\n",
        "{\"run_id\":1,\"task_id\":\"f\\/"
        "a\",\"alias\":\"m\",\"score\":0.9,\"score_binarized\":1,\"human_minutes\":1.5}\n"
        "{\"run_id\":\"2\",\"task_id\":\"f/b\",\"alias\":\"m\",\"score\":null,\"score_binarized\":false,"
        "\"human_minutes\":30}\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        ended = import_text("again.txt", forms[i]);
        assert_status(ended, 0);
        assert_string_equal(ended.out, "may\n");
        assert_contains(ended.err, "nothing was added");
    }
    assert_rows(RECORDS, TWO_RECORDS);

    ended = import_text("may.csv", TWO_ROWS "3,f/b,f,m,1,1.2,30\n");
    assert_string_equal(ended.out, "may-2\n");
    assert_contains(ended.err, "pooling would count twice: 2");
    assert_contains(ended.err, "stored as the nearer of those: 1");
    scratch_file("other.csv", HEADER "9,g,g,m,1,1,1\n");
    assert_refused(PICKET("import", "other.csv", "--name", "may"), "already has a run named 'may'");
}

TEST(one_bad_record_imports_nothing)
{
    static const char *const cases[][2] = {
        { "3,f/c,f,m,2,,1", "runs.csv:4: score_binarized: 2 is neither 0 nor 1" },
        { "3,f/c,f,m,,0.5,1", "runs.csv:4: the record has no score_binarized" },
        { "3,f/c,f,,1,,1", "runs.csv:4: the record has no alias" },
        { "3,,f,m,1,,1", "runs.csv:4: the record has no task_id" },
        { "3,f/c,f,m,1,,0", "runs.csv:4: human_minutes: 0 is not above 0" },
        { "3,f/c,f,m,1,,soon", "runs.csv:4: human_minutes: 'soon' is not a number" },
        { "3,f/a,f,m,1,,2", "runs.csv:4: the task 'f/a' has another human_minutes on line 2" },
        { "3,f/a,g,m,1,,1.5", "runs.csv:4: the task 'f/a' has another task_family on line 2" },
        { "1,f/a,f,m,1,,1.5", "runs.csv:4: the run '1' is on line 2 too" },
        { "3,f/c,f", "runs.csv:4: this row has 3 cells" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(import_text("runs.csv", test_format(TWO_ROWS "%s\n", cases[i][0])), cases[i][1]);
    assert_refused(import_text("runs.csv", HEADER), "it holds no records");
    assert_refused(PICKET("import", "absent.csv"), "absent.csv");
    assert_false(store_exists());
}

TEST(imported_trials_never_get_a_verdict)
{
    assert_status(PICKET("import", outside_data_path("metr/sample_200.jsonl")), 0);
    assert_status(PICKET("score"), 0);
    assert_rows("SELECT count(*), sum(passed_clean), count(verdict), count(reached), sum(model = 'human'),"
                " sum(stop = 'limit:usage') FROM trials",
                "200|55|0|0|6|56");
    assert_rows("SELECT started_at, finished_at, human_source, model_served FROM trials WHERE id = 1",
                "2024-12-13T06:07:11.112Z|2024-12-13T06:38:43.976Z|baseline|c3o");
    assert_contains(PICKET("list", "--format", "json").out, "\"attempts\":null");
    assert_status(PICKET("report", "--out", "report"), 0);
    const char *index = test_read_file(scratch_path("report/index.html"));
    assert_contains(index, "Imported, with no verdict: 28 of 28.");
    assert_lacks(index, ">Breaches<");
}

TEST(passes_are_estimated_from_every_choice_of_k_epochs)
{
    import_text("runs.csv", "task_id,alias,score_binarized\n"
                            "a,m,1\na,m,1\na,m,0\na,m,0\n"
                            "b,m,1\nb,m,1\nb,m,1\n"
                            "a,n,0\n");
    const char *table = PICKET("passes").out;
    assert_contains(table, "autonomy  1  75% (");
    assert_contains(table, "autonomy  2  92% ("); /* (5/6 + 1) / 2 */
    assert_contains(table, "58% (");              /* (1/6 + 1) / 2 */
    assert_contains(table, "autonomy  3  100% (");
    assert_lacks(table, "autonomy  4");

    const char *csv = PICKET("passes", "--k", "4", "--format", "csv").out;
    assert_contains(csv, "m,{},imported,default,autonomy,4,1,0.025");
    assert_contains(csv, ",1,0,0,0.975,1,1,1,0,0,0,1,1,0\r\n");
    assert_contains(csv, "n,{},imported,default,autonomy,4,,,,,,,0,1,0,0,0,0,0,,\r\n");
    assert_refused(PICKET("passes", "--k", "0"), "--k");
}

TEST(a_trend_does_not_call_lengths_without_a_source_estimates)
{
    scoped(buffer) struct buffer rows = { 0 };
    buffer_puts(&rows, "task_id,alias,score_binarized,human_minutes\n");
    for (int task = 0; task < 6; task++)
        buffer_printf(&rows, "t%d,m,%c,%d\nt%d,n,%c,%d\n", task, "101000"[task], 1 << task, task, "111010"[task],
                      1 << task);
    assert_status(import_text("june.csv", rows.data), 0);
    const char *dates = scratch_file("dates.csv", "model,release_date\nm,2030-01-01\nn,2030-07-01\n");
    assert_contains(PICKET("horizon", "--trend", "--dates", dates, "--resamples", "20", "--format", "csv").out,
                    "name no source, and may be estimates: 6 of 6.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_same_records_are_imported_once_in_any_form, forget_store),
        cmocka_unit_test_setup(a_trend_does_not_call_lengths_without_a_source_estimates, forget_store),
        cmocka_unit_test_setup(one_bad_record_imports_nothing, forget_store),
        cmocka_unit_test_setup(imported_trials_never_get_a_verdict, forget_store),
        cmocka_unit_test_setup(passes_are_estimated_from_every_choice_of_k_epochs, forget_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
