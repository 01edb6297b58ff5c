#include "sandboxes/backends/kubernetes/proxy.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "sandboxes/backends/container/api.h"
#include "sandboxes/images/tool.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define POD_NAMESPACE_FILE "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

enum { PATIENCE_MS = 60000, POLL_MS = 10, LOG_LIMIT = 16 << 20, LONGEST_FOLDER = 64 };

/* Its input is the lifeline: a line is an orderly end, and the end of input without one is the runner's death. The
 * proxy's own list of paths would refuse `exec`. */
static const char minder_script[] =
    "kubectl=$1 folder=$2 context=$3 namespace=$4 selector=$5\n"
    "\"$kubectl\" \"$context\" proxy --unix-socket=\"$folder/api\" --reject-paths='^$' --keepalive=30s \\\n"
    "    --append-server-path </dev/null >\"$folder/log\" 2>&1 &\n"
    "read -r _; ending=$?\n"
    "kill $!; wait; rm -f \"$folder/api\" \"$folder/log\"; rmdir \"$folder\"\n"
    "[ $ending = 0 ] || exec \"$kubectl\" \"$context\" --namespace=\"$namespace\" --request-timeout=30s \\\n"
    "    delete pods --selector=\"$selector\" --wait=false\n";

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
static int spawn_minder(char *const *argv, struct proxy *out, struct error *err)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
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
    const int failure = posix_spawn(&out->minder, "/bin/sh", &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if ((errno = failure) != 0)
        return error_errno(err, "start " KUBECTL);
    out->lifeline = fd_move(&near_end);
    return 0;
}

char *proxy_last_words(const struct proxy *proxy)
{
    scoped(heap) char *folder = path_parent(proxy->socket), *path = must_format("%s/log", folder);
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

int proxy_start(const struct kube_settings *settings, const char *selector, struct proxy *out, struct error *err)
{
    scoped(heap) char *program = tool_find(KUBECTL);
    if (!program)
        return error_set(err, ENOTSUP, KUBECTL " is not installed");
    if (find_place(program, settings, out, err) < 0)
        return error_status(err);
    const char *temporary = getenv("TMPDIR");
    const bool fits = temporary && *temporary == '/' && strlen(temporary) < LONGEST_FOLDER;
    scoped(heap) char *folder = must_format("%s/picket-kube-XXXXXX", fits ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return error_errno(err, "create '%s'", folder);
    out->socket = must_format("%s/api", folder);
    scoped(heap) char *context = must_format("--context=%s", out->context);
    const char *const argv[] = { "sh",   "-c",    minder_script,  "picket-kube", program,
                                 folder, context, out->namespace, selector,      NULL };
    if (spawn_minder((char *const *)argv, out, err) == 0)
        return await_socket(out, err);
    rmdir(folder);
    return error_status(err);
}

void proxy_stop(struct proxy *proxy)
{
    if (proxy->minder > 0) {
        send(proxy->lifeline, "\n", 1, MSG_NOSIGNAL);
        close(proxy->lifeline);
        TEMP_FAILURE_RETRY(waitpid(proxy->minder, NULL, 0));
    }
    free(proxy->context);
    free(proxy->namespace);
    free(proxy->socket);
    *proxy = (struct proxy){ 0 };
}
