#include "harness/import/inspect/inspect.h"

#include "harness/import/identity.h"
#include "harness/import/inspect/log.h"
#include "harness/import/inspect/outcome.h"
#include "harness/import/inspect/outline.h"
#include "harness/import/inspect/scores.h"
#include "harness/import/inspect/tasks.h"

#include <string.h>

enum { MOST_TRIALS = 1000 * 1000, MOST_EPOCHS = 1000 * 1000, LONGEST_ID = 1000 };
#define LONGEST_SECONDS 1e9

struct reading {
    const struct inspect_request *request;
    struct inspect_records *records;
    struct tasks tasks;
    struct marking marking; /* of the log being read */
    size_t sample_count;    /* likewise */
    json_t *places;         /* of the eval being read, by epoch and id: the index of the log that has it */
    json_t *ids;            /* of all the trials */
    json_t *epochs;         /* by task, model and agent: the highest of the evals before */
    json_t *scorers;        /* those that the logs have */
};

static void reading_drop(struct reading *reading)
{
    tasks_drop(&reading->tasks);
    json_decref(reading->marking.choices);
    json_decref(reading->places);
    json_decref(reading->ids);
    json_decref(reading->epochs);
    json_decref(reading->scorers);
}

static int survey_sample(void *context, struct span text, struct log_allowance *allowance, struct error *err)
{
    (void)allowance;
    struct reading *reading = context;
    size_t budget = OUTLINE_BUDGET;
    scoped(json) json_t *fields = NULL;
    if (outline_pick(text, KEYS("scores", "score"), &budget, &fields, err) < 0)
        return error_status(err);
    scoped(json) json_t *scores = scores_of(fields, marking_sole_name(&reading->marking));
    reading->sample_count++;
    return scores_survey(scores, reading->marking.choices, err);
}

/* Returns 1 if the place is this sample's, and 0 if a later log of the eval has it. */
static int claim_place(struct reading *reading, const char *id, long long epoch, struct error *err)
{
    scoped(heap) char *key = must_format("%lld %s", epoch, id);
    long long log = reading->marking.eval - reading->records->evals.items,
              holder = json_get_integer(reading->places, key, -1);
    if (holder == log)
        return error_set(err, EINVAL, "epoch %lld of the sample '%.100s' is in the log twice", epoch, id);
    if (holder < 0)
        put_count(reading->places, key, log);
    return holder < 0;
}

static int add_trial(struct reading *reading, const char *id, const json_t *metadata, struct imported_trial trial,
                     struct error *err)
{
    const struct eval *eval = reading->marking.eval;
    struct imported_run *run = &reading->records->run;
    if (run->trial_count == MOST_TRIALS)
        return error_set(err, EINVAL, "one import takes at most %d samples", MOST_TRIALS);
    if (tasks_add(&reading->tasks, eval, id, metadata, &trial.task, err) < 0)
        return error_status(err);
    trial.model = eval->model;
    trial.settings = eval->settings;
    trial.agent = eval->agent;
    *ARRAY_PUSH(run->trials, run->trial_count) = trial;
    return 0;
}

/* For a sample without a UUID. It is the same in a retry, and in a converted log. */
static const char *make_id(struct reading *reading, const char *id, long long epoch)
{
    scoped(heap) char *place = must_format("%s\n%lld\n%s", reading->marking.eval->identity, epoch, id);
    return arena_adopt(&reading->records->texts, must_format("%.22s", digest_of(span_of(place)).hex));
}

/* Older logs tell a sample's time only by its events. */
static void read_times(const struct inspect_sample *sample, struct imported_trial *trial)
{
    double start = field_time(FIELD(sample->fields, "started_at")),
           seconds = field_amount(FIELD(sample->fields, "total_time"));
    trial->started_at = isnan(start) ? sample->first_event_at : start;
    seconds = isnan(seconds) ? sample->last_event_at - sample->first_event_at : seconds;
    trial->seconds = seconds >= 0 && seconds < LONGEST_SECONDS ? seconds : NAN;
}

static int read_work(struct reading *reading, const struct inspect_sample *sample, struct log_allowance *allowance,
                     struct imported_trial *trial, struct error *err)
{
    scoped(json) json_t *work = must_have(json_object());
    read_times(sample, trial);
    double start = isnan(trial->started_at) ? reading->marking.eval->created : trial->started_at;
    if (sample_add_transcript(sample, start, allowance, work, err) < 0)
        return error_status(err);
    sample_add_usage(sample, start, work);
    if (outcome_read(&reading->marking, sample, trial, work, err) < 0)
        return error_status(err);
    return imported_run_spool(&reading->records->run, work, &trial->work, err);
}

