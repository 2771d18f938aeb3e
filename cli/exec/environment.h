/* What the command inherits: a private folder of files, and variables. */
#pragma once

#include "cli/client/client.h"

/* Writes admission.json, evidence.json and artifacts/NAME into `folder`.
 *
 * ERR_COULD_NOT_CHECK  also if an artifact does not have its digest, or a file cannot be written */
MUST_USE bool environment_write_files(struct client *client, const cJSON *admission,
                                      const char *folder, struct error *err);

/* Our environment with the admission's variables, and with no token. It ends with NULL. */
NEVER_NULL const char **environment_variables(const struct client *client, const cJSON *admission,
                                              const char *folder);
