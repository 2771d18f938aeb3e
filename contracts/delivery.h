/* What the successor gets to see. */
#pragma once

#include "contracts/contract.h"

/* `evidence` cut down to the contract's `deliver`, in its own order. Shares nodes with `evidence`.
 */
NEVER_NULL cJSON *delivery_cut(struct arena *arena, const struct contract *contract,
                               const cJSON *evidence);
