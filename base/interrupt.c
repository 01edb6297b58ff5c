#include "base/interrupt.h"

#include "base/clock.h"
#include "base/memory.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

static atomic_bool requested;
static int wakeup = -1;

static void on_signal(int number)
{
    (void)number;
    int saved = errno;
    const uint64_t one = 1;
    if (atomic_exchange(&requested, true) || write(wakeup, &one, sizeof one) < 0)
        _exit(130);
    errno = saved;
}

int interrupt_install(struct error *err)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    wakeup = eventfd(0, EFD_CLOEXEC);
    if (wakeup < 0)
        return error_errno(err, "prepare for interruptions");
    const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        if (signals[i] != SIGHUP || before.sa_handler != SIG_IGN) /* honour nohup */
            sigaction(signals[i], &action, NULL);
    }
    return 0;
}

void interrupt_request(void)
{
    requested = true;
    eventfd_write(wakeup, 1);
}

bool interrupt_requested(void)
{
    return requested;
}

int interrupt_fd(void)
{
    return wakeup;
}

bool interrupt_sleep_ms(int64_t duration)
{
    int64_t deadline = clock_ms() + duration;
    while (!requested && clock_ms() < deadline)
        poll(&(struct pollfd){ .fd = wakeup, .events = POLLIN }, 1, clock_timeout_until(deadline));
    return !requested;
}

static void do_nothing(int number)
{
    (void)number;
}

void signal_disarm(int number)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART }, NULL);
}
