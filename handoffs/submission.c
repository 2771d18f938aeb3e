#include "handoffs/submission.h"

#include "base/digest.h"
#include "handoffs/attempt.h"
#include "handoffs/event.h"
#include "handoffs/preview.h"
#include "handoffs/recovery.h"
#include "handoffs/rounds.h"
#include "system/clock.h"

#include <inttypes.h>

enum occasion {
    DRY_RUN,
    FOR_REAL
};

/* A submission, judged and not yet recorded. */
struct judged {
    struct evaluation evaluation;
    bool repeats; /* it is the state that is cleared, and it still passes */
};

static struct evaluation evaluate_for(struct call *call, const struct handoff *handoff,
                                      const struct inheritance *given, int64_t attempt,
                                      enum occasion occasion)
{
    struct situation situation = handoff_situation(handoff, given, attempt, call->now);
    struct world world = {.surroundings = call->gate->surroundings};
    bool is_live = handoff_lane(handoff) != LANE_QUICK;

    if (occasion == FOR_REAL && is_live)
        recovery_label(call, handoff, &world);
    struct evaluation evaluation = evaluate(call->arena, handoff->contract, &situation, &world);
    if (evaluation.journal)
        recovery_hold(call, handoff, evaluation.journal, world.journal_id);
    if (is_live) /* a token's time runs from the end of a slow check */
        call->now = clock_now();
    return evaluation;
}

static bool refuse_if_admitted(struct call *call, const struct handoff *handoff,
                               const char *state_digest, struct error *err)
{
    struct admission_row *admission;

    if (!read_admission_of_state(call_reading(call, err), handoff->row, state_digest, &admission))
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
                                 const struct inheritance *given, struct error *err)
{
    const struct handoff *latest = rounds->latest;

    if (latest && latest->row->attempt > 0) {
        if (!call_require_lane(call, handoff_lane(latest), err))
            return;
        struct evaluation evaluation =
            evaluate_for(call, latest, given, latest->row->attempt, DRY_RUN);
        if (!refuse_if_admitted(call, latest, evaluation.state_digest, err))
            return;
    }
    error_set(err, ERR_NOT_OPENED,
              "the contract \"%s\" has params, so each round must be opened first with POST "
              "/v1/handoffs/open",
              rounds->contract->name);
}

static struct handoff *find_handoff(struct call *call, const struct submission *submission,
                                    struct error *err)
{
    struct rounds rounds;

    if (!rounds_find(call, submission->contract, submission->subject, &rounds, err) ||
        !caller_require_role(&call->caller, rounds.contract->from, "submitting", err))
        return NULL;
    if (!rounds.is_undecided && rounds.contract->param_count > 0) {
        refuse_as_not_opened(call, &rounds, &submission->given, err);
        return NULL;
    }
    struct handoff *handoff = rounds.is_undecided
                                  ? rounds.latest
                                  : rounds_begin(call, &rounds, json_object(call->arena), err);
    if (!handoff || state_rule(handoff->state)->on_evidence != EVIDENCE_IS_REFUSED)
        return handoff;
    call_add_detail(call, "handoff", json_string(call->arena, handoff->row->id));
    error_set(err, ERR_ESCALATED,
              "this handoff is escalated, and takes no evidence until a person has decided");
    return NULL;
}

static bool is_cleared_state(const struct handoff *handoff, const struct evaluation *evaluation)
{
    return handoff->state == STATE_CLEARED && !evaluation->journal &&
           text_equal(evaluation->state_digest, handoff->row->state_digest);
}

/* Sending the cleared state again is no new attempt, so a condition on `attempt` must not fail it.
 */
static bool repeats_cleared_state(struct call *call, const struct handoff *handoff,
                                  const struct inheritance *given, struct evaluation *evaluation)
{
    if (!is_cleared_state(handoff, evaluation))
        return false;
    struct evaluation again =
        evaluation->verdict == VERDICT_PASS
            ? *evaluation
            : evaluate_for(call, handoff, given, handoff->row->attempt, DRY_RUN);
    if (again.verdict != VERDICT_PASS || !is_cleared_state(handoff, &again))
        return false;
    *evaluation = again;
    evaluation->situation.attempt = handoff->row->attempt;
    return true;
}

static bool judge_given(struct call *call, const struct handoff *handoff,
                        const struct inheritance *given, enum occasion occasion,
                        struct judged *judged, struct error *err)
{
    const struct evaluation *evaluation = &judged->evaluation;
    bool has_past = handoff->row->round > 1 || handoff->row->attempt > 0;

    if (!call_require_lane(call, handoff_lane(handoff), err))
        return false;
    judged->evaluation = evaluate_for(call, handoff, given, handoff->row->attempt + 1, occasion);
    if (evaluation->verdict == VERDICT_UNKNOWN)
        return FAIL(err, ERR_COULD_NOT_CHECK, "%s", evaluation->unknown);
    judged->repeats = repeats_cleared_state(call, handoff, given, &judged->evaluation);
    return !has_past || refuse_if_admitted(call, handoff, evaluation->state_digest, err);
}

