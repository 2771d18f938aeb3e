#include "handoffs/evaluate.h"

#include "base/digest.h"

static enum verdict verdict_of(const struct judgement *judgement)
{
    enum verdict verdict = VERDICT_PASS;

    for (size_t i = 0; i < judgement->count; i++) {
        const struct ruling *ruling = &judgement->rulings[i];
        if (!ruling_blocks(ruling))
            continue;
        /* An error is the worker's to mend: no person can decide on evidence that was not read. */
        if (ruling->condition->on_fail == ON_FAIL_ESCALATE && !ruling->errored)
            return VERDICT_ESCALATE;
        verdict = VERDICT_RETURN;
    }
    return verdict;
}

/* A part that is empty is left out, so that a kind of part added later changes no old digest. */
static const char *state_digest(struct arena *arena, const struct evaluation *evaluation)
{
    cJSON *state = json_object(arena);

    json_set_string(arena, state, "evidence", evaluation->repaired_digest);
    if (json_count(evaluation->situation.params) > 0)
        json_set(arena, state, "params", json_share(arena, evaluation->situation.params));
    return digest_of_json(arena, state);
}

struct evaluation evaluate_as_it_stands(struct arena *arena, const struct contract *contract,
                                        const struct situation *situation,
                                        const struct world *world)
{
    (void)world;
    struct evaluation evaluation = {
        .contract = contract,
        .situation = *situation,
        .first = judge(arena, contract, situation),
        .repaired = {.evidence = situation->evidence},
        .given_digest = digest_of_json(arena, situation->evidence),
    };

    evaluation.last = evaluation.first;
    evaluation.outcome =
        judgement_passes(&evaluation.first, STAGE_ENTRY) ? OUTCOME_COMPATIBLE : OUTCOME_REJECTED;
    evaluation.verdict = verdict_of(&evaluation.last);
    evaluation.repaired_digest = evaluation.given_digest;
    evaluation.state_digest = state_digest(arena, &evaluation);
    return evaluation;
}

static bool any_failed(const struct judgement *judgement)
{
    for (size_t i = 0; i < judgement->count; i++)
        if (judgement->rulings[i].result == RESULT_FAIL)
            return true;
    return false;
}

struct evaluation evaluate(struct arena *arena, const struct contract *contract,
                           const struct situation *situation, const struct world *world)
{
    struct evaluation evaluation = evaluate_as_it_stands(arena, contract, situation, world);

    if (any_failed(&evaluation.first))
        evaluation.repaired = repair_evidence(arena, contract, situation, &evaluation.first, NULL);
    if (!evaluation_was_repaired(&evaluation))
        return evaluation;

    struct situation after = *situation;
    after.evidence = evaluation.repaired.evidence;
    evaluation.last = judge(arena, contract, &after);
    evaluation.outcome = OUTCOME_REPAIRABLE;
    evaluation.verdict = verdict_of(&evaluation.last);
    evaluation.repaired_digest = digest_of_json(arena, after.evidence);
    evaluation.state_digest = state_digest(arena, &evaluation);
    return evaluation;
}

bool evaluation_was_repaired(const struct evaluation *evaluation)
{
    return json_count(evaluation->repaired.changes) > 0;
}
