/* What a restore does to the record. A backup does not know what happened after it: any token in it
 * may have been spent, and any lease given to another. So each is voided, with a receipt, and its
 * handoff waits for a person. */
#pragma once

#include "store/store.h"

#include "base/instant.h"

struct voiding {
    struct instant backup_at, now;
    bool escalates_all; /* also the handoffs that wait for evidence */

    /* What came of it. */
    int64_t handoffs, leases, fence_floor;
};

/* Commits in many steps, so `store` must be a draft that nobody else uses.
 *
 * ERR_SYSTEM  the clock cannot be right, and fences rest on it */
MUST_USE bool voiding_run(struct arena *arena, struct store *store, struct voiding *voiding,
                          struct error *err);
