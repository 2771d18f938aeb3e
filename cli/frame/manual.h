/* The part of the manual page that comes from the commands' own tables. */
#pragma once

#include "cli/frame/command.h"

/* Prints a subsection for each command, in man(7) macros, for packaging/handgate.1.in. */
void manual_print_commands(struct arena *arena, const struct command *const *commands);
