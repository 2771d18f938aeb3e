/* Ridding SQLite's files of what has been deleted. */
#pragma once

#include "base/error.h"

/* Folds the log into the database at `path`, where deleted rows are overwritten, and empties it.
 * It fails if some reader keeps an old state for more than a few seconds. */
MUST_USE bool scrub_log(const char *path, struct error *err);
