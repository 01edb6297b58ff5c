#include "harness/gateway/dialects/turns.h"

#include "harness/gateway/dialects/content.h"
#include "harness/models/calls.h"

enum { ID_SHOWN = 80 };

/* A reply, which a client may have split into several messages, and all that follows it until the next. */
struct turn {
    size_t first, end; /* in the history */
    struct reply echo;
    const struct memory *memory; /* or NULL, if the model did not write it or it is forgotten */
};

struct turns {
    struct turn *items;
    size_t count;
};

static void turns_drop(struct turns *turns)
{
    for (size_t i = 0; i < turns->count; i++)
        reply_drop(&turns->items[i].echo);
    free(turns->items);
}

static int blame(const struct retelling *retelling, const struct said *said, struct error *err)
{
    if (said->end == 0)
        return error_wrap(err, "the system prompt");
    return error_wrap(err, "%s[%zu]", retelling->dialect->protocol->history_member, said->place);
}

int turns_read_system(struct retelling *retelling, struct buffer *prompt, struct error *err)
{
    const struct history *history = retelling->history;
    for (size_t i = 0; i < history->count; i++) {
        const struct said *said = &history->items[i];
        if (said->oddity) {
            (void)refuse_translation(err, said->oddity);
            return blame(retelling, said, err);
        }
        if (i == retelling->first && said->role == SAID_SYSTEM) {
            scoped(json) json_t *text = content_text(said);
            text_add_paragraph(prompt, span_of(json_string_value(text)));
            retelling->first++;
        }
    }
    return 0;
}

/* Some clients put each of a reply's parallel calls before its own result. */
static bool continues(const struct retelling *retelling, const struct turn *turn, const struct said *said)
{
    if (said[-1].role == SAID_ASSISTANT)
        return true;
    if (said[-1].role != SAID_TOOL || turn->echo.call_count == 0 || said->call_count == 0)
        return false;
    const struct memory *memory = recall_find_call(retelling->recall, said->calls[0].id);
    return memory && memory == recall_find_call(retelling->recall, turn->echo.calls[0].id) &&
           !text_equal(said->calls[0].id, turn->echo.calls[0].id);
}

static void add_to_echo(struct reply *echo, const struct said *said)
{
    scoped(json) json_t *text = buffer_json(&said->text);
    if (!protocol_is_blank(span_of_buffer(&said->text)))
        protocol_add_text(&echo->text, text);
    for (size_t i = 0; i < said->call_count; i++) {
        struct tool_call *call = ARRAY_PUSH(echo->calls, echo->call_count);
        call->id = must_strdup(said->calls[i].id);
        call->name = must_strdup(said->calls[i].name);
        buffer_append(&call->arguments, said->calls[i].arguments.data, said->calls[i].arguments.length);
    }
}

static void recognize(struct recall *recall, struct turn *turn, const struct digest *context)
{
    turn->memory = turn->echo.call_count > 0 ? recall_claim_calls(recall, &turn->echo)
                                             : recall_claim_text(recall, span_of_buffer(&turn->echo.text), context);
}

/* The first turn has no reply. Of replies with the same text, each is known by what came before it. Where the client
 * has changed that, the last of them is taken for the latest that the model made, and so on back. */
static void gather_turns(const struct retelling *retelling, struct turns *turns, struct digest *context)
{
    struct hasher hasher = hasher_start();
    struct turn *turn = ARRAY_PUSH(turns->items, turns->count);
    *turn = (struct turn){ retelling->first, .end = retelling->first };
    for (size_t i = 0; i < retelling->history->count; i++) {
        const struct said *said = &retelling->history->items[i];
        if (said->role == SAID_ASSISTANT && (turns->count == 1 || !continues(retelling, turn, said))) {
            if (turns->count > 1)
                recognize(retelling->recall, turn, context);
            struct hasher so_far = hasher;
            *context = hasher_finish(&so_far);
            turn = ARRAY_PUSH(turns->items, turns->count);
            turn->first = i;
        }
        if (said->role == SAID_ASSISTANT)
            add_to_echo(&turn->echo, said);
        else
            hasher_add_field(&hasher, span_of(buffer_text(&said->text)));
        turn->end = i + 1;
    }
    if (turns->count > 1)
        recognize(retelling->recall, turn, context);
    *context = hasher_finish(&hasher);
    for (size_t i = turns->count; i-- > 1;)
        if (!turns->items[i].memory && turns->items[i].echo.call_count == 0)
            recognize(retelling->recall, &turns->items[i], NULL);
}

