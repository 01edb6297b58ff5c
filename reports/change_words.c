#include "reports/change_words.h"

#include "base/units.h"

struct phrase phrase_file(struct file_facts file)
{
    if (text_equal(file.type, "link"))
        return phrase_of("link");
    return phrase_of("%s · mode %04llo", text_equal(file.type, "file") ? units_size(file.size).text : file.type,
                     file.mode);
}

static struct phrase phrase_difference(struct file_facts before, struct file_facts after)
{
    if (!*before.type || !*after.type)
        return phrase_file(*before.type ? before : after);
    if (!text_equal(before.type, after.type))
        return phrase_of("was a %s, now a %s", before.type, after.type);
    if (text_equal(after.type, "link"))
        return phrase_file(after);
    const struct quantity was = units_size(before.size), is = units_size(after.size);
    const struct phrase size = !text_equal(after.type, "file") ? phrase_of("%s", after.type)
                               : before.size == after.size     ? phrase_of("%s", is.text)
                               : text_equal(was.text, is.text)
                                   ? phrase_of("%s (%+lld B)", is.text, after.size - before.size)
                                   : phrase_of("%s → %s", was.text, is.text);
    return before.mode == after.mode ? size
                                     : phrase_of("%s · mode %04llo → %04llo", size.text, before.mode, after.mode);
}

struct phrase phrase_file_change(const struct change_facts *facts)
{
    const struct phrase difference = phrase_difference(facts->before, facts->after);
    if (text_equal(facts->change, "touched"))
        return phrase_of("%s · its time changed, and its contents were not compared", difference.text);
    return facts->lines_added < 0
               ? difference
               : phrase_of("%s · +%lld −%lld", difference.text, facts->lines_added, facts->lines_removed);
}

struct phrase phrase_uncompared(long long count)
{
    return phrase_of("%s more file%s kept size and time, but held too much to be compared.",
                     phrase_count((size_t)count).text, plural((size_t)count));
}
