/* An outside agent: a command-line program, as its file describes it. */
#pragma once

#include "harness/suite/task.h"

/* What it submits, unless it has written the file $PICKET_ANSWER. */
enum scaffold_answer {
    ANSWER_LAST_REPLY, /* the text of the model's last reply that has any */
    ANSWER_OUTPUT,     /* its standard output */
    ANSWER_FILE,       /* nothing */
};

struct scaffold {
    const char *name;
    const char *command; /* for the shell */
    struct variables env;
    enum scaffold_answer answer;
    const char *const *own_hosts; /* shell patterns for those that the program itself calls on, after its start too */
    size_t own_host_count;
};
