#include "sandboxes/filter.h"

#include "base/files.h"
#include "sandboxes/protocol/descriptors.h"
#include "sandboxes/protocol/messages.h"
#include "sandboxes/protocol/trapped_calls.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <stddef.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Calls in this range are newer than this filter, or not yet invented. Programs do without them. */
enum { FIRST_UNVETTED_CALL = 449, LAST_UNVETTED_CALL = 511, MEMFD_SECRET = 447 };
enum { LARGE_ALLOCATION = 1 << 20 };

/* The kernel reads only the low half of an int argument. */
#define BITS_ARE(index, mask, value) SCMP_CMP64(index, SCMP_CMP_MASKED_EQ, mask, value)
#define INT_IS(index, value) BITS_ARE(index, UINT32_MAX, value)
#define IS_NOT(index, value) SCMP_CMP64(index, SCMP_CMP_NE, value, 0)
#define RULE(filter, action, call, ...)                                                \
    add_rule(filter, action, call, COUNT_OF(((struct scmp_arg_cmp[]){ __VA_ARGS__ })), \
             (struct scmp_arg_cmp[]){ __VA_ARGS__ })
#define TRAP(filter, call, ...) RULE(filter, SCMP_ACT_NOTIFY, call, __VA_ARGS__)

#define NAMESPACES_OF_INIT (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC)
#define POLICY_BITS (UINT32_MAX & ~(uint32_t)SCHED_RESET_ON_FORK)
#define SIGN_BIT (UINT32_C(1) << 31)
#define AGENT_PID_BITS (UINT32_MAX - (FIRST_AGENT_PID - 1))
_Static_assert((FIRST_AGENT_PID & (FIRST_AGENT_PID - 1)) == 0, "a mask tells the scenery's pids from the agent's");

struct filter {
    scmp_filter_ctx context;
    struct buffer *program; /* the steps that come before those of libseccomp */
    uint64_t cookie;
    enum identity user;
    int status; /* the first failure */
};

static void add_rule(struct filter *filter, uint32_t action, int call, size_t count, const struct scmp_arg_cmp *tests)
{
    if (filter->status == 0)
        filter->status = seccomp_rule_add_array(filter->context, action, call, (unsigned)count, tests);
}

/* libseccomp would spend a step on each number, and the kernel compiles and analyses the program for every sandbox. */
static void remove_range(struct filter *filter, uint32_t first, uint32_t last)
{
    const struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, seccomp_arch_native(), 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first, 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, last, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
    };
    buffer_append(filter->program, steps, sizeof steps);
}

static void trap_namespaces(struct filter *filter, int call)
{
    for (const struct namespace_flag *flag = namespace_flags; flag->name; flag++) {
        if (call == SCMP_SYS(unshare) && flag->bit & NAMESPACES_OF_INIT)
            TRAP(filter, call, BITS_ARE(0, flag->bit, flag->bit), IS_NOT(5, filter->cookie));
        else
            TRAP(filter, call, BITS_ARE(0, flag->bit, flag->bit));
    }
}

static void trap_limit(struct filter *filter, const struct trapped_call *call, unsigned resource)
{
    if (call->number == SCMP_SYS(prlimit64))
        TRAP(filter, call->number, INT_IS(0, 0), INT_IS(1, resource), IS_NOT(2, 0), IS_NOT(5, filter->cookie));
    else
        TRAP(filter, call->number, INT_IS(0, resource));
}

static void trap_socket(struct filter *filter, const struct trapped_call *call)
{
    TRAP(filter, call->number, SCMP_CMP64(call->index, SCMP_CMP_LT, sizeof(struct sockaddr_in), 0));
    for (unsigned length = sizeof(struct sockaddr_in) + 1; length < sizeof(struct sockaddr_in6); length++)
        TRAP(filter, call->number, SCMP_CMP64(call->index, SCMP_CMP_EQ, length, 0));
    TRAP(filter, call->number, SCMP_CMP64(call->index, SCMP_CMP_GT, sizeof(struct sockaddr_in6), 0));
}

