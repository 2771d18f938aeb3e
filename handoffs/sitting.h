/* One decision being carried out: what the files that do so share. */
#pragma once

#include "handoffs/decisions.h"
#include "handoffs/event.h"

struct sitting {
    struct call *call;
    struct handoff *handoff;
    const struct decision *decision;
    struct decided *decided;
};

/* Begins the decision's event, with its receipt sealed. `extra` are more members of that receipt.
 */
struct event sitting_begin_event(const struct sitting *sitting, const cJSON *extra);

/* The whole event. With `findings`, they are what is wrong from now on. */
void sitting_record(const struct sitting *sitting, const cJSON *extra, cJSON *findings);

/* "Returned by ada: the reason" */
NEVER_NULL const char *sitting_words(const struct sitting *sitting, const char *verb);

/* In approvals.c. */
MUST_USE bool sitting_approve(const struct sitting *sitting, struct error *err);
MUST_USE bool sitting_waive(const struct sitting *sitting, struct error *err);
