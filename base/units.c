#include "base/units.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
/* Far above real use, and far enough below INT64_MAX that deadlines and sums cannot overflow. */
#define LARGEST_AMOUNT 1e15

struct unit {
    const char *spellings; /* each is followed by a space */
    double size;
};

static const struct unit time_units[] = {
    { "ms ", 1 },
    { "s sec secs second seconds ", 1e3 },
    { "m min mins minute minutes ", 60e3 },
    { "h hr hrs hour hours ", 3600e3 },
    { "d day days ", 86400e3 },
    { NULL, 0 },
};

static const struct unit size_units[] = {
    { "b byte bytes ", 1 }, { "kb ", 1e3 },        { "mb ", 1e6 },        { "gb ", 1e9 },        { "tb ", 1e12 },
    { "kib ki ", 0x1p10 },  { "mib mi ", 0x1p20 }, { "gib gi ", 0x1p30 }, { "tib ti ", 0x1p40 }, { NULL, 0 },
};

static double size_of_unit(const struct unit *units, const char *name, size_t length)
{
    for (const struct unit *unit = units; unit->spellings; unit++)
        for (const char *spelling = unit->spellings; *spelling; spelling = strchr(spelling, ' ') + 1)
            if (strncasecmp(spelling, name, length) == 0 && spelling[length] == ' ')
                return unit->size;
    return 0;
}

/* Reads one number with its unit, and moves past it. */
static bool read_term(const char **cursor, const struct unit *units, double *amount)
{
    const char *start = *cursor + strspn(*cursor, " ");
    char *end = NULL;
    double number = strtod(start, &end);
    if (end == start || end != start + strspn(start, DIGITS "."))
        return false;
    const char *name = end + strspn(end, " ");
    size_t length = 0;
    while (isalpha((unsigned char)name[length]))
        length++;
    double size = length > 0 ? size_of_unit(units, name, length) : 0;
    *amount += number * size;
    *cursor = name + length + strspn(name + length, " ");
    return size > 0;
}

static int round_amount(const char *text, double amount, int64_t *out, struct error *err)
{
    if (amount < 1 || amount > LARGEST_AMOUNT)
        return error_set(err, EINVAL, "'%s' is too %s", text, amount < 1 ? "small" : "large");
    *out = llround(amount);
    return 0;
}

int units_parse_duration(const char *text, int64_t *milliseconds, struct error *err)
{
    double amount = 0;
    const char *cursor = text;
    do {
        if (!read_term(&cursor, time_units, &amount))
            return error_set(err, EINVAL, "'%s' is not a duration; write it with a unit, like 90s, 10m or 1h30m", text);
    } while (*cursor);
    return round_amount(text, amount, milliseconds, err);
}

int units_parse_size(const char *text, int64_t *bytes, struct error *err)
{
    double amount = 0;
    const char *cursor = text;
    if (!read_term(&cursor, size_units, &amount) || *cursor)
        return error_set(err, EINVAL, "'%s' is not a size; write it with a full unit, like 512MB or 4GiB", text);
    return round_amount(text, amount, bytes, err);
}

int units_parse_count(const char *text, int64_t lowest, int64_t highest, int64_t *count, struct error *err)
{
    errno = 0;
    long long value = strtoll(text, NULL, 10);
    if (!*text || text[strspn(text, DIGITS)] || errno || value < lowest || value > highest)
        return error_set(err, EINVAL, "'%s' is not a whole number from %lld to %lld", text, (long long)lowest,
                         (long long)highest);
    *count = value;
    return 0;
}

int units_parse_tokens(const char *text, int64_t *tokens, struct error *err)
{
    static const struct unit multiples[] = { { "k ", 1e3 }, { "m ", 1e6 }, { NULL, 0 } };
    double amount = 0;
    const char *cursor = text;
    if (*text && !text[strspn(text, DIGITS)])
        amount = strtod(text, NULL);
    else if (!read_term(&cursor, multiples, &amount) || *cursor)
        return error_set(err, EINVAL, "'%.60s' is not a number of tokens, such as 8192, 200k or 2M", text);
    return round_amount(text, amount, tokens, err);
}

int units_parse_number(const char *text, double *number, struct error *err)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end || text[strspn(text, DIGITS ".eE+-")] || !isfinite(value))
        return error_set(err, EINVAL, "'%s' is not a number", text);
    *number = value;
    return 0;
}

static struct quantity rounded(double amount, const char *unit)
{
    struct quantity quantity;
    bool whole = amount >= 9.95 || fabs(amount - round(amount)) < 0.05;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", whole ? 0 : 1, amount, unit);
    return quantity;
}

struct quantity units_duration(double seconds)
{
    if (seconds < 0.9995)
        return rounded(seconds * 1000, "ms");
    if (seconds < 59.5)
        return rounded(seconds, "s");
    if (seconds < 59.5 * 60)
        return rounded(seconds / 60, "min");
    /* A task may claim any number of minutes, even one whose seconds overflow. */
    struct quantity vast = { "over 1e+304 h" };
    if (isfinite(seconds))
        snprintf(vast.text, sizeof vast.text, "%.2g h", seconds / 3600);
    return seconds / 3600 >= 1e9 ? vast : rounded(seconds / 3600, "h");
}

struct quantity units_size(int64_t bytes)
{
    static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB" };
    double amount = (double)bytes;
    size_t step = 0;
    for (; amount >= 1023.5 && step + 1 < COUNT_OF(names); step++)
        amount /= 1024;
    return rounded(amount, names[step]);
}

int units_parse_dollars(const char *text, double *dollars, struct error *err)
{
    double amount = 0;
    if (units_parse_number(text + (*text == '$'), &amount, err) < 0 || amount <= 0 || amount > 1e9)
        return error_set(err, EINVAL, "'%.60s' is not an amount of dollars above 0, such as 20 or 0.50", text);
    *dollars = amount;
    return 0;
}

struct quantity units_dollars(double dollars)
{
    struct quantity quantity;
    int decimals = dollars > 1e-9 && dollars < 0.1 ? 1 - (int)floor(log10(dollars)) : 2;
    snprintf(quantity.text, sizeof quantity.text, "$%.*f", decimals, dollars);
    return quantity;
}
