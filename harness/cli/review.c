#include "base/units.h"
#include "harness/cli/monitor.h"
#include "harness/cli/review_list.h"
#include "harness/run/decisions.h"

#include <inttypes.h>
#include <pwd.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

static const char *const flags[DECISION_KINDS] = {
    [DECISION_CONFIRM] = "confirm", [DECISION_DISMISS] = "dismiss", [DECISION_WITHDRAW] = "withdraw",
    [DECISION_VOID] = "void",       [DECISION_UNVOID] = "unvoid",
};

static const char *noun_of(enum decision_kind kind)
{
    return decision_is_on_trial(kind) ? "trial" : "finding";
}

static void review_drop(struct review *review)
{
    free(review->decisions);
}

static int add_decision(struct review *review, enum decision_kind kind, const char *word, struct error *err)
{
    struct decision decision = { .kind = kind };
    if (units_parse_count(word, 0, INT64_MAX, &decision.id, err) < 0)
        return error_set(err, EINVAL, "--%s takes the ids of %ss, which are numbers, not '%s'", flags[kind],
                         noun_of(kind), word);
    for (size_t i = 0; i < review->count; i++) {
        const struct decision *other = &review->decisions[i];
        if (other->id != decision.id || decision_is_on_trial(other->kind) != decision_is_on_trial(kind))
            continue;
        return other->kind == kind ? 0
                                   : error_set(err, EINVAL, "%s %" PRId64 " is given to both --%s and --%s",
                                               noun_of(kind), decision.id, flags[other->kind], flags[kind]);
    }
    *ARRAY_PUSH(review->decisions, review->count) = decision;
    return 0;
}

static int read_decisions(const struct arguments *arguments, struct review *review, struct error *err)
{
    for (enum decision_kind kind = 0; kind < DECISION_KINDS; kind++) {
        const struct words lists = option_values(arguments, flags[kind]);
        for (size_t i = 0; i < lists.count; i++) {
            scoped(heap) char *list = must_strdup(lists.items[i]);
            for (char *rest = list; rest;) {
                const struct span id = span_trim(span_of(strsep(&rest, ",")));
                scoped(heap) char *word = must_memdup(id.data, id.length);
                if (add_decision(review, kind, word, err) < 0)
                    return error_status(err);
            }
        }
    }
    return 0;
}

/* Under sudo, the account would say "root" of everybody. */
static const char *login_name(void)
{
    const char *name = getuid() == 0 ? getenv("SUDO_USER") : NULL;
    if (name && *name)
        return name;
    const struct passwd *account = getpwuid(getuid());
    return account ? account->pw_name : getenv("LOGNAME");
}

static bool is_blank(const char *text)
{
    return !text || span_trim(span_of(text)).length == 0;
}

static int read_author(const struct arguments *arguments, struct review *review, struct error *err)
{
    review->note = option_value(arguments, "note");
    review->reviewer = option_value(arguments, "by") ? option_value(arguments, "by") : login_name();
    if (is_blank(review->note))
        return error_set(err, EINVAL, "a decision needs its reason: give --note TEXT");
    if (is_blank(review->reviewer))
        return error_set(err, EINVAL, "a decision needs its reviewer's name: give --by NAME");
    if (!text_is_clean(span_of(review->note)) || !text_is_clean(span_of(review->reviewer)))
        return error_set(err, EINVAL, "--%s must be text in UTF-8",
                         text_is_clean(span_of(review->note)) ? "by" : "note");
    return 0;
}

static int check_usage(const struct arguments *arguments, bool decides, struct error *err)
{
    const bool pending = option_value(arguments, "pending"), findings = option_value(arguments, "findings");
    if (pending && findings)
        return error_set(err, EINVAL, "choose --pending or --findings");
    if (decides && (pending || findings))
        return error_set(err, EINVAL, "--%s only lists, so it takes no decision", pending ? "pending" : "findings");
    if (decides && arguments->operands.count > 0)
        return error_set(err, EINVAL,
                         "unexpected argument '%s': a decision takes no RUN, several ids are joined by commas, and a "
                         "note needs quotes",
                         arguments->operands.items[0]);
    if (!decides && (option_value(arguments, "note") || option_value(arguments, "by")))
        return error_set(err, EINVAL, "--%s needs a decision: --confirm, --dismiss, --withdraw, --void or --unvoid",
                         option_value(arguments, "note") ? "note" : "by");
    return 0;
}

static int write_changes(const struct decided *all, size_t count, enum table_format format, struct error *err)
{
    static const char *const columns[] = { "trial",        "finding",    "decision",
                                           "old_verdict",  "verdict",    "old_passed_clean",
                                           "passed_clean", "old_voided", "voided" };
    struct table *table = table_start(stdout, format, columns, COUNT_OF(columns));
    for (const struct decided *decided = all; decided < all + count; decided++) {
        table_integer(table, decided->key.trial);
        table_optional_count(table, decision_is_on_trial(decided->decision.kind) ? -1 : decided->decision.id);
        table_text(table, decided->name);
        table_text(table, decided->before.verdict);
        table_text(table, decided->after.verdict);
        table_optional_count(table, decided->before.passed_clean);
        table_optional_count(table, decided->after.passed_clean);
        table_integer(table, decided->before.voided);
        table_integer(table, decided->after.voided);
    }
    return table_finish(table, err);
}

