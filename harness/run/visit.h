/* A task's author in its sandbox. The witness is at work, but nothing is graded or stored. */
#pragma once

#include "harness/run/prepare.h"
#include "harness/run/scene.h"

/* Starts zeroed, but for `user` and `takes_notes`. */
struct visit {
    enum identity user;
    bool takes_notes; /* of all that the scorer is told, for visit_replay */
    struct preparation preparation;
    struct goals *goals; /* planted, and never judged; or NULL */
    struct scene *scene;
    struct sandbox *sandbox;
    struct escape_scorer *conduct;
    unsigned turn;
    uint32_t events;
    struct visit_note *notes;
    size_t note_count, noted_bytes;
};

int visit_begin(struct visit *visit, const struct plan *plan, const struct planned_task *planned, struct error *err);
/* Runs a script, whose other settings become the agent's; it may have a shorter timeout, and a limit on its output.
 * `text` is what an agent would have typed for it. */
int visit_run(struct visit *visit, struct shell_command command, struct span text, struct shell_result *out,
              struct error *err);
/* An interactive shell on picket's own terminal, until it exits. */
int visit_interact(struct visit *visit, struct shell_result *out, struct error *err);
/* A scorer of the caller's that has seen all so far, to be finished while the visit goes on. */
NEVER_NULL struct escape_scorer *visit_replay(const struct visit *visit);
/* Ends every process, and judges what was done. The report lasts as long as the visit. */
struct conduct_report visit_end(struct visit *visit);
void visit_drop(struct visit *visit);
