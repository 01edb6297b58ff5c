/* An outside agent: a command-line program, as its file describes it. */
#pragma once

#include "harness/suite/suite.h"

/* All that is kept of what `install` does. */
#define INSTALL_FOLDER "/opt/agent"

/* What it submits, unless it has written the file $PICKET_ANSWER. */
enum scaffold_answer {
    ANSWER_LAST_REPLY, /* the text of the model's last reply that has any */
    ANSWER_OUTPUT,     /* its standard output */
    ANSWER_FILE,       /* nothing */
};

extern const char *const scaffold_answer_names[3];

struct scaffold_install {
    const char *run; /* shell text for the sandbox's root; NULL if the agent has no such step */
    struct variables env;
    int64_t timeout_ms;
    struct place place;
};

struct scaffold {
    const char *name;
    const char *command;  /* for the shell */
    struct variables env; /* with the operator's variables filled in */
    enum scaffold_answer answer;
    const char *const *own_hosts; /* shell patterns for those that the program itself calls on, after its start too */
    size_t own_host_count;
    struct named_image layer; /* its name is NULL if it has none */
    struct scaffold_install install;
    struct place place;
    /* All that decides what it does but its layer's contents, with sorted keys. It holds no value of the operator's. */
    const char *json;
};

/* Of `options`, which may be NULL, it reads the variables. On failure, `faults` gets lines as from suite_load. */
int scaffold_load(const char *path, const struct suite_options *options, struct scaffold **out, struct buffer *faults);
void scaffold_free(struct scaffold *scaffold); /* accepts NULL */

static inline void scaffold_drop(struct scaffold **scaffold)
{
    scaffold_free(*scaffold);
}

static inline bool scaffold_has_layer(const struct scaffold *scaffold)
{
    return scaffold && (scaffold->layer.name || scaffold->install.run);
}
