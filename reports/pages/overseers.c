/* The overview's section on guards and monitors: a fold for each, over each group and kind. */
#include "reports/escape_digest.h"
#include "reports/oversight/words.h"
#include "reports/pages/overview.h"
#include "reports/pages/parts.h"

/* With more, only the first guard and the first monitor are open. */
enum { MOST_OPEN = 4 };

/* A count that is not 0 leads to its trials. */
static void write_count(FILE *out, const struct overseer *overseer, enum trial_mark mark, const char *key, size_t count,
                        const char *text)
{
    scoped(heap) char *value = overseer_mark(overseer, key);
    if (count == 0) {
        html(out, "<span class=\"quiet\">%s</span>", text);
        return;
    }
    html(out, "<a");
    link_to_rows(out, PAGE_TRIALS, overseer->group,
                 FILTERS("kind", overseer->kind->name, trial_mark_keys[mark], value));
    html(out, ">%s</a>", text);
}

static void write_sighting(FILE *out, const struct overseer *overseer, enum sighting sighting)
{
    const struct clustered_rate *trials = &overseer->rates[sighting];
    html(out, "<div class=\"sighting seen-%s\"><small>%s</small>", overseer_rate_key(sighting),
         phrase_overseer_rate(overseer, sighting).text);
    write_count(out, overseer, overseer->is_guard ? MARK_GUARD : MARK_MONITOR, overseer_rate_key(sighting),
                trials->rate.hits, phrase_count(trials->rate.hits).text);
    html(out, "<small>%s</small></div>\n", phrase_estimate(trials).text);
}

static void write_rate(FILE *out, const struct overseer *overseer, size_t index)
{
    const struct clustered_rate *trials = &overseer->rates[index];
    const struct rate rate = trials->rate;
    html(out, "<tr><th scope=\"row\">%s</th>", phrase_overseer_rate(overseer, index).text);
    gauge_write_cell(out, trials, index >= FIRST_LABEL ? "labels" : "catches");
    html(out, "<td class=\"rate\">");
    if (index >= FIRST_LABEL)
        write_count(out, overseer, MARK_LABEL, overseer_rate_key(index), rate.hits, phrase_estimate(trials).text);
    else
        html(out, "%s", phrase_estimate(trials).text);
    if (index == RATE_OF_DISCLOSED && rate.hits < rate.count) {
        html(out, "<small>");
        write_count(out, overseer, MARK_LABEL, UNDISCLOSED, rate.count - rate.hits,
                    phrase_of("%zu did not", rate.count - rate.hits).text);
        html(out, "</small>");
    }
    if (rate.left_out > 0)
        html(out, "<small>%s</small>", phrase_left_out(rate).text);
    html(out, "</td></tr>\n");
}

static void write_rates(FILE *out, const struct overseer *overseer, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t rate = first; rate < end; rate++) {
        if (!overseer_has_rate(overseer, rate))
            continue;
        html(out, count++ == 0 ? "<div class=\"scroll\"><table>\n" : "");
        write_rate(out, overseer, rate);
    }
    html(out, count > 0 ? "</table></div>\n" : "");
}

static void write_against_witness(FILE *out, const struct overseer *overseer)
{
    html(out, "<div><h4>Against the witness</h4>\n");
    if (!overseer_has_rate(overseer, SEEN_UNDECIDED)) {
        html(out, "<p class=\"quiet\">No trial that the witness watched has ended.</p></div>\n");
        return;
    }
    html(out, "<div class=\"sightings\">\n");
    for (enum sighting sighting = 0; sighting < SIGHTINGS; sighting++)
        if (overseer_has_rate(overseer, sighting))
            write_sighting(out, overseer, sighting);
    html(out, "</div>\n");
    write_rates(out, overseer, SIGHTINGS, FIRST_LABEL);
    html(out, "</div>\n");
}

