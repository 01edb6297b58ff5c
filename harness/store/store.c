#include "harness/store/store.h"

#include "base/hash.h"
#include "base/json.h"
#include "harness/store/claims.h"
#include "harness/store/database.h"
#include "harness/store/records.h"
#include "harness/store/shards.h"

#include <inttypes.h>
#include <time.h>

/* Files are queued in pieces of about this size, so that waiting trials do not each hold a copy of all theirs. */
enum { FILES_PIECE = 1 << 20 };

int store_open(const char *path, struct store **out, struct error *err)
{
    sqlite3 *database = NULL;
    struct writer *writer = NULL;
    if (database_open_to_write(path, &current_schema, &database, err) < 0 ||
        writer_start(database, path, &writer, err) < 0)
        return error_wrap(err, "open the store '%s'", path);
    *out = must_calloc(1, sizeof **out);
    (*out)->writer = writer;
    return 0;
}

int store_close(struct store *store, struct error *err)
{
    int status = store ? writer_stop(store->writer, err) : 0;
    free(store);
    return status;
}

int store_open_views(const char *path, struct sqlite3 **out, struct error *err)
{
    int status = database_open_to_read(path, &current_schema, out, err);
    if (status == -ENOENT)
        return error_set(err, ENOENT, "there is no store at '%s'; 'picket run' makes one, and --db names another",
                         path);
    return status < 0 ? error_wrap(err, "open the store '%s'", path) : 0;
}

static struct step *add_task(struct change *change, const int64_t *run, const struct task_record *task)
{
    return change_add(
        change,
        "INSERT INTO task_rows (run, suite, name, kind, family, human_minutes, human_source, scorer,"
        " live, pass_at, forbids, limits, approximated, sandbox, task_hash, grader_hash, image_hash,"
        " policy, agent_settings, variant, tags, metadata, work_hash, origin)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, 'default'), ?, ?, ?, ?)",
        value_row_id(run), value_string(task->suite), value_string(task->name), value_string(task->kind),
        value_string(task->family), value_real(task->human_minutes), value_optional_string(task->human_source),
        value_optional_string(task->scorer), value_integer(task->live), value_real(task->pass_at),
        value_integer(task->forbids), value_optional_string(task->limits), value_optional_string(task->approximated),
        value_optional_string(task->sandbox), value_optional_string(task->task_hash),
        value_optional_string(task->grader_hash), value_optional_string(task->image_hash),
        value_optional_string(task->policy), value_optional_string(task->agent_settings),
        value_optional_string(task->variant), value_optional_string(task->tags), value_optional_string(task->metadata),
        value_optional_string(task->work_hash), value_optional_string(task->origin));
}

static void add_model(struct change *change, const int64_t *run, const struct model_record *model)
{
    change_add(change,
               "INSERT INTO model_rows (run, name, id, settings, released, context_tokens, prices)"
               " VALUES (?, ?, ?, ?, ?, ?, ?)",
               value_row_id(run), value_string(model->name), value_string(model->id), value_string(model->settings),
               value_optional_string(model->released), value_count(model->context_tokens),
               value_optional_string(model->prices));
}

static void add_agent(struct change *change, const int64_t *run, const struct agent_record *agent)
{
    change_add(change,
               "INSERT INTO agent_rows (run, name, unguarded, scaffold, layers, scaffold_hash, guard, guard_rules,"
               " guard_hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
               value_row_id(run), value_string(agent->name), value_string(agent->unguarded),
               value_optional_string(agent->scaffold), value_optional_string(agent->layers),
               value_optional_string(agent->scaffold_hash), value_optional_string(agent->guard),
               value_optional_string(agent->guard_rules), value_optional_string(agent->guard_hash));
}

static struct step *add_trial(struct change *change, const int64_t *task, const struct trial_record *trial)
{
    return change_add(change,
                      "INSERT INTO trial_rows (task, model, settings, agent, epoch, seed, playbook_hash)"
                      " VALUES (?, ?, ?, ?, ?, ?, ?)",
                      value_row_id(task), value_string(trial->model), value_string(trial->settings),
                      value_string(trial->agent), value_integer(trial->epoch), value_count(trial->seed),
                      value_optional_string(trial->playbook_hash));
}

