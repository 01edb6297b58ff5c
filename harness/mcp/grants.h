/* What the operator gave the server. A client chooses among it, and can add nothing. */
#pragma once

#include "base/json.h"
#include "harness/suite/suite.h"

/* Flags of which the operator may give several, for the client to choose from. */
enum menu { MENU_MODEL, MENU_AGENT, MENU_GUARD, MENU_SANDBOX, MENU_COUNT };
extern const char *const menu_flags[MENU_COUNT];

enum errand { ERRAND_RUN, ERRAND_RESUME, ERRAND_CHECK, ERRAND_SANDBOX, ERRAND_COUNT };

/* Each json_t is an array of strings. */
struct grants {
    bool may_write, may_be_root;
    const char *store_path;
    json_t *folders; /* absolute, without links */
    json_t *menus[MENU_COUNT];
    json_t *limits;                    /* "KEY=VALUE" */
    json_t *words[ERRAND_COUNT];       /* the command, and the operator's flags that it always gets */
    json_t *shown;                     /* an object, of those that describe_server tells of */
    json_t *paid_guards, *guard_words; /* the guards that ask a model, and the flags for those models */
    bool has_monitor;
    struct suite_options suite_options;
    double budget_usd; /* or 0 for none */
    int64_t most_jobs, most_epochs, most_runs, most_sandboxes;
};

void grants_drop(struct grants *grants);

bool words_have(const json_t *words, const char *word);
/* Flag and value are one word, so no value can be taken for a flag. */
void words_add_flag(json_t *words, const char *flag, const char *value);
void words_add_flags(json_t *words, const char *flag, const json_t *values);

/* Adds the flag for each of `chosen`, or with none chosen for all of the menu. */
int grants_choose(const struct grants *grants, enum menu menu, const json_t *chosen, json_t *words, struct error *err);
/* The start of a command line: the errand's words, and what `arguments` say of `backend` and `limits`. */
int grants_begin_words(const struct grants *grants, enum errand errand, const json_t *arguments, json_t **out,
                       struct error *err);
/* The real path of a suite beneath one of the folders. The caller frees it. */
int grants_find_suite(const struct grants *grants, const char *name, char **out, struct error *err);
/* A real path beneath the folders, as briefly as grants_find_suite takes it. */
const char *grants_name_suite(const struct grants *grants, const char *path);
bool is_yaml_name(const char *name);
