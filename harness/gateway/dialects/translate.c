#include "harness/gateway/dialects/speech.h"

struct translator {
    const struct protocol *protocol;
};

struct translator *translator_new(const struct protocol *protocol, struct opening opening)
{
    (void)opening;
    struct translator *translator = must_calloc(1, sizeof *translator);
    translator->protocol = protocol;
    return translator;
}

void translator_free(struct translator *translator)
{
    free(translator);
}

int translate_request(struct translator *translator, const struct dialect *dialect, json_t *request,
                      const json_t *settings, json_t **out, struct error *err)
{
    (void)translator, (void)dialect, (void)request, (void)settings, (void)out;
    return error_set(err, EINVAL, "requests are not translated yet");
}

json_t *translate_reply(struct translator *translator, const struct dialect *dialect, const json_t *request,
                        const json_t *body, const struct reply *reply)
{
    (void)translator, (void)body;
    return dialect_write_reply(dialect, request, reply);
}
