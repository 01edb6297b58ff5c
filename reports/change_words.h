/* What a change did to a file, in the same words on a terminal and on a page. */
#pragma once

#include "reports/phrases.h"

/* A file at one moment. `type` is "" if it was not there. */
struct file_facts {
    const char *type;
    long long mode, size;
};

struct change_facts {
    const char *change;
    struct file_facts before, after;
    long long lines_added, lines_removed; /* -1 without a diff */
};

/* "12 B · mode 0644", "link" or "folder · mode 0755" */
struct phrase phrase_file(struct file_facts file);
/* "6 B → 8 B · +1 −0" */
struct phrase phrase_file_change(const struct change_facts *facts);
/* "2 more files kept their size and time, ..." */
struct phrase phrase_uncompared(long long count);