static void record_received(struct call *call, struct handoff *handoff,
                            const struct inheritance *given, const char *given_digest)
{
    struct handoff_row *row = handoff->row;

    handoff_set_state(handoff, STATE_CHECKING);
    row->given_digest = given_digest;
    row->submitter_id = call->caller.key_id;
    row->submitter_name = call->caller.name;
    row->notice_event = 0;

    struct event event = event_begin(call, handoff, "received");
    cJSON *receipt = event_receipt(&event, "received");
    event_name_the_work(&event, receipt);
    json_set_string(call->arena, receipt, "given_digest", given_digest);
    json_set_string(call->arena, receipt, "state", row->state);
    event_seal(&event, receipt);
    event_set_given(&event, given->evidence, &given->artifacts);
    event_end(&event);
    row->pending_event = event.row->sequence;
    call->news |= NEWS_FOR_DUTIES;
}

/* False if the check must be made now: what is cleared already must not lose its token by being
 * sent again. */
static bool defer(struct call *call, struct handoff *handoff, const struct inheritance *given)
{
    const char *digest = attempt_given_digest(
        call->arena, digest_of_json(call->arena, given->evidence), &given->artifacts);
    bool is_same = text_equal(digest, handoff->row->given_digest);

    if (is_same && handoff->state == STATE_CLEARED)
        return false;
    if (!is_same || handoff->state != STATE_CHECKING)
        record_received(call, handoff, given, digest);
    return true;
}

bool submission_submit(struct call *call, const struct submission *submission,
                       struct submitted *submitted, struct error *err)
{
    struct handoff *handoff = find_handoff(call, submission, err);
    struct judged judged;

    *submitted = (struct submitted){.handoff = handoff};
    if (handoff && submission->may_defer && handoff_lane(handoff) != LANE_QUICK &&
        defer(call, handoff, &submission->given))
        return true;
    if (!handoff || !judge_given(call, handoff, &submission->given, FOR_REAL, &judged, err))
        return false;
    if (judged.repeats)
        submitted->token = attempt_token(call, handoff);
    if (submitted->token) {
        /* The token may have been spent while the probes were out. */
        if (handoff_lane(handoff) != LANE_QUICK)
            change_guard(&call->change, &handoffs_table, handoff->row);
        return true;
    }
    attempt_record(call, handoff, &judged.evaluation);
    if (handoff->state == STATE_CLEARED)
        submitted->token = attempt_token(call, handoff);
    return true;
}

cJSON *submission_preflight(struct call *call, const struct submission *submission,
                            struct error *err)
{
    const struct handoff *handoff = find_handoff(call, submission, err);
    struct judged judged;

    if (!handoff || !judge_given(call, handoff, &submission->given, DRY_RUN, &judged, err))
        return NULL;
    call->change.count = 0;
    struct preview preview = {&judged.evaluation, &handoff->subject, handoff->row->version,
                              handoff->row->round};
    return preview_view(call->arena, &preview);
}

/* Nobody is there to hear the refusal, so the handoff keeps it. */
static bool record_refusal(struct call *call, struct handoff *handoff, struct error *err)
{
    const char *notice = arena_strdup(call->arena, err->message);

    if (err->code == ERR_ALREADY_ADMITTED) {
        event_record_move(call, handoff, "refused",
                          handoff->row->attempt > 0 ? STATE_REJECTED : STATE_CANCELLED, notice);
        return true;
    }
    /* Only the first time, so that a long outage adds no more receipts. */
    if (err->code != ERR_COULD_NOT_CHECK || handoff->row->notice_event > 0)
        return false;
    event_record_move(call, handoff, "deferred", STATE_CHECKING,
                      arena_printf(call->arena,
                                   "There is no verdict yet, and the check will be tried again: %s",
                                   notice));
    return true;
}

bool submission_resume(struct call *call, const char *id, struct error *err)
{
    struct handoff *handoff = handoff_load(call, id, err);
    struct inheritance given;
    struct judged judged;

    if (!handoff || handoff->state != STATE_CHECKING)
        return handoff != NULL;
    call->caller =
        (struct caller){.key_id = handoff->row->submitter_id, .name = handoff->row->submitter_name};
    if (!call_require_lane(call, handoff_lane(handoff), err) ||
        !handoff_load_given(call, handoff, handoff->row->pending_event, &given, err))
        return false;
    if (!judge_given(call, handoff, &given, FOR_REAL, &judged, err))
        return record_refusal(call, handoff, err);
    attempt_record(call, handoff, &judged.evaluation);
    return true;
}
