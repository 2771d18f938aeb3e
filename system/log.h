/* The service's log, on standard error. Never pass a key, a token or evidence. */
#pragma once

#include "base/error.h"

/* Writes one line in one piece, from any thread. Control characters are escaped. */
PRINTF_LIKE(1, 2) void log_line(const char *format, ...);