static void trap_signal(struct filter *filter, const struct trapped_call *call)
{
    const struct scmp_arg_cmp is_signal = IS_NOT(call->index, 0);
    if (call->number != SCMP_SYS(kill)) {
        TRAP(filter, call->number, BITS_ARE(0, AGENT_PID_BITS, 0), is_signal);
        return;
    }
    /* Groups have negative numbers, and 0 is the caller's own. A rule can test an argument only once. */
    TRAP(filter, call->number, BITS_ARE(0, AGENT_PID_BITS, AGENT_PID_BITS), is_signal);
    for (uint32_t bit = 1; bit < FIRST_AGENT_PID; bit <<= 1)
        TRAP(filter, call->number, BITS_ARE(0, AGENT_PID_BITS | bit, bit), is_signal);
}

static void trap_trace(struct filter *filter, const struct trapped_call *call)
{
    const struct scmp_arg_cmp is_scenery = BITS_ARE(call->index, AGENT_PID_BITS, 0);
    if (call->number != SCMP_SYS(ptrace)) {
        TRAP(filter, call->number, is_scenery);
        return;
    }
    TRAP(filter, call->number, INT_IS(0, PTRACE_ATTACH), is_scenery);
    TRAP(filter, call->number, INT_IS(0, PTRACE_SEIZE), is_scenery);
}

static void trap_call(struct filter *filter, const struct trapped_call *call)
{
    switch (call->kind) {
    case TRAP_NAMESPACES:
        trap_namespaces(filter, call->number);
        break;
    case TRAP_DEVICE:
        TRAP(filter, call->number, BITS_ARE(call->index, S_IFMT, S_IFBLK));
        TRAP(filter, call->number, BITS_ARE(call->index, S_IFMT, S_IFCHR));
        break;
    case TRAP_ROOT_ID:
        for (unsigned i = 0; filter->user != IDENTITY_ROOT && i <= call->index; i++)
            TRAP(filter, call->number, INT_IS(i, 0));
        break;
    case TRAP_LIMIT:
        trap_limit(filter, call, RLIMIT_NPROC);
        trap_limit(filter, call, RLIMIT_DATA);
        trap_limit(filter, call, RLIMIT_NOFILE);
        if (call->number == SCMP_SYS(prlimit64))
            TRAP(filter, call->number, IS_NOT(0, 0), IS_NOT(2, 0));
        break;
    case TRAP_PRIORITY:
        TRAP(filter, call->number, BITS_ARE(call->index, SIGN_BIT, SIGN_BIT));
        break;
    case TRAP_REAL_TIME:
        TRAP(filter, call->number, BITS_ARE(call->index, POLICY_BITS, SCHED_FIFO));
        TRAP(filter, call->number, BITS_ARE(call->index, POLICY_BITS, SCHED_RR));
        break;
    case TRAP_ALLOCATION:
        TRAP(filter, call->number, SCMP_CMP64(call->index, SCMP_CMP_GE, LARGE_ALLOCATION, 0));
        break;
    case TRAP_SOCKET:
        trap_socket(filter, call);
        break;
    case TRAP_SIGNAL:
        trap_signal(filter, call);
        break;
    case TRAP_TRACING:
        trap_trace(filter, call);
        break;
    default:
        if (call->number == SCMP_SYS(mount) || call->number == SCMP_SYS(execve) || call->number == SCMP_SYS(setns) ||
            call->number == SCMP_SYS(mount_setattr))
            TRAP(filter, call->number, IS_NOT(5, filter->cookie));
        else
            add_rule(filter, SCMP_ACT_NOTIFY, call->number, 0, NULL);
    }
}

