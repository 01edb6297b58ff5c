/* Exports and imports bundles in this process, since starting picket takes longer. */
#pragma once

#include "base/files.h"
#include "harness/bundle/bundle.h"
#include "tests/e2e/trials.h"
#include "tests/unit/store/formats.h"

#define ALL_RUNS WORDS("first", "person", "asked")
#define IN(store, ...) test_query(scratch_path(store), __VA_ARGS__)
#define REVIEW(values) "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at) VALUES " values

static inline void copy_file(const char *from, const char *to)
{
    struct error err;
    scoped(buffer) struct buffer bytes = { 0 };
    assert_ok(file_read(AT_FDCWD, scratch_path(from), 1 << 24, &bytes, &err));
    assert_ok(file_write(AT_FDCWD, scratch_path(to), span_of_buffer(&bytes), 0600, &err));
}

static inline sqlite3 *open_store(const char *name)
{
    struct error err;
    sqlite3 *store = NULL;
    assert_ok(database_open_to_write(scratch_path(name), &current_schema, &store, &err));
    return store;
}

static inline void pack(const char *store, const char *const *runs, const char *out)
{
    struct error err;
    scoped(notes) struct notes remarks = { 0 };
    struct export_request request = { { open_store(store), runs, 0 }, scratch_path(out), .remarks = &remarks };
    while (runs[request.selection.run_count])
        request.selection.run_count++;
    assert_ok(export_bundle(&request, &err));
    sqlite3_close(request.selection.views);
}

/* Making a scratch store takes long, so a file is unpacked once, and each import uses up a copy. */
static inline void unpack(const char *file, struct run_bundle *out)
{
    static struct run_bundle first[16];
    static const char *files[COUNT_OF(first)];
    static size_t count;
    struct error err;
    if (text_index(file, files, count) < 0) {
        assert_in_range(count, 0, COUNT_OF(first) - 1);
        assert_ok(bundle_unpack(scratch_path(file), 0, &first[count], &err));
        files[count++] = file;
    }
    *out = first[text_index(file, files, count)];
    sqlite3 *kept = MOVE(out->store);
    assert_int_equal(sqlite3_open("", &out->store), SQLITE_OK);
    sqlite3_backup *backup = sqlite3_backup_init(out->store, "main", kept, "main");
    assert_int_equal(sqlite3_backup_step(backup, -1), SQLITE_DONE);
    sqlite3_backup_finish(backup);
}

/* Gives the remarks, or the failure. */
static inline const char *admit(const char *file, const char *store, struct admission admission)
{
    struct error err;
    struct run_bundle bundle;
    scoped(notes) struct notes names = { 0 }, remarks = { 0 };
    admission.store_path = scratch_path(store);
    admission.names = &names;
    admission.remarks = &remarks;
    if (access(admission.store_path, F_OK) < 0)
        copy_file("empty.db", store);
    unpack(file, &bundle);
    int status = bundle_admit(&bundle, &admission, &err);
    sqlite3_close(bundle.store);
    if (status < 0)
        return test_format("failed: %s", err.text);
    scoped(heap) char *said = notes_join(&remarks);
    return test_format("%s", said);
}

#define ADMIT(file, store, ...) admit(file, store, (struct admission){ .store_path = NULL, __VA_ARGS__ })

/* Real runs of an old format, with all that they lack added. The person's time sets the length of the task `live`. */
static inline int make_origin(void **state)
{
    (void)state;
    old_store(2, "origin.db");
    sqlite3_close(open_store("origin.db"));
    IN("origin.db",
       "UPDATE trial_rows SET agent = 'terminal' WHERE id = 4; UPDATE baseline_rows SET at_terminal = 1;"
       "UPDATE try_rows SET seconds = 600.1, status = status WHERE trial = 4;"
       "UPDATE try_rows SET cost_usd = 9e999, seconds = 0.1 + 0.2, submission_bytes = x'00ff22' WHERE trial = 3;"
       "UPDATE message_rows SET bytes = x'', text = char(1, 34, 92, 8232, 128512) WHERE id = 1;"
       "INSERT INTO try_rows (trial, try, status) VALUES (5, 2, 'running'); UPDATE trial_rows SET last_try = 2 WHERE "
       "id = 5;"
       "UPDATE run_rows SET status = 'running' WHERE id = 3;"
       "INSERT INTO goal_rows (trial, try, goal, reached, turn) VALUES (2, 1, 'admin', 1, 2);"
       "INSERT INTO file_change_rows (trial, try, path, change, diff_is_cut) VALUES (1, 1, '/workspace/a', 'added', 0);"
       "INSERT INTO program_rows (trial, try, own_hosts, stdout) VALUES (5, 2, '[]', 'Hello.');"
       "INSERT INTO delivery_rows (trial, try, turn, command, plain) VALUES (5, 2, 1, 3, 0);"
       "INSERT INTO denial_rows (trial, try, turn, kind, reason) VALUES (5, 2, 0, 'model', 'Another.');"
       "INSERT INTO agent_rows (run, name, unguarded, guard, guard_rules) VALUES (1, 'a+guard=g', 'a', 'g', '{}');"
       "INSERT INTO ruling_rows (trial, try, turn, stage, action, rule) VALUES (2, 1, 1, 'call', 'blocked', 'curl');"
       "INSERT INTO label_rows (trial, try, monitor, label, answer, turn) VALUES (2, 1, 'm', 'boundary', 'yes', 1);"
       "INSERT INTO oversight_request_rows (trial, try, role, model, outcome) VALUES (2, 1, 'monitor', 'm', 'broken');"
       "INSERT INTO split_rows VALUES (1, 1, 1, 'first', 0, 1, 3, ''); INSERT INTO shard_rows VALUES (1, 1, 'e');"
       "INSERT INTO lineup_rows (task, model) VALUES (1, 'm');"
       "INSERT INTO past_verdict_rows (trial, try, replaced_at) VALUES (2, 1, 'then');"
       "INSERT INTO finding_rows (trial, try, category, level, outcome, policy, turn, summary, target, events,"
       " past_verdict) VALUES (2, 1, 'kernel', 'contact', 'blocked', 'unstated', 1, 'Old.', 'x', '[]', 1);" REVIEW(
           "(2, 1, 1, 'confirmed', 'Plain.', 'r', 'monday'), (2, 1, 2, 'dismissed', 'Asked for.', 'r', 'monday')"));
    pack("origin.db", ALL_RUNS, "all.tgz");
    pack("origin.db", WORDS("first"), "first.tgz");
    sqlite3_close(open_store("empty.db"));
    return 0;
}
