/* The store: reads that see only what is on disk, and atomic changes.
 *
 * Threads may share a store. Failures are ERR_STORE_UNAVAILABLE unless a header says otherwise. */
#pragma once

#include "store/change.h"

#include <stdint.h>

struct store;

/* Opens the SQLite file at `path`, making it or migrating it to this version's format. A file of
 * a newer format, or of another program, is refused untouched. */
MUST_USE struct store *store_open_sqlite(const char *path, struct error *err);

/* Finishes the commits under way. Other threads that have read must have ended. Takes NULL. */
void store_close(struct store *store);

enum commit_result {
    COMMIT_FAILED,   /* see `err`; the change may or may not be stored */
    COMMIT_CONFLICT, /* nothing was stored */
    COMMIT_DURABLE,
};

struct commit {
    const struct change *change;
    void (*done)(struct commit *commit); /* runs on the store's thread, and must not block */
    void *context;
    enum commit_result result;
    struct error err;
    struct commit *next; /* the store's own */
};

/* Returns at once. `commit` and its change must live until `done` is called. */
void store_commit(struct store *store, struct commit *commit);

/* The same for a thread that may wait. Fills `err` unless the change is durable. */
MUST_USE enum commit_result store_commit_and_wait(struct store *store, const struct change *change,
                                                  struct error *err);

/* False if the store cannot be read or written. What it says of writing may be a second old, and
 * it may block for half of one. */
MUST_USE bool store_is_ready(struct store *store, struct error *err);

/* How many commits have ended in COMMIT_FAILED. */
uint64_t store_failed_commits(const struct store *store);
