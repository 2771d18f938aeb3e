/* The one thread that writes to SQLite. Changes that arrive while it is busy share the next
 * transaction, and so one sync of the disk. */
#pragma once

#include "store/sqlite/connection.h"

struct writer;

/* The writer uses `connection` until it is stopped. */
MUST_USE struct writer *writer_start(struct connection *connection, struct error *err);

void writer_add(struct writer *writer, struct commit *commit);

/* Whether the last transaction failed. */
bool writer_is_failing(struct writer *writer);

/* Commits what is waiting, and frees the writer. Takes NULL. */
void writer_stop(struct writer *writer);
