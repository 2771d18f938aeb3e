/* Queries on one SQLite connection. */
#pragma once

#include "store/sqlite/connection.h"

/* See `select` in struct backend. With no rows, `*rows` is NULL. */
MUST_USE bool select_rows(struct connection *connection, struct arena *arena,
                          const struct query *query, void **rows, size_t *count, struct error *err);
