#include "sandboxes/backends/kubernetes/engine.h"
#include "sandboxes/linux.h"
#include "sandboxes/planning.h"

static struct digest key_of(const struct sandbox_needs *needs)
{
    struct hasher hasher = hasher_start();
    hasher_add_field(&hasher, (struct span){ (const char *)&needs->image, sizeof(const struct image *) });
    if (needs->image) { /* the address may be that of one that has been dropped */
        scoped(heap) char *form = must_format("%s %u %u", image_hash(needs->image, (struct digest){ "" }).hex,
                                              needs->image->agent.user, needs->image->agent.group);
        hasher_add_field(&hasher, span_of(form));
    }
    for (size_t i = 0; i < needs->program_count; i++)
        hasher_add_field(&hasher, span_of(needs->programs[i]));
    return hasher_finish(&hasher);
}

static int load_cargo(struct kube_engine *engine, const struct sandbox_needs *needs, struct cargo **out,
                      struct error *err)
{
    const struct cargo_order order = { .cache = engine->cache,
                                       .image = needs->image,
                                       .host = &engine->host,
                                       .programs = needs->programs,
                                       .program_count = needs->program_count,
                                       .progress = engine->cluster.progress,
                                       .may_pull = !engine->cluster.settings.streams_all };
    scoped(heap) struct cargo *cargo = must_calloc(1, sizeof *cargo);
    if (cargo_load(&order, cargo, err) < 0) {
        cargo_drop(cargo);
        return error_status(err);
    }
    *out = MOVE(cargo);
    return 0;
}

/* Tasks that are alike share one. */
static int find_berth(struct kube_engine *engine, const struct sandbox_needs *needs, const void **out,
                      struct error *err)
{
    struct berth wanted = { .next = engine->berths, .key = key_of(needs), .reserves_memory = needs->memory.stated };
    for (const struct berth *berth = engine->berths; berth; berth = berth->next) {
        if (!text_equal(berth->key.hex, wanted.key.hex))
            continue;
        wanted.cargo = berth->cargo;
        *out = berth;
        if (berth->reserves_memory == wanted.reserves_memory)
            return 0;
    }
    wanted.owns_cargo = !wanted.cargo;
    if (wanted.owns_cargo && load_cargo(engine, needs, &wanted.cargo, err) < 0)
        return error_status(err);
    *out = engine->berths = (struct berth *)(void *)must_memdup(&wanted, sizeof wanted);
    return 0;
}

int kube_plan(struct engine *opaque, const struct sandbox_needs *needs, struct sandbox_plan *out, struct error *err)
{
    struct kube_engine *engine = kube_engine_of(opaque);
    struct cgroups within = { .homes.count = 1 }; /* only which controllers there are matters to a plan */
    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        within.homes.items[0].controls[i] = engine->first.controls[i];
    const unsigned id_count = engine->first_ids.count;
    if (plan_space(&within, needs, out, err) < 0 || plan_processes(&within, id_count, needs, out, err) < 0 ||
        plan_owners(id_count, NULL, needs, out, err) < 0)
        return error_status(err);
    if (!linux_can_remove_image_folders(engine->first.kernel))
        plan_note(out, FIXED_FOLDERS_NOTE);
    if (!out->cpus && engine->imposed_cpus)
        plan_note(out, "cpus: %s, by the namespace's default", engine->imposed_cpus);
    out->image_hash = needs->image ? image_hash(needs->image, engine->host.hash) : engine->host.hash;
    pthread_mutex_lock(&engine->lock);
    const int status = find_berth(engine, needs, &out->root, err);
    pthread_mutex_unlock(&engine->lock);
    return status;
}
