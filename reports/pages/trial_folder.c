#include "reports/pages/trial_folder.h"

#include "base/files.h"
#include "reports/pages/trial.h"
#include "reports/publish_queue.h"

#include <unistd.h>

static int write_trial(FILE *out, const void *context, struct error *err)
{
    const struct rows *trial = context;
    trial_page_write(out, trial);
    return source_check(trial->source, err);
}

static int write_trials_style(FILE *out, const void *context, struct error *err)
{
    (void)context, (void)err;
    frame_write_style(out, PAGE_TRIAL);
    return 0;
}

static int queue_pages(struct trial_folder *folder, struct publish_queue *queue, struct error *err)
{
    scoped(rows) struct rows trial = trial_page_rows(folder->source);
    while (rows_next(&trial)) {
        scoped(heap) char *name = must_format("%lld.html", row_integer(&trial, "id"));
        if (publish_queue_add(queue, name, write_trial, &trial, err) < 0)
            return error_status(err);
    }
    return source_check(folder->source, err);
}

static void *write_pages(void *context)
{
    struct trial_folder *folder = context;
    struct publish_queue *queue = NULL;
    struct error later;
    if (publish_queue_open(folder->path, &queue, &folder->failure) == 0)
        publish_queue_close(queue, queue_pages(folder, queue, &folder->failure) < 0 ? &later : &folder->failure);
    return NULL;
}

int trial_folder_begin(struct trial_folder *folder, const char *report, struct twins *sources, struct error *err)
{
    folder->path = must_format("%s/" TRIALS_FOLDER, report);
    if (folder_create(AT_FDCWD, folder->path, 0777, err) < 0 ||
        publish_file(folder->path, TRIALS_STYLE, write_trials_style, NULL, err) < 0)
        return error_status(err);
    folder->source = sources->second.views ? &sources->second : &sources->first;
    folder->has_thread = sources->second.views && pthread_create(&folder->thread, NULL, write_pages, folder) == 0;
    if (folder->has_thread)
        return 0;
    write_pages(folder);
    return trial_folder_finish(folder, err);
}

int trial_folder_finish(struct trial_folder *folder, struct error *err)
{
    if (folder->has_thread)
        pthread_join(folder->thread, NULL);
    folder->has_thread = false;
    if (!folder->failure.code)
        return 0;
    *err = folder->failure;
    return error_status(err);
}

void trial_folder_drop(struct trial_folder *folder)
{
    struct error ignored;
    trial_folder_finish(folder, &ignored);
    free(folder->path);
}

static int compare_ids(const void *left, const void *right)
{
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

int trial_folder_sweep(const char *report, struct source *source, struct error *err)
{
    scoped(heap) char *folder = must_format("%s/" TRIALS_FOLDER, report);
    scoped(heap) long long *ids = NULL;
    size_t count = 0;
    if (source) {
        scoped(rows) struct rows trial =
            rows_select(source, "SELECT id FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY id");
        while (rows_next(&trial))
            *ARRAY_PUSH(ids, count) = row_integer(&trial, "id");
        if (source_check(source, err) < 0)
            return error_status(err);
    }

    scoped(dir) DIR *pages = opendir(folder);
    if (!pages)
        return errno == ENOENT ? 0 : error_errno(err, "list '%s'", folder);
    for (const char *name = dir_next(pages); name; name = dir_next(pages)) {
        long long id = strtoll(name, NULL, 10);
        scoped(heap) char *page = must_format("%lld.html", id);
        bool current = count > 0 && bsearch(&id, ids, count, sizeof id, compare_ids);
        if (!current && text_equal(name, page) && file_starts_with(dirfd(pages), name, HTML_OPENING) &&
            unlinkat(dirfd(pages), name, 0) < 0)
            return error_errno(err, "remove the old page '%s/%s'", folder, name);
    }
    return 0;
}
