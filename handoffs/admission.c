#include "handoffs/admission.h"

#include "base/json_print.h"
#include "contracts/delivery.h"
#include "contracts/feedback.h"
#include "handoffs/event.h"
#include "handoffs/findings.h"
#include "handoffs/token.h"
#include "handoffs/view.h"
#include "system/random.h"

static cJSON *delivery_view(struct arena *arena, const struct handoff *handoff,
                            const struct admission_row *admission, const cJSON *evidence)
{
    cJSON *view = json_object(arena);

    json_set_string(arena, view, "id", admission->id);
    json_set_string(arena, view, "handoff", handoff->row->id);
    json_set_string(arena, view, "contract", handoff->row->contract);
    json_set_int(arena, view, "version", handoff->row->version);
    json_set(arena, view, "subject", json_share(arena, handoff->subject.value));
    json_set(arena, view, "params", json_share(arena, handoff->params));
    json_set(arena, view, "evidence",
             json_share(arena, delivery_cut(arena, handoff->contract, evidence)));
    json_set(arena, view, "artifacts", json_object(arena));
    json_set(arena, view, "facts", json_object(arena));
    json_set(arena, view, "fence", json_null(arena));
    json_set(arena, view, "lease_expires_at", json_null(arena));
    json_set_string(arena, view, "freshness", "fresh");
    json_set(arena, view, "drift", json_array(arena));
    json_set_string(arena, view, "state_digest", admission->state_digest);
    view_add_admission(arena, view, admission);
    return view;
}

static struct handoff *handoff_of_token(const struct call *call, const struct claims *claims,
                                        struct error *err)
{
    struct handoff *handoff = handoff_load(call, claims->handoff, err);

    if (!handoff && err->code == ERR_NOT_FOUND)
        error_set(err, ERR_TOKEN_VOID, "this store has no record of the token's handoff");
    return handoff;
}

/* ERR_TOKEN_SPENT, ERR_TOKEN_VOID */
static bool require_outstanding(const struct call *call, const struct handoff *handoff,
                                const struct claims *claims, struct error *err)
{
    struct admission_row *admission;

    if (handoff->state == STATE_CLEARED && text_equal(handoff->row->token_id, claims->id))
        return true;
    if (!read_admission_of_token(call_reading(call, err), claims->id, &admission))
        return false;
    if (admission)
        return FAIL(err, ERR_TOKEN_SPENT,
                    "this token was redeemed at %s by \"%s\", and admits only once",
                    instant_format(call->arena, admission->at), admission->key_name);
    return FAIL(err, ERR_TOKEN_VOID,
                "the handoff has moved on since this token was issued, and is now %s%s",
                state_rule(handoff->state)->name,
                handoff->state == STATE_CLEARED ? " with another token" : "");
}

static bool require_expected(const struct call *call, const struct handoff *handoff,
                             const struct redemption *redemption, struct error *err)
{
    struct arena *arena = call->arena;
    struct subject subject;

    if (redemption->contract && !text_equal(redemption->contract, handoff->row->contract))
        return FAIL(err, ERR_TOKEN_MISMATCH, "the token is for the contract \"%s\", not %s",
                    handoff->row->contract, json_quote(arena, redemption->contract));
    if (redemption->subject &&
        !(subject_read(arena, handoff->contract, redemption->subject, &subject, err) &&
          text_equal(subject.text, handoff->subject.text)))
        return FAIL(err, ERR_TOKEN_MISMATCH, "the token is for the subject %s, not %s",
                    json_quote(arena, handoff->subject.text),
                    json_excerpt(arena, redemption->subject, 200));
    return true;
}

