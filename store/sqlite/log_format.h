/* SQLite's write-ahead log and its index, as https://sqlite.org/walformat.html and
 * https://sqlite.org/fileformat.html#walformat lay them out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PAGE_BYTES = 4096,
    SUM_BYTES = 8,
    SALT_BYTES = 8,

    LOG_HEADER_BYTES = 32,
    LOG_PAGE_SIZE_AT = 8,
    LOG_SALT_AT = 16,
    LOG_SUM_AT = 24,

    FRAME_HEADER_BYTES = 24,
    FRAME_BYTES = FRAME_HEADER_BYTES + PAGE_BYTES,
    FRAME_PAGE_AT = 0,
    FRAME_COMMIT_AT = 4, /* not zero in the last frame of a transaction */
    FRAME_SALT_AT = 8,
    FRAME_SUM_AT = 16,

    INDEX_WRITE_LOCK = 0,
    INDEX_CHECKPOINT_LOCK = 1,
    INDEX_FOLD_LOCK = 3,     /* shared by those who read no log, and taken to write the database */
    INDEX_IN_USE_BYTE = 128, /* each process that has the database open locks it */
};

/* The start of the index, in the machine's byte order. */
struct log_index {
    struct log_index_header {
        uint32_t version, unused_1[3];
        uint32_t frames; /* that are committed */
        uint32_t unused_2[3];
        uint8_t salt[SALT_BYTES];
        uint32_t unused_3[2];
    } header, header_again;
    uint32_t folded_frames; /* that are in the database too */
};

struct sum {
    uint32_t first, second;
};

/* Numbers in the files are big-endian. */
uint32_t log_format_number(const uint8_t *bytes);
struct sum log_format_read_sum(const uint8_t *bytes);
void log_format_write_sum(uint8_t *bytes, struct sum sum);
bool log_format_sum_is(struct sum sum, const uint8_t *bytes);

/* Carries SQLite's checksum on over `size` bytes, a multiple of 8. */
struct sum log_format_add(struct sum sum, const uint8_t *bytes, size_t size, bool is_big_endian);

bool log_format_header_is_whole(const uint8_t header[LOG_HEADER_BYTES]);

/* `before` is the checksum that is stored in the frame before it, or in the log's header. */
bool log_format_frame_is_whole(const uint8_t frame[FRAME_BYTES], struct sum before);
