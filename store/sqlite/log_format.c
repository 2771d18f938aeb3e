#include "store/sqlite/log_format.h"

#include <endian.h>
#include <string.h>

enum {
    LOG_MAGIC = 0x377F0682 /* plus 1 if its checksums read words as big-endian */
};

uint32_t log_format_number(const uint8_t *bytes)
{
    uint32_t number;

    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

struct sum log_format_read_sum(const uint8_t *bytes)
{
    return (struct sum){log_format_number(bytes), log_format_number(bytes + sizeof(uint32_t))};
}

void log_format_write_sum(uint8_t *bytes, struct sum sum)
{
    const uint32_t words[] = {htobe32(sum.first), htobe32(sum.second)};

    memcpy(bytes, words, sizeof words);
}

bool log_format_sum_is(struct sum sum, const uint8_t *bytes)
{
    struct sum stored = log_format_read_sum(bytes);

    return sum.first == stored.first && sum.second == stored.second;
}

static inline struct sum add_words(struct sum sum, const uint8_t *bytes, size_t size,
                                   bool is_big_endian)
{
    uint32_t words[2];

#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += sizeof words) {
        memcpy(words, bytes + at, sizeof words);
        sum.first += (is_big_endian ? be32toh(words[0]) : le32toh(words[0])) + sum.second;
        sum.second += (is_big_endian ? be32toh(words[1]) : le32toh(words[1])) + sum.first;
    }
    return sum;
}

/* Two calls, so that each byte order gets a loop of its own. */
struct sum log_format_add(struct sum sum, const uint8_t *bytes, size_t size, bool is_big_endian)
{
    return is_big_endian ? add_words(sum, bytes, size, true) : add_words(sum, bytes, size, false);
}

bool log_format_header_is_whole(const uint8_t header[LOG_HEADER_BYTES])
{
    uint32_t magic = log_format_number(header);

    return (magic & ~1U) == LOG_MAGIC &&
           log_format_sum_is(log_format_add((struct sum){0}, header, LOG_SUM_AT, magic & 1),
                             header + LOG_SUM_AT);
}

static bool frame_matches(const uint8_t *frame, struct sum sum, bool is_big_endian)
{
    sum = log_format_add(sum, frame, FRAME_SALT_AT, is_big_endian);
    sum = log_format_add(sum, frame + FRAME_HEADER_BYTES, PAGE_BYTES, is_big_endian);
    return log_format_sum_is(sum, frame + FRAME_SUM_AT);
}

/* Trying both byte orders saves reading the log's header for each frame. */
bool log_format_frame_is_whole(const uint8_t frame[FRAME_BYTES], struct sum before)
{
    return frame_matches(frame, before, false) || frame_matches(frame, before, true);
}
