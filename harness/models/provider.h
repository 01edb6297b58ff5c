/* What a provider supplies behind model.h. Each embeds these structs as the first member of its own. */
#pragma once

#include "harness/models/model.h"

struct model {
    const struct model_ops *ops;
    char *name;
    char *id; /* PROVIDER/NAME */
    char *settings;
    const char *script_name;
    const char *url;
    struct key_status key;
    bool is_priced, is_hosted, may_cut_prompts;
    int64_t context_tokens;
};

struct conversation {
    const struct model_ops *ops;
    struct dialogue *dialogue; /* NULL if it keeps no history */
};

struct vendor;

struct model_ops {
    void (*close)(struct model *model);
    struct conversation *(*start)(struct model *model, const struct conversation_spec *spec);
    void (*end)(struct conversation *conversation);
    void (*add_user)(struct conversation *conversation, struct span text);
    void (*add_result)(struct conversation *conversation, const struct tool_call *call,
                       const struct tool_result *result);
    int (*next)(struct conversation *conversation, int64_t deadline, struct reply *out, struct error *err);
};

/* `name` is the part after the provider's, and outlives the model. These fill in all but the model's own `name`. */
struct model *scripted_open(const char *name);
int remote_open(const struct vendor *vendor, const char *name, const struct model_options *options, struct model **out,
                struct error *err);

/* Fails as conversation_next does, on an interruption or past the deadline. */
int may_ask(int64_t deadline, struct error *err);
