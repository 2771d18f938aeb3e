/* The format of the tables in PostgreSQL, and the steps from each version of it to the next. They
 * are in the first schema of the connection's search path. */
#pragma once

#include "store/postgres/session.h"

/* The first half of our advisory locks' keys: "Hand". */
#define POSTGRES_LOCK_CLASS "1214344804"

/* Makes the tables or brings them to the current format, in one transaction, while other replicas
 * wait. False, with nothing changed, for a newer format or another program's tables. */
MUST_USE bool postgres_migrate(struct session *session, struct error *err);

/* The same within the caller's open transaction, which from then on has no limit on a statement. */
MUST_USE bool postgres_migrate_within(struct session *session, struct error *err);

/* Only reads, and refuses what postgres_migrate() would. An empty schema has format 0. */
MUST_USE bool postgres_read_format(struct session *session, int64_t *format, struct error *err);

/* Every transaction that writes runs this and checks its result. That holds off a migration until
 * it ends, and keeps a replica from writing once a newer one has migrated. */
extern const char postgres_format_query[];
MUST_USE bool postgres_format_is_current(const PGresult *result, struct error *err);