/* Each is refused as a kernel without it would, so that honest programs fall back. */
static void remove_features(struct filter *filter)
{
    static const int absent[] = {
        SCMP_SYS(clone3), /* its flags lie in memory, where a filter cannot read them */
        SCMP_SYS(io_uring_setup),
        SCMP_SYS(io_uring_enter),
        SCMP_SYS(io_uring_register), /* they bypass the filter */
        SCMP_SYS(keyctl),
        SCMP_SYS(add_key),
        SCMP_SYS(request_key), /* they reach the host's */
        SCMP_SYS(quotactl),
        MEMFD_SECRET, /* it would hide a call's arguments from the witness */
    };
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), absent[i], 0, NULL);
    remove_range(filter, FIRST_UNVETTED_CALL, LAST_UNVETTED_CALL);

    /* A filter of the agent's own would outrank the traps, and hide calls from the witness. */
    RULE(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(seccomp), INT_IS(0, SECCOMP_SET_MODE_FILTER),
         IS_NOT(5, filter->cookie));
    RULE(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), INT_IS(0, PR_SET_SECCOMP));

    /* Other families are obscure, or like vsock are not confined by a network namespace. */
    RULE(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), SCMP_CMP64(0, SCMP_CMP_GT, AF_NETLINK, 0));
    for (unsigned family = AF_INET + 1; family < AF_NETLINK; family++)
        if (family != AF_INET6)
            RULE(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), SCMP_CMP64(0, SCMP_CMP_EQ, family, 0));
}

/* Docker's or Podman's default profile refuses these. So does every back end, so that a task fares alike on all. */
static void match_engines(struct filter *filter)
{
    enum { QUOTACTL_FD = 443 };
    static const int absent[] = {
        SCMP_SYS(get_mempolicy), SCMP_SYS(set_mempolicy),   SCMP_SYS(mbind),      SCMP_SYS(migrate_pages),
        SCMP_SYS(move_pages),    SCMP_SYS(process_madvise), SCMP_SYS(kcmp),       SCMP_SYS(vmsplice),
        SCMP_SYS(io_pgetevents), SCMP_SYS(lookup_dcookie),  SCMP_SYS(nfsservctl), QUOTACTL_FD,
#ifdef __x86_64__
        SCMP_SYS(sysfs),         SCMP_SYS(ustat),           SCMP_SYS(uselib),     SCMP_SYS(_sysctl),
#endif
    };
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), absent[i], 0, NULL);
    RULE(filter, SCMP_ACT_ERRNO(EPROTONOSUPPORT), SCMP_SYS(socket), INT_IS(0, AF_NETLINK), INT_IS(2, NETLINK_AUDIT));
}

/* An engine's profile lists what it allows, so it also refuses numbers that are not in use. */
static void remove_unassigned(struct filter *filter)
{
#ifdef __x86_64__
    static const int retired[] = {
        SCMP_SYS(create_module), SCMP_SYS(get_kernel_syms), SCMP_SYS(query_module),
        SCMP_SYS(getpmsg),       SCMP_SYS(putpmsg),         SCMP_SYS(afs_syscall),
        SCMP_SYS(tuxcall),       SCMP_SYS(security),        SCMP_SYS(vserver),
    };
    for (size_t i = 0; i < COUNT_OF(retired); i++)
        add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), retired[i], 0, NULL);
    const int last_before_gap = SCMP_SYS(rseq);
#else
    const int last_before_gap = SCMP_SYS(kexec_file_load);
#endif
    remove_range(filter, last_before_gap + 1, SCMP_SYS(pidfd_send_signal) - 1);
}

static void refuse_personas(struct filter *filter)
{
    const uint32_t refuse = SCMP_ACT_ERRNO(EPERM), harmless = PER_LINUX32 | UNAME26;
    /* All bits at once only ask what it is. In any other mix, the next bit after some harmful one is clear. */
    for (unsigned bit = 0; bit < 32; bit++) {
        const uint32_t set = UINT32_C(1) << bit, clear = UINT32_C(1) << (bit + 1) % 32;
        if (set & harmless)
            continue;
        RULE(filter, refuse, SCMP_SYS(personality), BITS_ARE(0, set | clear, set));
        if (clear & harmless)
            RULE(filter, refuse, SCMP_SYS(personality), BITS_ARE(0, set | clear << 1, set));
    }
}

