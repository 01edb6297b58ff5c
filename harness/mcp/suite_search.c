#include "harness/mcp/suite_search.h"

#include "base/encoding.h"
#include "base/files.h"
#include "harness/suite/foreign/foreign.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST = 8, MOST_ENTRIES = 100000, HEAD_BYTES = 64 << 10 };

struct search {
    json_t *paths;
    size_t entries;
    bool is_whole;
};

static void add(struct search *search, const char *path)
{
    if (!words_have(search->paths, path))
        json_array_append_new(search->paths, json_string_nocheck(path));
}

/* By its looks, since most YAML files are something else. */
static bool has_tasks(const char *path)
{
    scoped(fd) int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    static const char *const keys[] = { "\ntasks:", "\nsuite:", "\rtasks:", "\rsuite:", "\"tasks\":" };
    scoped(buffer) struct buffer head = { 0 };
    const ssize_t count = read(fd, buffer_reserve(&head, HEAD_BYTES), HEAD_BYTES);
    buffer_resize(&head, count > 0 ? (size_t)count : 0);
    encoding_to_utf8(&head);
    scoped(heap) char *lines = must_format("\n%s", buffer_text(&head));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strstr(lines, keys[i]))
            return true;
    return false;
}

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void search_folder(struct search *search, const char *folder, int depth, bool is_among_foreign)
{
    const bool is_native = foreign_has_file(AT_FDCWD, folder, SUITE_FILE);
    const bool is_foreign = !is_native && foreign_is_suite(folder);
    if (is_foreign && is_among_foreign)
        return;
    if (is_native || is_foreign)
        add(search, folder);
    if (is_native && depth > 0)
        return;
    scoped(heap) struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_shown, alphasort);
    for (int i = 0; i < count; i++) {
        scoped(heap) struct dirent *entry = entries[i];
        scoped(heap) char *path = must_format("%s/%s", text_equal(folder, "/") ? "" : folder, entry->d_name);
        struct stat status;
        search->is_whole &= ++search->entries <= MOST_ENTRIES;
        if (search->entries > MOST_ENTRIES || lstat(path, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode) && depth < DEEPEST)
            search_folder(search, path, depth + 1, is_foreign);
        else if (S_ISDIR(status.st_mode))
            search->is_whole = false;
        else if (S_ISREG(status.st_mode) && !is_native && is_yaml_name(path) && has_tasks(path))
            add(search, path);
    }
}

bool suites_search(const struct grants *grants, json_t *paths)
{
    struct search search = { paths, .is_whole = true };
    for (size_t i = 0; i < json_array_size(grants->folders); i++)
        search_folder(&search, json_string_value(json_array_get(grants->folders, i)), 0, false);
    return search.is_whole;
}
