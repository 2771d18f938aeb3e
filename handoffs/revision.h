/* The number that binds a decision to what the person saw.
 *
 * It rises with every event, when the token runs out, and when the next round begins. It stays as
 * it is through a recheck that leaves the handoff in its state. It is worked out, and not stored.
 */
#pragma once

#include "handoffs/handoff.h"

/* May ask for the work lane. */
MUST_USE bool revision_find(struct call *call, const struct handoff *handoff, int64_t *revision,
                            struct error *err);
