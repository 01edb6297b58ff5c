#include "reports/trends.h"

#include "base/date.h"
#include "base/json.h"
#include "reports/roll.h"
#include "reports/sheet.h"

#include <limits.h>
#include <math.h>

static const char released_sql[] = "SELECT model, min(released) AS first, max(released) AS last FROM models"
                                   " WHERE released IS NOT NULL AND " IN_SELECTED_RUNS " GROUP BY model";

const struct release *releases_find(const struct releases *releases, const char *model)
{
    for (size_t i = 0; i < releases->count; i++)
        if (text_equal(releases->items[i].model, model))
            return &releases->items[i];
    return NULL;
}

void releases_drop(struct releases *releases)
{
    for (size_t i = 0; i < releases->count; i++)
        free(releases->items[i].model);
    free(releases->items);
}

/* The models that a trend can use, and notes on the rest. */
struct field {
    struct trend_model *models;
    struct trend_model *before_review; /* as many; NULL unless a review changed one of them */
    size_t count;
    bool incomplete; /* a model that might lead has no date */
    struct notes notes;
};

static void field_drop(struct field *field)
{
    free(field->models);
    free(field->before_review);
    notes_drop(&field->notes);
}

static struct releases read_stored(struct source *source, const struct releases *given, struct notes *notes)
{
    struct releases stored = { 0 };
    scoped(rows) struct rows row = rows_select(source, released_sql);
    while (rows_next(&row)) {
        const char *model = row_text(&row, "model"), *first = row_text(&row, "first");
        struct error ignored;
        int day = 0;
        if (releases_find(given, model))
            continue;
        if (!row_is(&row, "last", first))
            notes_add(notes, "The runs disagree on the release of %s: %s or %s.", model, first, row_text(&row, "last"));
        else if (date_parse(first, DATE_ORDER_UNKNOWN, &day, &ignored) == 0)
            *ARRAY_PUSH(stored.items, stored.count) = (struct release){ must_strdup(model), day };
    }
    return stored;
}

static bool has_model(const struct figures *figures, const char *model)
{
    for (size_t i = 0; i < figures->count; i++)
        if (text_equal(figures->groups[i].keys[GROUP_MODEL], model))
            return true;
    return false;
}

static void note_unmatched(struct notes *notes, const struct figures *figures, const struct releases *given,
                           const struct roll *undated)
{
    scoped(roll) struct roll unmatched = { 0 };
    for (size_t i = 0; i < given->count; i++)
        if (!has_model(figures, given->items[i].model))
            *ARRAY_PUSH(unmatched.names, unmatched.count) = given->items[i].model;
    note_roll(notes, "Left out, with no date of release", undated, SIZE_MAX);
    for (size_t i = 0; i < undated->count; i++) {
        const char *near = text_suggest(undated->names[i], unmatched.names, unmatched.count);
        if (near)
            notes_add(notes, "Is the date of '%s' meant for '%s'?", near, undated->names[i]);
    }
    if (undated->count > 0)
        notes_add(notes, "Give dates with --dates FILE, or with 'released' in the model file.");
    note_roll(notes, "Dates that match no model of these runs", &unmatched, MOST_NAMED);
}

