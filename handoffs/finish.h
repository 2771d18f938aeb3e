/* The end of an admission: the successor says how its work went. */
#pragma once

#include "handoffs/handoff.h"

enum finish_outcome {
    FINISH_DONE,
    FINISH_FAILED,
    FINISH_UNUSABLE
};

/* Their names in that order, and then NULL. */
extern const char *const finish_outcomes[];

struct finish {
    const char *admission;
    enum finish_outcome outcome;
    const char *reason; /* may be NULL, unless the outcome is `unusable` */
};

/* Returns the handoff. Saying the same outcome again changes nothing.
 *
 * ERR_NOT_FOUND, ERR_FORBIDDEN, ERR_WRONG_ROLE, ERR_INVALID_REQUEST, ERR_ALREADY_FINISHED */
MUST_USE struct handoff *finish_admission(struct call *call, const struct finish *finish,
                                          struct error *err);
