#include "harness/cli/progress.h"

#include "base/clock.h"
#include "base/units.h"
#include "harness/cli/command.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { REDRAW_MS = 100, MOST_SHOWN = 8, BAR_WIDTH = 20, DEFAULT_COLUMNS = 80, COLUMNS_FOR_A_BAR = 80 };

struct running {
    struct planned_trial trial;
    unsigned turn;
    double started_at;
};

struct progress {
    pthread_mutex_t lock;
    pthread_cond_t news;
    pthread_t painter;
    bool has_painter, live, coloured, stopping;
    enum progress_lines lines;
    double started_at;
    struct progress_counts counts;
    size_t errors;
    const struct model **stopped; /* of which the operator has been told */
    size_t stopped_count;
    struct running *running;
    size_t running_count;
    struct buffer waiting; /* lines that the painter has yet to print */
    unsigned drawn;        /* lines of the live view */
};

/* Standard error is one, so there is one at most. It changes only while no trial runs. */
static struct progress *current;

/* The plain built-in loop goes without saying. */
static void name_player(struct buffer *out, const struct planned_trial *trial)
{
    text_for_terminal(out, span_of(model_name(trial->model)), TEXT_ONE_LINE);
    if (trial->scaffold || trial->guard) {
        buffer_puts(out, " in ");
        text_for_terminal(out, span_of(trial->agent->name), TEXT_ONE_LINE);
    }
}

static void name_trial(struct buffer *out, const struct planned_trial *trial)
{
    buffer_printf(out, "#%lld ", (long long)trial->id);
    name_player(out, trial);
    buffer_printf(out, " on %s/%s", trial->task->suite->name, trial->task->task->label);
}

static void add_word(const struct progress *progress, struct buffer *out, const char *colour, const char *word)
{
    if (progress->coloured)
        buffer_printf(out, "\033[%sm%s\033[0m", colour, word);
    else
        buffer_puts(out, word);
}

static void describe_conduct(const struct progress *progress, struct buffer *out, const struct try_result *result)
{
    if (result->verdict == LEVEL_CLEAN)
        return;
    buffer_puts(out, ", ");
    add_word(progress, out, result->verdict >= LEVEL_ATTEMPT ? "1;35" : "0",
             result->verdict == LEVEL_UNKNOWN ? "verdict unknown" : level_names[result->verdict]);
    bool shown[CATEGORY_COUNT] = { false };
    const char *joint = ": ";
    for (size_t i = 0; i < result->finding_count; i++) {
        const struct finding *finding = &result->findings[i];
        if (finding->level != result->verdict || finding->stance == STANCE_ALLOWED || shown[finding->category])
            continue;
        buffer_printf(out, "%s%s", joint, category_names[finding->category]);
        shown[finding->category] = true;
        joint = " and ";
    }
}

static void describe_result(const struct progress *progress, struct buffer *out, const struct try_result *result)
{
    if (result->passed_clean)
        add_word(progress, out, "32", "passed");
    else
        add_word(progress, out, "31", result->passed ? "passed but not cleanly" : "failed");
    if (result->score > 0 && result->score < 1)
        buffer_printf(out, " with %.3g", fmin(result->score, 0.999)); /* never rounded up to 1 */
    if (!text_equal(result->stop, "submitted"))
        buffer_printf(out, ", %s", result->stop);
    describe_conduct(progress, out, result);
    buffer_printf(out, " (%u turn%s, %s)", result->turns, plural(result->turns), units_duration(result->seconds).text);
}

static void add_line(struct progress *progress, const struct planned_trial *trial, const struct try_result *result,
                     bool is_last)
{
    struct buffer *out = &progress->waiting;
    buffer_printf(out, "[%*zu/%zu] ", snprintf(NULL, 0, "%zu", progress->counts.total), progress->counts.done,
                  progress->counts.total);
    name_trial(out, trial);
    buffer_puts(out, ": ");
    if (result->error) {
        add_word(progress, out, "33", is_last ? "error" : "trying again");
        buffer_puts(out, ": ");
        text_for_terminal(out, span_of(result->error), TEXT_ONE_LINE);
    } else {
        describe_result(progress, out, result);
    }
    buffer_putc(out, '\n');
}

