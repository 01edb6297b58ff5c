/* Folds a stream of Chat Completions. The choice and its message are members of the body until the end. */
#include "harness/models/failure.h"
#include "harness/models/fold.h"
#include "harness/models/protocol.h"

static bool has_text(const json_t *object, const char *key)
{
    return json_get_span(object, key).length > 0;
}

/* Adds a piece's members to what it is a piece of. Strings are joined, except for the labels that servers repeat. */
static void extend(struct fold *fold, json_t *whole, const char *key, json_t *value)
{
    static const char *const texts[] = { "content",  "refusal",   "reasoning", "reasoning_content", "text",
                                         "thinking", "signature", "summary",   "arguments" };
    if (json_is_string(value) && text_index(key, texts, COUNT_OF(texts)) >= 0)
        fold_append(fold, whole, key, value);
    else if (!json_is_string(value) || json_string_length(value) > 0 || !json_object_get(whole, key))
        fold_merge(fold, whole, key, value);
}

/* OpenRouter's reasoning_details and LiteLLM's thinking_blocks. Encrypted ones come whole, and a signature ends one. */
static void add_thought(struct fold *fold, json_t *message, const char *list, json_t *piece)
{
    const char *type = json_get_string(piece, "type");
    scoped(heap) char *slot = must_format("%s %lld %s", list, json_get_integer(piece, "index", -1), type ? type : "");
    json_t *thought = fold_recall(fold, slot);
    bool is_signed = fold_text(fold, thought, "signature").length > 0;
    if (!thought || has_text(piece, "data") || (is_signed && (has_text(piece, "text") || has_text(piece, "thinking"))))
        fold_remember(fold, slot, thought = fold_push(fold, message, list, NULL));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(piece, key, value)
        extend(fold, thought, key, value);
}

/* Where nothing else tells two calls apart, a name and a new object after whole arguments do. */
static bool starts_afresh(const struct fold *fold, const json_t *call, const json_t *piece)
{
    const json_t *next = json_object_get(piece, "function"), *known = json_object_get(call, "function");
    if (!has_text(next, "name") || fold_text(fold, known, "name").length == 0)
        return false;
    if (json_is_object(json_object_get(known, "arguments")))
        return true;
    struct span arguments = span_trim(fold_text(fold, known, "arguments"));
    if (!span_equal(span_tail(arguments, 1), span_of("}")) ||
        !span_equal(span_head(json_get_span(next, "arguments"), 1), span_of("{")))
        return false;
    scoped(json) json_t *parsed = NULL;
    struct error ignored;
    return json_parse(arguments, &parsed, &ignored) == 0;
}

/* Some servers leave out `index`, or always say 0. So a new id opens a call, and a piece with neither continues one. */
static json_t *find_call(struct fold *fold, json_t *message, const json_t *piece)
{
    long long index = json_get_integer(piece, "index", -1);
    const char *id = has_text(piece, "id") ? json_get_string(piece, "id") : NULL;
    scoped(heap) char *by_index = must_format("call %lld", index);
    scoped(heap) char *by_id = must_format("call %lld %s", index, id ? id : "");
    json_t *call = fold_recall(fold, index >= 0 ? by_index : "latest call");
    bool is_named = has_text(json_object_get(piece, "function"), "name");
    if (id && !text_equal(json_get_string(call, "id"), id) && (is_named || has_text(call, "id")))
        call = fold_recall(fold, by_id);
    if (!call || starts_afresh(fold, call, piece))
        call = fold_push(fold, message, "tool_calls", NULL);
    fold_remember(fold, "latest call", call);
    fold_remember(fold, by_index, call);
    fold_remember(fold, by_id, call);
    return call;
}

static void add_custom(struct fold *fold, json_t *custom, const json_t *piece)
{
    if (has_text(piece, "name"))
        fold_set(fold, custom, "name", json_object_get(piece, "name"));
    fold_append(fold, custom, "input", json_object_get(piece, "input"));
}

static void add_call(struct fold *fold, json_t *message, json_t *piece)
{
    json_t *call = find_call(fold, message, piece);
    json_t *function = fold_object(fold, call, "function");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(piece, key, value)
        if (text_equal(key, "custom") && json_is_object(value))
            add_custom(fold, fold_object(fold, call, key), value);
        else if (!text_equal(key, "function") && !text_equal(key, "index"))
            extend(fold, call, key, value);
    json_object_foreach(json_object_get(piece, "function"), key, value)
        if (!text_equal(key, "name"))
            extend(fold, function, key, value);
    const json_t *stated = json_object_get(piece, "function"); /* some servers repeat the name, and some split it */
    if (!span_equal(fold_text(fold, function, "name"), json_get_span(stated, "name")))
        fold_append(fold, function, "name", json_object_get(stated, "name"));
}

