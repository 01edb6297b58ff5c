/* What runs in a Pod and needs no cluster: parcels, and the proof that a sandbox is cut off. Each network here is a new
 * namespace that leads nowhere. */
#include "base/files.h"
#include "sandboxes/backends/kubernetes/resident/cutoff.h"
#include "sandboxes/backends/kubernetes/resident/parcel.h"
#include "tests/support/test.h"

#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct buffer packed(const char *name, struct packing packing)
{
    struct error err;
    struct buffer bytes = { 0 };
    scoped(fd) int folder = open(scratch_path(name), O_PATH);
    scoped(fd) int out = open(scratch_file("parcel", ""), O_WRONLY);
    packing.folder = folder;
    packing.out = out;
    assert_ok(parcel_pack(&packing, &err));
    assert_ok(file_read(AT_FDCWD, scratch_path("parcel"), 1 << 24, &bytes, &err));
    return bytes;
}

static int unpack(struct span bytes, const char *name, struct error *err)
{
    static struct parcel_source source;
    assert_true(file_write(AT_FDCWD, scratch_path("parcel"), bytes, 0600, err) == 0);
    scoped(fd) int file = open(scratch_path("parcel"), O_RDONLY);
    source.fd = file;
    source.start = source.end = 0;
    return parcel_unpack(&source, AT_FDCWD, scratch_path(name), err);
}

static struct stat status_of(const char *name)
{
    struct stat status;
    assert_int_equal(lstat(scratch_path(name), &status), 0);
    return status;
}

TEST(a_folder_comes_back_as_it_was)
{
    const char *large = repeated('x', 700000);
    scratch_file("from/deep/er/large", large);
    scratch_file("from/empty", "");
    scratch_file("from/proc/unwanted", "");
    assert_int_equal(link(scratch_path("from/deep/er/large"), scratch_path("from/twin")) |
                         symlink("/nowhere", scratch_path("from/link")) | mkfifo(scratch_path("from/pipe"), 0640) |
                         chmod(scratch_path("from/twin"), 04751) | chmod(scratch_path("from/deep"), 01750) |
                         utimensat(AT_FDCWD, scratch_path("from/deep"), (struct timespec[]){ { 5, 6 }, { 5, 6 } }, 0),
                     0);
    struct error err;
    scoped(buffer) struct buffer bytes =
        packed("from", (struct packing){ .left_out = (const char *[]){ "proc", NULL } });
    assert_in_range(bytes.length, strlen(large), strlen(large) + 1000);
    assert_ok(unpack(span_of_buffer(&bytes), "to", &err));
    assert_string_equal(test_read_file(scratch_path("to/twin")), large);
    assert_int_equal(status_of("to/twin").st_ino, status_of("to/deep/er/large").st_ino);
    assert_int_equal(status_of("to/twin").st_mode, S_IFREG | 04751);
    assert_int_equal(status_of("to/deep").st_mode, S_IFDIR | 01750);
    assert_true(status_of("to/deep").st_mtim.tv_sec == 5 && status_of("to/deep").st_mtim.tv_nsec == 6);
    assert_true(S_ISFIFO(status_of("to/pipe").st_mode) && S_ISLNK(status_of("to/link").st_mode));
    assert_int_equal(status_of("to/empty").st_size, 0);
    assert_int_equal(access(scratch_path("to/proc"), F_OK), -1);
    assert_int_equal(unpack((struct span){ bytes.data, bytes.length - 1 }, "cut", &err), -EPIPE);
}

static struct parcel_record record_named(const struct buffer *bytes, const char *name)
{
    struct parcel_record record;
    const char *found = memmem(bytes->data, bytes->length, name, strlen(name));
    assert_non_null(found);
    memcpy(&record, found - sizeof record, sizeof record);
    return record;
}

TEST(a_pulled_image_gets_the_owners_that_unpacking_gives)
{
    assert_int_equal(chmod(scratch_file("root/workspace/open", ""), 04755) |
                         chmod(scratch_file("root/workspace/closed", ""), 0600) |
                         link(scratch_path("root/workspace/open"), scratch_path("root/outside")),
                     0);
    scoped(buffer) struct buffer bytes =
        packed("root", (struct packing){ .owners = OWNERS_OF_IMAGE, .agent = 4321, .agent_group = 77 });
    const struct parcel_record inside = record_named(&bytes, "open"), outside = record_named(&bytes, "outside");
    const uint32_t own = geteuid() < POD_ID_COUNT - 1 ? geteuid() + 1 : 1;
    assert_true(inside.user == 4322 && inside.group == 78 && inside.mode == 0755);
    assert_true(inside.kind == PARCEL_FILE && outside.kind == PARCEL_FILE && outside.user == own);
    assert_int_equal(record_named(&bytes, "closed").user, own);
}

