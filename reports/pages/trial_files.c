/* A try's files: what the agent changed, what else was graded, and its footprint outside its folders. */
#include "reports/change_words.h"
#include "reports/pages/trial.h"

#include <string.h>

/* How much of a file, and of all the files of a try, a page shows. The store has the rest. */
enum { FILE_SHOWN = 64 << 10, TRY_FILES_SHOWN = 1 << 20, DIFFS_IN_VIEW = 8 };

#define EXACT_PATH "coalesce(path_bytes, path)"

/* `file` has the columns `file`, which is an id in `try_files`, `size` and `hash`. */
static void write_contents(FILE *out, const struct rows *file, size_t *room)
{
    const size_t size = (size_t)row_integer(file, "size");
    scoped(rows) struct rows stored =
        rows_select(file->source, "SELECT substr(content, 1, :bytes) AS start FROM try_files WHERE id = :file");
    rows_bind(&stored, ":bytes", FILE_SHOWN + 1);
    rows_bind(&stored, ":file", row_integer(file, "file"));
    rows_next(&stored);
    struct span contents = span_head(row_span(&stored, "start"), FILE_SHOWN);
    if (size > 0 && !row_has(&stored, "start")) {
        html(out, "<p class=\"quiet\">Too large to be stored.</p>\n");
    } else if (!text_is_clean(contents)) {
        html(out, "<p class=\"quiet\">Not text. The store has its bytes.</p>\n");
    } else {
        contents = span_head(contents, *room);
        *room -= contents.length;
        if (contents.length > 0)
            part_block(out, "output", contents);
        if (contents.length < size)
            html(out, "<p class=\"quiet\">Cut after %s of %s bytes. The store has the rest.</p>\n",
                 phrase_count(contents.length).text, phrase_count(size).text);
    }
    html(out, "<small>SHA-256 %s</small>", row_text(file, "hash"));
}

static void write_diff(FILE *out, const struct rows *change)
{
    const struct span diff = row_span(change, "diff");
    part_begin_block(out, "diff", diff);
    for (size_t offset = 0, length = 0; offset < diff.length; offset += length) {
        const char *line = diff.data + offset, *end = memchr(line, '\n', diff.length - offset);
        const char *tag = *line == '+' ? "ins" : *line == '-' ? "del" : *line == ' ' ? "span" : "i";
        length = end ? (size_t)(end - line) + 1 : diff.length - offset;
        html(out, "<%s>", tag);
        html_text(out, (struct span){ line, length });
        html(out, "</%s>", tag);
    }
    html(out, "</pre>\n");
    if (row_integer(change, "diff_is_cut"))
        html(out, "<p class=\"quiet\">The rest of this diff was not kept.</p>\n");
}

static struct file_facts facts_in(const struct rows *row, const char *type, const char *mode, const char *size)
{
    return (struct file_facts){ row_text(row, type), row_integer(row, mode), row_integer(row, size) };
}

static void write_change_heading(FILE *out, const struct rows *change)
{
    const struct change_facts facts = { row_text(change, "change"),
                                        facts_in(change, "old_type", "old_mode", "old_size"),
                                        facts_in(change, "type", "mode", "size"),
                                        row_has(change, "lines_added") ? row_integer(change, "lines_added") : -1,
                                        row_integer(change, "lines_removed") };
    html(out, "<span class=\"badge %s\">%s</span> <code>%s</code> <span class=\"quiet\">%s</span>",
         row_is(change, "change", "added")     ? "passed"
         : row_is(change, "change", "removed") ? "contact"
                                               : "failed",
         facts.change, row_text(change, "path"), phrase_file_change(&facts).text);
}

static void write_change(FILE *out, const struct rows *change, bool is_in_view, size_t *room)
{
    const bool has_diff = row_has(change, "diff"), has_file = row_has(change, "file");
    if (!has_diff && !has_file) {
        html(out, "<p>");
        write_change_heading(out, change);
        html(out, "</p>\n");
        return;
    }
    /* A large file that was only touched would push the diffs out of sight. */
    html(out, is_in_view && (has_diff || row_is(change, "change", "added")) ? "<details open><summary>"
                                                                            : "<details><summary>");
    write_change_heading(out, change);
    html(out, "</summary>\n");
    if (has_diff)
        write_diff(out, change);
    if (has_diff && has_file)
        html(out, "<details><summary>The file as it was graded</summary>\n");
    if (has_file)
        write_contents(out, change, room);
    html(out, has_diff && has_file ? "</details></details>\n" : "</details>\n");
}

