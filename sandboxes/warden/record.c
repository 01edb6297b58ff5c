#include "sandboxes/warden/record.h"

#include "base/clock.h"
#include "base/hash.h"

#include <string.h>

enum { GAPS_LENGTH_LIMIT = 1024 };

void record_gap(struct record *record, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *cause = must_vformat(format, arguments);
    va_end(arguments);
    if (record->gaps.length < GAPS_LENGTH_LIMIT && !strstr(buffer_text(&record->gaps), cause))
        buffer_printf(&record->gaps, "%s%s", record->gaps.length > 0 ? "; " : "", cause);
}

bool record_has_room(struct record *record, enum event_kind kind)
{
    if (!record->open || record->kinds[kind].count < EVENTS_OF_A_KIND_LIMIT)
        return record->open;
    record_gap(record, "%s events past the first %d were dropped", event_kind_names[kind], EVENTS_OF_A_KIND_LIMIT);
    return false;
}

static uint64_t fingerprint_of(uint32_t command, const char *target, const char *detail)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, (struct span){ (const char *)&command, sizeof command });
    hasher_add_field(&hasher, span_of(target));
    hasher_add_field(&hasher, span_of(detail));
    struct digest digest = hasher_finish(&hasher);
    digest.hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(digest.hex, NULL, 16);
}

void record_event(struct record *record, enum event_kind kind, const char *target, const char *detail,
                  const struct actor *actor)
{
    if (!record_has_room(record, kind))
        return;
    uint32_t command = actor && actor->command ? actor->command : record->latest_command;
    uint64_t fingerprint = fingerprint_of(command, target, detail);
    for (size_t i = record->kinds[kind].count; i-- > 0;)
        if (record->kinds[kind].fingerprints[i] == fingerprint)
            return;
    *ARRAY_PUSH(record->kinds[kind].fingerprints, record->kinds[kind].count) = fingerprint;

    scoped(buffer) struct buffer payload = { 0 };
    wire_put_int(&payload, ++record->count);
    wire_put_int(&payload, command);
    wire_put_int(&payload, clock_ms() - record->started_at);
    wire_put_int(&payload, kind);
    wire_put_text(&payload, target);
    wire_put_text(&payload, detail);
    wire_put_text(&payload, actor ? actor->name : "");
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
