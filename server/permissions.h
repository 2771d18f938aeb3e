/* From the settings to what probes may look at. */
#pragma once

#include "probes/surroundings.h"
#include "server/settings.h"

/* The data folder must be there, and locked: its throwaway files are removed.
 *
 * ERR_INVALID_CONFIGURATION  no message quotes a secret */
MUST_USE bool permissions_read(struct arena *arena, const struct settings *settings,
                               struct surroundings *surroundings, struct error *err);
