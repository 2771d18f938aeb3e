#include "cli/commands.h"
#include "cli/input.h"
#include "cli/params.h"
#include "cli/trial.h"
#include "cli/verdict.h"
#include "system/clock.h"

static bool read_situation(const struct call *call, const struct contract *contract,
                           struct situation *situation, struct error *err)
{
    struct arena *arena = call->arena;
    const char *path = options_operand(&call->arguments, 1);

    *situation = (struct situation){
        .subject = json_first(options_values(&call->arguments, "subject")),
        .params = params_read(arena, contract, options_values(&call->arguments, "param"), err),
        .attempt = 1,
    };
    if (!situation->params)
        return false;
    situation->evidence = path ? input_evidence(arena, path, err) : json_null(arena);
    situation->now = clock_now();
    return situation->evidence;
}

static bool check(struct call *call, struct error *err)
{
    const struct contract *contract = input_contract(call->arena, call->arguments.operands[0], err);
    struct situation situation;
    struct trial trial;

    if (!contract || !read_situation(call, contract, &situation, err))
        return false;
    if (!trial_run(call->arena, contract, &situation, &trial, err))
        return FAIL(err, err->code, "%s: %s",
                    err->code == ERR_INVALID_SUBJECT ? "--subject" : "--param", err->message);

    call->status = verdict_status(trial.handoff);
    if (!output_json(call, trial.handoff))
        verdict_print(call->arena, stdout, trial.handoff);
    if (call->status != STATUS_PASSED && !options_operand(&call->arguments, 1))
        output_line(call->arena, stderr,
                    "handgate: no evidence was given, so null was checked; "
                    "name a file, or - for standard input");
    return true;
}

static const struct option options[] = {
    {.name = "subject",
     .value = "SUBJECT",
     .help = "such as post-42 or 'repo=app&pr=482'; needed if a condition reads it"},
    OPTION_PARAM,
    {.name = "json", .help = "print what preflight answers"},
    {0},
};

const struct command command_check = {
    .name = "check",
    .summary = "Check evidence against a contract file, with no server",
    .details = "EVIDENCE is a file, or - for standard input. Text that is not JSON counts as one\n"
               "JSON string. With no EVIDENCE, the evidence is null.",
    .example = "check research-to-writer.yaml answer.txt --subject post-42",
    .syntax = {"CONTRACT [EVIDENCE]", options},
    .run = check,
};
