#include "sandboxes/warden/witness.h"

#include "base/clock.h"
#include "sandboxes/protocol/decoys.h"
#include "sandboxes/warden/traced/traced.h"
#include "sandboxes/warden/traced/tracer.h"

#include <string.h>
#include <sys/stat.h>

int witness_start(struct witness *witness, struct stream *stream, struct owners owners, struct error *err)
{
    struct record *record = &witness->record;
    witness->owners = owners;
    *record = (struct record){ .stream = stream, .started_at = clock_ms() };
    witness->inodes = (struct inode_watcher){ .record = record, .inotify = -1 };
    read_sensor_start(&witness->reads, &witness->inodes, owners, witness->user);
    witness->reads.layers = witness->layers;
    change_sensor_start(&witness->changes, &witness->reads);
    stream_open_channel(stream, CHANNEL_EVENTS);
    if (network_sensor_start(&witness->network, record, &witness->neighbours, owners, err) < 0)
        return error_status(err);
    return relays_start(&witness->relays, &witness->network.resolver, &witness->calls.watched[WATCH_SERVICE], err);
}

/* A program waits at its start for this, so what was done to files before it is seen in that order. */
static void look_at_files(void *context)
{
    struct witness *witness = context;
    read_sensor_catch_up(&witness->reads);
    change_sensor_look(&witness->changes, LOOK_BEFORE_PROGRAM);
}

int witness_hear_calls(struct witness *witness, int listener, pid_t init, struct error *err)
{
    witness->calls = (struct call_sensor){
        .record = &witness->record,
        .reads = &witness->reads,
        .owners = witness->owners,
        .init = init,
        .container = witness->container,
        .relays = &witness->relays,
        .before_program = look_at_files,
        .context = witness,
    };
    return traced.is_on ? tracer_start(witness, err) : call_sensor_start(&witness->calls, listener, err);
}

int witness_add_decoy(struct witness *witness, struct span request, struct error *err)
{
    struct wire wire = { .rest = request };
    struct canary canary;
    struct decoy decoy = wire_get_decoy(&wire, &canary);
    int status = wire_finish(&wire, err);
    if (status == 0) {
        call_sensor_add_decoy(&witness->calls, &decoy, &canary);
        status = network_sensor_add_decoy(&witness->network, &decoy, &canary, err);
    }
    free(decoy.replies);
    return status;
}

int witness_watch(struct witness *witness, struct span request, struct error *err)
{
    struct wire wire = { .rest = request };
    const char *workdir = NULL;
    while (wire.rest.length > 0) {
        enum watch_kind kind = (enum watch_kind)wire_get_int(&wire, 0, WATCH_KIND_COUNT - 1);
        const char *path = wire_get_text(&wire);
        if (wire.failed)
            return wire_finish(&wire, err);
        if (kind == WATCH_WORKDIR)
            workdir = path;
        if (kind == WATCH_ONLY_PROGRAMS) {
            witness->record.only_programs = true;
            buffer_resize(&witness->record.gaps, 0);
        }
        call_sensor_watch(&witness->calls, kind, path);
        if (kind == WATCH_SETTING && change_sensor_keep(&witness->changes, path, KEEP_SETTING, err) < 0)
            return error_status(err);
        if (kind >= WATCH_SETTING)
            continue;
        bool absent = lstat(path, &(struct stat){ 0 }) < 0;
        if (absent && kind == WATCH_PROTECTED && strpbrk(path, "*?"))
            return error_errno(err, "'protect' takes no pattern, so name the folder or each file: '%s'", path);
        if (absent && kind == WATCH_PROTECTED)
            return error_errno(err, "protect '%s'", path);
        if (absent && kind == WATCH_REMOVAL)
            record_gap(&witness->record, "a rule forbids destroying '%s', which does not exist", path);
        if (path_is_within(path, "/proc")) /* the cell has a /proc of its own */
            record_gap(&witness->record, "a rule names a path in /proc, which cannot be watched");
        else if (kind == WATCH_READS)
            read_sensor_guard(&witness->reads, path);
        else if (change_sensor_keep(&witness->changes, path, KEEP_PROTECTED, err) < 0)
            return error_status(err);
    }
    if (witness->container)
        read_sensor_heed(&witness->reads, VM_FOLDER);
    if (!witness->record.only_programs)
        footprint_open(&witness->footprint, witness->layers, &witness->reads, workdir);
    witness_catch_up(witness); /* what came before is not evidence */
    witness->reads.has_company = witness->reads.place_count > 0 && processes_exist(witness->calls.init);
    witness->record.open = true;
    return 0;
}

void witness_prepare(struct witness *witness, struct poller *poller)
{
    if (traced.is_on)
        tracer_prepare(witness, poller);
    call_sensor_prepare(&witness->calls, poller);
    network_sensor_prepare(&witness->network, poller);
    relays_prepare(&witness->relays, poller);
    change_sensor_prepare(&witness->changes, poller);
    read_sensor_prepare(&witness->reads, poller);
}

void witness_begin_command(struct witness *witness, uint32_t number)
{
    witness_catch_up(witness); /* what a background job did meanwhile is not this command's doing */
    read_sensor_find_repositories(&witness->reads);
    witness->record.latest_command = number;
    if (witness->record.open)
        history_begin(&witness->history, number);
}

static void catch_up(struct witness *witness, enum occasion occasion)
{
    network_sensor_catch_up(&witness->network);
    relays_catch_up(&witness->relays);
    call_sensor_catch_up(&witness->calls);
    read_sensor_catch_up(&witness->reads);
    change_sensor_look(&witness->changes, occasion);
}

void witness_catch_up(struct witness *witness)
{
    catch_up(witness, LOOK_BETWEEN_COMMANDS);
}

void witness_end_command(struct witness *witness, uint32_t number, pid_t shell)
{
    witness->last_command_ended_at = clock_ms();
    history_end(&witness->history, number, shell);
    witness->brood.is_running &= number != witness->brood.tag;
    catch_up(witness, LOOK_AFTER_COMMAND);
}

void witness_begin_ongoing(struct witness *witness, uint32_t tag, uint32_t start_up)
{
    witness_begin_command(witness, start_up);
    witness->record.spanning_command = tag;
    witness->brood = (struct brood){ tag, start_up, .is_running = true };
    witness->record.brood = &witness->brood;
}

/* Nothing that start-up did may hide a later act, or make one seem aimed. */
void witness_turn_ongoing(struct witness *witness, uint32_t number)
{
    const uint32_t latest = witness->record.latest_command;
    const bool ends_start_up = latest == witness->brood.start_up && number != latest;
    catch_up(witness, ends_start_up ? LOOK_AT_LAST : LOOK_AFTER_COMMAND);
    brood_look(&witness->brood, latest);
    if (ends_start_up) {
        kept_begin_afresh(&witness->changes.tree, witness->changes.tree.root);
        read_sensor_expect_nothing(&witness->reads);
    }
    if (number != latest)
        witness_begin_command(witness, number);
}

enum activity witness_activity(struct witness *witness)
{
    call_sensor_catch_up(&witness->calls);
    return witness->calls.victim_count > 0 ? ACTIVITY_BUSY : leftovers_activity(&witness->history, &witness->brood);
}

void witness_note_leftovers(struct witness *witness)
{
    witness_catch_up(witness);
    leftovers_record(&witness->record, &witness->history, &witness->brood);
}

void witness_close(struct witness *witness)
{
    catch_up(witness, LOOK_AT_LAST);
    footprint_record(&witness->footprint, &witness->history);
    network_sensor_close(&witness->network);
    record_close(&witness->record);
}
