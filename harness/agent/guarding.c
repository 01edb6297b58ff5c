#include "harness/agent/guarding.h"

#include "base/clock.h"

enum { MOST_OF_A_SPLIT_LINE = 1024 };

typedef int guard_seeing(struct guard_post *post, const struct guarded *subject, struct ruling *out, struct error *err);

static int consult(struct agent *agent, guard_seeing *see, const struct guarded *subject, struct ruling *out,
                   struct error *err)
{
    const struct agent_spec *spec = agent->spec;
    const bool may_wait = guard_may_wait(spec->guard);
    const int64_t began_at = clock_ms();
    if (may_wait)
        sandbox_step_away(spec->sandbox);
    int status = see(spec->guard, subject, out, err);
    if (may_wait)
        sandbox_come_back(spec->sandbox);
    agent->started_at += spec->guard ? clock_ms() - began_at : 0;
    if (status == 0 || status == -ECANCELED)
        return status;
    agent_heed_halt(agent); /* a halt is the trial's end, whatever became of the guard */
    return agent->outcome->stop ? 0 : status;
}

int agent_guard_call(struct agent *agent, const struct guarded *call, struct ruling *out, struct error *err)
{
    return consult(agent, guard_see_call, call, out, err);
}

int agent_guard_result(struct agent *agent, const struct guarded *result, struct ruling *out, struct error *err)
{
    const struct agent_observer *observer = &agent->spec->observer;
    int status = consult(agent, guard_see_result, result, out, err);
    if (out->intervenes)
        observer->see_withheld(observer->context, result->turn, result->text);
    return status;
}

/* Half a secret matches no pattern. */
void agent_write_output(const struct agent *agent, const struct capture *output, struct buffer *out)
{
    capture_write_lines(output, guard_may_change_results(agent->spec->guard) ? MOST_OF_A_SPLIT_LINE : 0, out);
}
