/* A cluster may accept a NetworkPolicy and not enforce it, so picket relies on a network namespace of the sandbox's
 * own, and checks that in every Pod. */
#pragma once

#include "base/error.h"

/* Called in the Pod's network, once the warden's root stands and before it has had any request. */
int cutoff_prove(struct error *err);
/* Fails unless that network namespace is another than the caller's, has no interface that leads anywhere, and cannot
 * reach a listener that this starts in the caller's. */
int cutoff_prove_of(int namespace, struct error *err);
