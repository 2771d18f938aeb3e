/* What the successor gets to see. */
#pragma once

#include "contracts/contract.h"

/* `evidence` cut down to the contract's `deliver`, in its own order. Shares nodes with `evidence`.
 *
 * The items that are kept of an array close up, so their indexes may change. If nothing is kept
 * the result is {} for an object, [] for an array and otherwise null. */
NEVER_NULL cJSON *delivery_cut(struct arena *arena, const struct contract *contract,
                               const cJSON *evidence);
