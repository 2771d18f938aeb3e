/* Observing and judging a handoff's last attempt again: at redemption, and for a recheck. */
#pragma once

#include "handoffs/event.h"

enum freshness {
    FRESHNESS_FRESH,
    FRESHNESS_DRIFTED,
    FRESHNESS_STALE
};
enum look_purpose {
    LOOK_TO_RECHECK,
    LOOK_TO_REDEEM
};

struct second_look {
    struct inheritance left; /* what the attempt left, after its repairs */
    struct evaluation evaluation;
    const cJSON *drift;
    enum freshness freshness;
};

const char *freshness_name(enum freshness freshness);

/* It may take long, so it brings the call's time up to date.
 *
 * ERR_COULD_NOT_CHECK  there is no verdict */
MUST_USE bool second_look_take(struct call *call, const struct handoff *handoff,
                               enum look_purpose purpose, struct second_look *look,
                               struct error *err);

/* Why a fact could not be observed may quote the evidence. So this rewords ERR_COULD_NOT_CHECK for
 * a caller who may not see that, and leaves any other error alone. */
void second_look_withhold_cause(const struct call *call, const struct handoff *handoff,
                                struct error *err);

/* A receipt of that kind with what the look found. The facts are stored beside it. */
NEVER_NULL cJSON *second_look_receipt(struct event *event, const struct second_look *look,
                                      const char *kind);

/* A whole event of that kind. A stale handoff that had passed becomes rejected. Returns the
 * receipt's digest. */
const char *second_look_record(struct call *call, struct handoff *handoff,
                               const struct second_look *look, const char *kind);

/* `drift` as the caller gets it: a successor has only the values of delivered facts. */
NEVER_NULL cJSON *second_look_drift(const struct call *call, const struct handoff *handoff,
                                    const cJSON *drift);
