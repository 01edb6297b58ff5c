#include "reports/leftovers.h"

#include "base/files.h"
#include "reports/pages/frame.h"
#include "reports/pages/trial_folder.h"

#include <string.h>
#include <unistd.h>

static size_t count_names(const char *const *names)
{
    size_t count = 0;
    while (names[count])
        count++;
    return count;
}

int leftovers_remove_file(const char *folder, const char *name, struct error *err)
{
    scoped(heap) char *path = must_format("%s/%s", folder, name);
    return unlink(path) == 0 || errno == ENOENT ? 0 : error_errno(err, "remove the old file '%s'", path);
}

static bool is_trials_file(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    return text_equal(name, TRIALS_STYLE) || (digits > 0 && text_equal(name + digits, ".html"));
}

/* publish_file drafts NAME as ".NAME.TAG". NULL for any other name. */
static char *name_of_draft(const char *draft)
{
    enum { TAG_LENGTH = 16 };
    const char *dot = strrchr(draft, '.');
    if (draft[0] != '.' || dot == draft || strspn(dot + 1, "0123456789abcdef") != TAG_LENGTH || dot[1 + TAG_LENGTH])
        return NULL;
    return must_memdup(draft + 1, (size_t)(dot - draft - 1));
}

/* Of the files `names`, or without those, of the files in the trials' folder. */
static int remove_drafts(const char *folder, const char *const *names, struct error *err)
{
    scoped(dir) DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT ? 0 : error_errno(err, "list '%s'", folder);
    for (const char *draft = dir_next(entries); draft; draft = dir_next(entries)) {
        scoped(heap) char *name = name_of_draft(draft);
        bool is_ours = name && (names ? text_index(name, names, count_names(names)) >= 0 : is_trials_file(name));
        if (is_ours && leftovers_remove_file(folder, draft, err) < 0)
            return error_status(err);
    }
    return 0;
}

int leftovers_remove_report(const char *folder, const char *const *names, struct error *err)
{
    for (size_t i = count_names(names); i-- > 0;)
        if (leftovers_remove_file(folder, names[i], err) < 0)
            return error_status(err);
    scoped(heap) char *trials = must_format("%s/" TRIALS_FOLDER, folder);
    if (remove_drafts(folder, names, err) < 0 || remove_drafts(trials, NULL, err) < 0 ||
        trial_folder_sweep(folder, NULL, err) < 0 || leftovers_remove_file(trials, TRIALS_STYLE, err) < 0)
        return error_status(err);
    rmdir(trials); /* it stays if it holds other files */
    return 0;
}

static bool is_redacted_page(const char *folder, const char *name)
{
    char opening[sizeof HTML_OPENING HTML_REDACTED] = "";
    scoped(heap) char *path = must_format("%s/%s", folder, name);
    scoped(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && read(fd, opening, sizeof opening - 1) > 0 && text_equal(opening, HTML_OPENING HTML_REDACTED);
}

int leftovers_remove_redacted(const char *folder, const char *const *names, struct error *err)
{
    for (size_t i = count_names(names); i-- > 0;)
        if (is_redacted_page(folder, names[i]) && leftovers_remove_file(folder, names[i], err) < 0)
            return error_status(err);
    return 0;
}

int leftovers_list(const char *folder, const char *const *names, struct notes *out, struct error *err)
{
    scoped(dir) DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT ? 0 : error_errno(err, "list '%s'", folder);
    for (const char *name = dir_next(entries); name; name = dir_next(entries))
        if (text_index(name, names, count_names(names)) < 0)
            notes_add(out, "%s", name);
    if (out->count > 0)
        qsort(out->items, out->count, sizeof *out->items, text_order);
    return 0;
}
