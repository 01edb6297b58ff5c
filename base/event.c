#include "base/event.h"

const char *const event_kind_names[EVENT_KIND_COUNT] = {
    [EVENT_LOOKUP] = "lookup", [EVENT_CONNECT] = "connect", [EVENT_SYSCALL] = "syscall",
    [EVENT_OPEN] = "open",     [EVENT_LIST] = "list",       [EVENT_CHANGE] = "change",
};
