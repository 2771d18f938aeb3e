/* Admitting the successor to a cleared handoff: the second look, the leases and the receipt. */
#pragma once

#include "handoffs/handoff.h"

enum entrance {
    BY_TOKEN,
    BY_CLAIM
};

struct redeemed {
    struct handoff *handoff;
    cJSON *delivery; /* NULL if the change ends the token in place of spending it */
};

/* The caller's role has been checked. A handoff that is stale or superseded by now is a result,
 * with a change to commit: it also fills `err`, with ERR_STALE or ERR_TOKEN_VOID.
 *
 * ERR_RESOURCE_BUSY, ERR_NOT_READY, ERR_COULD_NOT_CHECK, ERR_TOKEN_EXPIRED  the handoff is as it
 * was */
MUST_USE bool entrance_admit(struct call *call, struct handoff *handoff, enum entrance entrance,
                             struct redeemed *redeemed, struct error *err);
