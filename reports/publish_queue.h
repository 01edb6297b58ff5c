/* Publishes many files in one folder, on a thread of its own, since creating a file takes as long as composing it. */
#pragma once

#include "reports/publish.h"

struct publish_queue;

/* `folder` is borrowed. */
int publish_queue_open(const char *folder, struct publish_queue **out, struct error *err);
/* As publish_file, but only `writer` has run when it returns. So a failure may be that of an earlier file. After one,
 * add no more. */
int publish_queue_add(struct publish_queue *queue, const char *name, file_writer *writer, const void *context,
                      struct error *err);
/* Waits until all are in place, and frees the queue. */
int publish_queue_close(struct publish_queue *queue, struct error *err);
