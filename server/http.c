#include "server/http.h"

#include "server/client.h"
#include "system/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_THREADS = 16,
    ACCEPTS_AT_ONCE = 64,
    GRACE_MS = 5000,
    STOP_POLL_US = 5000,
};

/* Each thread is a daemon of its own with no listening socket. Handing them connections in turn
 * spreads the load evenly, and to stop listening is just to close a socket. */
struct http {
    struct clients clients;
    struct MHD_Daemon *daemons[MOST_THREADS];
    size_t count, next;
};

static struct MHD_Daemon *start_daemon(struct clients *clients)
{
    const struct settings *settings = clients->service.workplace->settings;
    /* Deadlines come first. The library's timeout only collects what they might leave. */
    unsigned timeout =
        (unsigned)(MAX(settings->idle_timeout, settings->request_timeout) / 1000 + 2);

    // clang-format off
    return MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME,
        0, NULL, NULL, client_on_request, clients,
        MHD_OPTION_NOTIFY_CONNECTION, client_on_connection, clients,
        MHD_OPTION_URI_LOG_CALLBACK, client_on_target, clients,
        MHD_OPTION_NOTIFY_COMPLETED, client_on_end, clients,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)settings->max_connections + ACCEPTS_AT_ONCE,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_BUFFER,
        MHD_OPTION_CONNECTION_TIMEOUT, timeout,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_END);
    // clang-format on
}

struct http *http_start(const struct workplace *workplace, struct error *err)
{
    struct http *http = calloc(1, sizeof *http);
    size_t threads = MIN(workplace_core_count(), MOST_THREADS);

    if (http) {
        clients_init(&http->clients, workplace);
        while (http->count < threads && (http->daemons[http->count] = start_daemon(&http->clients)))
            http->count++;
        if (http->count == threads)
            return http;
    }
    http_stop(http);
    error_set(err, ERR_SYSTEM, "cannot start the HTTP threads");
    return NULL;
}

bool http_accept(struct http *http, int listening)
{
    size_t open = http->clients.deadlines.count;

    for (size_t taken = 0; taken < ACCEPTS_AT_ONCE; taken++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        if (open + taken >= (size_t)http->clients.service.workplace->settings->max_connections)
            return false;
        int socket =
            accept4(listening, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0)
            return errno == EAGAIN || errno == ECONNABORTED;
        /* The library closes the socket if it cannot take it. */
        if (!MHD_add_connection(http->daemons[http->next++ % http->count], socket,
                                (struct sockaddr *)&peer, size))
            return false;
    }
    return true;
}

void http_enforce_deadlines(struct http *http)
{
    deadlines_enforce(&http->clients.deadlines);
    waiting_room_tick(http->clients.service.workplace->room);
}

static void pause_briefly(struct http *http)
{
    usleep(STOP_POLL_US);
    http_enforce_deadlines(http);
}

void http_close(struct http *http)
{
    if (!http)
        return;

    struct clients *clients = &http->clients;
    int64_t patience_ends = clock_steady_ms() + GRACE_MS;
    clients->is_closing = true;
    waiting_room_close(clients->service.workplace->room);
    do
        pause_briefly(http);
    while ((clients->reading > 0 || clients->at_work > 0) && clock_steady_ms() < patience_ends);
    /* From here on nothing new is suspended, which the library could not stop with. */
    clients->is_closed = true;
}

void http_stop(struct http *http)
{
    if (!http)
        return;
    while (http->clients.at_work > 0)
        pause_briefly(http);
    for (size_t i = 0; i < http->count; i++)
        MHD_stop_daemon(http->daemons[i]);
    free(http);
}
