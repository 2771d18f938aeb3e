/* The configuration file's `hooks`. */
#pragma once

#include "handoffs/hook.h"
#include "server/settings.h"

/* They live in `arena`.
 *
 * ERR_INVALID_CONFIGURATION  the message starts with the file, line and column */
MUST_USE const struct hooks *hook_settings_read(struct arena *arena,
                                                const struct settings *settings, struct error *err);
