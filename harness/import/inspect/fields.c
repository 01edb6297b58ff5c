#include "harness/import/inspect/fields.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define LARGEST_AMOUNT 1e15

const json_t *field_at(const json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        object = json_object_get(object, *keys);
    return json_is_null(object) ? NULL : object;
}

struct span field_span(const json_t *value)
{
    return (struct span){ json_string_value(value), json_string_length(value) };
}

const char *field_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && *text ? text : NULL;
}

double field_amount(const json_t *value)
{
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number <= LARGEST_AMOUNT ? number : NAN;
}

double field_time(const json_t *value)
{
    struct tm time = { 0 }, zone = { 0 };
    const char *rest = json_is_string(value) ? strptime(json_string_value(value), "%Y-%m-%d", &time) : NULL;
    rest = rest && (*rest == 'T' || *rest == ' ') ? strptime(rest + 1, "%H:%M:%S", &time) : NULL;
    if (!rest || time.tm_year < 70 || time.tm_year > 8000)
        return NAN;
    double fraction = 0, weight = 1;
    if (*rest == '.')
        for (rest++; *rest >= '0' && *rest <= '9'; rest++)
            fraction += (*rest - '0') * (weight /= 10);
    rest = *rest ? strptime(rest, "%z", &zone) : rest;
    return rest && !*rest ? (double)(timegm(&time) - zone.tm_gmtoff) + fraction : NAN;
}

char *field_name(const json_t *value)
{
    if (json_is_integer(value))
        return must_format("%lld", json_integer_value(value));
    return field_text(value) && text_is_clean(field_span(value)) ? must_strdup(json_string_value(value)) : NULL;
}

void put_real(json_t *object, const char *key, double number)
{
    if (isfinite(number))
        json_object_set_new(object, key, json_real(number));
}

void put_count(json_t *object, const char *key, long long count)
{
    if (count >= 0)
        json_object_set_new(object, key, json_integer(count));
}

void put_text(json_t *object, const char *key, struct span text)
{
    if (text.data)
        json_object_set_new(object, key, json_text(text));
}
