#include "handoffs/submission.h"

#include "base/digest.h"
#include "handoffs/attempt.h"
#include "handoffs/event.h"
#include "handoffs/preview.h"
#include "handoffs/rounds.h"
#include "handoffs/upstream.h"

#include <inttypes.h>

static bool refuse_if_admitted(struct call *call, const struct attempt *attempt, struct error *err)
{
    const struct handoff *handoff = attempt->handoff;
    struct admission_row *admission = NULL;
    bool has_past = handoff->row->round > 1 || handoff->row->attempt > 0;

    if (has_past && !read_admission_of_state(call_reading(call, err), handoff->row,
                                             attempt->evaluation.state_digest, &admission))
        return false;
    if (!admission)
        return true;
    bool is_over = handoff->is_new || !state_is_undecided(handoff->state);
    call_add_detail(call, "handoff", json_string(call->arena, admission->handoff));
    return FAIL(err, ERR_ALREADY_ADMITTED,
                "this very state was admitted in round %" PRId64 "; submit a changed one%s",
                admission->round,
                is_over ? ", or open the handoff anew to run the same again" : "");
}

/* A submission that is only late, such as a retry, learns that before it is told to open. */
static void refuse_as_not_opened(struct call *call, const struct rounds *rounds,
                                 struct submission *submission, struct error *err)
{
    struct handoff *latest = rounds->latest;
    struct attempt attempt;

    if (latest && latest->row->attempt > 0 &&
        upstream_find(call, latest, submission->upstream, &submission->given.upstream, err) &&
        attempt_judge(call, latest, &submission->given, latest->row->attempt, DRY_RUN, &attempt,
                      err) &&
        !refuse_if_admitted(call, &attempt, err))
        return;
    if (call->wanted_lane <= call->lane)
        error_set(err, ERR_NOT_OPENED,
                  "the contract \"%s\" has params, so each round must be opened first with POST "
                  "/v1/handoffs/open",
                  rounds->contract->name);
}

/* The handoff that takes the submission, whose upstream it fills in. */
static struct handoff *find_handoff(struct call *call, struct submission *submission,
                                    struct error *err)
{
    struct rounds rounds;

    if (!rounds_find(call, submission->contract, submission->subject, &rounds, err) ||
        !caller_require_role(&call->caller, rounds.contract->from, "submitting", err))
        return NULL;
    if (!rounds.is_undecided && rounds.contract->param_count > 0) {
        refuse_as_not_opened(call, &rounds, submission, err);
        return NULL;
    }
    struct handoff *handoff = rounds.is_undecided
                                  ? rounds.latest
                                  : rounds_begin(call, &rounds, json_object(call->arena), err);
    if (!handoff || state_answer(handoff->state, ON_EVIDENCE) != NO)
        return handoff && upstream_find(call, handoff, submission->upstream,
                                        &submission->given.upstream, err)
                   ? handoff
                   : NULL;
    call_add_detail(call, "handoff", json_string(call->arena, handoff->row->id));
    error_set(err, ERR_ESCALATED,
              "this handoff is escalated, and takes no evidence until a person has decided");
    return NULL;
}

static bool has_passed(const struct handoff *handoff)
{
    return handoff->state == STATE_CLEARED || handoff->state == STATE_AWAITING_APPROVAL;
}

static bool is_passed_state(const struct attempt *attempt)
{
    return has_passed(attempt->handoff) && !attempt->evaluation.journal &&
           text_equal(attempt->evaluation.state_digest, attempt->handoff->row->state_digest);
}

/* Sending the state that has passed again is no new attempt, so a condition on `attempt` must not
 * fail it. */
static bool repeats_passed_state(struct call *call, struct attempt *attempt)
{
    int64_t number = attempt->handoff->row->attempt;
    struct attempt again = *attempt;
    struct error ignored;

    if (!is_passed_state(attempt))
        return false;
    if (again.evaluation.verdict != VERDICT_PASS &&
        !attempt_judge(call, attempt->handoff, attempt->given, number, DRY_RUN, &again, &ignored))
        return false;
    if (again.evaluation.verdict != VERDICT_PASS || !is_passed_state(&again))
        return false;
    *attempt = again;
    attempt->evaluation.situation.attempt = number;
    return true;
}

