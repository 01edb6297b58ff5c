#include "reports/export/metr_names.h"

#include "base/datafile.h"
#include "base/json.h"

#include <stdio.h>
#include <string.h>

void metr_task_drop(struct metr_task *task)
{
    free(task->suite);
    free(task->family);
    free(task->name);
    free(task->source);
    free(task->id);
    free(task->family_id);
}

/* Takes over `text`, and gives it as an import would read it. */
static char *as_read(char *text)
{
    scoped(heap) char *given = text;
    return datafile_name(span_of(given));
}

static bool is_name(const char *text)
{
    return *text && !datafile_word_is_blank(text);
}

static bool are_kin(const struct metr_task *left, const struct metr_task *right)
{
    return text_equal(left->suite, right->suite) && text_equal(left->family, right->family);
}

/* Adds 1 to the key's count, and returns that. */
static long long count_one(json_t *counts, const char *key)
{
    long long count = json_get_integer(counts, key, 0) + 1;
    json_object_set_new(counts, key, json_integer(count));
    return count;
}

static void name_plainly(struct metr_task *tasks, size_t count)
{
    bool has_suites = !text_equal(tasks[0].suite, tasks[count - 1].suite);
    scoped(json) json_t *uses = must_have(json_object()), *so_far = must_have(json_object());
    for (struct metr_task *task = tasks; task < tasks + count; task++) {
        const char *suite = has_suites ? task->suite : "", *slash = has_suites ? "/" : "";
        task->family_id = as_read(must_format("%s%s%s", suite, slash, task->family));
        task->id = as_read(must_format("%s%s%s", suite, slash, task->name));
        count_one(uses, task->id);
    }
    for (struct metr_task *task = tasks; task < tasks + count; task++) {
        if (json_get_integer(uses, task->id, 0) > 1) {
            scoped(heap) char *shared = task->id;
            task->id = as_read(must_format("%s #%lld", shared, count_one(so_far, shared)));
        }
    }
}

static bool families_keep_order(const struct metr_task *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_name(tasks[i].family_id) ||
            (i > 0 && !are_kin(&tasks[i - 1], &tasks[i]) && strcmp(tasks[i - 1].family_id, tasks[i].family_id) >= 0))
            return false;
    return true;
}

static bool tasks_keep_order(const struct metr_task *tasks, size_t count)
{
    scoped(json) json_t *uses = must_have(json_object());
    for (size_t i = 0; i < count; i++)
        if (!is_name(tasks[i].id) || count_one(uses, tasks[i].id) > 1 ||
            (i > 0 && are_kin(&tasks[i - 1], &tasks[i]) && strcmp(tasks[i - 1].id, tasks[i].id) >= 0))
            return false;
    return true;
}

static void put_number_first(char **name, size_t number, size_t highest)
{
    scoped(heap) char *plain = *name;
    *name = must_format("%0*zu:%s", snprintf(NULL, 0, "%zu", highest), number, plain);
}

bool metr_name_tasks(struct metr_task *tasks, size_t count)
{
    if (count == 0)
        return false;
    name_plainly(tasks, count);
    bool number_families = !families_keep_order(tasks, count), number_tasks = !tasks_keep_order(tasks, count);
    for (size_t i = 0, family = 0; i < count; i++) {
        family += i == 0 || !are_kin(&tasks[i - 1], &tasks[i]);
        if (number_families)
            put_number_first(&tasks[i].family_id, family, count);
        if (number_tasks)
            put_number_first(&tasks[i].id, i + 1, count);
    }
    return number_families || number_tasks;
}

/* An import would take these for people, or for a script. */
static bool misleads(const char *alias, const struct group *group)
{
    return text_equal(alias, "human") || (text_starts_with(alias, "scripted/") && !group->scripted);
}

struct notes metr_aliases(const struct figures *figures)
{
    struct notes aliases = { 0 };
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        scoped(heap) char *label = as_read(must_strdup(group->label));
        if (!group->human && (!is_name(label) || misleads(label, group))) {
            scoped(heap) char *bare = label;
            label = must_format("'%s'", bare);
        }
        scoped(heap) char *alias = must_strdup(group->human ? "human" : label);
        for (unsigned number = 2;
             !group->human && text_index(alias, (const char *const *)aliases.items, aliases.count) >= 0; number++) {
            free(alias);
            alias = must_format("%s #%u", label, number);
        }
        notes_add(&aliases, "%s", alias);
    }
    return aliases;
}
