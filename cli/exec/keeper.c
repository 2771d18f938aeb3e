#include "cli/exec/keeper.h"

#include "cli/exec/guard.h"
#include "cli/output.h"
#include "cli/retry.h"
#include "system/clock.h"
#include "system/file.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <time.h>

enum {
    LONGEST_PERIOD_MS = 10 * 1000, /* also how long a cancellation can go unnoticed */
    LONGEST_GRACE_MS = 10 * 1000,
    LONGEST_MARGIN_MS = 1000,
    SHORTEST_TIMEOUT_MS = 1000,
    LONGEST_TIMEOUT_MS = 30 * 1000,
};

struct keeper {
    struct client client; /* with a connection of its own */
    const char *path;
    int64_t lease_ms; /* 0 with no lease */
    bool is_over;     /* nothing is left to renew */

    pthread_t thread;
    bool is_running;
    atomic_bool is_stopping;
    int news, wake;

    pthread_mutex_t lock;
    struct tenure tenure; /* only the thread changes it, under the lock */
};

/* Reads what instant_format() writes. */
static bool read_time(const cJSON *value, int64_t *ms)
{
    struct tm parts = {0};
    const char *rest =
        json_is_string(value) ? strptime(value->valuestring, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;

    if (rest)
        *ms =
            (int64_t)timegm(&parts) * 1000 + (*rest == '.' ? strtol(rest + 1, NULL, 10) % 1000 : 0);
    return rest;
}

static bool read_length(const cJSON *admission, int64_t *lease_ms)
{
    const cJSON *expiry = json_get(admission, "lease_expires_at");
    int64_t start, end;

    if (json_is_null(expiry))
        return true;
    if (!read_time(json_get(admission, "at"), &start) || !read_time(expiry, &end))
        return false;
    *lease_ms = end - start;
    return *lease_ms > 0;
}

/* The lease's `nth` part, up to `most`. */
static int64_t part(const struct keeper *keeper, int nth, int64_t most)
{
    return keeper->lease_ms ? MIN(keeper->lease_ms / nth, most) : most;
}

static struct tenure tenure_from(const struct keeper *keeper, int64_t start)
{
    struct tenure tenure = {
        .is_confirmed = true,
        .stop_at = NEVER,
        .kill_at = NEVER,
        .grace_ms = part(keeper, 5, LONGEST_GRACE_MS),
        .cause = {.message = "the server has not answered"},
    };

    if (keeper->lease_ms && start != NEVER) {
        tenure.kill_at = start + keeper->lease_ms - part(keeper, 20, LONGEST_MARGIN_MS);
        tenure.stop_at = tenure.kill_at - tenure.grace_ms;
    }
    return tenure;
}

static void publish(struct keeper *keeper, const struct tenure *tenure)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->tenure = *tenure;
    pthread_mutex_unlock(&keeper->lock);
    eventfd_write(keeper->news, 1);
}

static bool renew(struct client *client, void *context, struct error *err)
{
    struct keeper *keeper = context;
    const struct client_request request = {
        .method = "POST",
        .path = keeper->path,
        .expects = "lease_expires_at",
        .timeout_ms = MAX(part(keeper, 4, LONGEST_TIMEOUT_MS), SHORTEST_TIMEOUT_MS),
        .is_stopping = &keeper->is_stopping,
    };
    struct tenure tenure = tenure_from(keeper, clock_steady_ms());
    bool is_renewed = client_send(client, &request, err);

    keeper->is_over =
        client_was_told(client, ERR_LEASE_LOST) || client_was_told(client, ERR_ALREADY_FINISHED);
    if (keeper->is_over && text_equal(json_text(json_get(client->problem, "outcome")), "done")) {
        tenure = tenure_from(keeper, NEVER);
    } else if (!is_renewed) {
        tenure = keeper->tenure;
        tenure.is_lost = keeper->is_over;
        tenure.cause = *err;
    }
    publish(keeper, &tenure);
    return is_renewed;
}

static void *keep(void *context)
{
    struct keeper *keeper = context;
    int64_t next = keeper->lease_ms ? 0 : clock_steady_ms() + LONGEST_PERIOD_MS;
    struct error err;

    while (!keeper->is_over &&
           poll(&(struct pollfd){keeper->wake, POLLIN, 0}, 1, guard_timeout_until(next)) <= 0) {
        next = clock_steady_ms();
        next += retry_apart(&keeper->client, renew, keeper, &err)
                    ? part(keeper, 4, LONGEST_PERIOD_MS)
                    : part(keeper, 20, LONGEST_MARGIN_MS);
    }
    return NULL;
}

static void stop(void *context)
{
    struct keeper *keeper = context;

    if (keeper->is_running) {
        atomic_store(&keeper->is_stopping, true);
        eventfd_write(keeper->wake, 1);
        pthread_join(keeper->thread, NULL);
    }
    file_close(&keeper->news);
    file_close(&keeper->wake);
    pthread_mutex_destroy(&keeper->lock);
}

struct keeper *keeper_start(const struct client *client, const cJSON *admission, struct error *err)
{
    struct arena *arena = client->call->arena;
    struct keeper *keeper = arena_alloc(arena, sizeof *keeper);

    keeper->client = *client;
    keeper->client.http = http_client_new(arena, err);
    keeper->path = arena_printf(arena, "/v1/admissions/%s/renew",
                                client_escape(arena, output_field(arena, admission, "id")));
    if (!keeper->client.http)
        return NULL;
    if (!read_length(admission, &keeper->lease_ms)) {
        error_set(err, ERR_COULD_NOT_CHECK, "the admission does not tell how long its lease is");
        return NULL;
    }
    /* A claim may have waited, or its answer been repeated, so the lease's start is not known. */
    keeper->tenure = tenure_from(keeper, clock_steady_ms());
    keeper->tenure.is_confirmed = keeper->lease_ms == 0;

    pthread_mutex_init(&keeper->lock, NULL);
    keeper->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    keeper->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    arena_defer(arena, stop, keeper);
    keeper->is_running = keeper->news >= 0 && keeper->wake >= 0 &&
                         pthread_create(&keeper->thread, NULL, keep, keeper) == 0;
    if (!keeper->is_running)
        error_set(err, ERR_COULD_NOT_CHECK, "cannot start a thread to renew the lease");
    return keeper->is_running ? keeper : NULL;
}

int keeper_news(const struct keeper *keeper)
{
    return keeper->news;
}

struct tenure keeper_tenure(struct keeper *keeper)
{
    eventfd_t ignored;

    eventfd_read(keeper->news, &ignored);
    pthread_mutex_lock(&keeper->lock);
    struct tenure tenure = keeper->tenure;
    pthread_mutex_unlock(&keeper->lock);
    return tenure;
}

bool tenure_holds(const struct tenure *tenure, struct error *err)
{
    if (tenure->is_lost)
        return FAIL(err, ERR_FORBIDDEN, "%s", tenure->cause.message);
    return clock_steady_ms() < tenure->stop_at ||
           FAIL(err, ERR_COULD_NOT_CHECK, "the lease could not be renewed in time: %s",
                tenure->cause.message);
}
