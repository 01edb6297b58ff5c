/* One of Inspect's logs on disk: a ZIP archive (.eval), or one JSON object. Every fault of the file is -EINVAL, and
 * starts with its path and the member. */
#pragma once

#include "base/json.h"

/* Are these a log's first bytes? */
bool log_is_recognised(struct span head);

/* Those of version, status, eval, plan, results and stats that it has. */
int log_read_header(const char *path, json_t **out, struct error *err);

/* How much more a log may expand to. */
struct log_allowance {
    int64_t bytes;
};

/* `text` is a sample's JSON. */
typedef int sample_visitor(void *context, struct span text, struct log_allowance *allowance, struct error *err);
/* Holds one sample of an archive in memory at a time. Of members with one name, it takes the last. */
int log_visit_samples(const char *path, sample_visitor *visit, void *context, struct error *err);
/* Fails once the allowance is spent. */
int log_spend(struct log_allowance *allowance, size_t bytes, struct error *err);
