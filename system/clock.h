/* The system's clocks. */
#pragma once

#include "base/instant.h"

struct instant clock_now(void);

/* Milliseconds on a clock that never jumps, for deadlines. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
