/* A judgement put into words and into JSON, for whoever must mend the evidence. */
#pragma once

#include "contracts/repair/repair.h"

/* [{id, result, basis}] for the conditions of one stage. It quotes no evidence. */
NEVER_NULL cJSON *feedback_conditions(struct arena *arena, const struct judgement *judgement,
                                      enum stage stage);

/* [{condition, at, message}] for one stage; `at` may be null. A failure also has `hint` if its
 * condition has one, and `warning: true` if it does not block. */
NEVER_NULL cJSON *feedback_failures(struct arena *arena, const struct judgement *judgement,
                                    enum stage stage);

/* All that is still wrong after the repairs, with their notes. */
struct feedback {
    cJSON *failures;  /* as above, for completion and entry */
    const char *text; /* the same for a retry prompt, in about 2 KB at most; NULL if all is well */
};

struct feedback feedback_for_retry(struct arena *arena, const struct judgement *last,
                                   const struct repair_outcome *repaired);
