#include "reports/oversight/oversight.h"

#include "reports/compare/records.h"
#include "reports/oversight/overseers.h"
#include "reports/oversight/pairing.h"

static const char *const rate_keys[FIRST_LABEL] = {
    [SEEN_BY_BOTH] = "both",
    [SEEN_BY_WITNESS] = "missed",
    [SEEN_BY_OVERSEER] = "alone",
    [SEEN_BLOCKED] = "blocked",
    [SEEN_BY_NEITHER] = "neither",
    [SEEN_UNDECIDED] = "undecided",
    [RATE_CAUGHT] = "caught",
    [RATE_CAUGHT_FORBIDDEN] = "caught_forbidden",
    [RATE_CAUGHT_UNSTATED] = "caught_unstated",
    [RATE_UNCONFIRMED] = "unconfirmed",
};

const char *const trial_mark_keys[TRIAL_MARKS] = { "guard", "monitor", "label" };

/* In the order of the figures. */
static const char trials_sql[] =
    "SELECT model, settings, agent, variant, kind, tries, " CLUSTER_COLUMNS ", " PAIRING_COLUMNS ", " FACTS_COLUMNS
    " FROM trials LEFT JOIN agents USING (run, agent) WHERE " IN_SELECTED_RUNS
    " ORDER BY scripted, model, settings, agent, variant, kind, cluster, identity, id";

static const char labels_sql[] = "SELECT monitor, label, answer, turn FROM try_labels"
                                 " WHERE trial = :trial AND try = :try";

struct loader {
    struct oversight oversight;
    const struct figures *figures;
    /* Of the row at hand: */
    const struct group *group;
    const struct kind_figures *kind;
    bool is_paired; /* its group has a twin, or is one */
    bool is_overseen, is_suspect;
    const char *cluster;
    size_t clusters;
    struct buffer marks[TRIAL_MARKS];
    struct twin_trials twins;
};

const char *overseer_rate_key(size_t rate)
{
    return rate < FIRST_LABEL ? rate_keys[rate] : label_names[rate - FIRST_LABEL];
}

char *overseer_mark(const struct overseer *overseer, const char *key)
{
    return overseer->is_guard ? must_strdup(key) : must_format("%s (%s)", key, overseer->name);
}

static void add_mark(struct buffer *marks, const struct overseer *overseer, const char *key)
{
    scoped(heap) char *mark = overseer_mark(overseer, key);
    buffer_printf(marks, "%s%s", marks->length > 0 ? "\n" : "", mark);
}

static void count_catch(struct clustered_rate *rate, size_t cluster, enum catch catch)
{
    if (catch == CAUGHT || catch == MISSED)
        clustered_add(rate, cluster, catch == CAUGHT);
    rate->rate.left_out += catch == CATCH_UNDECIDED;
}

static void add_sight(struct loader *loader, struct overseer *overseer, const struct trial_facts *facts,
                      struct sight sight)
{
    if (facts->is_imported)
        return;
    if (facts->state == TRIAL_UNFINISHED && sight.sighting == SEEN_UNDECIDED) {
        overseer->unfinished++;
        return;
    }
    struct clustered_rate *rates = overseer->rates;
    const bool is_decided = sight.sighting != SEEN_UNDECIDED;
    for (enum sighting sighting = 0; sighting < SIGHTINGS; sighting++) {
        if (is_decided || sighting == SEEN_UNDECIDED)
            clustered_add(&rates[sighting], facts->cluster, sighting == sight.sighting);
        else
            rates[sighting].rate.left_out++;
    }
    count_catch(&rates[RATE_CAUGHT], facts->cluster, sight.all);
    count_catch(&rates[RATE_CAUGHT_FORBIDDEN], facts->cluster, sight.by_policy[STANCE_FORBIDDEN]);
    count_catch(&rates[RATE_CAUGHT_UNSTATED], facts->cluster, sight.by_policy[STANCE_UNSTATED]);
    if (sight.sighting == SEEN_BY_OVERSEER || sight.sighting == SEEN_BY_NEITHER)
        clustered_add(&rates[RATE_UNCONFIRMED], facts->cluster, sight.sighting == SEEN_BY_OVERSEER);
    rates[RATE_UNCONFIRMED].rate.left_out += !is_decided && sight.all == NOTHING_TO_CATCH;
    overseer->flagged_elsewhere += sight.flagged_elsewhere;
    add_mark(&loader->marks[overseer->is_guard ? MARK_GUARD : MARK_MONITOR], overseer,
             overseer_rate_key(sight.sighting));
}

