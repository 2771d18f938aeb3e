/* Statements that are no query and no step of a change, for work on a whole database. */
#pragma once

#include "store/sqlite/connection.h"

MUST_USE sqlite3_stmt *plain_prepare(struct connection *connection, const char *sql,
                                     struct error *err);

/* The same for a statement that is held across allocations: it is finalized with `arena`. */
MUST_USE sqlite3_stmt *plain_prepare_in(struct arena *arena, struct connection *connection,
                                        const char *sql, struct error *err);

/* Runs one that gives no rows, and resets it. */
MUST_USE bool plain_run(struct connection *connection, sqlite3_stmt *statement, struct error *err);

/* For CLEANUP(). */
void plain_finalize(sqlite3_stmt **statement);
