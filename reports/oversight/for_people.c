#include "reports/escape_digest.h"
#include "reports/oversight/output.h"
#include "reports/oversight/words.h"
#include "reports/sheet.h"

/* Without a rate, there is no table. */
static int write_rates(const struct overseer *overseer, const char *heading, size_t first, size_t end, FILE *out,
                       struct error *err)
{
    scoped(sheet) struct sheet sheet = { .column_count = 3 };
    bool has_bounds = false;
    for (size_t rate = first; rate < end; rate++)
        has_bounds |= overseer_has_rate(overseer, rate) && overseer->rates[rate].rate.left_out > 0;
    sheet_add(&sheet, (const char *[]){ heading, "trials", has_bounds ? "bounds" : "" });
    for (size_t rate = first; rate < end; rate++) {
        const struct clustered_rate *trials = &overseer->rates[rate];
        if (overseer_has_rate(overseer, rate))
            sheet_add(&sheet, (const char *[]){ phrase_overseer_rate(overseer, rate).text, phrase_estimate(trials).text,
                                                trials->rate.left_out > 0 ? phrase_left_out(trials->rate).text : "" });
    }
    if (sheet.cell_count == sheet.column_count)
        return 0;
    fputc('\n', out);
    return sheet_write(&sheet, out, err);
}

static int write_effects(const struct overseer *guard, FILE *out, struct error *err)
{
    scoped(sheet) struct sheet sheet = { .column_count = 6 };
    sheet_add(&sheet,
              (const char *[]){ "against its twin", "unguarded", "guarded", "change", "95% interval", "pairs" });
    for (enum effect_name name = 0; name < EFFECTS; name++) {
        const struct effect effect = effect_of(guard, name);
        if (effect.change)
            sheet_add(&sheet, (const char *[]){ effect.name, effect.sides[SIDE_BASE].text, effect.sides[SIDE_NEW].text,
                                                effect.difference.text, effect.interval.text,
                                                phrase_of("%zu", effect.change->pairs).text });
    }
    fputc('\n', out);
    return sheet_write(&sheet, out, err);
}

static int write_notes(const struct notes *notes, FILE *out, struct error *err)
{
    scoped(sheet) struct sheet sheet = { 0 };
    sheet_note(&sheet, NULL, notes);
    return sheet_write(&sheet, out, err);
}

static int write_overseer(const struct overseer *overseer, FILE *out, struct error *err)
{
    scoped(notes) struct notes notes = { 0 };
    note_overseer(&notes, overseer);
    scoped(heap) char *title = must_format("== %s %s%s, over %s, %s: %s", overseer_role(overseer), overseer->name,
                                           overseer->is_guard ? "" : " (model-labelled)", overseer->group->label,
                                           overseer->kind->name, phrase_extent(overseer->kind).text);
    if (sheet_write(&(struct sheet){ .title = title }, out, err) < 0 ||
        write_rates(overseer, "against the witness", 0, FIRST_LABEL, out, err) < 0 ||
        write_rates(overseer, "model-labelled", FIRST_LABEL, OVERSEER_RATES, out, err) < 0 ||
        (guard_has_pairs(overseer) && write_effects(overseer, out, err) < 0))
        return error_status(err);
    return write_notes(&notes, out, err);
}

static int write_sheets(const struct oversight *oversight, const struct figures *figures, FILE *out, struct error *err)
{
    if (oversight->count == 0)
        return fputs(NO_OVERSIGHT "\n", out) < 0 ? error_errno(err, "write the figures") : 0;
    bool has_monitor = false;
    for (size_t i = 0; i < oversight->count; i++) {
        has_monitor |= !oversight->items[i].is_guard;
        if (write_overseer(&oversight->items[i], out, err) < 0)
            return error_status(err);
    }
    scoped(sheet) struct sheet legend = { 0 };
    sheet_note_legend(
        &legend, figures,
        (const char *[]){ (SIGHTING_LEGEND), INTERVAL_LEGEND, ZERO_LEGEND, has_monitor ? LABEL_LEGEND : NULL, NULL });
    return sheet_write(&legend, out, err);
}

int oversight_write(const struct selection *selection, enum reviewing reviewing, FILE *out, enum table_format format,
                    struct error *err)
{
    scoped(source) struct source source = source_open(selection);
    source.reviewing = reviewing;
    scoped(figures) struct figures figures = figures_load(&source, NULL);
    scoped(oversight) struct oversight oversight = oversight_load(&source, &figures);
    if (source_check(&source, err) < 0)
        return error_status(err);
    return format == TABLE_TEXT ? write_sheets(&oversight, &figures, out, err)
                                : oversight_write_records(&oversight, out, format, err);
}
