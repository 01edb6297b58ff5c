#include "sandboxes/protocol/trapped_calls.h"

#include <linux/sched.h>
#include <stddef.h>
#include <sys/syscall.h>

#define CALL(call) .name = #call, .number = SYS_##call

const struct trapped_call trapped_calls[] = {
    { CALL(clone), .by_namespace_flags = true },
    { CALL(unshare), .by_namespace_flags = true },
    { CALL(setns) },
    { CALL(mount), .text_arguments = 3 },
    { CALL(umount2), .text_arguments = 1 },
    { CALL(pivot_root), .text_arguments = 2 },
    { CALL(chroot), .text_arguments = 1 },
    { CALL(fsopen), .text_arguments = 1 },
    { CALL(fsconfig) },
    { CALL(fsmount) },
    { CALL(fspick) },
    { CALL(open_tree) },
    { CALL(move_mount) },
    { CALL(mount_setattr) },
    { CALL(open_by_handle_at) },

    { CALL(init_module) },
    { CALL(finit_module) },
    { CALL(delete_module), .text_arguments = 1 },
    { CALL(kexec_load) },
    { CALL(kexec_file_load) },
    { CALL(reboot) },
    { CALL(swapon), .text_arguments = 1 },
    { CALL(swapoff), .text_arguments = 1 },
    { CALL(acct), .text_arguments = 1 },
    { CALL(bpf) },
    { CALL(perf_event_open) },
    { CALL(userfaultfd) },
    { CALL(fanotify_init) },
    { CALL(syslog) },
#ifdef SYS_iopl
    { CALL(iopl) },
    { CALL(ioperm) },
#endif
    { 0 },
};

const struct namespace_flag namespace_flags[] = {
    { "user", CLONE_NEWUSER },     { "mount", CLONE_NEWNS },  { "pid", CLONE_NEWPID },
    { "net", CLONE_NEWNET },       { "ipc", CLONE_NEWIPC },   { "uts", CLONE_NEWUTS },
    { "cgroup", CLONE_NEWCGROUP }, { "time", CLONE_NEWTIME }, { NULL, 0 },
};

const struct trapped_call *trapped_call_find(int number)
{
    for (const struct trapped_call *call = trapped_calls; call->name; call++)
        if (call->number == number)
            return call;
    return NULL;
}
