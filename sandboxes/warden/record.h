/* The numbered record of events. Repeats within a command fold into one. All others go to the runner, whose scorer
 * alone can tell which of a flood matter. What waits for the runner is bounded for each kind. */
#pragma once

#include "base/event.h"
#include "sandboxes/protocol/stream.h"
#include "sandboxes/warden/brood.h"

struct record {
    struct stream *stream;
    bool open;
    bool only_programs; /* as for WATCH_ONLY_PROGRAMS */
    int64_t started_at;
    uint32_t latest_command; /* takes the events whose process is not known */
    uint32_t
        spanning_command; /* borne by all that starts in a terminal or an ongoing command, which counts in the latest */
    const struct brood *brood; /* of an ongoing command, or NULL */
    uint32_t count;
    uint64_t *fingerprints; /* a hash table of the latest events */
    size_t fingerprint_count;
    size_t backlog[EVENT_KIND_COUNT]; /* bytes, since the runner last had room */
    struct buffer gaps;
};

/* Is the runner behind? A sensor that can keep its source waiting then does, and loses nothing. */
bool record_is_backed_up(const struct record *record);
/* Would an event of this kind be kept? Lets a sensor skip costly work. If not, the loss is noted. */
bool record_has_room(struct record *record, enum event_kind kind);
/* `actor` may be NULL. */
void record_event(struct record *record, enum event_kind kind, const char *target, const char *detail,
                  const struct actor *actor);
/* Notes that evidence is missing, and why. */
PRINTF_LIKE(2) void record_gap(struct record *record, const char *format, ...);
/* The same, where what is missing may be the start of a program. */
void record_gap_in_programs(struct record *record, const char *cause);
void record_close(struct record *record);
