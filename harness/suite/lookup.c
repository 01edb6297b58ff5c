#include "harness/suite/lookup.h"

#include <search.h>
#include <string.h>

struct named {
    const void *value;
    char name[];
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct named *)left)->name, ((const struct named *)right)->name);
}

const void **lookup_slot(struct lookup *lookup, const char *name)
{
    size_t size = strlen(name) + 1;
    struct named *fresh = must_realloc(NULL, sizeof *fresh + size, 1);
    fresh->value = NULL;
    memcpy(fresh->name, name, size);
    struct named *held = *(struct named **)must_have(tsearch(fresh, &lookup->root, compare_names));
    if (held != fresh)
        free(fresh);
    return &held->value;
}

const void *lookup_claim(struct lookup *lookup, const char *name, const void *value)
{
    const void **slot = lookup_slot(lookup, name);
    const void *earlier = *slot;
    if (!earlier)
        *slot = value;
    return earlier;
}

void lookup_drop(struct lookup *lookup)
{
    tdestroy(MOVE(lookup->root), free);
}
