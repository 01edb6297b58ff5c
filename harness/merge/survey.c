#include "harness/merge/survey.h"

#include "base/json.h"
#include "harness/merge/input.h"
#include "harness/merge/kinship.h"

#include <sys/stat.h>

#define NAMELESS "merged"

struct surveyor {
    const struct merge_request *request;
    struct merge_input first; /* stays open, for the others to be held against */
    char *name;               /* its --name, or "" */
    json_t *seen;             /* for each shard's number: its execution, and the path where it was found */
};

static void surveyor_drop(struct surveyor *surveyor)
{
    merge_input_drop(&surveyor->first);
    free(surveyor->name);
    json_decref(surveyor->seen);
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Two nights of one command differ in nothing else. */
static int check_name(struct surveyor *surveyor, struct source *run, struct error *err)
{
    scoped(rows) struct rows split = rows_select(run, "SELECT name FROM split_rows WHERE run = " THE_RUN);
    if (!rows_next(&split))
        return source_check(run, err);
    if (!surveyor->name)
        surveyor->name = must_strdup(row_text(&split, "name"));
    if (surveyor->request->name || text_equal(surveyor->name, row_text(&split, "name")))
        return 0;
    return error_set(err, EINVAL,
                     "their --name differs: '%.100s' against '%.100s'. --run picks the runs of one name, and --name "
                     "merges them all the same",
                     surveyor->name, row_text(&split, "name"));
}

static int check_executions(struct surveyor *surveyor, const char *path, struct source *run, struct error *err)
{
    scoped(rows) struct rows shard = rows_select(run, "SELECT * FROM shard_rows WHERE run = " THE_RUN);
    while (rows_next(&shard)) {
        const char *number = row_text(&shard, "shard");
        const json_t *seen = json_object_get(surveyor->seen, number);
        if (!seen)
            json_object_set_new(surveyor->seen, number,
                                json_pack("{so so}", "execution", json_text(row_span(&shard, "execution")), "path",
                                          json_text(span_of(path))));
        else if (!row_is(&shard, "execution", json_get_string(seen, "execution")))
            return error_set(err, EINVAL, "'%s' and '%s' hold two different executions of shard %s; leave one out",
                             json_get_string(seen, "path"), path, number);
    }
    return source_check(run, err);
}

static int check_run(struct surveyor *surveyor, const struct merge_input *input, const char *name, struct error *err)
{
    const struct merge_input *first = &surveyor->first;
    scoped(source) struct source ours =
        source_open(&(struct selection){ first->store, (const char *const *)first->runs.items, 1 });
    scoped(source) struct source theirs = source_open(&(struct selection){ input->store, &name, 1 });
    if (kinship_check(&ours, &theirs, err) < 0 || check_name(surveyor, &theirs, err) < 0)
        return err->code == EINVAL
                   ? error_wrap(err, "'%s' and '%s' are not shards of one run", first->path, input->path)
                   : error_wrap(err, "'%s'", input->path);
    return check_executions(surveyor, input->path, &theirs, err);
}

/* Returns 1 if it has something to merge. */
static int look_at(struct surveyor *surveyor, const char *path, struct error *err)
{
    const struct merge_request *request = surveyor->request;
    scoped(merge_input) struct merge_input opened = { 0 };
    if (merge_input_open(request, path, &opened, err) < 0)
        return error_status(err);
    /* A pattern such as *.db takes in the merged store the second time. */
    if (is_same_file(path, request->store_path))
        return opened.has_lone_shard
                   ? error_set(err, EINVAL, "'%s' is a shard's store, which a merge never changes; give --db another",
                               path)
                   : 0;
    if (opened.is_empty) {
        notes_add(request->remarks, "'%s' holds no run yet", path);
        return 0;
    }
    if (opened.runs.count == 0 && request->run)
        return error_set(err, EINVAL, "'%s' holds no shard named '%s'", path, request->run);
    if (opened.runs.count == 0)
        return error_set(err, EINVAL, "'%s' holds no run that was made with --shard; 'picket import' adds whole runs",
                         path);
    const struct merge_input *input = &opened;
    if (!surveyor->first.store) {
        surveyor->first = opened;
        opened = (struct merge_input){ 0 };
        input = &surveyor->first;
    }
    for (size_t i = 0; i < input->runs.count; i++)
        if (check_run(surveyor, input, input->runs.items[i], err) < 0)
            return error_status(err);
    return 1;
}

int merge_survey_make(const struct merge_request *request, struct merge_survey *out, struct error *err)
{
    scoped(surveyor) struct surveyor surveyor = { request, .seen = must_have(json_object()) };
    for (size_t i = 0; i < request->input_count; i++) {
        const char *path = request->inputs[i];
        /* To open the first once more would drop SQLite's locks on it. */
        const int found =
            surveyor.first.store && is_same_file(path, surveyor.first.path) ? 0 : look_at(&surveyor, path, err);
        if (found < 0)
            return found;
        if (found)
            notes_add(&out->paths, "%s", path);
    }
    if (!surveyor.name)
        return error_set(err, EINVAL, "none of the stores holds a shard");
    out->name = must_strdup(request->name ? request->name : *surveyor.name ? surveyor.name : NAMELESS);
    return 0;
}

void merge_survey_drop(struct merge_survey *survey)
{
    notes_drop(&survey->paths);
    free(survey->name);
}
