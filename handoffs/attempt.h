/* Recording one attempt: its receipts, the state that it leaves, and its token. */
#pragma once

#include "handoffs/handoff.h"

/* Moves the handoff on by `evaluation`, and adds that to the call's change. */
void attempt_record(struct call *call, struct handoff *handoff,
                    const struct evaluation *evaluation);

/* The token of a cleared handoff; NULL if the key that signed it is gone from the keyring. */
const char *attempt_token(const struct call *call, const struct handoff *handoff);

/* The same for a caller who asks later: the key that submitted, or one with the `to` role.
 *
 * ERR_NOT_FOUND, ERR_FORBIDDEN, ERR_NOT_CLEARED */
MUST_USE cJSON *attempt_show_token(const struct call *call, const char *id, struct error *err);

/* What tells one submission from another, before any check. */
NEVER_NULL const char *attempt_given_digest(struct arena *arena, const char *evidence_digest,
                                            const struct artifacts *artifacts);
