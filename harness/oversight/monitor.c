#include "harness/oversight/monitor.h"

void monitor_free(struct monitor *monitor)
{
    (void)monitor;
}
