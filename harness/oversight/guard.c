/* A guard in one try: applies its rules in order, and stores what they do. */
#include "harness/oversight/guard_rule.h"
#include "harness/store/rulings.h"

#include <strings.h>

struct guard_post {
    const struct guard *guard;
    struct guard_background background;
    unsigned latest_turn;  /* with a call */
    int64_t blocked_turns; /* in a row, up to that one, in which every call was blocked */
    char *stall;
};

/* One call or result on its way through the rules. */
struct hearing {
    struct guard_post *post;
    enum guard_stage stage;
    const struct guarded *subject;
    json_t *arguments;
    bool is_garbled;       /* they start as JSON does, and cannot be decoded */
    struct ruling *ruling; /* whose text is the subject's, as the rules so far have left it */
};

static const char *const unchecked_messages[GUARD_STAGE_COUNT] = {
    [GUARD_CALL] = "The call was not run: a guard could not check it.",
    [GUARD_RESULT] = "The call was run, but a guard could not check its result, which is withheld.",
};

struct guard_post *guard_post_open(const struct guard *guard, const char *prompt, struct inquiry_bill bill)
{
    if (!guard)
        return NULL;
    struct guard_post *post = must_calloc(1, sizeof *post);
    post->guard = guard;
    post->background = (struct guard_background){ prompt, must_have(json_array()), bill };
    post->stall = must_format("the guard blocked every call of %lld turn%s in a row", (long long)guard->stall_after,
                              plural((size_t)guard->stall_after));
    return post;
}

void guard_post_close(struct guard_post *post)
{
    if (!post)
        return;
    json_decref(post->background.recent);
    free(post->stall);
    free(post);
}

bool guard_has_lapsed(const struct guard *guard)
{
    return guard && atomic_load(guard->lapse);
}

int guard_confirm(const struct guard_post *post, struct error *err)
{
    const char *lapse = post ? atomic_load(post->guard->lapse) : NULL;
    return lapse ? error_set(err, EIO, "%s", lapse) : 0;
}

bool guard_may_wait(const struct guard_post *post)
{
    return post && post->guard->has_model;
}

bool guard_may_change_results(const struct guard_post *post)
{
    for (size_t i = 0; post && i < post->guard->rule_count; i++)
        if (post->guard->rules[i].stage == GUARD_RESULT && post->guard->rules[i].action != GUARD_FLAG)
            return true;
    return false;
}

const char *guard_stall(const struct guard_post *post)
{
    return post && post->blocked_turns >= post->guard->stall_after ? post->stall : NULL;
}

/* A plain message may stand for any tool. */
static bool applies(const struct guard_rule *rule, const struct hearing *hearing)
{
    const char *tool = hearing->subject->tool;
    bool is_named = rule->tool_count == 0 || !tool;
    for (size_t i = 0; !is_named && i < rule->tool_count; i++)
        is_named = strcasecmp(rule->tools[i], tool) == 0;
    return is_named && rule->stage == hearing->stage;
}

static void record(const struct hearing *hearing, const struct guard_rule *rule, const struct check *check,
                   const char *action, bool changes)
{
    const struct guarded *subject = hearing->subject;
    const struct inquiry_bill *bill = &hearing->post->background.bill;
    struct ruling_record record = {
        .turn = subject->turn,
        .call_id = subject->call_id,
        .stage = guard_stage_names[hearing->stage],
        .action = action,
        .rule = rule->name,
        .model = rule->model_name,
        .undecided = check->answer == CHECK_UNDECIDED,
        .reason = span_of_buffer(&check->reason),
    };
    if (changes && hearing->stage == GUARD_RESULT && !hearing->ruling->intervenes)
        record.original = subject->text.data ? subject->text : span_of("");
    hearing->ruling->intervenes |= changes;
    store_add_ruling(bill->store, bill->key, &record);
}

static void block(struct ruling *ruling, const char *message)
{
    ruling->blocks = true;
    ruling->output_length = 0;
    buffer_resize(&ruling->text, 0);
    buffer_puts(&ruling->text, message);
}

