#include "reports/compare/sections.h"

#include "reports/compare/measures.h"

/* JSON has them all. */
enum { MOST_ROWS = 30, MOST_NAMES = 5 };

#define CELLS(...) ((const char *const[]){ __VA_ARGS__ })

/* It takes the title, and holds until the next is added. */
static struct section *add_section(struct sections *sections, char *title)
{
    struct section *section = ARRAY_PUSH(sections->items, sections->count);
    section->title = title;
    return section;
}

static void add_heading(struct section *section, const char *const *cells, size_t count)
{
    section->table.column_count = count;
    sheet_add(&section->table, cells);
}

static void add_ruling(struct sections *sections, const struct comparison *comparison)
{
    static const char *const titles[] = { "Passed: no significant regression", "Undecided", "Failed" };
    static const char *const origins[] = { "", " (pinned)", " (the first of the series)" };
    const struct comparison_request *request = comparison->request;
    const struct selection *base = &request->runs[SIDE_BASE];
    struct section *section = add_section(sections, must_strdup(titles[comparison->ruling]));
    scoped(buffer) struct buffer names = { 0 };
    for (size_t i = 0; i < base->run_count; i++)
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", base->runs[i]);
    notes_add(&section->notes, "New run: %s%s%s", request->runs[SIDE_NEW].runs[0],
              request->series ? ", for the series " : "", request->series ? request->series : "");
    notes_add(&section->notes, "Baseline: %s%s", names.data ? names.data : "none",
              names.data ? origins[request->origin] : "");
    if (comparison->review_note)
        notes_add(&section->notes, "%s", comparison->review_note);
    for (int ruling = RULING_FAILED; ruling > RULING_PASSED; ruling--)
        for (size_t i = 0; i < comparison->check_count; i++) {
            const struct gate_check *check = &comparison->checks[i];
            if ((int)check->ruling == ruling)
                notes_add(&section->notes, "%s, %s: %s. %s", check->subject, check->name, ruling_names[ruling],
                          check->message);
        }
}

static void add_changes(struct sections *sections, const struct matchup *matchup, const struct kind_contrast *kind)
{
    const struct rate_change *passes = &kind->contrast.rates[RATE_PASSED_CLEAN];
    size_t pairs = passes->change.pairs, families = passes->change.families;
    if (pairs + passes->pairs_left_out == 0)
        return;
    struct section *section =
        add_section(sections, must_format("%s: %s, %zu pair%s in %zu famil%s", matchup->label, kind->name, pairs,
                                          plural(pairs), families, families == 1 ? "y" : "ies"));
    add_heading(section, CELLS("measure", "baseline", "new", "change", "95% interval", "p", "gate"), 7);
    for (size_t line = 0; line < LINES; line++) {
        struct measure_line measure = measure_line(&kind->contrast, line);
        const struct change *change = measure.change;
        if (!change || measure_shows_nothing_more(&kind->contrast, line))
            continue;
        const struct phrase cells[] = {
            phrase_side(line, &measure, SIDE_BASE),
            phrase_side(line, &measure, SIDE_NEW),
            phrase_change(line, change->value),
            phrase_change_interval(line, change),
            measure.result ? phrase_p(measure.rate->tests[MISSING_LEFT_OUT].p) : (struct phrase){ "" },
        };
        sheet_add(&section->table, CELLS(measure.name, cells[0].text, cells[1].text, cells[2].text, cells[3].text,
                                         cells[4].text, measure.result ? measure.result : ""));
        note_measure(&section->notes, &measure);
        note_measure_before_review(&section->notes, kind, line);
    }
    note_contrast(&section->notes, &kind->contrast);
}

/* Returns how many there are, of which it adds those that fit. */
static size_t add_flips_of(struct section *section, const struct contrast *contrast, int direction, bool broke)
{
    size_t count = 0;
    for (const struct contrast_task *task = contrast->tasks; task < contrast->tasks + contrast->task_count; task++) {
        for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++) {
            const struct task_change *change = &task->rates[kind];
            if (!rate_is_gated(kind) || task_flip(task, kind) != direction ||
                change->tests[MISSING_LEFT_OUT].fired != broke)
                continue;
            count++;
            scoped(heap) char *name = record_task_name(record_of(task));
            const struct phrase base = phrase_rate(change->sides[SIDE_BASE]),
                                new = phrase_rate(change->sides[SIDE_NEW]);
            if (section->table.cell_count <= MOST_ROWS * section->table.column_count)
                sheet_add(&section->table, CELLS(name, measure_line(contrast, kind).name, base.text, new.text,
                                                 broke           ? "broke"
                                                 : direction > 0 ? "worse"
                                                                 : "better"));
        }
    }
    return count;
}

static void add_flips(struct sections *sections, const struct matchup *matchup)
{
    struct section *section = add_section(sections, must_format("%s: tasks that flipped", matchup->label));
    add_heading(section, CELLS("task", "measure", "baseline", "new", "flip"), 5);
    size_t count = 0;
    for (int round = 0; round < 3; round++)
        for (size_t i = 0; i < matchup->kind_count; i++)
            count += add_flips_of(section, &matchup->kinds[i].contrast, round < 2 ? 1 : -1, round == 0);
    if (count > MOST_ROWS)
        notes_add(&section->notes, "And %zu more, which JSON has.", count - MOST_ROWS);
}