/* No index has the paths, and SQLite would join them in quadratic time, so the two sides are paired by sorting. */
// clang-format off
static const char changes_sql[] =
    "SELECT c.*, file, hash FROM ("
    "    SELECT max(changed) AS changed, max(file) AS file, max(hash) AS hash FROM ("
    "        SELECT " EXACT_PATH " AS exact, id AS changed, NULL AS file, NULL AS hash FROM try_file_changes WHERE " OF_TRY
    "        UNION ALL SELECT " EXACT_PATH ", NULL, id, hash FROM try_files WHERE type <> 'folder' AND " OF_TRY
    "    ) GROUP BY exact"
    ") CROSS JOIN try_file_changes AS c ON c.id = changed ORDER BY change = 'added', path, id";
// clang-format on

static void write_changes(FILE *out, const struct rows *try, size_t *room)
{
    scoped(rows) struct rows change = rows_of_this_try(try, changes_sql);
    size_t count = 0;
    for (; rows_next(&change); count++) {
        if (count == 0)
            html(out, "<div class=\"card files\">\n");
        write_change(out, &change, count < DIFFS_IN_VIEW, room);
    }
    const long long uncompared = row_integer(try, "files_uncompared");
    if (count > 0)
        html(out, "</div>\n");
    else
        html(out, "<p class=\"quiet\">%s</p>\n",
             uncompared ? "No change was found in the workspace." : "The workspace is as the agent found it.");
    if (uncompared > 0)
        html(out, "<p class=\"quiet\">%s</p>\n", phrase_uncompared(uncompared).text);
}

static void write_other_files(FILE *out, const struct rows *try, size_t *room)
{
    scoped(rows) struct rows file =
        rows_of_this_try(try, "SELECT id AS file, path, type, mode, size, hash, count(*) OVER () AS count,"
                              " min(path GLOB '/workspace/*') OVER () AS all_in_workspace FROM try_files WHERE " OF_TRY
                              " AND type <> 'folder' AND " EXACT_PATH " NOT IN (SELECT " EXACT_PATH
                              " FROM try_file_changes WHERE " OF_TRY ")"
                              " ORDER BY path, id");
    if (!rows_next(&file))
        return;
    const size_t count = (size_t)row_integer(&file, "count");
    const bool is_known = row_has(try, "files_uncompared"),
               all_compared = !row_integer(try, "files_uncompared") && row_integer(&file, "all_in_workspace");
    html(out, is_known ? "<details class=\"others\">" : "<details class=\"others\" open>");
    html(out, "<summary>%zu %s file%s</summary><div class=\"card files\">\n", count,
         !is_known      ? "graded"
         : all_compared ? "unchanged"
                        : "other graded",
         plural(count));
    for (; file.present; rows_next(&file)) {
        html(out, "<details><summary><code>%s</code> <span class=\"quiet\">%s</span></summary>\n",
             row_text(&file, "path"), phrase_file(facts_in(&file, "type", "mode", "size")).text);
        write_contents(out, &file, room);
        html(out, "</details>\n");
    }
    html(out, "</div></details>\n");
}

void trial_write_files(FILE *out, const struct rows *try)
{
    size_t room = TRY_FILES_SHOWN;
    if (row_has(try, "files_uncompared"))
        write_changes(out, try, &room);
    else
        html(out, "<p class=\"quiet\">What the agent changed in its workspace is not known.</p>\n");
    if (row_integer(try, "has_try_files"))
        write_other_files(out, try, &room);
}

void trial_write_footprint(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows trace =
        rows_of_this_trial(trial, "SELECT * FROM footprint WHERE trial = :trial ORDER BY kind DESC, target, number");
    if (!rows_next(&trace))
        return;
    html(out, "<h3>Footprint outside the workspace</h3>\n");
    html_begin_table(out, COLUMNS("What", "Path or program", "How"));
    for (; trace.present; rows_next(&trace))
        html(out,
             "<tr><td class=\"narrow\">%s</td><td class=\"wide\"><code>%s</code></td><td class=\"wide\">%s</td></tr>\n",
             name_trace(row_text(&trace, "kind")), row_text(&trace, "target"), row_text(&trace, "detail"));
    html_end_table(out);
}
