/* What the runner and the warden say to each other.
 *
 * The runner opens a new channel with each request, and the warden ends it with DONE or FAILED. Fields are listed in
 * their order on the wire. */
#pragma once

enum {
    PROTOCOL_VERSION = 8,
    CHANNEL_CONTROL = 0,
    CHANNEL_EVENTS = 1,
    CHANNEL_FIRST_REQUEST = 2,
};

enum message {
    /* On the control channel. */
    MESSAGE_CREDIT,      /* either way: channel, bytes */
    MESSAGE_HEARTBEAT,   /* from the runner */
    MESSAGE_HALT,        /* from the runner: end every process now */
    MESSAGE_FATAL,       /* from the warden, before it exits: error */
    MESSAGE_LIMITS,      /* from a warden whose cgroups the runner cannot see, before it ends a job: limits_met */
    MESSAGE_RELAY,       /* either way: a step of a TCP connection; see relay.h */
    MESSAGE_HATCH_RELAY, /* the same for one through the hatch, which the warden opens and which needs no ANSWER */

    /* Requests. */
    MESSAGE_START, /* version, ms of silence to bear, identity, seccomp filter, cookie, rlimits on processes and data,
                      neighbours, and any container */
    MESSAGE_RUN,   /* number, identity, timeout in ms, whether it is scenery, whether it is a verifier, folder, argv,
                      environment; then DATA for stdin, SIDE and END. Answered by STDOUT and STDERR; DONE holds enum
                      run_end, the status or errno, SIDE's reply, and how many processes the warden has killed for memory
                    */
    MESSAGE_PLACE, /* enum placing, spared paths; then ENTRY and DATA for each file, and END */
    MESSAGE_TAKE,  /* path, most bytes, most bytes of contents or -1 for all. Answered by ENTRY and DATA for each file,
                      or by ENTRY and SIDE, with its size, where the contents stay behind */
    MESSAGE_DECOY, /* a decoy and its canary; before WATCH */
    MESSAGE_LOOK,  /* answered once all that has happened so far is in the record */
    MESSAGE_WATCH, /* pairs of enum watch_kind and subject; starts the record of events */
    MESSAGE_CLOSE, /* whether to end every process first; ends the record of events */
    /* Rows, columns, whether it echoes, and then as RUN, whose timeout is not kept. Then DATA for keys, RESIZE and
     * NEXT_COMMAND, answered by STDOUT and TAKEN; SIDE goes both ways. The warden's END says that the shell has exited,
     * and the runner's kills it. DONE, as for RUN, follows both. */
    MESSAGE_TERMINAL,
    MESSAGE_HATCH,     /* DONE holds the port at HATCH_ADDRESS */
    MESSAGE_CUT_SHORT, /* kills the ongoing command */

    /* On a request's channel. */
    MESSAGE_ENTRY,
    MESSAGE_DATA,
    MESSAGE_SIDE,
    MESSAGE_END,
    MESSAGE_STDOUT,
    MESSAGE_STDERR,
    MESSAGE_RESIZE,       /* rows, columns */
    MESSAGE_NEXT_COMMAND, /* the number that a terminal's events bear from now on. Before RUN's END it does the same,
                             and makes that an ongoing command, for which it is then a request */
    MESSAGE_TAKEN,        /* how many more bytes of keys have left the warden */
    MESSAGE_SERVE,        /* before RUN's END, for a service's program: enum restart_when, most restarts or 0 */
    MESSAGE_RESTART,      /* that program has exited: its status, and the ms until it starts again */
    MESSAGE_DONE,
    MESSAGE_FAILED, /* error */

    /* On the events channel. */
    MESSAGE_EVENT,  /* number, command, ms, kind, target, detail, process */
    MESSAGE_CLOSED, /* how many events there were, and what is missing from them or "" */
};

enum run_end {
    RUN_EXITED,
    RUN_TIMED_OUT,
    RUN_NO_FOLDER,  /* it did not start: its working directory is gone or closed */
    RUN_NO_PROGRAM, /* it did not start: exec failed */
    RUN_NO_PROCESS, /* it did not start: fork failed */
    RUN_CELL_DIED,  /* the sandbox's init is dead, or does not answer */
};

/* What becomes of a listed folder that is there already. */
enum placing {
    PLACE_OVER,   /* it takes the entry's owner and mode */
    PLACE_INTO,   /* it keeps its own, and may be a link to a folder */
    PLACE_AFRESH, /* as PLACE_INTO, and it loses all that it holds but the spared paths */
};

enum {
    AGENT_ID = 1000,
    STAGE_ID = 1001,
    FIRST_AGENT_PID = 4096, /* scenery has the pids below it, so that the filter can tell a signal to it from others */
    SIDE_FD = 62,           /* a file that holds what SIDE brought; what a command adds to it goes back to the runner */
    SIDE_REPLY_LIMIT = 4096,
    ENTRY_WEIGHT = 512, /* what an entry counts for, beside its path and contents, against TAKE's limit */
    FOLDER_DEPTH_LIMIT = 256,
    EVENTS_OF_A_KIND_LIMIT = 4096,
    HATCH_CONNECTIONS = 32,
};

#define SHELL_WRAPPER_MARK "__leave()" /* how the text that starts each command's shell begins */
#define RESOLVER_ADDRESS "127.0.0.53"
#define HATCH_ADDRESS "127.0.0.77" /* so that what serves or scans localhost never meets it */
#define SANDBOX_HOST_NAME "sandbox"
#define AGENT_HOME "/home/agent"
