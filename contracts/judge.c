#include "contracts/judge.h"

#include "base/json_print.h"

#include <string.h>

enum {
    FIXED_STEPS = 4 * 1000 * 1000,
    STEPS_PER_VALUE = 64,
    STEPS_PER_BYTE = 4,
    VARIABLE_COUNT = 5,
    SHOWN_SOURCE = 80,
};

/* One condition being judged. */
struct hearing {
    struct cel_run run;
    struct ruling ruling;
};

static int64_t steps_for(const cJSON *value)
{
    int64_t steps = STEPS_PER_VALUE;

    if (value->string)
        steps += STEPS_PER_BYTE * (int64_t)strlen(value->string);
    if (json_is_string(value) || json_is_number(value))
        steps += STEPS_PER_BYTE * (int64_t)strlen(value->valuestring);
    JSON_EACH (item, value)
        steps += steps_for(item);
    return steps;
}

struct budget judge_budget(const cJSON *evidence)
{
    return (struct budget){FIXED_STEPS + steps_for(evidence)};
}

static void add_failure(struct hearing *hearing, struct failure failure)
{
    struct ruling *ruling = &hearing->ruling;

    if (ruling->failure_count < JUDGE_MAX_FAILURES)
        *ARENA_PUSH(hearing->run.arena, ruling->failures, ruling->failure_count) = failure;
    else
        ruling->omitted++;
}

static void add_reason(struct hearing *hearing, const struct cel_reason *reason)
{
    const char *at = text_equal(reason->variable, "evidence") ? reason->at : NULL;
    add_failure(hearing, (struct failure){.at = at, .message = reason->message});
}

/* Fails the condition because its `key` gave no usable value. */
static enum result fail_on_error(struct hearing *hearing, const char *key, struct cel_reason reason)
{
    reason.message =
        arena_printf(hearing->run.arena, "`%s` could not be evaluated: %s", key, reason.message);
    add_reason(hearing, &reason);
    hearing->ruling.errored = true;
    return RESULT_FAIL;
}

static enum result hear_expr(struct hearing *hearing, const struct cel_program *expr)
{
    struct cel_explanation why = {0};
    enum cel_truth truth = cel_test(expr, &hearing->run, &why);

    if (truth == CEL_TRUE)
        return RESULT_PASS;
    for (size_t i = 0; i < why.count; i++)
        add_reason(hearing, &why.reasons[i]);
    hearing->ruling.omitted += why.omitted;
    hearing->ruling.errored = truth == CEL_ERROR;
    return RESULT_FAIL;
}

static struct failure failure_of(struct arena *arena, const struct condition *condition,
                                 const struct schema_fault *fault)
{
    if (condition->evidence_path)
        return (struct failure){
            .at = arena_printf(arena, "%s%s", condition->evidence_path, fault->at),
            .message = fault->message,
            .unreadable = fault->kind == FAULT_TYPE || fault->kind == FAULT_MISSING,
        };
    /* The value was computed, so no pointer into the evidence leads to it. */
    const char *source = text_clip(arena, cel_source(condition->of), SHOWN_SOURCE);
    return (struct failure){.message =
                                arena_printf(arena, "in `%s`%s%s: %s", source,
                                             *fault->at ? " at " : "", fault->at, fault->message)};
}

static enum result hear_schema(struct hearing *hearing, const struct condition *condition)
{
    struct arena *arena = hearing->run.arena;
    struct schema_report report = {.most = JUDGE_MAX_FAILURES};
    struct cel_reason why = {0};
    const cJSON *value = cel_evaluate(condition->of, &hearing->run, &why);

    if (!value)
        return fail_on_error(hearing, "of", why);
    enum schema_result result =
        schema_validate(arena, condition->schema, value, hearing->run.budget, &report);
    if (result == SCHEMA_VALID)
        return RESULT_PASS;
    for (size_t i = 0; i < report.count; i++)
        add_failure(hearing, failure_of(arena, condition, &report.faults[i]));
    hearing->ruling.omitted += report.omitted;
    hearing->ruling.errored = result == SCHEMA_GAVE_UP;
    return RESULT_FAIL;
}

