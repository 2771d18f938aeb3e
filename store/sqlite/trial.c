#include "store/sqlite/trial.h"

#include "store/sqlite/migrations.h"
#include "store/sqlite/write_buffer.h"

#include <assert.h>

enum {
    TRIAL_BUSY_TIMEOUT_MS = 250
};

static_assert(WRITE_BUFFER_BYTES < 131072, "the trial must overflow the buffer to reach the disk");

static bool write_and_roll_back(struct connection *connection, struct error *err)
{
    if (!connection_run(connection, "BEGIN IMMEDIATE", err) ||
        !connection_run(connection,
                        "INSERT INTO blobs (digest, content) VALUES ('', zeroblob(131072))", err))
        return false;

    int status = sqlite3_db_cacheflush(connection->db);
    if (status != SQLITE_OK)
        return FAIL(err, ERR_STORE_UNAVAILABLE, "the store failed: %s", sqlite3_errstr(status));
    return connection_run(connection, "ROLLBACK", err);
}

static bool commit_nothing(struct connection *connection, struct error *err)
{
    return connection_run(connection, "BEGIN IMMEDIATE", err) &&
           migrations_stamp(connection, err) && connection_run(connection, "COMMIT", err);
}

bool trial_write(struct connection *connection, bool must_sync, struct error *err)
{
    sqlite3_busy_timeout(connection->db, TRIAL_BUSY_TIMEOUT_MS);
    bool works =
        write_and_roll_back(connection, err) && (!must_sync || commit_nothing(connection, err));
    sqlite3_busy_timeout(connection->db, CONNECTION_BUSY_TIMEOUT_MS);
    return works;
}
