/* Decides what becomes of each of a bundle's runs. Unless the operator asks, it changes nothing of the store's own. */
#include "harness/bundle/bundle.h"
#include "harness/bundle/copy.h"
#include "harness/bundle/lengths.h"
#include "harness/bundle/twins.h"
#include "harness/store/claims.h"

struct admitter {
    struct run_bundle *bundle;
    const struct admission *asked;
    sqlite3 *store;
    struct claims *claims;
    int64_t latest;       /* the number of the store's latest run, before any was added */
    struct notes joining; /* runs, by their names in the store */
    struct notes apart;
};

static void admitter_drop(struct admitter *admitter)
{
    sqlite3_close(admitter->store); /* which rolls back; before the claims go */
    claims_drop(&admitter->claims);
    notes_drop(&admitter->joining);
    notes_drop(&admitter->apart);
}

bool run_came_in_bundle(struct source *run)
{
    return sql_number(rows_select(
        run, "SELECT 1 FROM run_rows WHERE bundle_hash NOT NULL AND name IN (SELECT value FROM json_each(:runs))"));
}

static bool has_run(struct source *store, const char *name)
{
    return sql_number(sql_rows(store, "SELECT 1 FROM run_rows WHERE name = %Q", name));
}

/* A number never takes the name of another of the bundle's runs. The caller frees it. */
static char *choose_name(const struct admitter *admitter, struct source *store, const char *own)
{
    const struct notes *runs = &admitter->bundle->runs;
    if (!has_run(store, own) && !text_equal(own, "latest"))
        return must_strdup(own);
    for (unsigned count = 2;; count++) {
        scoped(heap) char *name = must_format("%s-%u", own, count);
        if (!has_run(store, name) && text_index(name, (const char *const *)runs->items, runs->count) < 0)
            return MOVE(name);
    }
}

/* One run on its way in. */
struct arrival {
    const char *run; /* in the bundle */
    struct source offered, store;
    struct twin twin;
    char *name;
    bool replaces, joins;
};

static void arrival_drop(struct arrival *arrival)
{
    source_drop(&arrival->offered);
    source_drop(&arrival->store);
    twin_drop(&arrival->twin);
    free(arrival->name);
}

static int prepare_replacement(struct admitter *admitter, struct arrival *arrival, struct error *err)
{
    arrival->name = must_strdup(arrival->twin.name);
    arrival->replaces = true;
    if (!admitter->claims && claims_open(admitter->asked->store_path, CLAIMS_TO_TAKE, &admitter->claims, err) < 0)
        return error_status(err);
    if (claim_take(admitter->claims, arrival->name, err) < 0)
        return error_set(err, err->code == EBUSY ? EINVAL : err->code, "the run '%s' is in use, and cannot be replaced",
                         arrival->name);
    scoped(source) struct source stored =
        source_open(&(struct selection){ admitter->store, (const char *const *)&arrival->name, 1 });
    scoped(rows) struct rows old = rows_select(&stored, "SELECT * FROM runs WHERE " IN_SELECTED_RUNS);
    arrival->joins = admitter->asked->join || lengths_are_joined(&stored);
    if (!rows_next(&old))
        return source_check(&stored, err);
    return sql_run(admitter->bundle->store, err,
                   "UPDATE run_rows SET series = iif(%d, coalesce(%Q, series), %Q), import_hash = %Q WHERE name = %Q",
                   admitter->asked->join, row_optional_text(&old, "series"), row_optional_text(&old, "series"),
                   row_optional_text(&old, "import_hash"), arrival->run);
}

/* The newest run of a series is the one that its gate judges, and its first are the baseline. */
static int settle_series(struct admitter *admitter, struct arrival *arrival, struct error *err)
{
    scoped(rows) struct rows run = rows_select(&arrival->offered, "SELECT series FROM runs WHERE " IN_SELECTED_RUNS);
    if (!rows_next(&run) || !row_has(&run, "series") || arrival->joins)
        return 0;
    const char *series = row_text(&run, "series");
    if (!arrival->twin.name &&
        !sql_number(
            sql_rows(&arrival->store, "SELECT 1 FROM run_rows WHERE series = %Q AND bundle_hash IS NULL", series)))
        return 0;
    notes_add(admitter->asked->remarks, "the run '%s' stays out of the series '%s', %s", arrival->name, series,
              arrival->twin.name ? "where it would count twice" : "which is this store's own; --join would let it in");
    return sql_run(admitter->bundle->store, err, "UPDATE run_rows SET series = NULL WHERE name = %Q", arrival->run);
}

static int prepare_addition(struct admitter *admitter, struct arrival *arrival, struct error *err)
{
    const struct admission *asked = admitter->asked;
    if (asked->name && has_run(&arrival->store, asked->name))
        return error_set(err, EEXIST, "the store already has a run named '%s'", asked->name);
    arrival->name = asked->name ? must_strdup(asked->name) : choose_name(admitter, &arrival->store, arrival->run);
    arrival->joins = asked->join && !arrival->twin.name;
    if (arrival->twin.name) {
        notes_add(asked->remarks, "the runs '%s' and '%s' have the same trials, which pooling would count twice",
                  arrival->twin.name, arrival->name);
        if (sql_run(admitter->bundle->store, err,
                    "UPDATE run_rows SET import_hash = import_hash || '+' || %Q WHERE name = %Q", arrival->name,
                    arrival->run) < 0)
            return error_status(err);
    }
    return settle_series(admitter, arrival, err);
}

