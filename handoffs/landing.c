#include "handoffs/landing.h"

#include <inttypes.h>

struct landing landing_after_opening(struct arena *arena, const struct contract *contract,
                                     int64_t round)
{
    if (contract->max_rounds == 0 || round <= contract->max_rounds)
        return (struct landing){.state = STATE_OPEN};
    return (struct landing){
        .state = STATE_ESCALATED,
        .notice = arena_printf(arena,
                               "Round %" PRId64 " is past the contract's max_rounds of %" PRId64
                               ", so a person must decide.",
                               round, contract->max_rounds),
    };
}

struct landing landing_after_return(struct arena *arena, const struct contract *contract,
                                    int64_t attempts_used)
{
    if (attempts_used < contract->max_attempts)
        return (struct landing){.state = STATE_REJECTED};
    return (struct landing){
        .state = STATE_ESCALATED,
        .notice = arena_printf(arena,
                               "The contract's max_attempts of %" PRId64
                               " is used up, so a person must decide.",
                               contract->max_attempts),
    };
}

/* The predecessor mends its own faults first; only then does the work go further back. */
static const char *role_to_return_to(const struct judgement *judgement)
{
    const char *role = NULL;

    for (size_t i = 0; i < judgement->count; i++) {
        const struct ruling *ruling = &judgement->rulings[i];
        if (!ruling_blocks(ruling) || ruling->condition->stage == STAGE_READY)
            continue;
        if (ruling->errored || !ruling->condition->return_to)
            return NULL;
        role = role ? role : ruling->condition->return_to;
    }
    return role;
}

static struct landing after_pass(struct arena *arena, const struct evaluation *evaluation,
                                 struct allowance allowance)
{
    const struct contract *contract = evaluation->contract;
    struct situation left = evaluation->situation;
    struct landing landing = {.state = allowance.approvals < contract->approvals
                                           ? STATE_AWAITING_APPROVAL
                                           : STATE_CLEARED};
    struct error why;

    left.evidence = evaluation->repaired.evidence;
    left.facts = evaluation->facts;
    if (placement_of(arena, contract, &left, &landing.placement, &why))
        return landing;
    landing = landing_after_return(arena, contract, left.attempt - allowance.attempts_from);
    landing.notice = arena_printf(arena, "%s%s%s", why.message, landing.notice ? "\n" : "",
                                  landing.notice ? landing.notice : "");
    return landing;
}

struct landing landing_after_check(struct arena *arena, const struct evaluation *evaluation,
                                   struct allowance allowance)
{
    struct landing landing = landing_after_opening(arena, evaluation->contract, allowance.round);

    if (landing.state == STATE_ESCALATED && !allowance.is_past_limit)
        return landing;
    if (evaluation->verdict == VERDICT_PASS)
        return after_pass(arena, evaluation, allowance);
    if (evaluation->verdict == VERDICT_ESCALATE)
        return (struct landing){.state = STATE_ESCALATED};
    landing = landing_after_return(arena, evaluation->contract,
                                   evaluation->situation.attempt - allowance.attempts_from);
    landing.return_to =
        landing.state == STATE_REJECTED ? role_to_return_to(&evaluation->last) : NULL;
    return landing;
}

bool landing_has_passed(const struct landing *landing)
{
    return landing->state == STATE_CLEARED || landing->state == STATE_AWAITING_APPROVAL;
}
