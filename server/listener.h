/* The listening socket. */
#pragma once

#include "base/error.h"

#include <sys/socket.h>

struct listen_address {
    char host[256];
    char port[8];
};

/* Reads HOST:PORT or [IPV6]:PORT. */
MUST_USE bool listener_read_address(const char *text, struct listen_address *address);

struct listener {
    int socket; /* does not block */
    char url[128];
};

/* ERR_SYSTEM */
MUST_USE bool listener_open(const char *text, struct listener *listener, struct error *err);

bool listener_is_loopback(const struct sockaddr *peer);
