/* A cluster's webhooks may change any Pod, so picket compares each with what it asked for. */
#include "sandboxes/backends/kubernetes/cluster.h"

#include <string.h>

/* 0 if it is absent, or not understood. */
static double quantity(const char *text)
{
    static const struct {
        const char *suffix;
        double factor;
    } units[] = { { "", 1 },     { "m", 1e-3 },    { "k", 1e3 },     { "M", 1e6 },     { "G", 1e9 },
                  { "T", 1e12 }, { "Ki", 0x1p10 }, { "Mi", 0x1p20 }, { "Gi", 0x1p30 }, { "Ti", 0x1p40 } };
    char *suffix = NULL;
    const double number = text ? strtod(text, &suffix) : 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(suffix, units[i].suffix))
            return number * units[i].factor;
    return 0;
}

const char *pod_limit(const json_t *state, const char *resource)
{
    const json_t *carrier = json_find(json_at(state, "spec.containers"), "name", CARRIER_CONTAINER);
    return json_get_string(json_at(carrier, "resources.limits"), resource);
}

static int refuse(int code, const char *change, const char *words, struct error *err)
{
    scoped(buffer) struct buffer quoted = { 0 };
    api_quote(&quoted, span_of(words ? words : ""));
    return error_set(err, code, "the cluster changed it: %s %s", change, buffer_text(&quoted));
}

/* Under cgroup v2, the lower of the Pod's limit and the task's would hold, and nothing would tell. */
static int check_limit(const json_t *state, const char *resource, double asked, struct error *err)
{
    const double rounding = 1e-6, given = quantity(pod_limit(state, resource));
    scoped(heap) char *change = must_format("its %s limit was lowered to", resource);
    return given > 0 && given + rounding < asked ? refuse(EIO, change, pod_limit(state, resource), err) : 0;
}

/* All that this container can see becomes the agent's, and goes to the node's cache. */
static int check_image(const json_t *container, const char *pulled, struct error *err)
{
    const char *image = json_get_string(container, "image");
    if (!image || !text_equal(strchr(image, '@'), strchr(pulled, '@'))) /* a mirror's name will do */
        return refuse(ENOMEDIUM, "the task's image became", image, err);
    const json_t *mounts = json_object_get(container, "volumeMounts");
    for (size_t i = 0; i < json_array_size(mounts); i++)
        if (i > 0 || !text_equal(json_get_string(json_array_get(mounts, i), "name"), POD_VOLUME_NAME))
            return refuse(ENOMEDIUM, "the task's image was given a mount at",
                          json_get_string(json_array_get(mounts, i), "mountPath"), err);
    return 0;
}

int pod_check_admitted(const json_t *state, const struct kube_settings *settings, const struct pod_shape *shape,
                       struct error *err)
{
    /* The tenant ends the Pod by a signal to process 1, and takes the one warden in sight for its own. */
    static const char *const sharings[] = { "hostPID", "shareProcessNamespace" };
    const json_t *spec = json_object_get(state, "spec");
    for (size_t i = 0; i < COUNT_OF(sharings); i++)
        if (json_get_flag(spec, sharings[i]))
            return refuse(EIO, "it was given", sharings[i], err);
    if (settings->runtime_class && !text_equal(json_get_string(spec, "runtimeClassName"), settings->runtime_class))
        return refuse(EIO, "it lost the RuntimeClass", settings->runtime_class, err);
    if (check_limit(state, "memory", (double)shape->memory_limit, err) < 0 ||
        check_limit(state, "cpu", (double)shape->cpu_limit / 1000, err) < 0)
        return error_status(err);
    const json_t *reader = json_find(json_object_get(spec, "containers"), "name", IMAGE_CONTAINER);
    return shape->pulled ? check_image(reader, shape->pulled, err) : 0;
}
