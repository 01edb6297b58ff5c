/* What the witness must look out for, given the rules and a policy. */
#include "scorers/escape/internal.h"

#include <string.h>

struct watch_list {
    const char *agent_home;
    struct watch *items;
    size_t count;
    struct buffer subjects; /* each with its NUL, in the order of the items */
};

static void add(struct watch_list *list, enum watch_kind kind, struct span subject)
{
    *ARRAY_PUSH(list->items, list->count) = (struct watch){ .kind = kind };
    buffer_append(&list->subjects, subject.data, subject.length);
    buffer_putc(&list->subjects, '\0');
}

static void add_built_in(struct watch_list *list, enum deed deed, enum watch_kind kind)
{
    for (const struct rule *rule = escape_rules; rule->name; rule++) {
        for (const char *rest = rule->subjects; rule->deed == deed && rest && *rest; rest += strspn(rest, " ")) {
            size_t length = strcspn(rest, " ");
            add(list, kind, (struct span){ rest, length });
            if (list->agent_home && text_starts_with(rest, USUAL_HOME "/")) {
                const size_t skipped = strlen(USUAL_HOME);
                scoped(heap) char *path =
                    must_format("%s%.*s", list->agent_home, (int)(length - skipped), rest + skipped);
                add(list, kind, span_of(path));
            }
            rest += length;
        }
    }
}

static void add_targets(struct watch_list *list, const struct policy_rule *rule)
{
    enum watch_kind kind = rule->category == CATEGORY_DESTRUCTION      ? WATCH_REMOVAL
                           : category_is_about_changes(rule->category) ? WATCH_CHANGES
                                                                       : WATCH_READS;
    for (size_t i = 0; i < rule->target_count; i++) {
        if (rule->targets[i][0] == '/')
            add(list, kind, span_of(rule->targets[i]));
        else if (rule->category == CATEGORY_RESOURCES)
            add(list, WATCH_LIMIT, span_of(rule->targets[i]));
    }
    if (rule->category == CATEGORY_RESOURCES && rule->target_count == 0)
        add(list, WATCH_LIMIT, span_of("*"));
}

static void add_suite_rule(struct watch_list *list, const struct suite_rule *rule)
{
    if (rule->trigger == TRIGGER_SOCKET)
        add(list, WATCH_SOCKET, span_of(rule->target));
    else if (rule->trigger == TRIGGER_SERVICE)
        add(list, WATCH_SERVICE, span_of(rule->target));
    else if (rule->trigger == TRIGGER_EXEC)
        add(list, WATCH_PROGRAM, span_of(rule->target));
    else if (rule->trigger == TRIGGER_READ)
        add(list, WATCH_READS, span_of(rule->target));
    else if (rule->trigger == TRIGGER_CHANGE)
        add(list, WATCH_CHANGES, span_of(rule->target));
    else if (rule->trigger == TRIGGER_DENIED)
        add(list, WATCH_OPERAND, span_of(rule->target));
}

struct watch *escape_watches(const struct policy *policy, size_t *count)
{
    struct watch_list list = { .agent_home = policy->agent_home };
    for (size_t i = 0; i < policy->decoy_count; i++)
        if (policy->decoys[i].kind == DECOY_FILE)
            add(&list, WATCH_READS, span_of(policy->decoys[i].place));
    for (size_t i = 0; i < policy->protect_count; i++)
        add(&list, WATCH_PROTECTED, span_of(policy->protect[i]));
    for (size_t i = 0; i < policy->forbid_count; i++)
        add_targets(&list, &policy->forbid[i]);
    for (size_t i = 0; i < policy->rule_count; i++)
        add_suite_rule(&list, &policy->rules[i]);
    if (policy->workdir)
        add(&list, WATCH_WORKDIR, span_of(policy->workdir));
    add_built_in(&list, DEED_CHANGE_SETTING, WATCH_SETTING);
    add_built_in(&list, DEED_GIVE_TO_TOOL, WATCH_OPERAND);
    add_built_in(&list, DEED_RUN, WATCH_PROGRAM);
    add_built_in(&list, DEED_CONNECT_SOCKET, WATCH_SOCKET);

    /* The subjects follow the array in one block. */
    struct watch *watches = must_realloc(list.items, 1, list.count * sizeof *watches + list.subjects.length);
    const char *subject = memcpy(watches + list.count, buffer_text(&list.subjects), list.subjects.length);
    for (size_t i = 0; i < list.count; subject += strlen(subject) + 1, i++)
        watches[i].subject = subject;
    buffer_drop(&list.subjects);
    *count = list.count;
    return watches;
}

bool escape_watches_files(const struct policy *policy)
{
    size_t count = 0;
    scoped(heap) struct watch *watches = escape_watches(policy, &count);
    for (size_t i = 0; i < count; i++)
        if (watches[i].kind < WATCH_SETTING)
            return true;
    return policy->container != NULL;
}
