/* Folds a stream of Anthropic's Messages API. */
#include "harness/models/fold.h"
#include "harness/models/protocol.h"

static char *block_slot(const json_t *event)
{
    return must_format("block %lld", json_get_integer(event, "index", -1));
}

static void start_message(struct fold *fold, json_t *event)
{
    fold->is_damaged |= json_object_size(fold->body) > 0; /* a gateway has joined two attempts */
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(event, "message"), key, value)
        fold_set(fold, fold->body, key, value);
}

static void start_block(struct fold *fold, json_t *event)
{
    scoped(heap) char *slot = block_slot(event);
    json_t *block = json_object_get(event, "content_block");
    if (json_is_object(block))
        fold_remember(fold, slot, fold_push(fold, fold->body, "content", block));
}

/* A delta's text has the name of the member that it extends. */
static void extend_block(struct fold *fold, json_t *event)
{
    scoped(heap) char *slot = block_slot(event);
    json_t *block = fold_recall(fold, slot);
    fold->is_damaged |= !block;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(event, "delta"), key, value)
        if (block && text_equal(key, "citation"))
            fold_push(fold, block, "citations", value);
        else if (block && !text_equal(key, "type"))
            fold_append(fold, block, key, value);
}

static void end_message(struct fold *fold, json_t *event)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(event, "delta"), key, value)
        fold_set(fold, fold->body, key, value);
    json_t *usage = json_object_get(event, "usage");
    fold_merge(fold, fold->body, "usage", usage); /* the counts are cumulative */
    fold->is_usage_final |= protocol_token_count(usage, "output_tokens") >= 0;
}

static void add(struct fold *fold, json_t *event)
{
    if (protocol_is_type(event, "message_start"))
        start_message(fold, event);
    else if (protocol_is_type(event, "content_block_start"))
        start_block(fold, event);
    else if (protocol_is_type(event, "content_block_delta"))
        extend_block(fold, event);
    else if (protocol_is_type(event, "message_delta"))
        end_message(fold, event);
    else if (protocol_is_type(event, "message_stop"))
        fold->is_over = true;
}

/* Input that is no object stays the text that the model wrote, so that the call gets its fault. */
static void settle_input(json_t *block)
{
    struct span written = json_get_span(block, "partial_json");
    scoped(json) json_t *input = NULL;
    struct error ignored;
    if (span_trim(written).length > 0) {
        bool is_object = json_parse(written, &input, &ignored) == 0 && json_is_object(input);
        json_object_set(block, "input", is_object ? input : json_object_get(block, "partial_json"));
    }
    json_object_del(block, "partial_json");
}

static bool finish(struct fold *fold)
{
    size_t index = 0;
    json_t *block = NULL;
    json_array_foreach(json_object_get(fold->body, "content"), index, block)
        settle_input(block);
    if (!fold->is_usage_final)
        json_object_del(json_object_get(fold->body, "usage"), "output_tokens");
    return fold->is_over && json_get_string(fold->body, "stop_reason");
}

const struct folder anthropic_folder = { .add = add, .finish = finish };
