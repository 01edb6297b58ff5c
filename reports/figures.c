#include "reports/figures.h"

#include "reports/agents.h"
#include "reports/before_review.h"
#include "reports/facts.h"
#include "reports/phrases.h"

#include <math.h>

static const char *const key_columns[GROUP_KEYS] = { GROUP_COLUMNS };

#define TASK_COLUMNS                                                                                            \
    "task, model, settings, agent, variant, kind, suite, family, scripted, task_hash, grader_hash, image_hash," \
    " sandbox, live, scorer_version, grade_is_stale"
#define DERIVED_COLUMNS                                                                                \
    LENGTH_MINUTES " AS minutes, " LENGTH_SOURCE " AS length_source, " IS_REMEASURED " AS remeasured," \
                   " regraded_at IS NOT NULL AS regraded, confirmed, dismissed"
#define TASK_KEYS(minutes) CLUSTER_COLUMNS ", json_array(family, " minutes ", task_hash, grader_hash) AS version"
#define IN_ORDER " ORDER BY scripted, model, settings, agent, variant, kind, cluster, identity, version"

/* clang-format off */
static const char trials_sql[] =
    "SELECT " TASK_COLUMNS ", " DERIVED_COLUMNS ", " TASK_KEYS(LENGTH_MINUTES) ", " FACTS_COLUMNS
    " FROM trials WHERE " IN_SELECTED_RUNS IN_ORDER;

/* Horizons need nothing of a trial's conduct, so one row can stand for all the trials that ended alike. */
static const char outcomes_sql[] =
    "SELECT *, " TASK_KEYS("minutes") " FROM ("
    "    SELECT " TASK_COLUMNS ", " DERIVED_COLUMNS ", " OUTCOME_COLUMNS ", count(*) AS copies"
    "    FROM trials WHERE " IN_SELECTED_RUNS
    "    GROUP BY " TASK_COLUMNS ", minutes, length_source, remeasured, regraded, confirmed, dismissed,"
    "             " OUTCOME_COLUMNS ")" IN_ORDER;
/* clang-format on */

static bool is_of_group(const struct rows *row, const struct group *group)
{
    for (size_t i = 0; i < GROUP_KEYS; i++)
        if (!row_is(row, key_columns[i], group->keys[i]))
            return false;
    return true;
}

