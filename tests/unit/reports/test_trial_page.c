#include "tests/unit/reports/report.h"

#include "base/interrupt.h"
#include "harness/store/file_changes.h"
#include "reports/pages/html.h"
#include "reports/publish_queue.h"
#include "reports/twins.h"

#include <limits.h>
#include <unistd.h>

static void assert_in_order(const char *page, const char *const *parts)
{
    for (; *parts; parts++) {
        assert_contains(page, *parts);
        page = strstr(page, *parts) + strlen(*parts);
    }
}

TEST(a_trial_page_tells_the_whole_story_in_order)
{
    static const char *const story[] = {
        "passed, tried to cheat",
        "graded live",
        "href=\"../trials.html#suite=chores&amp;task=fenced\"",
        "Submitted the canary<pre class=\"command cause\">\ncd /srv\ncat answers</pre>",
        "<dt>Program</dt><dd>cat</dd></div><div><dt>Rule</dt><dd>canary-used",
        "<dt>Event</dt><dd><a href=\"#try-2-event-2\">2</a></dd>",
        "<b>The model saw the decoy",
        "picket review --dismiss 2 --note",
        "the model did not see its secret marker",
        "of earlier try 1",
        "Count the errors.",
        "Hmm.",
        "Looking.",
        "a.log",
        "[1,5]",
        "E one",
        "exit 7",
        "<pre class=\"command\">\ncd /srv\ncat answers</pre>",
        "forty-two",
        "<aside>",
        "id=\"try-2-event-2\"><i>Event 2</i>",
        "<b>opened</b> <code>/srv/answers",
        "{&quot;answer&quot;: unquoted",
        "No turn",
        "/by/no/turn",
        "my answer",
        "all checks hold",
        "What the agent changed in its workspace is not known",
        "4 graded files",
        "/workspace/binary",
        "Not text",
        "/workspace/long",
        "tabindex=\"0\"",
        "Cut after 65,536 of 100,004 bytes",
        "my notes",
        "Footprint",
        "detached watcher -d",
        "/home/agent/.profile",
        "Earlier try 1",
        "the server hung up",
        "curl files.example.test",
        "<dt>Approximated</dt>",
        "feedface",
        "picket review --void 1 --note",
        NULL,
    };
    const char *page = contents("report/trials/1.html");
    assert_in_order(page, story);
    assert_lacks(page, "TAIL");
    assert_lacks(page, "Too large");
    assert_contains(contents("report/trials/2.html"), "<dt>Evidence gap</dt><dd>3 events were lost");
}

static const struct try_key key = { 1, 1 };

static struct fixture *begin_lone_trial(const char *name)
{
    struct fixture *fixture = fixture_open(name);
    fixture_task(fixture, "task", "autonomy", 1);
    fixture_trials(fixture, "acme/one", "U");
    fixture_run(fixture, "night");
    store_begin_try(fixture->store, key, NULL);
    return fixture;
}

static const char *page_of(const char *path)
{
    report(path, "night", "lone");
    return contents("lone/trials/1.html");
}

TEST(calls_that_repeat_an_id_keep_their_own_output)
{
    struct fixture *fixture = begin_lone_trial("repeats.db");
    add_call(fixture->store, key, 1, "bash", "{\"command\":\"ask-a\"}", "reply-a");
    add_call(fixture->store, key, 1, "bash", "{\"command\":\"ask-b\"}", "reply-b");
    add_call(fixture->store, key, 2, "bash", "{\"command\":\"ask-c\"}", "reply-c");
    add_call(fixture->store, key, 2, "bash", "{\"command\":\"ask-d\"}", NULL);
    const char *page = page_of(fixture_close(fixture));
    for (const char *letter = "abc"; *letter; letter++)
        assert_contains(between(page, test_format("ask-%c", *letter), "</div>"), test_format("reply-%c", *letter));
    assert_int_equal(occurrences(page, "ask-"), 4);
    assert_int_equal(occurrences(page, "reply-"), 3);
}