/* A worker's evidence is no rollback, even in a round that began as one. */
static void name_submitter(const struct call *call, const struct attempt *attempt)
{
    handoff_add_submitter(call, attempt->handoff, attempt->evaluation.state_digest);
    attempt->handoff->row->lifted_rank = NULL;
}

/* The subject's work that a submission would push aside, though it has passed or is admitted. */
static const struct handoff *work_at_stake(const struct handoff *handoff)
{
    if (handoff->follows && handoff->follows->state == STATE_ADMITTED)
        return handoff->follows;
    return has_passed(handoff) ? handoff : NULL;
}

/* An older build that arrives late must not take the place of the one that outranks it. */
static bool refuse_if_late(struct call *call, const struct attempt *attempt, struct error *err)
{
    const struct handoff *newer = work_at_stake(attempt->handoff);
    struct passage passage;

    if (!newer || !attempt->handoff->contract->order_by)
        return true;
    if (!passage_plan(call, attempt->handoff, &attempt->evaluation, &passage, err))
        return false;
    if (passage.landing.state != STATE_SUPERSEDED)
        return true;
    call_add_detail(call, "handoff", json_string(call->arena, newer->row->id));
    return FAIL(err, ERR_SUPERSEDED, "%s The subject's handoff is left as it is.",
                passage.landing.notice);
}

/* Records an attempt as the work of the call's caller. */
static bool take_attempt(struct call *call, const struct attempt *attempt, struct error *err)
{
    name_submitter(call, attempt);
    return refuse_if_admitted(call, attempt, err) && refuse_if_late(call, attempt, err) &&
           attempt_record(call, attempt, err);
}

static void record_received(struct call *call, struct handoff *handoff,
                            const struct inheritance *given, const char *given_digest)
{
    struct handoff_row *row = handoff->row;

    handoff_set_state(handoff, STATE_CHECKING);
    row->given_digest = given_digest;
    row->notice_event = 0;

    struct event event = event_begin(call, handoff, "received");
    cJSON *receipt = event_receipt(&event, "received");
    event_name_the_work(&event, receipt);
    json_set_string(call->arena, receipt, "given_digest", given_digest);
    json_set_string(call->arena, receipt, "state", row->state);
    event_seal(&event, receipt);
    event_set_given(&event, given);
    event_end(&event);
    row->pending_event = event.row->sequence;
    call->news |= NEWS_FOR_DUTIES;
}

/* False if the check must be made now: work that has passed or is admitted must not be pushed aside
 * by a retry of itself, or by an older build. */
static bool defer(struct call *call, struct handoff *handoff, const struct inheritance *given)
{
    const char *digest =
        attempt_given_digest(call->arena, digest_of_json(call->arena, given->evidence), given);
    const struct handoff *at_stake = work_at_stake(handoff);

    if (at_stake &&
        (handoff->contract->order_by || text_equal(digest, at_stake->row->given_digest)))
        return false;
    if (handoff->state != STATE_CHECKING || !text_equal(digest, handoff->row->given_digest))
        record_received(call, handoff, given, digest);
    return true;
}

static const char *token_if_cleared(const struct call *call, const struct handoff *handoff)
{
    return handoff->state == STATE_CLEARED ? attempt_token(call, handoff) : NULL;
}

static void note_resending(struct call *call, struct handoff *handoff)
{
    if (!handoff_has_submitter(handoff, call->caller.key_id)) {
        handoff_add_submitter(call, handoff, handoff->row->state_digest);
        handoff_save(call, handoff);
    } else if (handoff_lane(handoff) != LANE_QUICK) { /* it may have moved on meanwhile */
        change_guard(&call->change, &handoffs_table, handoff->row);
    }
}

bool submission_submit(struct call *call, struct submission *submission,
                       struct submitted *submitted, struct error *err)
{
    struct handoff *handoff = find_handoff(call, submission, err);
    struct attempt attempt;

