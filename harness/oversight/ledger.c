#include "harness/oversight/ledger.h"

#include "base/clock.h"

struct request_record ledger_entry(const struct request_report *report, bool is_priced, double sent_at)
{
    static const char *const outcomes[] = {
        [REQUEST_ANSWERED] = "answered", [REQUEST_TURNED_AWAY] = "turned_away", [REQUEST_BROKEN] = "broken"
    };
    const struct usage nothing = { .cost_usd = is_priced ? 0 : NAN };
    bool is_free = report->end == REQUEST_TURNED_AWAY;
    return (struct request_record){
        .outcome = outcomes[report->end],
        .status = report->status > 0 ? report->status : -1,
        .fault = report->fault,
        .usage = is_free ? nothing : report->usage,
        .likely_usd = is_free ? nothing.cost_usd : fmax(report->usage.cost_usd, report->estimate.cost_usd),
        .seconds = clock_seconds() - sent_at,
    };
}
