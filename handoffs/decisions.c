#include "handoffs/decisions.h"

#include "contracts/feedback.h"
#include "handoffs/attempt.h"
#include "handoffs/catalog.h"
#include "handoffs/findings.h"
#include "handoffs/finish.h"
#include "handoffs/history.h"
#include "handoffs/rounds.h"
#include "handoffs/sitting.h"
#include "handoffs/view.h"

enum {
    LONGEST_REMINDER = 1500
};

const char *const decision_names[] = {"approve", "waive",    "return", "requeue",
                                      "cancel",  "rollback", "repin",  NULL};

static void lift_limits(struct handoff *handoff)
{
    handoff->row->attempts_from = handoff->row->attempt;
    handoff->row->is_past_limit = true;
}

/* What the conditions found stays in the feedback, behind the person's words. */
static bool send_back(const struct sitting *sitting, struct error *err)
{
    struct arena *arena = sitting->call->arena;
    struct handoff *handoff = sitting->handoff;
    struct feedback feedback = {.failures = json_array(arena)};

    if (!handoff_load_story(sitting->call, handoff, err))
        return false;
    struct text text = {.arena = arena};
    JSON_EACH (failure, pointer_get(arena, handoff->notice, "/next/failures")) {
        const char *condition = json_text(json_get(failure, "condition"));
        if (!condition)
            continue;
        json_append(arena, feedback.failures, json_share(arena, failure));
        text_printf(&text, "%sFailed \"%s\": %s", text.size ? "\n" : "", condition,
                    json_text(json_get(failure, "message")));
    }
    feedback.text = text.size ? text_clip(arena, text_string(&text), LONGEST_REMINDER) : NULL;
    lift_limits(handoff);
    handoff->approvals = handoff->waivers = NULL;
    handoff_set_state(handoff, handoff->row->attempt > 0 ? STATE_REJECTED : STATE_OPEN);
    sitting_record(sitting, NULL,
                   findings_of_feedback(arena, feedback, sitting_words(sitting, "Returned")));
    return true;
}

static bool require_evidence(const struct handoff *handoff, struct error *err)
{
    return handoff->row->check_event > 0 ||
           FAIL(err, ERR_WRONG_STATE,
                "this handoff has had no attempt, so there is nothing to check again");
}

static bool requeue(const struct sitting *sitting, struct error *err)
{
    struct handoff *handoff = sitting->handoff;

    if (!require_evidence(handoff, err))
        return false;
    lift_limits(handoff);
    sitting_record(sitting, NULL, NULL);
    return attempt_repeat(sitting->call, handoff, handoff, handoff->row->check_event, err);
}

void decisions_cancel(struct call *call, struct handoff *handoff, const char *reason)
{
    const struct sitting sitting = {call, handoff,
                                    &(struct decision){.kind = ON_CANCEL, .reason = reason}, NULL};

    handoff_set_state(handoff, STATE_CANCELLED);
    sitting_record(&sitting, NULL,
                   findings_of_notice(call->arena, sitting_words(&sitting, "Cancelled"), NULL));
}

static bool cancel(const struct sitting *sitting, struct error *err)
{
    struct handoff *handoff = sitting->handoff;
    const struct finish finish = {.outcome = FINISH_CANCELLED, .reason = sitting->decision->reason};

    if (state_answer(handoff->state, ON_END) == BY_OUTCOME &&
        (!handoff_load_story(sitting->call, handoff, err) ||
         (handoff->admission &&
          !finish_record(sitting->call, handoff, handoff->admission, &finish, err))))
        return false;
    decisions_cancel(sitting->call, handoff, sitting->decision->reason);
    return true;
}

/* The subject and params that a handoff has must suit the version that it is to run under. */
static bool require_fit(struct arena *arena, const struct handoff *handoff,
                        const struct contract *contract, struct subject *subject, struct error *err)
{
    if (!subject_read(arena, contract, handoff->subject.value, subject, err) ||
        !contract_check_params(arena, contract, handoff->params, err))
        return FAIL(err, ERR_WRONG_STATE,
                    "the current version of the contract does not take this handoff: %s",
                    err->message);
    for (size_t i = 0; i < contract->upstream_count && handoff->row->check_event > 0; i++) {
        if (!contract_has_upstream(handoff->contract, contract->upstream[i]) ||
            !text_equal(contract->from, handoff->contract->from))
            return FAIL(
                err, ERR_UPSTREAM_MISSING,
                "the current version needs an upstream handoff of \"%s\", which this one lacks",
                contract->upstream[i]);
    }
    return true;
}

static bool roll_back(const struct sitting *sitting, struct error *err)
{
    struct call *call = sitting->call;
    const struct handoff *earlier = sitting->handoff;
    struct rounds rounds;

    if (!require_evidence(earlier, err) ||
        !rounds_find(call, earlier->row->contract, earlier->subject.value, &rounds, err))
        return false;
    rounds.contract = catalog_current(call, rounds.current, err);
    if (!rounds.contract ||
        !require_fit(call->arena, earlier, rounds.contract, &rounds.subject, err))
        return false;
    if (rounds.is_undecided)
        event_record_move(call, rounds.latest, "superseded", STATE_SUPERSEDED,
                          sitting_words(sitting, "Rolled back"));
    struct handoff *fresh = rounds_begin(call, &rounds, earlier->params, err);
    if (!fresh || !ranks_lift(call, fresh, earlier, err))
        return false;

    handoff_guard_evidence(call, earlier->row);
    fresh->row->opened_round = fresh->row->round;
    fresh->row->is_past_limit = true;
    fresh->row->submitters = earlier->row->submitters;
    cJSON *extra = json_object(call->arena);
    json_set_string(call->arena, extra, "source", earlier->row->id);
    sitting_record(&(struct sitting){call, fresh, sitting->decision, NULL}, extra, NULL);
    sitting->decided->handoff = fresh;
    return attempt_repeat(call, fresh, earlier, earlier->row->check_event, err);
}

