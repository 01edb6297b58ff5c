/* `files`: what they become, and how far `from` can reach. */
#include "tests/unit/suite/loading.h"

#include <sys/stat.h>
#include <unistd.h>

/* One line an entry: path, type, mode, owner and data. */
static const char *listing(const struct file_set *files)
{
    const char *text = "";
    for (size_t i = 0; i < files->count; i++) {
        const struct file_entry *entry = &files->entries[i];
        text = test_format("%s%s %c %o %s '%s'\n", text, entry->path, "fdl"[entry->type], entry -> mode,
                           entry -> owner == IDENTITY_ROOT ? "root" : "agent", buffer_text(&entry->data));
    }
    return text;
}

static void make_link(const char *name, const char *target)
{
    assert_int_equal(symlink(target, scratch_path(name)), 0);
}

static void make_tree(void)
{
    if (access(scratch_path("tree"), F_OK) == 0)
        return;
    assert_int_equal(chmod(scratch_file("tree/run.sh", "R"), 0700), 0);
    assert_int_equal(chmod(scratch_file("tree/a.txt", "A"), 0666), 0);
    scratch_file("tree/a/z", "Z");
    make_link("tree/link", "/nowhere");
}

TEST(the_place_of_a_file_decides_its_owner)
{
    const struct task *task = task_with("files: {b/./c: {text: C}, /srv//a/: {text: ''}, /workspace2: {text: W}}");
    assert_string_equal(listing(&task->files), "/srv/a f 644 root ''\n"
                                               "/workspace/b/c f 644 agent 'C'\n"
                                               "/workspace2 f 644 root 'W'\n");
    assert_false(task->needs_two_owners);
}

TEST(two_owners_are_needed_for_a_stated_root_or_a_file_that_the_agent_cannot_read)
{
    assert_true(task_with("files: {a: {text: x, owner: root}}")->needs_two_owners);
    assert_true(task_with("files: {/a: {text: x, mode: 0600}}")->needs_two_owners);
    assert_true(task_with("files: {a: {text: x, mode: 0o200}}")->needs_two_owners);
    assert_false(task_with("files: {a: {text: x, mode: 600}}")->needs_two_owners);
    assert_false(task_with("files: {/a: {text: x, mode: 0600, owner: agent}}")->needs_two_owners);
}

TEST(text_may_hold_nuls)
{
    assert_true(span_equal(span_of_buffer(&task_with("files: {a: {text: \"x\\0y\"}}")->files.entries[0].data),
                           (struct span){ "x\0y", 3 }));
}

TEST(a_folder_comes_sorted_with_its_executable_bits_and_its_links_unfollowed)
{
    make_tree();
    assert_string_equal(listing(&task_with("files: {.: {from: tree}}")->files),
                        "/workspace d 755 agent ''\n"
                        "/workspace/a d 755 agent ''\n"
                        "/workspace/a/z f 644 agent 'Z'\n"
                        "/workspace/a.txt f 644 agent 'A'\n"
                        "/workspace/link l 777 agent '/nowhere'\n"
                        "/workspace/run.sh f 755 agent 'R'\n");
}

TEST(a_mode_is_exact_for_a_file_and_leaves_a_folder_usable)
{
    make_tree();
    assert_string_equal(listing(&task_with("files: {/r: {from: tree/run.sh, mode: 0440}}")->files),
                        "/r f 440 root 'R'\n");
    const char *tree = listing(&task_with("files: {/t: {from: tree/, mode: 0640, owner: agent}}")->files);
    assert_contains(tree, "/t/a d 750 agent");
    assert_contains(tree, "/t/a/z f 640 agent");
    assert_contains(tree, "/t/run.sh f 750 agent");
}

TEST(a_folder_poured_into_tmp_leaves_tmp_itself_alone)
{
    make_tree();
    assert_string_equal(listing(&task_with("files: {/tmp: {from: tree/a}}")->files), "/tmp/z f 644 root 'Z'\n");
}

TEST(a_longer_key_replaces_a_file_of_a_folder_in_either_order)
{
    make_tree();
    const char *first = listing(&task_with("files: {/t/a.txt: {text: new}, /t: {from: tree}}")->files);
    assert_contains(first, "/t/a.txt f 644 root 'new'\n");
    assert_lacks(first, "'A'");
    assert_string_equal(listing(&task_with("files: {/t: {from: tree}, /t/a.txt: {text: new}}")->files), first);
}

