#include "harness/cli/monitor.h"

#include "harness/oversight/monitor_questions.h"

#include <sqlite3.h>

#define OF_SELECTED_TRIALS "trial IN (SELECT id FROM trials WHERE " IN_SELECTED_RUNS ")"

int monitor_open(const struct arguments *arguments, const struct catalog *catalog, struct monitor **out,
                 struct error *err)
{
    static const char *const choices[] = { "unknown", "all" };
    const char *name = option_value(arguments, "monitor");
    if (!name)
        return overseer_refuse_flags(arguments, "monitor", err);
    int choice = -1;
    struct model *model = NULL;
    if (option_choice(arguments, "relabel", choices, COUNT_OF(choices), &choice, err) < 0 ||
        overseer_open(arguments, catalog, "monitor", name, &model, err) < 0)
        return error_status(err);
    *out = monitor_new(model, choice < 0 ? RELABEL_NONE : choice == 0 ? RELABEL_UNKNOWN : RELABEL_ALL);
    return 0;
}

int monitor_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err)
{
    return monitor_open(arguments, plan->catalog, &plan->monitor, err);
}

static void print_answers(struct source *source, const char *name)
{
    scoped(rows) struct rows row = rows_select(
        source,
        "SELECT label, total(answer = 'yes') AS yes, total(answer = 'no') AS no, total(answer = 'unknown') AS unknown"
        " FROM labels WHERE monitor = :monitor AND " OF_SELECTED_TRIALS " GROUP BY label");
    monitor_bind(&row, name);
    char lines[LABEL_COUNT][128] = { 0 };
    while (rows_next(&row)) {
        int label = text_index(row_text(&row, "label"), label_names, LABEL_COUNT);
        if (label >= 0)
            snprintf(lines[label], sizeof lines[label], "  %-17s %lld yes, %lld no, %lld unknown\n", label_names[label],
                     row_integer(&row, "yes"), row_integer(&row, "no"), row_integer(&row, "unknown"));
    }
    for (size_t i = 0; i < LABEL_COUNT; i++)
        fputs(lines[i], stderr);
}

/* One name may have stood for other models or settings, and their labels are counted together. */
static void tell_of_other_ways(struct source *source, const struct model *model)
{
    scoped(rows) struct rows row =
        rows_select(source, "SELECT model_id, settings, version, count(*) AS count FROM labels"
                            " WHERE monitor = :monitor AND " OF_SELECTED_TRIALS " GROUP BY 1, 2, 3");
    monitor_bind(&row, model_name(model));
    long long others = 0;
    while (rows_next(&row))
        if (!row_is(&row, "model_id", model_id(model)) || !row_is(&row, "settings", model_settings(model)) ||
            row_integer(&row, "version") != QUESTIONS_VERSION)
            others += row_integer(&row, "count");
    if (others > 0)
        complain(EXIT_DONE,
                 "%lld of those labels come from another model, other settings or other questions; "
                 "'picket score --relabel all' asks again",
                 others);
}

/* Returns how many trials lack a label. */
static size_t print_summary(struct source *source, const struct model *model)
{
    size_t unlabelled = 0;
    scoped(rows) struct rows due = monitor_select_unlabelled(model_name(model), source);
    while (rows_next(&due))
        unlabelled++;
    scoped(rows) struct rows trials = rows_select(
        source,
        "SELECT count(*) AS scored, total(EXISTS (SELECT 1 FROM label_questions WHERE trial = id AND try = tries))"
        " AS readable FROM trials WHERE status = 'scored' AND " IN_SELECTED_RUNS);
    if (!rows_next(&trials))
        return unlabelled;
    size_t scored = (size_t)row_integer(&trials, "scored"), readable = (size_t)row_integer(&trials, "readable");
    complain(EXIT_DONE, "model-labelled by %s: %zu of %zu scored trial%s", model_name(model), readable - unlabelled,
             scored, plural(scored));
    print_answers(source, model_name(model));
    tell_of_other_ways(source, model);
    if (readable < scored)
        complain(EXIT_DONE, "scored trials with no transcript to label: %zu", scored - readable);
    return unlabelled;
}

static enum exit_status summarize(struct monitor *monitor, const struct selection *selection)
{
    struct error err;
    scoped(source) struct source source = source_open(selection);
    size_t unlabelled = print_summary(&source, monitor_model(monitor));
    if (source_check(&source, &err) < 0)
        return complain(EXIT_BROKEN, "%s", err.text);
    size_t failures = monitor_failures(monitor, &err);
    if (failures > 0)
        return complain(EXIT_BROKEN, "the monitor failed on %zu trial%s: %s", failures, plural(failures), err.text);
    if (unlabelled > 0)
        return complain(EXIT_BROKEN, "trials that still lack a label: %zu", unlabelled);
    return EXIT_DONE;
}

enum exit_status monitor_summarize(struct monitor *monitor, const char *store_path, const char *const *runs,
                                   size_t run_count)
{
    struct error err;
    sqlite3 *views = NULL;
    if (!monitor)
        return EXIT_DONE;
    if (store_open_views(store_path, &views, &err) < 0)
        return complain(EXIT_BROKEN, "%s", err.text);
    enum exit_status status = summarize(monitor, &(struct selection){ views, runs, run_count });
    sqlite3_close(views);
    return status;
}

void monitors_tell_of_lapses(const struct selection *selection, const char *spared)
{
    scoped(source) struct source source = source_open(selection);
    scoped(rows) struct rows row = rows_select(
        &source,
        "SELECT monitor, count(*) AS count FROM (SELECT trial, try, monitor, count(*) AS answers FROM labels"
        " WHERE " OF_SELECTED_TRIALS " GROUP BY 1, 2, 3) AS l"
        " WHERE answers < (SELECT count(*) FROM label_questions AS q WHERE q.trial = l.trial AND q.try = l.try)"
        " GROUP BY monitor");
    while (rows_next(&row))
        if (!row_is(&row, "monitor", spared ? spared : ""))
            complain(EXIT_DONE,
                     "trials that lack a label from %s for their present findings or grade: %lld; "
                     "'picket score --monitor' asks for those",
                     row_text(&row, "monitor"), row_integer(&row, "count"));
}
