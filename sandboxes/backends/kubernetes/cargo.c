#include "sandboxes/backends/kubernetes/cargo.h"

#include "base/files.h"
#include "sandboxes/backends/kubernetes/resident/parcel.h"
#include "sandboxes/images/registry/origin.h"
#include "sandboxes/images/unpacked.h"

#include <sys/stat.h>
#include <unistd.h>

#define SHELF_PARCELS "parcels-1" /* the number changes with their form */
#define PARCEL_NAME "parcel"

struct loading {
    const struct cargo_order *order;
    struct id_range ids;
    const char *folder; /* the layer under way */
    struct packing packing;
};

static int pack(void *context, struct error *err)
{
    return parcel_pack(context, err);
}

static void tell(const struct loading *job, int64_t done)
{
    const struct image_progress *progress = &job->order->progress;
    if (progress->tell)
        progress->tell(progress->context, "packing a layer for the cluster", done, 1);
}

static int make_parcel(void *context, const char *draft, struct error *err)
{
    struct loading *job = context;
    scoped(heap) char *path = must_format("%s/" PARCEL_NAME, draft);
    scoped(fd) int folder = open(job->folder, O_PATH | O_CLOEXEC);
    scoped(fd) int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (folder < 0 || file < 0)
        return error_errno(err, "open '%s'", folder < 0 ? job->folder : path);
    job->packing = (struct packing){ folder, file, .owners = job->ids.count == 1 ? OWNERS_ALL_ROOT : OWNERS_AS_FOUND };
    tell(job, 0);
    const int status = ids_run_as_owner(&job->ids, pack, &job->packing, err);
    tell(job, 1);
    return status == 0 && fsync(file) < 0 ? error_errno(err, "write '%s'", path) : status;
}

/* An unpacked folder's name covers all that it depends on. */
static int add_parcel(struct loading *job, struct cargo *out, struct error *err)
{
    const struct digest key = digest_of(span_of(path_name(job->folder)));
    const char *entry;
    if (image_cache_get(job->order->cache, &(struct cache_request){ SHELF_PARCELS, key.hex, make_parcel, job }, &entry,
                        err) < 0)
        return image_cache_explain(job->order->cache, err);
    struct parcel *parcel = ARRAY_PUSH(out->parcels, out->parcel_count);
    *parcel = (struct parcel){ key, must_format("%s/" PARCEL_NAME, entry), 0 };
    struct stat status;
    if (stat(parcel->path, &status) < 0)
        return error_errno(err, "examine '%s'", parcel->path);
    parcel->size = status.st_size;
    return 0;
}

static int load_layers(struct loading *job, struct cargo *out, struct error *err)
{
    struct image above = *out->image;
    above.parts++;
    above.part_count--;
    scoped(unpacked) struct unpacked all = { 0 }, upper = { 0 };
    if (image_unpack(out->image, &job->ids, job->order->progress, &all, err) < 0 ||
        image_unpack(&above, &job->ids, job->order->progress, &upper, err) < 0)
        return error_status(err);
    out->own_count = all.count - upper.count;
    for (size_t i = 0; i < all.count; i++) {
        job->folder = all.folders[i];
        if (add_parcel(job, out, err) < 0)
            return error_status(err);
    }
    return 0;
}

int cargo_load(const struct cargo_order *order, struct cargo *out, struct error *err)
{
    const struct image *image = order->image;
    const bool is_on_host = !image || image->base == BASE_HOST;
    struct loading job = { .order = order };
    if (ids_find_range(&job.ids, err) < 0) {
        if (!is_on_host || (image && image->part_count > 1)) { /* an export is all root's */
            err->code = EINVAL;
            return error_wrap(err, "an image's files keep their owners only with a range of ids");
        }
        job.ids = ids_own();
    }
    if (is_on_host && image_export_host(order->cache, order->host, image, order->programs, order->program_count,
                                        &out->exported, err) < 0)
        return error_status(err);
    out->image = is_on_host ? &out->exported : image;
    out->pulled = is_on_host || !order->may_pull ? NULL : origin_find(order->cache, &image->parts[0]);
    return load_layers(&job, out, err);
}

void cargo_drop(struct cargo *cargo)
{
    image_drop(&cargo->exported);
    for (size_t i = 0; i < cargo->parcel_count; i++)
        free(cargo->parcels[i].path);
    free(cargo->parcels);
    free(cargo->pulled);
}