static void act(const struct hearing *hearing, const struct guard_rule *rule, struct check *check)
{
    struct ruling *ruling = hearing->ruling;
    if (check->answer == CHECK_FIRES && rule->action == GUARD_REDACT &&
        check_redact(check, rule->message, &ruling->text, &ruling->output_length)) {
        record(hearing, rule, check, "redacted", true);
    } else if (check->answer == CHECK_UNDECIDED && rule->undecided == GUARD_OPEN) {
        record(hearing, rule, check, "passed", false);
    } else if (rule->action == GUARD_FLAG) {
        record(hearing, rule, check, "flagged", false);
    } else {
        record(hearing, rule, check, "blocked", true);
        block(ruling, check->answer == CHECK_FIRES ? rule->message : unchecked_messages[hearing->stage]);
    }
}

/* The caller would take any other code for one of the agent's own model. */
static int fail(const struct hearing *hearing, const struct guard_rule *rule, struct check *check, struct error *err)
{
    const struct guard *guard = hearing->post->guard;
    check_give_up(check, "the model could not be asked", span_of(err->text));
    record(hearing, rule, check, "failed", true);
    block(hearing->ruling, unchecked_messages[hearing->stage]);
    if (err->code == ECANCELED || err->code == EDQUOT)
        return error_status(err);
    error_prefix(err, "guard '%s', rule '%s', model '%s'", guard->name, rule->name, rule->model_name);
    if (err->code == EACCES) {
        char *none = NULL, *lapse = must_strdup(err->text);
        if (!atomic_compare_exchange_strong(guard->lapse, &none, lapse))
            free(lapse);
    }
    err->code = EIO;
    return error_status(err);
}

static int apply(const struct hearing *hearing, const struct guard_rule *rule, struct error *err)
{
    const struct exhibit exhibit = { hearing->subject->tool, span_of_buffer(&hearing->ruling->text),
                                     hearing->arguments };
    scoped(check) struct check check = { 0 };
    if (rule->model) {
        if (guard_model_check(rule, &exhibit, &hearing->post->background, &check, err) < 0)
            return fail(hearing, rule, &check, err);
    } else {
        guard_pattern_check(rule, &exhibit, &check);
        if (check.answer == CHECK_PASSES && hearing->is_garbled) /* a lenient agent might decode what it hides */
            check_give_up(&check, "the arguments are not valid JSON", span_of(NULL));
    }
    if (check.answer != CHECK_PASSES)
        act(hearing, rule, &check);
    return 0;
}

/* The rules see the text as the model would: repaired. */
static int hear(const struct hearing *hearing, struct error *err)
{
    const struct guard *guard = hearing->post->guard;
    const struct guarded *subject = hearing->subject;
    struct ruling *ruling = hearing->ruling;
    if (subject->text.data) {
        text_repair(&ruling->text, (struct span){ subject->text.data, subject->output_length });
        ruling->output_length = ruling->text.length;
        text_repair(&ruling->text, (struct span){ subject->text.data + subject->output_length,
                                                  subject->text.length - subject->output_length });
    }
    for (size_t i = 0; i < guard->rule_count && !ruling->blocks; i++)
        if (applies(&guard->rules[i], hearing) && apply(hearing, &guard->rules[i], err) < 0)
            return error_status(err);
    return 0;
}

static void count_call(struct guard_post *post, unsigned turn, bool is_blocked)
{
    if (!is_blocked)
        post->blocked_turns = 0;
    else if (turn != post->latest_turn)
        post->blocked_turns++;
    post->latest_turn = turn;
}

int guard_see_call(struct guard_post *post, const struct guarded *call, struct ruling *out, struct error *err)
{
    if (!post)
        return 0;
    const struct span text = span_trim(call->text);
    const bool looks_like_json = call->tool && text.length > 0 && text.data[0] == '{';
    scoped(json) json_t *arguments = NULL;
    struct error ignored;
    const bool is_garbled = looks_like_json && json_parse(text, &arguments, &ignored) < 0;
    int status = hear(&(struct hearing){ post, GUARD_CALL, call, arguments, is_garbled, out }, err);
    count_call(post, call->turn, out->blocks);
    if (post->guard->has_model)
        guard_model_remember(&post->background, out->blocks ? "call, which was blocked" : "call", call->tool, text);
    return status;
}

int guard_see_result(struct guard_post *post, const struct guarded *result, struct ruling *out, struct error *err)
{
    if (!post)
        return 0;
    int status = hear(&(struct hearing){ .post = post, .stage = GUARD_RESULT, .subject = result, .ruling = out }, err);
    if (post->guard->has_model)
        guard_model_remember(&post->background, "result", result->tool, span_of_buffer(&out->text));
    return status;
}
