/* What --help prints. */
#pragma once

#include "cli/frame/command.h"

#include <stdio.h>

/* Lists the commands whose names start with `prefix`, such as "" or "keys ". */
void help_list(FILE *stream, const struct command *const *commands, const char *prefix);

void help_command(struct arena *arena, const struct command *command);
