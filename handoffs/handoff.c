#include "handoffs/handoff.h"

#include "base/json_print.h"
#include "handoffs/catalog.h"
#include "handoffs/token.h"

#include <assert.h>

static void *damaged(const struct handoff_row *row, struct error *err)
{
    error_set(err, ERR_STORE_UNAVAILABLE, "the store is damaged: handoff %s is not whole", row->id);
    return NULL;
}

struct handoff *handoff_from_row(const struct call *call, struct handoff_row *row,
                                 struct error *err)
{
    struct arena *arena = call->arena;
    struct handoff *handoff = arena_alloc(arena, sizeof *handoff);

    handoff->row = row;
    handoff->contract = catalog_get(call, row->contract, row->version, row->contract_digest, err);
    if (!handoff->contract)
        return NULL;
    handoff->params = stored_json(arena, row->params, err);
    if (!handoff->params || !state_read(row->state, &handoff->state) ||
        !subject_read(arena, handoff->contract, json_string(arena, row->subject), &handoff->subject,
                      err))
        return damaged(row, err);
    if (handoff->state == STATE_CLEARED && token_has_expired(row->token_expires_at, call->now))
        handoff->state = STATE_EXPIRED;
    return handoff;
}

struct handoff *handoff_load(const struct call *call, const char *id, struct error *err)
{
    struct handoff_row *row;

    if (!read_handoff(call_reading(call, err), id, &row))
        return NULL;
    if (row)
        return handoff_from_row(call, row, err);
    error_set(err, ERR_NOT_FOUND, "no handoff has the id %s", json_quote(call->arena, id));
    return NULL;
}

bool handoff_all_are_visible(const struct caller *caller)
{
    return caller_has_right(caller, RIGHT_READ) || caller_has_right(caller, RIGHT_OPEN);
}

bool handoff_evidence_is_visible(const struct caller *caller, const struct handoff *handoff)
{
    return caller_has_right(caller, RIGHT_READ) || caller_has_role(caller, handoff->row->from);
}

struct handoff *handoff_load_visible(const struct call *call, const char *id, struct error *err)
{
    const struct caller *caller = &call->caller;
    struct handoff *handoff = handoff_load(call, id, err);

    if (!handoff || handoff_all_are_visible(caller) ||
        caller_has_role(caller, handoff->row->from) || caller_has_role(caller, handoff->row->to))
        return handoff;
    error_set(err, ERR_FORBIDDEN,
              "the key \"%s\" has neither of this handoff's roles, nor the right \"read\"",
              caller->name);
    return NULL;
}

static bool load_findings(const struct call *call, const struct handoff_row *row, int64_t sequence,
                          cJSON **findings, struct error *err)
{
    struct event_row *event;

    if (*findings || sequence == 0)
        return true;
    if (!read_event_without_evidence(call_reading(call, err), row->id, sequence, &event))
        return false;
    *findings = event ? stored_json(call->arena, event->findings, err) : damaged(row, err);
    return *findings != NULL;
}

bool handoff_load_story(const struct call *call, struct handoff *handoff, struct error *err)
{
    const struct handoff_row *row = handoff->row;

    if (!load_findings(call, row, row->check_event, &handoff->findings, err))
        return false;
    if (row->notice_event == row->check_event)
        handoff->notice = handoff->findings;
    return load_findings(call, row, row->notice_event, &handoff->notice, err) &&
           (handoff->admission || !row->admission ||
            read_admission(call_reading(call, err), row->admission, &handoff->admission));
}

const cJSON *handoff_load_evidence(const struct call *call, const struct handoff *handoff,
                                   int64_t sequence, struct error *err)
{
    struct event_row *event;

    if (!read_event(call_reading(call, err), handoff->row->id, sequence, &event))
        return NULL;
    if (!event)
        return damaged(handoff->row, err);
    return stored_json(call->arena, event->repaired ? event->repaired : event->evidence, err);
}

struct situation handoff_situation(const struct handoff *handoff, const cJSON *evidence,
                                   int64_t attempt, struct instant now)
{
    return (struct situation){.evidence = evidence,
                              .subject = handoff->subject.value,
                              .params = handoff->params,
                              .attempt = attempt,
                              .now = now};
}

void handoff_set_state(struct handoff *handoff, enum state state)
{
    struct handoff_row *row = handoff->row;

    assert(state != STATE_EXPIRED && (row->is_latest || !state_is_undecided(state)));
    handoff->state = state;
    row->state = state_rule(state)->name;
    row->token_id = row->token_key = NULL;
    row->token_issued_at = row->token_expires_at = (struct instant){0};
}