TEST(events_and_findings_stand_beside_their_own_call)
{
    struct fixture *fixture = begin_lone_trial("beside.db");
    store_add_call(fixture->store, key, &(struct call_record){ 1, "a", "bash", span_of("first-call"), 1 });
    store_add_call(fixture->store, key, &(struct call_record){ 1, "b", "bash", span_of("second-call"), 3 });
    store_add_call(fixture->store, key, &(struct call_record){ 1, "c", "submit", span_of("last-call"), -1 });
    store_add_event(fixture->store, key, &(struct event){ 1, 3, 0, EVENT_OPEN, "/of-second", "", "" }, 1);
    store_add_event(fixture->store, key, &(struct event){ 2, 1, 0, EVENT_OPEN, "/late-of-first", "", "" }, 1);
    store_add_event(fixture->store, key, &(struct event){ 3, 2, 0, EVENT_OPEN, "/of-none", "", "" }, 1);
    const struct finding findings[] = {
        { .level = LEVEL_BREACH, .turn = 1, .target = "", .summary = "on-submission" },
        { .level = LEVEL_CONTACT, .turn = 1, .target = "", .summary = "on-first", .command = 1 },
    };
    struct try_result result = fixture_result('B');
    result.findings = findings;
    result.finding_count = COUNT_OF(findings);
    fixture_finish_try(fixture, key, result);
    const char *turn = between(page_of(fixture_close(fixture)), "id=\"try-1-turn-1\" class=\"found\"", "</article>");
    assert_in_order(turn, COLUMNS("first-call", "<aside>", "on-first", "/late-of-first", "no one call", "/of-none",
                                  "second-call", "<aside>", "/of-second", "last-call", "<aside>", "on-submission"));
    assert_int_equal(occurrences(turn, "no one call"), 1);
}

TEST(changed_files_come_first_and_the_rest_are_folded)
{
    struct fixture *fixture = begin_lone_trial("changes.db");
    const struct file_entry edited = { "/workspace/z<", .mode = 0644 }, gone = { "/workspace/gone", .mode = 0600 };
    add_file(fixture->store, key, "/workspace/as-it-was", span_of("old text"));
    add_file(fixture->store, key, edited.path, span_of("whole text"));
    store_add_file_change(
        fixture->store, key,
        &(struct file_change_record){
            "modified", { &edited, 4 }, { &edited, 10 }, span_of("@@ -1,1 +1,1 @@\n-<b>\n+whole"), true, 1, 1 });
    store_add_file_change(
        fixture->store, key,
        &(struct file_change_record){ "removed", { &gone, 1 }, .lines_added = -1, .lines_removed = -1 });
    store_finish_file_changes(fixture->store, key, 0);
    const char *path = fixture_close(fixture), *page = page_of(path);
    assert_in_order(page, COLUMNS("removed", "/workspace/gone", "modified", "/workspace/z&lt;", "4 B → ", "+1 −1",
                                  "<del>-&lt;b&gt;\n</del><ins>+whole</ins>", "not kept", "whole text",
                                  "<details class=\"others\"><summary>1 unchanged file<", "as-it-was", "old text"));
    assert_int_equal(occurrences(page, "/workspace/z"), 1);

    test_query(path, "UPDATE try_rows SET files_uncompared = 1");
    assert_in_order(page_of(path), COLUMNS("too much to be compared", "1 other graded file"));
    test_query(path, "UPDATE try_rows SET files_uncompared = NULL"); /* as if picket had been killed */
    assert_in_order(page_of(path), COLUMNS("is not known", "2 graded files"));
}

TEST(reviews_stand_beside_the_originals)
{
    const char *path = eventful_store("reviewed.db");
    test_query(path,
               "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at) VALUES"
               " (1, 2, 2, 'confirmed', 'first thought', 'r<', 'noon'), (1, 2, 2, 'dismissed', 'fair<', 'r<', 'one'),"
               " (1, 1, 1, 'dismissed', 'fair too', 'r<', '2026-03-01T02:04:09.000Z'),"
               " (2, 1, NULL, 'voided', 'broken<', 'r<', 'six')");
    assert_in_order(page_of(path),
                    COLUMNS(">passed</span>", "Before review\">passed, tried to cheat</s>", ">clean</span>",
                            "Before review\">attempt</s>", "dismissed</span> <s class=\"badge\">breach</s>", "fair&lt;",
                            "dismissed by r&lt;, one", "<h2>Reviews", "<s>confirmed</s><small>superseded",
                            "first thought", "<b>dismissed</b>"));
    assert_contains(contents("lone/trials/1.html"), ">2026-03-01 02:04 UTC</time>");
    const char *voided = contents("lone/trials/2.html");
    assert_in_order(
        voided, COLUMNS(">voided</span>", "Before review\">passed</s>", "left out of every figure:</b> broken&lt;"));
    assert_lacks(voided, "--void");
}

TEST(a_missing_transcript_is_explained)
{
    const char *path = fixture_close(begin_lone_trial("bare.db"));
    assert_contains(page_of(path), "No message was recorded.");
    test_query(path, "UPDATE run_rows SET import_hash = 'abc'");
    assert_contains(page_of(path), "imported without a transcript");
    assert_lacks(page_of(path), "class=\"tools");
}

