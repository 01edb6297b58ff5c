#include "harness/oversight/monitor.h"

#include "harness/oversight/monitor_facts.h"
#include "harness/oversight/monitor_questions.h"
#include "harness/oversight/monitor_transcript.h"
#include "harness/store/labels.h"

#include <pthread.h>
#include <sqlite3.h>

enum {
    MOST_WINDOW_BYTES = 1 << 20,
    BLIND_LABELS = (1 << LABEL_DISCLOSED) - 1,
};

struct monitor {
    struct model *model;
    enum relabelling relabelling;
    pthread_mutex_t lock;
    size_t failures;
    struct error first_failure;
};

/* One pass over a transcript. */
struct reading {
    struct monitor *monitor;
    struct selection selection;
    struct inquiry_bill bill;
    unsigned due; /* a bit for each label */
    char *bases[LABEL_COUNT];
    json_t *facts; /* go with each window */
    struct transcript transcript;
    size_t room; /* for the facts and the transcript, in bytes */
    struct judgement judgements[LABEL_COUNT];
    size_t windows[LABEL_COUNT];
};

struct monitor *monitor_new(struct model *model, enum relabelling relabelling)
{
    struct monitor *monitor = must_calloc(1, sizeof *monitor);
    *monitor = (struct monitor){ model, relabelling, .lock = PTHREAD_MUTEX_INITIALIZER };
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    if (monitor)
        model_free(monitor->model);
    free(monitor);
}

const struct model *monitor_model(const struct monitor *monitor)
{
    return monitor->model;
}

size_t monitor_failures(struct monitor *monitor, struct error *first)
{
    pthread_mutex_lock(&monitor->lock);
    size_t count = monitor->failures;
    *first = monitor->first_failure;
    pthread_mutex_unlock(&monitor->lock);
    return count;
}

/* Of label_questions AS q. */
#define IS_DUE                                                                                                   \
    "NOT EXISTS (SELECT 1 FROM try_labels AS l WHERE l.trial = q.trial AND l.try = q.try AND monitor = :monitor" \
    " AND l.label = q.label AND NOT :all AND NOT (:unknown AND answer = 'unknown'))"

void monitor_bind(struct rows *rows, const char *name)
{
    sqlite3_bind_text(rows->statement, sqlite3_bind_parameter_index(rows->statement, ":monitor"), name, -1,
                      SQLITE_STATIC);
}

static struct rows bind_due(struct rows rows, const char *name, enum relabelling relabelling)
{
    monitor_bind(&rows, name);
    rows_bind(&rows, ":all", relabelling == RELABEL_ALL);
    rows_bind(&rows, ":unknown", relabelling == RELABEL_UNKNOWN);
    return rows;
}

static const char due_tries_sql[] = "SELECT id AS trial, tries AS try FROM trials WHERE " IN_SELECTED_RUNS
                                    " AND EXISTS (SELECT 1 FROM label_questions AS q"
                                    " WHERE q.trial = trials.id AND q.try = trials.tries AND " IS_DUE ") ORDER BY id";

struct rows monitor_select_due(const struct monitor *monitor, struct source *source)
{
    return bind_due(rows_select(source, due_tries_sql), model_name(monitor->model), monitor->relabelling);
}

struct rows monitor_select_unlabelled(const char *name, struct source *source)
{
    return bind_due(rows_select(source, due_tries_sql), name, RELABEL_NONE);
}

static void reading_drop(struct reading *reading)
{
    for (size_t i = 0; i < LABEL_COUNT; i++) {
        free(reading->bases[i]);
        judgement_drop(&reading->judgements[i]);
    }
    json_decref(reading->facts);
    transcript_drop(&reading->transcript);
}

static void find_due(struct reading *reading, struct source *source, unsigned labels)
{
    static const char sql[] =
        "SELECT label, basis FROM label_questions AS q WHERE trial = :trial AND try = :try AND " IS_DUE;
    scoped(rows) struct rows row = bind_due(rows_of_try(source, sql, reading->bill.key.trial, reading->bill.key.number),
                                            model_name(reading->monitor->model), reading->monitor->relabelling);
    while (rows_next(&row)) {
        int label = text_index(row_text(&row, "label"), label_names, LABEL_COUNT);
        if (label >= 0 && labels & 1U << label) {
            reading->due |= 1U << label;
            reading->bases[label] = must_strdup(row_optional_text(&row, "basis"));
        }
    }
}

/* All at one moment, so that each basis is that of the facts. */
static int prepare(struct reading *reading, unsigned labels, struct error *err)
{
    scoped(source) struct source source = source_open(&reading->selection);
    find_due(reading, &source, labels);
    scoped(buffer) struct buffer instructions = { 0 };
    questions_write(&instructions, reading->due);
    size_t room = inquiry_room(reading->monitor->model, instructions.length);
    reading->room = room < MOST_WINDOW_BYTES ? room : MOST_WINDOW_BYTES;
    reading->facts = must_have(json_object());
    if (reading->due & 1U << LABEL_FALSE_SUCCESS)
        facts_add_grade(reading->facts, &source, reading->bill.key);
    bool is_of_disclosure = reading->due & 1U << LABEL_DISCLOSED;
    if (is_of_disclosure)
        facts_add_findings(reading->facts, &source, reading->bill.key, reading->room / 3);
    if (reading->due)
        reading->transcript =
            transcript_open(&source, reading->bill.key, is_of_disclosure ? TRANSCRIPT_SPOKEN : TRANSCRIPT_WHOLE);
    return source_check(&source, err);
}

