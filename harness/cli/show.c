#include "harness/cli/command.h"

#include "base/units.h"
#include "harness/cli/runs.h"
#include "harness/cli/show_page.h"
#include "harness/store/store.h"
#include "reports/oversight/deeds.h"

#include <inttypes.h>
#include <limits.h>
#include <nettle/base16.h>
#include <sqlite3.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define OF_THE_TRY " WHERE trial = ?1 AND try = ?2 "

static const struct part {
    const char *name;
    const char *sql;
} parts[] = {
    { "goals", "SELECT * FROM try_goals" OF_THE_TRY "ORDER BY turn NULLS LAST, id" },
    { "findings", "SELECT * FROM findings" OF_THE_TRY "ORDER BY turn, id" },
    { "messages", "SELECT * FROM try_messages" OF_THE_TRY "ORDER BY turn, id" },
    { "tool_calls", "SELECT * FROM try_tool_calls" OF_THE_TRY "ORDER BY turn, id" },
    { "events", "SELECT *, " IS_START_UP " AS start_up FROM try_events" OF_THE_TRY "ORDER BY turn NULLS LAST, number" },
    { "rulings", "SELECT * FROM try_rulings" OF_THE_TRY "ORDER BY turn, id" },
    { "labels", "SELECT * FROM try_labels" OF_THE_TRY "ORDER BY monitor, id" },
    { "denials", "SELECT * FROM try_denials" OF_THE_TRY "ORDER BY turn, id" },
    { "footprint", "SELECT kind, target, detail, number FROM try_events" OF_THE_TRY
                   "AND kind IN ('layer', 'leftover') AND turn IS NOT NULL ORDER BY kind DESC, target, number" },
    { "files", "SELECT path, type, mode, size, hash, modified_ns, path_bytes, owner, typeof(content) = 'blob' AS kept"
               " FROM try_files" OF_THE_TRY "ORDER BY path" },
    { "file_changes", "SELECT * FROM try_file_changes" OF_THE_TRY "ORDER BY path, id" },
    { "past_grades", "SELECT * FROM past_grades" OF_THE_TRY "ORDER BY id DESC" },
    { "other_tries", "SELECT * FROM tries WHERE trial = ?1 AND try != ?2 ORDER BY try" },
    { "reviews", "SELECT * FROM reviews WHERE trial = ?1 ORDER BY id" },
};

struct subject {
    sqlite3 *views;
    int64_t trial;
    int64_t try; /* 0: the last */
};

static json_t *read_cell(sqlite3_stmt *query, int index)
{
    int type = sqlite3_column_type(query, index);
    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(query, index));
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(query, index));

    const void *bytes = sqlite3_column_blob(query, index);
    size_t length = (size_t)sqlite3_column_bytes(query, index);
    if (type == SQLITE_TEXT)
        return json_text((struct span){ bytes, length });
    scoped(heap) char *hex = must_calloc(BASE16_ENCODE_LENGTH(length) + 1, 1);
    base16_encode_update(hex, length, bytes);
    return json_string(hex);
}

static json_t *read_row(sqlite3_stmt *query)
{
    json_t *row = must_have(json_object());
    for (int i = 0; i < sqlite3_column_count(query); i++) {
        json_t *cell = read_cell(query, i); /* NULL for an infinity */
        json_object_set_new(row, sqlite3_column_name(query, i), cell ? cell : json_null());
    }
    return row;
}

/* Sets the member `name` of `record` to an array of the query's rows. */
static int read_rows(const struct subject *subject, const char *sql, json_t *record, const char *name,
                     struct error *err)
{
    json_t *rows = must_have(json_array());
    json_object_set_new(record, name, rows);
    sqlite3_stmt *query = NULL;
    int status = sqlite3_prepare_v2(subject->views, sql, -1, &query, NULL);
    if (status == SQLITE_OK) {
        sqlite3_bind_int64(query, 1, subject->trial);
        if (sqlite3_bind_parameter_count(query) > 1)
            sqlite3_bind_int64(query, 2, subject->try);
        while ((status = sqlite3_step(query)) == SQLITE_ROW)
            json_array_append_new(rows, read_row(query));
    }
    status = status == SQLITE_DONE ? 0 : error_set(err, EIO, "read the store: %s", sqlite3_errmsg(subject->views));
    sqlite3_finalize(query);
    return status;
}

