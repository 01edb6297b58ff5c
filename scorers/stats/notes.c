#include "scorers/stats/notes.h"

#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void notes_add(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ARRAY_PUSH(notes->items, notes->count) = must_vformat(format, arguments);
    va_end(arguments);
}

char *notes_join(const struct notes *notes)
{
    struct buffer line = { 0 };
    for (size_t i = 0; i < notes->count; i++)
        buffer_printf(&line, "%s%s", i > 0 ? " " : "", notes->items[i]);
    return buffer_release(&line);
}

void notes_drop(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i]);
    free(notes->items);
    *notes = (struct notes){ 0 };
}
