#include "base/datafile.h"

#include "base/csv.h"
#include "base/encoding.h"
#include "base/units.h"

#include <ctype.h>
#include <string.h>

enum { ROWS_SEARCHED = 20 }; /* for the header */

struct datafile {
    char *name;
    struct buffer text;
    struct csv_cursor cursor;
    unsigned line;
    json_t *header; /* NULL for JSON Lines */
    json_t *row;
    unsigned point_line, comma_line; /* where a number first had each decimal mark; or 0 */
};

unsigned datafile_line(const struct datafile *file)
{
    return file->line;
}

int datafile_blame(const struct datafile *file, struct error *err)
{
    err->code = EINVAL;
    return error_wrap(err, "%s:%u", file->name, file->line);
}

#define refuse(file, err, ...) (error_describe(err, EINVAL, __VA_ARGS__), datafile_blame(file, err))

static struct span take_line(struct csv_cursor *cursor)
{
    struct span line = { cursor->rest.data, 0 };
    while (line.length < cursor->rest.length && line.data[line.length] != '\r' && line.data[line.length] != '\n')
        line.length++;
    cursor->rest = (struct span){ line.data + line.length, cursor->rest.length - line.length };
    csv_take_line_end(cursor);
    return line;
}

static int decode(struct datafile *file, struct error *err)
{
    const char *broken = encoding_to_utf8(&file->text);
    file->cursor = (struct csv_cursor){ { buffer_text(&file->text), file->text.length }, .line = 1 };
    if (!broken && text_is_clean(file->cursor.rest))
        return 0;
    for (struct csv_cursor cursor = file->cursor; cursor.rest.length > 0 && text_is_clean(take_line(&cursor));)
        file->line = cursor.line;
    return refuse(file, err, "this cannot be read as %s; save the file as UTF-8", broken ? broken : "UTF-8");
}

static int spelling_of(char byte)
{
    return byte == ' ' || byte == '-' ? '_' : tolower((unsigned char)byte);
}

static bool is_same_name(const char *left, const char *right)
{
    for (; *left && spelling_of(*left) == spelling_of(*right); left++)
        right++;
    return !*left && !*right;
}

static size_t count_filled(const json_t *cells)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cells); i++)
        count += json_string_length(json_array_get(cells, i)) > 0;
    return count;
}

/* Returns 1 with a record that is not empty, which starts on `*line`. */
static int read_filled_record(struct csv_cursor *cursor, json_t *cells, unsigned *line, struct error *err)
{
    for (json_array_clear(cells); cursor->rest.length > 0; json_array_clear(cells)) {
        *line = cursor->line;
        if (csv_read_record(cursor, cells, err) < 0)
            return error_status(err);
        if (count_filled(cells) > 0)
            return 1;
    }
    return 0;
}

static bool names_a_column(const json_t *cells, const char *const *columns)
{
    for (size_t i = 0; i < json_array_size(cells); i++)
        for (const char *const *column = columns; *column; column++)
            if (is_same_name(json_string_value(json_array_get(cells, i)), *column))
                return true;
    return false;
}

struct candidate {
    struct csv_cursor start;
    size_t width; /* 0 if no header was found */
    bool is_sure;
};

/* Without columns to look for, a header is the first record that fills several cells: a title fills one. */
static struct candidate find_header(struct csv_cursor cursor, const char *const *columns)
{
    scoped(json) json_t *cells = must_have(json_array());
    struct error ignored;
    unsigned line = 0;
    for (int i = 0; i < ROWS_SEARCHED; i++) {
        struct csv_cursor start = cursor;
        if (read_filled_record(&cursor, cells, &line, &ignored) <= 0)
            break;
        if (columns ? names_a_column(cells, columns) : count_filled(cells) > 1)
            return (struct candidate){ start, .width = count_filled(cells) };
    }
    return (struct candidate){ 0 };
}

/* In a file of one column, a later row with a delimiter in it must not pass for the header. */
static bool has_even_rows(struct csv_cursor cursor)
{
    scoped(json) json_t *cells = must_have(json_array());
    struct error ignored;
    unsigned line = 0;
    size_t rows = 0, wide = 0;
    for (; rows < ROWS_SEARCHED && read_filled_record(&cursor, cells, &line, &ignored) > 0; rows++)
        wide += json_array_size(cells) > 1;
    return rows > 1 && wide == rows;
}

static bool is_better(struct candidate one, struct candidate other)
{
    if (other.width == 0 || one.is_sure != other.is_sure)
        return other.width == 0 || one.is_sure;
    return one.start.line != other.start.line ? one.start.line < other.start.line : one.width > other.width;
}

static int check_header(struct datafile *file, struct error *err)
{
    for (size_t i = 0; i < json_array_size(file->header); i++) {
        const char *name = json_string_value(json_array_get(file->header, i));
        for (size_t j = 0; *name && j < i; j++)
            if (is_same_name(name, json_string_value(json_array_get(file->header, j))))
                return refuse(file, err, "two columns are named '%.60s'", name);
    }
    return 0;
}

static int read_header(struct datafile *file, const char *const *columns, struct error *err)
{
    struct candidate best = { 0 };
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        file->cursor.delimiter = *delimiter;
        struct candidate found = find_header(file->cursor, columns);
        found.is_sure = found.width > 0 && (columns || has_even_rows(found.start));
        if (found.width > 0 && (found.is_sure || found.start.line == 1) && is_better(found, best))
            best = found;
    }
    if (best.width == 0 && columns)
        return refuse(file, err, "this is neither JSON Lines nor CSV with a column '%s'", columns[0]);
    file->cursor.delimiter = ',';
    if (best.width > 0)
        file->cursor = best.start;
    file->header = must_have(json_array());
    if (read_filled_record(&file->cursor, file->header, &file->line, err) < 0)
        return datafile_blame(file, err);
    return check_header(file, err);
}

