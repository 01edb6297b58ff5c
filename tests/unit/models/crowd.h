/* For tests of an endpoint: a model with options, what its meter and operator are told, and many trials at once. */
#pragma once

#include "base/clock.h"
#include "tests/unit/models/fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { HOUR_MS = 3600 * 1000, MOST_REPORTS = 64, MOST_NOTICES = 8, MOST_ASKERS = 2000, SMALL_STACK = 512 << 10 };

static struct {
    size_t begun, ended;
    struct request_report reports[MOST_REPORTS];
    size_t allowed; /* requests; 0 for any number */
} metered;

static struct {
    atomic_size_t count;
    char texts[MOST_NOTICES][sizeof err.text];
} notices;

static inline int begin_request(void *context, struct error *refusal)
{
    (void)context;
    if (metered.allowed && metered.begun == metered.allowed)
        return error_set(refusal, EDQUOT, "the budget is spent");
    metered.begun++;
    return 0;
}

static inline void end_request(void *context, const struct request_report *report)
{
    (void)context;
    struct request_report *kept = &metered.reports[metered.ended++ % MOST_REPORTS];
    *kept = *report;
    kept->fault = report->fault ? test_format("%s", report->fault) : NULL;
}

static inline void take_notice(const char *text)
{
    snprintf(notices.texts[notices.count++ % MOST_NOTICES], sizeof notices.texts[0], "%s", text);
}

/* Opens `id` in place of the fixture's model, at the mock unless the options say where. */
static inline void open_as(const char *id, struct model_options options)
{
    static struct conversation_spec metered_spec;
    conversation_free(MOVE(conversation));
    model_free(MOVE(model));
    memset(&metered, 0, sizeof metered);
    notices.count = 0;
    options.base_url = options.base_url ? options.base_url : mock_url(mock);
    options.notify = take_notice;
    assert_ok(model_open(id, &options, &model, &err));
    metered_spec = spec;
    metered_spec.meter = (struct meter){ begin_request, end_request, NULL };
    conversation = conversation_start(model, &metered_spec);
    conversation_add_user(conversation, span_of("Count the errors."));
}

#define OPEN_AS(id, ...) open_as(id, (struct model_options){ __VA_ARGS__ })
#define OPEN(...) OPEN_AS(test_format("%s/tiny", provider), __VA_ARGS__)
#define SERVE(...) (finish(NULL), mock = MOCK_START(__VA_ARGS__))

static struct asker {
    pthread_t thread;
    int turns, status;
    int64_t delayed_ms, ended_at;
    struct error err;
} askers[MOST_ASKERS];
static size_t asker_count;

static inline void *keep_asking(void *argument)
{
    struct asker *asker = argument;
    scoped(conversation) struct conversation *own = conversation_start(model, &spec);
    scoped(heap) char *prompt = must_format("Task %td.", asker - askers);
    conversation_add_user(own, span_of(prompt));
    for (int turn = 0; turn < asker->turns && asker->status == 0; turn++) {
        scoped(reply) struct reply got = { 0 };
        asker->status = conversation_next(own, 0, &got, &asker->err);
        asker->delayed_ms += got.delayed_ms;
    }
    asker->ended_at = clock_ms();
    return NULL;
}

/* Adds trials of the fixture's model, each with a prompt of its own. */
static inline void crowd_start(size_t count, int turns)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    for (size_t i = 0; i < count; i++) {
        struct asker *asker = &askers[asker_count++];
        *asker = (struct asker){ .turns = turns };
        assert_int_equal(pthread_create(&asker->thread, &attributes, keep_asking, asker), 0);
    }
    pthread_attr_destroy(&attributes);
}

/* Returns how many of them ended with this status. */
static inline size_t crowd_join(int status)
{
    size_t count = 0;
    for (size_t i = 0; i < asker_count; i++) {
        pthread_join(askers[i].thread, NULL);
        count += askers[i].status == status;
    }
    asker_count = 0;
    return count;
}

#define WAIT_UNTIL(condition)                                                 \
    for (int64_t last_ = clock_ms() + 60000; !(condition); clock_sleep_ms(1)) \
        if (clock_ms() > last_)                                               \
    FAIL("it never came true that %s", #condition)
