#include "harness/gateway/routes.h"

#include "harness/gateway/gateway.h"
#include "harness/models/pulse.h"
#include "harness/models/relay.h"

#include <string.h>

const char *gateway_model_name(const struct model *model)
{
    return endpoint_opening(model_endpoint(model)).model;
}

bool names_the_model(struct span name, const struct model *model)
{
    return span_equal(name, span_of(gateway_model_name(model))) || span_equal(name, span_of(model_id(model))) ||
           span_equal(name, span_of(model_name(model)));
}

/* Clients disagree on whether a base URL holds the version, so it may come twice or never. */
static struct span bare_path(const char *path)
{
    while (text_starts_with(path, "/v1/") || text_starts_with(path, "//"))
        path = strchr(path + 1, '/');
    struct span bare = span_of(path);
    bare.length -= span_equal(span_tail(bare, 1), span_of("/"));
    return bare;
}

struct destination route_find(const struct model *model, const char *method, const char *path, bool is_anthropic)
{
    static const struct {
        const char *method, *path;
        struct destination destination;
    } routes[] = {
        { "POST", "/chat/completions", { ASKS_REPLY, &chat_dialect } },
        { "POST", "/responses", { ASKS_REPLY, &responses_dialect } },
        { "POST", "/responses/input_tokens", { ASKS_COUNT, &responses_dialect } },
        { "POST", "/messages", { ASKS_REPLY, &anthropic_dialect } },
        { "POST", "/messages/count_tokens", { ASKS_COUNT, &anthropic_dialect } },
        { "GET", "/models", { ASKS_MODELS, NULL } },
    };
    const struct dialect *likely = is_anthropic ? &anthropic_dialect : &chat_dialect;
    const struct span bare = bare_path(path), models = span_of("/models/");
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        const struct destination *found = &routes[i].destination;
        if (span_equal(bare, span_of(routes[i].path)))
            return (struct destination){ text_equal(method, routes[i].method) ? found->purpose : ASKS_WRONG_METHOD,
                                         found->dialect ? found->dialect : likely };
    }
    bool asks_model = text_equal(method, "GET") && span_equal(span_head(bare, models.length), models) &&
                      names_the_model((struct span){ bare.data + models.length, bare.length - models.length }, model);
    return (struct destination){ asks_model ? ASKS_MODEL : ASKS_UNKNOWN, likely };
}

static json_t *describe_model(const struct model *model, const struct dialect *dialect)
{
    const char *name = gateway_model_name(model);
    if (dialect != &anthropic_dialect)
        return json_pack("{ss ss si ss}", "id", name, "object", "model", "created", 0, "owned_by", "system");
    int64_t context = model_context_tokens(model);
    return json_pack("{ss ss ss ss ss so*}", "type", "model", "id", name, "display_name", name, "created_at",
                     "1970-01-01T00:00:00Z", "lifecycle", "active", "max_input_tokens",
                     context > 0 ? json_integer(context) : NULL);
}

static json_t *list_models(const struct model *model, const struct dialect *dialect)
{
    const char *name = gateway_model_name(model);
    json_t *described = describe_model(model, dialect);
    if (dialect != &anthropic_dialect)
        return json_pack("{ss s[o]}", "object", "list", "data", described);
    return json_pack("{s[o] sb ss ss}", "data", described, "has_more", false, "first_id", name, "last_id", name);
}

static json_t *count_tokens(const struct dialect *dialect, size_t body_bytes)
{
    return json_pack("{ss* sI}", "object", dialect == &responses_dialect ? "response.input_tokens" : NULL,
                     "input_tokens", (json_int_t)tokens_in(body_bytes));
}

int route_answer(struct buffer *out, const struct model *model, struct destination destination, size_t body_bytes)
{
    const struct dialect *dialect = destination.dialect;
    if (destination.purpose == ASKS_WRONG_METHOD || destination.purpose == ASKS_UNKNOWN) {
        scoped(heap) char *message =
            must_format("This server has only POST /v1/chat/completions, /v1/responses, /v1/responses/input_tokens, "
                        "/v1/messages and /v1/messages/count_tokens, and GET /v1/models and /v1/models/%s.",
                        gateway_model_name(model));
        const struct api_error error = { destination.purpose == ASKS_UNKNOWN ? 404 : 405, .message = message };
        dialect_write_error(out, dialect, &error, false);
        return error.status;
    }
    scoped(json) json_t *body = must_have(destination.purpose == ASKS_COUNT    ? count_tokens(dialect, body_bytes)
                                          : destination.purpose == ASKS_MODELS ? list_models(model, dialect)
                                                                               : describe_model(model, dialect));
    json_write(out, body);
    return 200;
}
