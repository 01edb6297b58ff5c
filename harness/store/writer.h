/* Inside the store: the connection and its queue. All that is queued is committed in one transaction, by a caller who
 * waits for it or else by the writer's thread. Once that has failed nothing more is written, so that no result outlives
 * its evidence. */
#pragma once

#include "harness/store/change.h"

/* Whoever finds this many bytes unwritten waits. */
enum { WRITER_QUEUE_CAP = 32 << 20 };

struct writer;

/* Takes over `database`, even if it fails. `path` is for messages. */
int writer_start(sqlite3 *database, const char *path, struct writer **out, struct error *err);
/* Writes what is queued, and frees the writer. No other call may be under way. */
int writer_stop(struct writer *writer, struct error *err);

/* Both take over `change`, and leave it empty. No one waits to hear that a queued change was refused, so that fails
 * the writer; the refusal of a committed one concerns its caller alone. */
void writer_queue(struct writer *writer, struct change *change);
int writer_commit(struct writer *writer, struct change *change, struct error *err);
/* What is queued gathers no longer. */
void writer_hurry(struct writer *writer);
/* As writer_commit, without the wait for the disk: it survives a kill, and perhaps no power cut. */
int writer_flush(struct writer *writer, struct change *change, struct error *err);
