/* The HTTP server: an epoll thread for each core, fed with connections by whoever owns it. */
#pragma once

#include "server/workplace.h"

struct http;

/* The workplace must outlive the server. ERR_SYSTEM */
MUST_USE struct http *http_start(const struct workplace *workplace, struct error *err);

/* Takes the connections that wait on a listening socket. False if it cannot take more just now. */
MUST_USE bool http_accept(struct http *http, int listening);

/* Drops clients that are overdue, and ends long polls whose time is up. To be called a few times a
 * second. */
void http_enforce_deadlines(struct http *http);

/* Gives the requests under way a few seconds to end, and refuses later ones. Takes NULL. */
void http_close(struct http *http);

/* Waits until every request that was read is answered, and frees the server. Takes NULL. */
void http_stop(struct http *http);
