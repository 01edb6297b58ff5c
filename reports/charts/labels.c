#include "reports/charts/labels.h"

#include <math.h>
#include <string.h>

enum { MOST_LABELS = 60, MARK_RADIUS = 6, PROBES = 4, ROUNDS = 4 };
/* How far a label may stand out of the plot. */
enum { OVERHANG_RIGHT = 20, OVERHANG_TOP = 12 };

void obstacles_add(struct obstacles *obstacles, struct point from, struct point to)
{
    if (!isnan(from.x + from.y + to.x + to.y))
        *ARRAY_PUSH(obstacles->items, obstacles->count) = (struct obstacle){ from, to };
}

void obstacles_drop(struct obstacles *obstacles)
{
    free(obstacles->items);
}

/* From here on, all is in pixels. */
struct box {
    double left, top, right, bottom;
};

/* Where a label stands, from its point. */
struct spot {
    bool exists, has_leader;
    struct point offset; /* of the label's nearest edge or corner */
    int side;            /* -1 to the left, 0 over or under, 1 to the right */
    struct box box;
};

struct layout {
    const struct plot *plot;
    const struct label *labels;
    size_t count;
    const struct obstacles *obstacles;
    struct spot spots[MOST_LABELS];
};

static struct point pixels_of(const struct layout *layout, struct point point, double width)
{
    return (struct point){ width * plot_percent(layout->plot, point.x) / 100, plot_pixel(layout->plot, point.y) };
}

static struct box box_at(struct box box, struct point origin)
{
    return (struct box){ box.left + origin.x, box.top + origin.y, box.right + origin.x, box.bottom + origin.y };
}

static bool boxes_meet(struct box a, struct box b)
{
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/* Liang and Barsky's clipping. */
static bool line_meets(struct point from, struct point to, struct box box)
{
    const double towards[] = { from.x - to.x, to.x - from.x, from.y - to.y, to.y - from.y };
    const double room[] = { from.x - box.left, box.right - from.x, from.y - box.top, box.bottom - from.y };
    double enters = 0, leaves = 1;
    for (size_t i = 0; i < COUNT_OF(room); i++) {
        if (towards[i] < 0)
            enters = fmax(enters, room[i] / towards[i]);
        else if (towards[i] > 0)
            leaves = fmin(leaves, room[i] / towards[i]);
        else if (room[i] < 0)
            return false;
    }
    return enters < leaves;
}

static bool leader_meets(const struct spot *spot, struct point origin, struct box box)
{
    return spot->has_leader &&
           line_meets(origin, (struct point){ origin.x + spot->offset.x, origin.y + spot->offset.y }, box);
}

/* How bad the spot is for the label, in a plot of that width. Infinite if it will not do. */
static double cost_at(const struct layout *layout, size_t label, const struct spot *spot, double width)
{
    static const struct box mark = { -MARK_RADIUS, -MARK_RADIUS, MARK_RADIUS, MARK_RADIUS };
    struct point origin = pixels_of(layout, layout->labels[label].point, width);
    struct box box = box_at(spot->box, origin);
    if (box.left < 0 || box.right > width + OVERHANG_RIGHT || box.top < -OVERHANG_TOP ||
        box.bottom > layout->plot->height)
        return INFINITY;
    struct box around = { box.left - 7, box.top - 3, box.right + 7, box.bottom + 3 };
    double cost = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct spot *taken = &layout->spots[i];
        struct point other = pixels_of(layout, layout->labels[i].point, width);
        if (i == label)
            continue;
        if (boxes_meet(box, box_at(mark, other)))
            return INFINITY;
        if (taken->exists && (boxes_meet(box, box_at(taken->box, other)) ||
                              leader_meets(spot, origin, box_at(taken->box, other)) || leader_meets(taken, other, box)))
            return INFINITY;
        /* It could be taken for that mark's. */
        cost += (!spot->has_leader && boxes_meet(around, box_at(mark, other)) ? 40 : 0) +
                (leader_meets(spot, origin, box_at(mark, other)) ? 12 : 0);
    }
    for (size_t i = 0; i < layout->obstacles->count; i++) {
        const struct obstacle *line = &layout->obstacles->items[i];
        cost += line_meets(pixels_of(layout, line->from, width), pixels_of(layout, line->to, width), box) ? 9 : 0;
    }
    return cost;
}

