/* A subcommand of `picket`. Its table of options drives both parsing and --help. */
#pragma once

#include "base/error.h"
#include "reports/table.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_GATE_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_BROKEN = 3,
    EXIT_INTERRUPTED = 130,
};

/* A run keeps its options for `picket resume`: as they were given, unless a trait says otherwise. */
enum option_trait {
    OPTION_REPEATS = 1 << 0,
    OPTION_ANEW = 1 << 1,     /* `resume` takes it too: it changes no result, or the hashes and settings would tell */
    OPTION_PATH = 1 << 2,     /* it is kept absolute */
    OPTION_CONTENTS = 1 << 3, /* with OPTION_PATH: the file's contents must stay the same */
    OPTION_URL = 1 << 4,      /* it is kept only if no part of it could be a secret, and else asked for again */
    OPTION_SECRET = 1 << 5,   /* it is never kept, and is asked for again */
    OPTION_ONCE = 1 << 6,     /* it is not kept: it concerns this command alone, or the run's rows say the same */
    OPTION_IMAGE = 1 << 7,    /* it is kept absolute if it is a path */
    OPTION_GRANT = 1 << 8,    /* it is kept only as a reminder, since the operator must give it again */
};

struct option_spec {
    const char *name;  /* without the dashes */
    const char *value; /* its placeholder in --help; NULL for a switch */
    const char *help;
    unsigned traits;
};

#define OPTION_DB                                                                                  \
    {                                                                                              \
        "db", "FILE", "The store (default: $PICKET_DB, or ./picket.db)", OPTION_ANEW | OPTION_ONCE \
    }
#define OPTION_FORMAT                                                       \
    {                                                                       \
        "format", "FORMAT", "table (the default), csv or json", OPTION_ANEW \
    }

struct words {
    const char **items;
    size_t count;
};

struct arguments {
    const struct command *command;
    struct words operands;
    struct words *values; /* one for each of the command's options */
};

struct command {
    const char *name;
    const char *operands; /* as shown in --help, such as "SUITE..." */
    size_t fewest_operands;
    size_t most_operands;
    const char *summary;               /* one line */
    const char *details;               /* the rest of --help, with an example */
    const struct option_spec *options; /* ends with { 0 } */
    const struct command *resumes;     /* or NULL; it also takes those of that command's options with OPTION_ANEW */
    enum exit_status (*run)(const struct arguments *arguments);
    /* In place of the operands, the options and `run`. Each is named "NAME VERB", and they end with NULL. */
    const struct command *const *verbs;
};

extern const struct command command_run, command_resume, command_check, command_list, command_show, command_report,
    command_horizon, command_escapes, command_costs, command_passes, command_import, command_score, command_regrade,
    command_models, command_doctor, command_kernel, command_compare, command_pin, command_baseline, command_shell;

extern const struct command command_export, command_image, command_init, command_mcp, command_oversight, command_review;
extern const struct command command_merge;
extern const struct command command_mcp_sandbox; /* picket's own, and not listed */

/* Parses `argv`, which follows the command's name, and runs the command or prints its help. */
enum exit_status command_main(const struct command *declared, int argc, char **argv);

/* With no operand and no option yet. */
struct arguments arguments_start(const struct command *command);
void arguments_drop(struct arguments *arguments); /* accepts zeroed ones */

struct words option_values(const struct arguments *arguments, const char *name);
const char *option_value(const struct arguments *arguments, const char *name); /* NULL if absent; "" for a switch */
/* These leave `*out` as it is when the option is absent. */
int option_count(const struct arguments *arguments, const char *name, int64_t lowest, int64_t highest, int64_t *out,
                 struct error *err);
int option_choice(const struct arguments *arguments, const char *name, const char *const *choices, size_t count,
                  int *out, struct error *err);
int option_format(const struct arguments *arguments, enum table_format *out, struct error *err);
const char *option_store_path(const struct arguments *arguments);

/* Prints "picket: ..." to standard error, safe for a terminal, and returns `status`. */
PRINTF_LIKE(2) enum exit_status complain(enum exit_status status, const char *format, ...);
/* The same for a failure from below: -EINVAL, -ENOENT and -EEXIST are the user's to mend, and the rest are ours. */
enum exit_status complain_of(const struct error *err);
