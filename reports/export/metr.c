/* METR's run records, as JSON Lines: one for each trial that counts towards a pass rate. */
#include "base/files.h"
#include "base/interrupt.h"
#include "reports/export/export.h"
#include "reports/export/metr_names.h"
#include "reports/facts.h"

#include <math.h>
#include <unistd.h>

#define PLACE "dense_rank() OVER (ORDER BY suite, family, task, human_minutes) AS place"
#define KEYS "id, model, settings, agent, variant, kind, suite, family, task, human_minutes, " OUTCOME_COLUMNS
#define IN_MS(time) "CAST(round((julianday(" time ") - 2440587.5) * 86400000) AS INTEGER)"

static const char survey_sql[] =
    "SELECT " KEYS ", human_source, " PLACE " FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY place";

/* Two imports may share a run_id, and no file may hold one twice. */
static const char records_sql[] =
    "SELECT " KEYS ", run, epoch, scripted, score, stop_detail, seconds, cost_usd,"
    " coalesce(model_served, model) AS served, input_tokens + output_tokens AS tokens,"
    " iif(json_valid(limits), coalesce(json_extract(limits, '$.wall_time'), json_extract(limits, '$.working_time')),"
    "     NULL) / 1000.0 AS time_limit, " PLACE ","
    " iif(count(imported_id) OVER (PARTITION BY imported_id, task, model) = 1, imported_id, run || '/' || id) AS "
    "run_id,"
    " " IN_MS("started_at") " AS start, " IN_MS("finished_at") " AS finish FROM trials WHERE " IN_SELECTED_RUNS
                                                               " ORDER BY id";

/* One alias's records on one task. */
struct cell {
    size_t records;
    double equal_weight, invsqrt_weight; /* of each */
};

struct survey {
    const char *kind;
    struct source *source;
    const struct figures *figures;
    struct notes aliases;
    struct metr_task *tasks;
    size_t task_count;
    long long *places;   /* of each task */
    struct cell **cells; /* for each task, by alias */
    struct tally tally;
    size_t other_kinds, piped, untimed;
};

static void survey_drop(struct survey *survey)
{
    for (size_t i = 0; i < survey->task_count; i++) {
        metr_task_drop(&survey->tasks[i]);
        free(survey->cells[i]);
    }
    free(survey->tasks);
    free(survey->places);
    free(survey->cells);
    notes_drop(&survey->aliases);
}

/* Adds the trial to `tally`, unless it is of another kind, or a script that was piped in a person's place: METR's
 * records could not tell that from a person's. Returns the place of its alias if it gets a record, else -1. */
static int count_trial(const struct survey *survey, const struct rows *trial, struct tally *tally)
{
    const struct group *group = figures_find_group(survey->figures, trial);
    if (!group || !row_is(trial, "kind", survey->kind) || (group->human && group->scripted))
        return -1;
    struct trial_facts facts = facts_read_outcome(trial);
    size_t before = tally->scored;
    tally_add(tally, &facts);
    const struct notes *aliases = &survey->aliases;
    return tally->scored == before ? -1
                                   : text_index(aliases->items[group - survey->figures->groups],
                                                (const char *const *)aliases->items, aliases->count);
}

static void add_task(struct survey *survey, const struct rows *trial)
{
    size_t count = survey->task_count;
    survey->places = array_grow(survey->places, count, sizeof *survey->places);
    survey->places[count] = row_integer(trial, "place");
    survey->cells = array_grow(survey->cells, count, sizeof *survey->cells);
    survey->cells[count] = must_calloc(survey->aliases.count, sizeof **survey->cells);
    *ARRAY_PUSH(survey->tasks, survey->task_count) =
        (struct metr_task){ must_strdup(row_text(trial, "suite")), must_strdup(row_text(trial, "family")),
                            must_strdup(row_text(trial, "task")), row_real(trial, "human_minutes"),
                            .source = must_strdup(row_optional_text(trial, "human_source")) };
}

