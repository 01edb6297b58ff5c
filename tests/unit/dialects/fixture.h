/* What the tests of the dialects share. JSON in them has single quotes for double ones. */
#pragma once

#include "harness/gateway/dialects/dialect.h"
#include "tests/unit/models/reading.h"

static const struct dialect *const dialects[] = { &chat_dialect, &responses_dialect, &anthropic_dialect };
static struct error err;
static json_t *kept;

/* Takes over a value, which lasts until the test ends. */
static inline json_t *keep(json_t *value)
{
    assert_non_null(value);
    json_array_append_new(kept = kept ? kept : json_array(), value);
    return value;
}

static inline int forget(void **state)
{
    json_decref(MOVE(kept));
    return forget_reading(state);
}

#define CASE(test) cmocka_unit_test_teardown(test, forget)

static inline json_t *parsed(const char *text)
{
    json_t *value = NULL;
    assert_ok(json_parse(span_of(quoted(text)), &value, &err));
    return keep(value);
}

static inline const char *written(const json_t *value)
{
    scoped(heap) char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    return json_string_value(keep(json_string(text ? text : "absent")));
}

/* The value at keys and indices that are joined by dots; or NULL. */
static inline json_t *at(const json_t *value, const char *path)
{
    size_t length = strcspn(path, ".");
    json_t *member =
        json_is_array(value) ? json_array_get(value, strtoul(path, NULL, 10)) : json_object_getn(value, path, length);
    return path[length] ? at(member, path + length + 1) : member;
}

#define assert_json(value, text) assert_string_equal(written(value), written(parsed(text)))

/* Reads a body as its protocol does, into `reading`. */
static inline void read_body(const struct protocol *protocol, const json_t *body)
{
    assert_int_equal(read_pieces(protocol, 200, span_of(written(body)), SIZE_MAX, 0), READ_A_REPLY);
}

static inline const char *streamed(const struct dialect *dialect, const json_t *request, const json_t *body)
{
    scoped(buffer) struct buffer stream = { 0 };
    dialect_write_stream(&stream, dialect, request, body);
    return json_string_value(keep(json_string(buffer_text(&stream))));
}
