/* `handgate serve`. */
#pragma once

/* Takes the words after `serve`, answers --help, and otherwise runs until SIGTERM or SIGINT.
 * Returns the exit status: 0 after a clean stop, 2 for a bad setting or contract, 3 if the data
 * folder or the address cannot be used. */
int serve_main(int count, char **arguments);
