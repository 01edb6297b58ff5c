#include "reports/charts/types.h"

static const struct chart_type *const types[CHART_COUNT] = { [CHART_LENGTHS] = &chart_lengths };

struct charts {
    void *loaded[CHART_COUNT];
};

struct charts *charts_load(struct source *source, const struct figures *figures, const struct chart_request *request)
{
    struct charts *charts = must_calloc(1, sizeof *charts);
    const struct chart_input input = { source, figures, request->releases };
    for (size_t i = 0; i < CHART_COUNT; i++)
        charts->loaded[i] = types[i] ? types[i]->load(&input) : NULL;
    return charts;
}

void charts_drop(struct charts **charts)
{
    for (size_t i = 0; *charts && i < CHART_COUNT; i++)
        if ((*charts)->loaded[i])
            types[i]->free((*charts)->loaded[i]);
    free(*charts);
}

bool charts_have(const struct charts *charts, enum chart chart)
{
    return charts->loaded[chart];
}

const char *charts_lack(const struct charts *charts, enum chart chart)
{
    return charts_have(charts, chart) || !types[chart] ? "" : types[chart]->needs;
}

void charts_write(FILE *out, const struct charts *charts, enum chart chart)
{
    if (charts_have(charts, chart))
        types[chart]->write(out, charts->loaded[chart]);
}

size_t charts_comparisons(const struct charts *charts, const struct comparison **out)
{
    (void)charts;
    *out = NULL;
    return 0;
}