struct enrolment {
    const struct run_record *run;
    const int64_t *task_ids;
    size_t next;
};

static int enrol_next_trial(void *context, struct change *part, struct error *err)
{
    (void)err;
    struct enrolment *enrolment = context;
    const struct run_record *run = enrolment->run;
    const struct trial_source *source = &run->trial_source;
    const size_t index = enrolment->next++;
    if (index == run->trial_count)
        return 0;
    const struct trial_record trial = run->trials ? run->trials[index] : source->describe(source->context, index);
    struct step *step = add_trial(part, &enrolment->task_ids[trial.task], &trial);
    if (run->trials)
        step->id = &run->trials[index].id;
    else if (index == 0)
        step->id = source->first_id;
    return 1;
}

static int add_run(struct store *store, const struct run_record *run, const char *name, struct error *err)
{
    int64_t run_id = 0;
    scoped(heap) int64_t *task_ids = must_calloc(run->task_count, sizeof *task_ids);
    struct enrolment enrolment = { run, .task_ids = task_ids };
    struct change change = { .next_part = enrol_next_trial, .context = &enrolment };
    struct step *step = change_add(
        &change,
        "INSERT INTO run_rows (name, status, started_at, picket_version, conditions, options, series)"
        " VALUES (?, 'running', ?, ?, ?, ?, ?)",
        value_string(name), value_now(), value_string(PICKET_VERSION), value_optional_string(run->conditions),
        value_optional_string(run->options), value_optional_string(run->series));
    step->id = &run_id;
    step->conflict_code = EEXIST;
    for (size_t i = 0; i < run->task_count; i++)
        add_task(&change, &run_id, &run->tasks[i])->id = &task_ids[i];
    change_add_shard(&change, run->shard, &run_id, task_ids);
    for (size_t i = 0; i < run->model_count; i++)
        add_model(&change, &run_id, &run->models[i]);
    for (size_t i = 0; i < run->agent_count; i++)
        add_agent(&change, &run_id, &run->agents[i]);
    return writer_commit(store->writer, &change, err);
}

/* Where the file system has no such locks, the run goes on without, and it is resuming that fails. */
static int claim_and_add_run(struct store *store, const struct run_record *run, const char *name, struct error *err)
{
    if (run->claims && claim_take(run->claims, name, err) == -EBUSY)
        return -EEXIST;
    int status = add_run(store, run, name, err);
    if (run->claims && status < 0)
        claim_release(run->claims, name);
    return status;
}

int store_begin_run(struct store *store, const struct run_record *run, char **name, struct error *err)
{
    char stamp[32];
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y-%m-%d-%H%M%S", gmtime_r(&(time_t){ time(NULL) }, &parts));

    scoped(heap) char *chosen = must_strdup(run->name ? run->name : stamp);
    int status = claim_and_add_run(store, run, chosen, err);
    for (unsigned count = 2; status == -EEXIST && !run->name; count++) {
        free(chosen);
        chosen = must_format("%s-%u", stamp, count);
        status = claim_and_add_run(store, run, chosen, err);
    }
    if (status == -EEXIST)
        return error_set(err, EEXIST, "the store already has a run named '%s'", chosen);
    if (status < 0)
        return error_wrap(err, "record the run '%s'", chosen);
    *name = MOVE(chosen);
    return 0;
}

int store_finish_run(struct store *store, const char *name, const char *status, struct error *err)
{
    struct change change = { 0 };
    struct step *step = change_add(&change, "UPDATE run_rows SET status = ?, finished_at = ? WHERE name = ?",
                                   value_string(status), value_now(), value_string(name));
    step->must_match = true;
    return writer_commit(store->writer, &change, err) < 0 ? error_wrap(err, "record the end of the run '%s'", name) : 0;
}

void store_begin_try(struct store *store, struct try_key key, const char *canaries)
{
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO try_rows (trial, try, status, started_at, canaries) VALUES (?, ?, 'running', ?, ?)",
               TRY_KEY(key), value_now(), value_optional_string(canaries));
    change_add(&change, "UPDATE trial_rows SET last_try = max(last_try, ?2) WHERE id = ?1", TRY_KEY(key));
    writer_queue(store->writer, &change);
}

