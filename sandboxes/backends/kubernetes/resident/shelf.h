/* A Pod's unpacked layers. The Pods of a node may share the shelf, so a layer appears whole or not at all. */
#pragma once

#include "sandboxes/backends/kubernetes/resident/tenant.h"

/* Gets each layer that is not there, or waits while another Pod does, and holds them until this process ends. If it had
 * to get any, it removes those that no Pod holds or has asked for in a week. */
int shelf_stock(const struct pod_orders *orders, const struct pod_layer *layers, struct error *err);
