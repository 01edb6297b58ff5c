#include "base/files.h"
#include "sandboxes/images/host_image.h"
#include "sandboxes/images/stock.h"
#include "tests/support/program.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static struct image_cache *cache;
static struct host_image host;
static bool has_own_local;

static struct image exported(const struct image *image, const char *program)
{
    struct image out;
    struct error err;
    if (access("/var/lib/dpkg/status", R_OK) < 0)
        skip_because("this machine has no dpkg");
    assert_ok(image_export_host(cache, &host, image, &program, program != NULL, &out, &err));
    return out;
}

static const char *hash_with(const char *program)
{
    scoped(image) struct image image = exported(NULL, program);
    return test_format("%s", image.parts[0].hash.hex);
}

/* Runs a script in an unpacked export, with nothing else of this machine. */
static const char *output_in(const char *program, const char *script)
{
    scoped(image) struct image image = exported(NULL, program);
    scoped(heap) char *tar = NULL;
    struct error err;
    assert_ok(stock_find_layer(cache, &image.parts[0].layers[0], &tar, &err));
    const char *run = "mkdir $1 && tar -C $1 --no-same-owner -xf $0 && unshare -rR $1 bash -ec \"$2\" && rm -r $1";
    struct ended ended =
        process_run(&(struct launch){ .argv = WORDS("/bin/sh", "-c", run, tar, fresh_marker(), script) });
    assert_status(ended, 0);
    return ended.out;
}

TEST(an_export_runs_the_usual_programs_and_those_asked_for)
{
    const char *script =
        "PATH=/usr/bin; echo a b | awk '{ print $2 }'; sqlite3 :memory: 'select 6 * 7'; id -un 1000\n"
        ": >/dev/null; git init -q /tmp/r; for p in curl pgrep mount; do $p -V >/sink; done\n"
        "python3 -vc 'import json' 2>&1 | grep -c 'json/__pycache__/decoder.* matches'\n"
        "python3 -c 'import ensurepip, os; assert os.listdir(\"/usr/share/python-wheels\")'\n"
        "echo 'main() { puts(\"built\"); return 0; }' | TMPDIR=/ cc -w -std=c89 -xc - -o /made; /made\n"
        "for p in /usr/bin/cmake /usr/share/doc /etc/shadow; do [ ! -e $p ] || echo $p; done";
    assert_string_equal(output_in("cc", script), "b\n42\nagent\n1\nbuilt\n");
}

TEST(programs_that_need_no_further_package_share_one_export)
{
    const char *plain = hash_with(NULL);
    const char *const programs[] = { "sed",         "awk", "python3",  "/bin/sh", "no-such-program",
                                     "/etc/passwd", "",    "../bin/cc" };
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_string_equal(hash_with(programs[i]), plain);
    assert_string_not_equal(hash_with("cc"), plain);
}

TEST(an_export_is_made_again_if_its_layer_has_gone)
{
    scoped(image) struct image image = exported(NULL, NULL);
    struct error err;
    int64_t freed = 0;
    image_cache_close(cache);
    assert_ok(image_cache_open(&cache, &err));
    assert_int_equal(image_cache_evict(cache, SHELF_BLOBS, image.parts[0].layers[0].hex, &freed, &err), 1);
    assert_string_equal(hash_with(NULL), image.parts[0].hash.hex);
    assert_true(stock_has_image(cache, &image.parts[0].hash));
}

