#include "store/sqlite/write_buffer.h"
#include "tests/support/support.h"

#include <string.h>

struct memory_file {
    sqlite3_file base;
    bool is_full;
    int writes;
    char content[2 * WRITE_BUFFER_BYTES];
};

static int write_to_memory(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
    struct memory_file *memory = (struct memory_file *)base;

    if (memory->is_full)
        return SQLITE_FULL;
    memory->writes++;
    memcpy(memory->content + offset, bytes, (size_t)size);
    return SQLITE_OK;
}

static const sqlite3_io_methods methods = {.xWrite = write_to_memory};
static struct memory_file file = {.base.pMethods = &methods};
static struct write_buffer buffer;

static int add(const char *text, int64_t offset)
{
    return write_buffer_add(&buffer, &file.base, text, (int)strlen(text), offset);
}

Test(write_buffer, joins_neighbours_and_keeps_the_order_of_the_rest)
{
    cr_assert(add("abc", 0) == SQLITE_OK && add("def", 3) == SQLITE_OK);
    cr_expect_eq(file.writes, 0);
    cr_assert(add("XY", 2) == SQLITE_OK && write_buffer_flush(&buffer, &file.base) == SQLITE_OK);
    cr_expect_str_eq(file.content, "abXYef");
    cr_expect_eq(file.writes, 2);
}

Test(write_buffer, writes_when_it_is_full)
{
    for (int64_t at = 0; at < WRITE_BUFFER_BYTES + 8; at += 8)
        cr_assert_eq(add("12345678", at), SQLITE_OK);
    cr_expect_eq(strlen(file.content), WRITE_BUFFER_BYTES);
    cr_assert_eq(write_buffer_flush(&buffer, &file.base), SQLITE_OK);
    cr_expect_eq(strlen(file.content), WRITE_BUFFER_BYTES + 8);
}

/* SQLite can go on with a transaction after a full disk, and believes that those pages are written.
 */
Test(write_buffer, loses_nothing_that_it_took_when_a_write_fails)
{
    cr_assert_eq(add("abc", 0), SQLITE_OK);
    file.is_full = true;
    cr_expect_eq(add("X", 1), SQLITE_FULL);
    cr_expect_eq(write_buffer_flush(&buffer, &file.base), SQLITE_FULL);
    file.is_full = false;
    cr_assert_eq(write_buffer_flush(&buffer, &file.base), SQLITE_OK);
    cr_expect_str_eq(file.content, "abc");
}
