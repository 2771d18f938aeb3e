#include "handoffs/admission.h"

#include "base/json_print.h"
#include "contracts/delivery.h"
#include "handoffs/delivered.h"
#include "handoffs/event.h"
#include "handoffs/second_look.h"
#include "handoffs/token.h"
#include "system/random.h"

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

    if (handoff->state == STATE_CLEARED && text_equal(handoff->row->token_id, claims->id) &&
        text_equal(handoff->row->state_digest, claims->state_digest))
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

/* It names conditions and no values: the successor may not see what was not delivered. */
static const char *name_failing(struct arena *arena, const struct judgement *judgement,
                                bool of_ready, cJSON *ids)
{
    struct text names = {.arena = arena};

    for (size_t i = 0; i < judgement->count; i++) {
        const struct condition *condition = judgement->rulings[i].condition;
        if (!ruling_blocks(&judgement->rulings[i]) || (condition->stage == STAGE_READY) != of_ready)
            continue;
        text_printf(&names, "%s\"%s\"", names.size ? ", " : "", condition->id);
        json_append(arena, ids, json_string(arena, condition->id));
    }
    return names.size ? text_string(&names) : NULL;
}

static void refuse_as_stale(struct call *call, struct handoff *handoff,
                            const struct second_look *look, struct error *err)
{
    struct arena *arena = call->arena;
    cJSON *ids = json_array(arena);
    const char *failing = name_failing(arena, &look->evaluation.last, false, ids);

    second_look_record(call, handoff, look, "stale");
    call_add_detail(call, "handoff", json_string(arena, handoff->row->id));
    call_add_detail(call, "conditions", ids);
    call_add_detail(call, "drift",
                    second_look_drift(arena, handoff, look->drift,
                                      handoff_evidence_is_visible(&call->caller, handoff)));
    error_set(err, ERR_STALE, "the token is void and the handoff goes back to \"%s\", because %s%s",
              handoff->row->from,
              failing ? "these conditions fail now: " : "the state is not the one that was checked",
              failing ? failing : "");
}

static bool require_ready(struct call *call, const struct judgement *judgement, struct error *err)
{
    cJSON *ids = json_array(call->arena);
    const char *failing = name_failing(call->arena, judgement, true, ids);

    if (judgement_passes(judgement, STAGE_READY))
        return true;
    if (!failing)
        return FAIL(err, ERR_COULD_NOT_CHECK,
                    "a `ready` condition could not be checked; the token is still good");
    call_add_detail(call, "conditions", ids);
    return FAIL(err, ERR_NOT_READY,
                "the token is still good, but these `ready` conditions fail: %s", failing);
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
                             const struct second_look *look)
{
    struct arena *arena = call->arena;
    struct admission_row *admission = new_admission(call, handoff);

    admission->facts = json_print(
        arena, delivery_facts(arena, handoff->contract, look->evaluation.facts), JSON_COMPACT);
    admission->drift = json_print(arena, look->drift, JSON_COMPACT);
    handoff->admission = admission;
    handoff->row->admission = admission->id;
    handoff_set_state(handoff, STATE_ADMITTED);

    struct event event = event_begin(call, handoff, "admission");
    cJSON *receipt = second_look_receipt(&event, look, "admission");
    json_set_string(arena, receipt, "token_id", admission->token_id);
    json_set_string(arena, receipt, "admission", admission->id);
    json_set_string(arena, receipt, "compatibility_receipt", admission->compatibility_receipt);
    json_set_string(arena, receipt, "repair_receipt", admission->repair_receipt);
    admission->receipt = event_seal(&event, receipt);
    event_end(&event);
    change_insert(&call->change, &admissions_table, admission);
}

static bool admit(struct call *call, struct handoff *handoff, struct redeemed *redeemed,
                  struct error *err)
{
    struct second_look look;

    *redeemed = (struct redeemed){.handoff = handoff};
    if (!handoff_load_story(call, handoff, err) ||
        !second_look_take(call, handoff, LOOK_TO_REDEEM, &look, err))
        return false;
    if (look.freshness == FRESHNESS_STALE) {
        refuse_as_stale(call, handoff, &look, err);
        return true;
    }
    if (!require_ready(call, &look.evaluation.last, err))
        return false;
    record_admission(call, handoff, &look);
    redeemed->delivery = delivered_view(call, handoff, handoff->admission, &look.left, err);
    return redeemed->delivery != NULL;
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
    return handoff && require_expected(call, handoff, redemption, err) &&
           require_outstanding(call, handoff, &claims, err) && admit(call, handoff, redeemed, err);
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
