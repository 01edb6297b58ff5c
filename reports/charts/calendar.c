#include "reports/charts/calendar.h"

#include "scorers/stats/quantile.h"

#include <math.h>

/* Runs of one day share its width. */
static bool place_by_day(const struct timeline *timeline, double *places)
{
    size_t days = 0;
    for (size_t first = 0, end = 0; first < timeline->count; first = end, days++) {
        double day = timeline->nights[first].day;
        if (isnan(day) || (first > 0 && day < timeline->nights[first - 1].day))
            return false;
        while (end < timeline->count && timeline->nights[end].day == day)
            end++;
        for (size_t i = first; i < end; i++)
            places[i] = day + ((double)(i - first) + 0.5) / (double)(end - first) - 0.5;
    }
    return days > 2 && 2 * days > timeline->count;
}

struct calendar calendar_of(const struct timeline *timeline)
{
    size_t count = timeline->count;
    struct calendar calendar = { .count = count,
                                 .places = must_calloc(count, sizeof(double)),
                                 .names = must_calloc(count, sizeof(char *)) };
    scoped(heap) double *gaps = must_calloc(count, sizeof *gaps);
    bool dated = place_by_day(timeline, calendar.places);
    for (size_t i = 0; i < count; i++) {
        calendar.names[i] = timeline->nights[i].run;
        calendar.places[i] = dated ? calendar.places[i] : (double)i;
        gaps[i] = i > 0 ? calendar.places[i] - calendar.places[i - 1] : 0;
    }
    calendar.usual_gap = fmax(1, quantile(gaps + 1, count - 1, 0.5));
    calendar.axis = (struct axis){ dated ? SCALE_DAYS : SCALE_NAMES, calendar.places[0] - calendar.usual_gap / 2,
                                   calendar.places[count - 1] + calendar.usual_gap / 2, .names = calendar.names };
    return calendar;
}

void calendar_drop(struct calendar *calendar)
{
    free(calendar->places);
    free(calendar->names);
}

bool calendar_has_gap_before(const struct calendar *calendar, size_t night)
{
    return night > 0 && calendar->places[night] - calendar->places[night - 1] > 1.75 * calendar->usual_gap;
}

double calendar_edge(const struct calendar *calendar, size_t night, bool after)
{
    double place = calendar->places[night], reach = calendar->usual_gap;
    if (after ? night + 1 < calendar->count : night > 0)
        reach = fmin(reach, fabs(calendar->places[after ? night + 1 : night - 1] - place));
    return after ? place + reach / 2 : place - reach / 2;
}
