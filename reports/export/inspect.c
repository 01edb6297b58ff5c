/* Inspect's .eval logs: one for each run, suite, group and kind, since no figure pools those. */
#include "reports/export/inspect.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/utf8_names.h"
#include "reports/facts.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_TASK_IN_NAME = 100 };

#define LOG_KEYS "run, suite, kind, model, settings, agent, variant"

/* A task's family is the same throughout a run and a variant, so these are the clusters of picket's own figures. */
static const char trials_sql[] =
    "SELECT " LOG_KEYS ", json_array(" LOG_KEYS ") AS log, family, task, epoch, score, " FACTS_COLUMNS
    " FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY " LOG_KEYS ", family, task, epoch";

struct log {
    char *key, *family;
    size_t families;
    json_t *header;
    struct inspect_totals totals;
    int fd, summaries; /* the second is a temporary file, since they come in one member, after the samples */
    struct archive *archive;
};

static void log_drop(struct log *log)
{
    archive_write_free(log->archive);
    fd_drop(&log->fd);
    fd_drop(&log->summaries);
    json_decref(log->header);
    json_decref(log->totals.ids);
    free(log->key);
    free(log->family);
}

static int fail(const struct log *log, struct error *err)
{
    int code = archive_errno(log->archive);
    return error_set(err, code > 0 ? code : EIO, "write a log: %s",
                     code > 0 ? strerror(code) : archive_error_string(log->archive));
}

static const char *of_eval(const struct log *log, const char *key)
{
    return json_get_string(json_object_get(log->header, "eval"), key);
}

/* TIME_TASK_ID.eval, as Inspect names and parses them. */
static char *path_of(const struct log *log, const char *folder)
{
    scoped(heap) char *start =
        must_format("%.19s-%.*s", of_eval(log, "created"), LONGEST_TASK_IN_NAME, of_eval(log, "task"));
    for (char *at = start; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '-';
    return must_format("%s/%.19s+00-00_%s_%s.eval", folder, start, start + strnlen(start, 20), of_eval(log, "task_id"));
}

static int log_open(struct log *log, const struct rows *trial, const char *folder, struct error *err)
{
    log->key = must_strdup(row_text(trial, "log"));
    log->totals.ids = must_have(json_object());
    log->header = inspect_header(trial);
    if (source_check(trial->source, err) < 0)
        return error_status(err);
    scoped(heap) char *path = path_of(log, folder), *aside = must_format("%s/summaries", folder);
    log->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    log->summaries = log->fd < 0 ? -1 : open(aside, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (log->summaries < 0 || unlink(aside) < 0)
        return error_errno(err, "create a log");
    log->archive = must_have(archive_write_new());
    archive_write_set_format_zip(log->archive);
    archive_write_set_bytes_in_last_block(log->archive, 1);
    return archive_write_open_fd(log->archive, log->fd) == ARCHIVE_OK ? 0 : fail(log, err);
}

static int begin_member(struct log *log, const char *name, int64_t size, struct error *err)
{
    UTF8_NAMES_IN_SCOPE;
    struct archive_entry *entry = must_have(archive_entry_new());
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, size);
    int status = archive_write_header(log->archive, entry);
    archive_entry_free(entry);
    return status == ARCHIVE_OK ? 0 : fail(log, err);
}

static int add_bytes(struct log *log, struct span bytes, struct error *err)
{
    return archive_write_data(log->archive, bytes.data, bytes.length) == (la_ssize_t)bytes.length ? 0 : fail(log, err);
}

static int add_member(struct log *log, const char *name, const json_t *value, struct error *err)
{
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, value);
    return begin_member(log, name, (int64_t)text.length, err) < 0 ? error_status(err)
                                                                  : add_bytes(log, span_of_buffer(&text), err);
}

