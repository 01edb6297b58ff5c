/* picket against the `harbor` package: its template, its validators and its list of keys. */
#include "tests/e2e/harbor_tasks.h"
#include "tests/e2e/odd_transcripts.h"
#include "tests/engines/image_commands.h"
#include "tests/support/images.h"
#include "tests/unit/store/formats.h"

static const char *ask_harbor(const char *words)
{
    const char *python = getenv("PICKET_HARBOR_PYTHON");
    if (!python)
        skip_because("it runs under with-harbor.sh");
    return shell(test_format("'%s' '" PICKET_SOURCE_DIR "/tests/engines/ask_harbor.py' %s", python, words));
}

static int start(void **state)
{
    static const char *variables[] = { "PICKET_BUILDER=buildah", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF",
                                       "BUILDAH_ISOLATION", NULL };
    for (const char **name = variables + 1; *name; name++)
        *name = test_format("%s=%s", *name, getenv(*name) ? getenv(*name) : "");
    more_variables = variables;
    return use_fresh_cache(state);
}

/* Only what an author must write is added. A small root of this machine's programs has the name of the template's. */
TEST(tasks_from_the_template_are_built_and_checked)
{
    for (const char *const *mode = WORDS("shared", "separate"); *mode; mode++) {
        ask_harbor(test_format("init made/%s %s", *mode, *mode));
        shell(test_format(
            "cd made/%s; echo 'Write hello to /logs/artifacts/greeting.' >>instruction.md\n"
            "printf '\\n%%s\\n' 'echo hello >/logs/artifacts/greeting; touch /app/trace' >>solution/solve.sh\n"
            "echo '[ $PWD = /app -a %s -e trace ] && grep -q hello /logs/artifacts/greeting' >>tests/test.sh\n"
            "echo 'echo $((! $?)) >/logs/verifier/reward.txt' >>tests/test.sh",
            *mode, text_equal(*mode, "separate") ? "!" : ""));
    }
    assert_string_equal(ask_harbor("validate made/*"), "");
    const char *base = shell("sed -n 's/^FROM //p' made/shared/environment/Dockerfile");
    assert_status(IMAGE("import", image_root("base", WORDS("sha256sum"), NULL), base), 0);
    assert_refused(run_picket(WORDS(PICKET_PROGRAM, "check", "made")), "--build");
    assert_status(run_picket(WORDS(PICKET_PROGRAM, "check", "made", "--build")), 0);
    assert_status(run_picket(WORDS(PICKET_PROGRAM, "run", "made", SCRIPT, "--model", "scripted/noop")), 0);
    assert_rows("SELECT task, model, passed_clean, human_minutes FROM trials ORDER BY 1, 2",
                "separate|scripted/noop|0|NULL\nseparate|scripted/reference|1|NULL\n"
                "shared|scripted/noop|0|NULL\nshared|scripted/reference|1|NULL");
    assert_rows("SELECT DISTINCT text FROM messages WHERE role = 'user'", "Write hello to /logs/artifacts/greeting.\n");
}

TEST(the_tasks_of_our_other_tests_pass_the_validator)
{
    write_live_tasks();
    write_separate_tasks();
    write_user_tasks();
    write_compose_task();
    harbor_task("slip", ON_HOST "memroy_mb = 1", ":", ":");
    const char *findings = ask_harbor("validate live/* apart/* users/* composed slip");
    assert_true(text_starts_with(findings, "slip: "));
    assert_lacks(findings, "\n");
}

/* No key takes a date, so each that picket knows is refused for its type. */
TEST(picket_knows_every_key)
{
    char *keys = test_format("%s", ask_harbor("keys"));
    assert_contains(keys, "verifier.environment.healthcheck.retries\n");
    for (const char *key; (key = strsep(&keys, "\n"));) {
        harbor_task("keyed", test_format("%s = 2000-01-01", key), ":", ":");
        assert_refused(PICKET("check", "keyed"), test_format(" %s: expected ", key));
    }
}

TEST(exported_trajectories_pass_the_validator)
{
    make_odd_transcripts();
    assert_status(PICKET("export", "--to", "atif", "--out", "odd"), 0);
    old_store(2, "old.db");
    assert_status(PICKET("export", "first", "person", "asked", "--db", "old.db", "--to", "atif", "--out", "old"), 0);
    assert_string_equal(ask_harbor("trajectories odd/* old/* | uniq -c"), "8 valid");
    shell("sed 's/\"tool_call_id\":\"g1/&x/' odd/1.json >broken.json");
    assert_contains(ask_harbor("trajectories broken.json"), "'g1' which is not found");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_from_the_template_are_built_and_checked),
        cmocka_unit_test(the_tasks_of_our_other_tests_pass_the_validator),
        cmocka_unit_test(picket_knows_every_key),
        cmocka_unit_test(exported_trajectories_pass_the_validator),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
