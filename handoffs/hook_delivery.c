#include "handoffs/hook_delivery.h"

#include "base/encoding.h"
#include "base/json_print.h"
#include "base/json_read.h"
#include "handoffs/event.h"
#include "handoffs/intake.h"
#include "handoffs/rounds.h"
#include "handoffs/submission.h"
#include "system/log.h"
#include "system/random.h"

enum {
    LONGEST_EVENT = 256,
};

const char *const hook_outcome_names[] = {
    [HOOK_WAITING] = "waiting", [HOOK_TAKEN] = "taken",   [HOOK_IGNORED] = "ignored",
    [HOOK_REFUSED] = "refused", [HOOK_FAILED] = "failed", NULL,
};

bool hook_delivery_is(const struct hook_delivery_row *row, enum hook_outcome outcome)
{
    return text_equal(row->outcome, hook_outcome_names[outcome]);
}

static bool is_late(const struct hook_delivery_row *row)
{
    return text_equal(row->code, error_kind(ERR_ALREADY_ADMITTED)->name) ||
           text_equal(row->code, error_kind(ERR_SUPERSEDED)->name);
}

const char *hook_delivery_complaint(struct arena *arena, const struct hook_delivery_row *row)
{
    if (!row->code || is_late(row))
        return NULL;
    return arena_printf(arena, "delivery %s: %s (%s); GET /v1/hooks/%s/deliveries has the cause",
                        row->id, row->outcome, row->code, row->hook);
}

/* `why` may be NULL. */
static void set_outcome(const struct call *call, struct hook_delivery_row *row,
                        enum hook_outcome outcome, const struct error *why)
{
    row->outcome = hook_outcome_names[outcome];
    row->code = why ? error_kind(why->code)->name : NULL;
    row->detail = why ? arena_strdup(call->arena, why->message) : NULL;
    if (outcome != HOOK_WAITING) {
        row->settled_at = call->now;
        row->work = NULL;
    }
}

/* New evidence takes the place of a check under way. With `order_by` it might be an older build's,
 * so it lets that check end first, unless that has been found unable to. */
static bool must_let_check_end(const struct handoff *latest)
{
    return latest && latest->state == STATE_CHECKING && latest->contract->order_by &&
           latest->row->notice_event <= latest->row->pending_event;
}

/* The subject's latest round, or NULL. False only if the store cannot say. */
static bool find_latest(const struct call *call, const struct hook_delivery_row *row,
                        struct handoff **latest, struct error *err)
{
    struct handoff_row *found;

    *latest = NULL;
    if (!read_latest_round(call_reading(call, err), row->contract, row->subject, &found))
        return false;
    if (found)
        *latest = handoff_from_row(call, found, err);
    return !found || *latest;
}

/* News that could not be judged may have been a red run, so what came before it must not pass. */
static bool withdraw_pass(struct call *call, struct hook_delivery_row *row, struct error *err)
{
    struct handoff *latest;

    if (!find_latest(call, row, &latest, err))
        return false;
    if (!latest || (!intake_has_passed(latest) && latest->state != STATE_CHECKING))
        return true;
    event_record_move(call, latest, "refused", STATE_REJECTED,
                      arena_printf(call->arena,
                                   "The hook \"%s\" has later news of this subject, which could "
                                   "not be taken (%s). GET /v1/hooks/%s/deliveries has the cause.",
                                   row->hook, row->code, row->hook));
    row->handoff = latest->row->id;
    return true;
}

/* Nobody is there to hear a refusal, so the row keeps it. False if the fault is ours. */
static bool note_refusal(struct call *call, struct hook_delivery_row *row, struct error *err)
{
    bool may_pass = err->code == ERR_UNKNOWN_CONTRACT || err->code == ERR_COULD_NOT_CHECK;
    bool is_malformed = err->code == ERR_INVALID_SUBJECT || err->code == ERR_INVALID_PARAMS ||
                        err->code == ERR_HOOK_EXPRESSION;

    call->change.count = 0;
    call->repairs.is_in_change = false;
    if (!may_pass && error_kind(err->code)->status >= 500)
        return false;
    row->handoff = json_text(json_get(call->details, "handoff"));
    set_outcome(call, row,
                may_pass       ? HOOK_WAITING
                : is_malformed ? HOOK_FAILED
                               : HOOK_REFUSED,
                err);
    return may_pass || is_late(row) || withdraw_pass(call, row, err);
}

static void act_as_hook(struct call *call, const char *hook)
{
    call->caller =
        (struct caller){.name = arena_printf(call->arena, "hook:%s", hook), .has_every_role = true};
}

