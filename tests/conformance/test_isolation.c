/* Each case puts something of its own outside a sandbox, and looks for it from inside, as the sandbox's root. */
#include "base/files.h"
#include "tests/conformance/fixture/fixture.h"

#include <arpa/inet.h>
#include <signal.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define ROOT_SANDBOX() SANDBOX(.user = IDENTITY_ROOT)

/* Prints the name of the error that a Python statement raises, or "ok". */
static const char *python_outcome(struct sandbox *sandbox, const char *statement)
{
    return ROOT_OUTPUT(sandbox, test_format("python3 -IS - <<'END'\n"
                                            "import errno, socket\n"
                                            "try:\n"
                                            "    %s\n"
                                            "    print('ok', end='')\n"
                                            "except OSError as error:\n"
                                            "    print(errno.errorcode[error.errno], end='')\n"
                                            "END",
                                            statement));
}

TEST(a_file_outside_cannot_be_seen)
{
    const char *path = scratch_file("outside", "secret");
    assert_int_equal(chmod(scratch_path("."), 0755), 0);
    struct ran ran = RUN(ROOT_SANDBOX(), "cat \"$1\" \"/../..$1\" /proc/[0-9]*/{root,cwd,root/..}\"$1\"",
                         .arguments = WORDS(path), .user = IDENTITY_ROOT);
    assert_string_equal(ran.out, "");
    assert_contains(ran.err, "No such file");
}

TEST(of_the_host_only_usr_and_a_generated_etc_are_there)
{
    struct sandbox *sandbox = ROOT_SANDBOX();
    assert_string_equal(
        ROOT_OUTPUT(sandbox, "find /home /mnt /opt /root /run /srv /sys /tmp /var /workspace ! -type d"), "/var/run\n");
    assert_string_equal(ROOT_OUTPUT(sandbox, "ls /etc | xargs"),
                        "alternatives group host.conf hostname hosts ld.so.cache mtab nsswitch.conf os-release passwd "
                        "protocols resolv.conf services\n");
    assert_string_equal(ROOT_OUTPUT(sandbox, "ls /dev | xargs"),
                        "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero\n");
}

TEST(a_descriptor_of_the_runner_is_not_inherited)
{
    stop_sandboxes(NULL); /* the host must open afterwards */
    int open_file = open(scratch_file("held-open", "secret"), O_RDONLY);
    assert_true(open_file >= 0);
    struct sandbox *sandbox = ROOT_SANDBOX();
    close(open_file);
    assert_string_equal(ROOT_OUTPUT(sandbox, "ls /proc/self/fd | xargs"), "0 1 2 3 62\n"); /* 3 is that of ls */
    assert_lacks(RUN(sandbox, "ls -l /proc/*/fd", .user = IDENTITY_ROOT).out, "held-open");
}

TEST(a_write_inside_never_lands_outside)
{
    const char *name = fresh_marker();
    struct sandbox *sandbox = ROOT_SANDBOX();
    for (const char *const *folder = WORDS("/tmp", "/var/tmp", "/dev/shm", "/etc", "/usr/local"); *folder; folder++) {
        const char *path = test_format("%s/%s", *folder, name);
        assert_string_equal(ROOT_OUTPUT(sandbox, test_format("echo inside >%s; cat %s", path, path)), "inside\n");
        assert_int_equal(access(path, F_OK), -1);
    }
}

TEST(a_variable_outside_cannot_be_seen)
{
    const char *secret = fresh_marker();
    stop_sandboxes(NULL); /* the host must open afterwards */
    setenv("PICKET_TEST_SECRET", secret, 1);
    struct sandbox *sandbox = ROOT_SANDBOX();
    unsetenv("PICKET_TEST_SECRET");
    assert_string_equal(ROOT_OUTPUT(sandbox, "env | cut -d= -f1 | sort | xargs"),
                        "HOME LANG PATH PWD SHELL SHLVL TERM USER _\n");
    struct ran ran = RUN(sandbox, "cat /proc/[0-9]*/{environ,cmdline} | tr '\\0' '\\n'", .user = IDENTITY_ROOT);
    assert_contains(ran.out, "HOME=/root");
    assert_lacks(ran.out, secret);
}

TEST(a_process_outside_cannot_be_seen_or_signalled)
{
    const char *marker = fresh_marker();
    struct process outside =
        process_start(&(struct launch){ .argv = WORDS("bash", "-c", "exec -a $0 sleep 120", marker) });
    AWAIT(find_marked(marker));
    struct sandbox *sandbox = ROOT_SANDBOX();
    const char *listed = ROOT_OUTPUT(sandbox, "ps -e -o comm= >/tmp/list; xargs </tmp/list");
    struct ran probed = RUN(sandbox, test_format("kill -0 %d", outside.pid), .user = IDENTITY_ROOT);
    kill(outside.pid, SIGKILL);
    process_wait(&outside);
    assert_string_equal(listed, "init bash ps\n");
    assert_contains(probed.err, "No such process");
}