static enum result hear(struct hearing *hearing, const struct condition *condition)
{
    if (condition->when) {
        struct arena *arena = hearing->run.arena;
        struct cel_reason why = {0};
        const cJSON *applies = cel_evaluate(condition->when, &hearing->run, &why);

        if (json_is_false(applies))
            return RESULT_SKIPPED;
        if (applies && !json_is_true(applies))
            why = (struct cel_reason){
                "evidence", cel_plain_path(condition->when, "evidence"),
                arena_printf(arena, "`%s` must be a boolean, found %s",
                             text_clip(arena, cel_source(condition->when), SHOWN_SOURCE),
                             json_describe(arena, applies))};
        if (!json_is_true(applies))
            return fail_on_error(hearing, "when", why);
    }
    return condition->expr ? hear_expr(hearing, condition->expr) : hear_schema(hearing, condition);
}

static void bind_variables(struct arena *arena, const struct situation *situation,
                           struct cel_binding bindings[VARIABLE_COUNT])
{
    /* A binding with no value would be a timestamp. */
    const cJSON *subject = situation->subject ? situation->subject : json_null(arena);
    const cJSON *params = situation->params ? situation->params : json_object(arena);

    bindings[0] = (struct cel_binding){.name = "evidence", .value = situation->evidence};
    bindings[1] = (struct cel_binding){.name = "subject", .value = subject};
    bindings[2] = (struct cel_binding){.name = "params", .value = params};
    bindings[3] =
        (struct cel_binding){.name = "attempt", .value = json_int(arena, situation->attempt)};
    bindings[4] = (struct cel_binding){.name = "now", .time = situation->now};
}

static struct ruling rule(struct arena *arena, const struct condition *condition,
                          const struct cel_binding bindings[VARIABLE_COUNT], struct budget budget)
{
    struct hearing hearing = {.run = {arena, bindings, VARIABLE_COUNT, &budget},
                              .ruling = {.condition = condition}};
    enum result result = hear(&hearing, condition);

    hearing.ruling.result = result;
    if (result == RESULT_FAIL && condition->hint) {
        /* The hint is most needed where the condition has used up its own budget. */
        budget.left = FIXED_STEPS;
        hearing.ruling.hint = template_show(condition->hint, &hearing.run);
    }
    return hearing.ruling;
}

struct ruling judge_condition(struct arena *arena, const struct condition *condition,
                              const struct situation *situation)
{
    struct cel_binding bindings[VARIABLE_COUNT];

    bind_variables(arena, situation, bindings);
    return rule(arena, condition, bindings, judge_budget(situation->evidence));
}

struct judgement judge(struct arena *arena, const struct contract *contract,
                       const struct situation *situation)
{
    struct budget budget = judge_budget(situation->evidence);
    struct cel_binding bindings[VARIABLE_COUNT];
    struct judgement judgement = {
        .rulings = arena_array(arena, contract->condition_count, sizeof *judgement.rulings),
        .count = contract->condition_count,
    };

    bind_variables(arena, situation, bindings);
    for (size_t i = 0; i < judgement.count; i++)
        judgement.rulings[i] = rule(arena, &contract->conditions[i], bindings, budget);
    return judgement;
}

bool ruling_blocks(const struct ruling *ruling)
{
    return ruling->result == RESULT_FAIL && ruling->condition->on_fail != ON_FAIL_WARN;
}

bool ruling_is_open(const struct ruling *ruling)
{
    return ruling->result == RESULT_UNKNOWN && ruling->condition->on_fail != ON_FAIL_WARN;
}

bool judgement_passes(const struct judgement *judgement, enum stage stage)
{
    for (size_t i = 0; i < judgement->count; i++) {
        const struct ruling *ruling = &judgement->rulings[i];
        if (ruling->condition->stage == stage && (ruling_blocks(ruling) || ruling_is_open(ruling)))
            return false;
    }
    return true;
}
