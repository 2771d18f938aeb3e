#include "store/sqlite/scrub.h"

#include "store/sqlite/connection.h"

#include <poll.h>

enum {
    TRIES = 40,
    HOLD_MS = 20, /* commits wait while a try waits for readers */
    PAUSE_MS = 50,
};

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
    struct connection *connection = connection_open(path, CONNECTION_WRITES, err);
    int64_t tables;

    /* A connection that has read nothing has not opened the log. */
    bool is_done = connection &&
                   connection_ask(connection, "SELECT count(*) FROM sqlite_schema", &tables, err) &&
                   empty_log(connection, err);
    connection_close(connection);
    return is_done;
}
