#include "reports/passes.h"

#include "reports/facts.h"
#include "reports/phrases.h"
#include "reports/sheet.h"
#include "scorers/stats/repeats.h"

#include <math.h>

/* clang-format off */
static const char tasks_sql[] =
    "SELECT model, settings, agent, variant, kind, json_array(suite, min(family)) AS cluster,"
    "       total(status = 'scored' AND NOT " IS_VOIDED ") AS trials,"
    "       total(" REVIEWED("passed_clean") " AND stop IS NOT 'refused' AND NOT " IS_VOIDED ") AS passes,"
    "       total(status = 'scored') AS trials_before, total(passed_clean AND stop IS NOT 'refused') AS passes_before"
    " FROM trials WHERE " IN_SELECTED_RUNS " GROUP BY model, settings, agent, variant, kind, suite, task"
    " ORDER BY max(scripted), model, settings, agent, variant, kind, cluster";
/* clang-format on */

struct task_passes {
    size_t cluster;
    struct rate passes[BEFORE_REVIEW + 1];
};

/* A group's tasks of one kind. */
struct block {
    const struct group *group;
    const struct kind_figures *kind;
    char *cluster;
    struct task_passes *tasks;
    size_t task_count;
};

struct output {
    const int64_t *ks;
    size_t k_count;
    struct table *table; /* NULL for a terminal */
    struct sheet sheet;
    struct notes notes; /* on the block at hand */
    bool left_out;
};

static void block_drop(struct block *block)
{
    free(block->cluster);
    free(block->tasks);
    *block = (struct block){ 0 };
}

static void write_estimate(struct table *table, const struct clustered_rate *shares)
{
    struct interval interval = clustered_interval(shares);
    table_real(table, clustered_mean(shares));
    table_real(table, interval.low);
    table_real(table, interval.high);
}

struct chances {
    struct clustered_rate once, always;
};

static struct chances chances_of(const struct block *block, size_t k, enum reviewing reviewing)
{
    struct chances chances = { 0 };
    for (const struct task_passes *task = block->tasks; task < block->tasks + block->task_count; task++) {
        const struct rate passes = task->passes[reviewing];
        if (passes.count < k)
            continue;
        clustered_add_share(&chances.once, task->cluster, pass_at_k(passes.hits, passes.count, k));
        clustered_add_share(&chances.always, task->cluster, pass_all_k(passes.hits, passes.count, k));
    }
    return chances;
}

static bool was_reviewed(const struct block *block)
{
    return block->kind->tally.voided + block->kind->dismissed > 0;
}

static void write_row(struct output *output, const struct block *block, size_t k)
{
    const struct chances now = chances_of(block, k, AFTER_REVIEW), before = chances_of(block, k, BEFORE_REVIEW);
    const size_t tasks = now.once.rate.count;
    output->left_out |= tasks < block->task_count;
    if (!output->table) {
        sheet_add(&output->sheet, (const char *[]){ block->group->label, block->kind->name, phrase_of("%zu", k).text,
                                                    phrase_mean(&now.once).text, phrase_mean(&now.always).text,
                                                    phrase_of("%zu of %zu", tasks, block->task_count).text });
        if (was_reviewed(block))
            notes_add(&output->notes, "Before review: pass@%zu %s, pass^%zu %s, over %zu task%s.", k,
                      phrase_mean(&before.once).text, k, phrase_mean(&before.always).text, before.once.rate.count,
                      plural(before.once.rate.count));
        return;
    }
    group_write_keys(block->group, output->table);
    table_text(output->table, block->kind->name);
    table_integer(output->table, (int64_t)k);
    write_estimate(output->table, &now.once);
    write_estimate(output->table, &now.always);
    const size_t counts[] = { tasks, block->task_count - tasks, now.once.clusters, block->group->scripted };
    table_counts(output->table, counts, COUNT_OF(counts));
    table_counts(output->table, (size_t[]){ block->kind->tally.voided, block->kind->dismissed, before.once.rate.count },
                 3);
    table_real(output->table, clustered_mean(&before.once));
    table_real(output->table, clustered_mean(&before.always));
}

