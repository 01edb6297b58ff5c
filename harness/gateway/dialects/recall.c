#include "harness/gateway/dialects/recall.h"

#include <string.h>

enum { NONE = -1, ENTRY_BYTES = 256 /* of one key in the index, roughly */ };

struct memory {
    char *body;  /* as text, which takes the least room */
    json_t *ids; /* the place of each call */
    struct digest text, text_in_context;
    bool is_malformed;
    size_t bytes;
    long long earlier; /* the place of the memory before it with the same text and no calls */
    size_t held_in;    /* the latest request that claimed it, or else the one that it answered */
    bool *is_echoed;   /* for each call, in that request */
};

/* Clients trim what they echo, and a blank reply may come back as picket's note for one. */
static struct digest digest_text(struct span text, const struct digest *context)
{
    struct hasher hasher = hasher_start();
    bool is_blank = protocol_is_blank(text) || span_equal(text, span_of(EMPTY_REPLY_TEXT));
    scoped(buffer) struct buffer repaired = { 0 };
    text_repair(&repaired, is_blank ? span_of("") : span_trim(text));
    hasher_add_field(&hasher, span_of_buffer(&repaired));
    hasher_add_field(&hasher, span_of(context ? context->hex : ""));
    return hasher_finish(&hasher);
}

struct recall recall_start(const struct target *target)
{
    return (struct recall){ target, .index = must_have(json_object()), .cursors = must_have(json_object()) };
}

static void memory_drop(struct memory *memory)
{
    free(memory->body);
    json_decref(memory->ids);
    free(memory->is_echoed);
}

void recall_drop(struct recall *recall)
{
    for (size_t i = 0; i < recall->count; i++)
        memory_drop(&recall->memories[i]);
    free(recall->memories);
    json_decref(recall->index);
    json_decref(recall->cursors);
}

static char *call_key(const char *id)
{
    return must_format("call %s", id);
}

static void keep(struct recall *recall, struct memory memory)
{
    scoped(json) json_t *place = must_have(json_integer((json_int_t)recall->count));
    if (json_object_size(memory.ids) == 0) {
        memory.earlier = json_get_integer(recall->index, memory.text.hex, NONE);
        json_object_set(recall->index, memory.text.hex, place);
        json_object_set(recall->index, memory.text_in_context.hex, place);
    }
    for (void *at = json_object_iter(memory.ids); at; at = json_object_iter_next(memory.ids, at)) {
        scoped(heap) char *key = call_key(json_object_iter_key(at));
        json_object_set(recall->index, key, place);
    }
    recall->bytes += memory.bytes;
    *ARRAY_PUSH(recall->memories, recall->count) = memory;
}

struct age {
    size_t held_in, place;
};

static int by_age(const void *left, const void *right)
{
    const struct age *a = left, *b = right;
    if (a->held_in != b->held_in)
        return a->held_in < b->held_in ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* A quarter goes at once, so that the index is seldom rebuilt. */
static void forget_stalest(struct recall *recall)
{
    scoped(heap) struct memory *memories = MOVE(recall->memories);
    size_t count = recall->count;
    scoped(heap) struct age *ages = must_calloc(count, sizeof *ages);
    for (size_t i = 0; i < count; i++)
        ages[i] = (struct age){ memories[i].held_in, i };
    qsort(ages, count, sizeof *ages, by_age);
    for (size_t i = 0; i < count && recall->bytes > RECALL_LIMIT - RECALL_LIMIT / 4; i++) {
        struct memory *memory = &memories[ages[i].place];
        recall->bytes -= memory->bytes;
        memory_drop(memory);
        memory->body = NULL;
    }
    recall->count = recall->bytes = 0;
    json_object_clear(recall->index);
    for (size_t i = 0; i < count; i++)
        if (memories[i].body)
            keep(recall, memories[i]);
}

void recall_add(struct recall *recall, const json_t *body, const struct reply *reply, const struct digest *context)
{
    if (recall->bytes > RECALL_LIMIT)
        forget_stalest(recall);
    const char *member = recall->target->reply_member;
    scoped(json) json_t *needed = must_have(json_pack("{sO*}", member, json_object_get(body, member)));
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, needed);
    struct memory memory = {
        .body = must_memdup(text.data, text.length),
        .ids = must_have(json_object()),
        .text = digest_text(span_of_buffer(&reply->text), NULL),
        .text_in_context = digest_text(span_of_buffer(&reply->text), context),
        .is_malformed = reply->is_malformed,
        .bytes = sizeof memory + text.length + 2 * ENTRY_BYTES,
        .held_in = recall->request,
        .is_echoed = must_calloc(reply->call_count + 1, sizeof(bool)),
    };
    for (size_t i = 0; i < reply->call_count; i++) {
        json_object_set_new(memory.ids, reply->calls[i].id, json_integer((json_int_t)i));
        memory.bytes += 2 * (ENTRY_BYTES + strlen(reply->calls[i].id));
    }
    keep(recall, memory);
}

