#include "handoffs/state.h"

#include <inttypes.h>

// clang-format off
static const struct state_rule rules[STATE_COUNT] = {
    [STATE_OPEN]      = {"open",      EVIDENCE_IS_NEXT_ATTEMPT,   "wait",     PARTY_PREDECESSOR},
    [STATE_CHECKING]  = {"checking",  EVIDENCE_IS_NEXT_ATTEMPT,   "wait",     PARTY_NOBODY},
    [STATE_REJECTED]  = {"rejected",  EVIDENCE_IS_NEXT_ATTEMPT,   "return",   PARTY_PREDECESSOR},
    [STATE_ESCALATED] = {"escalated", EVIDENCE_IS_REFUSED,        "escalate", PARTY_NOBODY},
    [STATE_CLEARED]   = {"cleared",   EVIDENCE_IS_NEXT_ATTEMPT,   "admit",    PARTY_SUCCESSOR},
    [STATE_EXPIRED]   = {"expired",   EVIDENCE_IS_NEXT_ATTEMPT,   "return",   PARTY_PREDECESSOR},
    [STATE_ADMITTED]  = {"admitted",  EVIDENCE_STARTS_NEXT_ROUND, "wait",     PARTY_SUCCESSOR},
    [STATE_FINISHED]  = {"finished",  EVIDENCE_STARTS_NEXT_ROUND, "wait",     PARTY_NOBODY},
    [STATE_CANCELLED] = {"cancelled", EVIDENCE_STARTS_NEXT_ROUND, "wait",     PARTY_NOBODY},
};
// clang-format on

const struct state_rule *state_rule(enum state state)
{
    return &rules[state];
}

bool state_read(const char *name, enum state *state)
{
    for (*state = 0; *state < STATE_COUNT; ++*state)
        if (text_equal(rules[*state].name, name))
            return true;
    return false;
}

bool state_is_undecided(enum state state)
{
    return rules[state].on_evidence != EVIDENCE_STARTS_NEXT_ROUND;
}

struct landing state_after_opening(struct arena *arena, const struct contract *contract,
                                   int64_t round)
{
    if (contract->max_rounds == 0 || round <= contract->max_rounds)
        return (struct landing){STATE_OPEN, NULL};
    return (struct landing){STATE_ESCALATED,
                            arena_printf(arena,
                                         "Round %" PRId64
                                         " is past the contract's max_rounds of %" PRId64
                                         ", so a person must decide.",
                                         round, contract->max_rounds)};
}

struct landing state_after_return(struct arena *arena, const struct contract *contract,
                                  int64_t attempt)
{
    if (attempt < contract->max_attempts)
        return (struct landing){STATE_REJECTED, NULL};
    return (struct landing){STATE_ESCALATED, arena_printf(arena,
                                                          "The contract's max_attempts of %" PRId64
                                                          " is used up, so a person must decide.",
                                                          contract->max_attempts)};
}

struct landing state_after_check(struct arena *arena, const struct evaluation *evaluation,
                                 int64_t round)
{
    struct landing opened = state_after_opening(arena, evaluation->contract, round);

    if (opened.limit)
        return opened;
    if (evaluation->verdict == VERDICT_RETURN)
        return state_after_return(arena, evaluation->contract, evaluation->situation.attempt);
    return (struct landing){evaluation->verdict == VERDICT_PASS ? STATE_CLEARED : STATE_ESCALATED,
                            NULL};
}
