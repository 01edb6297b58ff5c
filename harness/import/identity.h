/* How an import is known again. */
#pragma once

#include "base/hash.h"
#include "harness/store/imports.h"

struct digest digest_of_fields(const char *const *fields, size_t count);

typedef struct digest trial_hasher(const struct imported_task *task, const struct imported_trial *trial);
/* Of the trials in any order, so that a file is known again after a spreadsheet has sorted it. */
struct digest imported_run_hash(const struct imported_run *run, trial_hasher *hash_trial);
