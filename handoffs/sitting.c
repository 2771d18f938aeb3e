#include "handoffs/sitting.h"

struct event sitting_begin_event(const struct sitting *sitting, const cJSON *extra)
{
    struct arena *arena = sitting->call->arena;
    struct event event = event_begin(sitting->call, sitting->handoff, "decision");
    cJSON *receipt = event_receipt(&event, "decision");

    json_set_string(arena, receipt, "decision", decision_names[sitting->decision->kind]);
    event_name_the_work(&event, receipt);
    event_set_note(&event, receipt, sitting->decision->reason);
    json_set_string(arena, receipt, "state_digest", sitting->handoff->row->state_digest);
    json_set_string(arena, receipt, "state", sitting->handoff->row->state);
    JSON_EACH (member, extra)
        json_set(arena, receipt, member->string, json_share(arena, member));
    event_seal(&event, receipt);
    return event;
}

void sitting_record(const struct sitting *sitting, const cJSON *extra, cJSON *findings)
{
    struct event event = sitting_begin_event(sitting, extra);

    if (findings)
        event_set_findings(&event, findings);
    event_end(&event);
}

const char *sitting_words(const struct sitting *sitting, const char *verb)
{
    return arena_printf(sitting->call->arena, "%s by %s: %s", verb, sitting->call->caller.name,
                        sitting->decision->reason);
}
