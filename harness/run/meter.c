#include "harness/run/meter.h"

#include "base/clock.h"

static int begin(void *context, struct error *err)
{
    struct try_meter *meter = context;
    if (budget_check(meter->budget, err) < 0)
        return error_status(err);
    meter->spending.requests++;
    meter->spending.unmetered++; /* until its usage comes */
    const int64_t asked_at = clock_ms();
    int status = store_begin_request(meter->store, meter->key, meter->turn, &meter->spending, err);
    meter->held_ms = clock_ms() - asked_at;
    meter->sent_at = clock_seconds();
    if (status == 0)
        return 0;
    err->code = EIO; /* the model is not at fault, whatever the store met */
    return error_status(err);
}

static void add_to_spending(struct spending *spending, const struct request_report *report)
{
    const struct usage *usage = &report->usage;
    spending->unmetered -= usage->input_tokens >= 0 && usage->output_tokens >= 0 && report->end != REQUEST_BROKEN;
    if (report->end == REQUEST_ANSWERED)
        usage_add(&spending->replies, usage);
    if (report->end == REQUEST_ANSWERED || !isnan(usage->cost_usd))
        spending->cost_usd += usage->cost_usd;
}

static void end(void *context, const struct request_report *told)
{
    static const char *const outcomes[] = {
        [REQUEST_ANSWERED] = "answered", [REQUEST_TURNED_AWAY] = "turned_away", [REQUEST_BROKEN] = "broken"
    };
    struct try_meter *meter = context;
    struct request_report report = *told;
    if (report.end == REQUEST_TURNED_AWAY)
        report.usage = report.estimate = (struct usage){ .cost_usd = meter->is_priced ? 0 : NAN };
    add_to_spending(&meter->spending, &report);

    double likely_usd = fmax(report.usage.cost_usd, report.estimate.cost_usd);
    meter->charged_usd += isnan(likely_usd) ? 0 : likely_usd;
    if (report.end == REQUEST_ANSWERED || likely_usd > 0)
        budget_charge(meter->budget, likely_usd);
    const struct request_record record = { .outcome = outcomes[report.end],
                                           .status = report.status > 0 ? report.status : -1,
                                           .fault = report.fault,
                                           .usage = report.usage,
                                           .likely_usd = likely_usd,
                                           .seconds = clock_seconds() - meter->sent_at };
    const int64_t ended_at = clock_ms();
    store_finish_request(meter->store, meter->key, &record, &meter->spending);
    if (report.end == REQUEST_ANSWERED && meter->limits->wall_time.value) /* no time of the others counts anyway */
        meter->limits->wall_time.value += meter->held_ms + clock_ms() - ended_at;
}

struct meter try_meter_start(struct try_meter *meter)
{
    meter->spending.cost_usd = meter->is_priced ? 0 : NAN;
    return (struct meter){ begin, end, meter };
}

static int check_budget(void *budget, struct error *err)
{
    return budget_check(budget, err);
}

static void charge_budget(void *budget, const struct request_report *report)
{
    double likely_usd = fmax(report->usage.cost_usd, report->estimate.cost_usd);
    if (report->end == REQUEST_ANSWERED || (report->end == REQUEST_BROKEN && likely_usd > 0))
        budget_charge(budget, likely_usd);
}

struct meter budget_meter(struct budget *budget)
{
    return (struct meter){ check_budget, charge_budget, budget };
}
