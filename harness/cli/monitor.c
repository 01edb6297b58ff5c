#include "harness/cli/monitor.h"

int monitor_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err)
{
    (void)arguments, (void)plan, (void)err;
    return 0;
}