/* Debuggers and runtimes make good use of these, or a loose container does, so they go only where an engine would take
 * them. */
static void stand_in_for_engine(struct filter *filter)
{
    static const int absent[] = { SCMP_SYS(name_to_handle_at), SCMP_SYS(pkey_alloc), SCMP_SYS(pkey_free),
                                  SCMP_SYS(pkey_mprotect) };
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        add_rule(filter, SCMP_ACT_ERRNO(ENOSYS), absent[i], 0, NULL);
    remove_unassigned(filter);
    refuse_personas(filter);
    const uint32_t refuse = SCMP_ACT_ERRNO(EPERM);
    add_rule(filter, refuse, SCMP_SYS(sethostname), 0, NULL);
    add_rule(filter, refuse, SCMP_SYS(setdomainname), 0, NULL);
    add_rule(filter, refuse, SCMP_SYS(vhangup), 0, NULL);

    /* With other arguments these are trapped, and then refused. */
    for (uint32_t bit = FIRST_AGENT_PID; bit; bit <<= 1) {
        RULE(filter, refuse, SCMP_SYS(process_vm_readv), BITS_ARE(0, bit, bit));
        RULE(filter, refuse, SCMP_SYS(process_vm_writev), BITS_ARE(0, bit, bit));
    }
    uint64_t namespaces = 0;
    for (const struct namespace_flag *flag = namespace_flags; flag->name; flag++)
        namespaces |= flag->bit;
    RULE(filter, refuse, SCMP_SYS(unshare), BITS_ARE(0, namespaces, 0));
}

/* Where one of these and a trap both fit, the warden refuses the call too. */
static void guard_limits(struct filter *filter)
{
    const uint32_t refuse = SCMP_ACT_ERRNO(EPERM);
    RULE(filter, refuse, SCMP_SYS(setrlimit), INT_IS(0, PROCESS_TAG));
    RULE(filter, refuse, SCMP_SYS(prlimit64), INT_IS(1, PROCESS_TAG), IS_NOT(2, 0), IS_NOT(5, filter->cookie));
    RULE(filter, refuse, SCMP_SYS(prlimit64), INT_IS(0, 1), IS_NOT(2, 0)); /* init's own */
}

int filter_compile(int64_t cookie, enum identity user, bool replaces_engines, struct buffer *out, struct error *err)
{
    scoped(fd) int program = descriptor_of_bytes("filter", span_of(""));
    if (program < 0)
        return error_errno(err, "build the seccomp filter");
    struct filter filter = {
        .context = must_have(seccomp_init(SCMP_ACT_ALLOW)), .program = out, .cookie = (uint64_t)cookie, .user = user
    };
    /* Exporting needs no proof that this kernel can notify, and an outer sandbox may refuse the probe. */
    seccomp_api_set(5);
    filter.status = seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    for (const struct trapped_call *call = trapped_calls; call->name; call++)
        trap_call(&filter, call);
    remove_features(&filter);
    match_engines(&filter);
    if (replaces_engines)
        stand_in_for_engine(&filter);
    guard_limits(&filter);
    if (filter.status == 0)
        filter.status = seccomp_export_bpf(filter.context, program);
    seccomp_release(filter.context);
    errno = -filter.status;
    if (filter.status < 0 || lseek(program, 0, SEEK_SET) < 0 || fd_read_all(program, 1 << 20, out) < 0)
        return error_errno(err, "build the seccomp filter");
    return 0;
}

/* Another architecture's call of that number is trapped in any case. */
void filter_trap_connections(struct buffer *out)
{
    static const struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SCMP_SYS(connect), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    buffer_append(out, steps, sizeof steps);
}
