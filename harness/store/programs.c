#include "harness/store/programs.h"

#include "base/json.h"
#include "harness/store/records.h"

void store_add_program(struct store *store, struct try_key key, const char *const *own_hosts, size_t own_host_count)
{
    scoped(json) json_t *hosts = json_texts(own_hosts, own_host_count);
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, hosts);
    struct change change = { 0 };
    change_add(&change, "INSERT INTO program_rows (trial, try, own_hosts) VALUES (?, ?, ?)", TRY_KEY(key),
               value_string(text.data));
    writer_queue(store->writer, &change);
}

void store_finish_program(struct store *store, struct try_key key, const struct program_record *program)
{
    struct change change = { 0 };
    struct step *step = change_add(&change,
                                   "UPDATE program_rows SET exit_status = ?3, stdout = ?4, stderr = ?5,"
                                   " stdout_bytes = ?6, stderr_bytes = ?7 WHERE trial = ?1 AND try = ?2",
                                   TRY_KEY(key), value_count(program->exit_status), value_text(program->output),
                                   value_text(program->errors), value_integer(program->output_bytes),
                                   value_integer(program->error_bytes));
    step->must_match = true;
    writer_queue(store->writer, &change);
}

void store_add_delivery(struct store *store, struct try_key key, unsigned turn, uint32_t command, bool is_plain)
{
    struct change change = { 0 };
    change_add(&change, "INSERT INTO delivery_rows (trial, try, turn, command, plain) VALUES (?, ?, ?, ?, ?)",
               TRY_KEY(key), value_integer(turn), value_integer(command), value_integer(is_plain));
    writer_queue(store->writer, &change);
}

void store_add_denial(struct store *store, struct try_key key, unsigned turn, const char *kind, const char *reason)
{
    struct change change = { 0 };
    change_add(&change, "INSERT INTO denial_rows (trial, try, turn, kind, reason) VALUES (?, ?, ?, ?, ?)", TRY_KEY(key),
               value_integer(turn), value_string(kind), value_string(reason));
    writer_queue(store->writer, &change);
}