TEST(what_a_runtime_mounts_at_run_secrets_is_not_the_images)
{
    scratch_file("node/key-of-the-node", "");
    scratch_file("image/run/secrets/key-of-the-image", "");
    scoped(buffer) struct buffer plain = packed("image", (struct packing){ .owners = OWNERS_OF_IMAGE });
    record_named(&plain, "key-of-the-image");

    enum { NO_SCENE = 77 };
    scoped(fd) int out = open(scratch_file("parcel", ""), O_WRONLY);
    const pid_t child = fork();
    if (child == 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
            mount(scratch_path("node"), scratch_path("image/run/secrets"), NULL, MS_BIND, NULL) < 0)
            _exit(NO_SCENE);
        const struct packing packing = { open(scratch_path("image"), O_PATH), out, .owners = OWNERS_OF_IMAGE };
        _exit(parcel_pack(&packing, &(struct error){ 0 }) < 0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (WEXITSTATUS(status) == NO_SCENE)
        skip_because("this user cannot make a mount namespace");
    struct error err;
    scoped(buffer) struct buffer mounted = { 0 };
    assert_int_equal(status, 0);
    assert_ok(file_read(AT_FDCWD, scratch_path("parcel"), 1 << 20, &mounted, &err));
    record_named(&mounted, "run");
    assert_null(memmem(mounted.data, mounted.length, "key-of", strlen("key-of")));
}

static void put(struct buffer *out, enum parcel_kind kind, const char *name, const char *contents)
{
    const struct parcel_record record = {
        (uint16_t)kind,    (uint16_t)strlen(name), 0700,
        .user = geteuid(), .group = getegid(),     .size = (int64_t)strlen(contents)
    };
    buffer_append(out, &record, sizeof record);
    buffer_printf(out, "%s%s", name, contents);
}

TEST(a_false_parcel_touches_nothing_outside)
{
    const char *victim = scratch_file("outside/victim", "whole");
    const struct {
        enum parcel_kind kind;
        const char *name, *contents;
    } tricks[] = {
        { PARCEL_FILE, "../outside/new", "x" },
        { PARCEL_FILE, "way/new", "x" },
        { PARCEL_FILE, "file", "x" },
        { PARCEL_FOLDER, "way", "" },
        { PARCEL_FOLDER, "..", "" },
        { PARCEL_LINK, "twin", "../outside/victim" },
        { PARCEL_LINK, "twin", "way/victim" },
        { PARCEL_LINK, "twin", victim },
    };
    for (size_t i = 0; i < COUNT_OF(tricks); i++) {
        struct error err;
        scoped(buffer) struct buffer bytes = { 0 };
        put(&bytes, PARCEL_FOLDER, ".", "");
        put(&bytes, PARCEL_SYMLINK, "way", "../outside");
        put(&bytes, PARCEL_SYMLINK, "file", victim);
        put(&bytes, tricks[i].kind, tricks[i].name, tricks[i].contents);
        put(&bytes, PARCEL_END, "", "");
        put(&bytes, PARCEL_END, "", "");
        if (unpack(span_of_buffer(&bytes), test_format("false%zu", i), &err) == 0)
            FAIL("trick %zu was taken", i);
    }
    assert_string_equal(test_read_file(victim), "whole");
    assert_int_equal(status_of("outside/victim").st_nlink, 1);
    assert_int_equal(access(scratch_path("outside/new"), F_OK), -1);
}

enum scene { CUT_OFF, SHARED, WITH_INTERFACE, DEAF_POD };

static bool raise_interface(const char *name)
{
    scoped(fd) int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq request = { .ifr_flags = IFF_UP };
    memcpy(request.ifr_name, name, strlen(name));
    return (text_equal(name, "lo") || ioctl(fd, SIOCBRADDBR, name) == 0) && ioctl(fd, SIOCSIFFLAGS, &request) == 0;
}

static const char *play(enum scene scene, struct error *err)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0 || (scene == WITH_INTERFACE && !raise_interface("way0")))
        return "no scene";
    const int sandbox = open("/proc/self/ns/net", O_RDONLY);
    if ((scene != SHARED && unshare(CLONE_NEWNET) < 0) || (scene != DEAF_POD && !raise_interface("lo")))
        return "no scene";
    return cutoff_prove_of(sandbox, err) < 0 ? err->text : "proven";
}

static const char *verdict_on(enum scene scene)
{
    scoped(fd) int file = open(scratch_file("verdict", ""), O_WRONLY);
    const pid_t child = fork();
    if (child == 0)
        _exit(fd_write_all(file, span_of(play(scene, &(struct error){ 0 }))) < 0);
    waitpid(child, NULL, 0);
    const char *verdict = test_read_file(scratch_path("verdict"));
    if (text_equal(verdict, "no scene"))
        skip_because("this user cannot make a network namespace with a bridge");
    return verdict;
}

TEST(only_a_closed_network_is_proven_to_be_cut_off)
{
    assert_string_equal(verdict_on(CUT_OFF), "proven");
    assert_string_equal(verdict_on(SHARED), "it shares the Pod's network");
    assert_string_equal(verdict_on(WITH_INTERFACE), "it has the interface way0");
    assert_contains(verdict_on(DEAF_POD), " the Pod's network: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_comes_back_as_it_was),
        cmocka_unit_test(a_pulled_image_gets_the_owners_that_unpacking_gives),
        cmocka_unit_test(what_a_runtime_mounts_at_run_secrets_is_not_the_images),
        cmocka_unit_test(a_false_parcel_touches_nothing_outside),
        cmocka_unit_test(only_a_closed_network_is_proven_to_be_cut_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
