/* The service's settings. One table stands behind flags, HANDGATE_* variables and the
 * configuration file; a flag wins over a variable, and a variable over the file. */
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>

struct settings {
    const char *listen;
    const char *data;
    const char *contracts; /* may be NULL */
    const char *config;    /* may be NULL */
    const char *issuer;
    bool require_keys;
    int64_t max_body, max_bodies, max_request_memory; /* bytes */
    int64_t max_connections;
    int64_t request_timeout, idle_timeout; /* milliseconds */
};

struct settings_input {
    int count;
    char **arguments; /* the words after `serve` */
    const char *(*variable)(const char *name);
};

/* The strings live in `arena`, or belong to the input.
 *
 * ERR_INVALID_CONFIGURATION  the message names the flag, the variable, or the file and line */
MUST_USE bool settings_read(struct arena *arena, const struct settings_input *input,
                            struct settings *settings, struct error *err);

void settings_print_help(FILE *out);
