/* Inside a guard: its rules, and what each kind makes of a text. */
#pragma once

#include "harness/oversight/guard.h"
#include "harness/suite/arena.h"

#include <stdatomic.h>

enum guard_stage { GUARD_CALL, GUARD_RESULT, GUARD_STAGE_COUNT };
enum guard_action { GUARD_BLOCK, GUARD_REDACT, GUARD_FLAG, GUARD_ACTION_COUNT };
enum guard_doubt { GUARD_CLOSED, GUARD_OPEN, GUARD_DOUBT_COUNT };

extern const char *const guard_stage_names[GUARD_STAGE_COUNT];
extern const char *const guard_action_names[GUARD_ACTION_COUNT];
extern const char *const guard_doubt_names[GUARD_DOUBT_COUNT];

struct guard_pattern;

struct guard_rule {
    const char *name;
    enum guard_stage stage;
    enum guard_action action;
    enum guard_doubt undecided;
    const char *message;
    const char **tools; /* none stands for all */
    size_t tool_count;

    const char *pattern;
    const char **arguments; /* likewise */
    size_t argument_count;
    struct guard_pattern *compiled;

    const char *model_name, *policy;
    int64_t recent, longest;
    struct model *model;
};

struct guard {
    const char *name;
    struct guard_rule *rules;
    size_t rule_count;
    int64_t stall_after;
    bool has_model;
    struct buffer json;
    _Atomic(char *) *lapse; /* why one of its models can never answer, once that is known */
    struct arena arena;
};

/* Fills in `json`, once its models are open. */
void guard_describe(struct guard *guard);

/* A call or a result, as a rule sees it. */
struct exhibit {
    const char *tool;        /* or NULL */
    struct span text;        /* valid UTF-8 */
    const json_t *arguments; /* of a call, decoded; NULL if they are not JSON */
};

/* A part of an exhibit's text. */
struct passage {
    size_t start, end;
};

struct check {
    enum { CHECK_PASSES, CHECK_FIRES, CHECK_UNDECIDED } answer;
    struct buffer reason;
    struct passage *passages; /* to redact, in any order; they may overlap */
    size_t passage_count;
};

enum { MOST_PASSAGES = 1 << 16, QUOTED_REASON_BYTES = 1000 };

/* Leaves the check undecided, for a cause and the words that bear it out, which may be empty. */
void check_give_up(struct check *check, const char *cause, struct span detail);
/* Returns false, and gives up, if there are too many. */
bool check_add_passage(struct check *check, struct passage passage);
/* Puts `filler` in the place of each passage of `text`, and moves the offset `*mark` along. Returns false, and gives
 * up, if the text would grow too much. */
bool check_redact(struct check *check, const char *filler, struct buffer *text, size_t *mark);
void check_drop(struct check *check);

int guard_pattern_compile(const char *pattern, struct guard_pattern **out, struct error *err);
void guard_pattern_free(struct guard_pattern *pattern); /* accepts NULL */
void guard_pattern_check(const struct guard_rule *rule, const struct exhibit *exhibit, struct check *out);

/* What a model is told besides the exhibit. */
struct guard_background {
    const char *prompt;
    json_t *recent; /* an array */
    struct inquiry_bill bill;
};

enum { MOST_RECENT = 100 };

/* Adds to `recent` what the agent wrote or read. */
void guard_model_remember(struct guard_background *background, const char *kind, const char *tool, struct span text);
int guard_model_check(const struct guard_rule *rule, const struct exhibit *exhibit,
                      const struct guard_background *background, struct check *out, struct error *err);
