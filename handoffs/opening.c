#include "handoffs/opening.h"

#include "base/digest.h"
#include "handoffs/event.h"
#include "handoffs/findings.h"
#include "handoffs/landing.h"
#include "handoffs/rounds.h"

static void record(struct call *call, struct handoff *handoff)
{
    struct arena *arena = call->arena;
    struct landing landing = landing_after_opening(arena, handoff->contract, handoff->row->round);

    handoff->row->opened_round = handoff->row->round;
    handoff_set_state(handoff, landing.state);

    struct event event = event_begin(call, handoff, "open");
    cJSON *receipt = event_receipt(&event, "opened");
    event_name_the_work(&event, receipt);
    json_set_string(arena, receipt, "params_digest", digest_of_json(arena, handoff->params));
    json_set_string(arena, receipt, "state", handoff->row->state);
    event_seal(&event, receipt);
    if (landing.notice)
        event_set_findings(&event, findings_of_notice(arena, NULL, landing.notice));
    event_end(&event);
}

struct handoff *opening_open(struct call *call, const struct opening *opening, struct error *err)
{
    const cJSON *params = opening->params ? opening->params : json_object(call->arena);
    struct rounds rounds;

    if (!rounds_find(call, opening->contract, opening->subject, &rounds, err) ||
        !contract_check_params(call->arena, rounds.contract, params, err))
        return NULL;
    if (!rounds.is_undecided) {
        struct handoff *handoff = rounds_begin(call, &rounds, params, err);
        if (handoff)
            record(call, handoff);
        return handoff;
    }
    if (json_equal(params, rounds.latest->params))
        return rounds.latest;
    call_add_detail(call, "handoff", json_string(call->arena, rounds.latest->row->id));
    error_set(err, ERR_ALREADY_OPENED,
              "this subject has an undecided round, which was opened with other params");
    return NULL;
}