/* The receipt of the look that redemption takes, whichever way it comes out. */
static cJSON *second_look_receipt(const struct event *event, const char *kind, const char *token_id,
                                  const struct evaluation *evaluation)
{
    struct arena *arena = event->call->arena;
    cJSON *receipt = event_receipt(event, kind);
    cJSON *conditions = json_set(arena, receipt, "conditions",
                                 feedback_conditions(arena, &evaluation->last, STAGE_COMPLETION));

    JSON_EACH (condition, feedback_conditions(arena, &evaluation->last, STAGE_ENTRY))
        json_append(arena, conditions, json_share(arena, condition));
    event_name_the_work(event, receipt);
    json_set_string(arena, receipt, "token_id", token_id);
    json_set_string(arena, receipt, "state_digest", evaluation->state_digest);
    json_set_string(arena, receipt, "state", event->handoff->row->state);
    return receipt;
}

static void record_stale(struct call *call, struct handoff *handoff,
                         const struct evaluation *evaluation)
{
    const char *token_id = handoff->row->token_id;

    handoff_set_state(handoff, STATE_REJECTED);
    struct event event = event_begin(call, handoff, "stale");
    event_seal(&event, second_look_receipt(&event, "stale", token_id, evaluation));
    event_set_findings(&event, findings_of_second_look(call->arena, evaluation, NULL));
    event_end(&event);
}

/* It names conditions and no values: the successor may not see what was not delivered. */
static void explain_stale(struct call *call, const struct handoff *handoff,
                          const struct evaluation *evaluation, struct error *err)
{
    struct text cause = {.arena = call->arena};

    for (size_t i = 0; i < evaluation->last.count; i++)
        if (ruling_blocks(&evaluation->last.rulings[i]))
            text_printf(&cause, "%s \"%s\"", cause.size ? "," : "these conditions fail now:",
                        evaluation->last.rulings[i].condition->id);
    call_add_detail(call, "handoff", json_string(call->arena, handoff->row->id));
    call_add_detail(call, "drift", json_array(call->arena));
    error_set(err, ERR_STALE, "the token is void and the handoff goes back to \"%s\", because %s",
              handoff->row->from,
              cause.size ? text_string(&cause) : "the state is not the one that was checked");
}

static struct admission_row *new_admission(const struct call *call, const struct handoff *handoff)
{
    const struct handoff_row *row = handoff->row;
    struct admission_row *admission = arena_alloc(call->arena, sizeof *admission);

    *admission = (struct admission_row){
        .id = random_id(call->arena, call->now),
        .token_id = row->token_id,
        .handoff = row->id,
        .contract = row->contract,
        .subject = row->subject,
        .round = row->round,
        .check_event = row->check_event,
        .state_digest = row->state_digest,
        .key_id = call->caller.key_id,
        .key_name = call->caller.name,
        .at = call->now,
        .compatibility_receipt = row->check_receipt,
        .repair_receipt =
            json_text(pointer_get(call->arena, handoff->findings, "/repair_receipt/receipt")),
    };
    return admission;
}

static void record_admission(struct call *call, struct handoff *handoff,
                             const struct evaluation *evaluation)
{
    struct arena *arena = call->arena;
    struct admission_row *admission = new_admission(call, handoff);

    handoff->admission = admission;
    handoff->row->admission = admission->id;
    handoff_set_state(handoff, STATE_ADMITTED);

    struct event event = event_begin(call, handoff, "admission");
    cJSON *receipt = second_look_receipt(&event, "admission", admission->token_id, evaluation);
    json_set_string(arena, receipt, "admission", admission->id);
    json_set_string(arena, receipt, "compatibility_receipt", admission->compatibility_receipt);
    json_set_string(arena, receipt, "repair_receipt", admission->repair_receipt);
    admission->receipt = event_seal(&event, receipt);
    event_end(&event);
    change_insert(&call->change, &admissions_table, admission);
}

/* A token that was spent stays so after its time: whoever lost the reply must learn that. */
static bool verify_unexpired(const struct call *call, const char *token, struct claims *claims,
                             struct error *err)
{
    struct admission_row *admission;

