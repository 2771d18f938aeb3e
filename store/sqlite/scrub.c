#include "store/sqlite/scrub.h"

#include "store/sqlite/connection.h"

#include <poll.h>
#include <string.h>

enum {
    TRIES = 40,
    HOLD_MS = 20, /* commits wait while a try waits for readers */
    PAUSE_MS = 50,
};

/* A page that holds a table's rows, by SQLite's file format. */
enum {
    TABLE_LEAF = 0x0D,
    CELL_COUNT_AT = 3,
    CONTENT_START_AT = 5,
    LEAF_HEADER_BYTES = 8,
    CELL_POINTER_BYTES = 2,
};

/* Overflow pages have no kind, and begin with a page's number. That can look like TABLE_LEAF only
 * in a file of 832 GiB or more. */
static const sqlite3_int64 largest_scrubbed = 512LL << 30;

static size_t two_bytes(const uint8_t *at)
{
    return (size_t)at[0] << 8 | at[1];
}

void scrub_page(sqlite3_file *file, uint8_t *page, size_t size)
{
    const size_t start = LEAF_HEADER_BYTES + CELL_POINTER_BYTES * two_bytes(page + CELL_COUNT_AT),
                 end = two_bytes(page + CONTENT_START_AT);
    sqlite3_int64 file_size;

    if (page[0] != TABLE_LEAF || start >= end || end > size)
        return;
    bool is_clean =
        page[start] == 0 && memcmp(page + start, page + start + 1, end - start - 1) == 0;
    if (!is_clean && file->pMethods->xFileSize(file, &file_size) == SQLITE_OK &&
        file_size <= largest_scrubbed)
        memset(page + start, 0, end - start);
}

static bool empty_log(const struct connection *connection, struct error *err)
{
    sqlite3_busy_timeout(connection->db, HOLD_MS);
    for (int tries = 0; tries < TRIES; tries++) {
        int status =
            sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
        if (status == SQLITE_OK)
            return true;
        if ((status & 0xFF) != SQLITE_BUSY)
            return connection_fail(connection, err);
        poll(NULL, 0, PAUSE_MS);
    }
    return FAIL(err, ERR_STORE_UNAVAILABLE,
                "the store's log cannot be emptied while a reader, such as a backup, uses it");
}

bool scrub_log(const char *path, struct error *err)
{
    struct connection *connection = connection_open_for_checkpoints(path, err);
    bool is_done = connection && empty_log(connection, err);

    connection_close(connection);
    return is_done;
}