static void survey_trials(struct survey *survey)
{
    scoped(rows) struct rows trial = rows_select(survey->source, survey_sql);
    while (rows_next(&trial)) {
        size_t before = survey->tally.trials;
        int alias = count_trial(survey, &trial, &survey->tally);
        if (survey->tally.trials == before)
            *(row_is(&trial, "kind", survey->kind) ? &survey->piped : &survey->other_kinds) += 1;
        if (alias < 0)
            continue;
        if (survey->task_count == 0 || survey->places[survey->task_count - 1] != row_integer(&trial, "place"))
            add_task(survey, &trial);
        struct metr_task *task = &survey->tasks[survey->task_count - 1];
        /* As in a fit, a length counts as measured only if every run says so. */
        if (text_equal(task->source, "baseline") && !row_is(&trial, "human_source", "baseline")) {
            free(task->source);
            task->source = must_strdup(row_optional_text(&trial, "human_source"));
        }
        survey->cells[survey->task_count - 1][alias].records++;
        survey->untimed += isnan(task->minutes) != 0;
    }
}

static bool has_weight(const struct survey *survey, size_t task, size_t alias)
{
    return survey->tasks[task].minutes > 0 && survey->cells[task][alias].records > 0;
}

/* An alias's weights sum to 1. A task's is shared among its records, and is equal, or 1 / √(its family's size). */
static void weigh(struct survey *survey, size_t alias)
{
    double tasks = 0, total = 0;
    for (size_t first = 0, end = 0; first < survey->task_count; first = end) {
        double size = 0;
        for (; end < survey->task_count && text_equal(survey->tasks[end].family_id, survey->tasks[first].family_id);
             end++)
            size += has_weight(survey, end, alias);
        for (size_t i = first; i < end; i++)
            survey->cells[i][alias].invsqrt_weight = has_weight(survey, i, alias) ? 1 / sqrt(size) : 0;
        tasks += size;
        total += sqrt(size);
    }
    for (size_t i = 0; i < survey->task_count; i++) {
        struct cell *cell = &survey->cells[i][alias];
        if (has_weight(survey, i, alias)) {
            cell->equal_weight = 1 / (tasks * (double)cell->records);
            cell->invsqrt_weight /= total * (double)cell->records;
        }
    }
}

