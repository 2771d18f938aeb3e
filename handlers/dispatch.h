/* From a request to its reply: route, caller, rights, idempotency, handler. */
#pragma once

#include "handlers/reply.h"

/* Runs the request on `call`, inside an arena_run() of the call's arena. Afterwards
 * `req->call.change` is what must be durable before the reply is sent. */
struct reply dispatch(struct request *req, struct call call);