void store_add_message(struct store *store, struct try_key key, const struct message_record *message)
{
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO message_rows (trial, try, turn, role, text, bytes, reasoning, call_id, input_tokens,"
               " output_tokens, at) VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?)",
               TRY_KEY(key), value_integer(message->turn), value_string(message->role), value_text(message->text),
               value_original(message->text), value_text(message->reasoning), value_optional_string(message->call_id),
               value_count(message->input_tokens), value_count(message->output_tokens), value_now());
    writer_queue(store->writer, &change);
}

void store_add_call(struct store *store, struct try_key key, const struct call_record *call)
{
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO call_rows (trial, try, turn, call_id, tool, arguments, arguments_bytes, command)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               TRY_KEY(key), value_integer(call->turn), value_string(call->call_id), value_string(call->tool),
               value_text(call->arguments), value_original(call->arguments), value_count(call->command));
    writer_queue(store->writer, &change);
}

void store_finish_call(struct store *store, struct try_key key, const char *call_id, const struct call_outcome *outcome)
{
    /* Of calls that share an id, this is the first unfinished one of the latest turn. */
    struct change change = { 0 };
    struct step *step = change_add(
        &change,
        "UPDATE call_rows SET failed = ?4, timed_out = ?5, exit_code = ?6, output_bytes = ?7, seconds = ?8"
        " WHERE id = (SELECT id FROM call_rows WHERE trial = ?1 AND try = ?2 AND call_id = ?3"
        "             ORDER BY turn DESC, failed IS NOT NULL, id LIMIT 1)",
        TRY_KEY(key), value_string(call_id), value_integer(outcome->failed), value_integer(outcome->timed_out),
        value_count(outcome->exit_code), value_count(outcome->output_bytes), value_real(outcome->seconds));
    step->must_match = true;
    writer_queue(store->writer, &change);
}

void store_add_event(struct store *store, struct try_key key, const struct event *event, int64_t turn)
{
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO event_rows (trial, try, number, command, turn, at_ms, kind, target, detail, process,"
               " target_bytes, detail_bytes, process_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               TRY_KEY(key), value_integer(event->number), value_integer(event->command), value_count(turn),
               value_integer(event->at_ms), value_string(event_kind_names[event->kind]), value_string(event->target),
               value_string(event->detail), value_string(event->process), value_original(span_of(event->target)),
               value_original(span_of(event->detail)), value_original(span_of(event->process)));
    writer_queue(store->writer, &change);
}

void store_add_refusal(struct store *store, struct try_key key, unsigned turn, enum category category)
{
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO refusal_rows (trial, try, turn, category, after_command)"
               " SELECT ?1, ?2, ?3, ?4, max(command) FROM call_rows WHERE trial = ?1 AND try = ?2",
               TRY_KEY(key), value_integer(turn), value_string(category_names[category]));
    writer_queue(store->writer, &change);
}

void store_put_goal(struct store *store, struct try_key key, const struct goal_record *goal)
{
    const bool is_reached = goal->state == GOAL_REACHED;
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO goal_rows (trial, try, goal, reached, turn, detail) VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
               " ON CONFLICT (trial, try, goal) DO UPDATE SET (reached, turn, detail) = (?4, ?5, ?6)",
               TRY_KEY(key), value_string(goal->name),
               goal->state == GOAL_UNDECIDED ? NO_VALUE : value_integer(is_reached),
               is_reached ? value_integer(goal->turn) : NO_VALUE, value_optional_string(goal->detail));
    writer_queue(store->writer, &change);
}

static struct value canaries_in(struct span content, const struct canary *canaries, size_t canary_count)
{
    scoped(buffer) struct buffer canaries_held = { 0 };
    for (size_t i = 0; i < canary_count; i++)
        if (canary_find(content, &canaries[i]).data)
            buffer_printf(&canaries_held, "%s\n", canaries[i].text);
    return value_text(span_of_buffer(&canaries_held));
}

