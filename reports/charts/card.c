#include "reports/charts/card.h"

#define DIAMOND_ON_A_BAR "<path class=\"reach\" d=\"M-11 0H11\"/><path class=\"mark\" d=\"" DIAMOND "\"/>"

void card_begin(FILE *out, const char *heading, const char *caption)
{
    html(out, "<figure class=\"chart broad\">\n<figcaption><h3>%s</h3>\n<p>%s</p></figcaption>\n", heading, caption);
}

static void write_list(FILE *out, const struct notes *notes, size_t from, size_t to)
{
    html(out, "<ul class=\"notes\">\n");
    for (size_t i = from; i < to; i++)
        html(out, "<li>%s</li>\n", notes->items[i]);
    html(out, "</ul>\n");
}

void card_write_notes(FILE *out, const struct notes *notes, size_t most_open)
{
    size_t open = notes->count > most_open + 1 ? most_open : notes->count;
    if (open > 0)
        write_list(out, notes, 0, open);
    if (open == notes->count)
        return;
    html(out, "<details class=\"rest\"><summary>%zu %snotes</summary>\n", notes->count - open, open > 0 ? "more " : "");
    write_list(out, notes, open, notes->count);
    html(out, "</details>\n");
}

void card_end(FILE *out, const struct notes *notes)
{
    card_write_notes(out, notes, MOST_OPEN_NOTES);
    html(out, "</figure>\n");
}

void legend_begin(FILE *out)
{
    html(out, "<ul class=\"legend\">\n");
}

void legend_add(FILE *out, enum key key, const char *meaning)
{
    static const char *const drawings[] = {
        [KEY_TASK] = "<circle class=\"task\" r=\"3\"/>",
        [KEY_BIN] = "<path class=\"bin\" d=\"M-7-5H7V7H-7z\"/><path class=\"lid\" d=\"M-7-5H7\"/>",
        [KEY_CURVE] = "<path class=\"trace curve\" d=\"M-9-5C0-5 0 5 9 5\"/>",
        [KEY_LEVEL] = "<g class=\"level\">" DIAMOND_ON_A_BAR "</g>",
        [KEY_FRONTIER] = "<circle class=\"mark frontier\" r=\"4.5\"/>",
        [KEY_BEHIND] = "<g class=\"behind hollow\"><circle class=\"mark\" r=\"4\"/></g>",
        [KEY_TREND] = "<path class=\"trend\" d=\"M-11 4L11-4\"/>",
        [KEY_BOUND] = "<path class=\"reach\" d=\"M-5-6H5M0-6V6M-3 1L0 6 3 1\"/>",
        [KEY_BAND] = "<path class=\"band\" d=\"M-10-6H10V6H-10z\"/>",
        [KEY_BASELINE] = "<path class=\"baseline\" d=\"M-10-2H10V2H-10z\"/>",
        [KEY_BEFORE] = "<circle class=\"before\" r=\"3.5\"/>",
        [KEY_CHANGE] = "<g class=\"frontier\">" DIAMOND_ON_A_BAR "</g>",
        [KEY_AFTER] = "<circle class=\"after\" r=\"3.5\"/>",
    };
    fprintf(out, "<li><svg class=\"key\" viewBox=\"-11 -7 22 14\" aria-hidden=\"true\">%s</svg>", drawings[key]);
    html(out, "<span>%s</span></li>\n", meaning);
}

void legend_end(FILE *out)
{
    html(out, "</ul>\n");
}

void kinds_add(struct kinds *kinds, const char *name)
{
    if (text_index(name, kinds->names, kinds->count) >= 0)
        return;
    *ARRAY_PUSH(kinds->names, kinds->count) = name;
    qsort(kinds->names, kinds->count, sizeof *kinds->names, text_order);
}

struct kinds kinds_of(const struct figures *figures)
{
    struct kinds kinds = { 0 };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (size_t i = 0; i < group->kind_count; i++)
            kinds_add(&kinds, group->kinds[i].name);
    return kinds;
}

void kinds_drop(struct kinds *kinds)
{
    free(kinds->names);
}

const struct kind_figures *group_kind(const struct group *group, const char *name)
{
    for (size_t i = 0; i < group->kind_count; i++)
        if (text_equal(group->kinds[i].name, name))
            return &group->kinds[i];
    return NULL;
}
