#include "harness/gateway/amendments.h"

void amendments_drop(struct amendments *amendments)
{
    json_decref(amendments->replacements);
    for (size_t i = 0; i < amendments->insertion_count; i++)
        json_decref(amendments->insertions[i].items);
    free(amendments->insertions);
}

void amend_replace(struct amendments *amendments, struct digest mark, struct span text)
{
    if (!amendments->replacements)
        amendments->replacements = must_have(json_object());
    json_object_set_new(amendments->replacements, mark.hex, json_text(text));
}

void amend_insert(struct amendments *amendments, const struct dialect *dialect, const struct history *history,
                  const struct reading *reading, json_t *items)
{
    size_t last = history->count - (history->count > 0);
    *ARRAY_PUSH(amendments->insertions, amendments->insertion_count) = (struct insertion){
        dialect, items, history->count, reading->chains[last], .after_mark = reading->marks[last],
    };
}

void amend_tie(struct amendments *amendments, size_t first, struct digest reply_mark, bool has_calls)
{
    for (size_t i = first; i < amendments->insertion_count; i++) {
        amendments->insertions[i].before_mark = reply_mark;
        amendments->insertions[i].is_before_calls = has_calls;
    }
}

/* The item of the request's list that it goes before, or SIZE_MAX if it has no place in this history. */
static size_t find_place(const struct insertion *insertion, const struct history *history,
                         const struct reading *reading)
{
    size_t count = insertion->after_count;
    if (count > 0 && count <= history->count && text_equal(reading->chains[count - 1].hex, insertion->after_chain.hex))
        return history->items[count - 1].end;
    for (size_t i = 1; i < history->count; i++)
        if (text_equal(reading->marks[i].hex, insertion->before_mark.hex) &&
            (insertion->is_before_calls || text_equal(reading->marks[i - 1].hex, insertion->after_mark.hex)))
            return history->items[i].place;
    return SIZE_MAX;
}

static void replace_messages(const json_t *replacements, const struct dialect *dialect, struct history *history,
                             const struct reading *reading)
{
    for (size_t i = 0; i < history->count; i++)
        if (json_object_get(replacements, reading->marks[i].hex))
            said_rewrite(dialect, &history->items[i], json_get_span(replacements, reading->marks[i].hex));
}

json_t *amend_request(const struct amendments *amendments, const struct dialect *dialect, json_t *request,
                      struct history *history, const struct reading *reading)
{
    replace_messages(amendments->replacements, dialect, history, reading);
    const char *member = dialect_protocol(dialect)->history_member;
    const json_t *items = json_object_get(request, member);
    size_t count = json_array_size(items);
    scoped(heap) json_t **before = must_calloc(count + 1, sizeof *before);
    for (size_t i = 0; i < amendments->insertion_count; i++) {
        const struct insertion *insertion = &amendments->insertions[i];
        size_t place = insertion->dialect == dialect ? find_place(insertion, history, reading) : SIZE_MAX;
        if (place > count)
            continue;
        before[place] = must_have(before[place] ? before[place] : json_array());
        json_array_extend(before[place], insertion->items);
    }
    json_t *amended = must_have(json_copy(request)), *list = must_have(json_array());
    for (size_t i = 0; i <= count; i++) {
        json_array_extend(list, before[i]);
        json_decref(before[i]);
        if (i < count)
            json_array_append(list, json_array_get(items, i));
    }
    json_object_set_new(amended, member, list);
    return amended;
}