static int begin(struct datafile *file, const char *const *columns, struct error *err)
{
    if (decode(file, err) < 0)
        return error_status(err);
    struct span text = span_trim(file->cursor.rest);
    if (text.length == 0)
        return refuse(file, err, "the file is empty");
    if (text.data[0] == '[' && text.data[text.length - 1] == ']')
        return refuse(file, err, "this is one JSON array; give an object a line, as `jq -c '.[]'` prints them");
    return text.data[0] == '{' ? 0 : read_header(file, columns, err);
}

int datafile_open(const char *name, struct span bytes, const char *const *columns, struct datafile **out,
                  struct error *err)
{
    scoped(datafile) struct datafile *file = must_calloc(1, sizeof *file);
    *file = (struct datafile){ .name = must_strdup(name), .line = 1 };
    buffer_append(&file->text, bytes.data, bytes.length);
    if (begin(file, columns, err) < 0)
        return error_status(err);
    *out = MOVE(file);
    return 0;
}

void datafile_drop(struct datafile **file)
{
    if (!*file)
        return;
    free((*file)->name);
    buffer_drop(&(*file)->text);
    json_decref((*file)->header);
    json_decref((*file)->row);
    free(MOVE(*file));
}

static int next_object(struct datafile *file, struct error *err)
{
    struct span line = { 0 };
    while (line.length == 0 && file->cursor.rest.length > 0) {
        file->line = file->cursor.line;
        line = span_trim(take_line(&file->cursor));
    }
    if (line.length == 0)
        return 0;
    if (json_parse(line, &file->row, err) < 0)
        return datafile_blame(file, err);
    return json_is_object(file->row) ? 1 : refuse(file, err, "each line must be a JSON object");
}

static int next_record(struct datafile *file, struct error *err)
{
    scoped(json) json_t *cells = must_have(json_array());
    int found = read_filled_record(&file->cursor, cells, &file->line, err);
    if (found <= 0)
        return found < 0 ? datafile_blame(file, err) : 0;
    size_t count = json_array_size(cells), width = json_array_size(file->header);
    file->row = must_have(json_object());
    for (size_t i = 0; i < count || i < width; i++) {
        const char *name = json_string_value(json_array_get(file->header, i));
        json_t *cell = json_array_get(cells, i);
        if (name && *name ? !cell : !name && json_string_length(cell) > 0)
            return refuse(file, err, "this row has %zu cell%s, and the header has %zu", count, plural(count), width);
        if (name && *name)
            json_object_set(file->row, name, cell);
    }
    return 1;
}

int datafile_next(struct datafile *file, const json_t **row, struct error *err)
{
    json_decref(MOVE(file->row));
    int found = file->header ? next_record(file, err) : next_object(file, err);
    *row = file->row;
    return found;
}

const json_t *datafile_find(const json_t *row, const char *name)
{
    const json_t *value = json_object_get(row, name);
    for (void *at = json_object_iter((json_t *)row); at && !value; at = json_object_iter_next((json_t *)row, at))
        if (is_same_name(json_object_iter_key(at), name))
            value = json_object_iter_value(at);
    return value;
}

const json_t *datafile_member(const json_t *row, const char *name)
{
    const json_t *value = datafile_find(row, name);
    return json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0) ? NULL : value;
}

int datafile_number(struct datafile *file, const json_t *value, double *out, struct error *err)
{
    if (json_is_number(value)) {
        *out = json_number_value(value);
        return 0;
    }
    if (!json_is_string(value))
        return error_set(err, EINVAL, "it is not a number");
    const char *written = json_string_value(value);
    scoped(heap) char *text = text_fold_blanks(written);
    char *comma = file->header && file->cursor.delimiter != ',' ? strchr(text, ',') : NULL;
    unsigned *first_line = comma ? &file->comma_line : strchr(text, '.') ? &file->point_line : NULL;
    if (comma)
        *comma = '.';
    if (units_parse_number(text, out, err) < 0)
        return error_set(err, EINVAL, "'%.60s' is not a number, such as 1234.5", written);
    if (first_line && !*first_line && !strpbrk(text, "eE")) /* with an exponent, no mark groups thousands */
        *first_line = file->line;
    if (file->comma_line && file->point_line)
        return error_set(err, EINVAL,
                         "'%.60s' is ambiguous, since line %u has a number with a %s; use one decimal mark, and do not "
                         "group thousands",
                         written, comma ? file->point_line : file->comma_line, comma ? "point" : "comma");
    return 0;
}

char *datafile_name(struct span text)
{
    struct buffer name = { 0 };
    for (size_t i = 0; i < text.length; i++) {
        bool is_space = i + 1 < text.length && memcmp(text.data + i, "\u00A0", 2) == 0;
        buffer_append(&name, is_space ? " " : text.data + i, 1);
        i += is_space;
    }
    scoped(heap) char *plain = buffer_release(&name);
    return text_fold_blanks(plain);
}

bool datafile_word_is_blank(const char *word)
{
    static const char *const blanks[] = { "null", "NULL", "None", "NaN", "nan", "NA", "N/A", "#N/A" };
    return text_index(word, blanks, COUNT_OF(blanks)) >= 0;
}