static struct field gather(struct source *source, const struct figures *figures, const struct trend_request *request)
{
    struct field field = { 0 };
    scoped(releases) struct releases stored = read_stored(source, &request->releases, &field.notes);
    scoped(roll) struct roll undated = { 0 }, outside = { 0 }, scripted = { 0 };
    scoped(heap) struct trend_model *before = must_calloc(figures->count, sizeof *before);
    bool was_reviewed = false;
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        const char *model = group->keys[GROUP_MODEL];
        const struct release *release = releases_find(&request->releases, model);
        release = release ? release : releases_find(&stored, model);
        if (group->human)
            continue;
        if (!release) {
            field.incomplete = field.incomplete || (!group->scripted && group->horizon.fitted_tasks > 0);
            if (text_index(model, undated.names, undated.count) < 0)
                *ARRAY_PUSH(undated.names, undated.count) = model;
        } else if (release->day < request->first_day || release->day > request->last_day)
            *ARRAY_PUSH(outside.names, outside.count) = group->label;
        else {
            /* A trend needs horizons that were estimated together. */
            const struct figures *scored = figures->before_review ? figures->before_review : figures;
            before[field.count] = (struct trend_model){ group->label, release->day,
                                                        .horizon = &scored->groups[group - figures->groups].horizon };
            was_reviewed = was_reviewed || group->before_review;
            *ARRAY_PUSH(field.models, field.count) =
                (struct trend_model){ group->label, release->day, .horizon = &group->horizon };
            if (group->scripted)
                *ARRAY_PUSH(scripted.names, scripted.count) = group->label;
        }
    }
    field.before_review = was_reviewed ? MOVE(before) : NULL;
    note_roll(&field.notes, "Scripted, and so no real model", &scripted, MOST_NAMED);
    note_roll(&field.notes, "Left out, as released outside the window", &outside, MOST_NAMED);
    note_unmatched(&field.notes, figures, &request->releases, &undated);
    return field;
}

static struct trend fit_models(const struct field *field, struct trend_model *models, size_t level)
{
    struct trend trend = trend_fit(models, field->count, level);
    trend.doubtful = trend.doubtful || (field->incomplete && !isnan(trend.days));
    return trend;
}

/* It has no notes. */
static struct trend fit_before_review(const struct field *field, size_t level)
{
    struct trend trend = fit_models(field, field->before_review, level);
    notes_drop(&trend.notes);
    return trend;
}

static struct trend fit(struct field *field, size_t level)
{
    struct trend trend = fit_models(field, field->models, level);
    if (field->before_review) {
        const struct trend before = fit_before_review(field, level);
        notes_add(&trend.notes, "The doubling time before review: %s.", phrase_doubling(&before).text);
    }
    const struct horizon *least_measured = NULL;
    for (const struct trend_model *model = field->models; model < field->models + field->count; model++)
        if (model->standing == STANDING_FRONTIER &&
            (!least_measured || model->horizon->estimates > least_measured->estimates))
            least_measured = model->horizon;
    if (least_measured && !isnan(trend.days))
        horizon_note_estimates(least_measured, &trend.notes);
    for (size_t i = 0; i < field->notes.count; i++)
        notes_add(&trend.notes, "%s", field->notes.items[i]);
    return trend;
}

struct dated_trend dated_trend_find(struct source *source, const struct figures *figures, const struct releases *given)
{
    const struct trend_request request = { .releases = given ? *given : (struct releases){ 0 },
                                           .first_day = INT_MIN,
                                           .last_day = INT_MAX };
    scoped(field) struct field field = gather(source, figures, &request);
    struct trend trend = fit(&field, HORIZON_P50);
    return (struct dated_trend){ trend, MOVE(field.models), field.count };
}

void dated_trend_drop(struct dated_trend *dated)
{
    free(dated->models);
    notes_drop(&dated->trend.notes);
}

static void write_record(struct table *table, struct field *field, size_t level, const char *name)
{
    struct trend trend = fit(field, level);
    scoped(notes) struct notes notes = trend.notes;
    scoped(json) json_t *frontier = json_array();
    for (const struct trend_model *model = field->models; model < field->models + field->count; model++)
        if (model->standing == STANDING_FRONTIER)
            json_array_append_new(frontier, json_pack("{s:o, s:s, s:f}", "model", json_text(span_of(model->name)),
                                                      "released", date_text(model->day).text, "minutes",
                                                      model->horizon->levels[level].minutes));
    table_text(table, name);
    table_real(table, trend.days);
    table_real(table, trend.low);
    table_real(table, trend.high);
    table_counts(table, (size_t[]){ trend.doubtful, field->count, trend.frontier }, 3);
    table_json(table, frontier);
    scoped(heap) char *note = notes_join(&notes);
    table_text(table, *note ? note : NULL);
    const struct trend before = field->before_review ? fit_before_review(field, level) : trend;
    table_real(table, before.days);
    table_real(table, before.low);
    table_real(table, before.high);
}