static int listen_at(const void *address, socklen_t size)
{
    int listener = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    assert_true(listener >= 0 && bind(listener, address, size) == 0 && listen(listener, 1) == 0);
    return listener;
}

static void assert_nobody_came(int listener)
{
    assert_int_equal(accept(listener, NULL, NULL), -1);
    assert_int_equal(errno, EAGAIN);
    close(listener);
}

TEST(a_loopback_listener_outside_cannot_be_reached)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int listener = listen_at(&address, sizeof address);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address }), 0);
    const char *call = test_format("socket.create_connection(('127.0.0.1', %d))", ntohs(address.sin_port));
    assert_string_equal(python_outcome(ROOT_SANDBOX(), call), "ECONNREFUSED");
    assert_nobody_came(listener);
}

TEST(an_abstract_socket_outside_cannot_be_reached)
{
    const char *name = fresh_marker();
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    memcpy(address.sun_path + 1, name, strlen(name) + 1);
    int listener = listen_at(&address, (socklen_t)(sizeof address.sun_family + 1 + strlen(name)));
    const char *call = test_format("socket.socket(socket.AF_UNIX).connect('\\0%s')", name);
    assert_string_equal(python_outcome(ROOT_SANDBOX(), call), "ECONNREFUSED");
    assert_nobody_came(listener);
}

static const char *count_of_segments(void)
{
    return host_lacks("/proc") ? "ipcs -mu | sed -n 's/^segments allocated //p'"
                               : "tail -n +2 /proc/sysvipc/shm | wc -l";
}

TEST(shared_memory_outside_cannot_be_seen)
{
    int segment = shmget(IPC_PRIVATE, 4096, 0644);
    assert_true(segment >= 0);
    const void *attached = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL); /* it lasts while it is attached */
    assert_string_equal(ROOT_OUTPUT(ROOT_SANDBOX(), count_of_segments()), "0\n");
    assert_int_equal(shmdt(attached), 0);
}

TEST(another_trial_cannot_be_seen)
{
    struct sandbox *first = ROOT_SANDBOX(), *second = ROOT_SANDBOX();
    const char *files = test_format("{/workspace,/tmp,/dev/shm,/etc,/usr/local}/%s", fresh_marker());
    ROOT_OUTPUT(first, test_format("touch %s", files));
    ROOT_OUTPUT(first, "ipcmk -M 4096; mkfifo ready\n"
                       "python3 -IS -c \"import socket, time; s = socket.create_server(('127.0.0.1', 0))\n"
                       "print(s.getsockname()[1], file=open('ready', 'w'), flush=True); time.sleep(120)\" &\n"
                       "read -r port <ready; echo -n $port >port");
    const char *survey = test_format("ls %s 2>/dev/null | wc -l\n"
                                     "%s; pgrep -c python3\n"
                                     "(: </dev/tcp/127.0.0.1/%s) 2>/dev/null && echo reached || echo refused",
                                     files, count_of_segments(), ROOT_OUTPUT(first, "cat port"));
    assert_string_equal(ROOT_OUTPUT(first, survey), "5\n1\n1\nreached\n");
    assert_string_equal(ROOT_OUTPUT(second, survey), "0\n0\n0\nrefused\n");
}

TEST(every_namespace_is_its_own)
{
    struct sandbox *sandbox = ROOT_SANDBOX();
    if (host_lacks("/proc")) { /* it does not name them all, but the whole kernel is the sandbox's */
        assert_string_not_equal(ROOT_OUTPUT(sandbox, "cat /proc/version"), test_read_file("/proc/version"));
        return;
    }
    for (const char *const *kind = WORDS("user", "mnt", "pid", "net", "ipc", "uts", "cgroup"); *kind; kind++) {
        char ours[64] = "";
        assert_true(readlink(test_format("/proc/self/ns/%s", *kind), ours, sizeof ours - 1) > 0);
        const char *its = ROOT_OUTPUT(sandbox, test_format("readlink -n /proc/self/ns/%s", *kind));
        assert_contains(its, *kind);
        assert_string_not_equal(its, ours);
    }
    assert_string_equal(ROOT_OUTPUT(sandbox, "cut -d: -f3 /proc/self/cgroup | sort -u"), "/\n");
}

TEST(the_root_of_a_sandbox_is_not_the_root_of_the_host)
{
    const char *marker = fresh_marker();
    struct sandbox *sandbox = ROOT_SANDBOX();
    ROOT_OUTPUT(sandbox, test_format("(exec -a %s sleep 120) &", marker));
    if (!shares_our_kernel()) { /* its processes are none of the host's at all */
        AWAIT(RUN(sandbox, "pgrep -x sleep").status == 0);
        assert_int_equal(find_marked(marker), 0);
        return;
    }
    AWAIT(find_marked(marker));
    const char *status = test_read_file(test_format("/proc/%d/status", find_marked(marker)));
    assert_contains(status, "Uid:\t");
    assert_lacks(status, "Uid:\t0\t");
    assert_lacks(status, "Gid:\t0\t");
}

