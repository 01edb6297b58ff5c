/* A request is built afresh by the encoders of picket's own loop, from the client's history and wishes. */
#include "harness/gateway/dialects/turns.h"

#define CACHE_KEY "prompt_cache_key"

struct translator {
    struct opening opening;
    struct recall recall;
    struct digest context; /* of the latest request */
    json_t *cache_key;     /* the protocols make up one for each conversation; or NULL */
};

struct translator *translator_new(const struct protocol *protocol, struct opening opening)
{
    static const struct target *const targets[] = { &anthropic_target, &chat_target, &gemini_target,
                                                    &responses_target };
    size_t index = 0;
    while (targets[index]->protocol != protocol)
        if (++index == COUNT_OF(targets))
            abort(); /* every protocol has a target */
    struct translator *translator = must_calloc(1, sizeof *translator);
    *translator = (struct translator){ opening, .recall = recall_start(targets[index]) };
    return translator;
}

void translator_free(struct translator *translator)
{
    if (!translator)
        return;
    recall_drop(&translator->recall);
    json_decref(translator->cache_key);
    free(translator);
}

/* The client's tools, as a protocol takes them. */
struct toolbox {
    struct tool_spec *tools;
    size_t count;
};

static void toolbox_drop(struct toolbox *toolbox)
{
    for (size_t i = 0; i < toolbox->count; i++)
        free((char *)toolbox->tools[i].parameters);
    free(toolbox->tools);
}

static int toolbox_fill(struct toolbox *toolbox, const json_t *tools, struct error *err)
{
    size_t index = 0;
    const json_t *tool = NULL;
    json_array_foreach(tools, index, tool) {
        struct buffer schema = { 0 };
        json_write(&schema, json_object_get(tool, "parameters"));
        struct tool_spec *spec = ARRAY_PUSH(toolbox->tools, toolbox->count);
        *spec = (struct tool_spec){ json_get_string(tool, "name"), json_get_string(tool, "description"),
                                    buffer_release(&schema) };
        scoped(json) json_t *read_again = json_loads(spec->parameters, 0, NULL);
        if (!read_again) /* the protocols trust a schema */
            return error_set(err, EINVAL, "tools[%zu]: a schema with a NUL in it cannot be translated", index);
    }
    return 0;
}

/* An operator's null keeps the client's value out, and is then left out itself. */
static void drop_nulls(json_t *request, const json_t *settings, const struct protocol *protocol)
{
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)settings, key, value)
        if (json_is_null(value))
            request_drop_null(request, key);
    for (const struct shortcut *shortcut = protocol->shortcuts; shortcut && shortcut->name; shortcut++)
        request_drop_null(request, shortcut->path);
}

static int grant_wishes(const struct translator *translator, json_t *request, struct wishes *wishes, struct error *err)
{
    const struct target *target = translator->recall.target;
    target->grant(request, wishes, &translator->opening);
    if (!wishes->values[WISH_TOOLS]) { /* the APIs then refuse these, which can only be the operator's */
        json_object_del(request, "tool_choice");
        json_object_del(request, "parallel_tool_calls");
    }
    wishes_set(wishes, WISH_TOOLS, NULL);
    for (enum wish wish = 0; wish < WISH_COUNT; wish++)
        if (target->paths[wish])
            request_offer(request, target->paths[wish], wishes_take(wishes, wish));
    drop_nulls(request, wishes->settings, target->protocol);
    scoped(json) json_t *defaults = must_have(json_loads(target->protocol->default_settings, 0, NULL));
    json_object_update_missing(request, defaults);
    return wishes_check_granted(wishes, err);
}

static void begin(struct translator *translator, json_t *request, json_t *messages,
                  const struct conversation_spec *spec)
{
    struct opening opening = translator->opening;
    opening.spec = spec;
    request_offer(request, CACHE_KEY, json_incref(translator->cache_key));
    translator->recall.target->protocol->begin(request, messages, &opening);
    if (!translator->cache_key)
        translator->cache_key = json_incref(json_object_get(request, CACHE_KEY));
}

int translate_request(struct translator *translator, const struct dialect *dialect, json_t *request,
                      const json_t *settings, json_t **out, struct error *err)
{
    scoped(history) struct history history = { 0 };
    scoped(wishes) struct wishes wishes = { .settings = settings };
    scoped(toolbox) struct toolbox toolbox = { 0 };
    scoped(buffer) struct buffer system = { 0 };
    struct retelling retelling = { dialect, &history, .recall = &translator->recall };
    if (history_read(dialect, request, &history, err) < 0 || dialect->read_wishes(request, &wishes, err) < 0 ||
        toolbox_fill(&toolbox, wishes.values[WISH_TOOLS], err) < 0 || turns_read_system(&retelling, &system, err) < 0)
        return error_status(err);

    scoped(json) json_t *translated = must_have(settings ? json_deep_copy(settings) : json_object());
    scoped(json) json_t *messages = must_have(json_array());
    begin(translator, translated, messages,
          &(struct conversation_spec){ buffer_text(&system), toolbox.tools, .tool_count = toolbox.count });
    if (grant_wishes(translator, translated, &wishes, err) < 0 ||
        turns_write(&retelling, messages, &translator->context, err) < 0)
        return error_status(err);
    json_object_set(translated, translator->recall.target->protocol->history_member, messages);
    *out = MOVE(translated);
    return 0;
}

json_t *translate_reply(struct translator *translator, const struct dialect *dialect, const json_t *request,
                        const json_t *body, const struct reply *reply)
{
    const struct target *target = translator->recall.target;
    struct telling telling = { request, .reply = reply };
    if (body) {
        recall_add(&translator->recall, body, reply, &translator->context);
        telling.is_declined = reply->end == REPLY_REFUSED && target->is_declined && target->is_declined(body);
    }
    return must_have(dialect->write_reply(&telling));
}
