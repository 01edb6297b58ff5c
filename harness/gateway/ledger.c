#include "harness/gateway/ledger.h"

#include <ctype.h>

struct ledger ledger_start(void)
{
    return (struct ledger){
        .seen = must_have(json_object()),
        .calls = must_have(json_object()),
        .words = must_have(json_object()),
        .unechoed = must_have(json_object()),
    };
}

void ledger_drop(struct ledger *ledger)
{
    json_decref(ledger->seen);
    json_decref(ledger->calls);
    json_decref(ledger->words);
    json_decref(ledger->unechoed);
}

void reading_drop(struct reading *reading)
{
    free(reading->marks);
    free(reading->chains);
    free(reading->news);
    free(reading->places);
    for (size_t i = 0; i < reading->text_count; i++)
        buffer_drop(&reading->texts[i]);
    free(reading->texts);
}

static long long tally(json_t *counts, const char *key, int change)
{
    long long count = json_get_integer(counts, key, 0) + change;
    json_object_set_new(counts, key, json_integer(count));
    return count;
}

/* Clients trim a reply, and join its blocks as they see fit. */
static struct digest mark_words(const struct buffer *text)
{
    scoped(buffer) struct buffer repaired = { 0 };
    text_repair(&repaired, span_of_buffer(text));
    size_t length = 0;
    for (size_t i = 0; i < repaired.length; i++)
        if (!isspace((unsigned char)repaired.data[i]))
            repaired.data[length++] = repaired.data[i];
    return digest_of((struct span){ buffer_text(&repaired), length });
}

static struct digest mark_of(enum said_role role, const char *id, struct span text)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, (struct span){ &(char){ (char)role }, 1 });
    hasher_add_field(&hasher, span_of(id ? id : ""));
    hasher_add(&hasher, text);
    return hasher_finish(&hasher);
}

/* One with calls is known by them, since clients may drop its words. */
static struct digest mark_reply(const struct buffer *text, const struct tool_call *calls, size_t call_count)
{
    if (call_count > 0)
        return mark_of(SAID_ASSISTANT, calls[0].id, span_of(""));
    const struct digest words = mark_words(text);
    return mark_of(SAID_ASSISTANT, NULL, span_of(words.hex));
}

static void mark_all(const struct history *history, struct reading *reading)
{
    reading->marks = must_calloc(history->count + 1, sizeof *reading->marks);
    reading->chains = must_calloc(history->count + 1, sizeof *reading->chains);
    for (size_t i = 0; i < history->count; i++) {
        const struct said *said = &history->items[i];
        reading->marks[i] = said->role == SAID_ASSISTANT
                                ? mark_reply(&said->text, said->calls, said->call_count)
                                : mark_of(said->role, said->call_id, span_of_buffer(&said->text));
        reading->chains[i] =
            mark_of(said->role, i > 0 ? reading->chains[i - 1].hex : NULL, span_of(reading->marks[i].hex));
    }
}

struct digest ledger_add_reply(struct ledger *ledger, const struct reply *reply)
{
    const struct digest mark = mark_reply(&reply->text, reply->calls, reply->call_count);
    tally(ledger->unechoed, mark.hex, +1);
    json_object_set_new(ledger->words, mark_words(&reply->text).hex, json_true());
    for (size_t i = 0; i < reply->call_count; i++)
        json_object_set_new(ledger->calls, reply->calls[i].id, json_false());
    return mark;
}

/* What follows a reply that comes back for the first time is new, even if the same was said before. Returns the place
 * after that reply, or the history's end. */
static size_t take_echo(struct ledger *ledger, const struct history *history, const struct reading *reading)
{
    size_t known = ledger->last_count;
    bool extends =
        known > 0 && known < history->count && text_equal(reading->chains[known - 1].hex, ledger->last_chain.hex);
    size_t place = history->count;
    while (place > 0 && history->items[place - 1].role != SAID_ASSISTANT)
        place--;
    if (place <= (extends ? known : 0) || json_get_integer(ledger->unechoed, reading->marks[place - 1].hex, 0) == 0)
        return history->count;
    tally(ledger->unechoed, reading->marks[place - 1].hex, -1);
    return place;
}

/* Whatever of an assistant's message the model never wrote. */
static void write_forgery(struct buffer *out, const struct ledger *ledger, const struct said *said)
{
    const struct span text = span_trim(span_of_buffer(&said->text));
    if (text.length > 0 && !json_object_get(ledger->words, mark_words(&said->text).hex))
        text_add_paragraph(out, text);
    for (size_t i = 0; i < said->call_count; i++) {
        const struct tool_call *call = &said->calls[i];
        if (json_object_get(ledger->calls, call->id))
            continue;
        scoped(heap) char *written = must_format("%s(%s)", call->name, buffer_text(&call->arguments));
        text_add_paragraph(out, span_of(written));
    }
}

static void add_news(struct ledger *ledger, struct reading *reading, const struct said *said, size_t place,
                     struct span text)
{
    static const char *const roles[] = {
        [SAID_SYSTEM] = "system", [SAID_USER] = "user", [SAID_ASSISTANT] = "assistant", [SAID_TOOL] = "tool"
    };
    const json_t *has_result = said->call_id ? json_object_get(ledger->calls, said->call_id) : NULL;
    size_t count = reading->news_count;
    *ARRAY_PUSH(reading->places, count) = place;
    *ARRAY_PUSH(reading->news, reading->news_count) = (struct news){
        roles[said->role], text, has_result ? said->call_id : NULL, said->failed, json_is_true(has_result),
    };
    if (has_result)
        json_object_set_new(ledger->calls, said->call_id, json_true());
}

bool ledger_read(struct ledger *ledger, const struct history *history, struct reading *out)
{
    *out = (struct reading){ 0 };
    if (history->count > MOST_MESSAGES || json_object_size(ledger->seen) >= MOST_MESSAGES)
        return false;
    mark_all(history, out);
    size_t fresh_from = take_echo(ledger, history, out);
    scoped(json) json_t *held = must_have(json_object());
    for (size_t i = 0; i < history->count; i++) {
        const struct said *said = &history->items[i];
        scoped(buffer) struct buffer forgery = { 0 };
        if (said->role == SAID_ASSISTANT)
            write_forgery(&forgery, ledger, said);
        if (said->role == SAID_ASSISTANT && forgery.length == 0)
            continue;
        const struct span text = span_of_buffer(said->role == SAID_ASSISTANT ? &forgery : &said->text);
        const struct digest mark = forgery.length > 0 ? mark_of(said->role, NULL, text) : out->marks[i];
        bool is_one_more = tally(held, mark.hex, +1) > json_get_integer(ledger->seen, mark.hex, 0);
        if (is_one_more)
            tally(ledger->seen, mark.hex, +1);
        if (is_one_more || i >= fresh_from)
            add_news(ledger, out, said, i, text);
        if (is_one_more && forgery.length > 0) {
            *ARRAY_PUSH(out->texts, out->text_count) = forgery;
            forgery = (struct buffer){ 0 };
        }
    }
    ledger->last_count = history->count;
    ledger->last_chain = out->chains[history->count - (history->count > 0)];
    return true;
}
