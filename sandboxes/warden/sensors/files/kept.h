/* The paths that are watched for changes, as a tree: how each began, and what is known of it since. */
#pragma once

#include "base/hash.h"
#include "sandboxes/warden/sensors/files/reads.h"

/* In rising order of care. */
enum keeping {
    KEEP_WAY, /* a folder that only leads to others */
    KEEP_SETTING,
    KEEP_PROTECTED,
};

/* What inotify has told of a path since it was last judged. */
struct stirring {
    bool came;     /* something arrived under the name */
    bool left;     /* what had the name lost it, or a folder above did */
    bool deleted;  /* and not by a move */
    bool renamed;  /* to another name that is kept, as a temporary file is */
    bool written;  /* or replaced */
    bool repeated; /* written again with no new program in between */
};

/* The writes since a program last started. Each runs from a first change to the close, or is an arrival. */
struct writes {
    uint64_t program;
    unsigned count;   /* since the file was last seen at rest */
    unsigned earlier; /* the count until then */
    bool under_way;
    bool counted; /* the next close ends one that was already counted, or that an earlier program began */
};

/* A difference that may be no more than a stage of an honest rewrite. */
struct doubt {
    const char *change; /* what it would be reported as; NULL if there is no doubt */
    uint32_t command;
    int64_t since;
    struct stat status;
    bool weighed; /* in vain, so it rests until the file stirs or a command ends */
};

struct kept_file {
    char *path;
    struct kept_file *parent, *children, *sibling;
    enum keeping keeping;
    bool is_place;           /* it was asked for by name */
    bool is_addition;        /* it was found later, in a kept folder */
    bool follows;            /* a link here stands for what it leads to */
    unsigned room[2];        /* of a place: for additions to its first folders, and for those to added ones */
    struct stat first, last; /* st_mode is 0 while it is absent */
    bool last_is_sure;       /* too old for a later write to get the same times */
    struct digest contents;
    struct buffer head; /* the start of the contents */
    bool ruined;        /* reported as other than it began, after which only its removal is news */

    bool wants_watch;
    struct inode_watch *watch;
    struct kept_file *alias; /* the next that has the same inode */
    bool stirred;            /* since it was last looked at */
    bool restless;           /* it, or one below it, is stirred, mapped or in doubt */
    bool mapped;             /* opened for writing and closed unwritten, as a file that is mapped is */
    struct stirring stirring;
    struct writes writes;
    struct doubt doubt;
};

struct kept_tree {
    struct read_sensor *reads;
    struct kept_file *root;
    void *by_path;
    size_t original_count;
};

enum likeness {
    LIKE_FIRST,
    LIKE_UNFINISHED, /* it differs, but a rewrite with the same contents could pass through this */
    LIKE_OTHER,
};

/* Takes note of a file, or a folder and all below it. A path that does not exist is kept as absent. */
int kept_add_place(struct kept_tree *tree, const char *path, enum keeping keeping, struct error *err);
/* Finds a name in a folder, or keeps it as an addition. NULL if it is of no interest, or its place has no more room. */
struct kept_file *kept_meet(struct kept_tree *tree, struct kept_file *folder, const char *name);
struct kept_file *kept_find(struct kept_tree *tree, const char *path);
/* Frees an addition that its folder no longer lists. Its room is given back unless it was reported. */
void kept_forget(struct kept_tree *tree, struct kept_file *file);
/* For each that is ruined, at or below `file`, how it is now becomes how it began. `file` may be NULL. */
void kept_begin_afresh(struct kept_tree *tree, struct kept_file *file);

struct stat kept_examine(const struct kept_file *file);
void kept_note_status(struct kept_file *file, const struct stat *status);
/* For a file that was there at first and is there now. */
enum likeness kept_compare(struct kept_tree *tree, const struct kept_file *file, const struct stat *now);