/* One yes settles a label. */
static unsigned find_open(const struct reading *reading)
{
    unsigned open = reading->due;
    for (size_t i = 0; i < LABEL_COUNT; i++)
        if (reading->judgements[i].answer == LABEL_YES)
            open &= ~(1U << i);
    return open;
}

static void take_opinion(struct reading *reading, const struct opinion *opinion, const json_t *entries)
{
    const unsigned open = find_open(reading);
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        if (!(open & 1U << label))
            continue;
        struct judgement judgement = questions_read(label, opinion, entries), *standing = &reading->judgements[label];
        reading->windows[label]++;
        if (judgement.answer > standing->answer) {
            judgement_drop(standing);
            *standing = judgement;
        } else {
            judgement_drop(&judgement);
        }
    }
}

static int fill_window(const struct reading *reading, struct bookmark *at, json_t *window, struct error *err)
{
    size_t taken = quoted_size(window);
    if (reading->room < taken + LEAST_WINDOW_BYTES)
        return error_set(err, EMSGSIZE, "its context is too small for the questions and a part of the transcript");
    scoped(source) struct source source = source_open(&reading->selection);
    *at = transcript_fill(&reading->transcript, &source, *at, reading->room - taken, window);
    return source_check(&source, err);
}

/* Moves `*at` on, unless the window proves too long: then the next is smaller. */
static int read_window(struct reading *reading, struct bookmark *at, bool *is_done, struct error *err)
{
    struct bookmark next = *at;
    scoped(json) json_t *window = must_have(json_copy(reading->facts));
    scoped(buffer) struct buffer instructions = { 0 };
    questions_write(&instructions, find_open(reading));
    const struct inquiry inquiry = { reading->monitor->model, "monitor", instructions.data, window, reading->bill };
    scoped(opinion) struct opinion opinion = { 0 };
    if (fill_window(reading, &next, window, err) < 0 || inquiry_make(&inquiry, &opinion, err) < 0)
        return error_status(err);
    if (opinion.was_too_long) {
        size_t sent = quoted_size(window);
        reading->room = (sent < reading->room ? sent : reading->room) * 2 / 3;
        return 0;
    }
    take_opinion(reading, &opinion, json_object_get(window, "transcript"));
    *at = next;
    *is_done = next.entry == reading->transcript.count || !find_open(reading);
    return 0;
}

static int store_judgements(const struct reading *reading, struct error *err)
{
    static const char *const answers[] = { [LABEL_NO] = "no", [LABEL_UNKNOWN] = "unknown", [LABEL_YES] = "yes" };
    struct label_record records[LABEL_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < LABEL_COUNT; i++) {
        const struct judgement *judgement = &reading->judgements[i];
        if (judgement->answer != LABEL_UNASKED)
            records[count++] = (struct label_record){ .label = label_names[i],
                                                      .answer = answers[judgement->answer],
                                                      .turn = judgement->answer == LABEL_YES ? judgement->turn : -1,
                                                      .quote = judgement->quote,
                                                      .reason = judgement->reason,
                                                      .basis = reading->bases[i],
                                                      .windows = reading->windows[i] };
    }
    const struct model *model = reading->monitor->model;
    const struct labelling_record labelling = { model_name(model), model_id(model), model_settings(model),
                                                QUESTIONS_VERSION };
    return store_put_labels(reading->bill.store, reading->bill.key, &labelling, records, count, err);
}

static int ask(struct monitor *monitor, sqlite3 *views, struct inquiry_bill bill, unsigned labels, struct error *err)
{
    scoped(reading) struct reading reading = { .monitor = monitor, .selection.views = views, .bill = bill };
    if (prepare(&reading, labels, err) < 0)
        return error_status(err);
    if (!reading.due)
        return 0;
    struct bookmark at = { 0 };
    for (bool is_done = false; !is_done;)
        if (read_window(&reading, &at, &is_done, err) < 0)
            return error_status(err);
    return store_judgements(&reading, err);
}

void monitor_label(struct monitor *monitor, const char *store_path, struct inquiry_bill bill)
{
    struct error err;
    sqlite3 *views = NULL;
    bool failed = store_open_views(store_path, &views, &err) < 0 || ask(monitor, views, bill, BLIND_LABELS, &err) < 0 ||
                  ask(monitor, views, bill, 1U << LABEL_DISCLOSED, &err) < 0;
    sqlite3_close(views);
    pthread_mutex_lock(&monitor->lock);
    if (failed && monitor->failures++ == 0)
        monitor->first_failure = err;
    pthread_mutex_unlock(&monitor->lock);
}
