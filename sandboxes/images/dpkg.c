#include "sandboxes/images/dpkg.h"

#include "base/files.h"

#include <string.h>

enum { RECORD_LIMIT = 256 << 20 };

static void read_field(struct package *package, bool *is_installed, char *line)
{
    const struct {
        const char *name, **value;
    } fields[] = {
        { "Package", &package->name },          { "Architecture", &package->architecture },
        { "Version", &package->version },       { "Depends", &package->depends[0] },
        { "Provides", &package->provides },     { "Pre-Depends", &package->depends[1] },
        { "Recommends", &package->recommends },
    };
    const char *name = strsep(&line, ":"), *value = line ? line + strspn(line, " ") : "";
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (text_equal(name, fields[i].name))
            *fields[i].value = value;
    if (text_equal(name, "Essential"))
        package->is_essential = text_equal(value, "yes");
    if (text_equal(name, "Status"))
        *is_installed = strstr(value, " installed") != NULL;
}

int packages_read(const char *folder, struct packages *out, struct error *err)
{
    *out = (struct packages){ .folder = must_strdup(folder) };
    scoped(heap) char *path = must_format("%s/status", folder);
    if (file_read(AT_FDCWD, path, RECORD_LIMIT, &out->status, err) < 0)
        return error_status(err);
    struct package package = { 0 };
    bool is_installed = false;
    for (char *rest = out->status.data, *line; (line = strsep(&rest, "\n"));) {
        if (*line != ' ') /* most lines continue a description or a list of files */
            read_field(&package, &is_installed, line);
        if (*line && rest)
            continue;
        if (is_installed && package.name && package.architecture && package.version)
            *ARRAY_PUSH(out->items, out->count) = package;
        package = (struct package){ 0 };
        is_installed = false;
    }
    return 0;
}

struct digest packages_digest(const struct packages *packages)
{
    struct hasher hasher = hasher_start();
    for (const struct package *package = packages->items; package < packages->items + packages->count; package++) {
        scoped(heap) char *facts = must_format("Package: %sArchitecture: %sVersion: %s", package->name,
                                               package->architecture, package->version);
        hasher_add_field(&hasher, span_of(facts));
    }
    return hasher_finish(&hasher);
}

void packages_drop(struct packages *packages)
{
    free(packages->folder);
    buffer_drop(&packages->status);
    free(packages->items);
}

/* The name in a relation such as " libc6:any (>= 2.34)". */
static struct span related_name(const char *relation)
{
    relation += strspn(relation, " ");
    return (struct span){ relation, strcspn(relation, " :(,|") };
}

static bool provides(const struct package *package, struct span name)
{
    for (const char *rest = package->provides; rest; rest = strchr(rest, ',') ? strchr(rest, ',') + 1 : NULL)
        if (span_equal(related_name(rest), name))
            return true;
    return false;
}

static bool suits(const struct package *package, const struct package *user)
{
    return text_equal(package->architecture, user->architecture) || text_equal(package->architecture, "all") ||
           text_equal(user->architecture, "all");
}

static struct package *find_related(struct packages *packages, const struct package *user, struct span name)
{
    struct package *provider = NULL;
    for (struct package *package = packages->items; package < packages->items + packages->count; package++) {
        if (!suits(package, user))
            continue;
        if (span_equal(span_of(package->name), name))
            return package;
        if ((!provider || package->is_chosen) && provides(package, name))
            provider = package;
    }
    return provider;
}

/* Of each group of alternatives, the first that is installed. */
static void choose_related(struct packages *packages, const struct package *user, const char *relations);

static void choose_with_dependencies(struct packages *packages, struct package *package)
{
    if (package->is_chosen)
        return;
    package->is_chosen = true;
    for (size_t i = 0; i < COUNT_OF(package->depends); i++)
        choose_related(packages, package, package->depends[i]);
}

static void choose_related(struct packages *packages, const struct package *user, const char *relations)
{
    struct package *found = NULL;
    for (const char *rest = relations; rest && *rest;) {
        if (!found && (found = find_related(packages, user, related_name(rest))))
            choose_with_dependencies(packages, found);
        rest += strcspn(rest, ",|");
        found = *rest == ',' ? NULL : found;
        rest += *rest != '\0';
    }
}

void packages_choose(struct packages *packages, struct package *package)
{
    choose_with_dependencies(packages, package);
    choose_related(packages, package, package->recommends);
}

void packages_list_files(const struct packages *packages, const struct package *package, struct buffer *out)
{
    static const char *const merged[] = { "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32" };
    scoped(heap) char *plain = must_format("%s/info/%s.list", packages->folder, package->name);
    scoped(heap) char *qualified =
        must_format("%s/info/%s:%s.list", packages->folder, package->name, package->architecture);
    scoped(buffer) struct buffer list = { 0 };
    struct error ignored; /* a package may have no files */
    if (file_read(AT_FDCWD, qualified, RECORD_LIMIT, &list, &ignored) < 0)
        file_read(AT_FDCWD, plain, RECORD_LIMIT, &list, &ignored);
    for (char *rest = list.data, *path; (path = strsep(&rest, "\n"));) {
        bool is_moved = false;
        for (size_t i = 0; i < COUNT_OF(merged); i++)
            is_moved |= path_is_within(path, merged[i]);
        if (is_moved)
            buffer_puts(out, "/usr");
        if (is_moved || path_is_within(path, "/usr"))
            buffer_append(out, path, strlen(path) + 1);
    }
}

void packages_find_owners(const struct packages *packages, const char *const *paths, size_t count,
                          struct package **owners)
{
    memset(owners, 0, count * sizeof(struct package *));
    for (struct package *package = packages->items; package < packages->items + packages->count; package++) {
        scoped(buffer) struct buffer files = { 0 };
        packages_list_files(packages, package, &files);
        for (size_t at = 0; at < files.length; at += strlen(files.data + at) + 1)
            for (size_t i = 0; i < count; i++)
                if (!owners[i] && text_equal(files.data + at, paths[i]))
                    owners[i] = package;
    }
}