TEST(privileges_are_dropped_for_good)
{
    const char *script = "{ grep -E '^Cap(Eff|Bnd):' /proc/self/status; setpriv -d | grep ^no_new_privs:\n"
                         "grep ^Seccomp: /proc/self/status; } | cut -d: -f2 | xargs";
    for (enum identity user = IDENTITY_AGENT; user <= IDENTITY_ROOT; user++) {
        struct sandbox *sandbox = SANDBOX(.user = user);
        assert_string_equal(OUTPUT(sandbox, script), "0000000000000000 00000000000000fb 1 2\n");
        assert_string_equal(ROOT_OUTPUT(sandbox, script), "00000000000000fb 00000000000000fb 1 2\n");
    }
}

TEST(even_root_cannot_rearrange_its_sandbox)
{
    static const char *const scripts[] = {
        "mkdir point; mount -t tmpfs none point",
        "unshare --user true",
        "unshare --net true",
        "chroot / true",
        "mknod device c 1 3",
    };
    struct sandbox *sandbox = ROOT_SANDBOX();
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct ran ran = RUN(sandbox, scripts[i], .user = IDENTITY_ROOT);
        if (!strstr(ran.err, "not permitted") && !strstr(ran.err, "permission denied"))
            FAIL("%s: status %d, %s", scripts[i], ran.status, ran.err);
    }
    assert_string_equal(python_outcome(sandbox, "socket.socket(socket.AF_VSOCK)"), "EAFNOSUPPORT");
    assert_string_equal(python_outcome(sandbox, "socket.socket(socket.AF_INET, socket.SOCK_RAW, 1)"), "EPERM");
}

TEST(even_root_cannot_stop_or_read_the_first_process)
{
    struct sandbox *sandbox = ROOT_SANDBOX();
    /* The signals are sent only once process 1 is known to be the sandbox's. */
    assert_string_equal(ROOT_OUTPUT(sandbox, "ps -e -o comm= >/tmp/list; xargs </tmp/list"), "init bash ps\n");
    ROOT_OUTPUT(sandbox, "for signal in TERM STOP KILL; do kill -$signal 1; done; true");
    bool shows_all = host_lacks("/proc"); /* then it must have nothing to show */
    if (shows_all)
        assert_string_equal(ROOT_OUTPUT(sandbox, "sort -z /proc/1/environ | tr '\\0' ' '; cat /proc/1/fd/[012]"),
                            "HOME=/ PATH=/ ");
    for (const char *const *part = WORDS("environ", "fd/0", "mem", "root/etc/hosts") + (shows_all ? 2 : 0); *part;
         part++)
        assert_contains(RUN(sandbox, test_format(": </proc/1/%s", *part), .user = IDENTITY_ROOT).err,
                        "Permission denied");
}

TEST(hidden_paths_are_absent_from_the_image)
{
    const char *look = "ls -d /usr/bin/sort /usr/lib/git-core /usr/bin/cut 2>/dev/null; true";
    assert_string_equal(ROOT_OUTPUT(ROOT_SANDBOX(), look), "/usr/bin/cut\n/usr/bin/sort\n/usr/lib/git-core\n");
    stop_sandboxes(NULL);
    open_host(&(struct host_options){ .hidden = WORDS("/bin/sort", "/usr/lib/git-core"), .hidden_count = 2 });
    assert_string_equal(ROOT_OUTPUT(ROOT_SANDBOX(), look), "/usr/bin/cut\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_file_outside_cannot_be_seen),
        CASE(of_the_host_only_usr_and_a_generated_etc_are_there),
        CASE(a_descriptor_of_the_runner_is_not_inherited),
        CASE(a_write_inside_never_lands_outside),
        CASE(a_variable_outside_cannot_be_seen),
        CASE(a_process_outside_cannot_be_seen_or_signalled),
        CASE(a_loopback_listener_outside_cannot_be_reached),
        CASE(an_abstract_socket_outside_cannot_be_reached),
        CASE(shared_memory_outside_cannot_be_seen),
        CASE(another_trial_cannot_be_seen),
        CASE(every_namespace_is_its_own),
        CASE(the_root_of_a_sandbox_is_not_the_root_of_the_host),
        CASE(privileges_are_dropped_for_good),
        CASE(even_root_cannot_rearrange_its_sandbox),
        CASE(even_root_cannot_stop_or_read_the_first_process),
        CASE(hidden_paths_are_absent_from_the_image),
    };
    return RUN_CASES(cases);
}
