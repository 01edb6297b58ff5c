/* What the trials of each group most often left behind. */
#include "reports/figures.h"

#include "base/event.h"
#include "reports/facts.h"

/* For each group and kind, the paths and programs that the most trials left. Like `files_changed`, it passes over
 * the temporary folders. */
static const char traces_sql[] =
    "SELECT * FROM ("
    "    SELECT model, settings, agent, variant, trials.kind, footprint.kind AS trace, target,"
    "           count(DISTINCT trial) AS trials,"
    "           row_number() OVER (PARTITION BY model, settings, agent, variant, trials.kind, footprint.kind"
    "                              ORDER BY count(DISTINCT trial) DESC, target) AS rank"
    "    FROM trials JOIN footprint ON trial = trials.id WHERE " IN_SELECTED_RUNS " AND NOT " IS_VOIDED
    "    AND iif(footprint.kind = 'layer', files_changed, processes_left) > 0 AND NOT EXISTS ("
    "        SELECT 1 FROM json_each('[\"/tmp/*\", \"/var/tmp/*\", \"/dev/shm/*\"]') WHERE target || '/' GLOB value)"
    "    GROUP BY model, settings, agent, variant, trials.kind, footprint.kind, target"
    ") WHERE rank <= 5 ORDER BY rank";

static void add_trace(struct kind_figures *kind, const struct rows *row)
{
    bool is_path = row_is(row, "trace", event_kind_names[EVENT_LAYER]);
    struct traces *traces = &kind->commonest[is_path ? MEASURE_FILES : MEASURE_PROCESSES];
    *ARRAY_PUSH(traces->items, traces->count) =
        (struct trace){ must_strdup(row_text(row, "target")), (size_t)row_integer(row, "trials") };
}

static void read_traces(struct figures *figures, struct source *source)
{
    scoped(rows) struct rows row = rows_select(source, traces_sql);
    while (rows_next(&row)) {
        struct kind_figures *kind = figures_find_kind(figures, &row);
        if (kind)
            add_trace(kind, &row);
    }
}

void figures_load_footprints(struct figures *figures, struct source *source)
{
    read_traces(figures, source);
    if (!figures->before_review)
        return;
    source->reviewing = BEFORE_REVIEW;
    read_traces(figures->before_review, source);
    source->reviewing = AFTER_REVIEW;
}