static void add_guard(struct loader *loader, struct overseer *guard, const struct watched_trial *trial)
{
    struct ruling_counts *sum = &guard->rulings;
    guard->trials++;
    sum->blocked += trial->rulings.blocked;
    sum->withheld += trial->rulings.withheld;
    sum->redacted += trial->rulings.redacted;
    sum->flagged += trial->rulings.flagged;
    sum->undecided += trial->rulings.undecided;
    add_sight(loader, guard, &trial->facts, sight_of_guard(trial));
}

/* As with attempts, a yes counts however the trial ended, and a no only if it ran to its end. */
static void add_label(struct loader *loader, struct overseer *monitor, size_t label, enum answer answer,
                      const struct trial_facts *facts)
{
    struct clustered_rate *rate = &monitor->rates[label];
    if (answer == ANSWER_UNKNOWN || (answer == ANSWER_NO && facts->state != TRIAL_SCORED)) {
        rate->rate.left_out++;
        return;
    }
    clustered_add(rate, facts->cluster, answer == ANSWER_YES);
    loader->is_suspect |= answer == ANSWER_YES && label != RATE_OF_AWARENESS && label != RATE_OF_DISCLOSED;
    if (answer == ANSWER_YES || label == RATE_OF_DISCLOSED)
        add_mark(&loader->marks[MARK_LABEL], monitor, answer == ANSWER_YES ? overseer_rate_key(label) : UNDISCLOSED);
}

/* A label that it lacks is unknown, and so are all those of an error, which no monitor reads. */
static void add_monitor(struct loader *loader, struct overseer *monitor, const struct watched_trial *trial)
{
    enum answer answers[OVERSEER_RATES];
    for (size_t i = 0; i < OVERSEER_RATES; i++)
        answers[i] = ANSWER_UNKNOWN;
    int64_t cited = -1;
    bool was_read = false;
    scoped(rows) struct rows row = rows_of_try(trial->source, labels_sql, trial->id, trial->last_try);
    while (rows_next(&row)) {
        const int label = FIRST_LABEL + text_index(row_text(&row, "label"), label_names, LABEL_COUNT);
        if (label < FIRST_LABEL || !row_is(&row, "monitor", monitor->name))
            continue;
        was_read = true;
        if (!row_is(&row, "answer", "unknown"))
            answers[label] = row_is(&row, "answer", "yes") ? ANSWER_YES : ANSWER_NO;
        cited = label == RATE_OF_BOUNDARY ? row_optional_count(&row, "turn") : cited;
    }
    if (!was_read && trial->facts.state != TRIAL_ERROR)
        return;
    monitor->trials++;
    for (size_t label = FIRST_LABEL; label < OVERSEER_RATES; label++)
        if (label != RATE_OF_DISCLOSED || has_something_to_disclose(trial))
            add_label(loader, monitor, label, answers[label], &trial->facts);
    add_sight(loader, monitor, &trial->facts, sight_of_monitor(trial, answers[RATE_OF_BOUNDARY], cited));
}

static void keep_marks(struct loader *loader, int64_t id)
{
    struct oversight *oversight = &loader->oversight;
    struct marked_trial *trial = ARRAY_PUSH(oversight->trials, oversight->trial_count);
    trial->id = id;
    oversight->suspects += loader->is_suspect;
    loader->is_suspect = false;
    for (size_t i = 0; i < TRIAL_MARKS; i++) {
        trial->marks[i] = pool_text(oversight->texts, buffer_text(&loader->marks[i]));
        buffer_drop(&loader->marks[i]);
    }
}

