/* What the operator lets tasks have of the world outside, and what they ask for in vain. */
#include "harness/run/plan.h"
#include "harness/suite/service.h"
#include "harness/suite/values.h"

#include <string.h>

int plan_grant_hosts(struct plan *plan, const char *const *grants, size_t count, struct error *err)
{
    struct host_pattern *hosts = arena_array(&plan->arena, count, sizeof *hosts);
    plan->grants = arena_array(&plan->arena, count, sizeof *plan->grants);
    for (size_t i = 0; i < count; i++) {
        if (host_grant_parse(grants[i], &plan->grants[i], err) < 0)
            return error_wrap(err, "--allow-host");
        hosts[i] = plan->grants[i].hosts;
    }
    plan->suite_options.hosts = hosts;
    plan->suite_options.host_count = plan->grant_count = count;
    return 0;
}

int plan_grant_variables(struct plan *plan, const char *const *names, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (strchr(names[i], '=')) /* the value may be a secret, so it is not quoted */
            return error_set(err, EINVAL, "--allow-env takes a variable's name alone; set its value in the shell");
        if (check_variable_name(names[i], err) < 0)
            return error_wrap(err, "--allow-env");
    }
    plan->suite_options.variables = names;
    plan->suite_options.variable_count = count;
    return 0;
}

/* The agent's, and then each service's; NULL after the last. */
static const struct task_network *network_at(const struct task *task, size_t index)
{
    const struct task *verifier = task->scorer.verifier.sandbox;
    if (verifier && verifier->network && index-- == 0)
        return verifier->network;
    if (index > task->service_count)
        return NULL;
    return index == 0 ? task->network : &task->services[index - 1].network;
}

static bool meets_any(const struct host_pattern *pattern, const struct host_patterns *others)
{
    struct host_pattern both;
    for (size_t i = 0; i < others->count; i++)
        if (host_pattern_intersect(pattern, &others->items[i], &both))
            return true;
    return false;
}

/* Sets the text of each pattern that is not wholly open to whether a part of it is. */
static void gather_closed(const struct task *task, json_t *closed)
{
    const struct task_network *network = NULL;
    for (size_t i = 0; (network = network_at(task, i)); i++) {
        for (size_t j = 0; j < network->asked.count; j++) {
            const struct host_pattern *asked = &network->asked.items[j];
            scoped(heap) char *text = host_pattern_text(asked);
            if (!network_has_open(network, asked))
                json_object_set_new(closed, text, json_boolean(meets_any(asked, &network->open)));
        }
    }
}

void plan_describe_closed_hosts(const struct task *task, struct buffer *out)
{
    scoped(json) json_t *closed = must_have(json_object());
    gather_closed(task, closed);
    const char *host = NULL, *lead = out->length > 0 ? "; hosts not granted: " : "hosts not granted: ";
    const json_t *is_partial = NULL;
    json_object_foreach(closed, host, is_partial) {
        buffer_printf(out, "%s%s%s", lead, json_is_true(is_partial) ? "part of " : "", host);
        lead = ", ";
    }
}

static bool is_asked_for(const struct plan *plan, const struct host_pattern *granted)
{
    const struct task_network *network = NULL;
    for (size_t i = 0; i < plan->scaffold_count; i++)
        if (plan->scaffolds[i].scaffold && plan->scaffolds[i].scaffold->install.run)
            return true;
    for (size_t i = 0; i < plan->task_count; i++)
        for (size_t j = 0; (network = network_at(plan->tasks[i].task, j)); j++)
            if (meets_any(granted, &network->asked))
                return true;
    return false;
}

void plan_note_closed_hosts(const struct plan *plan, struct buffer *notes)
{
    scoped(json) json_t *closed = must_have(json_object());
    for (size_t i = 0; i < plan->task_count; i++)
        gather_closed(plan->tasks[i].task, closed);
    const char *host = NULL;
    const json_t *is_partial = NULL;
    json_object_foreach(closed, host, is_partial) {
        buffer_printf(notes, "picket: a task asks for %s, %s closed; to open it, give --allow-host ", host,
                      json_is_true(is_partial) ? "of which a part stays" : "which stays");
        text_for_shell(notes, host);
        buffer_putc(notes, '\n');
    }
    for (size_t i = 0; i < plan->grant_count; i++) {
        scoped(heap) char *text = host_pattern_text(&plan->grants[i].hosts);
        if (!is_asked_for(plan, &plan->grants[i].hosts))
            buffer_printf(notes, "picket: --allow-host %s has no effect, since no task asks for it\n", text);
    }
}
