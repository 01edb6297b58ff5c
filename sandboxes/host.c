#include "sandboxes/backend.h"
#include "sandboxes/filter.h"
#include "sandboxes/heartbeat.h"
#include "sandboxes/planning.h"
#include "sandboxes/sentry.h"

enum { DEFAULT_SILENCE_MS = 60000, BEATS_PER_SILENCE = 6 };

const struct backend *const backends[] = { &native_backend,  &docker_backend, &podman_backend,     &gvisor_backend,
                                           &microvm_backend, &vm_backend,     &kubernetes_backend, NULL };

static const struct backend *find_backend(const char *name)
{
    const struct backend *const *backend = backends;
    while (*backend && !text_equal((*backend)->name, name))
        backend++;
    return *backend;
}

int sandbox_check_backend(const char *name, struct error *err)
{
    if (find_backend(name))
        return 0;
    scoped(buffer) struct buffer names = { 0 };
    for (const struct backend *const *backend = backends; *backend; backend++)
        buffer_printf(&names, "%s%s", backend == backends ? "" : ", ", (*backend)->name);
    return error_set(err, EINVAL, "there is no sandbox back end '%s'; this picket has: %s", name, names.data);
}

int sandbox_host_open(const char *backend, const struct host_options *options, struct sandbox_host **out,
                      struct error *err)
{
    if (sandbox_check_backend(backend, err) < 0)
        return error_status(err);
    scoped(sandbox_host) struct sandbox_host *host = must_calloc(1, sizeof *host);
    host->backend = find_backend(backend);
    host->silence_ms = options->silence_ms ? options->silence_ms : DEFAULT_SILENCE_MS;
    char cookie[2 * sizeof host->cookie + 1];
    random_hex(cookie, sizeof cookie - 1);
    host->cookie = (int64_t)strtoull(cookie, NULL, 16);
    if (filter_compile(host->cookie, IDENTITY_AGENT, host->backend->replaces_filter, &host->agent_filter, err) < 0 ||
        filter_compile(host->cookie, IDENTITY_ROOT, host->backend->replaces_filter, &host->root_filter, err) < 0 ||
        image_cache_open(&host->cache, err) < 0 || host->backend->open(options, host->cache, &host->engine, err) < 0 ||
        heartbeat_start(host->silence_ms / BEATS_PER_SILENCE, &host->heartbeat, err) < 0 ||
        sentry_start(&host->sentry, err) < 0)
        return error_status(err);
    *out = MOVE(host);
    return 0;
}

void sandbox_host_close(struct sandbox_host *host)
{
    if (!host)
        return;
    sentry_stop(host->sentry);
    heartbeat_stop(host->heartbeat);
    if (host->engine)
        host->backend->close(host->engine);
    image_cache_close(host->cache);
    buffer_drop(&host->agent_filter);
    buffer_drop(&host->root_filter);
    free(host);
}

struct image_cache *sandbox_host_cache(struct sandbox_host *host)
{
    return host->cache;
}

enum isolation sandbox_host_isolation(const struct sandbox_host *host)
{
    return host->backend->isolation;
}

int sandbox_host_plan(struct sandbox_host *host, const struct sandbox_needs *needs, struct sandbox_plan *out,
                      struct error *err)
{
    *out = (struct sandbox_plan){
        .image = needs->image, .container = needs->container, .user = needs->user, .watches_files = needs->watches_files
    };
    if (needs->watches_files)
        host->watches_files = true;
    if (needs->image && needs->image->base == BASE_DISK && !host->backend->boots_disks)
        return error_set(err, EINVAL, "its image is a disk, which the %s back end cannot boot; use --sandbox vm",
                         host->backend->name);
    if ((needs->container ? ISOLATION_VM : needs->isolation) > host->backend->isolation)
        return error_set(err, EINVAL, "it needs a virtual machine, and the %s back end is none; use --sandbox microvm",
                         host->backend->name);
    struct sandbox_needs whole = *needs;
    if (needs->container) /* the first process of each side */
        whole.processes.value += needs->container->pids == PIDS_SHARED ? 1 : 2;
    return host->backend->plan(host->engine, &whole, out, err);
}

size_t sandbox_host_capacity(struct sandbox_host *host, const char **cause)
{
    const struct backend *backend = host->backend;
    const size_t room = backend->capacity(host->engine, cause);
    const bool is_rationed = host->watches_files && backend->shares_inotify && backend->shares_inotify();
    const size_t watchers = is_rationed ? plan_most_watchers() : SIZE_MAX;
    if (watchers >= room)
        return room;
    *cause = "inotify instances (fs.inotify.max_user_instances)";
    return watchers;
}

void sandbox_host_examine(const char *backend, struct sandbox_host *host, struct abilities *out)
{
    find_backend(backend)->examine(host ? host->engine : NULL, out);
}

void abilities_add(struct abilities *abilities, const char *name, enum ability_state state, const char *detail,
                   const char *remedy)
{
    *ARRAY_PUSH(abilities->items, abilities->count) =
        (struct ability){ name, state, must_strdup(detail), must_strdup(remedy) };
}

void abilities_drop(struct abilities *abilities)
{
    for (size_t i = 0; i < abilities->count; i++) {
        free(abilities->items[i].detail);
        free(abilities->items[i].remedy);
    }
    free(abilities->items);
    *abilities = (struct abilities){ 0 };
}
