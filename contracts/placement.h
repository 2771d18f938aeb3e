/* A handoff's place among others: the resources that it writes, and how new it is. */
#pragma once

#include "contracts/judge.h"

enum {
    RESOURCE_MAX_NAME = 1024
};

struct placement {
    cJSON *resources;      /* distinct names; NULL if the contract has none */
    const char *rank_kind; /* "number" or "timestamp"; NULL with no `order_by` */
    const char *rank;      /* a decimal that sorts as the value does */
};

/* False if `resources` or `order_by` gives no usable value; the message is for the predecessor. */
MUST_USE bool placement_of(struct arena *arena, const struct contract *contract,
                           const struct situation *situation, struct placement *placement,
                           struct error *err);