void recall_begin_request(struct recall *recall)
{
    recall->request++;
    json_object_clear(recall->cursors);
}

static struct memory *memory_at(const struct recall *recall, long long place)
{
    return place == NONE ? NULL : &recall->memories[place];
}

static struct memory *find_call(const struct recall *recall, const char *id)
{
    scoped(heap) char *key = call_key(id);
    return memory_at(recall, json_get_integer(recall->index, key, NONE));
}

const struct memory *recall_find_call(const struct recall *recall, const char *id)
{
    return find_call(recall, id);
}

static struct memory *claim(const struct recall *recall, struct memory *memory)
{
    if (!memory || memory->held_in == recall->request)
        return NULL;
    memory->held_in = recall->request;
    return memory;
}

const struct memory *recall_claim_calls(struct recall *recall, const struct reply *echo)
{
    struct memory *memory = claim(recall, find_call(recall, echo->calls[0].id));
    if (!memory)
        return NULL;
    memset(memory->is_echoed, 0, json_object_size(memory->ids) * sizeof(bool));
    long long previous = NONE;
    for (size_t i = 0; i < echo->call_count; i++) {
        long long place = json_get_integer(memory->ids, echo->calls[i].id, NONE);
        if (place <= previous)
            return NULL;
        memory->is_echoed[previous = place] = true;
    }
    return memory->is_echoed[0] || !recall->target->seal_needs_first_call ? memory : NULL;
}

const struct memory *recall_claim_text(struct recall *recall, struct span text, const struct digest *context)
{
    const struct digest key = digest_text(text, context);
    long long place = json_get_integer(recall->index, key.hex, NONE);
    if (context || place == NONE)
        return claim(recall, memory_at(recall, place));
    place = json_get_integer(recall->cursors, key.hex, place);
    while (place != NONE && !claim(recall, &recall->memories[place]))
        place = recall->memories[place].earlier;
    json_object_set_new(recall->cursors, key.hex, json_integer(place));
    return memory_at(recall, place);
}

static void drop_unechoed_calls(const struct target *target, const struct memory *memory, json_t *parts)
{
    scoped(json) json_t *all = json_copy(parts);
    json_array_clear(parts);
    size_t index = 0, calls = 0;
    json_t *part = NULL;
    json_array_foreach(all, index, part)
        if (!target->is_call(part) || (calls < json_object_size(memory->ids) && memory->is_echoed[calls++]))
            json_array_append(parts, part);
}

void recall_replay(const struct recall *recall, const struct memory *memory, json_t *messages, const struct reply *echo)
{
    const struct target *target = recall->target;
    scoped(json) json_t *body = json_loads(memory->body, JSON_ALLOW_NUL, NULL);
    if (!body) { /* it is nested too deeply to be read again */
        target->protocol->add_given(messages, echo);
        return;
    }
    drop_unechoed_calls(target, memory, target->parts(body));
    if (!text_equal(digest_text(span_of_buffer(&echo->text), NULL).hex, memory->text.hex))
        target->reword(target, body, span_of_buffer(&echo->text));
    struct reply reply = *echo;
    reply.is_malformed = memory->is_malformed;
    target->protocol->add_reply(messages, body, &reply);
}