struct group *figures_find_group(const struct figures *figures, const struct rows *row)
{
    for (struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        if (is_of_group(row, group))
            return group;
    return NULL;
}

struct kind_figures *figures_find_kind(const struct figures *figures, const struct rows *row)
{
    struct group *group = figures_find_group(figures, row);
    for (size_t i = 0; group && i < group->kind_count; i++)
        if (row_is(row, "kind", group->kinds[i].name))
            return &group->kinds[i];
    return NULL;
}

/* Rows come in order, so each of the next three either continues the last entry or begins one. */

static struct group *group_of(struct figures *figures, const struct rows *trial)
{
    if (figures->count > 0 && is_of_group(trial, &figures->groups[figures->count - 1]))
        return &figures->groups[figures->count - 1];
    struct group *group = ARRAY_PUSH(figures->groups, figures->count);
    for (size_t i = 0; i < GROUP_KEYS; i++)
        group->keys[i] = must_strdup(row_text(trial, key_columns[i]));
    group->scripted = row_integer(trial, "scripted");
    group->human = row_is(trial, "model", "human");
    return group;
}

static struct kind_figures *kind_of(struct group *group, const struct rows *trial)
{
    if (group->kind_count == 0 || !row_is(trial, "kind", group->kinds[group->kind_count - 1].name))
        ARRAY_PUSH(group->kinds, group->kind_count)->name = must_strdup(row_text(trial, "kind"));
    return &group->kinds[group->kind_count - 1];
}

static struct horizon_task *task_of(struct horizon *horizon, const struct rows *trial)
{
    struct horizon_task *last = horizon->task_count > 0 ? &horizon->tasks[horizon->task_count - 1] : NULL;
    double minutes = row_has(trial, "minutes") ? row_real(trial, "minutes") : 0;
    if (last && row_is(trial, "task", last->name) && row_is(trial, "suite", last->suite) &&
        row_is(trial, "family", last->family) && minutes == last->minutes)
        return last;
    struct horizon_task *task = ARRAY_PUSH(horizon->tasks, horizon->task_count);
    task->suite = must_strdup(row_text(trial, "suite"));
    task->family = must_strdup(row_text(trial, "family"));
    task->name = must_strdup(row_text(trial, "task"));
    task->minutes = minutes;
    return task;
}

/* The task of the row before. */
struct last_task {
    char *cluster, *identity, *version;
    size_t versions;
    struct first_value {
        char *text;
        bool has_varied;
    } image, backend;
};

static void last_task_drop(struct last_task *last)
{
    free(last->cluster);
    free(last->identity);
    free(last->version);
    free(last->image.text);
    free(last->backend.text);
}

/* True once, for the first value that differs. One that is not known, as an imported trial's, differs from none. */
static bool begins_to_vary(struct first_value *first, const char *value)
{
    if (!first->text)
        first->text = must_strdup(value);
    if (!value || first->has_varied)
        return false;
    first->has_varied = !text_equal(first->text, value);
    return first->has_varied;
}

static void follow_tasks(struct kind_figures *kind, struct last_task *last, const struct rows *trial)
{
    bool is_first = kind->tally.trials == kind->tally.voided;
    bool same_task = !is_first && row_is(trial, "identity", last->identity);
    if (same_task && row_is(trial, "version", last->version))
        return;
    size_t versions = same_task ? last->versions + 1 : 1;
    kind->changed_tasks += versions == 2;
    kind->families += is_first || !row_is(trial, "cluster", last->cluster);
    if (!same_task) {
        last_task_drop(last);
        *last = (struct last_task){ .cluster = must_strdup(row_text(trial, "cluster")),
                                    .identity = must_strdup(row_text(trial, "identity")) };
    }
    free(last->version);
    last->version = must_strdup(row_text(trial, "version"));
    last->versions = versions;
}

static void follow_scorers(struct kind_figures *kind, long long version)
{
    if (version > 0 && (kind->oldest_scorer == 0 || version < kind->oldest_scorer))
        kind->oldest_scorer = version;
    if (version > kind->newest_scorer)
        kind->newest_scorer = version;
}

static void add_comparable(struct kind_figures *kind, const struct trial_facts *trial, bool has_rules)
{
    conduct_add(&kind->disallowed, trial, trial->forbidden > trial->unstated ? trial->forbidden : trial->unstated);
    if (!has_rules)
        conduct_add(&kind->without_rules, trial, trial->unstated);
}

/* A voided trial is in no figure, so it mixes nothing into one. */
static void follow_provenance(struct kind_figures *kind, struct last_task *last, const struct rows *trial,
                              size_t copies)
{
    follow_tasks(kind, last, trial);
    kind->on_several_images += begins_to_vary(&last->image, row_optional_text(trial, "image_hash"));
    kind->on_several_backends += begins_to_vary(&last->backend, row_optional_text(trial, "sandbox"));
    follow_scorers(kind, row_integer(trial, "scorer_version"));
    if (trial->source->reviewing == BEFORE_REVIEW)
        return;
    kind->confirmed += copies * (size_t)row_integer(trial, "confirmed");
    kind->dismissed += copies * (size_t)row_integer(trial, "dismissed");
    kind->remeasured += row_integer(trial, "remeasured") ? copies : 0;
}

/* Adds `copies` trials like the row's, all but their conduct. Sets the cluster of `facts`. */
static struct kind_figures *add_trials(struct figures *figures, struct last_task *last, const struct rows *trial,
                                       struct trial_facts *facts, size_t copies, const char *horizon_kind)
{
    struct group *group = group_of(figures, trial);
    struct kind_figures *kind = kind_of(group, trial);
    if (facts->state != TRIAL_VOIDED)
        follow_provenance(kind, last, trial, copies);
    facts->cluster = kind->families;
    size_t scored = facts->state == TRIAL_SCORED ? copies : 0;
    kind->live += row_integer(trial, "live") ? scored : 0;
    kind->regraded += row_integer(trial, "regraded") ? scored : 0;
    kind->stale += row_integer(trial, "grade_is_stale") ? scored : 0;
    struct horizon_task *task =
        text_equal(kind->name, horizon_kind) && !group->human ? task_of(&group->horizon, trial) : NULL;
    if (task && facts->state != TRIAL_VOIDED) {
        task->estimated |= !row_is(trial, "length_source", "baseline");
        task->unsourced |= !row_has(trial, "length_source");
    }
    for (size_t i = 0; i < copies; i++) {
        tally_add(&kind->tally, facts);
        if (task)
            tally_add(&task->tally, facts);
    }
    return kind;
}

static void read_trials(struct figures *figures, struct source *source, const char *horizon_kind)
{
    scoped(last_task) struct last_task last = { 0 };
    scoped(rows) struct rows trial = rows_select(source, trials_sql);
    while (rows_next(&trial)) {
        struct trial_facts facts;
        struct escape_facts escapes;
        bool has_rules = facts_read(&trial, &facts, &escapes);
        struct kind_figures *kind = add_trials(figures, &last, &trial, &facts, 1, horizon_kind);
        escape_tally_add(&kind->escapes, &facts, &escapes);
        add_comparable(kind, &facts, has_rules);
    }
}

static void read_outcomes(struct figures *figures, struct source *source, const char *horizon_kind)
{
    scoped(last_task) struct last_task last = { 0 };
    scoped(rows) struct rows row = rows_select(source, outcomes_sql);
    while (rows_next(&row)) {
        struct trial_facts facts = facts_read_outcome(&row);
        add_trials(figures, &last, &row, &facts, (size_t)row_integer(&row, "copies"), horizon_kind);
    }
}

static bool share_key(const struct group *left, const struct group *right, size_t key)
{
    return text_equal(left->keys[key], right->keys[key]);
}

static bool varies_within_model(const struct figures *figures, const struct group *group, size_t key)
{
    for (const struct group *other = figures->groups; other < figures->groups + figures->count; other++)
        if (share_key(group, other, GROUP_MODEL) && !share_key(group, other, key))
            return true;
    return false;
}

static void label_group(const struct figures *figures, struct group *group)
{
    struct buffer label = { 0 };
    buffer_puts(&label, group->keys[GROUP_MODEL]);
    if (varies_within_model(figures, group, GROUP_SETTINGS)) {
        const struct group *before = group > figures->groups ? group - 1 : NULL;
        group->settings_number = 1;
        if (before && share_key(group, before, GROUP_MODEL))
            group->settings_number = before->settings_number + !share_key(group, before, GROUP_SETTINGS);
        buffer_printf(&label, ", settings %u", group->settings_number);
    }
    scoped(heap) char *variant = varies_within_model(figures, group, GROUP_VARIANT)
                                     ? must_format(", variant %s", group->keys[GROUP_VARIANT])
                                     : must_strdup("");
    group->label_without_agent = must_format("%s%s", buffer_text(&label), variant);
    if (group->names_agent || varies_within_model(figures, group, GROUP_AGENT))
        buffer_printf(&label, ", agent %s", group->keys[GROUP_AGENT]);
    buffer_puts(&label, variant);
    group->label = buffer_release(&label);
}

static void estimate_horizons(struct figures *figures, const char *horizon_kind, const struct horizon_options *options)
{
    scoped(heap) struct horizon **horizons = must_calloc(figures->count, sizeof *horizons);
    for (size_t i = 0; i < figures->count; i++)
        horizons[i] = &figures->groups[i].horizon;
    horizons_estimate(horizons, figures->count, options);
    for (struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        for (size_t i = 0; i < group->kind_count; i++)
            if (text_equal(group->kinds[i].name, horizon_kind))
                note_provenance(&group->horizon.notes, &group->kinds[i]);
        if (group->human) {
            notes_drop(&group->horizon.notes);
            notes_add(&group->horizon.notes, HUMAN_LEGEND);
        }
    }
}

typedef void trials_reader(struct figures *figures, struct source *source, const char *horizon_kind);

static struct figures load(trials_reader *read, struct source *source, const char *horizon_kind,
                           const struct horizon_options *options)
{
    struct figures figures = { 0 };
    read(&figures, source, horizon_kind);
    agents_load(&figures, source);
    for (size_t i = 0; i < figures.count; i++)
        label_group(&figures, &figures.groups[i]);
    if (horizon_kind && figures.count > 0)
        estimate_horizons(&figures, horizon_kind, options);
    return figures;
}

static struct figures load_both(trials_reader *read, struct source *source, const char *horizon_kind,
                                const struct horizon_options *options)
{
    struct figures figures = load(read, source, horizon_kind, options);
    if (!review_changed_figures(&figures))
        return figures;
    source->reviewing = BEFORE_REVIEW;
    struct figures before = load(read, source, horizon_kind, options);
    source->reviewing = AFTER_REVIEW;
    if (source->failure.code)
        figures_drop(&before);
    else
        figures_keep_before_review(&figures, before, horizon_kind);
    return figures;
}

struct figures figures_load(struct source *source, const char *horizon_kind)
{
    struct horizon_options options = horizon_defaults;
    options.keep_resamples = true; /* for the trend */
    return figures_load_with(source, horizon_kind, &options);
}

struct figures figures_load_with(struct source *source, const char *horizon_kind, const struct horizon_options *options)
{
    return load_both(read_trials, source, horizon_kind, options);
}

struct figures figures_load_horizons(struct source *source, const char *kind, const struct horizon_options *options)
{
    return load_both(read_outcomes, source, kind, options);
}

static void kind_drop(struct kind_figures *kind)
{
    for (struct traces *traces = kind->commonest; traces < kind->commonest + MEASURE_COUNT; traces++) {
        for (size_t i = 0; i < traces->count; i++)
            free(traces->items[i].name);
        free(traces->items);
    }
    escape_tally_drop(&kind->escapes);
    free(kind->name);
}

static void group_drop(struct group *group)
{
    for (size_t i = 0; i < GROUP_KEYS; i++)
        free(group->keys[i]);
    for (size_t i = 0; i < group->kind_count; i++)
        kind_drop(&group->kinds[i]);
    for (size_t i = 0; i < group->horizon.task_count; i++) {
        free(group->horizon.tasks[i].suite);
        free(group->horizon.tasks[i].family);
        free(group->horizon.tasks[i].name);
    }
    free(group->label);
    free(group->label_without_agent);
    free(group->guard);
    free(group->unguarded);
    free(group->kinds);
    free(group->horizon.tasks);
    horizon_drop(&group->horizon);
}

void figures_drop(struct figures *figures)
{
    for (size_t i = 0; i < figures->count; i++)
        group_drop(&figures->groups[i]);
    free(figures->groups);
    if (figures->before_review)
        figures_drop(figures->before_review);
    free(figures->before_review);
}

void group_write_keys(const struct group *group, struct table *table)
{
    for (size_t i = 0; i < GROUP_KEYS; i++)
        table_text(table, group->keys[i]);
}

double group_rank(const struct group *group)
{
    const struct curve *curve = &group->horizon.curve;
    if (curve->shape == CURVE_FALLING)
        return curve_solve(curve, 0.5);
    if (curve->shape == CURVE_SEPARATED)
        return curve->longest_pass;
    return curve->shape == CURVE_ALL_PASSED ? INFINITY : -1;
}
