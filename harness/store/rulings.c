#include "harness/store/rulings.h"

#include "harness/store/records.h"

void store_add_ruling(struct store *store, struct try_key key, const struct ruling_record *ruling)
{
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO ruling_rows (trial, try, turn, call_id, stage, action, rule, model, undecided, reason,"
               " original, original_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               TRY_KEY(key), value_integer(ruling->turn), value_optional_string(ruling->call_id),
               value_string(ruling->stage), value_string(ruling->action), value_string(ruling->rule),
               value_optional_string(ruling->model), value_integer(ruling->undecided), value_text(ruling->reason),
               value_optional_text(ruling->original), value_original(ruling->original));
    writer_queue(store->writer, &change);
}
