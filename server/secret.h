/* Secrets in the configuration file, which names where they are and never holds one. */
#pragma once

#include "base/json.h"

/* Reads {env: NAME} or {file: PATH}, the path from the folder of `configuration`. A file's last
 * line end is dropped.
 *
 * ERR_INVALID_CONFIGURATION  missing or empty; no message quotes a secret */
MUST_USE const char *secret_read(struct arena *arena, const char *configuration,
                                 const cJSON *written, struct error *err);
