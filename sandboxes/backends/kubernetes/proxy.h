/* One `kubectl proxy` for the run, on a socket that only this user can reach. It does every kind of login that a
 * kubeconfig can name, so picket reads no credential itself. */
#pragma once

#include "sandboxes/backends/kubernetes/settings.h"

#include <sys/types.h>

#define KUBECTL "kubectl"

struct proxy {
    char *context, *namespace; /* the context is empty inside a Pod that has no kubeconfig */
    char *socket;
    int folder_lock; /* with the socket */
    pid_t usher;
    int lifeline; /* with the usher */
};

/* If the runner dies, the proxy ends, and the Pods that match `selector` are deleted. Stop it even after a failure. */
int proxy_start(const struct kube_settings *settings, const char *selector, struct proxy *out, struct error *err);
void proxy_stop(struct proxy *proxy);
/* The last line of its log, which says why it could not reach the cluster. The caller frees it. */
NEVER_NULL char *proxy_last_words(const struct proxy *proxy);
