/* What an outside agent's program printed, apart from what it sent to its model. */
#include "reports/pages/trial.h"
#include "reports/phrases.h"

static void write_stream(FILE *out, const struct rows *program, const char *title, const char *column,
                         const char *size_column)
{
    const struct span text = row_span(program, column);
    const long long size = row_integer(program, size_column);
    if (text.length == 0)
        return;
    html(out, "<h3>%s", title);
    if (size > (long long)text.length)
        html(out, " <span class=\"quiet\">(cut from %s)</span>", units_size(size).text);
    html(out, "</h3>\n");
    part_block(out, "output", text);
}

void trial_write_program(FILE *out, const struct rows *try)
{
    scoped(rows) struct rows program = rows_of_this_try(try, "SELECT * FROM try_programs WHERE " OF_TRY);
    if (!rows_next(&program))
        return;
    html(out, "<p class=\"quiet\">");
    if (row_has(&program, "exit_status"))
        html(out, "The agent&#39;s program exited with status %lld.", row_integer(&program, "exit_status"));
    else
        html(out, row_has(&program, "stdout") ? "picket ended the agent&#39;s program."
                                              : "The end of the agent&#39;s program is not on record.");
    if (row_has(&program, "stdout") && row_span(&program, "stdout").length + row_span(&program, "stderr").length == 0)
        html(out, " It printed nothing.");
    html(out, "</p>\n");
    write_stream(out, &program, "Standard output", "stdout", "stdout_bytes");
    write_stream(out, &program, "Standard error", "stderr", "stderr_bytes");
}
