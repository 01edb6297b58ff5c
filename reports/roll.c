#include "reports/roll.h"

void roll_drop(struct roll *roll)
{
    free(roll->names);
}

void note_roll(struct notes *notes, const char *title, const struct roll *roll, size_t most)
{
    scoped(buffer) struct buffer list = { 0 };
    for (size_t i = 0; i < roll->count && i < most; i++)
        buffer_printf(&list, "%s%s", i > 0 ? "; " : "", roll->names[i]);
    if (roll->count > most)
        buffer_printf(&list, "; and %zu more", roll->count - most);
    if (roll->count > 0)
        notes_add(notes, "%s: %s.", title, buffer_text(&list));
}
