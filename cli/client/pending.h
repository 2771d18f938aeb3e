/* Waiting for a check that the server makes in the background. */
#pragma once

#include "cli/client/client.h"

/* Asks for a handoff that is `checking` until it is not, or `wait_ms` is over, and rides out a
 * restart of the server meanwhile. Returns the handoff as it was last seen, with its token if it
 * has cleared. Fails as client_send() does. */
MUST_USE const cJSON *pending_await(struct client *client, const cJSON *handoff, int64_t wait_ms,
                                    struct error *err);

bool pending_is_checking(const cJSON *handoff);
