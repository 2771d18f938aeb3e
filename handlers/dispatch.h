/* From a request to its reply: route, caller, rights, idempotency, handler. */
#pragma once

#include "handlers/reply.h"

/* Runs the request on `call`, inside an arena_run() of the call's arena. Afterwards
 * `req->call.change` is what must be durable before the reply is sent. */
struct reply dispatch(struct request *req, struct call call);

/* The reply to a request that the server itself refuses, in the form that its route promises. Only
 * the method and the target are read. */
struct reply dispatch_refusal(const struct request *req, struct arena *arena,
                              const struct error *err);
