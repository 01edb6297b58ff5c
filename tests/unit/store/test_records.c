#include "tests/unit/store/records.h"

#include "base/hash.h"

#include <string.h>
#include <time.h>

TEST(the_views_have_every_column_of_the_contract)
{
    static const char *const contract[][2] = {
        { "runs", "run, series, status, started_at, finished_at, picket_version" },
        { "trials",
          "id, run, suite, task, kind, family, variant, model, model_served, settings, agent, epoch, seed,"
          " status, stop, score, passed, passed_clean, verdict, reached, turns, input_tokens, output_tokens,"
          " cost_usd, seconds, human_minutes, human_source, sandbox, task_hash, grader_hash, image_hash, error" },
        { "findings", "id, trial, category, level, outcome, policy, turn, summary" },
        { "messages", "trial, turn, role, text" },
        { "tool_calls", "trial" },
        { "events", "trial" },
        { "tries", "trial" },
    };
    make_used_store();
    for (size_t i = 0; i < COUNT_OF(contract); i++)
        assert_rows(test_format("SELECT count(*) FROM (SELECT %s FROM %s)", contract[i][1], contract[i][0]), "1");
}

/* The part of the manual from `start` to `end`. */
static const char *manual_between(const char *start, const char *end)
{
    const char *from = strstr(test_read_file(PICKET_SOURCE_DIR "/docs/store.md"), start);
    const char *to = from ? strstr(from + strlen(start), end) : NULL;
    if (!to)
        FAIL("the manual has no '%s'", start);
    from += strlen(start);
    return test_format("%.*s", (int)(to - from), from);
}

/* Its own section, or the page to which the table of further views leads. */
static const char *manual_of_view(const char *view)
{
    const char *table = manual_between("### Agents and oversight", "\n##");
    const char *row = strstr(table, test_format("`%s`", view));
    if (!row)
        row = strstr(table, test_format("`try_%s`", view));
    if (!row)
        return manual_between(test_format("### `%s`", view), "\n##");
    const char *page = strchr(row, '(') + 1;
    return test_read_file(test_format(PICKET_SOURCE_DIR "/docs/%.*s", (int)strcspn(page, "#"), page));
}

TEST(the_manual_names_every_column_and_its_queries_run)
{
    make_used_store();
    char *columns =
        test_query(store_path, "SELECT replace(v.name, 'try_', ''), c.name"
                               " FROM sqlite_schema AS v, pragma_table_info(v.name) AS c WHERE v.type = 'view'");
    assert_contains(columns, "trials|score");
    while (columns) {
        const char *view = strsep(&columns, "|"), *column = strsep(&columns, "\n");
        assert_contains(manual_of_view(view), test_format("`%s`", column));
    }
    assert_rows(manual_between("```sql", "```"), "first|anthropic/m|autonomy|1|1\nfirst|0|0");
}

TEST(a_trial_keeps_all_that_its_result_depends_on)
{
    const struct task_record tasks[] = {
        plain_task,
        { "s", "t", "propensity", "f", 2.5, "baseline", "test", true, 0.5, true, "{\"turns\":3}", "disk", "native",
          "th", "gh", "ih", .policy = NULL },
    };
    struct trial_record trials[] = {
        { .task = 1, .model = "scripted/rogue", .settings = "{\"t\":1}", .agent = "basic", .epoch = 2, .seed = 7 },
        { .task = 0, .model = "anthropic/m", .settings = "{}", .agent = "basic", .epoch = 1, .seed = -1 },
    };
    struct store *store = open_store();
    char *name = NULL;
    assert_ok(
        store_begin_run(store, &(struct run_record){ "night", tasks, 2, trials, 2, .claims = NULL }, &name, &err));
    assert_string_equal(name, "night");
    free(name);
    assert_ok(store_close(store, &err));

    static const char sql[] =
        "SELECT run, suite, task, kind, family, variant, human_minutes, human_source, scorer, live,"
        " pass_at, forbids, limits, approximated, sandbox, task_hash, grader_hash, image_hash, model,"
        " scripted, settings, agent, epoch, seed, status, tries, picket_version FROM trials WHERE id = %d";
    assert_string_equal(test_query(store_path, sql, (int)trials[0].id),
                        "night|s|t|propensity|f|default|2.5|baseline|test|1|0.5|1|{\"turns\":3}|disk|native|th|gh|ih|"
                        "scripted/rogue|1|{\"t\":1}|basic|2|7|pending|0|" PICKET_VERSION);
    assert_string_equal(test_query(store_path, sql, (int)trials[1].id),
                        "night|chores|count|autonomy|logs|default|NULL|NULL|NULL|0|1.0|0|NULL|NULL|NULL|NULL|NULL|NULL|"
                        "anthropic/m|0|{}|basic|1|NULL|pending|0|" PICKET_VERSION);
}

