/* The limit on this process's open files. Its soft limit is usually 1,024, and each trial holds a few. */
#pragma once

#include <stddef.h>

/* The hard limit. */
size_t open_files_most(void);
/* Raises the soft limit to it. Call it before the threads that need that. */
void open_files_raise(void);
/* Between fork and exec, for a program that expects the usual limit: one that calls select, or closes every number. */
void open_files_restore(void);