    if (!token_verify(call->arena, call->gate->keyring, token, claims, err))
        return false;
    if (!token_has_expired(claims->expires_at, call->now))
        return true;
    if (!read_admission_of_token(call_reading(call, err), claims->id, &admission))
        return false;
    return admission ||
           FAIL(err, ERR_TOKEN_EXPIRED,
                "the token expired at %s; submitting the evidence again gives a new one",
                instant_format(call->arena, claims->expires_at));
}

bool admission_redeem(struct call *call, const struct redemption *redemption,
                      struct redeemed *redeemed, struct error *err)
{
    struct claims claims;

    if (!verify_unexpired(call, redemption->token, &claims, err) ||
        !caller_require_role(&call->caller, claims.audience, "redeeming this token", err))
        return false;
    struct handoff *handoff = handoff_of_token(call, &claims, err);
    if (!handoff || !require_expected(call, handoff, redemption, err) ||
        !require_outstanding(call, handoff, &claims, err) ||
        !handoff_load_story(call, handoff, err))
        return false;
    const cJSON *evidence = handoff_load_evidence(call, handoff, handoff->row->check_event, err);
    if (!evidence)
        return false;

    struct situation situation =
        handoff_situation(handoff, evidence, handoff->row->attempt, call->now);
    struct evaluation evaluation =
        evaluate_as_it_stands(call->arena, handoff->contract, &situation, NULL);
    *redeemed = (struct redeemed){.handoff = handoff};
    if (evaluation.verdict == VERDICT_PASS &&
        text_equal(evaluation.state_digest, claims.state_digest)) {
        record_admission(call, handoff, &evaluation);
        redeemed->delivery = delivery_view(call->arena, handoff, handoff->admission, evidence);
    } else {
        record_stale(call, handoff, &evaluation);
        explain_stale(call, handoff, &evaluation, err);
    }
    return true;
}

/* NULL if the store could not say. */
static const char *token_status(const struct call *call, const char *token, struct claims *claims,
                                struct error *err)
{
    static const char *const statuses[ERROR_CODE_COUNT] = {
        [ERR_INVALID_TOKEN] = "invalid",
        [ERR_TOKEN_EXPIRED] = "expired",
        [ERR_TOKEN_SPENT] = "spent",
        [ERR_TOKEN_VOID] = "void",
    };

    if (!verify_unexpired(call, token, claims, err))
        return statuses[err->code];
    const struct handoff *handoff = handoff_of_token(call, claims, err);
    return handoff && require_outstanding(call, handoff, claims, err) ? "active"
                                                                      : statuses[err->code];
}

cJSON *admission_introspect(struct call *call, const char *token, struct error *err)
{
    struct arena *arena = call->arena;
    struct claims claims;
    const char *status = token_status(call, token, &claims, err);
    if (!status)
        return NULL;

    cJSON *view = json_object(arena);
    json_set_bool(arena, view, "active", text_equal(status, "active"));
    json_set_string(arena, view, "status", status);
    if (!text_equal(status, "invalid"))
        JSON_EACH (claim, token_claims_view(arena, &claims))
            json_set(arena, view, claim->string, json_share(arena, claim));
    return view;
}

struct handoff *admission_load(const struct call *call, const char *id,
                               struct admission_row **admission, struct error *err)
{
    if (!read_admission(call_reading(call, err), id, admission))
        return NULL;
    if (*admission)
        return handoff_load(call, (*admission)->handoff, err);
    error_set(err, ERR_NOT_FOUND, "no admission has the id %s", json_quote(call->arena, id));
    return NULL;
}

cJSON *admission_show(const struct call *call, const char *id, struct error *err)
{
    struct admission_row *admission;
    const struct handoff *handoff = admission_load(call, id, &admission, err);

    if (!handoff || (!caller_has_role(&call->caller, handoff->row->to) &&
                     !caller_require_right(&call->caller, RIGHT_READ, err)))
        return NULL;
    const cJSON *evidence = handoff_load_evidence(call, handoff, admission->check_event, err);
    return evidence ? delivery_view(call->arena, handoff, admission, evidence) : NULL;
}
