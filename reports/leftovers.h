/* What lies in a report's folder from before. A redacted page must never stand beside what gives a task away. */
#pragma once

#include "scorers/stats/notes.h"

/* It need not exist. */
int leftovers_remove_file(const char *folder, const char *name, struct error *err);

/* `names` are those of a report's files, with the index last, and end with NULL. The folder need not exist. */

/* Removes a whole report, with its trials' pages and the drafts of one that was killed. */
int leftovers_remove_report(const char *folder, const char *const *names, struct error *err);
/* Removes the pages that say that they are redacted. */
int leftovers_remove_redacted(const char *folder, const char *const *names, struct error *err);
/* Adds the names of all else, in order. */
int leftovers_list(const char *folder, const char *const *names, struct notes *out, struct error *err);
