/* The static program that picket carries. The name that it is run by chooses its part. */
#include "base/files.h"
#include "sandboxes/as_agent/as_agent.h"
#include "sandboxes/backends/container/carrier/carrier.h"
#include "sandboxes/backends/gvisor/resident/porter.h"
#include "sandboxes/backends/kubernetes/resident/tenant.h"
#include "sandboxes/backends/kubernetes/resident/usher.h"
#include "sandboxes/backends/native/keeper/keeper.h"
#include "sandboxes/backends/qemu/resident/init.h"
#include "sandboxes/backends/qemu/resident/lodger.h"
#include "sandboxes/backends/qemu/resident/minder.h"
#include "sandboxes/protocol/grading.h"

int main(int argc, char **argv)
{
    if (argc > 0 && text_equal(argv[0], KEEPER_NAME))
        return keeper_main();
    if (argc > 0 && text_equal(argv[0], PORTER_NAME))
        return porter_main();
    if (argc > 0 && text_equal(argv[0], INSIDE_NAME))
        return inside_main();
    if (argc > 4 && text_equal(argv[0], MINDER_NAME))
        return minder_main(argv + 1);
    if (argc > 0 && text_equal(argv[0], GUEST_INIT_PATH))
        guest_init_main();
    if (argc == 2 && text_equal(argv[0], "/" CARRIER_NAME))
        return carrier_main(argv[1]);
    if (argc > 1 && text_equal(path_name(argv[0]), TENANT_NAME))
        return tenant_main(argv);
    if (argc == USHER_ARGUMENTS && text_equal(argv[0], USHER_NAME))
        return usher_main(argv);
    if (argc > 0 && text_equal(argv[0], LODGER_PATH))
        return lodger_main();
    return argc > 0 ? as_agent_main(argv + 1) : 2;
}
