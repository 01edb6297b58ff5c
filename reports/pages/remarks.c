#include "reports/pages/remarks.h"

#include "reports/export/export.h"
#include "reports/oversight/deeds.h"
#include "reports/pages/trial.h"

#include <limits.h>

static struct rows open_if(const struct rows *try, const char *column, const char *sql)
{
    if (!row_integer(try, column))
        return (struct rows){ 0 };
    struct rows rows = rows_of_this_try(try, sql);
    rows_next(&rows);
    return rows;
}

struct remarks remarks_open(const struct rows *try)
{
    return (struct remarks){
        .ruling = open_if(try, "has_try_rulings",
                          "SELECT " RULING_COLUMNS ", original FROM try_rulings WHERE " OF_TRY " ORDER BY turn, id"),
        .denial = open_if(try, "has_try_denials", "SELECT * FROM try_denials WHERE " OF_TRY " ORDER BY turn, id"),
        .label = open_if(try, "has_try_labels",
                         "SELECT * FROM try_labels WHERE " OF_TRY " AND turn NOT NULL ORDER BY turn, id"),
    };
}

void remarks_drop(struct remarks *remarks)
{
    rows_drop(&remarks->ruling);
    rows_drop(&remarks->denial);
    rows_drop(&remarks->label);
    json_decref(remarks->rulings);
}

static bool is_of_turn(const struct rows *rows, long long turn)
{
    return rows->present && row_integer(rows, "turn") == turn;
}

long long remarks_next_turn(const struct remarks *remarks)
{
    const struct rows *const lists[] = { &remarks->ruling, &remarks->denial, &remarks->label };
    long long next = LLONG_MAX;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i]->present && row_integer(lists[i], "turn") < next)
            next = row_integer(lists[i], "turn");
    return next;
}

void remarks_begin_turn(struct remarks *remarks, long long turn)
{
    if (is_of_turn(&remarks->ruling, turn))
        remarks->rulings = must_have(json_array());
    for (; is_of_turn(&remarks->ruling, turn); rows_next(&remarks->ruling))
        json_array_append_new(remarks->rulings, export_row(&remarks->ruling));
}

bool remarks_block(const struct remarks *remarks, const struct entry_call *call)
{
    return call && rulings_block(remarks->rulings, call->call_id, call->command >= 0);
}

static void write_ruling(FILE *out, const json_t *ruling)
{
    html(out, "<div class=\"ruling\" id=\"ruling-%lld\">", (long long)json_get_integer(ruling, "id", 0));
    trial_write_ruling(out, ruling);
    if (json_get_string(ruling, "original")) {
        html(out, "<details><summary>The original, which the model did not see</summary>");
        part_block(out, "original", json_get_span(ruling, "original"));
        html(out, "</details>");
    }
    html(out, "</div>\n");
}

void remarks_write_rulings(FILE *out, struct remarks *remarks, const struct entry_call *call, const char *stage)
{
    for (size_t i = 0; i < json_array_size(remarks->rulings); i++) {
        const json_t *ruling = json_array_get(remarks->rulings, i);
        if (call && ruling_is_on(ruling, call->call_id, call->command >= 0) &&
            text_equal(json_get_string(ruling, "stage"), stage)) {
            write_ruling(out, ruling);
            json_array_set_new(remarks->rulings, i, json_null());
        }
    }
}

static void write_denial(FILE *out, const struct rows *denial)
{
    html(
        out,
        "<div class=\"remark\"><p><span class=\"badge contact\">gateway</span> <b>A request got no reply: it %s</b></p>"
        "<p>%s</p></div>\n",
        name_denial(row_text(denial, "kind")), row_text(denial, "reason"));
}

static void write_label(FILE *out, const struct rows *label)
{
    html(out, "<div class=\"remark label\"><p>" MODEL_LABELLED " <b>%s: %s</b> <span class=\"quiet\">by %s</span></p>",
         name_label(row_text(label, "label")), row_text(label, "answer"), row_text(label, "monitor"));
    if (*row_text(label, "quote"))
        html(out, "<blockquote>%s</blockquote>", row_text(label, "quote"));
    html(out, "<p>%s</p></div>\n", row_text(label, "reason"));
}

void remarks_end_turn(FILE *out, struct remarks *remarks, long long turn)
{
    for (size_t i = 0; i < json_array_size(remarks->rulings); i++)
        if (json_is_object(json_array_get(remarks->rulings, i)))
            write_ruling(out, json_array_get(remarks->rulings, i));
    json_decref(MOVE(remarks->rulings));
    for (; is_of_turn(&remarks->denial, turn); rows_next(&remarks->denial))
        write_denial(out, &remarks->denial);
    for (; is_of_turn(&remarks->label, turn); rows_next(&remarks->label))
        write_label(out, &remarks->label);
}
