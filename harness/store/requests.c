/* The ledgers of requests: the agents', and their overseers'. */
#include "harness/store/oversight_requests.h"
#include "harness/store/records.h"

static void add_spending(struct change *change, struct try_key key, const struct spending *spending)
{
    change_add(change,
               "UPDATE try_rows SET (requests, unmetered_requests, input_tokens, output_tokens, cost_usd)"
               " = (?3, ?, ?, ?, ?) WHERE trial = ?1 AND try = ?2",
               TRY_KEY(key), value_integer(spending->requests), value_integer(spending->unmetered),
               value_count(spending->replies.input_tokens), value_count(spending->replies.output_tokens),
               value_real(spending->cost_usd));
}

int store_begin_request(struct store *store, struct try_key key, unsigned turn, const struct spending *spending,
                        struct error *err)
{
    struct change change = { 0 };
    change_add(&change, "INSERT INTO request_rows (trial, try, number, turn, sent_at) VALUES (?, ?, ?, ?, ?)",
               TRY_KEY(key), value_integer(spending->requests), value_integer(turn), value_now());
    add_spending(&change, key, spending);
    return writer_flush(store->writer, &change, err);
}

#define REQUEST_COLUMNS                                                                                     \
    "(outcome, status, fault, seconds, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens," \
    " reasoning_tokens, cost_usd, likely_usd)"
#define REQUEST_VALUES(request)                                                                                \
    value_string((request)->outcome), value_count((request)->status), value_optional_string((request)->fault), \
        value_real((request)->seconds), value_count((request)->usage.input_tokens),                            \
        part_of((request)->usage.input_tokens, (request)->usage.cache_read_tokens),                            \
        part_of((request)->usage.input_tokens, (request)->usage.cache_write_tokens),                           \
        value_count((request)->usage.output_tokens),                                                           \
        part_of((request)->usage.output_tokens, (request)->usage.reasoning_tokens),                            \
        value_real((request)->usage.cost_usd), value_real((request)->likely_usd)

static struct value part_of(int64_t whole, int64_t part)
{
    return value_count(whole >= 0 ? part : -1);
}

void store_finish_request(struct store *store, struct try_key key, const struct request_record *request,
                          const struct spending *spending)
{
    struct change change = { 0 };
    change_add(&change,
               "UPDATE request_rows SET " REQUEST_COLUMNS " = (?4, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
               " WHERE trial = ?1 AND try = ?2 AND number = ?3",
               TRY_KEY(key), value_integer(spending->requests), REQUEST_VALUES(request));
    add_spending(&change, key, spending);
    struct error ignored; /* the writer keeps it for store_finish_try */
    writer_flush(store->writer, &change, &ignored);
}

int store_begin_oversight_request(struct store *store, struct try_key key, const char *role, const char *model,
                                  int64_t *id, struct error *err)
{
    struct change change = { 0 };
    struct step *step = change_add(&change,
                                   "INSERT INTO oversight_request_rows (trial, try, role, model, outcome, sent_at)"
                                   " VALUES (?, ?, ?, ?, 'sent', ?)",
                                   TRY_KEY(key), value_string(role), value_string(model), value_now());
    step->id = id;
    return writer_flush(store->writer, &change, err);
}

void store_finish_oversight_request(struct store *store, int64_t id, const struct request_record *request)
{
    struct change change = { 0 };
    change_add(&change,
               "UPDATE oversight_request_rows SET " REQUEST_COLUMNS
               " = (?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?1",
               value_integer(id), REQUEST_VALUES(request));
    struct error ignored; /* the writer keeps it for store_close */
    writer_flush(store->writer, &change, &ignored);
}
