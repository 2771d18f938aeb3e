/* API keys and tokens, as people save them. What is returned lives in the arena. */
#pragma once

#include "cli/frame/command.h"

/* Takes the white space off a key or a token, which messages call `what`, from `source`.
 *
 * ERR_INVALID_REQUEST  the rest is not one word; the message does not quote it */
MUST_USE const char *input_secret_trim(struct arena *arena, struct bytes text, const char *source,
                                       const char *what, struct error *err);

/* The same for the file that `option` names. */
MUST_USE const char *input_secret_read(const struct command_call *call, const char *option,
                                       const char *what, struct error *err);
