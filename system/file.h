/* Whole files, at paths that the operator or the user of a command gave.
 *
 * Failures are ERR_SYSTEM, and their messages name the path. */
#pragma once

#include "base/text.h"

/* Reads to the end; a NUL follows the bytes. Pipes work too.
 *
 * ERR_TOO_LARGE  there are more than `most` bytes */
MUST_USE bool file_read(struct arena *arena, const char *path, size_t most, struct bytes *bytes,
                        struct error *err);

/* The same for an open file, which messages call `name`. */
MUST_USE bool file_read_open(struct arena *arena, int descriptor, const char *name, size_t most,
                             struct bytes *bytes, struct error *err);

/* False with errno set. */
MUST_USE bool file_write_all(int descriptor, struct bytes bytes);

/* Replaces the file in one step, readable by its owner alone, and on disk before this returns. */
MUST_USE bool file_write_secret(struct arena *arena, const char *path, struct bytes bytes,
                                struct error *err);

/* Puts the folder that holds `path` on disk, so that a new name in it survives a power cut. */
MUST_USE bool file_sync_parent(struct arena *arena, const char *path, struct error *err);

bool file_exists(const char *path);

struct file_names {
    const char **items;
    size_t count;
};

/* The names of the regular files in a folder, or of links to such, sorted. */
MUST_USE bool file_list(struct arena *arena, const char *folder, struct file_names *names,
                        struct error *err);

/* Closes `*descriptor` unless it is negative, and makes it -1. It suits CLEANUP(). */
void file_close(int *descriptor);

/* The same, for arena_defer(). */
void file_close_deferred(void *descriptor);
