#include "handoffs/submission.h"

#include "handoffs/attempt.h"
#include "handoffs/preview.h"
#include "handoffs/rounds.h"

#include <inttypes.h>

/* A submission, judged and not yet recorded. */
struct judged {
    struct handoff *handoff;
    struct evaluation evaluation;
    bool repeats; /* it is the state that is cleared, and it still passes */
};

static struct evaluation evaluate_for(const struct call *call, const struct handoff *handoff,
                                      const cJSON *evidence, int64_t attempt)
{
    struct situation situation = handoff_situation(handoff, evidence, attempt, call->now);
    return evaluate(call->arena, handoff->contract, &situation, NULL);
}

static bool refuse_if_admitted(struct call *call, const struct handoff *handoff,
                               const char *state_digest, struct error *err)
{
    struct admission_row *admission;

    if (!read_admission_of_state(call_reading(call, err), handoff->row, state_digest, &admission))
        return false;
    if (!admission)
        return true;
    call_add_detail(call, "handoff", json_string(call->arena, admission->handoff));
    return FAIL(err, ERR_ALREADY_ADMITTED,
                "this very state was admitted in round %" PRId64 "; submit a changed one%s",
                admission->round,
                handoff->is_new || !state_is_undecided(handoff->state)
                    ? ", or open the handoff anew to run the same again"
                    : "");
}

/* A submission that is only late, such as a retry, learns that before it is told to open. */
static void refuse_as_not_opened(struct call *call, const struct rounds *rounds,
                                 const cJSON *evidence, struct error *err)
{
    const struct handoff *latest = rounds->latest;

    if (latest && !refuse_if_admitted(
                      call, latest,
                      evaluate_for(call, latest, evidence, latest->row->attempt).state_digest, err))
        return;
    error_set(err, ERR_NOT_OPENED,
              "the contract \"%s\" has params, so each round must be opened first with POST "
              "/v1/handoffs/open",
              rounds->contract->name);
}

static bool find_handoff(struct call *call, const struct submission *submission,
                         struct handoff **handoff, struct error *err)
{
    struct rounds rounds;

    if (!rounds_find(call, submission->contract, submission->subject, &rounds, err) ||
        !caller_require_role(&call->caller, rounds.contract->from, "submitting", err))
        return false;
    if (!rounds.is_undecided && rounds.contract->param_count > 0) {
        refuse_as_not_opened(call, &rounds, submission->evidence, err);
        return false;
    }

    *handoff = rounds.is_undecided ? rounds.latest
                                   : rounds_begin(call, &rounds, json_object(call->arena), err);
    if (!*handoff)
        return false;
    if (state_rule((*handoff)->state)->on_evidence != EVIDENCE_IS_REFUSED)
        return true;
    call_add_detail(call, "handoff", json_string(call->arena, (*handoff)->row->id));
    return FAIL(err, ERR_ESCALATED,
                "this handoff is escalated, and takes no evidence until a person has decided");
}

/* Sending the cleared state again is no new attempt, so it is judged as the attempt that it was. */
static bool repeats_cleared_state(const struct call *call, const cJSON *evidence,
                                  struct judged *judged)
{
    const struct handoff *handoff = judged->handoff;

    if (handoff->state != STATE_CLEARED ||
        !text_equal(judged->evaluation.state_digest, handoff->row->state_digest))
        return false;
    struct evaluation again = evaluate_for(call, handoff, evidence, handoff->row->attempt);
    if (again.verdict != VERDICT_PASS ||
        !text_equal(again.state_digest, handoff->row->state_digest))
        return false;
    judged->evaluation = again;
    return true;
}

static bool judge_submission(struct call *call, const struct submission *submission,
                             struct judged *judged, struct error *err)
{
    if (!find_handoff(call, submission, &judged->handoff, err))
        return false;

    const struct handoff *handoff = judged->handoff;
    bool has_past = handoff->row->round > 1 || handoff->row->attempt > 0;
    judged->evaluation =
        evaluate_for(call, handoff, submission->evidence, handoff->row->attempt + 1);
    judged->repeats = repeats_cleared_state(call, submission->evidence, judged);
    return !has_past || refuse_if_admitted(call, handoff, judged->evaluation.state_digest, err);
}

bool submission_submit(struct call *call, const struct submission *submission,
                       struct submitted *submitted, struct error *err)
{
    struct judged judged;

    if (!judge_submission(call, submission, &judged, err))
        return false;
    *submitted = (struct submitted){judged.handoff,
                                    judged.repeats ? attempt_token(call, judged.handoff) : NULL};
    if (submitted->token)
        return true;
    attempt_record(call, judged.handoff, &judged.evaluation);
    if (judged.handoff->state == STATE_CLEARED)
        submitted->token = attempt_token(call, judged.handoff);
    return true;
}

cJSON *submission_preflight(struct call *call, const struct submission *submission,
                            struct error *err)
{
    struct judged judged;

    if (!judge_submission(call, submission, &judged, err))
        return NULL;
    call->change.count = 0;

    const struct handoff *handoff = judged.handoff;
    struct preview preview = {&judged.evaluation, &handoff->subject, handoff->row->version,
                              handoff->row->round};
    return preview_view(call->arena, &preview);
}