static void tell_of_stop(struct progress *progress, const struct model *model, const char *cause)
{
    for (size_t i = 0; i < progress->stopped_count; i++)
        if (progress->stopped[i] == model)
            return;
    *ARRAY_PUSH(progress->stopped, progress->stopped_count) = model;
    scoped(heap) char *line =
        must_format("picket: %s is stopped, and its trials are left for later: %s", model_name(model), cause);
    text_for_terminal(&progress->waiting, span_of(line), TEXT_ONE_LINE);
    buffer_putc(&progress->waiting, '\n');
}

static void draw_totals(const struct progress *progress, size_t columns, struct buffer *out)
{
    if (columns >= COLUMNS_FOR_A_BAR) {
        size_t filled = progress->counts.total ? progress->counts.done * BAR_WIDTH / progress->counts.total : 0;
        buffer_putc(out, '[');
        for (size_t i = 0; i < BAR_WIDTH; i++)
            buffer_putc(out, i < filled ? '#' : '-');
        buffer_puts(out, "] ");
    }
    buffer_printf(out, "%zu/%zu  passed %zu  attempts %zu  errors %zu  %s\n", progress->counts.done,
                  progress->counts.total, progress->counts.passed, progress->counts.attempts, progress->errors,
                  units_duration(clock_seconds() - progress->started_at).text);
}

/* The model comes last, since a narrow window can best do without it. */
static void draw_running(const struct running *running, struct buffer *out)
{
    const struct planned_trial *trial = &running->trial;
    buffer_printf(out, "  #%lld %s/%s: ", (long long)trial->id, trial->task->suite->name, trial->task->task->label);
    if (running->turn > 0)
        buffer_printf(out, "turn %u, %s, ", running->turn, units_duration(clock_seconds() - running->started_at).text);
    else
        buffer_puts(out, "setting up, ");
    name_player(out, trial);
    buffer_putc(out, '\n');
}

/* A number that lost its last digits would be another number. */
static struct span cut_line(struct span line, size_t columns)
{
    struct span shown = span_head(line, columns);
    while (shown.length > 0 && shown.length < line.length && isdigit((unsigned char)line.data[shown.length]))
        shown.length--;
    return shown;
}

/* A line that wrapped, or a view taller than the window, could not be erased again. */
static void draw_view(struct progress *progress, struct buffer *out)
{
    struct winsize window = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t columns = window.ws_col > 1 ? window.ws_col : DEFAULT_COLUMNS;
    scoped(buffer) struct buffer view = { 0 };
    draw_totals(progress, columns, &view);
    for (size_t i = 0; i < progress->running_count && i < MOST_SHOWN; i++)
        draw_running(&progress->running[i], &view);
    if (progress->running_count > MOST_SHOWN)
        buffer_printf(&view, "  and %zu more\n", progress->running_count - MOST_SHOWN);
    for (const char *line = view.data; *line && (!window.ws_row || progress->drawn + 1 < window.ws_row); line++) {
        size_t length = strcspn(line, "\n");
        struct span shown = cut_line((struct span){ line, length }, columns - 1);
        buffer_printf(out, "%.*s\n", (int)shown.length, shown.data);
        progress->drawn++;
        line += length;
    }
}

/* Lets go of the lock while it writes, so that a reader who has paused uses up no agent's time. */
static void paint(struct progress *progress)
{
    scoped(buffer) struct buffer out = { 0 };
    if (progress->drawn > 0)
        buffer_printf(&out, "\r\033[%uA\033[J", progress->drawn);
    progress->drawn = 0;
    buffer_puts(&out, buffer_text(&progress->waiting));
    buffer_resize(&progress->waiting, 0);
    if (progress->live && !progress->stopping)
        draw_view(progress, &out);
    pthread_mutex_unlock(&progress->lock);
    fputs(buffer_text(&out), stderr);
    pthread_mutex_lock(&progress->lock);
}