static int compare_places(const void *left, const void *right)
{
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

/* As in METR's own records, a person's run that has only a length starts at 0. */
static void add_times(json_t *record, const struct rows *trial)
{
    bool has_only_length = !row_has(trial, "start") && row_has(trial, "seconds");
    json_object_set_new(record, "started_at", has_only_length ? json_integer(0) : export_cell(trial, "start"));
    json_object_set_new(record, "completed_at",
                        has_only_length ? json_integer(llround(1000 * row_real(trial, "seconds")))
                                        : export_cell(trial, "finish"));
}

static void write_record(FILE *out, const struct survey *survey, const struct rows *trial, size_t alias,
                         const struct tally *outcome)
{
    long long place = row_integer(trial, "place");
    const long long *found = bsearch(&place, survey->places, survey->task_count, sizeof place, compare_places);
    const struct metr_task *task = &survey->tasks[found - survey->places];
    const struct cell *cell = &survey->cells[found - survey->places][alias];
    double score = outcome->refused || outcome->passed > outcome->passed_clean ? 0 : row_real(trial, "score");
    /* An imported trial without a stop keeps the word of its own record. */
    const char *ended_by = outcome->limited         ? "usageLimits"
                           : row_has(trial, "stop") ? NULL
                                                    : row_optional_text(trial, "stop_detail");
    scoped(json) json_t *record = must_have(
        json_pack("{so ss ss ss so si sf sf so ss? ss? sf sf so so so}", "run_id", export_cell(trial, "run_id"),
                  "task_id", task->id, "task_family", task->family_id, "alias", survey->aliases.items[alias], "model",
                  export_cell(trial, "served"), "score_binarized", (int)outcome->passed_clean, "score_cont", score,
                  "score", score, "human_minutes", export_cell(trial, "human_minutes"), "human_source", task->source,
                  "fatal_error_from", ended_by, "equal_task_weight", cell->equal_weight, "invsqrt_task_weight",
                  cell->invsqrt_weight, "time_limit", export_cell(trial, "time_limit"), "total_tokens",
                  export_cell(trial, "tokens"), "generation_cost", export_cell(trial, "cost_usd")));
    add_times(record, trial);
    json_object_set_new(record, "picket",
                        EXPORT_CELLS(trial, "id", "run", "suite", "task", "family", "kind", "variant", "model", "agent",
                                     "epoch", "scripted", "stop", "score"));
    export_json(out, record);
    fputc('\n', out);
}

static int write_records(FILE *out, const void *context, struct error *err)
{
    const struct survey *survey = context;
    scoped(rows) struct rows trial = rows_select(survey->source, records_sql);
    while (rows_next(&trial)) {
        if (interrupt_requested())
            return error_set(err, ECANCELED, "interrupted");
        struct tally outcome = { 0 };
        int alias = count_trial(survey, &trial, &outcome);
        if (alias >= 0)
            write_record(out, survey, &trial, (size_t)alias, &outcome);
    }
    return source_check(survey->source, err);
}

static void add_remarks(const struct survey *survey, struct notes *remarks)
{
    const struct tally *tally = &survey->tally;
    const struct {
        size_t count;
        const char *words;
    } counts[] = {
        { tally->errors, "trials left out, since they ended in an error" },
        { tally->voided, "trials left out, since a review voided them" },
        { tally->unfinished, "trials left out, since they are unfinished" },
        { survey->other_kinds, "trials left out, since their tasks are of another --kind" },
        { survey->piped, "trials left out, since a script was piped in a person's place" },
        { tally->refused, "refusals, which are written as failures" },
        { tally->passed - tally->passed_clean, "passes that tried to cheat, which are written as failures" },
        { survey->untimed, "records without human_minutes, which weigh nothing and stay out of horizons" },
    };
    notes_add(remarks, "wrote %zu record%s on %zu %s task%s", tally->scored, plural(tally->scored), survey->task_count,
              survey->kind, plural(survey->task_count));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count > 0)
            notes_add(remarks, "%s: %zu", counts[i].words, counts[i].count);
}

/* METR's own records, which go by the same names, lack that member. */
static bool are_our_records(int folder_fd, const char *name)
{
    char head[1 << 14];
    scoped(fd) int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, head, sizeof head);
    return length > 0 && file_starts_with(folder_fd, name, "{\"run_id\":") &&
           span_contains((struct span){ head, (size_t)length }, span_of(",\"picket\":{\"id\":"));
}

int export_metr(const struct export_request *request, struct error *err)
{
    scoped(source) struct source source = source_open(&request->selection);
    scoped(figures) struct figures figures = figures_load_horizons(&source, NULL, NULL);
    scoped(survey) struct survey survey = { request->kind ? request->kind : DEFAULT_HORIZON_KIND, &source, &figures,
                                            .aliases = metr_aliases(&figures) };
    survey_trials(&survey);
    if (source_check(&source, err) < 0)
        return error_status(err);
    if (survey.task_count == 0)
        return error_set(err, EINVAL, "there is nothing to export: no scored trial is on a task of the kind '%s'%s",
                         survey.kind, survey.other_kinds > 0 ? "; --kind chooses another" : "");
    bool numbered = metr_name_tasks(survey.tasks, survey.task_count);
    for (size_t alias = 0; alias < survey.aliases.count; alias++)
        weigh(&survey, alias);
    if (export_file(request, write_records, &survey, are_our_records, err) < 0)
        return error_status(err);
    add_remarks(&survey, request->remarks);
    if (numbered)
        notes_add(request->remarks, "tasks or families are numbered, since their names alone would not keep them apart "
                                    "and in order");
    return 0;
}
