/* Finds out whether the database can be written, and leaves it as it was. */
#pragma once

#include "store/sqlite/connection.h"

/* Takes the write lock, writes more than an ordinary commit does to the log, and rolls that back,
 * which needs no sync. With `must_sync`, it then commits a change of no effect. It waits only
 * briefly for another program's lock. After a failure a transaction may be open. */
MUST_USE bool trial_write(struct connection *connection, bool must_sync, struct error *err);
