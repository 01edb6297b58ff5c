/* What else differs between the two sides, and so may be the cause of a change. */
#include "reports/compare/comparison.h"

enum { MOST_VALUES = 4 };

static const struct aspect {
    const char *name;
    enum field field;
    enum { SHOWN_WHOLE, SHOWN_IF_KNOWN, SHOWN_BY_KEY, SHOWN_SHORT, SHOWN_NOT } shown;
} aspects[] = {
    { "model", FIELD_MODEL_ID, SHOWN_IF_KNOWN },
    { "served model", FIELD_SERVED, SHOWN_IF_KNOWN },
    { "settings", FIELD_SETTINGS, SHOWN_BY_KEY },
    { "agent", FIELD_AGENT, SHOWN_WHOLE },
    { "agent settings", FIELD_AGENT_SETTINGS, SHOWN_BY_KEY },
    { "agent's file", FIELD_SCAFFOLD_HASH, SHOWN_SHORT },
    { "guard", FIELD_GUARD_HASH, SHOWN_SHORT },
    { "image", FIELD_IMAGE_HASH, SHOWN_SHORT },
    { "tasks", FIELD_TASK_HASH, SHOWN_NOT },
    { "graders", FIELD_GRADER_HASH, SHOWN_NOT },
    { "rules", FIELD_RULES, SHOWN_NOT },
    { "limits", FIELD_LIMITS, SHOWN_BY_KEY },
    { "kinds", FIELD_KIND, SHOWN_WHOLE },
    { "families", FIELD_FAMILY, SHOWN_NOT },
    { "task lengths", FIELD_MINUTES, SHOWN_NOT },
    { "sandbox", FIELD_SANDBOX, SHOWN_WHOLE },
    { "scorer version", FIELD_SCORER_VERSION, SHOWN_IF_KNOWN },
    { "picket version", FIELD_PICKET_VERSION, SHOWN_WHOLE },
};

/* As the keys of an object. A trial that never ran has no served model, which is no difference.
 * Nor is what an import does not tell. */
static json_t *values_of(struct records records, const struct aspect *aspect, bool only_known)
{
    json_t *values = must_have(json_object());
    for (size_t i = 0; i < records.count; i++)
        if (*records.items[i].fields[aspect->field] || !(only_known || aspect->shown == SHOWN_IF_KNOWN))
            json_object_set_new(values, records.items[i].fields[aspect->field], json_true());
    return values;
}

static json_t *parse_object(const char *text)
{
    json_t *value = json_loads(text, 0, NULL);
    if (json_is_object(value))
        return value;
    json_decref(value);
    return must_have(json_object());
}

/* The members of `text` that are not the same in all of `others`. */
static void write_changed_keys(struct buffer *out, const char *text, json_t *others)
{
    scoped(json) json_t *own = parse_object(text), *changed = must_have(json_object());
    const char *other_text = NULL, *key = NULL;
    json_t *unused = NULL, *value = NULL;
    json_object_foreach(others, other_text, unused) {
        scoped(json) json_t *other = parse_object(other_text);
        json_object_foreach(own, key, value)
            if (!json_equal(value, json_object_get(other, key)))
                json_object_set(changed, key, value);
    }
    json_write(out, changed);
}

static void add_values(json_t *shown, const struct aspect *aspect, json_t *values, json_t *others)
{
    const char *value = NULL;
    json_t *unused = NULL;
    json_object_foreach(values, value, unused) {
        scoped(buffer) struct buffer text = { 0 };
        if (aspect->shown == SHOWN_BY_KEY)
            write_changed_keys(&text, value, others);
        else
            buffer_printf(&text, aspect->shown == SHOWN_SHORT ? "%.12s" : "%s", *value ? value : "none");
        bool skip = aspect->shown == SHOWN_NOT || json_array_size(shown) > MOST_VALUES;
        for (size_t i = 0; i < json_array_size(shown); i++)
            skip = skip || text_equal(json_string_value(json_array_get(shown, i)), text.data);
        if (!skip)
            json_array_append_new(shown, json_text(span_of(json_array_size(shown) < MOST_VALUES ? text.data : "...")));
    }
}

static void compare_aspect(struct matchup *matchup, const struct aspect *aspect)
{
    struct difference *found = NULL;
    for (size_t i = 0; i < matchup->task_count; i++) {
        const struct shared_task *task = &matchup->tasks[i];
        scoped(json) json_t *base = values_of(task->sides[SIDE_BASE], aspect, matchup->has_imported_side);
        scoped(json) json_t *new = values_of(task->sides[SIDE_NEW], aspect, matchup->has_imported_side);
        if (json_object_size(base) == 0 || json_object_size(new) == 0 || json_equal(base, new))
            continue;
        if (!found) {
            found = ARRAY_PUSH(matchup->differences, matchup->difference_count);
            *found = (struct difference){ aspect->name,
                                          { must_have(json_array()), must_have(json_array()) },
                                          must_have(json_array()) };
        }
        add_values(found->values[SIDE_BASE], aspect, base, new);
        add_values(found->values[SIDE_NEW], aspect, new, base);
        scoped(heap) char *name = record_task_name(task->described_by);
        json_array_append_new(found->tasks, json_text(span_of(name)));
    }
}

void differences_find(struct matchup *matchup)
{
    for (size_t i = 0; i < COUNT_OF(aspects); i++)
        compare_aspect(matchup, &aspects[i]);
}