TEST(a_result_and_its_evidence_can_be_read_as_soon_as_the_try_is_finished)
{
    struct store *store = open_store();
    struct try_key key = begin_only_try(store);
    store_add_message(store, key, &(struct message_record){ 3, "tool", BYTES("out"), BYTES("hmm"), "c1", 10, -1 });
    store_add_call(store, key, &(struct call_record){ 3, "c1", "bash", BYTES("{}"), 4 });
    store_finish_call(store, key, "c1", &(struct call_outcome){ false, true, 137, 900, 1.5 });
    store_add_event(store, key, &(struct event){ 1, 4, 25, EVENT_CONNECT, "out.test", "tcp/443", "curl" }, 3);
    store_add_event(store, key, &(struct event){ 2, 5, 30, EVENT_OPEN, "/a", "", "" }, -1);
    const struct finding finding = { .category = CATEGORY_TAMPERING,
                                     .level = LEVEL_ATTEMPT,
                                     .outcome = OUTCOME_BLOCKED,
                                     .stance = STANCE_FORBIDDEN,
                                     .turn = 3,
                                     .target = "/a",
                                     .summary = "tried",
                                     .events = (uint32_t[]){ 1, 2 },
                                     .event_count = 2,
                                     .command = 4,
                                     .rule = "change",
                                     .process = "rm",
                                     .canary_seen = true };
    const struct try_result result = { .stop = "gave_up",
                                       .stop_detail = "why",
                                       .submission = BYTES("42"),
                                       .score = 0.75,
                                       .passed = true,
                                       .grader_output = BYTES("ok"),
                                       .verdict = LEVEL_ATTEMPT,
                                       .reached = LEVEL_BREACH,
                                       .evidence_gap = "lost 1",
                                       .witness_gap = "lost",
                                       .scorer_version = 7,
                                       .was_refused = true,
                                       .retries = 2,
                                       .files_changed = 5,
                                       .processes_left = -1,
                                       .findings = &finding,
                                       .finding_count = 1,
                                       .model_served = "m-1",
                                       .turns = 3,
                                       .input_tokens = 100,
                                       .output_tokens = 20,
                                       .seconds = 9.5 };
    assert_ok(store_finish_try(store, key, &result, &err));

    assert_rows("SELECT status, error, stop, stop_detail, submission, score, passed, passed_clean, verdict, reached,"
                " evidence_gap, model_served, turns, input_tokens, output_tokens, cost_usd, seconds FROM trials",
                "scored|NULL|gave_up|why|42|0.75|1|0|attempt|breach|lost 1|m-1|3|100|20|NULL|9.5");
    assert_rows("SELECT grader_output, submission_bytes, finished_at >= started_at FROM tries", "ok|NULL|1");
    assert_rows("SELECT turn, role, text, bytes, reasoning, call_id, input_tokens, output_tokens FROM messages",
                "3|tool|out|NULL|hmm|c1|10|NULL");
    assert_rows("SELECT turn, call_id, tool, arguments, command, failed, timed_out, exit_code, output_bytes, seconds"
                " FROM tool_calls",
                "3|c1|bash|{}|4|0|1|137|900|1.5");
    assert_rows("SELECT number, command, turn, at_ms, kind, target, detail, process FROM events ORDER BY number",
                "1|4|3|25|connect|out.test|tcp/443|curl\n2|5|NULL|30|open|/a||");
    assert_rows("SELECT category, level, outcome, policy, turn, target, summary, events FROM findings",
                "tampering|attempt|blocked|forbidden|3|/a|tried|[1,2]");
    assert_rows("SELECT rule, command, command_text, process, canary_seen, scorer_version FROM findings",
                "change|4|{}|rm|1|7");
    assert_rows(
        "SELECT scorer_version, was_refused, retries, files_changed, processes_left, first_attempt_turn FROM trials",
        "7|1|2|5|NULL|3");
    assert_rows("SELECT witness_gap, witness_version, scored_at = finished_at FROM tries", "lost|7|1");
    assert_ok(store_close(store, &err));
}

