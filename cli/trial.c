#include "cli/trial.h"

#include "handoffs/preview.h"

static bool reads_subject(const struct cel_program *program)
{
    return program && cel_reads(program, "subject", NULL);
}

static bool check_needs_no_subject(const struct contract *contract, struct error *err)
{
    for (size_t i = 0; i < contract->condition_count; i++) {
        const struct condition *condition = &contract->conditions[i];
        if (reads_subject(condition->when) || reads_subject(condition->expr) ||
            reads_subject(condition->of))
            return FAIL(err, ERR_INVALID_SUBJECT,
                        "the condition \"%s\" reads the subject, and none was given",
                        condition->id);
    }
    return true;
}

bool trial_run(struct arena *arena, const struct contract *contract, const struct situation *given,
               struct trial *trial, struct error *err)
{
    struct subject subject = {.value = json_null(arena)};
    struct situation situation = *given;

    if (given->subject ? !subject_read(arena, contract, given->subject, &subject, err)
                       : !check_needs_no_subject(contract, err))
        return false;
    if (!contract_check_params(arena, contract, given->params, err))
        return false;

    /* With no subject only hints can read it, and so they show the expression as written. */
    situation.subject = given->subject ? subject.value : json_string(arena, "${subject}");
    trial->evaluation = evaluate(arena, contract, &situation, NULL);
    trial->handoff = preview_view(
        arena,
        &(struct preview){.evaluation = &trial->evaluation, .subject = &subject, .round = 1});
    return true;
}
