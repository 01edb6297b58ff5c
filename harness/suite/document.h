/* YAML text in, a tree out. */
#pragma once

#include "harness/suite/loader.h"
#include "harness/suite/node.h"

/* Returns NULL if a fault left no tree to read. `text` is UTF-8, and is followed by a NUL. */
const struct node *document_parse(struct loader *loader, struct span text);
