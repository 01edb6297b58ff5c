#include "sandboxes/backends/native/boxes.h"

#include "base/files.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STOP_PATIENCE_MS = 30000 };

void boxes_open(struct boxes *boxes, struct cgroups *run)
{
    *boxes = (struct boxes){ .run = run, .lock = PTHREAD_MUTEX_INITIALIZER };
    TAILQ_INIT(&boxes->spare);
}

static void forget(struct box *box)
{
    fd_drop(&box->warden);
    free(box);
}

void boxes_close(struct boxes *boxes)
{
    for (struct box *box = TAILQ_FIRST(&boxes->spare), *next; box; box = next) {
        next = TAILQ_NEXT(box, queue);
        forget(box);
    }
    pthread_mutex_destroy(&boxes->lock);
}

/* By then every process of the sandbox has ended, and its files are freed. */
static bool await_warden(const struct box *box, int timeout_ms)
{
    return box->warden < 0 ||
           TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = box->warden, .events = POLLIN }, 1, timeout_ms)) > 0;
}

static void discard(struct box *box)
{
    if (!sandbox_cgroups_remove(&box->cgroups) && await_warden(box, STOP_PATIENCE_MS))
        sandbox_cgroups_remove(&box->cgroups);
    forget(box);
}

static void keep(struct box *box)
{
    struct boxes *boxes = box->boxes;
    pthread_mutex_lock(&boxes->lock);
    TAILQ_INSERT_TAIL(&boxes->spare, box, queue);
    pthread_mutex_unlock(&boxes->lock);
}

static bool fits(const struct box *box, const struct sandbox_plan *plan)
{
    return box->memory == plan->memory && box->processes == plan->processes && box->cpus == plan->cpus;
}

/* The oldest that fits. Failing that, the oldest of all makes way, so that spares do not pile up. */
static struct box *pick(struct boxes *boxes, const struct sandbox_plan *plan)
{
    pthread_mutex_lock(&boxes->lock);
    struct box *box = TAILQ_FIRST(&boxes->spare);
    while (box && !fits(box, plan))
        box = TAILQ_NEXT(box, queue);
    box = box ? box : TAILQ_FIRST(&boxes->spare);
    if (box)
        TAILQ_REMOVE(&boxes->spare, box, queue);
    pthread_mutex_unlock(&boxes->lock);
    return box;
}

static struct box *take_spare(struct boxes *boxes, const struct sandbox_plan *plan)
{
    struct box *box = pick(boxes, plan);
    if (!box)
        return NULL;
    if (fits(box, plan) && !await_warden(box, 0)) {
        keep(box);
        return NULL;
    }
    if (!fits(box, plan) || !sandbox_cgroups_are_as_new(&box->cgroups, plan)) {
        discard(box);
        return NULL;
    }
    fd_drop(&box->warden);
    return box;
}

int box_take(struct boxes *boxes, const struct sandbox_plan *plan, struct box **out, struct descriptors *entrances,
             struct error *err)
{
    struct box *spare = take_spare(boxes, plan), *box = spare ? spare : must_calloc(1, sizeof *box);
    if (!spare)
        *box = (struct box){ boxes, .memory = plan->memory, .processes = plan->processes, .cpus = plan->cpus,
                             .warden = -1 };
    if ((spare ? sandbox_cgroups_open(&box->cgroups, entrances, err)
               : sandbox_cgroups_create(boxes->run, plan, &box->cgroups, entrances, err)) < 0) {
        discard(box);
        return error_status(err);
    }
    *out = box;
    return 0;
}

/* The warden's own exit can take tens of milliseconds in the kernel. It is not waited for once the cell is empty. */
void box_give_back(struct box *box)
{
    if (box->warden >= 0)
        syscall(SYS_pidfd_send_signal, box->warden, SIGKILL, NULL, 0);
    const bool is_counted = cgroups_home_of(box->boxes->run, CONTROLLER_PIDS);
    if (is_counted && (sandbox_cgroups_are_empty(&box->cgroups) || await_warden(box, STOP_PATIENCE_MS)))
        keep(box);
    else
        discard(box);
}