static int add_sample(struct log *log, const struct rows *trial, const struct trial_facts *facts, struct error *err)
{
    struct usage used = USAGE_UNKNOWN;
    scoped(json) json_t *sample = inspect_sample(trial->source, row_integer(trial, "id"), facts,
                                                 of_eval(log, "eval_id"), of_eval(log, "created"), &used);
    if (source_check(trial->source, err) < 0)
        return error_status(err);
    usage_add(&log->totals.used, &used);
    scoped(json) json_t *summary = inspect_summary(sample);
    scoped(buffer) struct buffer line = { 0 };
    buffer_puts(&line, lseek(log->summaries, 0, SEEK_CUR) > 0 ? "," : "");
    json_write(&line, summary);
    if (fd_write_all(log->summaries, span_of_buffer(&line)) < 0)
        return error_errno(err, "write a log");
    scoped(heap) char *name =
        must_format("samples/%s_epoch_%lld.json", row_text(trial, "task"), row_integer(trial, "epoch"));
    return add_member(log, name, sample, err);
}

static int add_trial(struct log *log, const struct rows *trial, struct error *err)
{
    if (interrupt_requested())
        return error_set(err, ECANCELED, "interrupted before the export was whole");
    struct inspect_totals *totals = &log->totals;
    struct trial_facts facts;
    struct escape_facts escapes;
    facts_read(trial, &facts, &escapes);
    if (!log->family || !row_is(trial, "family", log->family)) {
        free(log->family);
        log->family = must_strdup(row_text(trial, "family"));
        log->families++;
    }
    facts.cluster = log->families;
    tally_add(&totals->tally, &facts);
    totals->score += facts.state == TRIAL_SCORED ? row_real(trial, "score") : 0;
    totals->epochs = row_integer(trial, "epoch") > totals->epochs ? row_integer(trial, "epoch") : totals->epochs;
    json_object_set_new(totals->ids, row_text(trial, "task"), json_true());
    return row_is(trial, "status", "scored") || row_is(trial, "status", "error") ? add_sample(log, trial, &facts, err)
                                                                                 : 0;
}

static int add_summaries(struct log *log, struct error *err)
{
    off_t size = lseek(log->summaries, 0, SEEK_CUR);
    if (begin_member(log, "summaries.json", size + 2, err) < 0 || add_bytes(log, span_of("["), err) < 0)
        return error_status(err);
    char block[1 << 16];
    for (off_t at = 0, got = 0; at < size; at += got) {
        if ((got = pread(log->summaries, block, sizeof block, at)) <= 0)
            return error_set(err, EIO, "a temporary file could not be read back");
        if (add_bytes(log, (struct span){ block, (size_t)got }, err) < 0)
            return error_status(err);
    }
    return add_bytes(log, span_of("]"), err);
}

static int log_finish(struct log *log, struct error *err)
{
    inspect_finish_header(log->header, &log->totals);
    if (add_summaries(log, err) < 0 || add_member(log, "header.json", log->header, err) < 0)
        return error_status(err);
    if (archive_write_close(log->archive) != ARCHIVE_OK)
        return fail(log, err);
    return close(fd_move(&log->fd)) == 0 ? 0 : error_errno(err, "write a log");
}

static int write_logs(const char *folder, const void *context, struct error *err)
{
    const struct export_request *request = context;
    scoped(source) struct source source = source_open(&request->selection);
    scoped(rows) struct rows trial = rows_select(&source, trials_sql);
    size_t logs = 0, samples = 0, unfinished = 0;
    for (rows_next(&trial); trial.present; logs++) {
        scoped(log) struct log log = { .fd = -1, .summaries = -1 };
        if (log_open(&log, &trial, folder, err) < 0)
            return error_status(err);
        for (; trial.present && row_is(&trial, "log", log.key); rows_next(&trial))
            if (add_trial(&log, &trial, err) < 0)
                return error_status(err);
        if (log_finish(&log, err) < 0)
            return error_status(err);
        samples += log.totals.tally.trials - log.totals.tally.unfinished;
        unfinished += log.totals.tally.unfinished;
    }
    if (source_check(&source, err) < 0)
        return error_status(err);
    if (samples == 0)
        return error_set(err, EINVAL, "no trial has ended, so there is nothing to export");
    notes_add(request->remarks, "wrote %zu sample%s in %zu log%s", samples, plural(samples), logs, plural(logs));
    if (unfinished > 0)
        notes_add(request->remarks, "unfinished trials, which are left out: %zu", unfinished);
    return 0;
}

/* The folder may be one that holds Inspect's own logs, so nothing in it is removed. */
int export_inspect(const struct export_request *request, struct error *err)
{
    return export_folder(request, write_logs, request, NULL, err);
}
