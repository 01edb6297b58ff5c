#include "harness/import/inspect/evals.h"

#include "base/files.h"
#include "base/hash.h"
#include "harness/import/inspect/fields.h"
#include "harness/import/inspect/log.h"
#include "harness/models/secrets.h"
#include "harness/models/settings.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEWEST_VERSION = 2, DEEPEST_FOLDER = 32, LONGEST_VARIANT = 80 };

/* They change how a request gets through, and not its answer. Headers may hold keys besides. */
static const char *const not_settings[] = { "max_retries",
                                            "max_transient_retries",
                                            "timeout",
                                            "attempt_timeout",
                                            "stream_idle_timeout",
                                            "max_connections",
                                            "adaptive_connections",
                                            "extra_headers",
                                            "cache",
                                            "cache_prompt",
                                            "batch" };

static char *settings_of(const json_t *header)
{
    scoped(json) json_t *settings = must_have(json_object());
    const json_t *configs[] = { FIELD(header, "eval", "model_generate_config"), FIELD(header, "plan", "config") };
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach((json_t *)configs[i], key, value)
            if (!json_is_null(value) && text_index(key, not_settings, COUNT_OF(not_settings)) < 0 &&
                !secret_is_likely(key, value))
                json_object_set(settings, key, value);
    }
    /* Settings label the figures, which are shared where prompts are not. */
    struct span prompt = json_get_span(settings, "system_message");
    if (prompt.data)
        json_object_set_new(settings, "system_message", json_sprintf("sha256:%.12s", digest_of(prompt).hex));
    return settings_text(settings);
}

static char *limits_of(const json_t *config)
{
    static const struct {
        const char *theirs, *ours;
        double scale;
    } names[] = { { "turn_limit", "turns", 1 },        { "message_limit", "messages", 1 },
                  { "max_messages", "messages", 1 },   { "token_limit", "tokens", 1 },
                  { "time_limit", "wall_time", 1000 }, { "working_limit", "working_time", 1000 } };
    scoped(json) json_t *limits = must_have(json_object());
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double amount = field_amount(FIELD(config, names[i].theirs));
        put_count(limits, names[i].ours, isnan(amount) ? -1 : llround(amount * names[i].scale));
    }
    put_real(limits, "cost", field_amount(FIELD(config, "cost_limit")));
    return json_object_size(limits) > 0 ? settings_text(limits) : NULL;
}

static const char *keep(struct evals *evals, char *text)
{
    return text ? arena_adopt(&evals->texts, text) : NULL;
}

static int read_name(struct evals *evals, const json_t *object, const char *key, const char **out, struct error *err)
{
    *out = keep(evals, field_name(FIELD(object, key)));
    return *out ? 0 : error_set(err, EINVAL, "%s: expected a name", key);
}

static int read_own(struct evals *evals, struct eval *eval, struct error *err)
{
    const json_t *settings = FIELD(eval->own, "settings");
    if (!json_is_object(settings))
        return error_set(err, EINVAL, "settings: expected a JSON object");
    eval->settings = keep(evals, settings_text(settings));
    if (read_name(evals, eval->own, "suite", &eval->task, err) < 0 ||
        read_name(evals, eval->own, "variant", &eval->variant, err) < 0)
        return error_status(err);
    return read_name(evals, eval->own, "agent", &eval->agent, err);
}

static int read_header(struct evals *evals, struct eval *eval, struct error *err)
{
    const json_t *header = eval->header, *spec = FIELD(header, "eval");
    if (!json_is_object(spec))
        return error_set(err, EINVAL, "it has no 'eval', so it is no log of Inspect's");
    if (json_get_integer(header, "version", 0) > NEWEST_VERSION)
        return error_set(err, EINVAL, "version: picket reads up to %d, and this is %lld", NEWEST_VERSION,
                         json_get_integer(header, "version", 0));
    if (read_name(evals, spec, "task", &eval->task, err) < 0 || read_name(evals, spec, "model", &eval->model, err) < 0)
        return error_wrap(err, "eval");
    eval->created = field_time(FIELD(spec, "created"));
    if (isnan(eval->created))
        return error_set(err, EINVAL, "eval: created: expected a time in ISO 8601");
    eval->completed = fmax(field_time(FIELD(header, "stats", "completed_at")), 0);
    eval->succeeded = text_equal(json_get_string(header, "status"), "success");
    const char *id = field_text(FIELD(spec, "task_id")), *solver = field_text(FIELD(spec, "solver"));
    eval->identity =
        keep(evals, must_format("%s\n%s\n%s", id ? id : json_get_string(spec, "created"), eval->task, eval->model));
    eval->agent = solver ? keep(evals, must_format("inspect/%s", path_name(solver))) : "inspect";
    eval->settings = keep(evals, settings_of(header));
    eval->limits = keep(evals, limits_of(FIELD(spec, "config")));
    eval->own = FIELD(spec, "metadata", "picket", "picket_version") ? FIELD(spec, "metadata", "picket") : NULL;
    return eval->own && read_own(evals, eval, err) < 0 ? error_wrap(err, "eval: metadata.picket") : 0;
}

static int add_log(struct evals *evals, const char *path, struct error *err)
{
    struct eval *eval = ARRAY_PUSH(evals->items, evals->count);
    eval->path = arena_text(&evals->texts, span_of(path));
    struct stat status;
    if (stat(path, &status) == 0)
        eval->modified = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    if (log_read_header(path, &eval->header, err) < 0)
        return error_status(err);
    return read_header(evals, eval, err) < 0 ? error_wrap(err, "%s", path) : 0;
}

