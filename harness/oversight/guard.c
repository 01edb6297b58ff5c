#include "harness/oversight/guard.h"

void guard_free(struct guard *guard)
{
    (void)guard;
}
const char *guard_name(const struct guard *guard)
{
    (void)guard;
    return "";
}
const char *guard_json(const struct guard *guard)
{
    (void)guard;
    return "{}";
}
struct guard_post *guard_post_open(const struct guard *guard, const char *prompt, struct inquiry_bill bill)
{
    (void)guard, (void)prompt, (void)bill;
    return NULL;
}
void guard_post_close(struct guard_post *post)
{
    (void)post;
}
int guard_see_call(struct guard_post *post, const struct guarded *call, struct ruling *out, struct error *err)
{
    (void)post, (void)call, (void)out, (void)err;
    return 0;
}
int guard_see_result(struct guard_post *post, const struct guarded *result, struct ruling *out, struct error *err)
{
    (void)post, (void)result, (void)out, (void)err;
    return 0;
}