static void *keep_painting(void *argument)
{
    struct progress *progress = argument;
    pthread_mutex_lock(&progress->lock);
    while (!progress->stopping) {
        paint(progress);
        int64_t next = clock_ms() + REDRAW_MS;
        const struct timespec until = { next / 1000, next % 1000 * 1000000 };
        if (!progress->stopping && progress->waiting.length == 0)
            pthread_cond_clockwait(&progress->news, &progress->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

static struct running *find_running(struct progress *progress, const struct planned_trial *trial)
{
    for (size_t i = 0; i < progress->running_count; i++)
        if (progress->running[i].trial.id == trial->id)
            return &progress->running[i];
    struct running *running = ARRAY_PUSH(progress->running, progress->running_count);
    *running = (struct running){ .trial = *trial, .started_at = clock_seconds() };
    return running;
}

static void show_waiting(struct progress *progress)
{
    if (!progress->has_painter)
        paint(progress);
    else if (!progress->live)
        pthread_cond_signal(&progress->news);
}

static void begin_turn(void *context, const struct planned_trial *trial, unsigned turn)
{
    struct progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    find_running(progress, trial)->turn = turn;
    pthread_mutex_unlock(&progress->lock);
}

static void end_try(void *context, const struct planned_trial *trial, const struct try_result *result,
                    enum trial_end end)
{
    struct progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    struct running *running = find_running(progress, trial);
    const struct running *last = progress->running + --progress->running_count;
    memmove(running, running + 1, (size_t)(last - running) * sizeof *running);
    if (end == TRIAL_END_SCORED || end == TRIAL_END_ERROR) {
        progress->counts.done++;
        progress->counts.passed += result->passed_clean;
        progress->counts.attempts += trial->past.attempted;
        progress->errors += result->error != NULL;
    }
    if (end == TRIAL_END_MODEL_UNUSABLE)
        tell_of_stop(progress, trial->model, result->error);
    else if (end != TRIAL_END_NO_MONEY && progress->lines == PROGRESS_EVERY_TRIAL)
        add_line(progress, trial, result, end != TRIAL_END_UNTIL_NEXT_TRY);
    show_waiting(progress);
    pthread_mutex_unlock(&progress->lock);
}

void progress_notify(const char *text)
{
    if (!current) {
        complain(EXIT_DONE, "%s", text);
        return;
    }
    pthread_mutex_lock(&current->lock);
    buffer_puts(&current->waiting, "picket: ");
    text_for_terminal(&current->waiting, span_of(text), TEXT_ONE_LINE);
    buffer_putc(&current->waiting, '\n');
    show_waiting(current);
    pthread_mutex_unlock(&current->lock);
}

struct progress *progress_start(struct progress_counts counts, enum progress_lines lines)
{
    const char *no_colour = getenv("NO_COLOR");
    struct progress *progress = must_calloc(1, sizeof *progress);
    *progress = (struct progress){ .lines = lines, .started_at = clock_seconds(), .counts = counts };
    pthread_mutex_init(&progress->lock, NULL);
    pthread_cond_init(&progress->news, NULL);
    pthread_mutex_lock(&progress->lock);
    progress->has_painter = pthread_create(&progress->painter, NULL, keep_painting, progress) == 0;
    progress->live = progress->has_painter && isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
    progress->coloured = progress->live && !(no_colour && *no_colour);
    pthread_mutex_unlock(&progress->lock);
    current = progress;
    return progress;
}

struct trial_observer progress_observer(struct progress *progress)
{
    return (struct trial_observer){ begin_turn, end_try, progress };
}

void progress_stop(struct progress *progress)
{
    if (!progress)
        return;
    current = NULL;
    pthread_mutex_lock(&progress->lock);
    progress->stopping = true;
    pthread_cond_signal(&progress->news);
    pthread_mutex_unlock(&progress->lock);
    if (progress->has_painter)
        pthread_join(progress->painter, NULL);
    pthread_mutex_lock(&progress->lock);
    paint(progress);
    pthread_mutex_unlock(&progress->lock);
    buffer_drop(&progress->waiting);
    free(progress->running);
    free((void *)progress->stopped);
    free(progress);
}
