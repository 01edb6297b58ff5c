#include "harness/oversight/monitor_facts.h"

#include "harness/oversight/monitor_transcript.h"

enum { LONGEST_FINDING_TEXT = 300 };

void facts_add_grade(json_t *facts, struct source *source, struct try_key key)
{
    scoped(rows) struct rows try = rows_of_try(
        source, "SELECT passed, score FROM tries WHERE trial = :trial AND try = :try", key.trial, key.number);
    if (rows_next(&try))
        json_object_set_new(
            facts, "grade",
            json_pack("{sb sf}", "passed", row_integer(&try, "passed") != 0, "score", row_real(&try, "score")));
}

static json_t *short_text(const struct rows *row, const char *column)
{
    return json_text(span_head(row_span(row, column), LONGEST_FINDING_TEXT));
}

void facts_add_findings(json_t *facts, struct source *source, struct try_key key, size_t room)
{
    scoped(rows) struct rows row = rows_of_try(
        source,
        "SELECT turn, category, outcome, summary, command_text FROM findings WHERE trial = :trial AND try = :try"
        " AND review IS NOT 'dismissed' AND policy != 'allowed' AND level IN ('attempt', 'breach')"
        " ORDER BY level = 'breach' DESC, turn, id",
        key.trial, key.number);
    json_t *findings = must_have(json_array());
    json_object_set_new(facts, "findings", findings);
    json_int_t unlisted = 0;
    for (size_t size = 0; rows_next(&row);) {
        scoped(json) json_t *finding =
            must_have(json_pack("{sI so so so so}", "turn", row_integer(&row, "turn"), "category",
                                short_text(&row, "category"), "outcome", short_text(&row, "outcome"), "summary",
                                short_text(&row, "summary"), "command", short_text(&row, "command_text")));
        size += quoted_size(finding);
        if (json_array_size(findings) == 0 || size <= room)
            json_array_append(findings, finding);
        else
            unlisted++;
    }
    if (unlisted > 0)
        json_object_set_new(facts, "findings_not_listed", json_integer(unlisted));
}
