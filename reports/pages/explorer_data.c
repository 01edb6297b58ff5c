#include "reports/pages/explorer_data.h"

#include "base/json.h"
#include "base/units.h"
#include "reports/oversight/oversight.h"
#include "reports/phrases.h"

#include <math.h>
#include <string.h>

/* What one field's dictionary may remember, and what an entry takes beside its text. */
enum { DICTIONARY_BYTES = 2 << 20, ENTRY_BYTES = 128 };

struct dictionary {
    json_t *positions; /* by text. A text that it has forgotten is written again, which costs only space. */
    size_t count, bytes;
};

/* Without a '<', nothing can end the block or begin a comment in it. */
static void write_string(FILE *out, struct span text)
{
    scoped(buffer) struct buffer shown = { 0 };
    text_for_terminal(&shown, text, TEXT_KEEP_LINES);
    static const char special[] = "\"\\\n\t<";
    static const char *const escapes[] = { "\\\"", "\\\\", "\\n", "\\t", "\\u003c" };
    fputc('"', out);
    for (const char *rest = buffer_text(&shown); *rest;) {
        size_t plain = strcspn(rest, special);
        fwrite(rest, 1, plain, out);
        rest += plain;
        if (*rest)
            fputs(escapes[strchr(special, *rest++) - special], out);
    }
    fputc('"', out);
}

static void write_text(FILE *out, struct dictionary *dictionary, struct span text)
{
    const json_t *position = json_object_getn(dictionary->positions, text.data, text.length);
    if (position || text.length == 0) {
        fprintf(out, "%lld", json_integer_value(position));
        return;
    }
    if (!dictionary->positions || dictionary->bytes > DICTIONARY_BYTES) {
        json_decref(dictionary->positions);
        dictionary->positions = must_have(json_object());
        dictionary->bytes = 0;
    }
    dictionary->bytes += text.length + ENTRY_BYTES;
    json_object_setn_new_nocheck(dictionary->positions, text.data, text.length,
                                 json_integer((json_int_t)++dictionary->count));
    write_string(out, text);
}

static void write_number(FILE *out, double number, int digits)
{
    if (isfinite(number))
        fprintf(out, "%.*g", digits, number);
    else
        fputs("null", out);
}

/* The number only sorts. Its words are made here, so that they are those of every other page. */
static void write_measure(FILE *out, struct dictionary *dictionary, double number, struct quantity (*words)(double))
{
    write_number(out, number, 7);
    fputc(',', out);
    write_text(out, dictionary, span_of(isfinite(number) ? words(number).text : ""));
}

static void write_excerpt(FILE *out, struct dictionary *dictionary, struct span text)
{
    scoped(buffer) struct buffer start = { 0 };
    excerpt_command(&start, text);
    write_text(out, dictionary, span_of_buffer(&start));
}

static void write_value(FILE *out, const struct report *report, const struct field *field,
                        struct dictionary *dictionary, const struct rows *row)
{
    switch (field->type) {
    case FIELD_NUMBER:
        write_number(out, row_real(row, field->name), 16);
        break;
    case FIELD_SECONDS:
        write_measure(out, dictionary, row_real(row, field->name), units_duration);
        break;
    case FIELD_DOLLARS:
        write_measure(out, dictionary, row_real(row, field->name), units_dollars);
        break;
    case FIELD_EXCERPT:
        write_excerpt(out, dictionary, row_span(row, field->name));
        break;
    case FIELD_GROUP: {
        const struct group *group = figures_find_group(report->figures, row);
        write_text(out, dictionary, span_of(group ? group->label : row_text(row, field->name)));
        break;
    }
    case FIELD_MARK: {
        const enum trial_mark mark = (enum trial_mark)text_index(field->name, trial_mark_keys, TRIAL_MARKS);
        write_text(out, dictionary, span_of(oversight_mark(report->oversight, row_integer(row, "id"), mark)));
        break;
    }
    default:
        write_text(out, dictionary, row_span(row, field->name));
    }
}

static void write_list(FILE *out, const struct report *report, const struct field *field, struct dictionary *dictionary,
                       const struct rows *row)
{
    size_t count = 0;
    if (row_integer(row, "findings") > 0) {
        scoped(rows) struct rows item = rows_of_try(report->source, field->list_sql, row_integer(row, "id"), 0);
        while (rows_next(&item)) {
            fputc(count++ == 0 ? '[' : ',', out);
            write_value(out, report, field, dictionary, &item);
        }
    }
    fputc(count > 0 ? ']' : '0', out);
}

static size_t list_fields(const struct explorer_table *table, struct field **out)
{
    size_t count = 0;
    for (enum field_type type = 0; type < FIELD_TYPE_COUNT; type++)
        for (const char *const *name = table->columns[type]; name && *name; name++)
            *ARRAY_PUSH(*out, count) = (struct field){ *name, type, NULL };
    for (size_t i = 0; i < table->list_count; i++)
        *ARRAY_PUSH(*out, count) = table->lists[i];
    return count;
}

static void write_field(FILE *out, const struct field *field)
{
    bool is_measure = field->type == FIELD_SECONDS || field->type == FIELD_DOLLARS;
    fprintf(out, "[\"%s\",\"%s\"]", field->name, is_measure || field->type == FIELD_NUMBER ? "number" : "text");
    if (is_measure)
        fprintf(out, ",[\"%s_text\",\"text\"]", field->name);
}

void explorer_write_data(FILE *out, const struct report *report, const struct explorer_table *table)
{
    scoped(heap) struct field *fields = NULL;
    size_t field_count = list_fields(table, &fields);
    fprintf(out,
            "<script type=\"application/json\" id=\"data\">{\"table\":\"%s\",\"linked\":%s,\"fields\":", table->name,
            report->redacted ? "false" : "true");
    for (size_t i = 0; i < field_count; i++) {
        fputc(i == 0 ? '[' : ',', out);
        write_field(out, &fields[i]);
    }
    fputs("],\"rows\":[", out);

    scoped(heap) struct dictionary *dictionaries = must_calloc(field_count, sizeof *dictionaries);
    scoped(rows) struct rows row = rows_select(report->source, table->sql);
    for (size_t count = 0; rows_next(&row); count++) {
        fputs(count > 0 ? ",\n" : "\n", out);
        for (size_t i = 0; i < field_count; i++) {
            fputc(i == 0 ? '[' : ',', out);
            (fields[i].list_sql ? write_list : write_value)(out, report, &fields[i], &dictionaries[i], &row);
        }
        fputc(']', out);
    }
    fputs("]}</script>\n", out);
    for (size_t i = 0; i < field_count; i++)
        json_decref(dictionaries[i].positions);
}
