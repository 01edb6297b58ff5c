#include "reports/horizons.h"

#include "reports/phrases.h"
#include "reports/sheet.h"

#include <math.h>

struct names {
    const char **items;
    size_t count;
    struct notes made; /* owns those that are not constants */
};

static void names_drop(struct names *names)
{
    free(names->items);
    notes_drop(&names->made);
}

static void names_add(struct names *names, const char *const *words)
{
    for (; *words; words++)
        *ARRAY_PUSH(names->items, names->count) = *words;
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* For each level, a name in each of the `formats`, which may use the level's own. */
static void names_add_levels(struct names *names, const struct horizon_options *options, const char *const *formats)
{
    struct horizon_level levels[HORIZON_MOST_LEVELS];
    size_t count = horizon_levels_start(options, levels);
    for (size_t i = 0; i < count; i++) {
        for (const char *const *format = formats; *format; format++) {
            notes_add(&names->made, *format, levels[i].name);
            names_add(names, NAMES(names->made.items[names->made.count - 1]));
        }
    }
}

static void write_levels(struct table *table, const struct horizon_level *levels, size_t count)
{
    for (const struct horizon_level *level = levels; level < levels + count; level++) {
        table_real(table, level->minutes);
        table_real(table, level->low);
        table_real(table, level->high);
    }
}

/* A horizon outside the tasks' lengths is a bound. Whoever wants to extrapolate gets the line to do it with. */
static void write_line(struct table *table, const struct horizon *horizon)
{
    const struct curve *curve = &horizon->curve;
    bool falls = curve->shape == CURVE_FALLING;
    for (size_t i = 0; i < horizon->level_count; i++) {
        double minutes = falls ? curve_solve(curve, horizon->levels[i].rate) : NAN;
        table_real(table, minutes > curve->longest ? curve->longest : NAN);
        table_real(table, minutes < curve->shortest ? curve->shortest : NAN);
    }
    table_real(table, falls ? curve->line.intercept : NAN);
    table_real(table, falls ? curve->line.slope : NAN);
}

static void write_record(struct table *table, const struct group *group)
{
    const struct horizon *horizon = &group->horizon;
    group_write_keys(group, table);
    write_levels(table, horizon->levels, horizon->level_count);
    table_counts(table, (size_t[]){ horizon->fitted_tasks, horizon->families, horizon->limited.count }, 3);
    table_real(table, rate_value(horizon->limited));
    scoped(heap) char *note = notes_join(&horizon->notes);
    table_text(table, *note ? note : NULL);
    table_counts(table, (size_t[]){ group->scripted, horizon->doubtful, horizon->estimates, horizon->cheats }, 4);
    write_levels(table, horizon->levels_with_cheats, horizon->level_count);
    write_line(table, horizon);
    const struct horizon *before = &group_as_scored(group)->horizon;
    table_counts(table, (size_t[]){ horizon->voided, before->limited.count }, 2);
    write_levels(table, before->levels, before->level_count);
}

static int write_records(const struct figures *figures, const struct horizon_options *options, FILE *out,
                         enum table_format format, struct error *err)
{
    scoped(names) struct names columns = { 0 };
    names_add(&columns, NAMES(GROUP_COLUMNS));
    names_add_levels(&columns, options, NAMES("%s", "%s_low", "%s_high"));
    names_add(&columns, NAMES("tasks", "families", "trials", "limit_rate", "note", "scripted", "doubtful",
                              "estimated_tasks", "cheating_passes"));
    names_add_levels(&columns, options, NAMES("%s_with_cheats", "%s_with_cheats_low", "%s_with_cheats_high"));
    names_add_levels(&columns, options, NAMES("%s_above", "%s_below"));
    names_add(&columns, NAMES("intercept", "slope", "voided", "trials_before_review"));
    names_add_levels(&columns, options, NAMES("%s_before_review", "%s_before_review_low", "%s_before_review_high"));
    struct table *table = table_start(out, format, columns.items, columns.count);
    for (size_t i = 0; i < figures->count; i++)
        if (!figures->groups[i].human)
            write_record(table, &figures->groups[i]);
    return table_finish(table, err);
}

static void add_row(struct sheet *sheet, const char *label, const struct horizon *horizon)
{
    struct phrase phrases[2 * HORIZON_MOST_LEVELS + 2];
    size_t count = 0;
    for (size_t i = 0; i < horizon->level_count; i++) {
        phrases[count++] = phrase_horizon(horizon, &horizon->levels[i]);
        phrases[count++] = phrase_interval(horizon, &horizon->levels[i]);
    }
    phrases[count++] = phrase_of("%zu", horizon->fitted_tasks);
    phrases[count++] = phrase_of("%zu", horizon->limited.count);
    const char *cells[1 + COUNT_OF(phrases)] = { label };
    for (size_t i = 0; i < count; i++)
        cells[1 + i] = phrases[i].text;
    sheet_add(sheet, cells);
}

static void add_group(struct sheet *sheet, const struct group *group)
{
    add_row(sheet, group->label, &group->horizon);
    if (group->horizon.cheats > 0) {
        struct horizon lenient = group->horizon;
        lenient.curve = lenient.curve_with_cheats;
        for (size_t i = 0; i < lenient.level_count; i++)
            lenient.levels[i] = lenient.levels_with_cheats[i];
        add_row(sheet, "... with cheats", &lenient);
    }
    scoped(heap) char *title = must_format("%s:", group->label);
    sheet_note(sheet, title, &group->horizon.notes);
}

static int write_sheet(const struct figures *figures, const struct horizon_options *options, FILE *out,
                       struct error *err)
{
    scoped(names) struct names heading = { 0 }, legends = { 0 };
    names_add(&heading, NAMES("model"));
    names_add_levels(&heading, options, NAMES("%s", "95%% interval"));
    names_add(&heading, NAMES("tasks", "trials"));
    scoped(sheet) struct sheet sheet = { .column_count = heading.count };
    sheet_add(&sheet, heading.items);
    bool marked = false, people = false;
    size_t tasks = 0, estimates = 0;
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        if (!group->human)
            add_group(&sheet, group);
        people = people || group->human;
        marked = marked || group->horizon.doubtful;
        tasks += group->horizon.fitted_tasks;
        estimates += group->horizon.estimates;
    }
    names_add(&legends, NAMES(marked ? DOUBTFUL_LEGEND : NULL));
    names_add(&legends, NAMES(tasks > 0 && estimates == 0 ? "Task lengths that are estimates: none." : NULL));
    names_add(&legends, NAMES(people ? HUMAN_LEGEND : NULL));
    *ARRAY_PUSH(legends.items, legends.count) = NULL;
    sheet_note_legend(&sheet, figures, legends.items);
    return sheet_write(&sheet, out, err);
}

int horizons_write_figures(const struct figures *figures, const struct horizon_options *options, FILE *out,
                           enum table_format format, struct error *err)
{
    return format == TABLE_TEXT ? write_sheet(figures, options, out, err)
                                : write_records(figures, options, out, format, err);
}

int horizons_write(const struct selection *selection, enum reviewing reviewing, const char *kind,
                   const struct horizon_options *options, FILE *out, enum table_format format, struct error *err)
{
    scoped(source) struct source source = source_open(selection);
    source.reviewing = reviewing;
    scoped(figures) struct figures figures = figures_load_horizons(&source, kind, options);
    if (source_check(&source, err) < 0)
        return error_status(err);
    return horizons_write_figures(&figures, options, out, format, err);
}
