#include "harness/models/gate.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "harness/models/throttle.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

enum {
    USUAL_PATIENCE_MS = 30 * 60 * 1000,
    /* A request that is turned away this often while others are served is too large, and must not slow them. */
    MOST_PASSED_OVER = 5,
    THROTTLED_REPLIES_WORTH_TELLING = 50,
};

struct waiter {
    struct waiter *next;
    pthread_cond_t is_first;
};

struct gate {
    char *name, *place;
    void (*notify)(const char *text);
    int stopped_fd;
    int changed_fd; /* only the first in line watches it, and wakes the next as it goes; so no crowd is ever woken */

    pthread_mutex_t lock; /* for the rest */
    struct waiter *first, *last;
    struct throttle throttle;
    int64_t throttled_replies; /* those that came while the throttle kept others waiting */
    struct health health;
    struct error fatal; /* its code is 0 until no request can succeed */
};

int gate_open(const char *name, const char *place, const struct model_options *options, struct gate **out,
              struct error *err)
{
    struct gate *gate = must_calloc(1, sizeof *gate);
    *gate = (struct gate){
        .name = must_strdup(name),
        .place = must_strdup(place),
        .notify = options->notify,
        .stopped_fd = eventfd(0, EFD_CLOEXEC),
        .changed_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .health.patience_ms = options->patience_ms > 0 ? options->patience_ms : USUAL_PATIENCE_MS,
    };
    if (gate->stopped_fd < 0 || gate->changed_fd < 0) {
        error_describe_errno(err, "prepare to wait for the API");
        gate_free(gate);
        return error_status(err);
    }
    gate->throttle = throttle_start(options->concurrency, health_longest_probe_ms(&gate->health));
    *out = gate;
    return 0;
}

void gate_free(struct gate *gate)
{
    if (!gate)
        return;
    fd_drop(&gate->stopped_fd);
    fd_drop(&gate->changed_fd);
    pthread_mutex_destroy(&gate->lock);
    free(gate->name);
    free(gate->place);
    free(gate);
}

int gate_stop_fd(const struct gate *gate)
{
    return gate->stopped_fd;
}

/* Returns false on a signal or at the deadline. `other_fd` may be -1. */
static bool watch(const struct gate *gate, int other_fd, int64_t deadline)
{
    struct pollfd fds[] = { { interrupt_fd(), POLLIN, 0 }, { gate->stopped_fd, POLLIN, 0 }, { other_fd, POLLIN, 0 } };
    return poll(fds, COUNT_OF(fds), clock_timeout_until(deadline)) > 0;
}

static int check_open(const struct gate *gate, struct error *err)
{
    if (interrupt_requested())
        return error_set(err, ECANCELED, "interrupted");
    if (gate->fatal.code == 0)
        return 0;
    *err = gate->fatal;
    return -EACCES;
}

static int wait_as_first(struct gate *gate, struct error *err)
{
    while (check_open(gate, err) == 0) {
        int64_t opens_at = most(throttle_opens_at(&gate->throttle), health_opens_at(&gate->health));
        if (clock_ms() >= opens_at)
            return 0;
        pthread_mutex_unlock(&gate->lock);
        watch(gate, gate->changed_fd, opens_at);
        eventfd_read(gate->changed_fd, &(eventfd_t){ 0 });
        pthread_mutex_lock(&gate->lock);
    }
    return error_status(err);
}

static int wait_in_line(struct gate *gate, struct error *err)
{
    struct waiter waiter = { .is_first = PTHREAD_COND_INITIALIZER };
    *(gate->first ? &gate->last->next : &gate->first) = &waiter;
    gate->last = &waiter;
    while (gate->first != &waiter)
        pthread_cond_wait(&waiter.is_first, &gate->lock);
    int status = wait_as_first(gate, err);
    gate->first = waiter.next;
    if (gate->first)
        pthread_cond_signal(&gate->first->is_first);
    else
        gate->last = NULL;
    pthread_cond_destroy(&waiter.is_first);
    return status; // NOLINT(clang-analyzer-core.StackAddressEscape): whoever is behind it has become the last
}