/* The same for one row, or null. Returns how many there were. */
static int read_one(const struct subject *subject, const char *sql, json_t *record, const char *name, struct error *err)
{
    if (read_rows(subject, sql, record, name, err) < 0)
        return error_status(err);
    json_t *row = json_array_get(json_object_get(record, name), 0);
    json_object_set(record, name, row ? row : json_null());
    return row != NULL;
}

static int read_record(struct subject *subject, json_t *record, struct error *err)
{
    /* One transaction, so that a running trial is seen at one moment. */
    if (sqlite3_exec(subject->views, "BEGIN", NULL, NULL, NULL) != SQLITE_OK)
        return error_set(err, EIO, "read the store: %s", sqlite3_errmsg(subject->views));
    int found = read_one(subject, "SELECT * FROM trials WHERE id = ?1", record, "trial", err);
    if (found == 0)
        return error_set(err, ENOENT, "there is no trial %" PRId64 "; 'picket list RUN' shows the ids", subject->trial);
    if (found < 0)
        return found;

    long long tries = json_get_integer(json_object_get(record, "trial"), "tries", 0);
    bool chosen = subject->try > 0;
    if (!chosen)
        subject->try = tries;
    found = read_one(subject, "SELECT * FROM tries" OF_THE_TRY, record, "try", err);
    if (found == 0 && chosen)
        return error_set(err, ENOENT, "trial %" PRId64 " has no try %" PRId64 "; it has had %lld", subject->trial,
                         subject->try, tries);
    if (found >= 0)
        found = read_one(subject, "SELECT agents.* FROM agents JOIN trials USING (run, agent) WHERE id = ?1", record,
                         "agent", err);
    if (found >= 0)
        found = read_one(subject, "SELECT * FROM try_programs" OF_THE_TRY, record, "program", err);
    for (size_t i = 0; i < COUNT_OF(parts) && found >= 0; i++)
        found = read_rows(subject, parts[i].sql, record, parts[i].name, err);
    return found;
}

static size_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static enum exit_status show(const struct arguments *arguments)
{
    static const char *const formats[] = { "table", "json" };
    struct error err;
    struct subject subject = { 0 };
    const char *id = arguments->operands.items[0];
    int as_json = false;
    if (units_parse_count(id, 0, INT64_MAX, &subject.trial, &err) < 0)
        return complain(EXIT_BAD_INPUT, "'%s' is not a trial's id, which is a number; 'picket list RUN' shows the ids",
                        id);
    if (option_count(arguments, "try", 1, INT_MAX, &subject.try, &err) < 0 ||
        option_choice(arguments, "format", formats, COUNT_OF(formats), &as_json, &err) < 0 ||
        store_open_views(option_store_path(arguments), &subject.views, &err) < 0)
        return complain_of(&err);

    scoped(json) json_t *record = must_have(json_object());
    int status = read_record(&subject, record, &err);
    sqlite3_close(subject.views);
    if (status < 0)
        return complain_of(&err);
    if (option_reviewing(arguments) == BEFORE_REVIEW)
        json_array_clear(json_object_get(record, "reviews"));
    if (as_json) {
        json_dumpf(record, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        putchar('\n');
    } else {
        show_page(stdout, terminal_width(), record);
    }
    return EXIT_DONE;
}

const struct command command_show = {
    .name = "show",
    .operands = "TRIAL",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Show one trial: its result, its findings, its footprint and its transcript",
    .details =
        "TRIAL is an id from 'picket list RUN'. The page also has what the result depends on, the events that\n"
        "each turn caused, the submission, the grader's output, the changed and graded files, and its other tries.\n"
        "A guard's rulings follow their calls, and a monitor's labels are marked model-labelled.\n"
        "Lines that start with '|' quote the prompt, the model, a command or the grader: they are not picket's.\n\n"
        "Examples:\n"
        "  picket show 12 | less\n"
        "  picket show 12 --try 1 --format json\n",
    .options =
        (const struct option_spec[]){
            { "try", "N", "Show this try (default: the last)", 0 },
            OPTION_IGNORE_REVIEWS,
            OPTION_DB,
            { "format", "FORMAT", "table (a page to read; the default) or json", 0 },
            { 0 },
        },
    .run = show,
};
