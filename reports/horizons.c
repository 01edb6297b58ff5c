#include "reports/horizons.h"

#include "reports/phrases.h"
#include "reports/sheet.h"

static void write_record(struct table *table, const struct group *group)
{
    const struct horizon *horizon = &group->horizon;
    group_write_keys(group, table);
    for (size_t i = 0; i < HORIZON_LEVELS; i++) {
        table_real(table, horizon->levels[i].minutes);
        table_real(table, horizon->levels[i].low);
        table_real(table, horizon->levels[i].high);
    }
    table_integer(table, (int64_t)horizon->fitted_tasks);
    table_integer(table, (int64_t)horizon->families);
    table_integer(table, (int64_t)horizon->limited.count);
    table_real(table, rate_value(horizon->limited));
    scoped(heap) char *note = notes_join(&horizon->notes);
    table_text(table, *note ? note : NULL);
    table_integer(table, group->scripted);
}

static int write_records(const struct figures *figures, FILE *out, enum table_format format, struct error *err)
{
    static const char *const columns[] = { GROUP_COLUMNS, "p50",      "p50_low", "p50_high", "p80",
                                           "p80_low",     "p80_high", "tasks",   "families", "trials",
                                           "limit_rate",  "note",     "scripted" };
    struct table *table = table_start(out, format, columns, COUNT_OF(columns));
    for (size_t i = 0; i < figures->count; i++)
        write_record(table, &figures->groups[i]);
    return table_finish(table, err);
}

static void add_row(struct sheet *sheet, const struct group *group)
{
    const struct horizon *horizon = &group->horizon;
    const struct horizon_level *p50 = &horizon->levels[HORIZON_P50], *p80 = &horizon->levels[HORIZON_P80];
    const struct phrase cells[] = { phrase_horizon(horizon, p50), phrase_interval(horizon, p50),
                                    phrase_horizon(horizon, p80), phrase_interval(horizon, p80) };
    scoped(heap) char *tasks = must_format("%zu", horizon->fitted_tasks);
    scoped(heap) char *trials = must_format("%zu", horizon->limited.count);
    sheet_add(sheet, (const char *[]){ group->label, cells[0].text, cells[1].text, cells[2].text, cells[3].text, tasks,
                                       trials });
    scoped(heap) char *title = must_format("%s:", group->label);
    sheet_note(sheet, title, &horizon->notes);
}

static int write_sheet(const struct figures *figures, FILE *out, struct error *err)
{
    static const char *const heading[] = { "model", "p50", "95% interval", "p80", "95% interval", "tasks", "trials" };
    scoped(sheet) struct sheet sheet = { .column_count = COUNT_OF(heading) };
    sheet_add(&sheet, heading);
    bool marked = false;
    for (size_t i = 0; i < figures->count; i++) {
        add_row(&sheet, &figures->groups[i]);
        marked = marked || figures->groups[i].horizon.doubtful;
    }
    sheet_note_legend(&sheet, figures, (const char *[]){ marked ? DOUBTFUL_LEGEND : NULL, NULL });
    return sheet_write(&sheet, out, err);
}

int horizons_write_figures(const struct figures *figures, FILE *out, enum table_format format, struct error *err)
{
    return format == TABLE_TEXT ? write_sheet(figures, out, err) : write_records(figures, out, format, err);
}

int horizons_write(const struct selection *selection, const char *kind, FILE *out, enum table_format format,
                   struct error *err)
{
    scoped(source) struct source source = source_open(selection);
    scoped(figures) struct figures figures = figures_load(&source, kind);
    if (source_check(&source, err) < 0)
        return error_status(err);
    return horizons_write_figures(&figures, out, format, err);
}
