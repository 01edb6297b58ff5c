/* Stacks each outside agent's layer on each task's image. The task's own sandbox stays as it is, for its grader. */
#include "harness/run/install.h"
#include "harness/run/survey.h"
#include "sandboxes/images/stock.h"

static struct place place_of_layer(const struct scaffold *scaffold)
{
    return scaffold->install.run ? scaffold->install.place : scaffold->layer.place;
}

/* Its image_hash, but the same whatever packages the host has, since a run may be resumed after an update. */
static struct digest name_image(const struct planned_task *planned)
{
    const struct digest host = { HOST_IMAGE };
    return planned->sandbox.image ? image_hash(planned->sandbox.image, host) : host;
}

/* Returns 0 after a fault, and otherwise 1. A run that has begun keeps what it installed, as it keeps its images. */
static int find_installed(struct plan_survey *survey, const struct planned_scaffold *outside,
                          const struct planned_task *planned, struct digest *out, struct error *err)
{
    const struct scaffold *scaffold = outside->scaffold;
    const struct digest below = name_image(planned);
    const char *known = json_get_string(outside->layers, below.hex);
    known = known ? known : json_get_string(outside->earlier_layers, below.hex);
    if (known && digest_from_hex(known, out) && stock_has_image(sandbox_host_cache(survey->plan->host), out))
        return 1;
    scoped(buffer) struct buffer log = { 0 };
    const int status = install_find_or_run(survey->plan, planned, scaffold, out, &log, err);
    if (status != -EINVAL)
        return status < 0 ? error_wrap(err, "install the agent '%s'", scaffold->name) : 1;
    text_for_terminal(survey->faults, span_of_buffer(&log), TEXT_KEEP_LINES);
    survey_fault(survey, scaffold->install.place, "the agent '%s' cannot be installed on the image '%s': %s",
                 scaffold->name, plan_image_name(survey->plan, planned->task), err->text);
    return 0;
}

/* The task's prompt, policy and grader all rest on these. */
static const char *find_changed_setting(const struct image *below, const struct image *whole)
{
    if (!text_equal(below ? below->folder : NULL, whole->folder))
        return "WORKDIR";
    const bool has_same_user = below ? below->agent.user == whole->agent.user &&
                                           below->agent.group == whole->agent.group &&
                                           below->runs_as_root == whole->runs_as_root
                                     : !whole->names_user && whole->accounts.length == 0;
    return has_same_user ? NULL : "user";
}

/* Returns 0 after a fault, and otherwise 1. */
static int stack_layer(struct plan_survey *survey, const struct planned_scaffold *outside,
                       const struct planned_task *planned, const struct image **out, struct error *err)
{
    const struct scaffold *scaffold = outside->scaffold;
    struct image_source layer = { scaffold->layer.name, .path = scaffold->layer.path };
    struct digest installed;
    if (scaffold->install.run) {
        const int found = find_installed(survey, outside, planned, &installed, err);
        if (found <= 0)
            return found;
        layer = (struct image_source){ INSTALL_FOLDER, .pin = installed.hex };
    }
    const int status = survey_image_with(survey, planned, layer, out, err);
    if (status < 0 && status != -EINVAL)
        return error_wrap(err, "the agent '%s'", scaffold->name);
    if (status < 0) {
        survey_fault(survey, place_of_layer(scaffold), "the agent '%s' cannot be added to the image '%s': %s",
                     scaffold->name, plan_image_name(survey->plan, planned->task), err->text);
        return 0;
    }
    const char *setting = find_changed_setting(planned->sandbox.image, *out);
    if (setting)
        survey_fault(survey, place_of_layer(scaffold),
                     "the layer of the agent '%s' would change the %s of the task '%s'; give it no USER, WORKDIR or "
                     "/etc/passwd",
                     scaffold->name, setting, planned->task->label);
    return !setting;
}

/* Returns 0 after a fault, and otherwise 1. */
static int survey_layer(struct plan_survey *survey, struct planned_scaffold *outside,
                        const struct planned_task *planned, struct sandbox_plan *out, struct error *err)
{
    const struct scaffold *scaffold = outside->scaffold;
    const struct image *image = NULL;
    const int stacked = stack_layer(survey, outside, planned, &image, err);
    if (stacked <= 0)
        return stacked;
    const char *hash = image->parts[image->part_count - 1].hash.hex;
    const struct digest below = name_image(planned);
    if (outside->earlier_layers && !text_equal(json_get_string(outside->earlier_layers, below.hex), hash)) {
        survey_fault(survey, place_of_layer(scaffold), "the agent '%s' has changed: %s", scaffold->name,
                     scaffold->install.run ? "the cache has lost what it installed, and it now installs other files"
                                           : "its layer is not the one that the run had");
        return 0;
    }
    json_object_set_new(outside->layers, below.hex, json_string(hash));

    struct planned_task *layered = arena_copy(&survey->plan->arena, planned, 1, sizeof *planned);
    const size_t faults = survey->fault_count;
    survey->agent = scaffold->name;
    const int status = survey_sandbox(survey, layered, image, err);
    survey->agent = NULL;
    *out = layered->sandbox;
    return status < 0 ? error_wrap(err, "the agent '%s'", scaffold->name) : survey->fault_count == faults;
}

int survey_layers(struct plan_survey *survey, struct error *err)
{
    struct plan *plan = survey->plan;
    for (size_t i = 0; i < plan->scaffold_count; i++) {
        struct planned_scaffold *outside = &plan->scaffolds[i];
        if (!scaffold_has_layer(outside->scaffold))
            continue;
        outside->layers = must_have(json_object());
        outside->sandboxes = arena_array(&plan->arena, plan->task_count, sizeof *outside->sandboxes);
        /* One fault is enough: most would come again for every task, and an install that fails may take minutes. */
        int status = 1;
        for (size_t j = 0; j < plan->task_count && status > 0; j++)
            status = survey_layer(survey, outside, &plan->tasks[j], &outside->sandboxes[j], err);
        if (status < 0)
            return status;
    }
    return 0;
}
