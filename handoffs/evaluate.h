/* One full check: judge, repair, judge again. It needs no store, so `handgate check` shares it. */
#pragma once

#include "contracts/repair/repair.h"

enum outcome {
    OUTCOME_REJECTED,
    OUTCOME_COMPATIBLE,
    OUTCOME_REPAIRABLE
};

/* What the conditions alone call for; the handoff's limits may still turn a return into more. */
enum verdict {
    VERDICT_RETURN,
    VERDICT_ESCALATE,
    VERDICT_PASS
};

struct evaluation {
    const struct contract *contract;
    struct situation situation; /* with the evidence as it was given */
    struct judgement first;
    struct repair_outcome repaired;
    struct judgement last; /* after the repairs; `first` again if they changed nothing */
    enum outcome outcome;  /* of the entry conditions, on first evaluation */
    enum verdict verdict;  /* of all conditions, from `last` */
    const char *given_digest, *repaired_digest; /* of the evidence */
    const char *state_digest;
};

/* The result lives in `arena` and borrows the arguments. */
struct evaluation evaluate(struct arena *arena, const struct contract *contract,
                           const struct situation *situation);

/* Judges and does not repair: the second look at a state that has cleared. */
struct evaluation evaluate_as_it_stands(struct arena *arena, const struct contract *contract,
                                        const struct situation *situation);

bool evaluation_was_repaired(const struct evaluation *evaluation);
