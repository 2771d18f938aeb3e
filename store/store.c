#include "store/backend.h"

#include <semaphore.h>

void store_close(struct store *store)
{
    if (store)
        store->backend->close(store);
}

void store_commit(struct store *store, struct commit *commit)
{
    store->backend->commit(store, commit);
}

static void wake(struct commit *commit)
{
    sem_post(commit->context);
}

enum commit_result store_commit_and_wait(struct store *store, const struct change *change,
                                         struct error *err)
{
    sem_t finished;
    struct commit commit = {.change = change, .done = wake, .context = &finished};

    sem_init(&finished, 0, 0);
    store_commit(store, &commit);
    while (sem_wait(&finished) != 0) /* only a signal interrupts it */
        continue;
    sem_destroy(&finished);
    if (commit.result == COMMIT_FAILED)
        *err = commit.err;
    else if (commit.result == COMMIT_CONFLICT)
        error_set(err, ERR_OVERLOADED, "another request changed the same thing; try again");
    return commit.result;
}

bool store_is_ready(struct store *store, struct error *err)
{
    return store->backend->is_ready(store, err);
}

uint64_t store_failed_commits(const struct store *store)
{
    return store->failed_commits;
}