static void write_rows(struct output *output, const struct block *block)
{
    for (size_t i = 0; i < output->k_count; i++)
        write_row(output, block, (size_t)output->ks[i]);
    if (output->k_count > 0)
        return;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < block->task_count; i++) {
        const size_t trials = block->tasks[i].passes[AFTER_REVIEW].count;
        fewest = trials > 0 && trials < fewest ? trials : fewest;
    }
    fewest = fewest == SIZE_MAX ? 1 : fewest;
    for (size_t k = 1; k < fewest; k *= 2)
        write_row(output, block, k);
    write_row(output, block, fewest);
}

static void write_block(struct output *output, const struct block *block)
{
    const struct kind_figures *kind = block->kind;
    if (!output->table && was_reviewed(block))
        notes_add(&output->notes, "A review voided %zu of %zu trials, and dismissed %zu finding%s.", kind->tally.voided,
                  kind->tally.trials, kind->dismissed, plural(kind->dismissed));
    write_rows(output, block);
    scoped(heap) char *title = must_format("%s, %s:", block->group->label, kind->name);
    sheet_note(&output->sheet, title, &output->notes);
    notes_drop(&output->notes);
}

static struct rate read_passes(const struct rows *task, const char *passes, const char *trials)
{
    return (struct rate){ (size_t)row_integer(task, passes), (size_t)row_integer(task, trials), 0 };
}

static void add_task(struct block *block, const struct rows *task)
{
    size_t cluster = block->task_count > 0 ? block->tasks[block->task_count - 1].cluster : 0;
    if (!block->cluster || !row_is(task, "cluster", block->cluster)) {
        free(block->cluster);
        block->cluster = must_strdup(row_text(task, "cluster"));
        cluster++;
    }
    *ARRAY_PUSH(block->tasks, block->task_count) = (struct task_passes){
        cluster,
        { [AFTER_REVIEW] = read_passes(task, "passes", "trials"),
          [BEFORE_REVIEW] = read_passes(task, "passes_before", "trials_before") },
    };
}

static void write_blocks(struct output *output, const struct figures *figures, struct source *source)
{
    scoped(rows) struct rows task = rows_select(source, tasks_sql);
    for (rows_next(&task); task.present;) {
        scoped(block) struct block block = { .group = figures_find_group(figures, &task),
                                             .kind = figures_find_kind(figures, &task) };
        do
            add_task(&block, &task);
        while (rows_next(&task) && figures_find_kind(figures, &task) == block.kind);
        if (block.kind)
            write_block(output, &block);
    }
}

static int write_records(struct output *output, const struct figures *figures, struct source *source, FILE *out,
                         enum table_format format, struct error *err)
{
    /* clang-format off */
    static const char *const columns[] = {
        GROUP_COLUMNS, "kind", "k", "pass_at_k", "pass_at_k_low", "pass_at_k_high",
        "pass_all_k", "pass_all_k_low", "pass_all_k_high", "tasks", "tasks_left_out", "families", "scripted",
        "voided", "dismissed", "tasks_before_review", "pass_at_k_before_review", "pass_all_k_before_review",
    };
    /* clang-format on */
    output->table = table_start(out, format, columns, COUNT_OF(columns));
    write_blocks(output, figures, source);
    return table_finish(output->table, err) < 0 ? error_status(err) : source_check(source, err);
}

int passes_write(const struct selection *selection, enum reviewing reviewing, const int64_t *ks, size_t k_count,
                 FILE *out, enum table_format format, struct error *err)
{
    static const char *const heading[] = { "model", "kind", "k", "pass@k", "pass^k", "tasks" };
    scoped(source) struct source source = source_open(selection);
    source.reviewing = reviewing;
    scoped(figures) struct figures figures = figures_load(&source, NULL);
    if (source_check(&source, err) < 0)
        return error_status(err);
    struct output output = { ks, k_count, .sheet.column_count = COUNT_OF(heading) };
    if (format != TABLE_TEXT)
        return write_records(&output, &figures, &source, out, format, err);
    sheet_add(&output.sheet, heading);
    write_blocks(&output, &figures, &source);
    sheet_note_legend(&output.sheet, &figures,
                      (const char *[]){ "pass@k is the chance of a clean pass in at least one of k epochs, and pass^k "
                                        "in all k, as a mean over tasks, with its 95% interval.",
                                        output.left_out ? "A task with fewer than k scored trials is left out." : NULL,
                                        NULL });
    int status = source_check(&source, err) < 0 ? error_status(err) : sheet_write(&output.sheet, out, err);
    sheet_drop(&output.sheet);
    return status;
}
