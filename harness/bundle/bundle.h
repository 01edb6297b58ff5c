/* A bundle: a compressed tar of some runs' rows and stored files, with a manifest of their hashes. */
#pragma once

#include "base/hash.h"
#include "harness/bundle/layout.h"
#include "reports/export/export.h"

enum { BUNDLE_VERSION = 1 };

#define BUNDLE_MANIFEST "manifest.json"
#define BUNDLE_ROWS "rows/"
#define BUNDLE_FILES "files/" /* and then the hash of the contents */

/* The name of the member with the table's rows. The caller frees it. */
NEVER_NULL char *bundle_member_of(const struct stored_table *table);

int export_bundle(const struct export_request *request, struct error *err);

/* A bundle that has been checked, as a scratch store in the current format. It starts zeroed. */
struct run_bundle {
    sqlite3 *store;
    struct layout layout;
    struct notes runs;  /* their names, in the store's order */
    struct digest hash; /* of its manifest */
};

/* Might these be the first bytes of one? */
bool bundle_is_archive(struct span head);
/* The file is untrusted, and each fault of its own is -EINVAL. It may unpack to `limit` bytes; with 0, to what is
 * likely for its size. */
int bundle_unpack(const char *path, int64_t limit, struct run_bundle *out, struct error *err);
void run_bundle_drop(struct run_bundle *bundle);

struct admission {
    const char *store_path;
    const char *name;              /* optional, and only for a bundle of one run */
    bool replace;                  /* a later state of a run takes the place of the store's */
    bool join;                     /* its runs enter the store's series, and share its tasks' lengths */
    struct notes *names, *remarks; /* each run as the store knows it; for stderr */
};

/* Adds the runs that the store lacks, all or nothing. It uses up the bundle's scratch store. */
int bundle_admit(struct run_bundle *bundle, const struct admission *admission, struct error *err);

/* Nothing that such a run says about its host is to be acted on. The caller checks the source. */
bool run_came_in_bundle(struct source *run);