static int refuse_call(struct error *err, const char *fault, const char *id)
{
    const struct span shown = span_head(span_of(id), ID_SHOWN);
    return error_set(err, EINVAL, "%s '%.*s'", fault, (int)shown.length, shown.data);
}

/* Gives each of the turn's calls its result, as the APIs demand. */
static int match_results(const struct retelling *retelling, const struct turn *turn, const struct said **results,
                         struct error *err)
{
    const struct said *items = retelling->history->items;
    scoped(json) json_t *places = must_have(json_object());
    for (size_t i = 0; i < turn->echo.call_count; i++)
        json_object_set_new(places, turn->echo.calls[i].id, json_integer((json_int_t)i));
    for (const struct said *said = items + turn->first; said < items + turn->end; said++) {
        if (said->role != SAID_TOOL)
            continue;
        long long place = json_get_integer(places, said->call_id, -1);
        if (place < 0 || results[place]) {
            (void)refuse_call(err, "no call of the reply before it awaits a result with the id", said->call_id);
            return blame(retelling, said, err);
        }
        results[place] = said;
    }
    for (size_t i = 0; i < turn->echo.call_count; i++) {
        if (!results[i]) {
            (void)refuse_call(err, "no result follows for the call", turn->echo.calls[i].id);
            return blame(retelling, &items[turn->first], err);
        }
    }
    return 0;
}

static void write_reply(const struct recall *recall, struct turn *turn, json_t *used_ids, json_t *messages)
{
    const struct protocol *protocol = recall->target->protocol;
    struct reply *echo = &turn->echo;
    for (size_t i = 0; !turn->memory && i < echo->call_count; i++)
        *echo->calls[i].id = '\0'; /* the API may refuse a client's own, so it gets one of picket's */
    reply_check_calls(echo, used_ids, protocol->id_characters);
    if (echo->text.length + echo->call_count == 0)
        buffer_puts(&echo->text, EMPTY_REPLY_TEXT);
    if (turn->memory)
        recall_replay(recall, turn->memory, messages, echo);
    else
        protocol->add_given(messages, echo);
}

/* Results come first, and in the order of their calls. */
static void write_answers(const struct retelling *retelling, const struct turn *turn, const struct said *const *results,
                          json_t *messages)
{
    const struct target *target = retelling->recall->target;
    scoped(json) json_t *left_over = must_have(json_array());
    for (size_t i = 0; i < turn->echo.call_count; i++) {
        const struct call_name call = { turn->echo.calls[i].id, call_replayed_name(&turn->echo.calls[i]) };
        content_add_result(target, results[i], &call, messages, left_over);
    }
    content_add_parts(target, left_over, messages);
    for (size_t i = turn->first; i < turn->end; i++) {
        const struct said *said = &retelling->history->items[i];
        if (said->role == SAID_SYSTEM || said->role == SAID_USER)
            content_add_words(target, said, messages);
    }
}

int turns_write(const struct retelling *retelling, json_t *messages, struct digest *context, struct error *err)
{
    const struct target *target = retelling->recall->target;
    const struct said *last = &retelling->history->items[retelling->history->count - 1];
    if (last->role == SAID_ASSISTANT && (retelling->dialect->continues_last_reply || target->user_opens_and_ends)) {
        error_describe(err, EINVAL, "a history that ends with the assistant cannot be translated for this model's API");
        return blame(retelling, last, err);
    }
    scoped(turns) struct turns turns = { 0 };
    scoped(json) json_t *used_ids = must_have(json_object());
    recall_begin_request(retelling->recall);
    gather_turns(retelling, &turns, context);
    if (turns.items[0].end == retelling->first && (target->user_opens_and_ends || turns.count == 1))
        target->protocol->add_user(messages, json_string(NO_MESSAGE));
    for (struct turn *turn = turns.items; turn < turns.items + turns.count; turn++) {
        scoped(heap) const struct said **results = must_calloc(turn->echo.call_count + 1, sizeof *results);
        if (match_results(retelling, turn, results, err) < 0)
            return error_status(err);
        if (turn > turns.items)
            write_reply(retelling->recall, turn, used_ids, messages);
        write_answers(retelling, turn, results, messages);
    }
    return 0;
}
