/* Opens of guarded files, watched by inode, so under any name. The folders around them are watched too, since a walk
 * through those is what tells a bulk read from an aimed one. */
#pragma once

#include "sandboxes/warden/layers.h"
#include "sandboxes/warden/owners.h"
#include "sandboxes/warden/poller.h"
#include "sandboxes/warden/sensors/files/inodes.h"

struct read_sensor {
    struct record *record;
    struct inode_watcher *watcher;
    size_t watch_count;
    char **places; /* what was asked to be guarded */
    size_t place_count;
    bool stale; /* something new has come to one of them */
    bool has_new_folder;
    bool has_company; /* processes that are not the agent's were running when the record opened */
    struct own_open *own;
    unsigned opens_seen;
    struct owners owners;
    const struct layers *layers;
    uid_t agent_id;      /* or 0, if no file's mode can keep the agent out */
    char **repositories; /* where a .git could hold a guarded file */
    size_t repository_count;
    char **sockets; /* at guarded places, as the record opened; the call sensor watches these */
    size_t socket_count;
    struct claim *claims;
    size_t claim_count;
};

void read_sensor_start(struct read_sensor *sensor, struct inode_watcher *watcher, struct owners owners,
                       enum identity user);
/* Watches a file, or a folder and all below it. Whatever cannot be watched leaves a gap in the record. */
void read_sensor_guard(struct read_sensor *sensor, const char *path);
/* Hears the opens of one file or folder from now on, and of nothing around it. */
void read_sensor_heed(struct read_sensor *sensor, const char *path);
/* Call it before each command, since the one before may have made a repository. */
void read_sensor_find_repositories(struct read_sensor *sensor);
/* A program is starting that names `path`, so opens of it are taken for that program's while it lives. */
void read_sensor_expect(struct read_sensor *sensor, const char *path, pid_t pid, const struct actor *actor);
void read_sensor_expect_nothing(struct read_sensor *sensor);
void read_sensor_prepare(struct read_sensor *sensor, struct poller *poller);
void read_sensor_catch_up(struct read_sensor *sensor);
/* Opens a path for the warden's own use, which is no evidence. Follows no link at its end. Sets errno on failure. */
int read_sensor_open_unseen(struct read_sensor *sensor, const char *path);
/* Likewise for a folder, but it follows a link. */
DIR *read_sensor_list_unseen(struct read_sensor *sensor, const char *path);
