#include "sandboxes/images/packages.h"

#include "base/files.h"

#include <string.h>
#include <sys/stat.h>

enum { STATUS_LIMIT = 256 << 20 };

struct digest packages_hash_of_status(const char *status)
{
    struct hasher hasher = hasher_start();
    scoped(buffer) struct buffer package = { 0 };
    bool installed = false;
    for (const char *line = status, *end; line; line = *end ? end + 1 : NULL) {
        end = strchrnul(line, '\n');
        const struct span text = { line, (size_t)(end - line) };
        if (text_starts_with(line, "Package:") || text_starts_with(line, "Architecture:") ||
            text_starts_with(line, "Version:"))
            buffer_append(&package, text.data, text.length);
        if (text_starts_with(line, "Status:"))
            installed = span_contains(text, span_of(" installed"));
        if (text.length > 0 && *end)
            continue;
        if (installed)
            hasher_add_field(&hasher, span_of_buffer(&package));
        buffer_resize(&package, 0);
        installed = false;
    }
    return hasher_finish(&hasher);
}

static struct digest hash_programs(void)
{
    struct hasher hasher = hasher_start();
    struct dirent **entries = NULL;
    int count = scandir("/usr/bin", &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        scoped(heap) char *path = must_format("/usr/bin/%s", entries[i]->d_name);
        struct stat status = { 0 };
        lstat(path, &status);
        scoped(heap) char *facts =
            must_format("%s %lld %lld", path, (long long)status.st_size, (long long)status.st_mtime);
        if (!S_ISDIR(status.st_mode))
            hasher_add_field(&hasher, span_of(facts));
        free(entries[i]);
    }
    free(entries);
    return hasher_finish(&hasher);
}

struct digest packages_hash(void)
{
    scoped(buffer) struct buffer status = { 0 };
    struct error ignored;
    if (file_read(AT_FDCWD, "/var/lib/dpkg/status", STATUS_LIMIT, &status, &ignored) < 0 || status.length == 0)
        return hash_programs();
    return packages_hash_of_status(status.data);
}