int gate_enter(struct gate *gate, struct pass *pass, struct error *err)
{
    while (clock_ms() < pass->not_before && !watch(gate, -1, pass->not_before))
        continue;
    pthread_mutex_lock(&gate->lock);
    int status = wait_in_line(gate, err);
    if (status == 0) {
        gate->throttle.in_flight++;
        pass->event = gate->throttle.event;
        pass->has_replied = gate->health.replies > 0;
        pass->is_failing = gate->health.streak.faults > 0;
        health_see_departure(&gate->health, &pass->trouble, clock_ms());
    }
    pthread_mutex_unlock(&gate->lock);
    return status;
}

static void tell_first(const struct gate *gate)
{
    if (gate->first)
        eventfd_write(gate->changed_fd, 1);
}

/* Under the lock, so that an outage's end is never told before its start. It frees the text. */
static void tell_operator(const struct gate *gate, char *text)
{
    if (gate->notify && gate->fatal.code == 0)
        gate->notify(text);
    free(text);
}

static void tell_of_throttle(struct gate *gate)
{
    const struct throttle *throttle = &gate->throttle;
    const bool holds_back = gate->first && throttle->limit < throttle->most;
    if (!holds_back || ++gate->throttled_replies != THROTTLED_REPLIES_WORTH_TELLING)
        return;
    tell_operator(gate, must_format("%s has turned requests away, so fewer are sent at a time, and the rest wait in "
                                    "line; its limits now set the pace, and not --jobs",
                                    gate->name));
}

static void see_reply(struct gate *gate, int64_t now)
{
    const struct streak *streak = &gate->health.streak;
    if (streak->was_told)
        tell_operator(gate, must_format("%s replies again, after %s", gate->name,
                                        units_duration((double)(now - streak->began_at) / 1e3).text));
    tell_of_throttle(gate);
    health_see_reply(&gate->health);
    throttle_see_reply(&gate->throttle, now);
}

/* Up to a quarter is added at random, so that trials that were turned away together do not return together. */
static int64_t with_jitter(int64_t wait)
{
    char digits[3];
    random_hex(digits, 2);
    return wait + wait * strtol(digits, NULL, 16) / 0xFF / 4;
}

static int see_setback(struct gate *gate, struct pass *pass, const struct setback *setback, int64_t now,
                       struct error *err)
{
    struct health *health = &gate->health;
    int64_t others = gate->throttle.in_flight;
    int status = health_judge(health, &pass->trouble, setback, others, now, err);
    if (setback->is_congestion && setback->wait_ms <= health->patience_ms &&
        pass->trouble.passed_over <= MOST_PASSED_OVER)
        throttle_see_congestion(&gate->throttle, pass->event, setback->wait_ms, now);
    if (status < 0)
        return status;
    if (!health->streak.was_told && health_is_worth_telling(health, others, now)) {
        health->streak.was_told = true;
        tell_operator(gate, must_format("%s is not replying (%s); its trials will wait for up to %s", gate->name,
                                        err->text, units_duration((double)health->patience_ms / 1e3).text));
    }
    pass->not_before = now + with_jitter(health_wait_ms(health, &pass->trouble, setback));
    return 1;
}

int gate_leave(struct gate *gate, struct pass *pass, int status, const struct setback *setback, struct error *err)
{
    pthread_mutex_lock(&gate->lock);
    gate->throttle.in_flight--;
    gate->health.has_answered |= setback->status != 0;
    if (status == 0)
        see_reply(gate, clock_ms());
    else if (status == -EAGAIN && setback->kind != SETBACK_NONE)
        status = see_setback(gate, pass, setback, clock_ms(), err);
    else if (status == -EIO && setback->status != 0)
        status = health_judge_refusal(&gate->health, gate->throttle.in_flight, clock_ms(), err);
    else if (status == -EDQUOT)
        gate->health.streak.next_probe_at = 0; /* nothing was sent, and the rest of the line need not wait to hear so */

    if (status < 0 && status != -ECANCELED && status != -EDQUOT && status != -EBADMSG)
        error_prefix(err, "%s", gate->place);
    if (status == -EACCES && gate->fatal.code == 0) {
        gate->fatal = *err;
        eventfd_write(gate->stopped_fd, 1);
    }
    if (status < 0 && check_open(gate, err) < 0)
        status = error_status(err);
    tell_first(gate);
    pthread_mutex_unlock(&gate->lock);
    return status;
}

void gate_end(struct gate *gate, const struct pass *pass)
{
    pthread_mutex_lock(&gate->lock);
    health_see_end(&gate->health, &pass->trouble);
    tell_first(gate);
    pthread_mutex_unlock(&gate->lock);
}
