/* Resolves each of a run's images once, and holds later work on the run to the same ones. */
#include "base/files.h"
#include "base/json.h"
#include "harness/run/start.h"
#include "harness/run/survey.h"
#include "harness/run/work_folders.h"
#include "harness/suite/service.h"
#include "sandboxes/protocol/messages.h"

#include <string.h>
#include <unistd.h>

struct source_list {
    struct image_source *items;
    size_t count;
    char *chosen_path;
};

static void source_list_drop(struct source_list *list)
{
    free(list->items);
    free(list->chosen_path);
}

bool plan_image_is_path(const char *name)
{
    return name[0] == '/' || name[0] == '.';
}

const char *plan_image_name(const struct plan *plan, const struct task *task)
{
    const char *chosen = plan->image_choice.in_place_of_host;
    return chosen && text_equal(task->image.name, HOST_IMAGE) ? chosen : task->image.name;
}

static struct source_list list_sources(const struct plan *plan, const struct task *task)
{
    struct source_list list = { 0 };
    const char *name = plan_image_name(plan, task);
    if (name != task->image.name && plan_image_is_path(name))
        list.chosen_path = path_absolute(name);
    *ARRAY_PUSH(list.items, list.count) =
        (struct image_source){ .name = name, .path = list.chosen_path ? list.chosen_path : task->image.path };
    for (size_t i = 0; i < task->layer_count; i++)
        *ARRAY_PUSH(list.items, list.count) =
            (struct image_source){ .name = task->layers[i].name, .path = task->layers[i].path };
    return list;
}

static bool is_host(const struct image_source *source)
{
    return text_equal(source->name, HOST_IMAGE);
}

/* Returns false if they cannot be what the task had. An image_hash with no pins is the host's alone. */
static bool pin_as_before(struct source_list *sources, const json_t *pins)
{
    if (!pins)
        return sources->count == 1 && is_host(sources->items);
    if (json_array_size(pins) != sources->count)
        return false;
    for (size_t i = 0; i < sources->count; i++) {
        const char *pin = json_string_value(json_array_get(pins, i));
        if (!pin || text_equal(pin, HOST_IMAGE) != is_host(&sources->items[i]))
            return false;
        sources->items[i].pin = is_host(&sources->items[i]) ? NULL : pin;
    }
    return true;
}

static bool keep_earlier_image(const struct plan *plan, const struct planned_task *planned, struct source_list *sources)
{
    const struct digest earlier = plan_earlier_image(plan, planned, AGENT_HOST);
    return !*earlier.hex || pin_as_before(sources, json_object_get(plan->pins, earlier.hex));
}

bool plan_can_keep_image(const struct plan *plan, const struct planned_task *planned)
{
    scoped(source_list) struct source_list sources = list_sources(plan, planned->task);
    return keep_earlier_image(plan, planned, &sources);
}

static char *name_sources(const struct source_list *sources, const struct task *task, bool is_for_service)
{
    struct buffer name = { 0 };
    buffer_printf(&name, "%d\n%s\n%s\n", is_for_service, task->account ? task->account : "",
                  task->workdir ? task->workdir : "");
    for (const struct image_source *source = sources->items; source < sources->items + sources->count; source++)
        buffer_printf(&name, "%s\n%s\n", source->path ? source->path : source->name, source->pin ? source->pin : "");
    return buffer_release(&name);
}

static void report_failure(struct plan_survey *survey, const struct planned_task *planned, const struct error *failure)
{
    const struct task *task = planned->task;
    scoped(buffer) struct buffer hint = { 0 };
    for (size_t i = 0; i <= task->layer_count && hint.length == 0; i++) {
        const struct named_image *named = i == 0 ? &task->image : &task->layers[i - 1];
        scoped(heap) char *file = must_format("%s/%s", planned->suite->folder, named->name);
        if (!named->path && !text_equal(named->name, HOST_IMAGE) && access(file, F_OK) == 0)
            buffer_printf(&hint, "; for the suite's own '%s', write ./%s", named->name, named->name);
    }
    const char *chosen = plan_image_name(survey->plan, task);
    if (chosen != task->image.name && !plan_image_is_path(chosen) && access(chosen, F_OK) == 0)
        buffer_printf(&hint, "; for the file, write --image ./%s", chosen);
    survey_fault(survey, task->image.place, "task '%s': the image '%s' %scannot be used%s: %s%s", task->label, chosen,
                 task->layer_count > 0 ? "with its layers " : "",
                 *planned->earlier_image.hex ? " as the run had it" : "", failure->text, buffer_text(&hint));
}

