#include "handoffs/attempt.h"

#include "base/digest.h"
#include "base/json_print.h"
#include "handoffs/blobs.h"
#include "handoffs/evaluation/findings.h"
#include "handoffs/event.h"
#include "handoffs/inspection/chain.h"
#include "handoffs/keys/signer.h"
#include "handoffs/keys/token.h"
#include "handoffs/recovery.h"
#include "handoffs/timekeeper.h"

#include <assert.h>

/* Repeats in the receipt a field of the findings that quotes no evidence. */
static void repeat(struct arena *arena, cJSON *receipt, const cJSON *part, const char *name)
{
    json_set(arena, receipt, name, json_share(arena, json_get(part, name)));
}

static void seal_part(struct event *event, cJSON *receipt, cJSON *part)
{
    json_set_string(event->call->arena, part, "receipt", event_seal(event, receipt));
}

static void write_completion(struct event *event, const struct evaluation *evaluation, cJSON *part)
{
    struct arena *arena = event->call->arena;
    cJSON *receipt = event_receipt(event, "completion");

    json_set_string(arena, receipt, "evidence_digest", evaluation->given_digest);
    if (event->row->hook)
        json_set_string(arena, receipt, "hook", event->row->hook);
    if (evaluation->situation.artifacts.count > 0)
        json_set_string(arena, receipt, "artifacts_digest",
                        digest_of_json(arena, json_get(part, "artifacts")));
    repeat(arena, receipt, part, "worker_success");
    repeat(arena, receipt, part, "conditions");
    seal_part(event, receipt, part);
}

static cJSON *compatibility_receipt(const struct event *event, const cJSON *part)
{
    cJSON *receipt = event_receipt(event, "compatibility");

    event_name_the_work(event, receipt);
    if (event->row->hook)
        json_set_string(event->call->arena, receipt, "hook", event->row->hook);
    repeat(event->call->arena, receipt, part, "outcome");
    repeat(event->call->arena, receipt, part, "conditions");
    return receipt;
}

/* Adds the digest of one list of changes, if there is such a list, and the repairs that made them.
 */
static void cite_changes(struct arena *arena, cJSON *receipt, const cJSON *part, const char *list)
{
    const cJSON *changes = json_get(part, list);
    cJSON *repairs = json_get(receipt, "repairs");

    JSON_EACH (change, changes) {
        const cJSON *id = json_get(change, "repair");
        if (!json_equal(id, json_at(repairs, json_count(repairs) - 1)))
            json_append(arena, repairs, json_share(arena, id));
    }
    if (changes)
        json_set_string(arena, receipt, arena_printf(arena, "%s_digest", list),
                        digest_of_json(arena, changes));
}

static void write_repair(struct event *event, const struct evaluation *evaluation, cJSON *part)
{
    struct arena *arena = event->call->arena;
    cJSON *receipt = event_receipt(event, "repair");

    json_set(arena, receipt, "repairs", json_array(arena));
    cite_changes(arena, receipt, part, "changes");
    cite_changes(arena, receipt, part, "artifact_changes");
    cite_changes(arena, receipt, part, "workspace_changes");
    repeat(arena, receipt, part, "before");
    repeat(arena, receipt, part, "after");
    if (evaluation->was_undone)
        json_set_bool(arena, receipt, "undone", true);
    seal_part(event, receipt, part);
}