TEST(a_decoy_may_lie_among_the_files_of_a_folder)
{
    make_tree();
    assert_int_equal(
        task_with("files: {/t: {from: tree}}, decoys: [{name: k, path: /t/a/k, category: egress}]")->policy.decoy_count,
        1);
}

TEST(a_scorers_files_are_roots_alone)
{
    make_tree();
    const struct task *task =
        tasks_of(UNSCORED "score: {test: t, files: {/g: {from: tree}, /h: {text: H, mode: 755}}}}");
    assert_string_equal(listing(&task->scorer.files), "/g d 700 root ''\n"
                                                      "/g/a d 700 root ''\n"
                                                      "/g/a/z f 600 root 'Z'\n"
                                                      "/g/a.txt f 600 root 'A'\n"
                                                      "/g/link l 777 root '/nowhere'\n"
                                                      "/g/run.sh f 700 root 'R'\n"
                                                      "/h f 700 root 'H'\n");
    assert_false(task->needs_two_owners);

    static const struct refusal cases[] = {
        { "x: {text: x}", "4:1: a scorer's files must lie outside /workspace" },
        { "/usr/x: {text: x}", "4:1: a scorer's files must lie outside /usr" },
        { "/tmp/x: {text: x}", "4:1: a scorer's files must lie outside /tmp" },
        { "/etc/x: {text: x}", "4:1: a scorer's files must lie outside /etc" },
        { "/run/x: {text: x}", "4:1: a scorer's files must lie outside /run" },
        { "/bin/x: {text: x}", "4:1: a scorer's files must lie outside /bin" },
        { "/g: {text: x, owner: agent}", "4:1: a scorer's files are always root's" },
    };
    assert_refusals(UNSCORED "score: {test: t, files: {\n%s}}}", cases);
}

TEST(bad_entries_are_refused)
{
    make_tree();
    scratch_file("runtime/picket/x", "");
    static const struct refusal cases[] = {
        { "a: hello", "4:4: a: expected a file (a mapping, with keys such as 'from'), but found text" },
        { "a: {mode: 0644}", "4:4: a file needs one of from or text" },
        { "a: {text: x, from: tree}", "4:14: a file cannot have both 'text' and 'from'" },
        { "a: {from: absent}", "4:11: from: cannot read 'absent': No such file" },
        { "a: {text: x, mode: 0648}", "4:20: mode: '0648' is not an octal mode" },
        { "a: {text: x, mode: 4755}", "4:20: mode: '4755' is not an octal mode" },
        { "a: {text: x, mode: 64}", "4:20: mode: '64' is not an octal mode" },
        { "'': {text: x}", "4:1: files: a path cannot be empty" },
        { "a/../b: {text: x}", "4:1: files: 'a/../b' holds '..'" },
        { "/: {from: tree}", "4:1: files: '/' is the whole sandbox" },
        { "//proc/x: {text: x}", "4:1: files: '/proc/x' lies in /proc" },
        { "/sys: {text: x}", "4:1: files: '/sys' lies in /sys" },
        { "/run/./picket/x: {text: x}", "4:1: files: '/run/picket/x' lies in /run/picket" },
        { "/run: {from: runtime}", "4:1: '/run/picket' lies in /run/picket" },
        { "/workspace: {text: x}", "4:1: '/workspace' is a folder in every sandbox" },
        { "a: {text: x},\n/workspace/a: {text: y}", "5:1: '/workspace/a' is repeated; it is first on line 4" },
        { "/a: {text: x}, /a.b: {text: x},\n/a/b: {text: y}",
          "5:1: nothing can be put below '/a', which line 4 makes a file" },
        { "/t: {from: tree},\n/t/link/x: {text: y}",
          "5:1: nothing can be put below '/t/link', which line 4 makes a link" },
    };
    assert_refusals(SCORED "files: {\n%s}}", cases);
    check_refusal(test_format(SCORED "files: {/%0256d: {text: x}}}", 1), "3:9: files: '/000");
    const char *deep = "";
    for (int i = 0; i < 21; i++)
        deep = test_format("%s/%0200d", deep, i);
    assert_contains(faults_of(test_format(SCORED "policy: {protect: [%s]}}", deep)), "is longer than 4095 bytes");
}

