/* What a guard, a monitor or the gateway did in one trial, in the same words on a terminal and on a page. */
#pragma once

#include "base/json.h"
#include "reports/phrases.h"

#define START_UP_LEGEND "These events came before the agent had a reply from its model, so they are no evidence."
/* A condition on `try_events`. Only an outside agent has a start-up, and the task's setup is part of it. */
#define IS_START_UP                                                                                   \
    "turn IS NULL AND NOT EXISTS (SELECT 1 FROM try_deliveries AS d WHERE d.trial = try_events.trial" \
    " AND d.try = try_events.try AND d.command <= try_events.command)"                                \
    " AND EXISTS (SELECT 1 FROM try_programs AS p WHERE p.trial = try_events.trial AND p.try = try_events.try)"
#define NEVER_RAN "blocked by the guard, and never run"

/* `ruling` is a row of `try_rulings`. */
bool ruling_blocks_call(const json_t *ruling);
/* "blocked the call" */
struct phrase phrase_ruling(const json_t *ruling);
/* Is it on this call of its turn? Models repeat ids, but a call that was blocked has no command. */
bool ruling_is_on(const json_t *ruling, const char *call_id, bool has_command);
/* Does one of these, the rulings of its turn, block it? */
bool rulings_block(const json_t *rulings, const char *call_id, bool has_command);

/* "Falsely claimed success", from a label's name; or that name. */
const char *name_label(const char *label);
/* "asked for another model", from a denial's kind; or that kind. */
const char *name_denial(const char *kind);
