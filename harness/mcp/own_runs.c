#include "harness/mcp/own_runs.h"

#include "base/files.h"
#include "base/units.h"
#include "harness/mcp/store_view.h"

#include <math.h>
#include <string.h>

#define SMALLEST_SHARE_USD 1e-6
/* Of the budget. The client sets a share, so with tiny ones it could buy any number of requests of unknown cost. */
#define LEAST_PART_FOR_UNKNOWN 0.1

enum { MOST_LAUNCHES = 10000 };

struct own_run *own_run_find(const struct session *session, const char *name)
{
    struct own_run *run = session->runs;
    while (run && !text_equal(run->name, name))
        run = run->next;
    return run;
}

struct child *own_run_child(struct session *session, const char *name)
{
    HOLD(&session->runs_lock);
    const struct own_run *run = own_run_find(session, name);
    return run ? run->child : NULL;
}

static bool has_ended(const struct own_run *run)
{
    HOLD(&run->child->hub->lock);
    return run->child->has_ended;
}

bool own_run_made(const struct session *session, const char *name, const char *started_at)
{
    for (const struct own_run *run = session->runs; run && started_at; run = run->next)
        if (text_equal(run->name, name) && (!has_ended(run) || (run->child->status != STATUS_BAD_INPUT &&
                                                                strcmp(started_at, run->child->ended_at.text) <= 0)))
            return true;
    return false;
}

int own_runs_check_room(struct session *session, struct error *err)
{
    int64_t living = session->check_count, launches = 0;
    for (const struct own_run *run = session->runs; run; run = run->next, launches++)
        living += !has_ended(run);
    if (launches >= MOST_LAUNCHES)
        return error_set(err, EBUSY, "one server starts at most %d runs", MOST_LAUNCHES);
    if (living >= session->grants->most_runs)
        return error_set(err, EBUSY,
                         "the operator's --max-runs allows %lld runs and checks at a time; wait, or stop one",
                         (long long)session->grants->most_runs);
    return 0;
}

static int read_cost(struct mcp_call *call, const char *name, double *usd, int64_t *unknowns, struct error *err)
{
    static const char sql[] =
        "WITH own AS (SELECT id FROM trials WHERE run = :run)"
        " SELECT total(likely_usd) AS usd, count(iif(likely_usd IS NULL AND outcome != 'turned_away', 1, NULL)) AS n"
        " FROM (SELECT outcome, likely_usd FROM requests WHERE trial IN own"
        "       UNION ALL SELECT outcome, likely_usd FROM oversight_requests WHERE trial IN own)";
    scoped(json) json_t *row = json_pack("{ss}", "run", name);
    scoped(store_view) struct store_view view = { 0 };
    if (store_view_open(&view, call, err) < 0)
        return error_status(err);
    view.values = row;
    if (store_view_row(&view, sql, row, err) < 0)
        return error_status(err);
    *usd = json_number_value(json_object_get(row, "usd"));
    *unknowns = json_get_integer(row, "n", 0);
    return 0;
}

/* Where a cost is not known, or a killed runner may have left one untold, the whole share counts as spent. */
static void settle(struct mcp_call *call, struct own_run *run)
{
    enum { KILLED = 128, INTERRUPTED = 130 };
    struct error ignored;
    double usd = 0;
    int64_t unknowns = 0;
    run->is_settled = true;
    if (run->child->status == STATUS_BAD_INPUT) /* it sent nothing, and its name may be another's by now */
        return;
    const bool is_read = read_cost(call, run->name, &usd, &unknowns, &ignored) == 0;
    const bool was_killed = run->child->status > KILLED && run->child->status != INTERRUPTED && usd > 0;
    const bool is_whole = is_read && unknowns <= run->unknowns && !was_killed;
    const double if_unknown = fmax(run->allotted_usd, LEAST_PART_FOR_UNKNOWN * call->grants->budget_usd);
    run->spent_usd = fmax(usd - run->known_usd, is_whole ? 0 : if_unknown);
}

double own_runs_budget_left(struct mcp_call *call)
{
    double left = call->grants->budget_usd;
    for (struct own_run *run = call->session->runs; run; run = run->next) {
        if (run->allotted_usd > 0 && !run->is_settled && has_ended(run))
            settle(call, run);
        left -= run->is_settled ? run->spent_usd : run->allotted_usd;
    }
    return fmax(left, 0);
}

static int allot(struct mcp_call *call, struct own_run *run, json_t *words, struct error *err)
{
    const json_t *asked = json_object_get(call->arguments, "budget_usd");
    const bool is_capped = call->grants->budget_usd > 0;
    if (asked && json_number_value(asked) < SMALLEST_SHARE_USD)
        return error_set(err, EINVAL, "budget_usd: must be at least %.6f", SMALLEST_SHARE_USD);
    if (!run->is_paid || (!asked && !is_capped))
        return 0;
    const double left = is_capped ? own_runs_budget_left(call) : INFINITY;
    run->allotted_usd = asked ? json_number_value(asked) : left;
    if (left < SMALLEST_SHARE_USD || run->allotted_usd > left + SMALLEST_SHARE_USD / 2)
        return error_set(
            err, EDQUOT,
            "of the operator's budget of %s, %s is left; the rest is spent, or set aside for runs under way",
            units_dollars(call->grants->budget_usd).text, units_dollars(left).text);
    if (read_cost(call, run->name, &run->known_usd, &run->unknowns, err) < 0)
        return error_status(err);
    scoped(heap) char *amount = must_format("%.9f", run->known_usd + run->allotted_usd);
    words_add_flag(words, "budget", amount);
    return 0;
}

int own_run_launch(struct mcp_call *call, const struct own_run *plan, json_t *words, const json_t *operands,
                   struct child **out, struct error *err)
{
    struct session *session = call->session;
    scoped(heap) struct own_run *run = must_calloc(1, sizeof *run);
    *run =
        (struct own_run){ session->runs, plan->name, .is_paid = plan->is_paid, .has_paid_guard = plan->has_paid_guard };
    if (own_runs_check_room(session, err) < 0 || allot(call, run, words, err) < 0)
        return error_status(err);
    if (run->has_paid_guard)
        json_array_extend(words, call->grants->guard_words);
    json_array_append_new(words, json_string("--"));
    json_array_extend(words, (json_t *)operands);
    if (child_start(&session->hub, words, &run->child, err) < 0)
        return error_status(err);
    fd_drop(&(int){ fd_move(&run->child->input) });
    run->name = must_strdup(plan->name);
    run->suites = json_incref(plan->suites);
    *out = run->child;
    session->runs = MOVE(run);
    return 0;
}

void own_runs_free(struct session *session)
{
    while (session->runs) {
        struct own_run *run = session->runs;
        session->runs = run->next;
        child_drop(&run->child);
        json_decref(run->suites);
        free(run->name);
        free(run);
    }
}