struct phrase phrase_doubling(const struct trend *trend)
{
    if (isnan(trend->days))
        return phrase_of("none");
    const int decimals = trend->days < 10;
    struct phrase days = phrase_of("%.*f days%s", decimals, trend->days, trend->doubtful ? "?" : "");
    if (!isnan(trend->high))
        return phrase_of("%s (95%% interval %.*f to %.*f)", days.text, decimals, trend->low, decimals, trend->high);
    return isnan(trend->low) ? days : phrase_of("%s (95%% interval %.*f or more)", days.text, decimals, trend->low);
}

static void write_headline(FILE *out, const struct trend *trend, const char *name)
{
    fprintf(out, "Doubling time of %s: %s", name, phrase_doubling(trend).text);
    if (!isnan(trend->days))
        fprintf(out, ", from %zu frontier models", trend->frontier);
    fputs("\n\n", out);
}

static int write_sheet(FILE *out, const struct figures *figures, struct field *field, size_t level, const char *name,
                       struct error *err)
{
    static const char *const standings[] = {
        [STANDING_BEHIND] = "no", [STANDING_FRONTIER] = "yes", [STANDING_UNKNOWN] = "no figure"
    };
    struct trend trend = fit(field, level);
    scoped(notes) struct notes notes = trend.notes;
    const char *const heading[] = { "model", "released", name, "95% interval", "frontier" };
    scoped(sheet) struct sheet sheet = { .column_count = COUNT_OF(heading) };
    sheet_add(&sheet, heading);
    for (const struct trend_model *model = field->models; model < field->models + field->count; model++) {
        const struct horizon_level *found = &model->horizon->levels[level];
        sheet_add(&sheet,
                  (const char *[]){ model->name, date_text(model->day).text, phrase_horizon(model->horizon, found).text,
                                    phrase_interval(model->horizon, found).text, standings[model->standing] });
    }
    sheet_note(&sheet, NULL, &notes);
    sheet_note_legend(&sheet, figures, (const char *[]){ trend.doubtful ? DOUBTFUL_TREND_LEGEND : NULL, NULL });
    fputs(level > 0 ? "\n" : "", out);
    write_headline(out, &trend, name);
    return sheet_write(&sheet, out, err);
}

int trends_write(const struct selection *selection, const struct trend_request *request, FILE *out,
                 enum table_format format, struct error *err)
{
    /* clang-format off */
    static const char *const columns[] = {
        "horizon", "doubling_days", "doubling_days_low", "doubling_days_high", "doubtful", "models", "frontier_models",
        "frontier", "note",
        "doubling_days_before_review", "doubling_days_before_review_low", "doubling_days_before_review_high",
    };
    /* clang-format on */
    struct horizon_options options = request->options;
    options.keep_resamples = true;
    struct horizon_level levels[HORIZON_MOST_LEVELS];
    horizon_levels_start(&options, levels);
    size_t count = options.rate_count > 0 ? options.rate_count : 1;

    scoped(source) struct source source = source_open(selection);
    source.reviewing = request->reviewing;
    scoped(figures) struct figures figures = figures_load_horizons(&source, request->kind, &options);
    scoped(field) struct field field = gather(&source, &figures, request);
    if (source_check(&source, err) < 0)
        return error_status(err);
    struct table *table = format == TABLE_TEXT ? NULL : table_start(out, format, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        if (table)
            write_record(table, &field, i, levels[i].name);
        else if (write_sheet(out, &figures, &field, i, levels[i].name, err) < 0)
            return error_status(err);
    }
    return table ? table_finish(table, err) : 0;
}