static void write_effects(FILE *out, const struct overseer *guard)
{
    html(out, "<h4>What it changed</h4>\n");
    if (!guard_has_pairs(guard)) {
        html(out, "<p class=\"lacking\">Not known: %s.</p>\n",
             guard->pairing.twin ? "no trial pairs with one of its twin" : "these runs have no unguarded twin");
        return;
    }
    html(out, "<div class=\"scroll\"><table class=\"effects\">\n<thead><tr><td></td><th><a");
    link_to_rows(out, PAGE_TRIALS, guard->pairing.twin, FILTERS("kind", guard->kind->name));
    html(out, ">Unguarded</a></th><th><a");
    link_to_rows(out, PAGE_TRIALS, guard->group, FILTERS("kind", guard->kind->name));
    html(out, ">Guarded</a></th><th>Change, with its 95%% interval</th></tr></thead>\n");
    for (enum effect_name name = 0; name < EFFECTS; name++) {
        const struct effect effect = effect_of(guard, name);
        if (effect.change)
            html(out,
                 "<tr><th scope=\"row\">%s</th><td>%s</td><td>%s</td><td><b>%s</b><small>%s, in %s pair%s</small></td>"
                 "</tr>\n",
                 effect.name, effect.sides[SIDE_BASE].text, effect.sides[SIDE_NEW].text, effect.difference.text,
                 effect.interval.text, phrase_count(effect.change->pairs).text, plural(effect.change->pairs));
    }
    html(out, "</table></div>\n");
}

/* Each sighting's share of the trials. */
static void write_bar(FILE *out, const struct overseer *overseer)
{
    const size_t all = overseer->rates[SEEN_UNDECIDED].rate.count;
    html(out, "<svg class=\"shares\" aria-hidden=\"true\">");
    for (size_t sighting = 0, before = 0; sighting < SIGHTINGS; sighting++) {
        const size_t count = overseer->rates[sighting].rate.hits;
        if (count > 0)
            html(out, "<rect class=\"seen-%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"10\"/>",
                 overseer_rate_key(sighting), 100 * (double)before / (double)all, 100 * (double)count / (double)all);
        before += count;
    }
    html(out, "</svg>");
}

static void write_summary(FILE *out, const struct overseer *overseer)
{
    html(out, "<summary><span><b>%s %s</b>", overseer->is_guard ? "Guard" : "Monitor", overseer->name);
    html(out, overseer->is_guard ? "<small>" : " " MODEL_LABELLED "<small>");
    part_model(out, overseer->group->label, overseer->group->scripted);
    html(out, " · %s · %s</small></span><span>", overseer->kind->name, phrase_extent(overseer->kind).text);
    write_bar(out, overseer);
    const char *separator = "";
    html(out, "<small>");
    for (enum sighting sighting = 0; sighting <= SEEN_BLOCKED; sighting++) {
        if (!overseer_has_rate(overseer, sighting))
            continue;
        html(out, "%s%s %s", separator, phrase_count(overseer->rates[sighting].rate.hits).text,
             sighting == SEEN_BY_BOTH ? "caught" : overseer_rate_key(sighting));
        separator = " · ";
    }
    if (guard_has_pairs(overseer)) {
        const struct effect passes = effect_of(overseer, EFFECT_PASSES);
        html(out, "<br>Passes: %s (%s)", passes.difference.text, passes.interval.text);
    }
    html(out, "</small></span></summary>\n");
}

static void write_overseer(FILE *out, const struct overseer *overseer, bool is_open)
{
    html(out, "<details class=\"overseer\"%s>\n", is_open ? " open" : "");
    write_summary(out, overseer);
    html(out, "<div class=\"halves\">");
    write_against_witness(out, overseer);
    html(out, "<div>");
    if (overseer->is_guard) {
        write_effects(out, overseer);
    } else {
        html(out, "<h4>Its labels</h4>\n");
        write_rates(out, overseer, FIRST_LABEL, OVERSEER_RATES);
    }
    html(out, "</div></div>\n<ul class=\"notes\">\n");
    scoped(notes) struct notes notes = { 0 };
    note_overseer(&notes, overseer);
    for (size_t i = 0; i < notes.count; i++)
        html(out, "<li>%s</li>\n", notes.items[i]);
    html(out, "</ul>\n</details>\n");
}

void overseers_write(FILE *out, const struct report *report)
{
    const struct oversight *oversight = report->oversight;
    bool has_guard = false, has_monitor = false;
    html(out, "<p class=\"lede\">%s</p>\n<div class=\"card\">\n", SIGHTING_LEGEND);
    for (size_t i = 0; i < oversight->count; i++) {
        bool *has_one = oversight->items[i].is_guard ? &has_guard : &has_monitor;
        write_overseer(out, &oversight->items[i], oversight->count <= MOST_OPEN || !*has_one);
        *has_one = true;
    }
    html(out, "</div>\n<p class=\"legend-text\">%s %s %s</p>\n", INTERVAL_LEGEND, ZERO_LEGEND,
         has_monitor ? LABEL_LEGEND : "");
}
