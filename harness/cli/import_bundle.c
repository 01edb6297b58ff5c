#include "base/units.h"
#include "harness/bundle/bundle.h"
#include "harness/cli/import.h"

#include <signal.h>

static bool is_bundle(const char *path, struct span head)
{
    (void)path;
    return bundle_is_archive(head);
}

int option_max_size(const struct arguments *arguments, int64_t *limit, struct error *err)
{
    const char *size = option_value(arguments, "max-size");
    if (size && units_parse_size(size, limit, err) < 0)
        return error_wrap(err, "--max-size");
    return size && *limit == 0 ? error_set(err, EINVAL, "--max-size must be above 0") : 0;
}

static int import_bundle(struct import *import, struct error *err)
{
    const struct arguments *arguments = import->arguments;
    scoped(notes) struct notes names = { 0 }, remarks = { 0 };
    const struct admission admission = { import->store_path,
                                         option_value(arguments, "name"),
                                         option_value(arguments, "replace"),
                                         option_value(arguments, "join"),
                                         &names,
                                         &remarks };
    if (admission.name && admission.replace)
        return error_set(err, EINVAL, "--replace keeps the name that the store has for a run, so it takes no --name");
    int64_t limit = 0;
    scoped(run_bundle) struct run_bundle bundle = { 0 };
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on a file's size is then a failed write */
    if (option_max_size(arguments, &limit, err) < 0 || bundle_unpack(import->file, limit, &bundle, err) < 0)
        return error_status(err);
    complain(EXIT_DONE, "the bundle is whole, and its manifest's SHA-256 is %s", bundle.hash.hex);
    if (bundle_admit(&bundle, &admission, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < remarks.count; i++) {
        scoped(buffer) struct buffer line = { 0 };
        text_for_terminal(&line, span_of(remarks.items[i]), TEXT_ONE_LINE);
        complain(EXIT_DONE, "%s", buffer_text(&line));
    }
    for (size_t i = 0; i < names.count; i++)
        import_print_name(names.items[i]);
    return 0;
}

const struct importer importer_bundle = {
    .what = "a bundle",
    .recognises = is_bundle,
    .options = (const char *const[]){ "replace", "join", "max-size", NULL },
    .run = import_bundle,
};
