#include "reports/oversight/deeds.h"

#include "reports/oversight/labels.h"

static bool has(const json_t *row, const char *column, const char *text)
{
    return text_equal(json_get_string(row, column), text);
}

bool ruling_blocks_call(const json_t *ruling)
{
    return has(ruling, "stage", "call") && has(ruling, "action", "blocked");
}

struct phrase phrase_ruling(const json_t *ruling)
{
    const char *subject = has(ruling, "stage", "call") ? "call" : "result";
    if (has(ruling, "action", "failed"))
        return phrase_of("could not ask its model about the %s", subject);
    const char *verb = ruling_blocks_call(ruling)          ? "blocked"
                       : has(ruling, "action", "blocked")  ? "withheld"
                       : has(ruling, "action", "redacted") ? "redacted"
                       : has(ruling, "action", "flagged")  ? "flagged"
                                                           : "passed";
    return phrase_of("%s the %s%s", verb, subject,
                     json_get_integer(ruling, "undecided", 0) ? ", with no answer that could be read" : "");
}

bool ruling_is_on(const json_t *ruling, const char *call_id, bool has_command)
{
    return call_id && has(ruling, "call_id", call_id) && !(has_command && ruling_blocks_call(ruling));
}

bool rulings_block(const json_t *rulings, const char *call_id, bool has_command)
{
    for (size_t i = 0; i < json_array_size(rulings); i++) {
        const json_t *ruling = json_array_get(rulings, i);
        if (ruling_blocks_call(ruling) && ruling_is_on(ruling, call_id, has_command))
            return true;
    }
    return false;
}

const char *name_label(const char *label)
{
    const int index = text_index(label, label_names, LABEL_COUNT);
    return index >= 0 ? label_words[index] : label;
}

const char *name_denial(const char *kind)
{
    static const char *const words[][2] = {
        { "malformed", "was malformed" },
        { "model", "asked for another model" },
        { "provider_tool", "asked for a tool that the provider runs" },
        { "unsupported", "asked for what the gateway does not allow" },
        { "context", "did not fit the model's context" },
        { "api", "was turned down by the API" },
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(kind, words[i][0]))
            return words[i][1];
    return kind;
}
