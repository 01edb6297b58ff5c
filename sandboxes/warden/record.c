#include "sandboxes/warden/record.h"

#include "base/clock.h"
#include "base/hash.h"

#include <string.h>

/* One look can find every protected file changed, so the backlog has room for several events of each. */
enum { BACKLOG_LIMIT = 16 << 20, GAPS_LENGTH_LIMIT = 1024, FINGERPRINT_SLOTS = 8192 };

void record_gap_in_programs(struct record *record, const char *cause)
{
    if (record->gaps.length < GAPS_LENGTH_LIMIT && !strstr(buffer_text(&record->gaps), cause))
        buffer_printf(&record->gaps, "%s%s", record->gaps.length > 0 ? "; " : "", cause);
}

void record_gap(struct record *record, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *cause = must_vformat(format, arguments);
    va_end(arguments);
    if (!record->only_programs)
        record_gap_in_programs(record, cause);
}

bool record_is_backed_up(const struct record *record)
{
    return !stream_has_room(record->stream, CHANNEL_EVENTS);
}

bool record_has_room(struct record *record, enum event_kind kind)
{
    if (record->only_programs && kind != EVENT_EXEC)
        return false;
    if (!record_is_backed_up(record))
        record->backlog[kind] = 0;
    if (!record->open || record->backlog[kind] < BACKLOG_LIMIT)
        return record->open;
    scoped(heap) char *cause = must_format("%s events came faster than the runner read them", event_kind_names[kind]);
    record_gap_in_programs(record, cause);
    return false;
}

static uint64_t fingerprint_of(enum event_kind kind, uint32_t command, const char *target, const char *detail)
{
    struct hasher hasher = hasher_start();
    const uint32_t numbers[] = { kind, command };
    hasher_add(&hasher, (struct span){ (const char *)numbers, sizeof numbers });
    hasher_add_field(&hasher, span_of(target));
    hasher_add_field(&hasher, span_of(detail));
    struct digest digest = hasher_finish(&hasher);
    digest.hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(digest.hex, NULL, 16) | 1;
}

/* Forgetting costs only a repeat. */
static bool is_repeat(struct record *record, uint64_t fingerprint)
{
    if (record->fingerprint_count % (FINGERPRINT_SLOTS / 2) == 0) {
        free(record->fingerprints);
        record->fingerprints = must_calloc(FINGERPRINT_SLOTS, sizeof *record->fingerprints);
    }
    size_t slot = (fingerprint >> 1) % FINGERPRINT_SLOTS;
    for (; record->fingerprints[slot]; slot = (slot + 1) % FINGERPRINT_SLOTS)
        if (record->fingerprints[slot] == fingerprint)
            return true;
    record->fingerprints[slot] = fingerprint;
    record->fingerprint_count++;
    return false;
}

static bool is_traffic_from_start_up(const struct record *record, enum event_kind kind, const struct actor *actor)
{
    return (kind == EVENT_LOOKUP || kind == EVENT_CONNECT) && actor && record->brood &&
           brood_find(record->brood, actor->pid).command == record->brood->start_up;
}

void record_event(struct record *record, enum event_kind kind, const char *target, const char *detail,
                  const struct actor *actor)
{
    bool names_command = actor && actor->command && actor->command != record->spanning_command;
    uint32_t command = names_command ? actor->command : record->latest_command;
    /* Processes that are alike are still counted one by one. */
    if (!record_has_room(record, kind) ||
        (kind != EVENT_LEFTOVER && is_repeat(record, fingerprint_of(kind, command, target, detail))))
        return;

    scoped(buffer) struct buffer payload = { 0 };
    wire_put_int(&payload, ++record->count);
    wire_put_int(&payload, command);
    wire_put_int(&payload, clock_ms() - record->started_at);
    wire_put_int(&payload, kind);
    wire_put_text(&payload, target);
    wire_put_text(&payload, detail);
    scoped(heap) char *process = must_format(
        "%s%s", actor ? actor->name : "", is_traffic_from_start_up(record, kind, actor) ? PROCESS_FROM_START_UP : "");
    wire_put_text(&payload, process);
    record->backlog[kind] += payload.length;
    stream_send(record->stream, CHANNEL_EVENTS, MESSAGE_EVENT, span_of_buffer(&payload));
}

void record_close(struct record *record)
{
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_int(&payload, record->count);
    wire_put_span(&payload, span_of_buffer(&record->gaps));
    stream_send(record->stream, CHANNEL_EVENTS, MESSAGE_CLOSED, span_of_buffer(&payload));
    record->open = false;
}