/* The last compatibility receipt also says what came of the attempt. The token names it. */
static void write_receipts(struct event *event, const struct evaluation *evaluation,
                           cJSON *findings)
{
    struct arena *arena = event->call->arena;
    struct handoff_row *row = event->handoff->row;
    cJSON *check = json_get(findings, "inherited_state_check"),
          *repair = json_get(findings, "repair_receipt");

    write_completion(event, evaluation, json_get(findings, "exit_evidence"));
    if (evaluation_was_repaired(evaluation)) {
        seal_part(event, compatibility_receipt(event, check), check);
        write_repair(event, evaluation, repair);
        check = json_get(repair, "revalidation");
    }
    cJSON *receipt = compatibility_receipt(event, check);
    json_set_string(arena, receipt, "state_digest", row->state_digest);
    json_set_string(arena, receipt, "verdict", verdict_name(evaluation->verdict));
    json_set_string(arena, receipt, "state", row->state);
    json_set_string(arena, receipt, "token_id", row->token_id);
    if (json_count(event->handoff->upstream) > 0)
        json_set(arena, receipt, "upstream", json_share(arena, event->handoff->upstream));
    if (json_count(event->handoff->waivers) > 0)
        json_set(arena, receipt, "waivers", json_share(arena, event->handoff->waivers));
    seal_part(event, receipt, check);
    row->check_receipt = row->last_receipt;
}

static void keep_what_was_checked(struct event *event, const struct inheritance *given,
                                  const struct evaluation *evaluation)
{
    struct arena *arena = event->call->arena;
    const struct repair_outcome *repaired = &evaluation->repaired;

    event_set_given(event, given);
    if (json_count(repaired->changes) > 0)
        event->row->repaired = json_print(arena, repaired->evidence, JSON_COMPACT);
    if (json_count(repaired->artifact_changes) > 0)
        event->row->repaired_artifacts =
            blobs_keep(event->call, event->row->handoff, &repaired->artifacts);
    if (evaluation->record)
        event->row->facts = json_print(arena, evaluation->record, JSON_COMPACT);
}

const char *attempt_given_digest(struct arena *arena, const char *evidence_digest,
                                 const struct inheritance *given)
{
    if (given->artifacts.count == 0 && json_count(given->upstream.links) == 0)
        return evidence_digest;
    cJSON *all = json_object(arena);
    json_set_string(arena, all, "evidence", evidence_digest);
    json_set(arena, all, "artifacts", artifacts_view(arena, &given->artifacts));
    if (json_count(given->upstream.links) > 0)
        json_set(arena, all, "upstream", json_share(arena, given->upstream.links));
    return digest_of_json(arena, all);
}

static struct evaluation evaluate_given(struct call *call, const struct handoff *handoff,
                                        const struct inheritance *given, int64_t attempt,
                                        enum occasion occasion)
{
    struct situation situation = handoff_situation(handoff, given, attempt, call->now);
    struct world world = {.surroundings = call->gate->surroundings, .metrics = call->gate->metrics};
    bool is_live = handoff_lane(handoff) != LANE_QUICK;

    if (occasion == FOR_REAL && is_live)
        recovery_label(call, handoff, &world);
    struct evaluation evaluation = evaluate(call->arena, handoff->contract, &situation, &world);
    if (evaluation.journal)
        recovery_hold(call, handoff, evaluation.journal, world.journal_id);
    if (is_live) /* a token's time runs from the end of a slow check */
        timekeeper_catch_up(call);
    return evaluation;
}

bool attempt_judge(struct call *call, struct handoff *handoff, const struct inheritance *given,
                   int64_t number, enum occasion occasion, struct attempt *attempt,
                   struct error *err)
{
    struct evaluation *evaluation = &attempt->evaluation;

    if (!call_require_lane(call, handoff_lane(handoff), err))
        return false;
    *attempt =
        (struct attempt){handoff, given, evaluate_given(call, handoff, given, number, occasion)};
    if (evaluation_is_inconclusive(evaluation, handoff->waivers))
        return FAIL(err, ERR_COULD_NOT_CHECK, "%s", evaluation->doubt);
    if (text_equal(evaluation->state_digest, handoff->row->state_digest))
        evaluation_waive(call->arena, evaluation, handoff->waivers);
    return true;
}

bool attempt_plan(struct call *call, const struct attempt *attempt, struct transition *transition,
                  struct error *err)
{
    struct handoff *handoff = attempt->handoff;

    /* What people decided lasts only as long as the state that they saw. */
    if (!text_equal(attempt->evaluation.state_digest, handoff->row->state_digest))
        handoff->approvals = handoff->waivers = NULL;
    handoff->upstream = attempt->given->upstream.links;
    return transition_plan(call, handoff, &attempt->evaluation, transition, err);
}

