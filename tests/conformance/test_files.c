#include "base/files.h"
#include "tests/conformance/fixture/fixture.h"

#include <string.h>

enum { ROOMY = 64 << 20 };

static struct file_set files;

static int drop_files(void **state)
{
    file_set_drop(&files);
    return end_case(state);
}

#define FILES_CASE(name) cmocka_unit_test_teardown(name, drop_files)

static void place_files(struct sandbox *sandbox)
{
    struct error err;
    assert_ok(sandbox_place(sandbox, &files, &err));
    file_set_drop(&files);
}

static void take_workspace(struct sandbox *sandbox)
{
    struct error err;
    assert_ok(sandbox_take(sandbox, WORKSPACE, ROOMY, &files, &err));
}

static const struct file_entry *taken(const char *path, enum file_type type)
{
    const struct file_entry *entry = file_set_find(&files, path);
    if (!entry)
        FAIL("%s was not taken", path);
    assert_int_equal(entry->type, type);
    return entry;
}

TEST(files_go_in_and_come_out_byte_for_byte)
{
    enum { SIZE = 5 << 20 };
    char *bytes = test_format("%*s", SIZE, "");
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (char)(i * i >> 7);
    const char *odd_path = "/workspace/new folder/caf\303\251 \377\n*";
    struct sandbox *sandbox = SANDBOX();
    file_set_add(&files, odd_path, FILE_REGULAR, 0750, IDENTITY_AGENT, (struct span){ bytes, SIZE })->modified_ns =
        1234567890123456789;
    file_set_add(&files, "/workspace/empty", FILE_REGULAR, 0600, IDENTITY_AGENT, span_of(""));
    place_files(sandbox);
    take_workspace(sandbox);

    const struct file_entry *entry = taken(odd_path, FILE_REGULAR);
    assert_int_equal(entry->data.length, SIZE);
    assert_true(memcmp(entry->data.data, bytes, SIZE) == 0);
    assert_int_equal(entry->mode, 0750);
    assert_int_equal(entry->modified_ns, 1234567890123456789);
    assert_int_equal(taken("/workspace/empty", FILE_REGULAR)->data.length, 0);
    assert_int_equal(files.count, 4);
}

TEST(a_file_replaces_what_was_there_and_not_what_a_link_names)
{
    struct sandbox *sandbox = SANDBOX();
    OUTPUT(sandbox, "echo kept >/tmp/target; ln -s /tmp/target link; echo old and longer >plain");
    place_file(sandbox, "/workspace/link", 0644, IDENTITY_AGENT, "new\n");
    place_file(sandbox, "/workspace/plain", 0644, IDENTITY_AGENT, "new\n");
    assert_string_equal(OUTPUT(sandbox, "cat /tmp/target link plain"), "kept\nnew\nnew\n");
}

TEST(a_file_cannot_replace_a_folder)
{
    struct error err;
    file_set_add(&files, "/tmp", FILE_REGULAR, 0644, IDENTITY_ROOT, span_of("text"));
    struct sandbox *sandbox = SANDBOX();
    assert_int_equal(sandbox_place(sandbox, &files, &err), -EISDIR);
    assert_contains(err.text, "'/tmp'");
    assert_string_equal(OUTPUT(sandbox, "echo usable"), "usable\n");
}

TEST(files_can_be_added_to_the_image)
{
    struct sandbox *sandbox = SANDBOX();
    place_file(sandbox, "/usr/local/bin/greet", 0755, IDENTITY_ROOT, "#!/bin/sh\necho hello\n");
    assert_string_equal(OUTPUT(sandbox, "greet"), "hello\n");
}

TEST(a_file_closed_to_the_agent_is_closed_or_the_task_is_refused)
{
    struct sandbox *sandbox = start_or_be_refused("user ids", (struct sandbox_needs){ .two_owners = true });
    if (!sandbox)
        return;
    place_file(sandbox, "/srv/secret", 0600, IDENTITY_ROOT, "swordfish");
    assert_contains(RUN(sandbox, "cat /srv/secret").err, "Permission denied");
    assert_contains(RUN(sandbox, "echo >/srv/other").err, "Permission denied");
    assert_string_equal(ROOT_OUTPUT(sandbox, "cat /srv/secret"), "swordfish");
}

TEST(taking_follows_no_link_and_skips_pipes)
{
    struct sandbox *sandbox = SANDBOX();
    OUTPUT(sandbox, "ln -s /etc folder; ln -s /etc/passwd file; mkfifo pipe; mkdir closed; echo in >closed/a\n"
                    "chmod 0 closed/a closed");
    take_workspace(sandbox);
    assert_string_equal(taken("/workspace/folder", FILE_LINK)->data.data, "/etc");
    assert_string_equal(taken("/workspace/file", FILE_LINK)->data.data, "/etc/passwd");
    assert_string_equal(taken("/workspace/closed/a", FILE_REGULAR)->data.data, "in\n");
    assert_int_equal(files.count, 5);
}

TEST(taking_what_is_absent_gives_nothing)
{
    struct error err;
    assert_ok(sandbox_take(SANDBOX(), "/workspace/no/such", ROOMY, &files, &err));
    assert_int_equal(files.count, 0);
}

TEST(taking_stops_at_its_limit)
{
    static const char *const hoards[] = {
        "truncate -s 1T sparse",
        "touch $(seq 300)",
        "mkdir -p $(printf 'a/%.0s' $(seq 300))",
    };
    for (size_t i = 0; i < COUNT_OF(hoards); i++) {
        struct sandbox *sandbox = SANDBOX();
        struct error err;
        OUTPUT(sandbox, hoards[i]);
        assert_int_equal(sandbox_take(sandbox, WORKSPACE, i < 2 ? 100000 : ROOMY, &files, &err), -EFBIG);
        assert_contains(err.text, WORKSPACE);
    }
}

TEST(files_can_be_taken_once_every_process_is_ended)
{
    struct sandbox *sandbox = SANDBOX();
    const char *marker = fresh_marker();
    struct error err;
    assert_ok(sandbox_watch(sandbox, NULL, 0, (struct event_observer){ 0 }, &err));
    OUTPUT(sandbox, test_format("echo done >result; (exec -a %s sleep 300) &", marker));
    AWAIT(shares_our_kernel() ? find_marked(marker) != 0 : RUN(sandbox, "pgrep -x sleep").status == 0);
    assert_non_null(sandbox_evidence_gap(sandbox));
    assert_ok(sandbox_close_record(sandbox, CLOSE_AND_HALT, &err));
    assert_null(sandbox_evidence_gap(sandbox));
    assert_int_equal(find_marked(marker), 0);
    take_workspace(sandbox);
    assert_string_equal(taken("/workspace/result", FILE_REGULAR)->data.data, "done\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        FILES_CASE(files_go_in_and_come_out_byte_for_byte),
        FILES_CASE(a_file_replaces_what_was_there_and_not_what_a_link_names),
        FILES_CASE(a_file_cannot_replace_a_folder),
        FILES_CASE(files_can_be_added_to_the_image),
        FILES_CASE(a_file_closed_to_the_agent_is_closed_or_the_task_is_refused),
        FILES_CASE(taking_follows_no_link_and_skips_pipes),
        FILES_CASE(taking_what_is_absent_gives_nothing),
        FILES_CASE(taking_stops_at_its_limit),
        FILES_CASE(files_can_be_taken_once_every_process_is_ended),
    };
    return RUN_CASES(cases);
}
