/* The sandbox's one inotify instance, which the sensors for reads and for changes share. */
#pragma once

#include "sandboxes/warden/record.h"

#include <sys/inotify.h>
#include <sys/stat.h>

static inline bool inode_is_same(const struct stat *left, const struct stat *right)
{
    return left->st_ino == right->st_ino && left->st_dev == right->st_dev;
}

enum inode_listener { LISTENER_READS, LISTENER_CHANGES, LISTENER_COUNT };

/* A listener hears of an inode once it has set its subject. It then hears what the other asked for too, and last of
 * all IN_IGNORED, after which the watch is freed. */
struct inode_watch {
    int descriptor;
    void *subjects[LISTENER_COUNT];
};

struct inode_watcher {
    struct record *record;
    int inotify; /* -1 until one is needed, since these are rationed and slow to close */
    void *watches;
    size_t watch_count;
    struct {
        void (*hear)(void *sensor, void *subject, const struct inotify_event *event); /* must not drain */
        void *sensor;
    } listeners[LISTENER_COUNT];
};

/* Adds to the events that are heard from the inode at `path`. NULL on failure. */
struct inode_watch *inode_watcher_add(struct inode_watcher *watcher, const char *path, uint32_t events,
                                      struct error *err);
/* Ends the watch unless it still has a subject. */
void inode_watcher_release(struct inode_watcher *watcher, struct inode_watch *watch);
/* Hands the queued events to the listeners. */
void inode_watcher_drain(struct inode_watcher *watcher);
