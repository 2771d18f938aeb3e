/* What the scripts in packaging/completion/ ask when someone presses Tab. */
#pragma once

#include "cli/frame/command.h"

/* `words` are those after "handgate", up to and with the one being typed, which may be empty.
 * The first line printed says what belongs there:
 *
 *   words      one of the lines that follow, each a word, a tab and its meaning; there may be none
 *   files N    a path, after the word's first N equals signs
 *   folders N  the same, of a folder
 *   command N  another program's words, which follow the first N */
void completion_print(struct arena *arena, const struct command *const *commands, int count,
                      char *const *words);
