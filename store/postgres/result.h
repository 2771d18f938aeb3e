/* Rows from what PostgreSQL has sent in the binary format. */
#pragma once

#include "store/postgres/statement.h"

/* See `select` in struct backend. With no rows, `*rows` is NULL. */
MUST_USE bool result_copy_rows(const PGresult *result, struct arena *arena,
                               const struct table *table, void **rows, size_t *count,
                               struct error *err);

/* A number of any type, without its fraction. NULL gives 0. */
int64_t result_integer(const PGresult *result, int row, int column);
