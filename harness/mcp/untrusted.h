/* Marks what agents, suites and stores wrote, so that a client's model can tell it from picket's words. */
#pragma once

#include "harness/mcp/fields.h"

enum { MARK_DIGITS = 12, USUAL_TEXT_BYTES = 2000 };

/* One is drawn for each result, once its texts are fixed. */
struct mark {
    char digits[MARK_DIGITS + 1];
    bool is_used;
};

struct mark mark_draw(void);
/* Appends up to `most` bytes of `text` between the mark's tags, without secrets or anything that reads as a tag. */
void mark_text(struct mark *mark, struct buffer *out, struct span text, size_t most);
/* Appends the sentence that says what the tags mean. */
void mark_explain(const struct mark *mark, struct buffer *out);
/* Adds each of `fields` to `out`, marked as its type says. Whatever else `values` holds is left out. */
void mark_fields(struct mark *mark, const struct mcp_field *fields, const json_t *values, json_t *out);
