#include "harness/bundle/twins.h"

#include "base/hash.h"
#include "harness/bundle/copy.h"

/* What a store decides for itself. */
static const char *const local_columns[] = {
    "run_rows.name",        "run_rows.series",         "run_rows.import_hash",    "run_rows.bundle_hash",
    "task_rows.length_key", "baseline_rows.work_hash", "baseline_rows.is_repeat",
};

#define OF_ITS_TRIALS                                                                                           \
    " WHERE trial IN (SELECT trial_rows.id FROM trial_rows JOIN task_rows ON task_rows.id = task JOIN run_rows" \
    " ON run_rows.id = run WHERE run_rows.name IN (SELECT value FROM json_each(:runs))) ORDER BY id"

/* These only grow, and each entry has its time. */
static const char *const histories[] = {
    "SELECT json_array(at, decision, note, reviewer) AS entry FROM review_rows" OF_ITS_TRIALS,
    "SELECT replaced_at AS entry FROM past_verdict_rows" OF_ITS_TRIALS,
    "SELECT replaced_at AS entry FROM past_grade_rows" OF_ITS_TRIALS,
};

/* So do these, as a run goes on without gaining rows. */
static const char *const progress[] = {
    "SELECT status = 'finished' FROM runs WHERE " IN_SELECTED_RUNS,
    "SELECT resumes FROM runs WHERE " IN_SELECTED_RUNS,
    "SELECT count(*) FROM tries WHERE status != 'running' AND trial IN (SELECT id FROM trials WHERE " IN_SELECTED_RUNS
    ")",
};

/* It is fixed as a run begins. */
static const char plan_sql[] = "SELECT json_array(suite, task, variant, model, agent, epoch, seed) AS entry FROM trials"
                               " WHERE " IN_SELECTED_RUNS " ORDER BY id";

struct difference {
    bool adds, lacks; /* the offered run does */
    bool exists;
};

static void compare_lists(struct source *offered, struct source *stored, const char *sql, struct difference *out)
{
    scoped(rows) struct rows theirs = rows_select(offered, sql), ours = rows_select(stored, sql);
    do {
        rows_next(&theirs);
        rows_next(&ours);
    } while (theirs.present && ours.present && row_is(&ours, "entry", row_text(&theirs, "entry")));
    out->adds |= theirs.present;
    out->lacks |= ours.present;
}

static void compare_counts(int64_t theirs, int64_t ours, struct difference *out)
{
    out->adds |= theirs > ours;
    out->lacks |= theirs < ours;
}

struct print {
    int64_t rows;
    struct digest digest;
};

static void hash_cell(struct hasher *hasher, sqlite3_stmt *row, int index, int64_t first_id)
{
    int type = sqlite3_column_type(row, index);
    hasher_add(hasher, (struct span){ (const char *)&type, sizeof type });
    if (type == SQLITE_INTEGER) {
        int64_t number = sqlite3_column_int64(row, index) - first_id;
        hasher_add(hasher, (struct span){ (const char *)&number, sizeof number });
    } else if (type == SQLITE_FLOAT) {
        double number = sqlite3_column_double(row, index);
        hasher_add(hasher, (struct span){ (const char *)&number, sizeof number });
    } else if (type != SQLITE_NULL) {
        const char *bytes = sqlite3_column_blob(row, index);
        hasher_add_field(hasher, (struct span){ bytes ? bytes : "", (size_t)sqlite3_column_bytes(row, index) });
    }
}

/* A copy moves all of a table's ids by one amount, so they count from the run's first. */
static struct print take_print(struct source *run, const struct stored_table *table)
{
    scoped(heap) int64_t *first_ids = must_calloc(table->column_count, sizeof *first_ids);
    scoped(heap) bool *is_local = must_calloc(table->column_count, sizeof *is_local);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct stored_column *column = &table->columns[i];
        scoped(heap) char *name = must_format("%s.%s", table->name, column->name);
        is_local[i] = text_index(name, local_columns, COUNT_OF(local_columns)) >= 0;
        first_ids[i] = column->ids_of ? first_id_in(run, column->ids_of) : 0;
    }
    struct print print = { 0 };
    struct hasher hasher = hasher_start();
    scoped(rows) struct rows row = rows_select(run, table->select);
    for (; rows_next(&row); print.rows++)
        for (size_t i = 0; i < table->column_count; i++)
            if (!is_local[i])
                hash_cell(&hasher, row.statement, (int)i, first_ids[i]);
    print.digest = hasher_finish(&hasher);
    return print;
}

/* Two imports of the same records differ in when they were made, and perhaps in their order. */
static enum standing compare_runs(const struct layout *layout, struct source *offered, struct source *stored,
                                  bool has_same_records)
{
    struct difference plan = { 0 }, difference = { 0 };
    compare_lists(offered, stored, plan_sql, &plan);
    if ((plan.adds || plan.lacks) && !has_same_records)
        return STANDING_NEW;
    for (size_t i = 0; i < COUNT_OF(histories); i++)
        compare_lists(offered, stored, histories[i], &difference);
    for (size_t i = 0; i < COUNT_OF(progress); i++)
        compare_counts(sql_number(rows_select(offered, progress[i])), sql_number(rows_select(stored, progress[i])),
                       &difference);
    for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++) {
        if (table->role != ROLE_OF_RUN)
            continue;
        struct print theirs = take_print(offered, table), ours = take_print(stored, table);
        compare_counts(theirs.rows, ours.rows, &difference);
        difference.exists |= !has_same_records && !text_equal(theirs.digest.hex, ours.digest.hex);
    }
    if (difference.lacks)
        return difference.adds ? STANDING_DIVERGED : STANDING_EARLIER;
    return difference.adds || difference.exists ? STANDING_LATER : STANDING_SAME;
}

int twin_find(const struct layout *layout, struct source *offered, sqlite3 *store, int64_t latest, struct twin *out,
              struct error *err)
{
    scoped(rows) struct rows run = rows_select(offered, "SELECT * FROM runs WHERE " IN_SELECTED_RUNS);
    if (!rows_next(&run))
        return source_check(offered, err);
    scoped(source) struct source all = source_open(&(struct selection){ .views = store });
    scoped(rows) struct rows candidate =
        sql_rows(&all,
                 "SELECT name, import_hash = %Q AS has_same_records FROM run_rows WHERE id <= %lld"
                 " AND (has_same_records OR (started_at, picket_version) = (%Q, %Q)) ORDER BY name != %Q, id",
                 row_optional_text(&run, "import_hash"), (long long)latest, row_text(&run, "started_at"),
                 row_text(&run, "picket_version"), row_text(&run, "run"));
    while (out->standing != STANDING_SAME && rows_next(&candidate)) {
        const char *name = row_text(&candidate, "name");
        scoped(source) struct source stored = source_open(&(struct selection){ store, &name, 1 });
        enum standing standing = compare_runs(layout, offered, &stored, row_integer(&candidate, "has_same_records"));
        if (source_check(&stored, err) < 0)
            return error_status(err);
        if (standing > out->standing) {
            twin_drop(out);
            *out = (struct twin){ standing, must_strdup(name) };
        }
    }
    return source_check(&all, err) < 0 ? error_status(err) : source_check(offered, err);
}

void twin_drop(struct twin *twin)
{
    free(MOVE(twin->name));
}
