#include "server/listener.h"

#include "system/file.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_PORT = 65535,
    LOOPBACK_NETWORK = 127
};

bool listener_read_address(const char *text, struct listen_address *address)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text)
        return false;

    const char *port = colon + 1;
    bool bracketed = *text == '[' && colon[-1] == ']';
    size_t size = (size_t)(colon - text) - 2 * bracketed;
    if (size == 0 || size >= sizeof address->host || strlen(port) >= sizeof address->port)
        return false;
    snprintf(address->host, sizeof address->host, "%.*s", (int)size, text + bracketed);
    snprintf(address->port, sizeof address->port, "%s", port);
    return *port && !port[strspn(port, "0123456789")] && strtol(port, NULL, 10) <= LARGEST_PORT &&
           (bracketed || !strchr(address->host, ':'));
}

static void free_addresses(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

/* Most clients try a name's IPv4 address, and not all try its IPv6 one. */
static const struct addrinfo *choose(const struct addrinfo *addresses)
{
    for (const struct addrinfo *address = addresses; address; address = address->ai_next)
        if (address->ai_family == AF_INET)
            return address;
    return addresses;
}

static bool name_url(struct listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[INET6_ADDRSTRLEN + 16], port[8];

    if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    bool is_ipv6 = bound.ss_family == AF_INET6;
    snprintf(listener->url, sizeof listener->url, "http://%s%s%s:%s", is_ipv6 ? "[" : "", host,
             is_ipv6 ? "]" : "", port);
    return true;
}

bool listener_open(const char *text, struct listener *listener, struct error *err)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    CLEANUP(free_addresses) struct addrinfo *found = NULL;
    struct listen_address address;
    const int on = 1;

    int status = listener_read_address(text, &address)
                     ? getaddrinfo(address.host, address.port, &wanted, &found)
                     : EAI_NONAME;
    if (status != 0 || !found)
        return FAIL(err, ERR_SYSTEM, "cannot listen on %s: %s", text, gai_strerror(status));

    const struct addrinfo *chosen = choose(found);
    listener->socket = socket(chosen->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener->socket >= 0 &&
        setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener->socket, chosen->ai_addr, chosen->ai_addrlen) == 0 &&
        listen(listener->socket, SOMAXCONN) == 0 && name_url(listener))
        return true;
    error_set(err, ERR_SYSTEM, "cannot listen on %s: %s; --listen takes another address", text,
              strerror(errno));
    file_close(&listener->socket);
    return false;
}

bool listener_is_loopback(const struct sockaddr *peer)
{
    if (peer->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)peer)->sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK;
    if (peer->sa_family != AF_INET6)
        return false;
    const struct in6_addr *address = &((const struct sockaddr_in6 *)peer)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == LOOPBACK_NETWORK);
}
