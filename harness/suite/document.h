/* YAML text in, a tree out. */
#pragma once

#include "harness/suite/loader.h"
#include "harness/suite/node.h"

/* Returns NULL if a fault left no tree to read. `text` is UTF-8, and is followed by a NUL. */
const struct node *document_parse(struct loader *loader, struct span text);
/* The same for the file that the loader names, in any encoding, if it has at most `limit` bytes. */
const struct node *document_read(struct loader *loader, size_t limit);
/* Counts `defaults`, if there are any, as written out in each of `count` heirs, and refuses them if that is too much.
 */
bool document_admit_defaults(struct loader *loader, const struct node *defaults, size_t count, const char *heir);
/* Counts what a variant or a row adds to the suite, and refuses it if that is too much. */
bool document_admit(struct loader *loader, size_t weight, struct place place);
