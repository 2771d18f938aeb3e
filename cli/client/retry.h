/* Pauses between the tries of a request. */
#pragma once

#include "cli/client/client.h"

struct retry {
    int64_t deadline; /* on the steady clock */
    int spare_tries;  /* how often a lost answer is asked for again even after the deadline */
    int64_t pause_ms;
};

struct retry retry_for(int64_t wait_ms, int spare_tries);

int64_t retry_time_left(const struct retry *retry);

/* Whether the client's last failure, `err`, may pass: no answer, a failure of the server, a busy
 * resource, or a successor that is not ready. */
bool retry_may_help(const struct client *client, const struct error *err);

/* Sleeps until the next try, for as long as the server asked if it did. False if there is none. */
bool retry_pause(struct retry *retry, const struct client *client);

/* `path` asking the server to hold the request for some of the time that is left, if any is. */
NEVER_NULL const char *retry_long_poll(struct arena *arena, const struct retry *retry,
                                       const char *path);