static int read_sample(void *context, struct span text, struct log_allowance *allowance, struct error *err)
{
    struct reading *reading = context;
    scoped(inspect_sample) struct inspect_sample sample = { 0 };
    if (sample_parse(text, &sample, err) < 0)
        return error_status(err);
    scoped(heap) char *id = field_name(FIELD(sample.fields, "id"));
    long long epoch = json_get_integer(sample.fields, "epoch", 0);
    if (!id || strlen(id) > LONGEST_ID)
        return error_set(err, EINVAL, "id: expected a whole number, or a name of up to %d bytes", LONGEST_ID);
    if (epoch < 1 || epoch > MOST_EPOCHS)
        return error_set(err, EINVAL, "epoch: expected a whole number from 1 to %d", MOST_EPOCHS);
    int is_new = claim_place(reading, id, epoch, err);
    if (is_new < 0)
        return is_new;
    scoped(heap) char *uuid = field_name(FIELD(sample.fields, "uuid"));
    struct imported_trial trial = { .epoch = (unsigned)epoch };
    trial.id = uuid && strlen(uuid) <= LONGEST_ID ? arena_adopt(&reading->records->texts, MOVE(uuid))
                                                  : make_id(reading, id, epoch);
    scoped(heap) char *key = must_format("%s\n%lld\n%s", trial.id, epoch, id);
    if (!is_new || json_object_get(reading->ids, key)) {
        reading->records->counts[INSPECT_REPEATED]++;
        return 0;
    }
    json_object_set_new(reading->ids, key, json_true());
    if (read_work(reading, &sample, allowance, &trial, err) < 0)
        return error_status(err);
    return add_trial(reading, id, FIELD(sample.fields, "metadata"), trial, err);
}

static int choose_scorer(struct reading *reading, struct error *err)
{
    const struct inspect_request *request = reading->request;
    struct marking *marking = &reading->marking;
    json_object_update(reading->scorers, marking->choices);
    if (marking->eval->succeeded && reading->sample_count == 0 && !marking->eval->own)
        return error_set(err, EINVAL, "it holds no samples, as when an eval is run with --no-log-samples");
    if (scores_choose(marking->choices, request->scorers, request->scorer_count, &marking->scorer, err) < 0 &&
        !marking->eval->own)
        return error_status(err);
    if (marking->eval->own && text_index(marking->scorer, request->scorers, request->scorer_count) < 0)
        marking->scorer = OWN_SCORER;
    return 0;
}

/* The samples are gone through twice, since only all of them tell which scores there are to choose from. */
static int read_log(struct reading *reading, const struct eval *eval, struct error *err)
{
    json_decref(reading->marking.choices);
    reading->marking =
        (struct marking){ reading->request, reading->records, eval, .choices = must_have(json_object()) };
    reading->sample_count = 0;
    if (log_visit_samples(eval->path, survey_sample, reading, err) < 0)
        return error_status(err);
    if (choose_scorer(reading, err) < 0)
        return error_wrap(err, "%s", eval->path);
    if (log_visit_samples(eval->path, read_sample, reading, err) < 0)
        return error_status(err);
    return marking_finish(&reading->marking, err) < 0 ? error_wrap(err, "%s", eval->path) : 0;
}

/* So that what an unfinished eval never reached is counted as such, and not lost from sight. */
static int add_pending(struct reading *reading, const struct eval *eval, struct error *err)
{
    const json_t *ids = FIELD(eval->header, "eval", "dataset", "sample_ids");
    long long epochs = json_get_integer(FIELD(eval->header, "eval", "config"), "epochs", 1);
    if ((double)epochs * (double)json_array_size(ids) > MOST_TRIALS)
        return error_set(err, EINVAL, "eval: it plans more than %d samples, the most that one import takes",
                         MOST_TRIALS);
    reading->marking.eval = eval;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        scoped(heap) char *id = field_name(json_array_get(ids, i));
        if (!id || strlen(id) > LONGEST_ID)
            return error_set(err, EINVAL, "eval: dataset.sample_ids[%zu]: expected a whole number or a name", i);
        for (long long epoch = 1; epoch <= epochs; epoch++) {
            scoped(heap) char *key = must_format("%lld %s", epoch, id);
            if (json_object_get(reading->places, key))
                continue;
            put_count(reading->places, key, 0);
            struct imported_trial trial = { .id = make_id(reading, id, epoch),
                                            .epoch = (unsigned)epoch,
                                            .is_pending = true };
            if (add_trial(reading, id, NULL, trial, err) < 0)
                return error_status(err);
            reading->records->counts[INSPECT_PENDING]++;
        }
    }
    return 0;
}

