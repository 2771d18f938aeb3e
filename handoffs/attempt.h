/* Recording one attempt: its receipts, the state that it leaves, and its token. */
#pragma once

#include "handoffs/handoff.h"

/* Moves the handoff on by `evaluation`, and adds that to the call's change. */
void attempt_record(struct call *call, struct handoff *handoff,
                    const struct evaluation *evaluation);

/* The token of a cleared handoff; NULL if the key that signed it is gone from the keyring. */
const char *attempt_token(const struct call *call, const struct handoff *handoff);
