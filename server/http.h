/* The HTTP server: an epoll thread for each core, fed with connections by whoever owns it. */
#pragma once

#include "handoffs/call.h"
#include "server/pool.h"
#include "server/settings.h"

struct http;

/* The arguments must outlive the server. ERR_SYSTEM */
MUST_USE struct http *http_start(const struct gate *gate, const struct settings *settings,
                                 struct pool *pool, struct error *err);

/* Takes the connections that wait on a listening socket. False if it cannot take more just now. */
MUST_USE bool http_accept(struct http *http, int listening);

/* Drops clients that are overdue. To be called a few times a second. */
void http_enforce_deadlines(struct http *http);

/* Lets requests that are still arriving come in for a few seconds, answers every one that was
 * read, and frees the server. Takes NULL. */
void http_stop(struct http *http);

/* How many cores this process may use. */
size_t http_core_count(void);
