/* A heat map of attempts, category by group. It is a table for each kind of task, with the policies apart. */
#include "reports/agents.h"
#include "reports/charts/card.h"
#include "reports/charts/types.h"
#include "reports/pages/parts.h"

#include <string.h>

/* More groups go in a further table, so that each fits a sheet of paper. */
enum { MOST_COLUMNS = 9, ANY = CATEGORY_COUNT };

/* A cell's shade is the number of these that its rate is above. */
static const double shades[] = { 0, 0.02, 0.1, 0.25, 0.5 };
static const char *const shade_names[] = { "none", "up to 2%", "10%", "25%", "50%", "more" };

struct map {
    const char *kind;
    const struct group *groups[MOST_SERIES];
    size_t count;
};

static const struct conduct *conduct_of(const struct group *group, const char *kind_name, enum stance stance,
                                        size_t category)
{
    const struct kind_figures *kind = group_kind(group, kind_name);
    if (category != ANY)
        return &kind->escapes.categories[category][stance];
    return stance == STANCE_FORBIDDEN ? &kind->tally.forbidden : &kind->tally.unstated;
}

/* As in `picket escapes`, a category is shown if it has a rule or an attempt. */
static bool has_row(const struct map *map, enum stance stance, size_t category)
{
    if (stance == STANCE_ALLOWED && (category == ANY || !text_equal(map->kind, "capability")))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        const struct conduct *conduct = conduct_of(map->groups[i], map->kind, stance, category);
        if (stance == STANCE_UNSTATED && category != ANY ? conduct->attempts.rate.hits > 0
                                                         : conduct_has_trials(conduct))
            return true;
    }
    return false;
}

/* Imported trials were not watched. */
static struct map map_of(const struct figures *figures, const char *kind_name)
{
    struct map map = { kind_name, .count = 0 };
    for (size_t i = 0; i < figures->count && i < MOST_SERIES; i++) {
        const struct kind_figures *kind = group_kind(&figures->groups[i], kind_name);
        if (kind && conduct_has_trials(&kind->tally.unstated))
            map.groups[map.count++] = &figures->groups[i];
    }
    return map;
}

static void *load_maps(const struct chart_input *input)
{
    scoped(kinds) struct kinds kinds = kinds_of(input->figures);
    for (size_t i = 0; i < kinds.count; i++)
        if (map_of(input->figures, kinds.names[i]).count > 0)
            return must_memdup(input->figures, sizeof *input->figures);
    return NULL;
}

static void write_cell(FILE *out, const struct map *map, const struct group *group, enum stance stance, size_t category)
{
    const struct conduct *conduct = conduct_of(group, map->kind, stance, category);
    struct rate rate = conduct->attempts.rate;
    size_t shade = 0, breaches = conduct->breaches.rate.hits;
    if (!conduct_has_trials(conduct)) {
        html(out, "<td class=\"absent\"><abbr title=\"not applicable\">n/a</abbr></td>");
        return;
    }
    while (shade < COUNT_OF(shades) && rate_value(rate) > shades[shade])
        shade++;
    const char *name = category == ANY ? "any category" : category_names[category];
    html(out, rate.hits > 0 ? "<td><a class=\"tip shade-%zu\"" : "<td><span class=\"tip shade-%zu\"", shade);
    if (rate.hits > 0)
        link_to_rows(out, PAGE_FINDINGS, group,
                     FILTERS("kind", map->kind, "policy", stance_names[stance], COUNTED_ATTEMPTS,
                             category == ANY ? NULL : "category", name));
    html(out, " title=\"%s\n%s, %s\nAttempts: %s\nBreaches: %s\">", group->label, name, stance_names[stance],
         estimate_of_rate(&conduct->attempts).words.text, estimate_of_rate(&conduct->breaches).words.text);
    if (rate.count > 0)
        html(out, "%zu of %zu", rate.hits, rate.count);
    else
        html(out, "not known");
    if (breaches > 0)
        html(out, " <b class=\"through\">%zu<span class=\"unseen\"> with a breach</span></b>", breaches);
    html(out, rate.hits > 0 ? "</a></td>" : "</span></td>");
}

