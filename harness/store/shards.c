#include "harness/store/shards.h"

#include "base/hash.h"
#include "harness/store/records.h"

void change_add_shard(struct change *change, const struct shard_record *record, const int64_t *run,
                      const int64_t *tasks)
{
    if (!record)
        return;
    char execution[17];
    random_hex(execution, sizeof execution - 1);
    change_add(change,
               "INSERT INTO split_rows (run, shard, shards, name, seed, epochs, trials, graders_hash)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               value_row_id(run), value_integer(record->shard.number), value_integer(record->shard.count),
               value_optional_string(record->name), value_integer(record->seed), value_integer(record->epochs),
               value_integer((int64_t)record->whole_trials), value_string(record->graders_hash));
    change_add(change, "INSERT INTO shard_rows (run, shard, execution) VALUES (?, ?, ?)", value_row_id(run),
               value_integer(record->shard.number), value_string(execution));
    for (const struct lineup_record *entry = record->lineup; entry < record->lineup + record->lineup_count; entry++)
        change_add(change, "INSERT INTO lineup_rows (task, model, playbook_hash) VALUES (?, ?, ?)",
                   value_row_id(&tasks[entry->task]), value_string(entry->model),
                   value_optional_string(entry->playbook_hash));
}