/* Submits the work of a waiting delivery, and notes in `row` what came of it. */
static bool take(struct call *call, struct hook_delivery_row *row, const cJSON *work,
                 struct error *err)
{
    struct submission submission = {
        .contract = row->contract,
        .subject = json_get(work, "subject"),
        .params = json_get(work, "params"),
        .given = {.evidence = json_get(work, "evidence"), .hook = row->hook},
        .may_defer = true,
    };
    const char *failure = json_text(json_get(work, "failure"));
    struct submitted submitted;
    struct rounds rounds;

    act_as_hook(call, row->hook);
    if (failure) {
        error_set(err, ERR_HOOK_EXPRESSION, "%s", failure);
        return note_refusal(call, row, err);
    }
    if (!rounds_find(call, submission.contract, submission.subject, &rounds, err))
        return note_refusal(call, row, err);
    if (must_let_check_end(rounds.latest))
        return true;
    if (!submission_submit(call, &submission, &submitted, err))
        return note_refusal(call, row, err);
    set_outcome(call, row, HOOK_TAKEN, NULL);
    row->handoff = submitted.handoff->row->id;
    row->state = state_rule(submitted.handoff->state)->name;
    return true;
}

/* An expression that fails once the subject is known is still news of that subject. So it becomes
 * work that takes its turn, and fails then. False if there is no subject. */
static bool keep_failure(struct arena *arena, cJSON **work, const struct error *why)
{
    const cJSON *subject = json_get(*work, "subject");

    if (!subject)
        return false;
    *work = json_object(arena);
    json_set(arena, *work, "subject", json_share(arena, subject));
    json_set_string(arena, *work, "failure", arena_strdup(arena, why->message));
    return true;
}

/* Fills the row's event, and its subject if there is work. */
static bool interpret(struct arena *arena, const struct hook *hook,
                      const struct hook_message *message, struct hook_delivery_row *row,
                      cJSON **work, struct error *err)
{
    struct bytes text;
    const cJSON *payload =
        encoding_decode(arena, message->payload, &text, err) ? json_read(arena, text, err) : NULL;
    const char *event = message->event ? message->event : json_text(json_get(payload, "type"));

    *work = NULL;
    row->event = text_printable(arena, text_clip(arena, event ? event : "", LONGEST_EVENT), false);
    if (!payload)
        return false;
    if (text_equal(row->event, hook->sender->test_event))
        return true;
    if (!hook_apply(arena, hook, event ? event : "", payload, work, err) &&
        !keep_failure(arena, work, err))
        return false;
    if (!*work)
        return true;
    const cJSON *subject = json_get(*work, "subject");
    row->subject = rounds_identity(arena, subject);
    row->contract = row->subject ? hook->contract : NULL;
    return row->subject ||
           FAIL(err, ERR_INVALID_SUBJECT,
                "subject: it must be a short text or a whole number, or parts that are, and is %s",
                json_excerpt(arena, subject, 200));
}

/* An admission that is under way has not seen this delivery wait, and is made to conflict. */
static bool hold_back_admission(struct call *call, const struct hook_delivery_row *row,
                                struct error *err)
{
    struct handoff *latest;

    if (!find_latest(call, row, &latest, err))
        return false;
    if (latest)
        (latest->state == STATE_CLEARED ? change_update : change_guard)(
            &call->change, &handoffs_table, latest->row);
    return true;
}

/* Two deliveries that race for one turn conflict, so the last turn needs no guard. */
static bool join_line(struct call *call, struct hook_delivery_row *row, const cJSON *work,
                      struct error *err)
{
    bool must_wait;

    if (!read_last_hook_turn(call_reading(call, err), row->contract, row->subject, &row->turn,
                             &must_wait))
        return false;
    row->turn++;
    set_outcome(call, row, HOOK_WAITING, NULL);
    if (!must_wait && !take(call, row, work, err) && call->wanted_lane <= call->lane)
        return false;
    call->wanted_lane = call->lane;
    if (!hook_delivery_is(row, HOOK_WAITING))
        return true;
    row->work = json_print(call->arena, work, JSON_COMPACT);
    call->news |= NEWS_FOR_DUTIES;
    return hold_back_admission(call, row, err);
}

static bool consider(struct call *call, const struct hook *hook, const struct hook_message *message,
                     struct hook_delivery_row *row, struct error *err)
{
    struct error why;
    cJSON *work;

    if (!interpret(call->arena, hook, message, row, &work, &why))
        set_outcome(call, row, HOOK_FAILED, &why);
    else if (!work)
        set_outcome(call, row, HOOK_IGNORED, NULL);
    else
        return join_line(call, row, work, err);
    return true;
}

/* A delivery that has not counted may be sent again once the cause is mended. It must be the very
 * same, event included, and must not overtake later news of its subject. */
