/* Joins writes that follow each other in a file. SQLite writes its log in two calls for each page,
 * and a commit has about ten pages. One thread uses a buffer at a time. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

enum {
    WRITE_BUFFER_BYTES = 120 * 1024 /* SQLite's files take less than 128 KiB at once */
};

/* It starts as zero. */
struct write_buffer {
    int64_t offset; /* in the file */
    int size;
    uint8_t bytes[WRITE_BUFFER_BYTES];
};

/* Both return SQLite's status. What was added before and cannot be written stays in the buffer, so
 * that every flush fails until it is in the file or the buffer is cleared. */
int write_buffer_add(struct write_buffer *buffer, sqlite3_file *file, const void *bytes, int size,
                     int64_t offset);
int write_buffer_flush(struct write_buffer *buffer, sqlite3_file *file);

void write_buffer_clear(struct write_buffer *buffer);
