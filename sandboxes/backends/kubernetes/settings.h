/* What the operator may say about the cluster and its Pods, in variables. */
#pragma once

#include "base/json.h"

#include <stdint.h>

#define KUBE_VARIABLE(name) "PICKET_KUBE_" name

/* Texts are the environment's, and NULL where unset. */
struct kube_settings {
    const char *context, *namespace, *runtime_class, *pull_secret, *node_cache;
    const char *image; /* the carrier's; never NULL */
    json_t *node_selector, *tolerations;
    int64_t memory_request, cpu_request; /* for a task that states none: bytes, and thousandths of a core */
    int64_t patience_ms, deadline_ms;
    bool streams_all;
};

/* Fails with -EINVAL, and names the variable. Drop it even then. */
int kube_settings_read(struct kube_settings *out, struct error *err);
void kube_settings_drop(struct kube_settings *settings);
/* Is it fit to be a namespace, and so a part of a URL? */
bool kube_name_is_plain(const char *name);

/* Those that are set, as an object, for a run to keep. */
NEVER_NULL json_t *kube_settings_keep(void);
/* Sets those of `kept` that are not set now. `kept` may be NULL. Call it before there are threads. */
void kube_settings_restore(const json_t *kept);
