/* What each use of a slot allows. Private to this folder.
 *
 * A flaw is a clause such as "must not start with \"-\"", or NULL if there is none. */
#pragma once

#include "contracts/facts/slot.h"

/* Of what the contract's author wrote. */
const char *slot_written_flaw(struct arena *arena, const struct slot *slot);

/* Of one value. */
const char *slot_value_flaw(enum slot_use use, const char *value);

/* Of the whole text, in which values that are harmless apart may have met. */
const char *slot_filled_flaw(struct arena *arena, const struct slot *slot, const char *filled);

void slot_escape(struct text *out, enum slot_use use, const char *value);
