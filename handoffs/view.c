#include "handoffs/view.h"

#include "handoffs/findings.h"

static cJSON *entry_conditions(struct arena *arena, const struct handoff *handoff)
{
    int64_t version = handoff->row->version;
    cJSON *view = json_object(arena);

    json_set_string(arena, view, "contract", handoff->contract->name);
    json_set(arena, view, "version", version ? json_int(arena, version) : json_null(arena));
    json_set_string(arena, view, "digest", handoff->contract->digest);
    json_set(arena, view, "params", json_share(arena, handoff->params));
    return view;
}

void view_add_admission(struct arena *arena, cJSON *view, const struct admission_row *admission)
{
    json_set_string(arena, view, "by", admission->key_name);
    json_set(arena, view, "at", time_view(arena, admission->at));
    json_set_string(arena, view, "receipt", admission->receipt);
    json_set_string(arena, view, "outcome", admission->outcome);
    json_set_string(arena, view, "reason", admission->reason);
    json_set(arena, view, "finished_at", time_view(arena, admission->finished_at));
}

static cJSON *successor_admission(struct arena *arena, const struct admission_row *admission)
{
    if (!admission)
        return json_null(arena);

    cJSON *view = json_object(arena);
    json_set_string(arena, view, "id", admission->id);
    view_add_admission(arena, view, admission);
    json_set_string(arena, view, "compatibility_receipt", admission->compatibility_receipt);
    json_set_string(arena, view, "repair_receipt", admission->repair_receipt);
    return view;
}

static cJSON *next_step(struct arena *arena, const struct handoff *handoff)
{
    const struct state_rule *rule = state_rule(handoff->state);
    const char *const roles[] = {
        [PARTY_PREDECESSOR] = handoff->contract->from, [PARTY_SUCCESSOR] = handoff->contract->to};
    const cJSON *notice = handoff->notice;
    cJSON *view = json_object(arena);

    if (handoff->state == STATE_EXPIRED)
        notice = findings_of_notice(
            arena, "The token expired before it was redeemed. Submit the evidence again.", NULL);
    else if (!notice)
        notice = findings_of_notice(arena, NULL, NULL);
    json_set_string(arena, view, "action", rule->next_action);
    json_set_string(arena, view, "role", roles[rule->next_party]);
    JSON_EACH (member, json_get(notice, "next"))
        json_set(arena, view, member->string, json_share(arena, member));
    return view;
}

static void add_finding(struct arena *arena, cJSON *view, const cJSON *findings, const char *name)
{
    json_set(arena, view, name, json_share(arena, json_get(findings, name)));
}

cJSON *view_whole(struct arena *arena, const struct handoff *handoff)
{
    const struct handoff_row *row = handoff->row;
    cJSON *view = json_object(arena);

    json_set_string(arena, view, "id", row->id);
    json_set_string(arena, view, "contract", handoff->contract->name);
    json_set(arena, view, "subject", json_share(arena, handoff->subject.value));
    json_set_string(arena, view, "state", state_rule(handoff->state)->name);
    json_set_int(arena, view, "round", row->round);
    json_set_int(arena, view, "attempt", row->attempt);
    json_set_string(arena, view, "from", handoff->contract->from);
    json_set_string(arena, view, "to", handoff->contract->to);
    json_set(arena, view, "upstream", json_array(arena));
    json_set(arena, view, "created_at", time_view(arena, row->created_at));
    json_set(arena, view, "updated_at", time_view(arena, row->updated_at));
    json_set_string(arena, view, "state_digest", row->state_digest);
    add_finding(arena, view, handoff->findings, "exit_evidence");
    json_set(arena, view, "successor_entry_conditions", entry_conditions(arena, handoff));
    add_finding(arena, view, handoff->findings, "inherited_state_check");
    add_finding(arena, view, handoff->findings, "repair_receipt");
    json_set(arena, view, "successor_admission", successor_admission(arena, handoff->admission));
    json_set(arena, view, "next", next_step(arena, handoff));
    return view;
}

cJSON *view_for_caller(const struct call *call, struct handoff *handoff, struct error *err)
{
    if (!handoff_load_story(call, handoff, err))
        return NULL;
    cJSON *view = view_whole(call->arena, handoff);
    if (handoff_evidence_is_visible(&call->caller, handoff))
        return view;
    view = json_copy(call->arena, view);
    findings_withhold(call->arena, view);
    return view;
}