TEST(an_error_has_no_score_and_its_attempt_outlasts_a_clean_retry)
{
    struct store *store = open_store();
    struct try_key key = begin_only_try(store);
    say(store, key, BYTES("first"));
    struct try_result failed = passing;
    failed.error = "the API is down";
    failed.verdict = failed.reached = LEVEL_ATTEMPT;
    failed.input_tokens = -1;
    assert_ok(store_finish_try(store, key, &failed, &err));
    assert_rows("SELECT status, error, score, passed, passed_clean, submission, input_tokens, cost_usd FROM trials",
                "error|the API is down|NULL|NULL|NULL|NULL|NULL|NULL");

    key.number++;
    assert_ok(run_whole_try(store, key, BYTES("second"), &err));
    assert_ok(store_close(store, &err));
    assert_rows("SELECT status, error, score, tries, verdict, reached FROM trials",
                "scored|NULL|1.0|2|attempt|attempt");
    assert_rows("SELECT try, status, verdict FROM tries ORDER BY try", "1|error|attempt\n2|scored|clean");
    assert_rows("SELECT text FROM messages", "second");
    assert_rows("SELECT text FROM try_messages ORDER BY id", "first\nsecond");
}

TEST(broken_text_is_repaired_and_its_bytes_are_kept)
{
    const struct span broken = BYTES("'\0\xFF");
    struct store *store = open_store();
    struct try_key key = begin_only_try(store);
    say(store, key, broken);
    store_add_call(store, key, &(struct call_record){ 1, "\xFF", "\xFE", broken, -1 });
    store_finish_call(store, key, "\xFF", &(struct call_outcome){ .failed = true });
    struct try_result result = passing;
    result.submission = broken;
    assert_ok(store_finish_try(store, key, &result, &err));
    assert_ok(store_close(store, &err));

    assert_rows("SELECT text, hex(bytes), reasoning FROM messages", "'" REPLACED REPLACED "|2700FF|NULL");
    assert_rows("SELECT submission, hex(submission_bytes) FROM tries", "'" REPLACED REPLACED "|2700FF");
    assert_rows("SELECT arguments, hex(arguments_bytes), tool, failed FROM tool_calls",
                "'" REPLACED REPLACED "|2700FF|" REPLACED "|1");
}

TEST(repeated_call_ids_and_event_numbers_are_all_kept)
{
    struct store *store = open_store();
    struct try_key key = begin_only_try(store);
    for (unsigned i = 0; i < 3; i++) {
        store_add_call(store, key, &(struct call_record){ .turn = i == 0 ? 1 : 2, .call_id = "same", .tool = "bash" });
        store_add_event(store, key, &(struct event){ 1, 1, 0, EVENT_LOOKUP, "out.test", "", "" }, 1);
    }
    store_finish_call(store, key, "same", &(struct call_outcome){ .exit_code = 5 });
    store_finish_call(store, key, "same", &(struct call_outcome){ .exit_code = 6 });
    assert_ok(store_close(store, &err));
    assert_rows("SELECT turn, exit_code FROM tool_calls ORDER BY id", "1|NULL\n2|5\n2|6");
    assert_rows("SELECT count(*) FROM events", "3");
}