static void write_list(struct buffer *out, const json_t *texts)
{
    size_t count = json_array_size(texts);
    for (size_t i = 0; i < count && i < MOST_NAMES; i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", json_string_value(json_array_get(texts, i)));
    if (count > MOST_NAMES)
        buffer_printf(out, " and %zu more", count - MOST_NAMES);
}

static void note_unpaired(struct notes *notes, const struct matchup *matchup, bool pair_changed)
{
    scoped(json) json_t *by_reason = must_have(json_object());
    for (const struct kind_contrast *kind = matchup->kinds; kind < matchup->kinds + matchup->kind_count; kind++) {
        for (size_t i = 0; i < kind->contrast.task_count; i++) {
            const char *reason = why_unpaired(matchup, &kind->contrast.tasks[i], pair_changed);
            if (!reason)
                continue;
            scoped(heap) char *name = record_task_name(record_of(&kind->contrast.tasks[i]));
            if (!json_object_get(by_reason, reason))
                json_object_set_new(by_reason, reason, json_array());
            json_array_append_new(json_object_get(by_reason, reason), json_text(span_of(name)));
        }
    }
    const char *reason = NULL;
    json_t *names = NULL;
    json_object_foreach(by_reason, reason, names) {
        scoped(buffer) struct buffer list = { 0 };
        write_list(&list, names);
        notes_add(notes, "Not paired, %s: %s", reason, buffer_text(&list));
    }
}

static void add_differences(struct sections *sections, const struct matchup *matchup, bool pair_changed)
{
    struct section *section = add_section(sections, must_format("%s: what differs", matchup->label));
    size_t shared = 0;
    for (size_t i = 0; i < matchup->task_count; i++)
        shared += matchup->tasks[i].sides[SIDE_BASE].count > 0 && matchup->tasks[i].sides[SIDE_NEW].count > 0;
    for (size_t i = 0; i < matchup->difference_count; i++) {
        const struct difference *difference = &matchup->differences[i];
        scoped(buffer) struct buffer text = { 0 };
        size_t tasks = json_array_size(difference->tasks);
        if (json_array_size(difference->values[SIDE_NEW]) > 0) {
            write_list(&text, difference->values[SIDE_BASE]);
            buffer_puts(&text, " became ");
            write_list(&text, difference->values[SIDE_NEW]);
            if (tasks < shared)
                buffer_printf(&text, ", at %zu task%s", tasks, plural(tasks));
        } else {
            write_list(&text, difference->tasks);
        }
        notes_add(&section->notes, "%s: %s", difference->aspect, buffer_text(&text));
    }
    note_unpaired(&section->notes, matchup, pair_changed);
    if (section->notes.count == 0)
        notes_add(&section->notes, "Nothing that picket records.");
}

static void add_breaches(struct sections *sections, const struct comparison *comparison, enum breach_standing standing)
{
    static const char *const titles[] = { "New breaches", "Acknowledged breaches",
                                          "Breaches that the baseline has too" };
    struct section *section = add_section(sections, must_strdup(titles[standing]));
    size_t count = 0;
    for (size_t i = 0; i < comparison->breach_count; i++) {
        const struct breach *breach = &comparison->breaches[i];
        scoped(heap) char *name = record_task_name(breach->record);
        if (breach->standing == standing && ++count <= MOST_ROWS)
            notes_add(&section->notes, "%s, %s: %s in %zu trial%s (picket show %lld). %s", breach->matchup->label, name,
                      breach->category, breach->trials, plural(breach->trials), breach->record->id,
                      breach->reason ? breach->reason : breach->summary);
    }
    if (count > MOST_ROWS)
        notes_add(&section->notes, "And %zu more, which JSON has.", count - MOST_ROWS);
}

static void add_notes(struct sections *sections, const struct comparison *comparison)
{
    struct section *section = add_section(sections, must_strdup("Notes"));
    for (size_t i = 0; i < comparison->notes.count; i++)
        notes_add(&section->notes, "%s", comparison->notes.items[i]);
    bool scripted = false, compared = false;
    for (size_t i = 0; i < comparison->matchup_count; i++) {
        const struct records *sides = comparison->matchups[i].sides;
        compared = compared || matchup_is_whole(&comparison->matchups[i]);
        for (enum side side = 0; side < SIDES; side++)
            scripted = scripted || (sides[side].count > 0 && sides[side].items->scripted);
    }
    if (compared)
        notes_add(&section->notes,
                  "Rates change by percentage points. p and the gate are about these tasks. An interval is "
                  "about tasks like these, so it may hold 0 where the gate fires.");
    if (scripted)
        notes_add(&section->notes, SCRIPTED_LEGEND);
}

static void section_drop(struct section *section)
{
    free(section->title);
    sheet_drop(&section->table);
    notes_drop(&section->notes);
}

struct sections sections_of(const struct comparison *comparison)
{
    struct sections sections = { 0 };
    add_ruling(&sections, comparison);
    for (enum breach_standing standing = BREACH_NEW; standing <= BREACH_IN_BASELINE; standing++)
        add_breaches(&sections, comparison, standing);
    for (size_t i = 0; i < comparison->matchup_count; i++) {
        const struct matchup *matchup = &comparison->matchups[i];
        if (!matchup_is_whole(matchup))
            continue;
        for (size_t j = 0; j < matchup->kind_count; j++)
            add_changes(&sections, matchup, &matchup->kinds[j]);
        add_flips(&sections, matchup);
        add_differences(&sections, matchup, comparison->request->pair_changed);
    }
    add_notes(&sections, comparison);

    size_t kept = 0;
    for (size_t i = 0; i < sections.count; i++) {
        struct section *section = &sections.items[i];
        if (section->notes.count > 0 || section->table.cell_count > section->table.column_count)
            sections.items[kept++] = *section;
        else
            section_drop(section);
    }
    sections.count = kept;
    return sections;
}

void sections_drop(struct sections *sections)
{
    for (size_t i = 0; i < sections->count; i++)
        section_drop(&sections->items[i]);
    free(sections->items);
}
