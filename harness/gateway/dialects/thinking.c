#include "harness/gateway/dialects/thinking.h"

#include "harness/models/protocol.h"

void make_way_for_thinking(json_t *asked, const json_t *settings)
{
    static const char *const sampling[] = { "temperature", "top_p", "top_k" };
    const json_t *thinking = json_object_get(settings, "thinking");
    if (!json_is_object(thinking) || protocol_is_type(thinking, "disabled"))
        return;
    for (size_t i = 0; i < COUNT_OF(sampling); i++)
        json_object_del(asked, sampling[i]);
    int64_t budget = protocol_token_part(thinking, "budget_tokens"), cap = protocol_token_part(asked, "max_tokens");
    if (cap > 0 && cap <= budget)
        json_object_set_new(asked, "max_tokens", json_integer(budget + cap));
}