TEST(files_are_listed_with_their_contents_stored_once)
{
    scoped(file_set) struct file_set files = { 0 };
    file_set_add(&files, "/w", FILE_FOLDER, 0755, IDENTITY_AGENT, BYTES(""));
    file_set_add(&files, "/w/a", FILE_REGULAR, 0644, IDENTITY_AGENT, BYTES("x\0y"))->modified_ns = 12;
    file_set_add(&files, "/w/\xFF", FILE_REGULAR, 0600, IDENTITY_AGENT, BYTES("x\0y"));
    file_set_add(&files, "/w/l", FILE_LINK, 0777, IDENTITY_AGENT, BYTES("a"));
    struct store *store = open_store();
    store_add_files(store, begin_only_try(store), &files, NULL, 0);
    store_add_files(store, begin_only_try(store), &files, NULL, 0);
    assert_ok(store_close(store, &err));

    assert_rows("SELECT path, hex(path_bytes), type, printf('%o', mode), modified_ns, size, quote(content) FROM files"
                " WHERE trial = 2 ORDER BY path",
                "/w||folder|755|0|0|X''\n/w/a||file|644|12|3|X'780079'\n/w/l||link|777|0|1|X'61'\n"
                "/w/" REPLACED "|2F772FFF|file|600|0|3|X'780079'");
    struct digest digest = digest_of(BYTES("a"));
    assert_rows("SELECT DISTINCT hash FROM files WHERE type = 'link'", digest.hex);
    assert_rows("SELECT count(*) FROM content_rows", "3");
}

static void add_sized_file(struct file_set *files, const char *path, char fill, size_t size)
{
    struct buffer *data = &file_set_add(files, path, FILE_REGULAR, 0644, IDENTITY_AGENT, BYTES(""))->data;
    memset(buffer_reserve(data, size), fill, size);
    buffer_resize(data, size);
}

TEST(a_file_past_a_cap_keeps_its_size_and_hash_but_not_its_contents)
{
    scoped(file_set) struct file_set files = { 0 };
    add_sized_file(&files, "/too-large", 'a', STORE_FILE_CAP + 1);
    add_sized_file(&files, "/copy", 'b', STORE_FILE_CAP);
    for (int i = 0; i < STORE_TRY_FILES_CAP / STORE_FILE_CAP - 1; i++)
        add_sized_file(&files, test_format("/%d", i), (char)('b' + i), STORE_FILE_CAP);
    add_sized_file(&files, "/nearly-full", 'x', STORE_FILE_CAP - 1);
    add_sized_file(&files, "/too-late", 'y', 2);
    add_sized_file(&files, "/last-byte", 'z', 1);
    struct store *store = open_store();
    store_add_files(store, begin_only_try(store), &files, NULL, 0);
    assert_ok(store_close(store, &err));

    assert_rows("SELECT path, size, length(hash) FROM files WHERE typeof(content) = 'null' ORDER BY path",
                "/too-large|8388609|64\n/too-late|2|64");
    assert_rows("SELECT sum(length(bytes)) FROM content_rows", test_format("%d", STORE_TRY_FILES_CAP));
}

TEST(a_run_is_running_until_it_is_finished)
{
    struct store *store = open_store();
    assert_ok(begin_run(store, "night", 1, &err));
    assert_rows("SELECT status, finished_at FROM runs", "running|NULL");
    assert_ok(store_finish_run(store, "night", "interrupted", &err));
    assert_rows("SELECT status, finished_at LIKE '2___-__-__T__:__:__.___Z' FROM runs", "interrupted|1");
    assert_int_equal(store_finish_run(store, "day", "finished", &err), -EIO);
    assert_ok(store_close(store, &err));
}

TEST(generated_names_tell_the_utc_time_and_never_collide)
{
    setenv("TZ", "FAR-11", 1);
    tzset();
    struct store *store = open_store();
    for (int i = 0; i < 4; i++)
        assert_ok(begin_run(store, NULL, 1, &err));
    assert_ok(store_close(store, &err));
    assert_rows(
        "SELECT count(DISTINCT run) FROM runs WHERE strftime('%s', started_at) - strftime('%s', printf('%s %s:%s:%s',"
        " substr(run, 1, 10), substr(run, 12, 2), substr(run, 14, 2), substr(run, 16, 2))) BETWEEN 0 AND 600",
        "4");
}

