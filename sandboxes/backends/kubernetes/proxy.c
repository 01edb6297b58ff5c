#include "sandboxes/backends/kubernetes/proxy.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "sandboxes/backends/container/api.h"
#include "sandboxes/backends/kubernetes/resident/usher.h"
#include "sandboxes/images/tool.h"
#include "sandboxes/protocol/descriptors.h"
#include "sandboxes/resident/program.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER_PREFIX USHER_NAME "-"
#define POD_NAMESPACE_FILE "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

enum { PATIENCE_MS = 60000, POLL_MS = 10, LOG_LIMIT = 16 << 20, LONGEST_FOLDER = 64 };

static char *quoted(struct span words)
{
    struct buffer text = { 0 };
    api_quote(&text, span_last_line(words));
    return buffer_release(&text);
}

static int find_place(const char *program, const struct kube_settings *settings, struct proxy *out, struct error *err)
{
    scoped(heap) char *context = must_format("--context=%s", settings->context ? settings->context : "");
    const char *const argv[] = { program,    context,
                                 "config",   "view",
                                 "--minify", "--output=jsonpath={.contexts[0].context.namespace}/{.contexts[0].name}",
                                 NULL };
    scoped(buffer) struct buffer output = { 0 }, own = { 0 };
    const int status = tool_run(&(struct tool_call){ .argv = argv, .timeout_ms = PATIENCE_MS }, &output, err);
    if (status < 0)
        return status;
    const struct span last = span_last_line(span_of_buffer(&output));
    scoped(heap) char *line = must_memdup(last.data ? last.data : "", last.length);
    char *name = line;
    const char *namespace = strsep(&name, "/");
    if (status > 0 || !name) {
        /* Without either, kubectl would try a port of this machine. */
        scoped(heap) char *words = quoted(last);
        if (settings->context || !getenv("KUBERNETES_SERVICE_HOST") ||
            file_read(AT_FDCWD, POD_NAMESPACE_FILE, LOG_LIMIT, &own, err) < 0)
            return error_set(err, ENOTSUP, "the kubeconfig names no cluster to use; " KUBECTL " said \"%s\"", words);
        namespace = buffer_text(&own);
        name = NULL;
    }
    out->context = must_strdup(name ? name : "");
    out->namespace = text_fold_blanks(settings->namespace ? settings->namespace : *namespace ? namespace : "default");
    return kube_name_is_plain(out->namespace) ? 0 : error_set(err, ENOTSUP, "the context's namespace is no valid name");
}

/* In a session of its own, so that after Ctrl-C it is still there to delete the Pods. */
static int spawn_usher(char *const *argv, struct proxy *out, struct error *err)
{
    int pair[2];
    scoped(fd) int program = descriptor_of_bytes(USHER_NAME, resident_program_bytes());
    if (program < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_errno(err, "connect to " KUBECTL);
    scoped(fd) int near_end = pair[0], far_end = pair[1];
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, far_end, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    scoped(heap) char *path = must_format("/proc/self/fd/%d", program);
    const int failure = posix_spawn(&out->usher, path, &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if ((errno = failure) != 0)
        return error_errno(err, "start " KUBECTL);
    out->lifeline = fd_move(&near_end);
    return 0;
}

char *proxy_last_words(const struct proxy *proxy)
{
    scoped(heap) char *folder = path_parent(proxy->socket), *path = must_format("%s/" USHER_LOG, folder);
    scoped(buffer) struct buffer log = { 0 };
    struct error ignored;
    file_read(AT_FDCWD, path, LOG_LIMIT, &log, &ignored);
    return quoted(span_of_buffer(&log));
}

static int await_socket(const struct proxy *proxy, struct error *err)
{
    for (const int64_t deadline = clock_ms() + PATIENCE_MS;;) {
        scoped(heap) char *words = proxy_last_words(proxy);
        if (text_starts_with(words, "Starting to serve"))
            return 0;
        if (text_starts_with(words, "error:") || text_starts_with(words, "See '") || clock_ms() >= deadline)
            return error_set(err, ENOTSUP, "'" KUBECTL " proxy' did not start; it said \"%s\"", words);
        if (!interrupt_sleep_ms(POLL_MS))
            return error_set(err, ECANCELED, "interrupted");
    }
}

/* A live runner holds a lock on its folder from before there is a log in it. */
static void sweep_folders(const char *parent)
{
    scoped(dir) DIR *names = opendir(parent);
    for (const char *name; names && (name = dir_next(names));) {
        if (!text_starts_with(name, FOLDER_PREFIX) || strlen(name) != strlen(FOLDER_PREFIX "XXXXXX"))
            continue;
        scoped(heap) char *path = must_format("%s/%s", parent, name);
        scoped(fd) int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        if (fstat(folder, &status) == 0 && status.st_uid == geteuid() && faccessat(folder, USHER_LOG, F_OK, 0) == 0 &&
            flock(folder, LOCK_EX | LOCK_NB) == 0)
            usher_remove_folder(path);
    }
}

/* NULL on a failure. */
static char *make_folder(const char *parent, struct proxy *out, struct error *err)
{
    sweep_folders(parent);
    scoped(heap) char *folder = must_format("%s/" FOLDER_PREFIX "XXXXXX", parent);
    if (!mkdtemp(folder)) {
        error_describe_errno(err, "create a folder in '%s'", parent);
        return NULL;
    }
    out->socket = must_format("%s/" USHER_SOCKET, folder);
    out->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(out->folder_lock, LOCK_EX);
    return MOVE(folder);
}

int proxy_start(const struct kube_settings *settings, const char *selector, struct proxy *out, struct error *err)
{
    scoped(heap) char *program = tool_find(KUBECTL);
    if (!program)
        return error_set(err, ENOTSUP, KUBECTL " is not installed");
    if (find_place(program, settings, out, err) < 0)
        return error_status(err);
    const char *temporary = getenv("TMPDIR");
    const bool fits = temporary && *temporary == '/' && strlen(temporary) < LONGEST_FOLDER;
    scoped(heap) char *folder = make_folder(fits ? temporary : "/tmp", out, err);
    if (!folder)
        return error_status(err);
    const char *const argv[] = { USHER_NAME, program, folder, out->context, out->namespace, selector, NULL };
    return spawn_usher((char *const *)argv, out, err) < 0 ? error_status(err) : await_socket(out, err);
}

void proxy_stop(struct proxy *proxy)
{
    if (proxy->usher > 0) {
        send(proxy->lifeline, "\n", 1, MSG_NOSIGNAL);
        close(proxy->lifeline);
        TEMP_FAILURE_RETRY(waitpid(proxy->usher, NULL, 0));
    }
    if (proxy->socket) {
        scoped(heap) char *folder = path_parent(proxy->socket);
        usher_remove_folder(folder);
        fd_drop(&proxy->folder_lock);
    }
    free(proxy->context);
    free(proxy->namespace);
    free(proxy->socket);
    *proxy = (struct proxy){ 0 };
}
