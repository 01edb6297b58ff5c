#include "harness/import/identity.h"

#include <string.h>

struct digest digest_of_fields(const char *const *fields, size_t count)
{
    struct hasher hasher = hasher_start();
    for (size_t i = 0; i < count; i++)
        hasher_add_field(&hasher, span_of(fields[i]));
    return hasher_finish(&hasher);
}

static int compare_digests(const void *left, const void *right)
{
    return strcmp(((const struct digest *)left)->hex, ((const struct digest *)right)->hex);
}

struct digest imported_run_hash(const struct imported_run *run, trial_hasher *hash_trial)
{
    scoped(heap) struct digest *digests = must_calloc(run->trial_count, sizeof *digests);
    for (size_t i = 0; i < run->trial_count; i++)
        digests[i] = hash_trial(&run->tasks[run->trials[i].task], &run->trials[i]);
    qsort(digests, run->trial_count, sizeof *digests, compare_digests);
    return digest_of((struct span){ (const char *)digests, run->trial_count * sizeof *digests });
}
