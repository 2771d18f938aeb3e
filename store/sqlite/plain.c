#include "store/sqlite/plain.h"

sqlite3_stmt *plain_prepare(struct connection *connection, const char *sql, struct error *err)
{
    sqlite3_stmt *statement = NULL;

    if (sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL) != SQLITE_OK)
        connection_fail(connection, err);
    return statement;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

sqlite3_stmt *plain_prepare_in(struct arena *arena, struct connection *connection, const char *sql,
                               struct error *err)
{
    sqlite3_stmt *statement = plain_prepare(connection, sql, err);

    arena_defer(arena, finalize, statement);
    return statement;
}

bool plain_run(struct connection *connection, sqlite3_stmt *statement, struct error *err)
{
    bool succeeded = sqlite3_step(statement) == SQLITE_DONE || connection_fail(connection, err);

    sqlite3_reset(statement);
    return succeeded;
}

void plain_finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}
