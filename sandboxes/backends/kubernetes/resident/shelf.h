/* A Pod's unpacked layers. The Pods of a node may share the shelf, so a layer appears whole or not at all. */
#pragma once

#include "sandboxes/backends/kubernetes/resident/tenant.h"

/* Gets the layer unless it is there. While another Pod does, it waits. */
int shelf_stock(const struct pod_orders *orders, const struct pod_layer *layer, struct error *err);