static void add_item(struct fold *fold, json_t *message, const char *list, json_t *item)
{
    if (text_equal(list, "tool_calls"))
        add_call(fold, message, item);
    else if (text_equal(list, "reasoning_details") || text_equal(list, "thinking_blocks"))
        add_thought(fold, message, list, item);
    else if (text_equal(list, "content") && protocol_is_type(item, "text"))
        fold_append(fold, message, "content", json_object_get(item, "text"));
    else if (text_equal(list, "content"))
        fold_push(fold, fold->body, "parts", item);
    else if (text_equal(list, "annotations"))
        fold_push(fold, message, list, item);
}

static void add_logprobs(struct fold *fold, json_t *choice, json_t *logprobs)
{
    const char *key = NULL;
    json_t *tokens = NULL;
    json_object_foreach(logprobs, key, tokens)
        for (size_t i = 0; i < json_array_size(tokens); i++)
            fold_push(fold, fold_object(fold, choice, "logprobs"), key, json_array_get(tokens, i));
}

static void add_choice(struct fold *fold, json_t *piece)
{
    json_t *choice = fold_object(fold, fold->body, "choice");
    json_t *message = fold_object(fold, choice, "message");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(piece, "delta"), key, value) {
        size_t index = 0;
        json_t *item = NULL;
        json_array_foreach(value, index, item)
            add_item(fold, message, key, item);
        if (!json_is_array(value))
            extend(fold, message, key, value);
    }
    add_logprobs(fold, choice, json_object_get(piece, "logprobs"));
    static const char *const reasons[] = { "finish_reason", "native_finish_reason" };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) /* a plain "stop" in a closing chunk must not hide the real one */
        if (has_text(piece, reasons[i]) &&
            !(has_text(choice, reasons[i]) && text_equal(json_get_string(piece, reasons[i]), "stop")))
            fold_set(fold, choice, reasons[i], json_object_get(piece, reasons[i]));
}

static bool has_reason(const struct fold *fold)
{
    return has_text(json_object_get(fold->body, "choice"), "finish_reason");
}

static void add(struct fold *fold, json_t *event)
{
    size_t index = 0;
    json_t *piece = NULL;
    json_array_foreach(json_object_get(event, "choices"), index, piece)
        if (json_get_integer(piece, "index", 0) == 0)
            add_choice(fold, piece);
    static const char *const labels[] = { "id", "model", "service_tier", "system_fingerprint" };
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (has_text(event, labels[i]))
            fold_set(fold, fold->body, labels[i], json_object_get(event, labels[i]));
    if (json_get_integer(event, "created", 0) > 0)
        fold_set(fold, fold->body, "created", json_object_get(event, "created"));
    /* Usage marks the end only if nothing comes with it, or the end has come: some servers count in every chunk. */
    json_t *usage = json_object_get(event, "usage");
    bool has_usage = json_object_size(usage) > 0, has_choice = index > 0;
    if (has_usage)
        fold_set(fold, fold->body, "usage", usage);
    if (has_usage || has_choice)
        fold->is_usage_final = has_usage && (!has_choice || has_reason(fold) || failure_find(event));
}

/* Parts that are not text, such as Mistral's thinking, come ahead of it. */
static void settle_parts(struct fold *fold, json_t *message)
{
    json_t *parts = json_object_get(fold->body, "parts");
    if (!parts)
        return;
    if (has_text(message, "content"))
        json_array_append_new(parts, json_pack("{ss sO}", "type", "text", "text", json_object_get(message, "content")));
    json_object_set(message, "content", parts);
    json_object_del(fold->body, "parts");
}

/* Of the three signs of an end, servers leave out any one. A gateway whose upstream broke off sends [DONE] alone. */
static bool finish(struct fold *fold)
{
    bool is_complete = has_reason(fold) + fold->is_usage_final + fold->is_over >= 2;
    fold->is_usage_final |= is_complete;
    json_t *choice = json_object_get(fold->body, "choice");
    settle_parts(fold, json_object_get(choice, "message"));
    json_object_set_new(fold->body, "choices", json_pack("[O*]", choice));
    json_object_del(fold->body, "choice");
    return is_complete;
}

const struct folder openai_chat_folder = { .add = add, .finish = finish };