static int refuse_twin(const struct admitter *admitter, const struct arrival *arrival, struct error *err)
{
    bool is_later = arrival->twin.standing == STANDING_LATER;
    return error_set(err, EEXIST, "the store has the run '%s' %s.\n%s%s", arrival->twin.name,
                     is_later ? "in another state than the bundle, as before a review, a regrading or its end"
                              : "too, and each has reviews, scorings, gradings or tries that the other lacks",
                     is_later ? "--replace puts the bundle's in its place. " : "",
                     admitter->bundle->runs.count > 1 ? "From a bundle of that run alone, --name adds it beside."
                                                      : "--name adds the bundle's beside it.");
}

static void tell_of_arrival(const struct admitter *admitter, struct arrival *arrival)
{
    struct notes *remarks = admitter->asked->remarks;
    const char *name = arrival->name;
    size_t trials =
        (size_t)sql_number(rows_select(&arrival->offered, "SELECT count(*) FROM trials WHERE " IN_SELECTED_RUNS));
    notes_add(remarks, "%s the run '%s', with %zu trial%s, %s %s", arrival->replaces ? "replaced" : "imported", name,
              trials, plural(trials), arrival->replaces ? "in" : "into", admitter->asked->store_path);
    if (sql_number(rows_select(&arrival->offered, "SELECT status != 'finished' FROM runs WHERE " IN_SELECTED_RUNS)))
        notes_add(remarks, "the run '%s' is not finished, and can be resumed only in the store that made it", name);
    scoped(rows) struct rows pin = rows_select(&arrival->offered, "SELECT series FROM pins WHERE " IN_SELECTED_RUNS);
    while (!arrival->replaces && rows_next(&pin))
        notes_add(remarks, "the run '%s' was pinned in the series '%s', and is not here; 'picket pin' does that", name,
                  row_text(&pin, "series"));
}

static int admit_run(struct admitter *admitter, const char *run, struct error *err)
{
    const struct admission *asked = admitter->asked;
    struct run_bundle *bundle = admitter->bundle;
    scoped(arrival) struct arrival arrival = { run, source_open(&(struct selection){ bundle->store, &run, 1 }),
                                               .store = source_open(&(struct selection){ .views = admitter->store }) };
    if (twin_find(&bundle->layout, &arrival.offered, admitter->store, admitter->latest, &arrival.twin, err) < 0)
        return error_status(err);
    enum standing standing = arrival.twin.standing;
    /* The same run is copied again only to join it. */
    bool replaces = asked->replace && (standing == STANDING_LATER || (standing == STANDING_SAME && asked->join));
    if (standing >= STANDING_EARLIER && !replaces) {
        notes_add(asked->names, "%s", arrival.twin.name);
        notes_add(asked->remarks, "nothing was added: the store has the run '%s' %s", arrival.twin.name,
                  standing == STANDING_SAME ? "already" : "in a later state");
        return 0;
    }
    if (standing != STANDING_NEW && !replaces && !asked->name)
        return refuse_twin(admitter, &arrival, err);
    if ((replaces ? prepare_replacement : prepare_addition)(admitter, &arrival, err) < 0 ||
        run_copy(&(struct run_copy){ &bundle->layout, bundle->store, admitter->store, run, arrival.name, replaces,
                                     COPY_WHOLE },
                 err) < 0)
        return error_status(err);
    notes_add(asked->names, "%s", arrival.name);
    notes_add(arrival.joins ? &admitter->joining : &admitter->apart, "%s", arrival.name);
    tell_of_arrival(admitter, &arrival);
    return source_check(&arrival.offered, err) < 0 ? error_status(err) : source_check(&arrival.store, err);
}

static struct source source_of(sqlite3 *store, const struct notes *runs)
{
    return source_open(&(struct selection){ store, (const char *const *)runs->items, runs->count });
}

static int settle_lengths(struct admitter *admitter, struct error *err)
{
    scoped(source) struct source joining = source_of(admitter->store, &admitter->joining);
    if (lengths_join(&joining, err) < 0)
        return error_status(err);
    scoped(source) struct source apart = source_of(admitter->store, &admitter->apart);
    long long attempts = sql_number(rows_select(&apart, "SELECT count(*) FROM baselines WHERE " IN_SELECTED_RUNS));
    if (attempts > 0)
        notes_add(admitter->asked->remarks,
                  "attempts by people, which without --join set lengths only in the bundle's own runs: %lld", attempts);
    return source_check(&apart, err);
}

static int64_t latest_run(sqlite3 *store)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = store });
    return sql_number(rows_select(&source, "SELECT max(id) FROM run_rows"));
}

int bundle_admit(struct run_bundle *bundle, const struct admission *admission, struct error *err)
{
    if (admission->name && bundle->runs.count > 1)
        return error_set(err, EINVAL, "--name is for a bundle of one run, and this has %zu", bundle->runs.count);
    if (lengths_set_apart(bundle->store, err) < 0 ||
        sql_run(bundle->store, err, "UPDATE run_rows SET bundle_hash = %Q", bundle->hash.hex) < 0)
        return error_status(err);
    scoped(admitter) struct admitter admitter = { bundle, .asked = admission };
    if (database_open_to_write(admission->store_path, &current_schema, &admitter.store, err) < 0 ||
        database_run(admitter.store, "PRAGMA foreign_keys = OFF; PRAGMA synchronous = FULL; BEGIN IMMEDIATE", err) < 0)
        return error_wrap(err, "open the store '%s'", admission->store_path);
    admitter.latest = latest_run(admitter.store);
    for (size_t i = 0; i < bundle->runs.count; i++)
        if (admit_run(&admitter, bundle->runs.items[i], err) < 0)
            return error_wrap(err, "nothing was imported");
    if (settle_lengths(&admitter, err) < 0 || database_run(admitter.store, "COMMIT", err) < 0)
        return error_wrap(err, "nothing was imported");
    return 0;
}