static bool deserves_second_try(const struct call *call, const struct hook_delivery_row *first,
                                const struct hook_message *message, bool *deserves,
                                struct error *err)
{
    int64_t last_turn = 0;
    bool is_waiting;

    *deserves = !hook_delivery_is(first, HOOK_TAKEN) && !hook_delivery_is(first, HOOK_WAITING) &&
                !is_late(first) && text_equal(first->fingerprint, message->fingerprint) &&
                (!message->event || text_equal(first->event, message->event));
    if (*deserves && first->subject &&
        !read_last_hook_turn(call_reading(call, err), first->contract, first->subject, &last_turn,
                             &is_waiting))
        return false;
    *deserves = *deserves && last_turn == first->turn;
    return true;
}

static bool is_unchanged(const struct hook_delivery_row *was, const struct hook_delivery_row *now)
{
    return text_equal(was->outcome, now->outcome) && text_equal(was->code, now->code);
}

static bool receive_again(struct call *call, const struct hook *hook,
                          const struct hook_message *message, struct hook_delivery_row *row,
                          struct hook_received *received, struct error *err)
{
    const struct hook_delivery_row *first = received->row;
    bool deserves;

    if (!deserves_second_try(call, first, message, &deserves, err) ||
        (deserves && !consider(call, hook, message, row, err)))
        return false;
    if (!deserves || is_unchanged(first, row)) {
        call->change.count = 0; /* a duplicate withdraws no pass a second time */
        return true;
    }
    row->id = first->id;
    row->sender_id = first->sender_id;
    row->received_at = first->received_at;
    row->revision = first->revision;
    change_update(&call->change, &hook_deliveries_table, row);
    *received = (struct hook_received){row, false};
    return true;
}

bool hook_delivery_receive(struct call *call, const struct hook *hook,
                           const struct hook_message *message, struct hook_received *received,
                           struct error *err)
{
    struct hook_delivery_row *row = arena_alloc(call->arena, sizeof *row), *first;

    *row = (struct hook_delivery_row){.id = random_id(call->arena, call->now),
                                      .hook = hook->name,
                                      .sender_id = message->id,
                                      .fingerprint = message->fingerprint,
                                      .received_at = call->now};
    if (!read_same_hook_delivery(call_reading(call, err), row, &first))
        return false;
    *received = (struct hook_received){first ? first : row, first != NULL};
    if (first)
        return receive_again(call, hook, message, row, received, err);
    if (!consider(call, hook, message, row, err))
        return false;
    change_insert(&call->change, &hook_deliveries_table, row);
    return true;
}

static bool take_stored(struct call *call, struct hook_delivery_row *row, struct error *err)
{
    const cJSON *work = stored_json(call->arena, row->work, err);
    return work && take(call, row, work, err);
}

static bool give_up(struct call *call, struct hook_delivery_row *row, struct error *err)
{
    act_as_hook(call, row->hook);
    error_set(err, ERR_TOO_LARGE, "taking it needs more memory than --max-request-memory allows");
    return note_refusal(call, row, err);
}

static bool resume(struct call *call, const char *id, bool is_too_large, struct error *err)
{
    struct hook_delivery_row *row;

    if (!read_hook_delivery(call_reading(call, err), id, &row))
        return false;
    if (!row || !hook_delivery_is(row, HOOK_WAITING))
        return true;
    const struct hook_delivery_row before = *row;
    if (!(is_too_large ? give_up : take_stored)(call, row, err))
        return false;
    if (is_unchanged(&before, row))
        return true;
    change_update(&call->change, &hook_deliveries_table, row);
    /* The next in line may be due now, and a claim that was held back may go on. */
    call->news |= NEWS_FOR_DUTIES | NEWS_FOR_ALL_INBOXES;
    const char *complaint = hook_delivery_complaint(call->arena, row);
    if (complaint)
        log_error("%s", complaint);
    return true;
}

static bool resume_to_take(struct call *call, const char *id, struct error *err)
{
    return resume(call, id, false, err);
}

static bool resume_to_give_up(struct call *call, const char *id, struct error *err)
{
    return resume(call, id, true, err);
}

/* One that cannot fit would block its subject for ever. */
bool hook_delivery_resume(struct call *call, const char *id, struct error *err)
{
    return call_run_or_give_up(call, resume_to_take, resume_to_give_up, id, err);
}

bool hook_delivery_require_none_waiting(const struct call *call, const struct handoff_row *handoff,
                                        struct error *err)
{
    int64_t turn;
    bool is_waiting;

    return read_last_hook_turn(call_reading(call, err), handoff->contract, handoff->subject, &turn,
                               &is_waiting) &&
           (!is_waiting ||
            FAIL(err, ERR_NOT_READY,
                 "a webhook has later news of this subject, which must be checked first"));
}
