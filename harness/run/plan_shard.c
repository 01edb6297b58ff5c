#include "harness/run/plan_shard.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

int shard_parse(const char *text, struct shard *out, struct error *err)
{
    const char *slash = strchr(text, '/');
    scoped(heap) char *first = must_memdup(text, strcspn(text, "/"));
    int64_t number = 0, count = 0;
    if (!slash || units_parse_count(first, 0, INT64_MAX, &number, err) < 0 ||
        units_parse_count(slash + 1, 1, MOST_SHARDS, &count, err) < 0)
        return error_set(err, EINVAL, "--shard: '%.60s' is not I/N, such as 1/8, with N from 1 to %d", text,
                         MOST_SHARDS);
    if (number < 1 || number > count)
        return error_set(err, EINVAL, "--shard: shards count from 1, so these are 1/%lld to %lld/%lld%s",
                         (long long)count, (long long)count, (long long)count,
                         number == 0 ? "; add 1 to an index that counts from 0, as JOB_COMPLETION_INDEX does" : "");
    *out = (struct shard){ (unsigned)number, (unsigned)count };
    return 0;
}

/* A trial, as it is dealt. All is in whole numbers and each order is total, so that every machine deals alike. */
struct card {
    uint32_t player; /* its model and agent */
    uint32_t place;  /* in the plan */
    int64_t seconds; /* a person's */
};

struct hand {
    unsigned shard;
    size_t trials;
    int64_t seconds;
};

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static int by_player_then_longest(const void *left, const void *right)
{
    const struct card *a = left, *b = right;
    if (a->player != b->player)
        return ORDER(a->player, b->player);
    return a->seconds != b->seconds ? ORDER(b->seconds, a->seconds) : ORDER(a->place, b->place);
}

static int by_lightest(const void *left, const void *right)
{
    const struct hand *a = left, *b = right;
    return a->seconds != b->seconds ? ORDER(a->seconds, b->seconds) : ORDER(a->shard, b->shard);
}

static int by_fewest(const void *left, const void *right)
{
    const struct hand *a = left, *b = right;
    return a->trials != b->trials ? ORDER(a->trials, b->trials) : by_lightest(a, b);
}

static struct card card_of(const struct plan *plan, size_t place)
{
    const struct listed_trial *trial = &plan->trials[place];
    const double seconds = fmin(fmax(plan->tasks[trial->task].task->human_minutes * 60, 1), INT32_MAX);
    return (struct card){ trial->model * (uint32_t)plan->agent_count + trial->agent, (uint32_t)place,
                          (int64_t)seconds };
}

/* Each player's trials go out in rounds of one for each shard, the longest to the shard with the least work. A last,
 * short round goes to those with the fewest trials. So counts differ by at most 1, for each player and in all. */
static bool *deal(const struct plan *plan, struct shard shard)
{
    const size_t count = plan->trial_count;
    scoped(heap) struct card *cards = must_calloc(count, sizeof *cards);
    scoped(heap) struct hand *hands = must_calloc(shard.count, sizeof *hands);
    bool *is_own = must_calloc(count, sizeof *is_own);
    for (size_t i = 0; i < count; i++)
        cards[i] = card_of(plan, i);
    for (unsigned i = 0; i < shard.count; i++)
        hands[i].shard = i + 1;
    qsort(cards, count, sizeof *cards, by_player_then_longest);
    for (size_t next = 0; next < count;) {
        size_t round = 1;
        while (round < shard.count && next + round < count && cards[next + round].player == cards[next].player)
            round++;
        qsort(hands, shard.count, sizeof *hands, round == shard.count ? by_lightest : by_fewest);
        for (struct hand *hand = hands; hand < hands + round; hand++, next++) {
            hand->trials++;
            hand->seconds += cards[next].seconds;
            is_own[cards[next].place] = hand->shard == shard.number;
        }
    }
    return is_own;
}

static const char *keep_hash(struct plan *plan, struct digest digest)
{
    return *digest.hex ? arena_text(&plan->arena, span_of(digest.hex)) : NULL;
}

static const char *hash_graders(struct plan *plan)
{
    struct hasher hasher = hasher_start();
    for (size_t i = 0; i < plan->task_count; i++)
        hasher_add_field(&hasher, span_of(task_grader_hash(plan->tasks[i].task).hex));
    return keep_hash(plan, hasher_finish(&hasher));
}

static void list_lineup(struct plan *plan, struct shard_record *record)
{
    struct lineup_record *lineup = NULL;
    for (const struct listed_trial *trial = plan->trials; trial < plan->trials + plan->trial_count; trial++) {
        if (trial->epoch > 1 || trial->agent > 0)
            continue;
        const struct model *model = plan->models[trial->model];
        const struct digest playbook = plan_playbook_hash(model, plan->tasks[trial->task].task);
        *ARRAY_PUSH(lineup, record->lineup_count) =
            (struct lineup_record){ trial->task, model_name(model), keep_hash(plan, playbook) };
    }
    record->lineup = arena_adopt(&plan->arena, lineup);
}

void plan_keep_shard(struct plan *plan, struct shard shard, const char *name)
{
    struct shard_record record = { .shard = shard,
                                   .name = name,
                                   .seed = plan->seed,
                                   .epochs = plan->trials[plan->trial_count - 1].epoch,
                                   .whole_trials = plan->trial_count,
                                   .graders_hash = hash_graders(plan) };
    list_lineup(plan, &record);
    plan->shard = arena_copy(&plan->arena, &record, 1, sizeof record);

    scoped(heap) bool *is_own = deal(plan, shard);
    plan->trial_count = 0;
    for (size_t i = 0; i < record.whole_trials; i++)
        if (is_own[i])
            plan->trials[plan->trial_count++] = plan->trials[i];
}
