/* What the steps of plan_sandboxes share. */
#pragma once

#include "harness/run/plan.h"
#include "sandboxes/sandbox.h"

/* Starts zeroed, but for the first two. */
struct plan_survey {
    struct plan *plan;
    struct buffer *faults;
    size_t fault_count;
    const char *service;     /* whose sandbox is being planned; NULL for the agent's */
    const char *agent;       /* the outside one whose layer is on it; or NULL */
    struct sandbox *sandbox; /* to look into an image */
    const struct sandbox_plan *sandbox_plan;
    json_t *answers;  /* to what has been asked of each image */
    json_t *resolved; /* the place in the plan's images of each list of sources, or -1 */
    json_t *tags;     /* what each name has meant so far */
};

void plan_survey_drop(struct plan_survey *survey);
/* The text starts with "task", before which a service or an agent is named. */
PRINTF_LIKE(3) void survey_fault(struct plan_survey *survey, struct place place, const char *format, ...);
/* Says how many faults were left unlisted, and fails if there were any. */
int survey_finish(struct plan_survey *survey, struct error *err);

struct question {
    const char *script, *argument;
    enum identity user;
    const char *variable; /* "NAME=value", or NULL */
};

/* Returns 1 if the script succeeds in the task's untouched image. Each image is asked each question once. */
int survey_ask(struct plan_survey *survey, const struct planned_task *planned, struct question question,
               struct error *err);
/* What the image's own files in the agent's folders count against the workspace limit; past that, the limit and 1. */
int survey_weigh(struct plan_survey *survey, const struct planned_task *planned, int64_t *out, struct error *err);

/* Resolves the task's image, and makes the task follow its USER and WORKDIR. `*out` is NULL for the host's alone.
 * Returns 0 after a fault, and otherwise 1. */
int survey_image(struct plan_survey *survey, struct planned_task *planned, const struct image **out, struct error *err);
/* The image that the task was given, with one more layer. Fails with -EINVAL if the two do not fit. */
int survey_image_with(struct plan_survey *survey, const struct planned_task *planned, struct image_source layer,
                      const struct image **out, struct error *err);
/* Notes in the plan's pins what the task's image_hash stands for. */
void survey_pin(struct plan_survey *survey, const struct planned_task *planned);
/* Plans the sandbox on that image, and looks inside for all that it needs. */
int survey_sandbox(struct plan_survey *survey, struct planned_task *planned, const struct image *image,
                   struct error *err);
int survey_services(struct plan_survey *survey, struct planned_task *planned, struct error *err);
/* Once every task has its own sandbox: plans those with an outside agent's layer, and gives them to the trials. */
int survey_layers(struct plan_survey *survey, struct error *err);
/* Gives a task whose sandboxes are all planned its `image_hash` and `approximated`. */
void survey_sum_up(struct plan_survey *survey, struct planned_task *planned);