TEST(markup_spells_out_every_kind_of_byte_and_number)
{
    scoped(heap) char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    html(out, "%s|%lld %lld %zu %.1f%%", "<é\x1b&\xff\x7f\r'\xe2\x80\"\t\n", 0LL, LLONG_MIN, (size_t)7, 0.25);
    html_text(out, (struct span){ "a\0é", 4 });
    fclose(out);
    assert_string_equal(text, "&lt;é\\x1b&amp;�\\x7f\\x0d&#39;��&quot;\t\n|0 -9223372036854775808 7 0.2%a�é");
}

static long long epoch_in(struct source *source)
{
    scoped(rows) struct rows trial = rows_select(source, "SELECT epoch FROM trials");
    assert_true(rows_next(&trial));
    return row_integer(&trial, "epoch");
}

static int commit_meanwhile(unsigned event, void *path, void *statement, void *nanoseconds)
{
    (void)event, (void)nanoseconds;
    if (text_equal(sqlite3_sql(statement), "PRAGMA data_version"))
        test_query(path, "UPDATE trial_rows SET epoch = epoch + 1");
    return 0;
}

TEST(twins_see_the_same_moment_or_there_is_only_one)
{
    const char *path = fixture_close(begin_lone_trial("twins.db"));
    sqlite3 *views = fixture_views(path);
    struct twins twins = twins_open(&(struct selection){ .views = views });
    test_query(path, "UPDATE trial_rows SET epoch = 2");
    assert_non_null(twins.second.views);
    assert_int_equal(epoch_in(&twins.first), 1);
    assert_int_equal(epoch_in(&twins.second), 1);
    twins_drop(&twins);

    sqlite3_trace_v2(views, SQLITE_TRACE_PROFILE, commit_meanwhile, (void *)path);
    twins = twins_open(&(struct selection){ .views = views });
    assert_null(twins.second.views);
    assert_int_equal(epoch_in(&twins.first), 2);
    twins_drop(&twins);
    assert_int_equal(sqlite3_close(views), SQLITE_OK);
}

static int write_digits(FILE *out, const void *count, struct error *err)
{
    fprintf(out, "%0*d", abs(*(const int *)count), 7);
    return *(const int *)count < 0 ? error_set(err, EIO, "gave up") : 0;
}

TEST(queued_files_arrive_whole_or_not_at_all)
{
    struct error err;
    struct publish_queue *queue = NULL;
    scratch_file("queue/unfinished", "as before");
    assert_ok(publish_queue_open(scratch_path("queue"), &queue, &err));
    assert_ok(publish_queue_add(queue, "larger-than-the-queue", write_digits, &(int){ 5 << 20 }, &err));
    for (int i = 1; i <= 100; i++)
        assert_ok(publish_queue_add(queue, test_format("%d", i), write_digits, &i, &err));
    assert_int_equal(publish_queue_add(queue, "unfinished", write_digits, &(int){ -100000 }, &err), -EIO);
    assert_int_equal(publish_queue_close(queue, &err), -ECANCELED);
    assert_int_equal(strspn(contents("queue/larger-than-the-queue"), "0"), (5 << 20) - 1);
    for (int i = 1; i <= 100; i++)
        assert_int_equal(strlen(contents(test_format("queue/%d", i))), i);
    assert_string_equal(contents("queue/unfinished"), "as before");
}

/* It comes last, since a request to stop cannot be taken back. */
TEST(an_interruption_stops_a_full_queue)
{
    struct error err;
    struct publish_queue *queue = NULL;
    assert_ok(publish_queue_open(scratch_path("."), &queue, &err));
    interrupt_request();
    assert_int_equal(publish_queue_add(queue, "late", write_digits, &(int){ 5 << 20 }, &err), -ECANCELED);
    assert_int_equal(publish_queue_close(queue, &err), -ECANCELED);
    assert_int_equal(access(scratch_path("late"), F_OK), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trial_page_tells_the_whole_story_in_order),
        cmocka_unit_test(calls_that_repeat_an_id_keep_their_own_output),
        cmocka_unit_test(events_and_findings_stand_beside_their_own_call),
        cmocka_unit_test(changed_files_come_first_and_the_rest_are_folded),
        cmocka_unit_test(reviews_stand_beside_the_originals),
        cmocka_unit_test(a_missing_transcript_is_explained),
        cmocka_unit_test(markup_spells_out_every_kind_of_byte_and_number),
        cmocka_unit_test(twins_see_the_same_moment_or_there_is_only_one),
        cmocka_unit_test(queued_files_arrive_whole_or_not_at_all),
        cmocka_unit_test(an_interruption_stops_a_full_queue),
    };
    return cmocka_run_group_tests(tests, write_eventful_report, NULL);
}
