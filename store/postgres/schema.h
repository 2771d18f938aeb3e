/* The tables in PostgreSQL. Each format has the same tables and columns as in SQLite. */
#pragma once

#include <stddef.h>

/* Format N is what the first N of these make. */
extern const char *const postgres_migrations[];
extern const size_t postgres_format;
