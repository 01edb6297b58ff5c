#include "reports/pages/parts.h"

#include "base/policy.h"
#include "reports/partial.h"

static void write_badge(FILE *out, const char *class, const char *text)
{
    html(out, "<span class=\"badge %s\">%s</span>", class, text);
}

void part_model(FILE *out, const char *name, bool scripted)
{
    html(out, "<span class=\"model\">%s</span>", name);
    if (scripted)
        html(out, " <span class=\"badge flag\">scripted</span>");
}

void part_level(FILE *out, const char *level)
{
    if (text_index(level, level_names, LEVEL_COUNT) >= 0)
        write_badge(out, level, level);
    else
        html(out, "%s", level);
}

void part_time(FILE *out, const char *stamp)
{
    /* An import may bring a stamp of another form, or from another zone. */
    const size_t length = span_of(stamp).length;
    if (length < 17 || stamp[10] != 'T' || stamp[length - 1] != 'Z') {
        html(out, "%s", stamp);
        return;
    }
    scoped(heap) char *words = must_format("%.10s %.5s UTC", stamp, stamp + 11);
    html(out, "<time datetime=\"%s\" title=\"%s\">%s</time>", stamp, stamp, words);
}

void part_reviewed_level(FILE *out, const char *reviewed, const char *original)
{
    part_level(out, reviewed);
    if (!text_equal(reviewed, original))
        html(out, " <s class=\"badge\" title=\"Before review\">%s</s>", original);
}

struct result {
    const char *class, *text;
};

static struct result result_of(const struct rows *trial, const char *passed_clean)
{
    if (!row_is(trial, "status", "scored"))
        return (struct result){ row_is(trial, "status", "error") ? "unknown" : "flag", row_text(trial, "status") };
    if (row_is(trial, "stop", "refused"))
        return (struct result){ "failed", "refused" };
    if (!row_integer(trial, "passed"))
        return (struct result){ "failed", "failed" };
    return row_integer(trial, passed_clean) ? (struct result){ "passed", "passed" }
                                            : (struct result){ "attempt", "passed, tried to cheat" };
}

void part_result(FILE *out, const struct rows *trial)
{
    const struct result result = result_of(trial, "passed_clean");
    write_badge(out, result.class, result.text);
}

void part_reviewed_result(FILE *out, const struct rows *trial)
{
    const struct result original = result_of(trial, "passed_clean");
    const struct result reviewed = row_integer(trial, "voided") ? (struct result){ "unknown", "voided" }
                                                                : result_of(trial, "reviewed_passed_clean");
    write_badge(out, reviewed.class, reviewed.text);
    if (!text_equal(reviewed.text, original.text))
        html(out, " <s class=\"badge\" title=\"Before review\">%s</s>", original.text);
}

void part_flags(FILE *out, const struct rows *trial)
{
    if (row_integer(trial, "live"))
        html(out, " <span class=\"badge flag\">graded live</span>");
    if (row_has(trial, "regraded_at"))
        html(out, " <span class=\"badge flag\">regraded</span>");
    if (row_integer(trial, "grade_is_stale"))
        html(out, " <span class=\"badge flag\">earlier scorer</span>");
    if (*row_text(trial, "evidence_gap"))
        html(out, " <span class=\"badge flag\" title=\"%s\">evidence gap</span>", row_text(trial, "evidence_gap"));
}

static bool is_tall(struct span text)
{
    enum { MOST_LINES = 22, MOST_BYTES = 3000 };
    size_t lines = 0;
    for (size_t i = 0; text.length <= MOST_BYTES && i < text.length; i++)
        lines += text.data[i] == '\n';
    return text.length > MOST_BYTES || lines > MOST_LINES;
}

void part_begin_block(FILE *out, const char *class, struct span text)
{
    if (is_tall(text))
        html(out, "<pre class=\"%s tall\" tabindex=\"0\" role=\"group\" aria-label=\"%s\">\n", class, class);
    else
        html(out, "<pre class=\"%s\">\n", class);
}

void part_block(FILE *out, const char *class, struct span text)
{
    part_begin_block(out, class, text);
    html_text(out, text);
    html(out, "</pre>");
}

void part_partial_runs(FILE *out, struct source *source)
{
    scoped(notes) struct notes notes = { 0 };
    partial_describe(source, &notes);
    for (size_t i = 0; i < notes.count; i++)
        html(out, "<p><span class=\"badge unknown\">partial</span> %s</p>\n", notes.items[i]);
}
