/* Of two copies of a try, which is further on. */
#pragma once

#include "harness/merge/try_copy.h"

enum try_standing {
    TRY_IS_NEW,     /* ours does not exist */
    TRY_IS_LATER,   /* theirs has all that ours has, and more */
    TRY_IS_KNOWN,   /* theirs has nothing that ours lacks */
    TRY_HAS_PARTED, /* each has a review, a scoring, a grading, a label or an end that the other lacks */
    TRY_IS_ANOTHER, /* they are not copies: the trial was run twice */
};

/* The query that try_standing_find takes. The caller frees it. */
NEVER_NULL char *try_standing_query(const struct layout *layout);
/* The caller checks the sources. */
enum try_standing try_standing_find(const char *query, struct source *ours, struct source *theirs,
                                    struct try_route route);
