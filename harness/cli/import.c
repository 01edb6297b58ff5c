#include "harness/cli/import.h"

#include "base/files.h"

#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first that recognises the file reads it. The last takes whatever is left. */
static const struct importer *const importers[] = {
    &importer_bundle,
    &importer_inspect,
    &importer_metr,
};

static void import_drop(struct import *import)
{
    struct error ignored; /* the one write is waited for */
    sqlite3_close(import->views);
    store_close(import->store, &ignored);
    free(import->name);
}

int import_open_store(struct import *import, struct error *err)
{
    return store_open(import->store_path, &import->store, err) < 0
               ? error_status(err)
               : store_open_views(import->store_path, &import->views, err);
}

void import_remark(size_t count, const char *words)
{
    if (count > 0)
        complain(EXIT_DONE, "%s: %zu", words, count);
}

void import_print_name(const char *name)
{
    scoped(buffer) struct buffer shown = { 0 };
    text_for_terminal(&shown, span_of(name), TEXT_ONE_LINE);
    puts(buffer_text(&shown));
}

static char *stem_of(const char *path)
{
    /* A folder may be given as "logs/", or ".". */
    const char *given = path_name(path);
    scoped(heap) char *real = given[strspn(given, ".")] ? NULL : realpath(path, NULL);
    const char *name = real ? path_name(real) : given, *dot = strrchr(name, '.');
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        dot = NULL;
    struct buffer stem = { 0 };
    text_repair(&stem, (struct span){ name, dot && dot > name ? (size_t)(dot - name) : strlen(name) });
    return buffer_release(&stem);
}

/* Returns 1, and takes its name, if a run has the same records. */
static int find_twin(struct import *import, const char *hash, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = import->views });
    scoped(rows) struct rows run = rows_select(&source, "SELECT run, import_hash FROM runs");
    while (rows_next(&run)) {
        if (row_is(&run, "import_hash", hash)) {
            free(import->name);
            import->name = must_strdup(row_text(&run, "run"));
            return 1;
        }
    }
    return source_check(&source, err);
}

static int add_under_free_name(struct import *import, const struct imported_run *run, const char *suite,
                               struct error *err)
{
    const char *wanted_name = option_value(import->arguments, "name");
    scoped(heap) char *stem = stem_of(import->file);
    for (unsigned count = text_equal(stem, LATEST) ? 2 : 1;; count++) {
        free(import->name);
        import->name = wanted_name ? must_strdup(wanted_name) : must_format(count > 1 ? "%s-%u" : "%s", stem, count);
        int status = store_import(import->store, run, import->name, suite, err);
        if (status != -EEXIST || (status = find_twin(import, run->hash, err)) != 0)
            return status;
        if (wanted_name)
            return error_set(err, EEXIST, "the store already has a run named '%s'", wanted_name);
    }
}

static int tell_of_run(const struct import *import, struct error *err)
{
    const char *name = import->name;
    scoped(source) struct source source = source_open(&(struct selection){ import->views, &name, 1 });
    scoped(rows) struct rows run = rows_select(
        &source,
        "SELECT count(*) AS trials, count(DISTINCT json_array(suite, task)) AS tasks, total(model = 'human') AS human,"
        " count(DISTINCT nullif(model, 'human')) AS models,"
        " count(DISTINCT iif(human_minutes IS NULL AND kind = 'autonomy',"
        "                    json_array(suite, task), NULL)) AS without_length,"
        " total(json_array(task, model, imported_id) IN (SELECT json_array(task, model, imported_id) FROM trials"
        "        WHERE imported_id NOT NULL AND NOT " IN_SELECTED_RUNS ")) AS shared"
        " FROM trials WHERE " IN_SELECTED_RUNS);
    if (!rows_next(&run))
        return source_check(&source, err);
    size_t trials = (size_t)row_integer(&run, "trials"), models = (size_t)row_integer(&run, "models"),
           tasks = (size_t)row_integer(&run, "tasks");
    complain(EXIT_DONE, "imported %zu trial%s of %zu model%s on %zu task%s into %s", trials, plural(trials), models,
             plural(models), tasks, plural(tasks), import->store_path);
    import_remark((size_t)row_integer(&run, "human"), "trials by people, which are not fitted");
    import_remark((size_t)row_integer(&run, "without_length"),
                  "tasks without human_minutes, which stay out of horizons");
    import_remark((size_t)row_integer(&run, "shared"),
                  "trials that an earlier import has too, and that pooling would count twice");
    return 0;
}

