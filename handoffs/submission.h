/* Submitting evidence, for real or as a dry run. */
#pragma once

#include "handoffs/handoff.h"

struct submission {
    const char *contract;
    const cJSON *subject;
    const cJSON *evidence;
};

struct submitted {
    struct handoff *handoff; /* cleared, rejected or escalated */
    const char *token;       /* NULL unless it is cleared */
};

/* ERR_WRONG_ROLE, ERR_NOT_OPENED, ERR_ESCALATED, ERR_ALREADY_ADMITTED, and those of rounds.h */
MUST_USE bool submission_submit(struct call *call, const struct submission *submission,
                                struct submitted *submitted, struct error *err);

/* The preview_view() of the same; it fails where that would, and changes nothing. */
MUST_USE cJSON *submission_preflight(struct call *call, const struct submission *submission,
                                     struct error *err);
