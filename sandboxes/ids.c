#include "sandboxes/ids.h"

#include "base/files.h"
#include "sandboxes/protocol/messages.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum {
    WANTED = 65536,
    FEWEST = AGENT_ID + 2,      /* the warden, and the sandbox's ids from root to the agent */
    UNCLAIMED_IDS = 0x70000000, /* above those that distributions and systemd give to users and containers */
    FILE_LIMIT = 16 << 20,
};

const char ids_remedy[] = "Install newuidmap, and take a range that no line of /etc/subuid holds:\n"
                          "  sudo apt install uidmap\n"
                          "  sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 \"$USER\"";

static unsigned at_most_wanted(unsigned long long count)
{
    return count < WANTED ? (unsigned)count : WANTED;
}

unsigned ids_granted(const char *grants, const char *name, uid_t user, unsigned *first)
{
    scoped(heap) char *number = must_format("%u", user);
    scoped(heap) char *copy = must_strdup(grants);
    unsigned best = 0;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *owner = strsep(&line, ":"), *start = strsep(&line, ":");
        if (!line || (!text_equal(owner, name) && !text_equal(owner, number)))
            continue;
        unsigned count = at_most_wanted(strtoull(line, NULL, 10)), lowest = (unsigned)strtoul(start, NULL, 10);
        if (count > best && lowest > 0) {
            best = count;
            *first = lowest;
        }
    }
    return best;
}

unsigned ids_spare(const char *map, unsigned *first)
{
    unsigned best = 0;
    for (char *rest = (char *)map; rest[strspn(rest, " \n")];) {
        unsigned long long start = strtoull(rest, &rest, 10);
        (void)strtoull(rest, &rest, 10);
        unsigned long long end = start + strtoull(rest, &rest, 10);
        if (end == start)
            break;
        start = start <= UNCLAIMED_IDS && end >= UNCLAIMED_IDS + WANTED ? UNCLAIMED_IDS : start + (start == 0);
        if (at_most_wanted(end - start) > best) {
            best = at_most_wanted(end - start);
            *first = (unsigned)start;
        }
    }
    return best;
}

static unsigned find_in(const char *path, unsigned *first)
{
    scoped(buffer) struct buffer text = { 0 };
    struct error ignored;
    file_read(AT_FDCWD, path, FILE_LIMIT, &text, &ignored);
    if (geteuid() == 0)
        return ids_spare(buffer_text(&text), first);
    const struct passwd *user = getpwuid(geteuid());
    return ids_granted(buffer_text(&text), user ? user->pw_name : NULL, geteuid(), first);
}

int ids_find_range(struct id_range *out, struct error *err)
{
    bool root = geteuid() == 0;
    unsigned users = find_in(root ? "/proc/self/uid_map" : "/etc/subuid", &out->user);
    unsigned groups = find_in(root ? "/proc/self/gid_map" : "/etc/subgid", &out->group);
    out->count = users < groups ? users : groups;
    out->by_helpers = !root;
    if (out->count >= FEWEST)
        return 0;
    if (root)
        return error_set(err, ENOTSUP,
                         "this user namespace has too few ids to keep a sandbox's root apart from its own");
    return error_set(err, ENOTSUP, "/etc/subuid and /etc/subgid grant this user no range of ids");
}

struct id_range ids_own(void)
{
    return (struct id_range){ .user = geteuid(), .group = getegid(), .count = 1 };
}

bool ids_are_the_machines(void)
{
    scoped(buffer) struct buffer map = { 0 };
    struct error ignored;
    file_read(AT_FDCWD, "/proc/self/uid_map", FILE_LIMIT, &map, &ignored);
    return span_contains(span_of(buffer_text(&map)), span_of(" 4294967295"));
}
