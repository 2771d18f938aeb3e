/* What Handgate does unasked. A duty finds its work in the store, so none is lost by a restart. */
#pragma once

#include "handoffs/call.h"

struct duty_work {
    const char **ids;
    size_t count;
};

struct duty {
    const char *name;
    int64_t interval_ms; /* between two rounds, unless news comes sooner */
    bool heeds_news;
    /* Lists, in order, up to `limit` ids after `after`, which may be NULL. */
    bool (*list)(const struct call *call, const char *after, int64_t limit, struct duty_work *work,
                 struct error *err);
    /* An operation, as in call.h. It must do nothing if the work is no longer there. */
    bool (*act)(struct call *call, const char *id, struct error *err);
};

enum {
    DUTY_COUNT = 1
};

extern const struct duty duties[DUTY_COUNT];
