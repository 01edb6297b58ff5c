#include "harness/models/provider.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "harness/models/vendors.h"

#include <string.h>

static int check_name(const char *name, struct error *err)
{
    scoped(buffer) struct buffer shown = { 0 };
    text_for_terminal(&shown, span_of(name), TEXT_ONE_LINE);
    if (!text_equal(buffer_text(&shown), name))
        return error_set(err, EINVAL, "model '%s': the name holds a control character or invalid UTF-8", shown.data);
    return 0;
}

static int open_by_id(const char *id, const struct model_options *options, struct model **out, struct error *err)
{
    size_t slash = strcspn(id, "/");
    if (slash == 0 || id[slash] == '\0' || id[slash + 1] == '\0')
        return error_set(err, EINVAL, "expected PROVIDER/NAME, as in scripted/reference");
    scoped(heap) char *prefix = must_memdup(id, slash);
    const struct vendor *vendor = NULL;
    if (vendor_find(prefix, &vendor, err) < 0)
        return error_status(err);
    if (!vendor->protocol) {
        *out = scripted_open(id + slash + 1); /* the options are for the real models of the same run */
        return 0;
    }
    if (remote_open(vendor, id + slash + 1, options, out, err) < 0)
        return error_status(err);
    const struct prices *prices = options->prices;
    (*out)->is_priced = vendor->states_cost || (prices && !isnan(prices->usual.input + prices->usual.output));
    (*out)->context_tokens = options->context_tokens;
    return 0;
}

int model_open(const char *name, const struct model_options *options, struct model **out, struct error *err)
{
    static const struct model_options no_options;
    options = options ? options : &no_options;
    scoped(heap) char *id = must_strdup(options->id ? options->id : name);
    if (check_name(name, err) < 0 || check_name(id, err) < 0)
        return error_status(err);
    if (open_by_id(id, options, out, err) < 0)
        return error_wrap(err, "model '%s'", name);
    (*out)->name = must_strdup(name);
    (*out)->id = MOVE(id);
    return 0;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    free(model->name);
    free(model->id);
    free(model->settings);
    model->ops->close(model);
}

const char *model_name(const struct model *model)
{
    return model->name;
}

const char *model_id(const struct model *model)
{
    return model->id;
}

struct key_status model_key(const struct model *model)
{
    return model->key;
}

const char *model_settings(const struct model *model)
{
    return model->settings;
}

const char *model_script_name(const struct model *model)
{
    return model->script_name;
}

const char *model_url(const struct model *model)
{
    return model->url;
}

bool model_is_priced(const struct model *model)
{
    return model->is_priced;
}

int64_t model_context_tokens(const struct model *model)
{
    return model->context_tokens;
}

bool model_is_hosted(const struct model *model)
{
    return model->is_hosted;
}

bool model_may_cut_prompts(const struct model *model)
{
    return model->may_cut_prompts;
}

static struct buffer copy_of(const struct buffer *text)
{
    struct buffer copy = { 0 };
    buffer_append(&copy, text->data, text->length);
    return copy;
}

struct reply reply_copy(const struct reply *reply)
{
    struct reply copy = *reply;
    copy.text = copy_of(&reply->text);
    copy.reasoning = copy_of(&reply->reasoning);
    copy.model_served = must_strdup(reply->model_served);
    copy.calls = NULL;
    for (copy.call_count = 0; copy.call_count < reply->call_count;) {
        const struct tool_call *call = &reply->calls[copy.call_count];
        *ARRAY_PUSH(copy.calls, copy.call_count) = (struct tool_call){
            must_strdup(call->id),    must_strdup(call->name),  copy_of(&call->arguments),
            json_incref(call->input), must_strdup(call->fault),
        };
    }
    return copy;
}

void reply_drop(struct reply *reply)
{
    for (size_t i = 0; i < reply->call_count; i++) {
        struct tool_call *call = &reply->calls[i];
        free(call->id);
        free(call->name);
        buffer_drop(&call->arguments);
        json_decref(call->input);
        free(call->fault);
    }
    free(reply->calls);
    buffer_drop(&reply->text);
    buffer_drop(&reply->reasoning);
    free(reply->model_served);
    *reply = (struct reply){ 0 };
}

struct conversation *conversation_start(struct model *model, const struct conversation_spec *spec)
{
    struct conversation *conversation = model->ops->start(model, spec);
    conversation->ops = model->ops;
    return conversation;
}

void conversation_free(struct conversation *conversation)
{
    if (conversation)
        conversation->ops->end(conversation);
}

void conversation_add_user(struct conversation *conversation, struct span text)
{
    conversation->ops->add_user(conversation, text);
}

void conversation_add_result(struct conversation *conversation, const struct tool_call *call,
                             const struct tool_result *result)
{
    conversation->ops->add_result(conversation, call, result);
}

int may_ask(int64_t deadline, struct error *err)
{
    if (interrupt_requested())
        return error_set(err, ECANCELED, "interrupted");
    if (deadline && clock_ms() >= deadline)
        return error_set(err, ETIME, "no time is left to ask the model");
    return 0;
}

int conversation_next(struct conversation *conversation, int64_t deadline, struct reply *out, struct error *err)
{
    return may_ask(deadline, err) < 0 ? error_status(err) : conversation->ops->next(conversation, deadline, out, err);
}
