/* The states of a handoff, and what each means for whoever comes next. */
#pragma once

#include "handoffs/evaluate.h"

enum state {
    STATE_OPEN,
    STATE_CHECKING,
    STATE_REJECTED,
    STATE_ESCALATED,
    STATE_CLEARED,
    STATE_EXPIRED,
    STATE_ADMITTED,
    STATE_FINISHED,
    STATE_CANCELLED,
    STATE_COUNT,
};

enum on_evidence {
    EVIDENCE_IS_NEXT_ATTEMPT,
    EVIDENCE_IS_REFUSED,
    EVIDENCE_STARTS_NEXT_ROUND
};
enum party {
    PARTY_NOBODY,
    PARTY_PREDECESSOR,
    PARTY_SUCCESSOR
};

struct state_rule {
    const char *name;
    enum on_evidence on_evidence;
    const char *next_action;
    enum party next_party;
};

NEVER_NULL const struct state_rule *state_rule(enum state state);
MUST_USE bool state_read(const char *name, enum state *state);

/* Only a subject's latest round can be undecided. */
bool state_is_undecided(enum state state);

/* Where something leaves a handoff. `limit` says why, if a limit of the contract escalated it. */
struct landing {
    enum state state;
    const char *limit;
};

struct landing state_after_opening(struct arena *arena, const struct contract *contract,
                                   int64_t round);
struct landing state_after_return(struct arena *arena, const struct contract *contract,
                                  int64_t attempt);
struct landing state_after_check(struct arena *arena, const struct evaluation *evaluation,
                                 int64_t round);
