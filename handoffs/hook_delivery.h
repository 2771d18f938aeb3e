/* A webhook's delivery, from its arrival until it is settled. Each is taken once, and those of one
 * subject in the order of their arrival. */
#pragma once

#include "handoffs/call.h"
#include "handoffs/hook_senders.h"
#include "store/hook_deliveries.h"

enum hook_outcome {
    HOOK_WAITING, /* for its contract, a probe, or an earlier delivery */
    HOOK_TAKEN,   /* it is a handoff's evidence, whatever the verdict */
    HOOK_IGNORED,
    HOOK_REFUSED, /* as a key's submission would have been */
    HOOK_FAILED,  /* the hook could make no submission of it */
};

/* Their names, and then NULL. */
extern const char *const hook_outcome_names[];

struct hook_received {
    const struct hook_delivery_row *row;
    bool is_duplicate; /* `row` is of the first delivery, and nothing changes */
};

/* It never waits for a probe, and fails only with the store. */
MUST_USE bool hook_delivery_receive(struct call *call, const struct hook *hook,
                                    const struct hook_message *message,
                                    struct hook_received *received, struct error *err);

/* The duty: takes a delivery that is first in its line, if it can be taken now. If that
 * uses up the call's arena, the delivery is refused, and the call goes on in another arena. */
MUST_USE bool hook_delivery_resume(struct call *call, const char *id, struct error *err);

/* For an admission: a delivery that waits may be a red run. One that arrives after this makes a
 * change to the handoff conflict.
 *
 * ERR_NOT_READY */
MUST_USE bool hook_delivery_require_none_waiting(const struct call *call,
                                                 const struct handoff_row *handoff,
                                                 struct error *err);

bool hook_delivery_is(const struct hook_delivery_row *row, enum hook_outcome outcome);

/* A line for the log that quotes nothing of the payload, or NULL if nobody needs to act. */
const char *hook_delivery_complaint(struct arena *arena, const struct hook_delivery_row *row);
