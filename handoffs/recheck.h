/* Asking whether a handoff's last attempt still holds, without spending its token. */
#pragma once

#include "handoffs/call.h"

/* Looks again and records what it found: {handoff, state, freshness, drift, failures, …}.
 *
 * ERR_NOT_FOUND, ERR_FORBIDDEN, ERR_NO_EVIDENCE, ERR_COULD_NOT_CHECK */
MUST_USE cJSON *recheck_for_caller(struct call *call, const char *id, struct error *err);