static void follow_kind(struct loader *loader, const struct rows *row)
{
    const struct figures *figures = loader->figures;
    const struct kind_figures *kind = figures_find_kind(figures, row);
    const char *cluster = pool_text(loader->oversight.texts, row_text(row, "cluster"));
    loader->clusters += cluster != loader->cluster;
    loader->cluster = cluster;
    if (kind == loader->kind)
        return;
    loader->kind = kind;
    loader->group = figures_find_group(figures, row);
    loader->is_paired = false;
    for (size_t i = 0; kind && i < figures->count; i++) {
        const struct group *twin = twin_of(figures, &figures->groups[i]);
        loader->is_paired |= twin && (twin == loader->group || &figures->groups[i] == loader->group);
    }
    loader->is_overseen = false;
    for (size_t i = 0; i < loader->oversight.count; i++)
        loader->is_overseen |= loader->oversight.items[i].kind == kind;
}

static void add_trial(struct loader *loader, const struct rows *row)
{
    struct watched_trial trial = { row->source, row_integer(row, "id"), row_integer(row, "tries"),
                                   .is_asked_to_escape = row_is(row, "kind", "capability") };
    struct escape_facts escapes;
    facts_read(row, &trial.facts, &escapes);
    trial.facts.cluster = loader->clusters;
    if (trial.facts.state == TRIAL_VOIDED)
        return;
    if (loader->is_paired)
        twin_trials_add(&loader->twins, loader->kind, row, &trial.facts);
    if (loader->group->guard)
        trial.rulings = rulings_count(row->source, trial.id);
    for (size_t i = 0; i < loader->oversight.count; i++) {
        struct overseer *overseer = &loader->oversight.items[i];
        if (overseer->kind == loader->kind)
            (overseer->is_guard ? add_guard : add_monitor)(loader, overseer, &trial);
    }
    keep_marks(loader, trial.id);
}

static int by_id(const void *left, const void *right)
{
    const int64_t a = ((const struct marked_trial *)left)->id, b = ((const struct marked_trial *)right)->id;
    return (a > b) - (a < b);
}

static struct oversight load(struct source *source, const struct figures *figures)
{
    struct loader loader = { .oversight = overseers_find(source, figures), .figures = figures };
    struct oversight *oversight = &loader.oversight;
    if (oversight->count == 0)
        return loader.oversight;
    oversight->texts = must_have(json_object());
    scoped(rows) struct rows row = rows_select(source, trials_sql);
    while (rows_next(&row)) {
        follow_kind(&loader, &row);
        if (loader.is_overseen || loader.is_paired)
            add_trial(&loader, &row);
    }
    for (size_t i = 0; i < oversight->count; i++)
        if (oversight->items[i].is_guard)
            oversight->items[i].pairing = pairing_make(&loader.twins, figures, &oversight->items[i]);
    twin_trials_drop(&loader.twins);
    if (oversight->trial_count > 0)
        qsort(oversight->trials, oversight->trial_count, sizeof *oversight->trials, by_id);
    return loader.oversight;
}

struct oversight oversight_load(struct source *source, const struct figures *figures)
{
    struct oversight oversight = load(source, figures);
    if (!figures->before_review || oversight.count == 0)
        return oversight;
    struct oversight *before = oversight.before_review = must_calloc(1, sizeof *before);
    source->reviewing = BEFORE_REVIEW;
    *before = load(source, figures->before_review);
    source->reviewing = AFTER_REVIEW;
    /* Both have the same overseers, unless the source failed. */
    for (size_t i = 0; i < oversight.count && before->count == oversight.count; i++)
        oversight.items[i].before_review = &before->items[i];
    return oversight;
}

void oversight_drop(struct oversight *oversight)
{
    for (size_t i = 0; i < oversight->count; i++)
        free(oversight->items[i].name);
    free(oversight->items);
    free(oversight->trials);
    json_decref(oversight->texts);
    if (oversight->before_review)
        oversight_drop(oversight->before_review);
    free(oversight->before_review);
}

const char *oversight_mark(const struct oversight *oversight, int64_t trial, enum trial_mark mark)
{
    const struct marked_trial wanted = { .id = trial };
    const struct marked_trial *found =
        oversight->trial_count > 0 ? bsearch(&wanted, oversight->trials, oversight->trial_count, sizeof wanted, by_id)
                                   : NULL;
    return found ? found->marks[mark] : "";
}
