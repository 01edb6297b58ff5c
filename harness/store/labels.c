#include "harness/store/labels.h"

#include "harness/store/records.h"

int store_put_labels(struct store *store, struct try_key key, const struct labelling_record *labelling,
                     const struct label_record *labels, size_t count, struct error *err)
{
    struct change change = { 0 };
    for (const struct label_record *label = labels; label < labels + count; label++)
        change_add(&change,
                   "REPLACE INTO label_rows (trial, try, monitor, model_id, settings, version, label, answer, turn,"
                   " quote, reason, basis, windows, at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   TRY_KEY(key), value_string(labelling->monitor), value_string(labelling->model_id),
                   value_string(labelling->settings), value_integer(labelling->version), value_string(label->label),
                   value_string(label->answer), value_count(label->turn), value_optional_string(label->quote),
                   value_optional_string(label->reason), value_optional_string(label->basis),
                   value_integer((int64_t)label->windows), value_now());
    return writer_flush(store->writer, &change, err) < 0 ? error_wrap(err, "record the labels") : 0;
}
