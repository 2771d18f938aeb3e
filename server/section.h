/* What the readers of the configuration file's sections share. Errors are
 * ERR_INVALID_CONFIGURATION, and their messages start with FILE:LINE:COLUMN. */
#pragma once

#include "base/json.h"

/* Puts the place of `node`, or of its key if it has one, before `err`'s message. Returns false. */
bool section_blame(const char *file, const cJSON *node, struct error *err);

/* `return SECTION_FAIL(file, node, err, format, ...)` */
#define SECTION_FAIL(file, node, err, ...)                                                         \
    (error_set(err, ERR_INVALID_CONFIGURATION, __VA_ARGS__), section_blame(file, node, err), false)

/* Refuses a member of `object` that is not among `keys`, which end in NULL. */
MUST_USE bool section_check_keys(struct arena *arena, const char *file, const cJSON *object,
                                 const char *const *keys, struct error *err);
