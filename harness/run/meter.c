#include "harness/run/meter.h"

#include "base/clock.h"
#include "harness/oversight/ledger.h"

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

static void add_to_spending(struct spending *spending, enum request_end end, const struct usage *usage)
{
    spending->unmetered -= usage->input_tokens >= 0 && usage->output_tokens >= 0 && end != REQUEST_BROKEN;
    if (end == REQUEST_ANSWERED)
        usage_add(&spending->replies, usage);
    if (end == REQUEST_ANSWERED || !isnan(usage->cost_usd))
        spending->cost_usd += usage->cost_usd;
}

static void end(void *context, const struct request_report *report)
{
    struct try_meter *meter = context;
    const struct request_record record = ledger_entry(report, meter->is_priced, meter->sent_at);
    add_to_spending(&meter->spending, report->end, &record.usage);
    meter->charged_usd += isnan(record.likely_usd) ? 0 : record.likely_usd;
    if (report->end == REQUEST_ANSWERED || record.likely_usd > 0)
        budget_charge(meter->budget, record.likely_usd);
    const int64_t ended_at = clock_ms();
    store_finish_request(meter->store, meter->key, &record, &meter->spending);
    if (report->end == REQUEST_ANSWERED && meter->limits->wall_time.value) /* no time of the others counts anyway */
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
        budget_charge_oversight(budget, likely_usd);
}

struct meter budget_meter(struct budget *budget)
{
    return (struct meter){ check_budget, charge_budget, budget };
}