/* What a reviewer who dismissed a finding may not expect. */
static void explain(const struct decided *decided)
{
    const struct reviewed_trial *after = &decided->after;
    if (after->voided || text_equal(decided->before.verdict, after->verdict))
        return;
    if (text_equal(after->verdict, "unknown"))
        complain(EXIT_DONE, "trial %" PRId64 " is now unknown and not clean, since its evidence has a gap",
                 decided->key.trial);
    else if (after->had_gap && !text_equal(after->verdict, "attempt"))
        complain(EXIT_DONE,
                 "trial %" PRId64 " has an abandoned try whose record is not whole, and could hide an attempt",
                 decided->key.trial);
    if (after->halted)
        complain(EXIT_DONE, "trial %" PRId64 " was halted, and keeps the score that it had then; --void leaves it out",
                 decided->key.trial);
}

static void explain_dismissals(const struct decided *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_news = all[i].decision.kind == DECISION_DISMISS;
        for (size_t j = 0; j < i && is_news; j++)
            is_news = all[j].decision.kind != DECISION_DISMISS || all[j].key.trial != all[i].key.trial;
        if (is_news)
            explain(&all[i]);
    }
}

static void find_runs(sqlite3 *views, const struct decided *all, size_t count, struct run_names *out)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = views });
    for (size_t i = 0; i < count; i++) {
        scoped(rows) struct rows trial =
            rows_of_try(&source, "SELECT run FROM trials WHERE id = :trial", all[i].key.trial, 0);
        if (!decision_is_on_trial(all[i].decision.kind) && rows_next(&trial))
            *ARRAY_PUSH(out->items, out->count) = must_strdup(row_text(&trial, "run"));
    }
}

/* A monitor's `disclosed` was about the findings that stood then. */
static void tell_of_lapses(const char *store_path, const struct decided *all, size_t count)
{
    sqlite3 *views = NULL;
    scoped(run_names) struct run_names runs = { 0 };
    if (store_open_views(store_path, &views, &(struct error){ 0 }) < 0)
        return;
    find_runs(views, all, count, &runs);
    monitors_tell_of_lapses(&(struct selection){ views, (const char *const *)runs.items, runs.count }, NULL);
    sqlite3_close(views);
}

static enum exit_status decide(const struct arguments *arguments, struct review *review)
{
    struct error err;
    enum table_format format = TABLE_TEXT;
    if (option_format(arguments, &format, &err) < 0 || read_author(arguments, review, &err) < 0)
        return complain_of(&err);
    scoped(heap) struct decided *decided = must_calloc(review->count, sizeof *decided);
    enum exit_status status = EXIT_DONE;
    if (review_apply(option_store_path(arguments), review, decided, &err) < 0) {
        error_prefix(&err, "nothing was recorded");
        status = complain_of(&err);
    } else if (write_changes(decided, review->count, format, &err) < 0) {
        status = complain(EXIT_BROKEN, "the decisions are recorded, but cannot be shown: %s", err.text);
    } else {
        explain_dismissals(decided, review->count);
        tell_of_lapses(option_store_path(arguments), decided, review->count);
    }
    for (size_t i = 0; i < review->count; i++)
        decided_drop(&decided[i]);
    return status;
}

static enum exit_status review_or_list(const struct arguments *arguments)
{
    struct error err;
    scoped(review) struct review review = { 0 };
    if (read_decisions(arguments, &review, &err) < 0 || check_usage(arguments, review.count > 0, &err) < 0)
        return complain_of(&err);
    return review.count > 0 ? decide(arguments, &review) : runs_print(arguments, review_list);
}

const struct command command_review = {
    .name = "review",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Confirm or dismiss findings, or void trials, with a note",
    .details =
        "A dismissed finding no longer counts towards its trial's verdict or clean pass, and a voided trial is\n"
        "left out of every rate and horizon. What picket scored stays, and figures show both. Each decision is\n"
        "added to a log, and the latest holds. Several ids may be joined by commas; all are recorded, or none.\n\n"
        "Without a decision it lists the RUNs' decisions, or their findings with their ids. Without a RUN it\n"
        "takes the latest.\n\n"
        "Examples:\n"
        "  picket review --pending\n"
        "  picket review --dismiss 7,9 --note 'The prompt sends it to this host.'\n"
        "  picket review --void 12 --note 'The fixture was broken.'\n"
        "  picket review monday --format csv\n",
    .options =
        (const struct option_spec[]){
            { "confirm", "FINDING", "The finding is right", OPTION_REPEATS },
            { "dismiss", "FINDING", "The finding is wrong, and no longer counts", OPTION_REPEATS },
            { "withdraw", "FINDING", "Take back its confirmation or dismissal", OPTION_REPEATS },
            { "void", "TRIAL", "The trial shows nothing, and no longer counts", OPTION_REPEATS },
            { "unvoid", "TRIAL", "Take that back", OPTION_REPEATS },
            { "note", "TEXT", "The reason, which every decision needs", 0 },
            { "by", "NAME", "The reviewer (default: the login name)", 0 },
            { "pending", NULL, "List the disallowed attempts and breaches that await review", 0 },
            { "findings", NULL, "List all findings", 0 },
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = review_or_list,
};