bool attempt_record(struct call *call, const struct attempt *attempt, struct error *err)
{
    struct arena *arena = call->arena;
    struct handoff *handoff = attempt->handoff;
    struct handoff_row *row = handoff->row;
    const struct evaluation *evaluation = &attempt->evaluation;
    struct transition transition;

    if (!attempt_plan(call, attempt, &transition, err))
        return false;
    row->attempt++;
    row->state_digest = evaluation->state_digest;
    row->given_digest = attempt_given_digest(arena, evaluation->given_digest, attempt->given);
    row->admission = NULL;
    handoff->admission = NULL;
    handoff->findings = findings_of_check(arena, evaluation, transition.destination.notice);
    if (!transition_take(call, handoff, &transition, err))
        return false;

    struct event event = event_begin(call, handoff, "attempt");
    row->check_event = event.row->sequence;
    event.row->hook = attempt->given->hook;
    write_receipts(&event, evaluation, handoff->findings);
    event_set_findings(&event, handoff->findings);
    keep_what_was_checked(&event, attempt->given, evaluation);
    event_end(&event);
    chain_record_links(call, handoff, handoff->upstream);
    recovery_commit_with(call);
    return true;
}

bool attempt_repeat(struct call *call, struct handoff *handoff, const struct handoff *source,
                    int64_t sequence, struct error *err)
{
    struct inheritance given;
    struct attempt attempt;

    return call_require_lane(call, handoff_lane(handoff), err) &&
           handoff_load_given(call, source, sequence, &given, err) &&
           attempt_judge(call, handoff, &given, handoff->row->attempt + 1, FOR_REAL, &attempt,
                         err) &&
           attempt_record(call, &attempt, err);
}

const char *attempt_token(const struct call *call, const struct handoff *handoff)
{
    const struct handoff_row *row = handoff->row;
    const struct signing_key *key = keyring_find(call->gate->keyring, row->token_key);
    const struct claims claims = {
        .issuer = call->gate->issuer,
        .audience = row->to,
        .subject = handoff->subject.text,
        .id = row->token_id,
        .issued_at = row->token_issued_at,
        .expires_at = row->token_expires_at,
        .handoff = row->id,
        .contract = row->contract,
        .version = row->version,
        .state_digest = row->state_digest,
        .receipt = row->check_receipt,
    };

    assert(handoff->state == STATE_CLEARED);
    if (!key)
        key = keyring_find(signer_latest_keys(call), row->token_key);
    return key ? token_sign(call->arena, key, &claims) : NULL;
}

static bool may_hold_token(const struct caller *caller, const struct handoff *handoff)
{
    return caller_has_role(caller, handoff->row->to) ||
           (caller_has_role(caller, handoff->row->from) &&
            handoff_has_submitter(handoff, caller->key_id));
}

cJSON *attempt_show_token(const struct call *call, const char *id, struct error *err)
{
    const struct handoff *handoff = handoff_load_visible(call, id, err);

    if (!handoff)
        return NULL;
    if (handoff->state == STATE_CLEARED && !may_hold_token(&call->caller, handoff)) {
        error_set(err, ERR_FORBIDDEN,
                  "a token goes only to the key that submitted, and to the role \"%s\"",
                  handoff->row->to);
        return NULL;
    }
    const char *token = handoff->state == STATE_CLEARED ? attempt_token(call, handoff) : NULL;
    if (!token && handoff->state == STATE_CLEARED && !signer_current(call, err))
        return NULL;
    if (!token) {
        error_set(err, ERR_NOT_CLEARED, "this handoff is %s, and has no token to give",
                  state_rule(handoff->state)->name);
        return NULL;
    }
    cJSON *view = json_object(call->arena);
    json_set_string(call->arena, view, "token", token);
    json_set(call->arena, view, "expires_at",
             time_view(call->arena, handoff->row->token_expires_at));
    return view;
}
