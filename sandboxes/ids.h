/* Chooses the host's ids that sandboxes run as. The host's root is never among them. */
#pragma once

#include "sandboxes/backends/native/keeper/keeper.h"

/* Fails, saying why, if there is no range to be had. */
int ids_find_range(struct id_range *out, struct error *err);
struct id_range ids_own(void);
/* False in a user namespace that has only some of them. */
bool ids_are_the_machines(void);
extern const char ids_remedy[]; /* how to get a range, for `picket doctor` */

/* The largest range that a file in the form of /etc/subuid grants to a user. Returns its size, or 0. */
unsigned ids_granted(const char *grants, const char *name, uid_t user, unsigned *first);
/* The best range without root among those that a file in the form of /proc/self/uid_map holds. Returns its size. */
unsigned ids_spare(const char *map, unsigned *first);