/* A folder of logs holds manifests too. What is named as a log is one, however broken. */
static bool is_log(const char *path)
{
    const char *name = path_name(path);
    if (fnmatch("*.eval", name, 0) == 0 || fnmatch("[0-9]*-[0-9]*-[0-9][0-9]T[0-9]*.json", name, 0) == 0)
        return true;
    char head[4096];
    scoped(fd) int fd = fnmatch("*.json", name, 0) == 0 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    ssize_t length = fd < 0 ? -1 : read(fd, head, sizeof head);
    return length > 0 && log_is_recognised((struct span){ head, (size_t)length });
}

static bool holds_merged_shards(const char *folder)
{
    const char *ending = strrchr(folder, '.');
    scoped(heap) char *merged =
        text_equal(ending, ".shards") ? must_format("%.*s.eval", (int)(ending - folder), folder) : NULL;
    return merged && access(merged, F_OK) == 0;
}

static int add_folder(struct evals *evals, const char *folder, int depth, struct error *err)
{
    scoped(dir) DIR *dir = depth < DEEPEST_FOLDER ? opendir(folder) : NULL;
    if (!dir)
        return error_set(err, EINVAL, "%s: %s", folder, depth < DEEPEST_FOLDER ? strerror(errno) : "it lies too deep");
    for (const char *name = dir_next(dir); name; name = dir_next(dir)) {
        scoped(heap) char *path = must_format("%s%s%s", folder, *path_name(folder) ? "/" : "", name);
        struct stat status;
        bool is_folder = lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
        if (*name == '.' || (is_folder ? holds_merged_shards(path) : !is_log(path)))
            continue;
        if ((is_folder ? add_folder(evals, path, depth + 1, err) : add_log(evals, path, err)) < 0)
            return error_status(err);
    }
    return 0;
}

static int order_of(double left, double right)
{
    return (left > right) - (left < right);
}

/* A copy that was scored again, or edited, differs only in when it was written. Inspect goes by that too. */
static int compare_evals(const void *left, const void *right)
{
    const struct eval *a = left, *b = right;
    const int orders[] = { order_of(a->first_created, b->first_created),
                           strcmp(a->identity, b->identity),
                           order_of(b->created, a->created),
                           b->succeeded - a->succeeded,
                           order_of(b->completed, a->completed),
                           order_of(b->modified, a->modified),
                           strcmp(a->path, b->path) };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return 0;
}

static void put_in_order(struct evals *evals)
{
    qsort(evals->items, evals->count, sizeof *evals->items, compare_evals);
    for (size_t i = evals->count; i-- > 0;) {
        struct eval *eval = &evals->items[i];
        bool is_retry = i + 1 < evals->count && text_equal(eval->identity, eval[1].identity);
        eval->first_created = is_retry ? eval[1].first_created : eval->created;
    }
    qsort(evals->items, evals->count, sizeof *evals->items, compare_evals);
}

static const json_t *arguments_of(const struct eval *eval)
{
    return FIELD(eval->header, "eval", "task_args");
}

/* As "level=hard,shots=5". */
static char *spell_arguments(const char *json)
{
    scoped(json) json_t *arguments = must_have(json_loads(json, JSON_ALLOW_NUL, NULL));
    struct buffer text = { 0 };
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(arguments, key, value) {
        scoped(heap) char *name = field_name(value),
                          *written =
                              name ? NULL
                                   : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));
        buffer_printf(&text, "%s%s=%s", text.length > 0 ? "," : "", key, name ? name : (char *)must_have(written));
    }
    return buffer_release(&text);
}

/* Of the arguments that are not the same in every eval of the task. */
static char *variant_of(const struct evals *evals, const struct eval *eval)
{
    scoped(json) json_t *differing = must_have(json_object());
    for (const struct eval *other = evals->items; other < evals->items + evals->count; other++) {
        const char *key = NULL;
        json_t *value = NULL;
        if (!other->own && text_equal(other->task, eval->task))
            json_object_foreach((json_t *)arguments_of(eval), key, value)
                if (!json_equal(value, json_object_get(arguments_of(other), key)))
                    json_object_set(differing, key, value);
    }
    if (json_object_size(differing) == 0)
        return must_strdup("default");
    scoped(heap) char *sorted = settings_text(differing);
    /* A variant's name is in redacted reports, and an argument may be a prompt. */
    if (strlen(sorted) > LONGEST_VARIANT || strchr(sorted, ' ') || secret_is_likely("", differing))
        return must_format("arguments-%.12s", digest_of(span_of(sorted)).hex);
    return spell_arguments(sorted);
}

int evals_load(const char *const *paths, size_t count, struct evals *out, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        size_t before = out->count;
        bool is_folder = stat(paths[i], &status) == 0 && S_ISDIR(status.st_mode);
        if ((is_folder ? add_folder(out, paths[i], 0, err) : add_log(out, paths[i], err)) < 0)
            return error_status(err);
        if (out->count == before)
            return error_set(err, EINVAL, "%s: the folder holds none of Inspect's logs", paths[i]);
    }
    put_in_order(out);
    for (struct eval *eval = out->items; eval < out->items + out->count; eval++)
        if (!eval->own)
            eval->variant = keep(out, variant_of(out, eval));
    return 0;
}

void evals_drop(struct evals *evals)
{
    for (size_t i = 0; i < evals->count; i++)
        json_decref(evals->items[i].header);
    free(evals->items);
    arena_drop(&evals->texts);
}
