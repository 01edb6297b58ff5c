/* Usage: serve_mock [--load] [SCRIPT]
 * Serves the mock to programs in Python: prints its URL and key, answers each line of its input with a report, and runs
 * until that ends. SCRIPT is a JSON file: a list of steps, or an object with such a list for each model. Without one,
 * the model's name picks what happens, and any other name has a conversation of four turns. Under --load it keeps
 * only counts of the requests, and takes as many connections as the hard limit on open files allows. */
#include "tests/mock_api/script.h"

#include <stdio.h>
#include <sys/resource.h>

enum { WINDOW_TOKENS = 10000 };

static const struct {
    const char *model;
    struct mock_step step;
} mishaps[] = {
    { "unauthorised", { .fault.status = 401 } },
    { "throttled", { .fault.status = 429 } },
    { "spent", { .fault.status = MOCK_NO_QUOTA } },
    { "overloaded", { .text = "Half of this arrives.", .fault.status = MOCK_STREAM_ERROR } },
    { "dropped", { .text = "Half of this arrives.", .fault.status = MOCK_DROP } },
    { "cut-off", { .text = "First I", .end = MOCK_CUT_OFF } },
    { "refusing", { .text = "No.", .end = MOCK_REFUSAL } },
    { "filtered", { .end = MOCK_FILTERED } },
    { "blocked", { .end = MOCK_BLOCKED } },
};

static void choose(void *context, const struct mock_view *request, struct mock_step *out)
{
    (void)context;
    const struct mock_step turns[] = {
        { .thinking = "Two things to \"check\" → both.",
          .text = "I’ll look.\n",
          .calls = { MOCK_CALL("bash", "command", "ls 'é'"), MOCK_CALL("bash", "command", "echo \"\\\"") } },
        { .thinking = "One more.", .calls = { { .name = "clock" } }, .bytewise = true },
        { .thinking = "That is all.", .text = request->last_result },
        { .text = request->last_user },
    };
    *out = turns[request->turns % COUNT_OF(turns)];
    for (size_t i = 0; i < COUNT_OF(mishaps); i++)
        if (text_equal(request->model, mishaps[i].model))
            *out = mishaps[i].step;
    out->tokens = (struct mock_tokens){ MOCK_INPUT_TOKENS, MOCK_OUTPUT_TOKENS, MOCK_CACHE_READ_TOKENS,
                                        MOCK_CACHE_WRITE_TOKENS, MOCK_REASONING_TOKENS };
}

static void choose_by_model(void *script, const struct mock_view *request, struct mock_step *out)
{
    const json_t *steps = json_object_get(script, request->model);
    size_t count = json_array_size(steps);
    *out = count == 0 ? (struct mock_step){ .fault.status = 404 }
                      : mock_step_from_json(json_array_get(steps, request->turns < count ? request->turns : count - 1));
}

static struct mock *start(json_t *script)
{
    if (json_is_object(script))
        return mock_start_choosing(choose_by_model, script);
    if (!script) {
        struct mock *mock = mock_start_choosing(choose, NULL);
        mock_set_window(mock, WINDOW_TOKENS);
        return mock;
    }
    scoped(heap) struct mock_step *steps = NULL;
    size_t count = 0;
    while (count < json_array_size(script)) {
        const struct mock_step step = mock_step_from_json(json_array_get(script, count));
        *ARRAY_PUSH(steps, count) = step;
    }
    return mock_start(steps, count);
}

static void prepare_for_load(struct mock *mock)
{
    mock_forget_requests(mock);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

int main(int argc, char **argv)
{
    const bool is_load = argc > 1 && text_equal(argv[1], "--load");
    const char *path = argv[1 + is_load];
    json_error_t fault;
    scoped(json) json_t *script = path ? json_load_file(path, 0, &fault) : NULL;
    if (path && json_array_size(script) + json_object_size(script) == 0) {
        fprintf(stderr, "%s: %s\n", path, script ? "there are no steps" : fault.text);
        return 2;
    }
    struct mock *mock = start(script);
    if (is_load)
        prepare_for_load(mock);
    printf("%s\n%s\n", mock_url(mock), MOCK_KEY);
    fflush(stdout);
    for (int byte = 0; (byte = getchar()) != EOF;) {
        if (byte != '\n')
            continue;
        scoped(json) json_t *report = is_load ? mock_report_counts(mock) : mock_report(mock);
        json_dumpf(report, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
    }
    mock_stop(mock);
    return 0;
}