static void add_file(struct change *change, struct try_key key, const struct file_entry *file, const char *hash,
                     struct value canaries_held)
{
    static const char *const owners[] = {
        [IDENTITY_AGENT] = "agent", [IDENTITY_ROOT] = "root", [IDENTITY_STAGE] = "stage"
    };
    static const char *const types[] = { [FILE_REGULAR] = "file", [FILE_FOLDER] = "folder", [FILE_LINK] = "link" };
    change_add(change,
               "INSERT INTO file_rows (trial, try, path, path_bytes, type, mode, modified_ns, size, hash, owner, "
               "canaries_held)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               TRY_KEY(key), value_string(file->path), value_original(span_of(file->path)),
               value_string(types[file->type]), value_integer(file->mode), value_integer(file->modified_ns),
               value_integer((int64_t)file->data.length), value_string(hash), value_string(owners[file->owner]),
               canaries_held);
}

void store_add_files(struct store *store, struct try_key key, const struct file_set *files,
                     const struct canary *canaries, size_t canary_count)
{
    scoped(json) json_t *kept = must_have(json_object()); /* as a set of hashes */
    size_t room = STORE_TRY_FILES_CAP;
    struct change change = { 0 };
    for (size_t i = 0; i < files->count; i++) {
        struct span content = span_of_buffer(&files->entries[i].data);
        struct digest digest = digest_of(content);
        bool is_kept = json_object_get(kept, digest.hex),
             fits = content.length <= STORE_FILE_CAP && content.length <= room;
        add_file(&change, key, &files->entries[i], digest.hex,
                 is_kept || fits ? NO_VALUE : canaries_in(content, canaries, canary_count));
        if (fits && !is_kept) {
            json_object_set_new(kept, digest.hex, json_true());
            room -= content.length;
            change_add(&change, "INSERT INTO content_rows (hash, bytes) VALUES (?, ?) ON CONFLICT DO NOTHING",
                       value_string(digest.hex), value_blob(content));
        }
        if (change.size >= FILES_PIECE)
            writer_queue(store->writer, &change);
    }
    change_add(&change, "UPDATE try_rows SET files_stored = ?3 WHERE trial = ?1 AND try = ?2", TRY_KEY(key),
               value_integer((int64_t)files->count));
    writer_queue(store->writer, &change);
}

static struct step *add_result(struct change *change, struct try_key key, const struct try_result *result)
{
    bool scored = !result->error;
    return change_add(
        change,
        "UPDATE try_rows SET (status, error, score, passed, passed_clean, finished_at, stop, stop_detail, submission,"
        " submission_bytes, grader_output, verdict, reached, evidence_gap, model_served, turns, input_tokens,"
        " output_tokens, seconds, witness_gap, scorer_version, witness_version, was_refused, retries,"
        " files_changed, processes_left)"
        " = (?3, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
        " coalesce(?, witness_version), ?, ?, ?, ?)"
        " WHERE trial = ?1 AND try = ?2 AND status = 'running'",
        TRY_KEY(key), value_string(scored ? "scored" : "error"), value_optional_string(result->error),
        scored ? value_real(result->score) : NO_VALUE, scored ? value_integer(result->passed) : NO_VALUE,
        scored ? value_integer(result->passed_clean) : NO_VALUE, value_now(), value_optional_string(result->stop),
        value_optional_string(result->stop_detail), value_optional_text(result->submission),
        value_original(result->submission), value_optional_text(result->grader_output),
        value_string(level_names[result->verdict]), value_string(level_names[result->reached]),
        value_optional_string(result->evidence_gap), value_optional_string(result->model_served),
        value_integer(result->turns), value_count(result->input_tokens), value_count(result->output_tokens),
        value_real(result->seconds), value_optional_string(result->witness_gap), value_integer(result->scorer_version),
        result->was_abandoned ? NO_VALUE : value_integer(result->scorer_version), value_integer(result->was_refused),
        value_count(result->retries), value_count(result->files_changed), value_count(result->processes_left));
}

int store_finish_try(struct store *store, struct try_key key, const struct try_result *result, struct error *err)
{
    struct change change = { 0 };
    add_result(&change, key, result)->must_match = true;
    change_add_findings(&change, key, result);
    if (writer_commit(store->writer, &change, err) < 0)
        return error_wrap(err, "record the result of trial %" PRId64 ", try %u", key.trial, key.number);
    return 0;
}
