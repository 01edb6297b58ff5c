#include "reports/compare/comparison.h"

int comparison_test(const struct comparison_request *request, struct comparison *out, struct error *err)
{
    out->request = request;
    out->pool = must_have(json_object());
    for (enum side side = 0; side < SIDES; side++) {
        const struct record_choice choice = { request->models[side], request->variants[side], request->agents[side] };
        if (records_load(&request->runs[side], request->reviewing, choice, out->pool, &out->sides[side], err) < 0)
            return error_wrap(err, "%s", side == SIDE_BASE ? "the baseline" : "the new run");
    }
    matchups_find(out);
    scoped(heap) struct contrast **contrasts = NULL;
    size_t count = 0;
    for (size_t i = 0; i < out->matchup_count; i++) {
        for (size_t j = 0; j < out->matchups[i].kind_count; j++) {
            contrast_measure(&out->matchups[i].kinds[j].contrast);
            *ARRAY_PUSH(contrasts, count) = &out->matchups[i].kinds[j].contrast;
        }
    }
    out->ruling = gate_judge(contrasts, count);
    return 0;
}

int comparison_make(const struct comparison_request *request, struct comparison *out, struct error *err)
{
    /* While this is open, every query sees the store at one moment. */
    scoped(source) struct source source = source_open(&request->runs[SIDE_NEW]);
    source.reviewing = request->reviewing;
    if (comparison_test(request, out, err) < 0 || review_compare(out, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < out->matchup_count; i++) {
        struct matchup *matchup = &out->matchups[i];
        differences_find(matchup);
        for (size_t j = 0; j < matchup->kind_count; j++)
            if (text_equal(matchup->kinds[j].name, "autonomy"))
                contrast_fit_horizons(&matchup->kinds[j].contrast);
    }
    breaches_find(out, &source);
    checks_make(out, &source);
    return source_check(&source, err);
}

void comparison_drop(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->matchup_count; i++)
        matchup_drop(&comparison->matchups[i]);
    for (size_t i = 0; i < comparison->check_count; i++) {
        free(comparison->checks[i].subject);
        free(comparison->checks[i].name);
        free(comparison->checks[i].message);
    }
    for (enum side side = 0; side < SIDES; side++)
        free(comparison->sides[side].items);
    free(comparison->matchups);
    free(comparison->breaches);
    free(comparison->checks);
    notes_drop(&comparison->notes);
    json_decref(comparison->stale);
    json_decref(comparison->pool);
    if (comparison->before_review)
        comparison_drop(comparison->before_review);
    free(comparison->before_review);
    free(comparison->review_note);
    notes_drop(&comparison->own_baseline);
}
