#include "handoffs/finish.h"

#include "base/digest.h"
#include "handoffs/admission.h"
#include "handoffs/event.h"
#include "handoffs/findings.h"

const char *const finish_outcomes[] = {"done", "failed", "unusable", NULL};

/* An admission that was made with no key belongs to whoever has the role. */
static bool require_redeemer(const struct call *call, const struct handoff *handoff,
                             const struct admission_row *admission, struct error *err)
{
    if (!caller_require_role(&call->caller, handoff->row->to, "finishing", err))
        return false;
    return !admission->key_id || text_equal(admission->key_id, call->caller.key_id) ||
           FAIL(err, ERR_FORBIDDEN, "only the key that redeemed the token, \"%s\", may finish",
                admission->key_name);
}

static struct landing state_after_finish(struct arena *arena, const struct handoff *handoff,
                                         enum finish_outcome outcome)
{
    if (outcome == FINISH_DONE || !handoff->row->is_latest)
        return (struct landing){STATE_FINISHED, NULL};
    if (outcome == FINISH_FAILED)
        return (struct landing){STATE_ESCALATED, NULL};
    return state_after_return(arena, handoff->contract, handoff->row->attempt);
}

static const char *describe(struct arena *arena, const struct handoff *handoff,
                            const struct finish *finish)
{
    return arena_printf(arena, "The successor, %s, %s%s%s", handoff->row->to,
                        finish->outcome == FINISH_FAILED ? "failed" : "could not use this handoff",
                        finish->reason ? ": " : ".", finish->reason ? finish->reason : "");
}

static void record(struct call *call, struct handoff *handoff, struct admission_row *admission,
                   const struct finish *finish)
{
    struct arena *arena = call->arena;
    struct landing landing = state_after_finish(arena, handoff, finish->outcome);

    admission->outcome = finish_outcomes[finish->outcome];
    admission->reason = finish->reason;
    admission->finished_at = call->now;
    handoff->admission = admission;
    handoff_set_state(handoff, landing.state);

    struct event event = event_begin(call, handoff, "finish");
    cJSON *receipt = event_receipt(&event, "finished");
    json_set_string(arena, receipt, "admission", admission->id);
    json_set_string(arena, receipt, "outcome", admission->outcome);
    json_set_string(arena, receipt, "reason_digest",
                    finish->reason ? digest_of_bytes(arena, bytes_of(finish->reason)) : NULL);
    json_set_string(arena, receipt, "state", handoff->row->state);
    event_seal(&event, receipt);
    if (finish->outcome != FINISH_DONE)
        event_set_findings(
            &event, findings_of_notice(arena, describe(arena, handoff, finish), landing.limit));
    event_end(&event);
    change_update(&call->change, &admissions_table, admission);
}

struct handoff *finish_admission(struct call *call, const struct finish *finish, struct error *err)
{
    struct admission_row *admission;
    struct handoff *handoff = admission_load(call, finish->admission, &admission, err);

    if (!handoff || !require_redeemer(call, handoff, admission, err))
        return NULL;
    if (finish->outcome == FINISH_UNUSABLE && !finish->reason) {
        error_set(err, ERR_INVALID_REQUEST,
                  "\"unusable\" needs a \"reason\", which the predecessor gets as its feedback");
        error_point(err, "/reason");
        return NULL;
    }
    if (admission->outcome && !text_equal(admission->outcome, finish_outcomes[finish->outcome])) {
        error_set(err, ERR_ALREADY_FINISHED, "this admission was finished as \"%s\" at %s",
                  admission->outcome, instant_format(call->arena, admission->finished_at));
        return NULL;
    }
    if (!admission->outcome)
        record(call, handoff, admission, finish);
    return handoff;
}