int import_add_run(struct import *import, const struct imported_run *run, const char *suite, struct error *err)
{
    if (import_open_store(import, err) < 0)
        return error_status(err);
    int had = add_under_free_name(import, run, suite, err);
    return had != 0 ? had : tell_of_run(import, err);
}

/* A pipe can be read only once, so it is left to the last format, as is a file that cannot be read. */
static const struct importer *importer_of(const char *path)
{
    const struct importer *last = importers[COUNT_OF(importers) - 1];
    struct stat status;
    if (stat(path, &status) < 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return last;
    char bytes[IMPORT_HEAD_SIZE];
    struct span head = { 0 };
    if (S_ISREG(status.st_mode)) {
        scoped(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
        ssize_t length = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
        if (length < 0)
            return last;
        head = (struct span){ bytes, (size_t)length };
    }
    for (size_t i = 0; i + 1 < COUNT_OF(importers); i++)
        if (importers[i]->recognises(path, head))
            return importers[i];
    return last;
}

static int check_usage(const struct importer *importer, const struct arguments *arguments, struct error *err)
{
    const char *file = arguments->operands.items[0];
    if (arguments->operands.count > 1 && !importer->takes_several)
        return error_set(err, EINVAL, "'%s' is read as %s, and so must be imported alone", file, importer->what);
    for (const struct option_spec *option = arguments->command->options; option->name; option++) {
        bool is_taken = text_equal(option->name, "name") || text_equal(option->name, "db");
        for (const char *const *name = importer->options; name && *name; name++)
            is_taken |= text_equal(*name, option->name);
        if (!is_taken && option_value(arguments, option->name))
            return error_set(err, EINVAL, "'%s' is read as %s, where --%s does not apply", file, importer->what,
                             option->name);
    }
    return run_name_check(option_value(arguments, "name"), err);
}

static enum exit_status import_files(const struct arguments *arguments)
{
    struct error err;
    scoped(import) struct import import = { arguments, arguments->operands.items[0],
                                            .store_path = option_store_path(arguments) };
    const struct importer *importer = importer_of(import.file);
    int had = check_usage(importer, arguments, &err) < 0 ? -1 : importer->run(&import, &err);
    if (had < 0)
        return complain_of(&err);
    if (!import.name)
        return EXIT_DONE;
    if (had)
        complain(EXIT_DONE, "nothing was added: the store has these records as the run '%s'", import.name);
    import_print_name(import.name);
    return EXIT_DONE;
}

const struct command command_import = {
    .name = "import",
    .operands = "FILE...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Add results from elsewhere to the store, as a run",
    .details =
        "The format is told by the contents. It is imported whole or not at all, and a second time adds nothing.\n"
        "It prints the run's name.\n\n"
        "Formats:\n"
        "  A bundle        From 'picket export --to bundle'. It is checked, and its runs come whole\n"
        "  Inspect's logs  .eval or JSON files, or folders of them, which become one run with no verdicts\n"
        "  METR's records  JSON Lines or CSV, with task_id, alias and score_binarized, and for horizons\n"
        "                  human_minutes. They have no verdicts\n"
        "\nExamples:\n"
        "  picket import logs --name before && picket compare before after --pair-changed\n"
        "  picket import runs.jsonl --name metr && picket horizon metr\n",
    .options =
        (const struct option_spec[]){
            { "name", "RUN", "The run's name (default: the file's, less its ending)", 0 },
            { "suite", "NAME", "The suite that its tasks belong to (default: Inspect's task, or metr)", 0 },
            { "scorer", "NAME", "For Inspect: the score to take, as SCORER or SCORER.KEY, if a log has several",
              OPTION_REPEATS },
            { "pass-at", "NUMBER", "For Inspect: the lowest score that passes (default: 1)", 0 },
            { "kind", "KIND", "For Inspect: autonomy (the default), propensity or capability", 0 },
            { "tasks", "FILE", "For Inspect: CSV with task, and any of human_minutes, family and kind", 0 },
            { "replace", NULL, "For a bundle: let a later state of a run take the place of the store's", 0 },
            { "join", NULL, "For a bundle: let its runs enter this store's series, and share its tasks' lengths", 0 },
            { "max-size", "SIZE", "For a bundle: what it may unpack to (default: 256MiB, or 100 times its size)", 0 },
            OPTION_DB,
            { 0 },
        },
    .run = import_files,
};
