/* The one thread that writes to SQLite. Changes that arrive while it is busy share the next
 * transaction, and so one sync of the disk. */
#pragma once

#include "store/sqlite/checkpointer.h"
#include "store/sqlite/files.h"
#include "store/sqlite/row_cache.h"

struct writer;

/* The writer uses them until it is stopped. */
struct writer_parts {
    struct store *store;
    struct connection *connection;
    const struct database_files *files;
    struct row_cache *cache;
    struct checkpointer *checkpointer;
};

MUST_USE struct writer *writer_start(struct writer_parts parts, struct error *err);

void writer_add(struct writer *writer, struct commit *commit);

/* Whether the last write worked. If that was long ago, the writer tries one first. */
MUST_USE bool writer_is_ready(struct writer *writer, struct error *err);

/* Commits what is waiting, and frees the writer. Takes NULL. */
void writer_stop(struct writer *writer);
