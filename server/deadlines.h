/* Deadlines for clients. The HTTP library's own timeout counts only idle time, so a client that
 * sends a byte now and then could keep a connection for ever. Threads may share the list. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* One connection's. */
struct deadline {
    struct deadline *previous, *next;
    int socket;
    _Atomic int64_t due; /* on the steady clock; 0 while the wait is not the client's */
};

struct deadlines {
    pthread_mutex_t lock;
    struct deadline *first;
    atomic_size_t count;
};

void deadlines_add(struct deadlines *list, struct deadline *deadline);

/* To be called before the socket is closed. */
void deadlines_remove(struct deadlines *list, struct deadline *deadline);

/* Gives the client `ms` from now. */
void deadline_set(struct deadline *deadline, int64_t ms);
void deadline_clear(struct deadline *deadline);

/* Shuts the sockets that are overdue; their own threads then close them. */
void deadlines_enforce(struct deadlines *list);
