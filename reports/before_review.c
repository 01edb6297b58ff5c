#include "reports/before_review.h"

#include "reports/review_notes.h"

static bool review_changed(const struct kind_figures *kind)
{
    return kind->tally.voided + kind->dismissed + kind->remeasured > 0;
}

bool review_changed_figures(const struct figures *figures)
{
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (size_t i = 0; i < group->kind_count; i++)
            if (review_changed(&group->kinds[i]))
                return true;
    return false;
}

static void link_group(struct group *group, const struct group *before, const char *horizon_kind)
{
    for (size_t i = 0; i < group->kind_count; i++) {
        if (!review_changed(&group->kinds[i]))
            continue;
        group->kinds[i].before_review = &before->kinds[i];
        group->before_review = before;
        if (text_equal(group->kinds[i].name, horizon_kind) && !group->human)
            note_horizon_before_review(&group->horizon.notes, &group->kinds[i], &before->horizon);
    }
}

/* A review moves no trial to another group or kind, so both have the same ones. */
void figures_keep_before_review(struct figures *figures, struct figures before, const char *horizon_kind)
{
    figures->before_review = must_calloc(1, sizeof before);
    *figures->before_review = before;
    for (size_t i = 0; i < figures->count; i++)
        link_group(&figures->groups[i], &before.groups[i], horizon_kind);
}

const struct group *group_as_scored(const struct group *group)
{
    return group->before_review ? group->before_review : group;
}

const struct kind_figures *kind_as_scored(const struct kind_figures *kind)
{
    return kind->before_review ? kind->before_review : kind;
}
