#include "base/files.h"
#include "harness/cli/import.h"
#include "harness/import/metr.h"

enum { FILE_LIMIT = 512 << 20 };

static int read_file(const char *path, struct metr_records *out, struct error *err)
{
    scoped(buffer) struct buffer bytes = { 0 };
    if (file_read(AT_FDCWD, path, FILE_LIMIT, &bytes, err) < 0) {
        err->code = EINVAL;
        return error_status(err);
    }
    return metr_read(path, span_of_buffer(&bytes), out, err);
}

static int import_records(struct import *import, struct error *err)
{
    scoped(metr_records) struct metr_records records = { 0 };
    if (read_file(import->file, &records, err) < 0)
        return error_status(err);
    const char *suite = option_value(import->arguments, "suite");
    int had = import_add_run(import, &records.run, suite ? suite : "metr", err);
    if (had == 0)
        import_remark(records.scores_clamped, "scores outside 0 to 1, which are stored as the nearer of those");
    return had;
}

const struct importer importer_metr = {
    .what = "METR's records",
    .options = (const char *const[]){ "suite", NULL },
    .run = import_records,
};