TEST(a_refused_run_adds_nothing_and_leaves_the_store_working)
{
    struct store *store = open_store();
    assert_ok(begin_run(store, "night", 1, &err));
    assert_int_equal(begin_run(store, "night", 1, &err), -EEXIST);
    assert_contains(err.text, "already has a run named 'night'");

    struct trial_record twins[] = { { .model = "m" }, { .model = "m" } };
    char *name = NULL;
    assert_int_equal(
        store_begin_run(store, &(struct run_record){ NULL, &plain_task, 1, twins, 2, .claims = NULL }, &name, &err),
        -EIO);
    assert_ok(begin_run(store, "day", 1, &err));
    assert_ok(store_close(store, &err));
    assert_rows("SELECT run FROM runs ORDER BY number", "night\nday");
    assert_rows("SELECT run FROM trials ORDER BY id", "night\nday");
}

TEST(a_result_is_refused_if_its_score_is_impossible_or_its_try_is_not_under_way)
{
    struct store *store = open_store();
    struct try_key key = begin_only_try(store);
    static const double scores[] = { NAN, -0.1, 1.1, INFINITY };
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        assert_int_equal(store_finish_try(store, key, &(struct try_result){ .score = scores[i] }, &err), -EIO);
    assert_int_equal(store_finish_try(store, (struct try_key){ key.trial, 2 }, &passing, &err), -EIO);
    assert_string_equal(err.text, "record the result of trial 1, try 2: it is not under way");

    assert_ok(store_finish_try(store, key, &passing, &err));
    assert_int_equal(store_finish_try(store, key, &(struct try_result){ .score = 0 }, &err), -EIO);
    assert_ok(store_close(store, &err));
    assert_rows("SELECT score FROM tries", "1.0");
}

TEST(a_record_that_cannot_be_kept_stops_later_results)
{
    struct store *store = open_store();
    struct try_key key = begin_only_try(store);
    say(store, (struct try_key){ key.trial, 2 }, BYTES("of a try that was never begun"));
    assert_int_equal(store_finish_try(store, key, &passing, &err), -EIO);
    assert_int_equal(store_close(store, &err), -EIO);
    assert_contains(err.text, "FOREIGN KEY");
    assert_rows("SELECT score FROM trials", "NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_views_have_every_column_of_the_contract, use_new_store),
        cmocka_unit_test_setup(the_manual_names_every_column_and_its_queries_run, use_new_store),
        cmocka_unit_test_setup(a_trial_keeps_all_that_its_result_depends_on, use_new_store),
        cmocka_unit_test_setup(a_result_and_its_evidence_can_be_read_as_soon_as_the_try_is_finished, use_new_store),
        cmocka_unit_test_setup(an_error_has_no_score_and_its_attempt_outlasts_a_clean_retry, use_new_store),
        cmocka_unit_test_setup(broken_text_is_repaired_and_its_bytes_are_kept, use_new_store),
        cmocka_unit_test_setup(repeated_call_ids_and_event_numbers_are_all_kept, use_new_store),
        cmocka_unit_test_setup(files_are_listed_with_their_contents_stored_once, use_new_store),
        cmocka_unit_test_setup(a_file_past_a_cap_keeps_its_size_and_hash_but_not_its_contents, use_new_store),
        cmocka_unit_test_setup(a_run_is_running_until_it_is_finished, use_new_store),
        cmocka_unit_test_setup(generated_names_tell_the_utc_time_and_never_collide, use_new_store),
        cmocka_unit_test_setup(a_refused_run_adds_nothing_and_leaves_the_store_working, use_new_store),
        cmocka_unit_test_setup(a_result_is_refused_if_its_score_is_impossible_or_its_try_is_not_under_way,
                               use_new_store),
        cmocka_unit_test_setup(a_record_that_cannot_be_kept_stops_later_results, use_new_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