/* A tag that stands in several lists of layers means one image in all of them. */
static int resolve(struct plan_survey *survey, struct source_list *sources, int64_t build_timeout_ms, struct image *out,
                   struct error *err)
{
    const struct plan *plan = survey->plan;
    for (struct image_source *source = sources->items; source < sources->items + sources->count; source++)
        if (!source->pin && !source->path)
            source->pin = json_get_string(survey->tags, source->name);
    const struct image_request request = {
        sources->items,   sources->count,         plan->image_choice.grants, plan->image_choice.progress,
        build_timeout_ms, survey->service != NULL
    };
    if (image_resolve(sandbox_host_cache(plan->host), &request, out, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < sources->count; i++)
        if (!sources->items[i].pin && !is_host(&sources->items[i]))
            json_object_set_new(survey->tags, sources->items[i].name, json_string(out->parts[i].hash.hex));
    return 0;
}

/* Fails with -EINVAL only the first time for each list of sources. After that, it leaves `*out` NULL. */
static int find_image(struct plan_survey *survey, const struct planned_task *planned, struct source_list *sources,
                      const struct image **out, struct error *err)
{
    struct plan *plan = survey->plan;
    scoped(heap) char *name = name_sources(sources, planned->task, survey->service != NULL);
    *out = NULL;
    if (!survey->resolved) {
        survey->resolved = must_have(json_object());
        survey->tags = must_have(json_object());
    }
    if (!json_object_get(survey->resolved, name)) {
        scoped(heap) struct image *image = must_calloc(1, sizeof *image);
        int status = resolve(survey, sources, planned->task->build_timeout_ms, image, err);
        if (status == 0 && (status = start_fit_image(planned->task, image, err)) < 0)
            image_drop(image);
        json_object_set_new_nocheck(survey->resolved, name, json_integer(status < 0 ? -1 : (int)plan->image_count));
        if (status < 0)
            return status;
        *ARRAY_PUSH(plan->images, plan->image_count) = MOVE(image);
    }
    long long place = json_get_integer(survey->resolved, name, -1);
    *out = place < 0 ? NULL : plan->images[place];
    return 0;
}

/* Where the agent's shell and tools look for their settings. */
static const char *find_home(const struct image *image)
{
    for (size_t i = 0; i < image->environment_count; i++)
        if (text_starts_with(image->environment[i], "HOME=/") && !text_equal(image->environment[i], "HOME=/root"))
            return image->environment[i] + strlen("HOME=");
    return image->agent.home;
}

/* None of this is in the task's hash, since it is in the image's. */
static void follow_image(struct plan *plan, struct planned_task *planned, const struct image *image)
{
    struct task *task = must_calloc(1, sizeof *task);
    *task = *planned->task;
    task->folder = task->workdir ? task->workdir : image->folder;
    task->policy.workdir = work_second_folder(task);
    if (task->has_images_user)
        task->user = start_identity(USER_OF_IMAGE, image);
    if (!task->states_user && image->runs_as_root)
        task->user = IDENTITY_ROOT;
    task->policy.agent_is_root = task->user == IDENTITY_ROOT;
    const char *home = find_home(image);
    if (home && home[0] == '/' && home[1] && !text_equal(home, AGENT_HOME))
        task->policy.agent_home = home;
    planned->task = *ARRAY_PUSH(plan->fitted_tasks, plan->fitted_task_count) = task;
}

int survey_image(struct plan_survey *survey, struct planned_task *planned, const struct image **out, struct error *err)
{
    const struct task *task = planned->task;
    *out = NULL;
    scoped(source_list) struct source_list sources = list_sources(survey->plan, task);
    if (!keep_earlier_image(survey->plan, planned, &sources)) {
        survey_fault(survey, task->image.place, "task '%s' " IMAGE_HAS_CHANGED, task->label);
        return 0;
    }
    if (sources.count == 1 && is_host(sources.items) && !start_changes_image(task))
        return 1;
    const int status = find_image(survey, planned, &sources, out, err);
    if (status == -EINVAL)
        report_failure(survey, planned, err);
    else if (status < 0)
        return error_wrap(err, "task '%s': the image '%s'", task->label, sources.items[0].name);
    if (*out && start_check_users(task, *out, err) < 0) {
        survey_fault(survey, task->image.place, "task '%s': %s", task->label, err->text);
        return 0;
    }
    if (*out)
        follow_image(survey->plan, planned, *out);
    return *out != NULL;
}

int survey_image_with(struct plan_survey *survey, const struct planned_task *planned, struct image_source layer,
                      const struct image **out, struct error *err)
{
    const struct image *below = planned->sandbox.image;
    scoped(source_list) struct source_list sources = list_sources(survey->plan, planned->task);
    for (size_t i = 0; below && i < sources.count; i++)
        sources.items[i].pin = is_host(&sources.items[i]) ? NULL : below->parts[i].hash.hex;
    *ARRAY_PUSH(sources.items, sources.count) = layer;
    if (find_image(survey, planned, &sources, out, err) < 0)
        return error_status(err);
    return *out ? 0 : error_set(err, EINVAL, "its layer is one that was refused above");
}

void survey_pin(struct plan_survey *survey, const struct planned_task *planned)
{
    const struct image *image = planned->sandbox.image;
    struct plan *plan = survey->plan;
    if (!image)
        return;
    json_t *parts = must_have(json_array());
    for (size_t i = 0; i < image->part_count; i++)
        json_array_append_new(parts,
                              json_string(i == 0 && image->base == BASE_HOST ? HOST_IMAGE : image->parts[i].hash.hex));
    if (!plan->pins)
        plan->pins = must_have(json_object());
    json_object_set_new(plan->pins, planned->sandbox.image_hash.hex, parts);
}