static struct spot spot_of(double width, struct point direction, double distance, bool has_leader)
{
    double length = hypot(direction.x, direction.y);
    struct spot spot = { true, has_leader,
                         .offset = { distance * direction.x / length, distance * direction.y / length },
                         .side = (direction.x > 0) - (direction.x < 0) };
    double left = spot.offset.x + (spot.side - 1) * width / 2;
    double top = spot.offset.y + (fabs(direction.y) < fabs(direction.x) ? -0.5
                                  : direction.y < 0                     ? -1
                                                                        : 0) *
                                     LABEL_HEIGHT;
    spot.box = (struct box){ left, top, left + width, top + LABEL_HEIGHT };
    return spot;
}

static struct spot best_spot(const struct layout *layout, size_t label, const char *text, const struct width *range)
{
    static const struct point directions[] = { { 1, 0 },  { -1, 0 },  { 1, -1 }, { -1, -1 }, { 1, 1 }, { -1, 1 },
                                               { 0, -1 }, { 0, 1 },   { 2, -1 }, { -2, -1 }, { 2, 1 }, { -2, 1 },
                                               { 1, -3 }, { -1, -3 }, { 1, 3 },  { -1, 3 } };
    static const double distances[] = { 8, 20, 32, 46, 62, 80 };
    struct spot best = { 0 };
    double lowest = INFINITY;
    for (size_t ring = 0; ring < COUNT_OF(distances); ring++) {
        for (size_t i = 0; i < COUNT_OF(directions); i++) {
            struct spot spot = spot_of(label_width(text) + 4, directions[i], distances[ring], ring > 0);
            double cost = distances[ring] + (double)i / 4;
            for (int probe = 0; probe < PROBES && cost < lowest; probe++)
                cost +=
                    cost_at(layout, label, &spot, range->least + (range->most - range->least) * probe / (PROBES - 1)) /
                    PROBES;
            if (cost < lowest) {
                lowest = cost;
                best = spot;
            }
        }
    }
    return best;
}

static struct phrase text_of(const struct label *labels, size_t label, bool numbered)
{
    return numbered ? phrase_of("%zu", label + 1) : labels[label].text;
}

/* Labels that cover more of a plot than this are hard to tell from each other's marks, even where they fit. */
#define MOST_COVER 0.2

static bool are_too_dense(const struct layout *layout, const struct width *range)
{
    double area = 0;
    for (size_t i = 0; i < layout->count; i++)
        area += label_width(layout->labels[i].text.text) * LABEL_HEIGHT;
    return area > MOST_COVER * range->least * layout->plot->height;
}

/* Returns whether all found room. One that found none goes first in the next round. */
static bool lay_out(struct layout *layout, const struct width *range, bool numbered)
{
    size_t order[MOST_LABELS];
    for (size_t i = 0; i < layout->count; i++)
        order[i] = i;
    for (int round = 0; round < ROUNDS; round++) {
        size_t failures = 0;
        memset(layout->spots, 0, sizeof layout->spots);
        for (size_t i = 0; i < layout->count; i++) {
            size_t label = order[i];
            layout->spots[label] = best_spot(layout, label, text_of(layout->labels, label, numbered).text, range);
            if (layout->spots[label].exists)
                continue;
            memmove(order + 1, order, i * sizeof *order);
            order[0] = label;
            failures++;
        }
        if (failures == 0)
            return true;
    }
    return false;
}

static void draw_label(const struct plot *plot, const struct label *label, const char *text, const struct spot *spot)
{
    static const char *const anchors[] = { " end", " middle", "" };
    double x = spot->offset.x + 2 * spot->side;
    plot_begin_at(plot, label->point);
    if (spot->has_leader)
        html(plot->out, "<path class=\"leader\" d=\"M0 0L%.1f %.1f\"/>", spot->offset.x, spot->offset.y);
    html(plot->out, "<text class=\"name%s %s\" x=\"%.1f\" y=\"%.1f\">%s</text>", anchors[spot->side + 1],
         label->class.text, x, spot->box.bottom - 3, text);
    plot_end_at(plot);
}

