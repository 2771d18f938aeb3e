/* One request, from its whole body to the reply that may be sent.
 *
 *     handle ─▶ no change ───────────────▶ reply
 *        ▲      a change ─▶ commit ─▶ durable ─▶ reply
 *        └──────────────── conflict ◀─┘
 *
 * A reply that says "nothing yet" may first go to the waiting room, and the request be handled
 * again.
 *
 * It knows nothing of the HTTP library. One thread works on an exchange at a time. */
#pragma once

#include "handlers/reply.h"
#include "server/trace.h"
#include "server/workplace.h"

/* What all exchanges share. */
struct exchange_service {
    const struct workplace *workplace;
    /* Called on the connection's thread, before another thread takes the exchange over. */
    void (*suspend)(void *transport);
    /* Called by that thread when it is done; the connection's thread then advances again. */
    void (*resume)(void *transport);
};

enum exchange_stage {
    EXCHANGE_TO_HANDLE,
    EXCHANGE_COMMITTED,
    EXCHANGE_WOKEN,
    EXCHANGE_ANSWERED
};

struct exchange {
    const struct exchange_service *service;
    struct request request;
    struct reply reply;
    struct trace trace; /* whoever makes the exchange begins and ends it */
    enum exchange_stage stage;
    enum lane lane;
    unsigned traits; /* of its route */
    int conflicts;
    struct arena *arena; /* of the latest run */
    struct commit commit;
    struct job job;
    struct waiter waiter;   /* whoever makes the exchange sets its socket */
    struct news_seen *seen; /* in the arena; NULL unless the route waits */
};

/* True when `reply` is ready. Otherwise the exchange was suspended. */
MUST_USE bool exchange_advance(struct exchange *exchange);

/* Answers with `err` in place of handling the request. */
void exchange_refuse(struct exchange *exchange, const struct error *err);

/* Frees the reply too. */
void exchange_release(struct exchange *exchange);
