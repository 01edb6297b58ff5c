#include "harness/merge/input.h"

#include "base/files.h"
#include "harness/bundle/lengths.h"
#include "harness/store/store.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_bundle(const char *path)
{
    char head[512];
    scoped(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? -1 : read(fd, head, sizeof head);
    return length > 0 && bundle_is_archive((struct span){ head, (size_t)length });
}

static int open_bundle(const struct merge_request *request, struct merge_input *input, struct error *err)
{
    struct run_bundle *bundle = &input->bundle;
    if (bundle_unpack(input->path, request->bundle_limit, bundle, err) < 0 || lengths_set_apart(bundle->store, err) < 0)
        return error_status(err);
    input->store = bundle->store;
    return sql_run(bundle->store, err, "UPDATE run_rows SET bundle_hash = %Q", bundle->hash.hex);
}

static int open_store(struct merge_input *input, struct error *err)
{
    scoped(heap) char *file = realpath(input->path, NULL);
    scoped(heap) char *log = must_format("%s-wal", file ? file : input->path);
    const bool has_log = access(log, F_OK) == 0;
    if (store_open_views(input->path, &input->store, err) < 0)
        return error_status(err);
    sqlite3_db_config(input->store, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL); /* as a killed run left it */
    return 0;
}

static int list_runs(const struct merge_request *request, struct merge_input *input, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = input->store });
    scoped(rows) struct rows run = rows_select(
        &source, "SELECT run_rows.name, shard FROM run_rows JOIN split_rows ON run = id ORDER BY shard, id");
    while (rows_next(&run)) {
        input->has_lone_shard |= row_has(&run, "shard");
        if (!request->run || row_is(&run, "name", request->run))
            notes_add(&input->runs, "%s", row_text(&run, "name"));
    }
    input->is_empty = !source_has_row(&source, "SELECT 1 FROM run_rows");
    return source_check(&source, err);
}

int merge_input_open(const struct merge_request *request, const char *path, struct merge_input *out, struct error *err)
{
    struct stat status;
    out->path = path;
    if (stat(path, &status) < 0)
        return error_errno(err, "open '%s'", path);
    if ((S_ISREG(status.st_mode) && is_bundle(path) ? open_bundle(request, out, err) : open_store(out, err)) < 0)
        return error_status(err);
    return list_runs(request, out, err) < 0 ? error_wrap(err, "'%s'", path) : 0;
}

void merge_input_drop(struct merge_input *input)
{
    if (input->store != input->bundle.store)
        sqlite3_close(input->store);
    run_bundle_drop(&input->bundle);
    notes_drop(&input->runs);
    *input = (struct merge_input){ 0 };
}
