#include "harness/bundle/manifest.h"

#include "harness/bundle/lines.h"
#include "harness/store/store.h"

#include <string.h>

/* A member takes four values, and its hash takes 32 bytes that do not compress. A run takes one, and its rows more. */
enum { BYTES_PER_VALUE = 4, SPARE_VALUES = 10000 };

static int check_version(const json_t *manifest, const char *key, int newest, struct error *err)
{
    long long version = json_get_integer(manifest, key, 0);
    if (version < 1)
        return error_set(err, EINVAL, "%s: expected a number from 1 up", key);
    if (version > newest)
        return error_set(err, EINVAL, "it is from a newer picket (%s %lld; this picket knows up to %d)", key, version,
                         newest);
    return (int)version;
}

static bool is_hash(const char *text)
{
    const size_t digits = sizeof(struct digest) - 1;
    return text && strlen(text) == digits && strspn(text, "0123456789abcdef") == digits;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct member *)left)->name, ((const struct member *)right)->name);
}

static int read_members(struct manifest *manifest, struct error *err)
{
    const json_t *list = json_object_get(manifest->json, "members");
    if (json_array_size(list) == 0)
        return error_set(err, EINVAL, "members: expected a list of them");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const struct member member = { json_get_string(item, "name"), json_get_string(item, "sha256"),
                                       .size = json_get_integer(item, "size", -1) };
        if (!member.name || !is_hash(member.hash) || member.size < 0)
            return error_set(err, EINVAL, "member %zu: expected a name, a size and a sha256", i + 1);
        *ARRAY_PUSH(manifest->members, manifest->count) = member;
        manifest->size = member.size > INT64_MAX - manifest->size ? INT64_MAX : manifest->size + member.size;
    }
    qsort(manifest->members, manifest->count, sizeof *manifest->members, compare_names);
    for (size_t i = 1; i < manifest->count; i++)
        if (compare_names(&manifest->members[i - 1], &manifest->members[i]) == 0)
            return error_set(err, EINVAL, "it lists '%.200s' twice", manifest->members[i].name);
    return 0;
}

int manifest_parse(struct span text, int64_t file_size, struct manifest *out, struct error *err)
{
    if (object_parse(text, (size_t)file_size / BYTES_PER_VALUE + SPARE_VALUES, &out->json, err) < 0 ||
        check_version(out->json, "bundle_version", BUNDLE_VERSION, err) < 0 ||
        (out->store_format = check_version(out->json, "store_format", current_schema.version, err)) < 0 ||
        read_members(out, err) < 0)
        return error_wrap(err, BUNDLE_MANIFEST);
    return 0;
}

struct member *manifest_find(const struct manifest *manifest, const char *name)
{
    return bsearch(&(struct member){ .name = name }, manifest->members, manifest->count, sizeof *manifest->members,
                   compare_names);
}

int manifest_match_tables(struct manifest *manifest, const struct layout *layout, struct error *err)
{
    for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++) {
        scoped(heap) char *name = bundle_member_of(table);
        struct member *member = manifest_find(manifest, name);
        if (table->role == ROLE_CONTENTS)
            continue;
        if (!member)
            return error_set(err, EINVAL, "its manifest lacks '%s'", name);
        member->table = table;
    }
    for (const struct member *member = manifest->members; member < manifest->members + manifest->count; member++) {
        if (member->table)
            continue;
        if (!text_starts_with(member->name, BUNDLE_FILES))
            return error_set(err, EINVAL, "its manifest lists '%.200s', which is no part of a bundle", member->name);
        if (!text_equal(member->name + strlen(BUNDLE_FILES), member->hash))
            return error_set(err, EINVAL, "'%.200s' is not named for the hash of its contents", member->name);
        if (member->size > STORE_FILE_CAP)
            return error_set(err, EINVAL, "'%s' is larger than any file that a store keeps", member->name);
    }
    return 0;
}

int manifest_match_runs(const struct manifest *manifest, const struct notes *runs, struct error *err)
{
    scoped(json) json_t *names = json_texts((const char *const *)runs->items, runs->count);
    if (!json_equal(names, json_object_get(manifest->json, "runs")))
        return error_set(err, EINVAL, "its rows hold other runs than its manifest names");
    return runs->count == 0 ? error_set(err, EINVAL, "it holds no run") : 0;
}

void manifest_drop(struct manifest *manifest)
{
    json_decref(manifest->json);
    free(manifest->members);
}
