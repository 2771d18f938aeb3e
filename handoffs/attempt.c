#include "handoffs/attempt.h"

#include "base/digest.h"
#include "base/json_print.h"
#include "handoffs/event.h"
#include "handoffs/findings.h"
#include "handoffs/token.h"
#include "system/random.h"

#include <assert.h>

enum {
    MS_PER_SECOND = 1000
};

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
    repeat(arena, receipt, part, "worker_success");
    repeat(arena, receipt, part, "conditions");
    seal_part(event, receipt, part);
}

static cJSON *compatibility_receipt(const struct event *event, const cJSON *part)
{
    cJSON *receipt = event_receipt(event, "compatibility");

    event_name_the_work(event, receipt);
    repeat(event->call->arena, receipt, part, "outcome");
    repeat(event->call->arena, receipt, part, "conditions");
    return receipt;
}

static void write_repair(struct event *event, const struct evaluation *evaluation, cJSON *part)
{
    struct arena *arena = event->call->arena;
    cJSON *receipt = event_receipt(event, "repair");
    cJSON *repairs = json_set(arena, receipt, "repairs", json_array(arena));
    const char *last = NULL;

    JSON_EACH (change, evaluation->repaired.changes) {
        const char *id = json_text(json_get(change, "repair"));
        if (!text_equal(id, last))
            json_append(arena, repairs, json_string(arena, id));
        last = id;
    }
    repeat(arena, receipt, part, "before");
    repeat(arena, receipt, part, "after");
    json_set_string(arena, receipt, "changes_digest",
                    digest_of_json(arena, evaluation->repaired.changes));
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
    seal_part(event, receipt, check);
    row->check_receipt = row->last_receipt;
}

static int64_t whole_seconds(int64_t ms)
{
    return ms - ms % MS_PER_SECOND;
}

static void issue_token(const struct call *call, struct handoff *handoff)
{
    struct handoff_row *row = handoff->row;
    int64_t ttl = whole_seconds(handoff->contract->ttl_ms + MS_PER_SECOND - 1);

    row->token_id = random_id(call->arena, call->now);
    row->token_key = call->gate->keyring->keys[0].id;
    row->token_issued_at.ms = whole_seconds(call->now.ms);
    row->token_expires_at.ms = ttl ? row->token_issued_at.ms + ttl : 0;
}

void attempt_record(struct call *call, struct handoff *handoff, const struct evaluation *evaluation)
{
    struct arena *arena = call->arena;
    struct handoff_row *row = handoff->row;
    struct landing landing = state_after_check(arena, evaluation, row->round);

    row->attempt++;
    row->state_digest = evaluation->state_digest;
    row->admission = NULL;
    handoff->admission = NULL;
    handoff->findings = findings_of_check(arena, evaluation, landing.limit);
    handoff_set_state(handoff, landing.state);
    if (landing.state == STATE_CLEARED) {
        assert(evaluation->verdict == VERDICT_PASS);
        issue_token(call, handoff);
    }

    struct event event = event_begin(call, handoff, "attempt");
    row->check_event = event.row->sequence;
    write_receipts(&event, evaluation, handoff->findings);
    event_set_findings(&event, handoff->findings);
    event.row->evidence = json_print(arena, evaluation->situation.evidence, JSON_COMPACT);
    if (evaluation_was_repaired(evaluation))
        event.row->repaired = json_print(arena, evaluation->repaired.evidence, JSON_COMPACT);
    event_end(&event);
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
    return key ? token_sign(call->arena, key, &claims) : NULL;
}
