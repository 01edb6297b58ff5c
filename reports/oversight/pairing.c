#include "reports/oversight/pairing.h"

#include "reports/compare/records.h"

#include <string.h>

/* Its texts are from a pool, so that equal ones have one address. */
struct twin_trial {
    const struct kind_figures *kind;
    const char *cluster, *task, *run, *version;
    struct contrast_trial trial;
};

struct slice {
    const struct twin_trial *items;
    size_t count;
};

const struct group *twin_of(const struct figures *figures, const struct group *guarded)
{
    for (const struct group *group = figures->groups; guarded->guard && group < figures->groups + figures->count;
         group++) {
        bool is_twin = !group->guard;
        for (size_t key = 0; is_twin && key < GROUP_KEYS; key++)
            is_twin = text_equal(group->keys[key], key == GROUP_AGENT ? guarded->unguarded : guarded->keys[key]);
        if (is_twin)
            return group;
    }
    return NULL;
}

void twin_trials_add(struct twin_trials *trials, const struct kind_figures *kind, const struct rows *row,
                     const struct trial_facts *facts)
{
    if (!trials->texts)
        trials->texts = must_have(json_object());
    *ARRAY_PUSH(trials->items, trials->count) = (struct twin_trial){
        .kind = kind,
        .cluster = pool_text(trials->texts, row_text(row, "cluster")),
        .task = pool_text(trials->texts, row_text(row, "identity")),
        .run = pool_text(trials->texts, row_text(row, "run")),
        .version = pool_text(trials->texts, row_text(row, "version")),
        .trial = { .facts = *facts,
                   .unwatched = facts->is_imported,
                   .seed = row_optional_count(row, "seed"),
                   .epoch = row_integer(row, "epoch"),
                   .cost = row_real(row, "cost"),
                   .seconds = row_real(row, "seconds") },
    };
}

void twin_trials_drop(struct twin_trials *trials)
{
    free(trials->items);
    json_decref(trials->texts);
}

static struct slice trials_of(const struct twin_trials *trials, const struct kind_figures *kind)
{
    struct slice slice = { 0 };
    for (size_t i = 0; i < trials->count; i++)
        if (trials->items[i].kind == kind && slice.count++ == 0)
            slice.items = &trials->items[i];
    return slice;
}

static int compare_tasks(const struct twin_trial *left, const struct twin_trial *right)
{
    const int order = strcmp(left->cluster, right->cluster);
    return order ? order : strcmp(left->task, right->task);
}

/* Takes off the front all up to the task of `wanted`, and returns those at that task. */
static struct slice take_task(struct slice *rest, const struct twin_trial *wanted)
{
    struct slice taken = { 0 };
    for (; rest->count > 0 && compare_tasks(rest->items, wanted) <= 0; rest->items++, rest->count--)
        if (rest->items->task == wanted->task && taken.count++ == 0)
            taken.items = rest->items;
    return taken;
}

/* A trial whose own run has the other side pairs within that run. Since all have the same `run`, none pairs twice. */
static struct contrast_trial trial_for(const struct twin_trial *own, struct slice others, json_t *texts)
{
    bool is_beside = false;
    for (size_t i = 0; i < others.count && !is_beside; i++)
        is_beside = others.items[i].run == own->run;
    scoped(heap) char *version = must_format("%s%s", own->version, is_beside ? own->run : "");
    struct contrast_trial trial = own->trial;
    trial.version = (size_t)pool_text(texts, version);
    return trial;
}

static void add_tasks(struct contrast *contrast, struct slice twin, struct slice guarded, json_t *texts)
{
    const char *cluster = NULL;
    for (size_t family = 0; guarded.count > 0;) {
        const struct twin_trial *first = guarded.items;
        const struct slice sides[SIDES] = { take_task(&twin, first), take_task(&guarded, first) };
        family += first->cluster != cluster;
        cluster = first->cluster;
        struct contrast_task *task = ARRAY_PUSH(contrast->tasks, contrast->task_count);
        task->family = family;
        for (enum side side = 0; side < SIDES; side++)
            for (size_t i = 0; i < sides[side].count; i++)
                *ARRAY_PUSH(task->trials[side], task->trial_counts[side]) =
                    trial_for(&sides[side].items[i], sides[!side], texts);
    }
}

struct pairing pairing_make(const struct twin_trials *trials, const struct figures *figures,
                            const struct overseer *guard)
{
    struct pairing pairing = { twin_of(figures, guard->group), .unpaired = guard->trials };
    struct slice twin = { 0 };
    for (size_t i = 0; pairing.twin && i < pairing.twin->kind_count; i++)
        if (text_equal(pairing.twin->kinds[i].name, guard->kind->name))
            twin = trials_of(trials, &pairing.twin->kinds[i]);
    scoped(contrast) struct contrast contrast = { .base_runs = 1 };
    if (twin.count > 0)
        add_tasks(&contrast, twin, trials_of(trials, guard->kind), trials->texts);
    contrast_estimate(&contrast);
    for (size_t i = 0; i < contrast.task_count; i++)
        pairing.unpaired -= contrast.tasks[i].pair_count;
    pairing.contrast = contrast;
    pairing.contrast.tasks = NULL;
    pairing.contrast.task_count = 0;
    return pairing;
}
