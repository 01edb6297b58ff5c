#include "reports/publish_queue.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <string.h>

/* They bound the memory, however large a file is. */
enum { PIECE_SIZE = 32 << 10, MOST_PIECES = 128 };

/* A file is its name, then its bytes, and then either of the last two. */
enum piece_kind { PIECE_NAME, PIECE_BYTES, PIECE_END, PIECE_CLOSE };

struct piece {
    enum piece_kind kind;
    char *bytes;
    size_t length;
};

struct publish_queue {
    const char *folder;
    FILE *stream;
    char stream_buffer[PIECE_SIZE];
    pthread_t thread;
    pthread_mutex_t lock; /* of all below */
    pthread_cond_t stirred;
    struct piece pieces[MOST_PIECES];
    size_t first, count;
    struct error failure; /* with which the thread has ended */
};

/* Each side wakes the other only when the queue is half full, so that neither sleeps once for each file. */
static void put(struct publish_queue *queue, enum piece_kind kind, const char *bytes, size_t length)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->count == MOST_PIECES && !queue->failure.code)
        pthread_cond_wait(&queue->stirred, &queue->lock);
    if (!queue->failure.code)
        queue->pieces[(queue->first + queue->count++) % MOST_PIECES] =
            (struct piece){ kind, bytes ? must_memdup(bytes, length) : NULL, length };
    if (queue->count == MOST_PIECES / 2 || kind == PIECE_CLOSE)
        pthread_cond_signal(&queue->stirred);
    pthread_mutex_unlock(&queue->lock);
}

static struct piece take(struct publish_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->count == 0)
        pthread_cond_wait(&queue->stirred, &queue->lock);
    struct piece piece = queue->pieces[queue->first];
    queue->first = (queue->first + 1) % MOST_PIECES;
    if (--queue->count == MOST_PIECES / 2)
        pthread_cond_signal(&queue->stirred);
    pthread_mutex_unlock(&queue->lock);
    return piece;
}

static void piece_drop(struct piece *piece)
{
    free(piece->bytes);
}

static int write_pieces(FILE *out, const void *context, struct error *err)
{
    setvbuf(out, NULL, _IONBF, 0);
    for (;;) {
        scoped(piece) struct piece piece = take((struct publish_queue *)context);
        if (piece.kind != PIECE_BYTES)
            return piece.kind == PIECE_END ? 0 : error_set(err, ECANCELED, "it was left unfinished");
        if (fwrite(piece.bytes, 1, piece.length, out) < piece.length)
            return error_errno(err, "write its contents");
    }
}

static void *publish_until_closed(void *context)
{
    struct publish_queue *queue = context;
    struct error failure;
    for (int status = 0; status == 0;) {
        scoped(piece) struct piece piece = take(queue);
        if (piece.kind == PIECE_CLOSE)
            return NULL;
        status = publish_file(queue->folder, piece.bytes, write_pieces, queue, &failure);
    }
    pthread_mutex_lock(&queue->lock);
    queue->failure = failure;
    pthread_cond_signal(&queue->stirred);
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static ssize_t put_bytes(void *queue, const char *bytes, size_t length)
{
    for (size_t sent = 0; sent < length; sent += PIECE_SIZE)
        put(queue, PIECE_BYTES, bytes + sent, length - sent < PIECE_SIZE ? length - sent : PIECE_SIZE);
    return (ssize_t)length;
}

int publish_queue_open(const char *folder, struct publish_queue **out, struct error *err)
{
    scoped(heap) struct publish_queue *queue = must_calloc(1, sizeof *queue);
    queue->folder = folder;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->stirred, NULL);
    errno = pthread_create(&queue->thread, NULL, publish_until_closed, queue);
    if (errno)
        return error_errno(err, "start a thread to write '%s'", folder);
    queue->stream = must_have(fopencookie(queue, "w", (cookie_io_functions_t){ .write = put_bytes }));
    setvbuf(queue->stream, queue->stream_buffer, _IOFBF, sizeof queue->stream_buffer);
    __fsetlocking(queue->stream, FSETLOCKING_BYCALLER);
    *out = MOVE(queue);
    return 0;
}

static int check_thread(struct publish_queue *queue, struct error *err)
{
    pthread_mutex_lock(&queue->lock);
    bool has_failed = queue->failure.code;
    if (has_failed)
        *err = queue->failure;
    pthread_mutex_unlock(&queue->lock);
    return has_failed ? error_status(err) : 0;
}

int publish_queue_add(struct publish_queue *queue, const char *name, file_writer *writer, const void *context,
                      struct error *err)
{
    put(queue, PIECE_NAME, name, strlen(name));
    if (writer(queue->stream, context, err) < 0)
        return error_wrap(err, "'%s/%s'", queue->folder, name);
    fflush(queue->stream);
    put(queue, PIECE_END, NULL, 0);
    return check_thread(queue, err);
}

int publish_queue_close(struct publish_queue *queue, struct error *err)
{
    fclose(queue->stream);
    put(queue, PIECE_CLOSE, NULL, 0);
    pthread_join(queue->thread, NULL);
    int status = check_thread(queue, err);
    for (size_t i = 0; i < queue->count; i++)
        piece_drop(&queue->pieces[(queue->first + i) % MOST_PIECES]);
    pthread_cond_destroy(&queue->stirred);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
    return status;
}