    *submitted = (struct submitted){.handoff = handoff};
    if (handoff && submission->may_defer && handoff_lane(handoff) != LANE_QUICK &&
        defer(call, handoff, &submission->given))
        return true;
    if (!handoff || !attempt_judge(call, handoff, &submission->given, handoff->row->attempt + 1,
                                   FOR_REAL, &attempt, err))
        return false;
    if (repeats_passed_state(call, &attempt)) {
        submitted->token = token_if_cleared(call, handoff);
        if (submitted->token || handoff->state != STATE_CLEARED) {
            note_resending(call, handoff);
            return true;
        }
    }
    if (!take_attempt(call, &attempt, err))
        return false;
    submitted->token = token_if_cleared(call, handoff);
    return true;
}

cJSON *submission_preflight(struct call *call, struct submission *submission, struct error *err)
{
    struct handoff *handoff = find_handoff(call, submission, err);
    struct attempt attempt;
    struct passage passage;

    if (!handoff || !attempt_judge(call, handoff, &submission->given, handoff->row->attempt + 1,
                                   DRY_RUN, &attempt, err))
        return NULL;
    bool repeats = repeats_passed_state(call, &attempt);
    if (!repeats)
        name_submitter(call, &attempt);
    if ((!repeats &&
         (!refuse_if_admitted(call, &attempt, err) || !refuse_if_late(call, &attempt, err))) ||
        !attempt_land(call, &attempt, &passage, err))
        return NULL;
    call->change.count = 0;
    return preview_view(call->arena, &(struct preview){&attempt.evaluation, &handoff->subject,
                                                       handoff->row->version, handoff->row->round,
                                                       &passage.landing});
}

/* Nobody is there to hear the refusal, so the handoff keeps it. */
static bool record_refusal(struct call *call, const struct handoff_row *as_read, struct error *err)
{
    const char *notice = arena_strdup(call->arena, err->message);
    bool is_final = err->code == ERR_ALREADY_ADMITTED || err->code == ERR_UPSTREAM_MISSING;

    call->change.count = 0;
    call->repairs.is_in_change = false;
    if (!is_final && err->code != ERR_COULD_NOT_CHECK)
        return false;
    /* The attempt that failed may have begun to change the row. */
    struct handoff_row *row = arena_alloc(call->arena, sizeof *row);
    *row = *as_read;
    struct handoff *handoff = handoff_from_row(call, row, err);
    if (!handoff)
        return false;
    if (is_final)
        event_record_move(call, handoff, "refused",
                          row->attempt > 0 || row->opened_round == row->round ? STATE_REJECTED
                                                                              : STATE_CANCELLED,
                          notice);
    else if (row->notice_event <= row->pending_event) /* a long outage adds one receipt */
        event_record_move(
            call, handoff, "deferred", STATE_CHECKING,
            arena_printf(call->arena,
                         "There is no verdict yet, and the check will be tried again: %s", notice));
    return true;
}

static bool act_as_sender(struct call *call, const struct handoff *handoff, struct error *err)
{
    struct event_row *event;

    if (!read_event_without_evidence(call_reading(call, err), handoff->row->id,
                                     handoff->row->pending_event, &event))
        return false;
    const cJSON *receipt =
        json_first(stored_json(call->arena, event ? event->receipts : NULL, err));
    call->caller = (struct caller){.key_id = json_text(json_get(receipt, "key_id")),
                                   .name = json_text(json_get(receipt, "by"))};
    return receipt != NULL;
}

bool submission_resume(struct call *call, const char *id, struct error *err)
{
    struct handoff *handoff = handoff_load(call, id, err);
    struct inheritance given;
    struct attempt attempt;

    if (!handoff || handoff->state != STATE_CHECKING)
        return handoff != NULL;
    const struct handoff_row read = *handoff->row;
    bool is_requeue = read.pending_event == read.check_event;
    if (!call_require_lane(call, handoff_lane(handoff), err) ||
        (!is_requeue && !act_as_sender(call, handoff, err)) ||
        !handoff_load_given(call, handoff, read.pending_event, &given, err))
        return false;
    if (attempt_judge(call, handoff, &given, read.attempt + 1, FOR_REAL, &attempt, err) &&
        (is_requeue ? attempt_record : take_attempt)(call, &attempt, err))
        return true;
    return record_refusal(call, &read, err);
}