static bool repin(const struct sitting *sitting, struct error *err)
{
    struct call *call = sitting->call;
    struct handoff *handoff = sitting->handoff;
    struct handoff_row *row = handoff->row;
    const struct contract_row *current = caller_require_right(&call->caller, RIGHT_ADMIN, err)
                                             ? catalog_find(call, row->contract, err)
                                             : NULL;
    const struct contract *contract = current ? catalog_current(call, current, err) : NULL;

    if (!contract || current->version == row->version)
        return contract != NULL;
    if (!require_fit(call->arena, handoff, contract, &handoff->subject, err))
        return false;
    if (row->pending_event && contract->upstream_count > 0)
        return FAIL(err, ERR_WRONG_STATE, "wait for the check that is under way before you repin");
    change_guard(&call->change, &contracts_table, current);
    row->repinned_from = row->repinned_from ? row->repinned_from : row->version;
    row->version = current->version;
    row->contract_digest = contract->digest;
    row->from = contract->from;
    row->to = contract->to;
    handoff->contract = contract;
    handoff->approvals = handoff->waivers = NULL;

    bool checks = state_answer(handoff->state, ON_REPIN) == BY_CHECK && row->check_event > 0;
    if (handoff->state == STATE_OPEN)
        handoff_set_state(handoff, STATE_OPEN); /* its inbox may be another role's now */
    sitting_record(sitting, NULL, NULL);
    return !checks || attempt_repeat(call, handoff, handoff, row->check_event, err);
}

static bool require_seen_state(const struct sitting *sitting, struct error *err)
{
    const struct decision *decision = sitting->decision;

    if (decision->condition && decision->kind != ON_WAIVE)
        return error_refuse_at(err, "/condition", "only \"waive\" takes a \"condition\"");
    if (!decision->state_digest && (decision->kind == ON_APPROVE || decision->kind == ON_WAIVE))
        return error_refuse_at(
            err, "/state_digest",
            "\"state_digest\" is missing: give that of the state that you looked at");
    return !decision->state_digest ||
           text_equal(decision->state_digest, sitting->handoff->row->state_digest) ||
           FAIL(err, ERR_STATE_CHANGED,
                "the handoff's state has changed since you looked at it; look again before you "
                "decide");
}

static bool require_seen_revision(const struct sitting *sitting, struct error *err)
{
    const struct decision *decision = sitting->decision;

    if (!decision->revision)
        return true;
    if (decision->kind == ON_ROLLBACK) /* the others update the row, which guards it */
        change_guard(&sitting->call->change, &handoffs_table, sitting->handoff->row);
    return view_revision(sitting->handoff) == decision->revision ||
           FAIL(err, ERR_STATE_CHANGED,
                "the handoff has moved on since you looked at it, and is %s; look again before you "
                "decide",
                state_rule(sitting->handoff->state)->name);
}

bool decisions_make(struct call *call, const struct decision *decision, struct decided *decided,
                    struct error *err)
{
    static bool (*const carry_out[])(const struct sitting *, struct error *) = {
        [ON_APPROVE] = sitting_approve,
        [ON_WAIVE] = sitting_waive,
        [ON_RETURN] = send_back,
        [ON_REQUEUE] = requeue,
        [ON_CANCEL] = cancel,
        [ON_ROLLBACK] = roll_back,
        [ON_REPIN] = repin,
    };
    const struct sitting sitting = {call, handoff_load(call, decision->handoff, err), decision,
                                    decided};

    *decided = (struct decided){.handoff = sitting.handoff};
    if (!sitting.handoff || !require_seen_state(&sitting, err) ||
        !require_seen_revision(&sitting, err))
        return false;
    if (decision->kind != ON_CANCEL && !handoff_require_evidence(call, sitting.handoff->row, err))
        return false;
    if (state_answer(sitting.handoff->state, decision->kind) == NO)
        return FAIL(err, ERR_WRONG_STATE, "a handoff that is %s does not take the decision \"%s\"",
                    state_rule(sitting.handoff->state)->name, decision_names[decision->kind]);
    if (carry_out[decision->kind](&sitting, err))
        return true;
    if (err->code == ERR_COULD_NOT_CHECK &&
        !handoff_evidence_is_visible(&call->caller, sitting.handoff))
        error_set(err, ERR_COULD_NOT_CHECK,
                  "a live fact could not be observed; nothing has changed, so try again");
    return false;
}

static cJSON *decision_view(const struct call *call, const struct handoff *handoff,
                            const struct event_row *event, struct error *err)
{
    const cJSON *receipt = json_first(stored_json(call->arena, event->receipts, err));
    if (!receipt)
        return NULL;

    cJSON *view = json_copy(call->arena, receipt);
    json_set_string(call->arena, view, "reason",
                    handoff_evidence_is_visible(&call->caller, handoff) ? event->note : NULL);
    return view;
}

cJSON *decisions_list(const struct call *call, const char *id, struct page page, struct error *err)
{
    return history_page(call, id, "decision", page, decision_view, err);
}
