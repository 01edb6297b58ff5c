#include "harness/run/jobs.h"

#include "base/open_files.h"
#include "base/units.h"
#include "harness/suite/service.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    WAITING_FOR_EACH_PROCESSOR = 4,
    MOST_WAITING = 32, /* beyond that, how fast to spend is for the operator to say */
    /* The default limit is a generous bound, which few sandboxes come near. */
    USUAL_MEMORY = 1 << 30,
    USUAL_GRADING_MS = 10 * 60 * 1000,
    WHOLE_PROCESSOR = 1000,
    SPARE_FILES = 64,
    FILES_OF_SANDBOX = 5,
    FILES_OF_CONNECTION = 3, /* libcurl keeps a pair of sockets beside each */
    FILES_OF_READER = 2,     /* the store and its log */
};

static PRINTF_LIKE(2) struct jobs jobs_of(int64_t count, const char *format, ...)
{
    struct jobs jobs = { .count = (size_t)MAX(count, 1) };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(jobs.why, sizeof jobs.why, format, arguments);
    va_end(arguments);
    return jobs;
}

static struct jobs fewer(struct jobs first, struct jobs second)
{
    return second.count < first.count ? second : first;
}

/* Could a busy machine change its score? Services, stages and goals are probed against the clock. */
static bool is_timed(const struct planned_task *planned)
{
    const struct limits *limits = &planned->limits;
    const struct task *task = planned->task;
    return limits->command_time.stated || limits->working_time.stated || limits->wall_time.stated ||
           task->service_count > 0 || task->stage.run || task->vm_run || task->scorer.goal_count > 0 ||
           (scorer_runs_shell(&task->scorer) && task->scorer.timeout_ms < USUAL_GRADING_MS);
}

/* A server of the operator's own may have few slots, and may share this machine. */
static bool is_all_hosted(const struct plan *plan)
{
    for (size_t i = 0; i < plan->model_count; i++)
        if (!model_is_hosted(plan->models[i]))
            return false;
    for (size_t i = 0; i < plan->guard_count; i++)
        for (size_t j = 0; plan->guards[i] && guard_model(plan->guards[i], j); j++)
            if (!model_is_hosted(guard_model(plan->guards[i], j)))
                return false;
    return plan->model_count > 0 && (!plan->monitor || model_is_hosted(monitor_model(plan->monitor)));
}

static struct jobs by_processors(const struct plan *plan, int64_t processors)
{
    if (!is_all_hosted(plan))
        return jobs_of(processors, "one for each processor");
    if (text_equal(plan->backend, "microvm") || text_equal(plan->backend, "vm"))
        return jobs_of(processors, "one for each processor, since each sandbox is a VM");
    if (plan->budget)
        return jobs_of(processors, "one for each processor, since more could spend the budget on unfinished trials");
    for (size_t i = 0; i < plan->task_count; i++)
        if (is_timed(&plan->tasks[i]))
            return jobs_of(processors, "one for each processor, since %s runs against the clock",
                           plan->tasks[i].task->label);
    return fewer(jobs_of(processors * WAITING_FOR_EACH_PROCESSOR,
                         "%d for each processor, since trials mostly wait on an API", WAITING_FOR_EACH_PROCESSOR),
                 jobs_of(MAX(processors, MOST_WAITING), "the most that call a paid API at once without --jobs"));
}

/* Of one trial's sandboxes together. */
struct demand {
    int64_t memory, cpus;
};

static void add_demand(struct demand *demand, const struct limits *limits)
{
    demand->memory += limits->memory.stated ? limits->memory.value : USUAL_MEMORY;
    demand->cpus += limits->cpus.value;
}

static struct jobs by_limits(const struct planned_task *planned, struct machine machine)
{
    const struct task *task = planned->task;
    struct demand demand = { 0 };
    add_demand(&demand, &planned->limits);
    for (size_t i = 0; planned->services && i < task->service_count; i++)
        add_demand(&demand, &planned->services[i].limits);
    const struct jobs by_memory =
        jobs_of(machine.memory / MAX(demand.memory, 1), "%s of memory for each, as %s may need, out of %s",
                units_size(demand.memory).text, task->label, units_size(machine.memory).text);
    if (demand.cpus == 0)
        return by_memory;
    return fewer(by_memory, jobs_of((int64_t)machine.processors * WHOLE_PROCESSOR / demand.cpus,
                                    "%g cpus for each, as %s states, out of %zu", (double)demand.cpus / WHOLE_PROCESSOR,
                                    task->label, machine.processors));
}

struct jobs jobs_choose(const struct plan *plan, struct machine machine)
{
    struct jobs jobs = by_processors(plan, (int64_t)machine.processors);
    const bool sandboxes_are_here = !text_equal(plan->backend, "kubernetes");
    for (size_t i = 0; sandboxes_are_here && i < plan->task_count; i++)
        jobs = fewer(jobs, by_limits(&plan->tasks[i], machine));
    return jobs;
}

/* Each model keeps as many connections as it has ever had requests at a time. */
static size_t count_files_of_job(const struct plan *plan)
{
    size_t models = plan->monitor != NULL;
    for (size_t i = 0; i < plan->model_count; i++)
        models += model_url(plan->models[i]) != NULL;
    for (size_t i = 0; i < plan->guard_count; i++)
        for (size_t j = 0; plan->guards[i] && guard_model(plan->guards[i], j); j++)
            models++;
    return plan_most_sandboxes(plan) * FILES_OF_SANDBOX + models * FILES_OF_CONNECTION +
           (plan->monitor ? FILES_OF_READER : 0);
}

static struct jobs by_open_files(size_t files_of_job)
{
    return jobs_of(((int64_t)open_files_most() - SPARE_FILES) / (int64_t)files_of_job, "open files (ulimit -Hn)");
}

struct jobs jobs_most(const struct plan *plan)
{
    const char *cause = NULL;
    const size_t trials = sandbox_host_capacity(plan->host, &cause) / plan_most_sandboxes(plan);
    return fewer(jobs_of((int64_t)MIN(trials, INT32_MAX), "%s", cause), by_open_files(count_files_of_job(plan)));
}

struct jobs jobs_most_labelling(void)
{
    return by_open_files(FILES_OF_CONNECTION + FILES_OF_READER);
}