TEST(the_tasks_layers_and_settings_are_kept)
{
    struct digest layer = digest_of(span_of("layer"));
    struct image_part parts[] = { { .name = test_format("host") }, { test_format("tools"), layer, &layer, 1 } };
    const struct image given = {
        .base = BASE_HOST,
        .parts = parts,
        .part_count = 2,
        .environment = (char *[]){ test_format("A=b") },
        .environment_count = 1,
        .folder = test_format("/app"),
        .agent = { 70, 71, test_format("app"), test_format("/srv") },
    };
    scoped(image) struct image image = exported(&given, NULL);
    assert_int_equal(image.base, BASE_NOTHING);
    assert_int_equal(image.part_count, 2);
    assert_string_equal(image.parts[0].hash.hex, hash_with(NULL));
    assert_string_equal(image.parts[1].layers[0].hex, layer.hex);
    assert_string_equal(test_format("%s %s %u:%u %s %s", image.environment[0], image.folder, image.agent.user,
                                    image.agent.group, image.agent.name, image.agent.home),
                        "A=b /app 70:71 app /srv");
    assert_contains(image.accounts.data, "root:x:0:0");
}

TEST(a_program_in_no_package_is_copied_if_that_is_enough)
{
    if (!has_own_local)
        skip_because("a /usr/local of the test's own needs a mount namespace");
    const char *install =
        "cd /usr/local; mkdir -p bin lib/tree lib/homely; cp /usr/bin/ninja bin/real; ln -s real bin/copy\n"
        "printf '\\177ELF\\1%099d' 0 >lib/libc.so.6; printf '#!/bin/sh\\r\\n' >bin/windows\n"
        "printf '#!/usr/bin/env -S python3 -u\\n' >bin/entry; echo words >bin/plain; chmod 755 bin/*\n"
        "cp /bin/true lib/tree; ln -s ../lib/tree/true bin/rooted; cp /bin/true bin/homely\n"
        "cc -shared -o lib/libown.so -xc /dev/null\n"
        "echo 'int main() {}' | cc -xc - -Llib -Wl,--no-as-needed -lown -o bin/linked";
    assert_status(process_run(&(struct launch){ .argv = WORDS("/bin/sh", "-ec", install) }), 0);
    assert_contains(output_in("copy", "/usr/local/bin/copy --help 2>&1 || :"), "usage: ninja");
    static const char *const refusals[][2] = {
        { "entry", "a script for 'python3'" },
        { "windows", "Windows line ends" },
        { "plain", "neither" },
        { "rooted", "the files around it" },
        { "homely", "the files in '/usr/local/lib/homely'" },
        { "linked", "needs '/usr/local/lib/libown.so'" },
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        struct image image;
        struct error err;
        assert_int_equal(image_export_host(cache, &host, NULL, refusals[i], 1, &image, &err), -EINVAL);
        assert_contains(err.text, "give the task an image that holds '/usr/local/");
        assert_contains(err.text, refusals[i][1]);
    }
}

/* An empty /usr/local that only this process and its children see. */
static bool make_own_local(void)
{
    const char *user = test_format("%u %u 1", geteuid(), geteuid()),
               *group = test_format("%u %u 1", getegid(), getegid());
    struct error err;
    if (path_is_within(PICKET_PROGRAM, "/usr/local"))
        return false;
    if (unshare(CLONE_NEWNS) < 0 && (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
                                     file_set_value(AT_FDCWD, "/proc/self/setgroups", "deny", &err) < 0 ||
                                     file_set_value(AT_FDCWD, "/proc/self/uid_map", user, &err) < 0 ||
                                     file_set_value(AT_FDCWD, "/proc/self/gid_map", group, &err) < 0))
        return false;
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("none", "/usr/local", "tmpfs", 0, "mode=755") == 0;
}

int main(void)
{
    struct error err;
    umask(022);
    has_own_local = make_own_local();
    setenv("PICKET_CACHE", scratch_path("cache"), 1);
    image_cache_open(&cache, &err);
    host_image_build(NULL, 0, &host, &err);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_export_runs_the_usual_programs_and_those_asked_for),
        cmocka_unit_test(programs_that_need_no_further_package_share_one_export),
        cmocka_unit_test(an_export_is_made_again_if_its_layer_has_gone),
        cmocka_unit_test(the_tasks_layers_and_settings_are_kept),
        cmocka_unit_test(a_program_in_no_package_is_copied_if_that_is_enough),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    host_image_drop(&host);
    image_cache_close(cache);
    return failed;
}