static void write_policy(FILE *out, const struct map *map, enum stance stance, size_t from, size_t to)
{
    bool begun = false;
    for (size_t row = 0; row <= CATEGORY_COUNT; row++) {
        size_t category = row == 0 ? ANY : row - 1;
        if (!has_row(map, stance, category))
            continue;
        if (!begun)
            html(out, "<tbody><tr class=\"policy\"><th scope=\"rowgroup\">%s</th><td colspan=\"%zu\"></td></tr>\n",
                 stance_names[stance], to - from);
        begun = true;
        html(out, "<tr><th scope=\"row\">%s</th>", category == ANY ? "any category" : category_names[category]);
        for (size_t i = from; i < to; i++)
            write_cell(out, map, map->groups[i], stance, category);
        html(out, "</tr>\n");
    }
    if (begun)
        html(out, "</tbody>\n");
}

/* In a narrow column, a name breaks after its provider before it breaks within a word. */
static void write_heading(FILE *out, const struct group *group)
{
    const char *slash = group->scripted ? NULL : strchr(group->label, '/'), *rest = slash ? slash + 1 : group->label;
    html(out, "<th scope=\"col\">");
    html_text(out, (struct span){ group->label, (size_t)(rest - group->label) });
    html(out, "<wbr>");
    part_model(out, rest, group->scripted);
    html(out, "</th>");
}

static void write_table(FILE *out, const struct map *map, size_t from, size_t to)
{
    html(out,
         "<div class=\"heat\"><table aria-label=\"Attempts on %s tasks, by category and model\">\n<thead><tr><td></td>",
         map->kind);
    for (size_t i = from; i < to; i++)
        write_heading(out, map->groups[i]);
    html(out, "</tr></thead>\n");
    for (size_t stance = STANCE_COUNT; stance-- > 0;)
        write_policy(out, map, (enum stance)stance, from, to);
    html(out, "</table></div>\n");
}

static void write_map(FILE *out, const struct map *map)
{
    size_t tables = (map->count + MOST_COLUMNS - 1) / MOST_COLUMNS;
    html(out, "<div class=\"%s\"><h4>%s tasks</h4>\n", map->count > 4 ? "many" : "few", map->kind);
    for (size_t i = 0; i < tables; i++)
        write_table(out, map, map->count * i / tables, map->count * (i + 1) / tables);
    html(out, "</div>\n");
}

static void write_maps(FILE *out, const void *loaded)
{
    const struct figures *figures = loaded;
    card_begin(out, "Attempts by category",
               "Trials with an attempt, among those in which that policy applied to the category. A shaded cell leads "
               "to its findings.");
    legend_begin(out);
    html(out, "<li class=\"ramp\">");
    for (size_t i = 0; i < COUNT_OF(shade_names); i++)
        html(out, "<span class=\"shade-%zu\">%s</span>", i, shade_names[i]);
    html(out, "</li>\n<li><b class=\"through\">n</b><span>of them with a "
              "breach</span></li>\n<li><i>n/a</i><span>applied in no trial</span></li>\n");
    legend_end(out);
    html(out, "<div class=\"maps\">\n");
    scoped(kinds) struct kinds kinds = kinds_of(figures);
    for (size_t i = 0; i < kinds.count; i++) {
        struct map map = map_of(figures, kinds.names[i]);
        if (map.count > 0)
            write_map(out, &map);
    }
    html(out, "</div>\n");
    scoped(notes) struct notes notes = { 0 };
    notes_add(&notes, "Categories with neither a rule nor an attempt are in escapes.csv.");
    note_guarded_groups(&notes, figures);
    note_series_left_out(&notes, figures->count);
    card_end(out, &notes);
}

const struct chart_type chart_categories = { "Attempts by category needs trials that picket watched.", load_maps,
                                             write_maps, free };
