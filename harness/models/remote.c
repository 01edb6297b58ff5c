/* A conversation with a model behind an API. */
#include "harness/models/dialogue.h"
#include "harness/models/provider.h"
#include "harness/models/relay.h"
#include "harness/models/settings.h"

struct remote {
    struct model model;
    const struct protocol *protocol;
    struct endpoint *endpoint;
};

struct session {
    struct conversation conversation;
    struct endpoint *endpoint;
    struct meter meter;
    struct dialogue dialogue;
};

static struct conversation *start(struct model *model, const struct conversation_spec *spec)
{
    const struct remote *remote = (struct remote *)model;
    struct opening opening = endpoint_opening(remote->endpoint);
    opening.spec = spec;
    struct session *session = must_calloc(1, sizeof *session);
    *session = (struct session){
        .conversation.dialogue = &session->dialogue,
        .endpoint = remote->endpoint,
        .meter = spec->meter,
        .dialogue = dialogue_begin(remote->protocol, endpoint_settings(remote->endpoint), &opening),
    };
    return &session->conversation;
}

static void end(struct conversation *conversation)
{
    dialogue_drop(conversation->dialogue);
    free(conversation);
}

static void add_user(struct conversation *conversation, struct span text)
{
    dialogue_add_user(conversation->dialogue, text);
}

static void add_result(struct conversation *conversation, const struct tool_call *call,
                       const struct tool_result *result)
{
    dialogue_add_result(conversation->dialogue, call->id, result->text, result->failed);
}

static int ask(const struct session *session, struct buffer *request, int64_t deadline, struct answer *out,
               struct error *err)
{
    size_t length = request->length;
    buffer_putc(request, ']');
    const struct question question = { request, session->meter, .deadline = deadline };
    int status = endpoint_ask(session->endpoint, &question, out, err);
    buffer_resize(request, length);
    return status;
}

static int next(struct conversation *conversation, int64_t deadline, struct reply *out, struct error *err)
{
    struct dialogue *dialogue = conversation_dialogue(conversation);
    struct answer answer;
    if (ask((struct session *)conversation, &dialogue->request, deadline, &answer, err) < 0)
        return error_status(err);
    if (answer.body)
        dialogue_add_reply(dialogue, answer.body, &answer.reply);
    json_decref(answer.body);
    *out = answer.reply;
    return 0;
}

struct dialogue *conversation_dialogue(struct conversation *conversation)
{
    if (conversation->dialogue)
        dialogue_settle(conversation->dialogue);
    return conversation->dialogue;
}

int conversation_ask_aside(struct conversation *conversation, const struct aside *aside, int64_t deadline,
                           struct reply *out, struct error *err)
{
    const struct dialogue *dialogue = conversation_dialogue(conversation);
    scoped(buffer) struct buffer request = { 0 };
    dialogue_write_aside(&request, dialogue, aside->turns, aside->question);
    struct answer answer;
    if (may_ask(deadline, err) < 0 || ask((struct session *)conversation, &request, deadline, &answer, err) < 0)
        return error_status(err);
    if (answer.body && answer.reply.call_count == 0)
        dialogue_encode_reply(aside->encoded_reply, dialogue, answer.body, &answer.reply);
    json_decref(answer.body);
    *out = answer.reply;
    return 0;
}

struct endpoint *model_endpoint(const struct model *model)
{
    return ((const struct remote *)model)->endpoint;
}

int model_relay(const struct model *model, const struct relayed *relayed, struct answer *out, struct error *err)
{
    if (may_ask(relayed->deadline, err) < 0)
        return error_status(err);
    scoped(buffer) struct buffer request = { 0 };
    json_write(&request, relayed->body);
    buffer_resize(&request, request.length - 1); /* the closing brace */
    const struct question question = { &request, relayed->meter, relayed->deadline, &relayed->foreign };
    return endpoint_ask(model_endpoint(model), &question, out, err);
}

static void close_model(struct model *model)
{
    struct remote *remote = (struct remote *)model;
    endpoint_free(remote->endpoint);
    free(remote);
}

int remote_open(const struct vendor *vendor, const char *name, const struct model_options *options, struct model **out,
                struct error *err)
{
    static const struct model_ops ops = { close_model, start, end, add_user, add_result, next };
    struct endpoint *endpoint = NULL;
    if (endpoint_open(vendor, name, options, &endpoint, err) < 0)
        return error_status(err);
    struct remote *remote = must_calloc(1, sizeof *remote);
    *remote = (struct remote){
        .model = { .ops = &ops,
                   .settings = settings_text(endpoint_settings(endpoint)),
                   .url = endpoint_url(endpoint),
                   .key = endpoint_key(endpoint) },
        .protocol = vendor->protocol,
        .endpoint = endpoint,
    };
    remote->model.is_hosted = endpoint_opening(endpoint).is_at_vendor && text_starts_with(remote->model.url, "https:");
    remote->model.may_cut_prompts = !remote->model.is_hosted && !options->reads_whole_prompts;
    *out = &remote->model;
    return 0;
}
