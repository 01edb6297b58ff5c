#include "harness/import/inspect/scores.h"

#include "harness/import/inspect/fields.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_CHOICES = 10000, MOST_LISTED = 20 };

/* Python's float() takes blanks around a number and underscores between its digits, and no hexadecimal. */
static double parse_float(struct span text)
{
    text = span_trim(text);
    scoped(buffer) struct buffer plain = { 0 };
    for (size_t i = 0; i < text.length; i++) {
        bool is_between_digits = i > 0 && i + 1 < text.length && isdigit((unsigned char)text.data[i - 1]) &&
                                 isdigit((unsigned char)text.data[i + 1]);
        if (text.data[i] != '_' || !is_between_digits)
            buffer_putc(&plain, text.data[i]);
    }
    if (plain.length == 0 || strspn(plain.data, "0123456789+-.eE") < plain.length)
        return NAN;
    char *end = NULL;
    double number = strtod(plain.data, &end);
    return *end == '\0' && isfinite(number) ? number : NAN;
}

double score_to_number(const json_t *value)
{
    static const struct {
        const char *word;
        double number;
    } words[] = { { "C", 1 },   { "P", 0.5 },  { "I", 0 },  { "N", 0 },
                  { "yes", 1 }, { "true", 1 }, { "no", 0 }, { "false", 0 } };
    if (json_is_number(value))
        return json_number_value(value);
    if (json_is_boolean(value))
        return json_is_true(value);
    if (!json_is_string(value) || !text_is_clean(field_span(value)))
        return NAN;
    const char *text = json_string_value(value);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if ((words[i].word[1] ? strcasecmp : strcmp)(text, words[i].word) == 0)
            return words[i].number;
    return parse_float(field_span(value));
}

json_t *scores_of(const json_t *sample, const char *sole_name)
{
    json_t *scores = json_object_get(sample, "scores"), *sole = json_object_get(sample, "score");
    return scores ? json_incref(scores) : must_have(sole ? json_pack("{sO}", sole_name, sole) : json_object());
}

int scores_survey(const json_t *scores, json_t *choices, struct error *err)
{
    if (!json_is_object(scores))
        return error_set(err, EINVAL, "scores: expected a JSON object");
    const char *scorer = NULL, *key = NULL;
    json_t *score = NULL, *unused = NULL;
    json_object_foreach((json_t *)scores, scorer, score) {
        json_t *value = json_object_get(score, "value");
        if (!value)
            return error_set(err, EINVAL, "scores.%.100s: it has no value", scorer);
        if (strlen(scorer) > 1000)
            return error_set(err, EINVAL, "scores.%.100s...: the name is too long", scorer);
        if (!json_is_object(value) && !json_is_null(value))
            json_object_set_new(choices, scorer, json_pack("[s]", scorer));
        json_object_foreach(value, key, unused) {
            scoped(heap) char *name = must_format("%s.%s", scorer, key);
            if (json_object_size(choices) <= MOST_CHOICES)
                json_object_set_new(choices, name, json_pack("[ss]", scorer, key));
        }
    }
    return json_object_size(choices) <= MOST_CHOICES
               ? 0
               : error_set(err, EINVAL, "scores: the log has over %d", MOST_CHOICES);
}

int scores_choose(json_t *choices, const char *const *wanted, size_t wanted_count, const char **out, struct error *err)
{
    for (size_t i = 0; i < wanted_count; i++) {
        *out = wanted[i];
        if (json_object_get(choices, wanted[i]))
            return 0;
    }
    const char *names[MOST_LISTED] = { NULL }, *name = NULL;
    size_t count = 0;
    json_t *unused = NULL;
    json_object_foreach(choices, name, unused)
        if (count < MOST_LISTED)
            names[count++] = name;
    *out = names[0];
    if (count <= 1)
        return 0;
    scoped(buffer) struct buffer list = { 0 };
    text_list_choices(&list, names, count);
    return error_set(err, EINVAL, "it has %zu scores; choose one with --scorer%s %s", json_object_size(choices),
                     count < json_object_size(choices) ? ", such as" : ":", buffer_text(&list));
}

struct chosen_score scores_find(const json_t *scores, const json_t *choices, const char *name)
{
    const json_t *place = name ? json_object_get(choices, name) : NULL;
    const char *scorer = json_string_value(json_array_get(place, 0)),
               *key = json_string_value(json_array_get(place, 1));
    const json_t *score = scorer ? FIELD(scores, scorer) : NULL;
    return (struct chosen_score){ score, FIELD(score, "value", key) };
}