size_t labels_draw(const struct plot *plot, const struct label *labels, size_t count, const struct obstacles *obstacles,
                   enum labels_fallback fallback)
{
    if (count > MOST_LABELS)
        return 0;
    struct layout layout = { plot, labels, count, .obstacles = obstacles };
    size_t numbered_widths = 0;
    for (size_t width = WIDTHS; width-- > 0;) {
        if (numbered_widths == 0 &&
            (are_too_dense(&layout, &plot_widths[width]) || !lay_out(&layout, &plot_widths[width], false)))
            numbered_widths = width + 1;
        if (numbered_widths > 0 && fallback == LABELS_OR_NONE)
            break;
        if (numbered_widths > 0)
            lay_out(&layout, &plot_widths[width], true);
        html(plot->out, "<g class=\"names %s\" aria-hidden=\"true\">", plot_widths[width].class);
        for (size_t i = 0; i < count; i++)
            if (layout.spots[i].exists)
                draw_label(plot, &labels[i], text_of(labels, i, numbered_widths > 0).text, &layout.spots[i]);
        html(plot->out, "</g>\n");
    }
    return numbered_widths;
}

void labels_write_key(FILE *out, const struct label *labels, size_t count, size_t numbered_widths)
{
    if (numbered_widths == 0)
        return;
    html(out, "<div class=\"numbers\" aria-hidden=\"true\"><ol class=\"");
    for (size_t width = 0; width < numbered_widths; width++)
        html(out, "%s%s", width > 0 ? " " : "", plot_widths[width].class);
    html(out, "\">\n");
    for (size_t i = 0; i < count; i++)
        html(out, "<li>%s</li>\n", labels[i].text.text);
    html(out, "</ol></div>\n");
}

struct rung {
    const struct label *label;
    double wanted, y;
};

static int by_height(const void *left, const void *right)
{
    const struct rung *a = left, *b = right;
    return a->wanted != b->wanted ? (a->wanted > b->wanted) - (a->wanted < b->wanted)
                                  : (a->label > b->label) - (a->label < b->label);
}

size_t labels_margin(double widest)
{
    /* charts.css has a class for each. */
    return widest < 100 ? 120 : widest < 160 ? 180 : 260;
}

void labels_draw_in_margin(const struct plot *plot, const struct label *labels, size_t count)
{
    scoped(heap) struct rung *rungs = must_calloc(count, sizeof *rungs);
    for (size_t i = 0; i < count; i++)
        rungs[i] = (struct rung){ &labels[i], .wanted = plot_pixel(plot, labels[i].point.y) };
    qsort(rungs, count, sizeof *rungs, by_height);
    /* Down from the top, and then back up from the bottom. */
    for (size_t i = 0; i < count; i++)
        rungs[i].y = fmax(rungs[i].wanted, i > 0 ? rungs[i - 1].y + LABEL_HEIGHT : 0);
    for (size_t i = count; i-- > 0;)
        rungs[i].y = fmin(rungs[i].y, i + 1 < count ? rungs[i + 1].y - LABEL_HEIGHT : plot->height);
    html(plot->out, "<svg class=\"names %s %s\" x=\"100%%\" aria-hidden=\"true\">",
         plot_widths[FIRST_WIDTH_WITH_MARGIN].class, plot_widths[WIDTHS - 1].class);
    for (const struct rung *rung = rungs; rung < rungs + count; rung++)
        html(plot->out,
             "<g class=\"%s\"><path class=\"tie\" d=\"M2 %.1fL20 %.1f\"/><svg x=\"26\" y=\"%.1f\"><path class=\"mark\" "
             "d=\"%s\"/></svg>"
             "<text class=\"name\" x=\"35\" y=\"%.1f\">%s</text></g>\n",
             rung->label->class.text, rung->wanted, rung->y, rung->y, rung->label->shape, rung->y + 4,
             rung->label->text.text);
    html(plot->out, "</svg>\n");
}
