/* The data folder: the store, the signing keys and the first admin key. */
#pragma once

#include "handoffs/call.h"
#include "server/settings.h"

/* Makes the folder if need be, makes it private to its owner, and locks it against a second
 * server. Then opens what is in it. The gate is closed, and the lock released, with `arena`; by
 * then no other thread may be using it. */
MUST_USE struct gate *data_folder_open(struct arena *arena, const struct settings *settings,
                                       const struct surroundings *surroundings, struct error *err);