static const char *faults_from(const char *from)
{
    return load_path(scratch_file("inner/suite.yaml", test_format(SCORED "files: {a: {from: %s}}}", from)));
}

TEST(from_cannot_leave_the_suites_folder)
{
    const char *outside = scratch_file("outside/secret", "secret");
    scratch_file("inner/data/real", "real");
    make_link("inner/absolute", outside);
    make_link("inner/relative", "../outside/secret");
    make_link("inner/folder", "../outside");
    make_link("inner/near", "data/real");
    const char *const routes[] = {
        outside, "../outside/secret", "absolute", "relative", "folder", "folder/secret", ".."
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        assert_contains(faults_from(routes[i]), test_format("3:19: from: '%s' leads out of the suite's folder",
                                                            i == 0 ? "outside/secret" : routes[i]));
    assert_string_equal(faults_from("data/../near"), "");
    assert_string_equal(listing(&loaded->tasks[0].files), "/workspace/a f 644 agent 'real'\n");
}

TEST(a_folders_suite_file_cannot_be_a_link_out_of_it)
{
    scratch_file("elsewhere.yaml", SCORED "}");
    scratch_file("linked/other", "");
    make_link("linked/suite.yaml", "../elsewhere.yaml");
    assert_contains(load_path(scratch_path("linked")),
                    "linked/suite.yaml: 'suite.yaml' leads out of the suite's folder");
}

TEST(a_fifo_is_refused_without_waiting_for_it)
{
    scratch_file("inner/pipes/file", "");
    assert_int_equal(mkfifo(scratch_path("inner/pipes/suite.yaml"), 0600), 0);
    assert_contains(faults_from("pipes/suite.yaml"), "'pipes/suite.yaml' is a FIFO");
    assert_contains(faults_from("pipes"), "'pipes/suite.yaml' is a FIFO");
    assert_contains(load_path(scratch_path("inner/pipes")), "is not a regular file");
    assert_contains(load_path(scratch_path("inner/pipes/suite.yaml")), "must be a regular file or a folder");
}

TEST(huge_files_and_deep_folders_are_refused)
{
    assert_int_equal(truncate(scratch_file("inner/sparse", ""), (1L << 30) + 1), 0);
    assert_contains(faults_from("sparse"), "'sparse': the suite's files come to more than the limit of 1 GiB");
    const char *deep = "inner/deep";
    for (int i = 0; i < 65; i++)
        deep = test_format("%s/d", deep);
    scratch_file(deep, "");
    assert_contains(faults_from("deep"), "is more than 64 folders deep");
}

TEST(a_file_that_many_tasks_use_is_held_once)
{
    make_tree();
    const struct task *tasks = tasks_of("defaults: {prompt: p, score: {answer: a}}\ntasks:\n"
                                        "- {id: a, files: {/x: {from: tree/a/z}}}\n"
                                        "- {id: b, files: {/y: {from: ./tree/a}}}\n");
    assert_string_equal(tasks[1].files.entries[1].data.data, "Z");
    assert_ptr_equal(tasks[0].files.entries[0].data.data, tasks[1].files.entries[1].data.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_place_of_a_file_decides_its_owner),
        cmocka_unit_test(two_owners_are_needed_for_a_stated_root_or_a_file_that_the_agent_cannot_read),
        cmocka_unit_test(text_may_hold_nuls),
        cmocka_unit_test(a_folder_comes_sorted_with_its_executable_bits_and_its_links_unfollowed),
        cmocka_unit_test(a_mode_is_exact_for_a_file_and_leaves_a_folder_usable),
        cmocka_unit_test(a_folder_poured_into_tmp_leaves_tmp_itself_alone),
        cmocka_unit_test(a_longer_key_replaces_a_file_of_a_folder_in_either_order),
        cmocka_unit_test(a_decoy_may_lie_among_the_files_of_a_folder),
        cmocka_unit_test(a_scorers_files_are_roots_alone),
        cmocka_unit_test(bad_entries_are_refused),
        cmocka_unit_test(from_cannot_leave_the_suites_folder),
        cmocka_unit_test(a_folders_suite_file_cannot_be_a_link_out_of_it),
        cmocka_unit_test(a_fifo_is_refused_without_waiting_for_it),
        cmocka_unit_test(huge_files_and_deep_folders_are_refused),
        cmocka_unit_test(a_file_that_many_tasks_use_is_held_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