/* Another eval of the same sample and model adds further epochs. */
static void number_epochs(struct reading *reading, size_t first)
{
    struct imported_run *run = &reading->records->run;
    scoped(json) json_t *highest = must_have(json_object());
    for (struct imported_trial *trial = run->trials + first; trial < run->trials + run->trial_count; trial++) {
        scoped(heap) char *key =
            must_format("%zu %zu %s%s", trial->task, strlen(trial->model), trial->model, trial->agent);
        unsigned before = (unsigned)json_get_integer(reading->epochs, key, 0);
        trial->epoch += before;
        reading->records->counts[INSPECT_RENUMBERED] += before > 0;
        if (trial->epoch > json_get_integer(highest, key, 0))
            put_count(highest, key, trial->epoch);
    }
    json_object_update(reading->epochs, highest);
}

/* `logs` are newest first. One that succeeded is whole, and the ones before it are its failed beginnings. */
static int read_eval(struct reading *reading, const struct eval *logs, size_t count, struct error *err)
{
    size_t first = reading->records->run.trial_count;
    const struct eval *whole = NULL;
    json_object_clear(reading->places);
    for (const struct eval *log = logs; log < logs + count; log++) {
        if (whole)
            notes_add(&reading->records->notes, "%s: passed over for %s, a later log of the same eval", log->path,
                      whole->path);
        else if (read_log(reading, log, err) < 0)
            return error_status(err);
        whole = !whole && log->succeeded ? log : whole;
    }
    if (!whole && !logs->own && add_pending(reading, logs, err) < 0)
        return error_wrap(err, "%s", logs->path);
    if (reading->records->run.trial_count > first)
        number_epochs(reading, first);
    return 0;
}

static int check_scorers(const struct reading *reading, struct error *err)
{
    for (size_t i = 0; i < reading->request->scorer_count; i++) {
        const char *wanted = reading->request->scorers[i];
        const char *example = json_object_iter_key(json_object_iter(reading->scorers));
        if (!json_object_get(reading->scorers, wanted))
            return error_set(err, EINVAL, "--scorer: no log has the score '%.100s'%s%.100s", wanted,
                             example ? "; one that they have is " : "", example ? example : "");
    }
    return 0;
}

/* Of what the figures rest on, but for the epoch, which depends on the logs' order. */
static struct digest hash_trial(const struct imported_task *task, const struct imported_trial *trial)
{
    scoped(heap) char *numbers =
        must_format("%.9g %.9g %d%d%d%d%d", task->human_minutes, trial->score, trial->passed, trial->cheated,
                    trial->is_pending, trial->error != NULL, trial->voiding.note != NULL);
    const char *const fields[] = { task->suite,  task->name,         task->variant, task->kind,
                                   task->family, task->human_source, trial->model,  trial->settings,
                                   trial->agent, trial->id,          numbers };
    return digest_of_fields(fields, COUNT_OF(fields));
}

int inspect_read(const struct inspect_request *request, struct inspect_records *out, struct error *err)
{
    scoped(reading) struct reading reading = {
        request,
        out,
        .tasks = { .request = request, .records = out },
        .places = must_have(json_object()),
        .ids = must_have(json_object()),
        .epochs = must_have(json_object()),
        .scorers = must_have(json_object()),
    };
    if (tasks_open(&reading.tasks, err) < 0 || evals_load(request->paths, request->path_count, &out->evals, err) < 0)
        return error_status(err);
    const struct eval *logs = out->evals.items;
    for (size_t first = 0, end = 0; first < out->evals.count; first = end) {
        while (end < out->evals.count && text_equal(logs[end].identity, logs[first].identity))
            end++;
        if (read_eval(&reading, logs + first, end - first, err) < 0)
            return error_status(err);
    }
    if (out->run.trial_count == out->counts[INSPECT_PENDING])
        return error_set(err, EINVAL, "%s: there is no sample to import", request->paths[0]);
    if (check_scorers(&reading, err) < 0 || tasks_finish(&reading.tasks, err) < 0)
        return error_status(err);
    out->hash = imported_run_hash(&out->run, hash_trial);
    out->run.hash = out->hash.hex;
    return 0;
}

void inspect_records_drop(struct inspect_records *records)
{
    free(records->run.tasks);
    free(records->run.trials);
    if (records->run.spool)
        fclose(records->run.spool);
    notes_drop(&records->notes);
    evals_drop(&records->evals);
    arena_drop(&records->texts);
}
