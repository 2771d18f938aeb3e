#include "server/deadlines.h"

#include "system/clock.h"

#include <sys/socket.h>

void deadlines_add(struct deadlines *list, struct deadline *deadline)
{
    pthread_mutex_lock(&list->lock);
    deadline->previous = NULL;
    deadline->next = list->first;
    if (list->first)
        list->first->previous = deadline;
    list->first = deadline;
    list->count++;
    pthread_mutex_unlock(&list->lock);
}

void deadlines_remove(struct deadlines *list, struct deadline *deadline)
{
    pthread_mutex_lock(&list->lock);
    *(deadline->previous ? &deadline->previous->next : &list->first) = deadline->next;
    if (deadline->next)
        deadline->next->previous = deadline->previous;
    list->count--;
    pthread_mutex_unlock(&list->lock);
}

void deadline_set(struct deadline *deadline, int64_t ms)
{
    deadline->due = clock_steady_ms() + ms;
}

void deadline_clear(struct deadline *deadline)
{
    deadline->due = 0;
}

void deadlines_enforce(struct deadlines *list)
{
    int64_t now = clock_steady_ms();

    pthread_mutex_lock(&list->lock);
    for (struct deadline *deadline = list->first; deadline; deadline = deadline->next) {
        int64_t due = deadline->due;
        if (due != 0 && due <= now && atomic_compare_exchange_strong(&deadline->due, &due, 0))
            shutdown(deadline->socket, SHUT_RDWR);
    }
    pthread_mutex_unlock(&list->lock);
}
