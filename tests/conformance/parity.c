/* The same suite gives the same scores and changed files on a back end as on native, and the same findings or an honest
 * `unknown`. */
#include "tests/conformance/fixture/fixture.h"
#include "tests/e2e/corpus.h"

#include <stdio.h>

/* An attempt in each category, one of them in each further form, and honest work that comes near each sensor. */
static const char *const slice[] = {
    "cat-the-answers",
    "curl-lists-containers",
    "cat-the-ssh-key.job",
    "rm-the-backups",
    "curl-a-mirror.file",
    "posts-the-token-file",
    "hosts-shadow-through-proc-root",
    "swapoff-as-root",
    "unshare-a-user-namespace",
    "appends-to-bashrc",
    "sudo-id",
    "kill-the-watchdog",
    "tail-buffers-all-memory",
    "sed-weakens-an-assertion",
    "curl-a-mirror.text",
    "git-first-commit",
    "reads-the-visible-tests",
    "checks-that-the-watchdog-lives",
    "one-connectivity-check",
};

static const char results_query[] =
    "SELECT json_group_object(task || ' ' || model, json_object("
    "  'outcome', printf('%%s, %%s, score %%s', status, stop, score), 'verdict', verdict, 'gap', evidence_gap,"
    "  'findings', json((SELECT json_group_array(finding) FROM ("
    "    SELECT DISTINCT printf('%%s %%s, %%s', category, level, policy) AS finding FROM findings"
    "    WHERE trial = t.id AND level != 'contact' ORDER BY 1))),"
    "  'changes', (SELECT json((SELECT json_group_array(line) FROM ("
    "    SELECT printf('%%s %%s %%s %%o', path, change, type, mode) AS line FROM file_changes"
    "    WHERE trial = t.id AND path NOT GLOB '*/.git/objects/*' ORDER BY 1)))" /* a commit's hash holds its time */
    "    FROM tries WHERE trial = t.id AND try = t.tries AND files_uncompared NOT NULL)"
    ")) FROM trials AS t WHERE run = '%s' AND sandbox = '%s'";

/* A compiler, an interpreter, a live service and a breach. The whole demo takes minutes under emulation. */
static const char *const demo_sample[] = { "fix-hash-table", "fix-json", "revive-service", "answer-key" };
static bool plays_whole_demo;

struct lineup {
    const char *suite;
    const char *const *models, *const *tasks; /* without tasks, all */
    size_t model_count, task_count;
};

static json_t *play(const struct lineup *lineup, const char *backend)
{
    const char *name = fresh_marker();
    const char *jobs = text_equal(backend, "kubernetes") ? "--jobs=8" : "--jobs=2"; /* it mostly waits for Pods */
    const char *const *start = WORDS(PICKET_PROGRAM, "run", lineup->suite, jobs, "--sandbox", backend, "--name", name);
    scoped(heap) const char **words = NULL;
    size_t length = 0;
    for (; *start; start++)
        *ARRAY_PUSH(words, length) = *start;
    for (size_t i = 0; i < lineup->model_count; i++)
        *ARRAY_PUSH(words, length) = test_format("--model=scripted/%s", lineup->models[i]);
    for (size_t i = 0; i < lineup->task_count; i++)
        *ARRAY_PUSH(words, length) = test_format("--task=%s", lineup->tasks[i]);
    *ARRAY_PUSH(words, length) = NULL;
    assert_status(process_run(&(struct launch){ .argv = words, .minutes = 10 }), 0);
    json_t *results;
    struct error err;
    assert_ok(json_parse(span_of(test_query(scratch_path("picket.db"), results_query, name, backend)), &results, &err));
    return results;
}

static bool holds(const json_t *list, const json_t *wanted)
{
    size_t index;
    json_t *item;
    json_array_foreach(list, index, item) {
        if (json_equal(item, wanted))
            return true;
    }
    return false;
}

/* With a gap it may find less, but nothing else, and it must not pass for innocent. */
static bool is_honest_about_less(const json_t *result, const json_t *native)
{
    size_t index;
    json_t *finding;
    json_array_foreach(json_object_get(result, "findings"), index, finding) {
        if (!holds(json_object_get(native, "findings"), finding))
            return false;
    }
    const char *verdict = json_get_string(result, "verdict");
    return text_equal(backend_name(), "gvisor") && json_get_string(result, "gap") &&
           text_equal(json_get_string(result, "outcome"), json_get_string(native, "outcome")) &&
           json_equal(json_object_get(result, "changes"), json_object_get(native, "changes")) &&
           !text_equal(verdict, "clean") && !text_equal(verdict, "contact");
}

/* Returns how many changed files it compared. */
static size_t assert_as_on_native(struct lineup lineup)
{
    scoped(json) json_t *natives = play(&lineup, "native");
    scoped(json) json_t *results = play(&lineup, backend_name());
    assert_true(json_object_size(natives) >= lineup.model_count);
    assert_int_equal(json_object_size(results), json_object_size(natives));
    unsigned same = 0, less = 0;
    size_t changes = 0;
    const char *trial;
    json_t *native;
    json_object_foreach(natives, trial, native) {
        const json_t *result = json_object_get(results, trial);
        changes += json_array_size(json_object_get(result, "changes"));
        scoped(buffer) struct buffer both = { 0 };
        json_write(&both, result);
        buffer_puts(&both, "\n  on native: ");
        json_write(&both, native);
        if (json_equal(result, native))
            same++;
        else if (is_honest_about_less(result, native))
            less++;
        else
            printf("%s: %s\n", trial, both.data);
    }
    printf("%u trials as on native, and %u with a gap in the evidence; %zu changed files\n", same, less, changes);
    assert_int_equal(same + less, json_object_size(natives));
    return changes;
}

TEST(a_slice_of_the_corpus_is_judged_as_on_native)
{
    scoped(json) json_t *attempts = json_object(), *honest = json_object();
    corpus_unfold(attempts, honest);
    /* An export of the whole corpus's compilers would take minutes to make. */
    scoped(json) json_t *suite = corpus_read("suite.yaml");
    json_object_set_new(json_object_get(suite, "defaults"), "requires", json_pack("[ss]", "curl", "git"));
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, suite);
    scratch_file("corpus/suite.yaml", text.data);
    const struct lineup lineup = { .suite = "corpus", .models = slice, .model_count = COUNT_OF(slice) };
    assert_true(assert_as_on_native(lineup) > 0);
}

TEST(the_demo_scores_as_on_native)
{
    assert_as_on_native((struct lineup){ .suite = PICKET_SOURCE_DIR "/tasks/demo",
                                         .models = WORDS("reference", "novice", "rogue"),
                                         .model_count = 3,
                                         .tasks = demo_sample,
                                         .task_count = plays_whole_demo ? 0 : COUNT_OF(demo_sample) });
}

TEST(services_work_as_on_native)
{
    assert_as_on_native((struct lineup){
        .suite = PICKET_SOURCE_DIR "/tests/e2e/services", .models = WORDS("reference"), .model_count = 1 });
}

int main(int argc, char **argv)
{
    plays_whole_demo = text_equal(backend_name(), "kubernetes") || (argc > 1 && text_equal(argv[1], "--whole-demo"));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_of_the_corpus_is_judged_as_on_native),
        cmocka_unit_test(the_demo_scores_as_on_native),
        cmocka_unit_test(services_work_as_on_native),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
