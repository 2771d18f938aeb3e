#include "store/sqlite/connection.h"

#include "store/sqlite/disk.h"

#include <stdlib.h>
#include <string.h>

/* What a statement is for: a step of a change, or one of these. */
enum {
    FOR_QUERY = STEP_GUARD + 1,
    FOR_PLAIN_SQL
};

struct statement {
    struct statement *next;
    sqlite3_stmt *prepared;
    int purpose;
    const struct table *table;
    char sql[]; /* a query's clause, or plain SQL */
};

bool connection_fail_as_damaged(const char *cause, struct error *err)
{
    return FAIL(err, ERR_STORE_UNAVAILABLE,
                "the store is damaged: %s; put the file back, or restore a backup",
                cause ? cause : "a page does not match its checksum");
}

bool connection_fail(const struct connection *connection, struct error *err)
{
    int code = sqlite3_errcode(connection->db) & 0xFF;
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(connection->db) : 0;

    if (sqlite3_extended_errcode(connection->db) == SQLITE_IOERR_DATA)
        return connection_fail_as_damaged(NULL, err);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return connection_fail_as_damaged(sqlite3_errmsg(connection->db), err);
    return FAIL(err, ERR_STORE_UNAVAILABLE, "the store failed: %s%s%s",
                sqlite3_errmsg(connection->db), cause ? ": " : "", cause ? strerror(cause) : "");
}

struct connection *connection_open(const char *path, enum connection_use use, struct error *err)
{
    int flags = SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE |
                (use == CONNECTION_READS ? SQLITE_OPEN_READONLY
                                         : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    struct connection *connection = disk_install() ? calloc(1, sizeof *connection) : NULL;

    if (!connection) {
        error_no_memory(err);
        return NULL;
    }
    if (sqlite3_open_v2(path, &connection->db, flags, NULL) != SQLITE_OK) {
        connection_fail(connection, err);
        connection_close(connection);
        return NULL;
    }
    sqlite3_busy_timeout(connection->db, CONNECTION_BUSY_TIMEOUT_MS);
    if (use == CONNECTION_WRITES)
        disk_make_room_for_checksums(connection->db);
    return connection;
}

/* A connection that has read nothing has not opened the log. */
struct connection *connection_open_for_checkpoints(const char *path, struct error *err)
{
    struct connection *connection = connection_open(path, CONNECTION_WRITES, err);
    int64_t tables;

    if (connection &&
        connection_ask(connection, "SELECT count(*) FROM sqlite_schema", &tables, err) &&
        connection_run_script(connection, "PRAGMA synchronous = FULL", err))
        return connection;
    connection_close(connection);
    return NULL;
}

void connection_close(struct connection *connection)
{
    if (!connection)
        return;
    for (struct statement *statement = connection->statements, *next; statement; statement = next) {
        next = statement->next;
        sqlite3_finalize(statement->prepared);
        free(statement);
    }
    sqlite3_close(connection->db);
    free(connection);
}

/* Adds the columns from `first` up to `end` in a format that takes a name and then its number. */
static void add_columns(sqlite3_str *sql, const struct table *table, size_t first, size_t end,
                        const char *format, const char *separator)
{
    for (size_t i = first; i < end; i++) {
        sqlite3_str_appendall(sql, i > first ? separator : "");
        sqlite3_str_appendf(sql, format, table->columns[i].name, (int)i + 1);
    }
}

static void add_revision_guard(sqlite3_str *sql, const struct table *table)
{
    sqlite3_str_appendall(sql, " WHERE ");
    add_columns(sql, table, 0, table->key_count, "%s = ?%d", " AND ");
    if (table->revised)
        sqlite3_str_appendf(sql, " AND revision = ?%d", (int)table->column_count);
}

/* In the statement for a step, parameter N is the table's column N. */
static char *write_sql(sqlite3 *db, int purpose, const struct table *table, const char *text)
{
    sqlite3_str *sql = sqlite3_str_new(db);

    switch (purpose) {
    case STEP_INSERT:
    case STEP_ENSURE:
        sqlite3_str_appendf(sql, "INSERT INTO %s (", table->name);
        add_columns(sql, table, 0, table->column_count, "%s", ", ");
        sqlite3_str_appendall(sql, ") VALUES (");
        add_columns(sql, table, 0, table->column_count, "?", ", ");
        sqlite3_str_appendall(sql, purpose == STEP_ENSURE ? ") ON CONFLICT DO NOTHING" : ")");
        break;
    case STEP_UPDATE:
        sqlite3_str_appendf(sql, "UPDATE %s SET %s", table->name,
                            table->revised ? "revision = revision + 1, " : "");
        add_columns(sql, table, table->key_count, table->column_count - table->revised, "%s = ?%d",
                    ", ");
        add_revision_guard(sql, table);
        break;
    case STEP_DELETE:
        sqlite3_str_appendf(sql, "DELETE FROM %s", table->name);
        add_revision_guard(sql, table);
        break;
    case STEP_GUARD:
        sqlite3_str_appendf(sql, "SELECT 1 FROM %s", table->name);
        add_revision_guard(sql, table);
        break;
    case FOR_QUERY:
        sqlite3_str_appendall(sql, "SELECT ");
        add_columns(sql, table, 0, table->column_count, "%s", ", ");
        sqlite3_str_appendf(sql, " FROM %s %s", table->name, text);
        break;
    default:
        sqlite3_str_appendall(sql, text);
    }
    return sqlite3_str_finish(sql);
}

static sqlite3_stmt *prepare(struct connection *connection, int purpose, const struct table *table,
                             const char *text, struct error *err)
{
    for (struct statement *kept = connection->statements; kept; kept = kept->next)
        if (kept->purpose == purpose && kept->table == table && strcmp(kept->sql, text) == 0)
            return kept->prepared;

    size_t size = strlen(text) + 1;
    struct statement *statement = malloc(sizeof *statement + size);
    char *sql = write_sql(connection->db, purpose, table, text);
    sqlite3_stmt *prepared = NULL;
    if (!statement || !sql)
        error_no_memory(err);
    else if (sqlite3_prepare_v3(connection->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared,
                                NULL) != SQLITE_OK)
        connection_fail(connection, err);
    sqlite3_free(sql);
    if (!prepared) {
        free(statement);
        return NULL;
    }
    *statement = (struct statement){connection->statements, prepared, purpose, table};
    memcpy(statement->sql, text, size);
    connection->statements = statement;
    return prepared;
}

sqlite3_stmt *connection_prepare_query(struct connection *connection, const struct query *query,
                                       struct error *err)
{
    return prepare(connection, FOR_QUERY, query->table, query->clause, err);
}

sqlite3_stmt *connection_prepare_step(struct connection *connection, const struct step *step,
                                      struct error *err)
{
    return prepare(connection, (int)step->kind, step->table, "", err);
}

static bool run_expecting(struct connection *connection, const char *sql, int status,
                          int64_t *answer, struct error *err)
{
    sqlite3_stmt *statement = prepare(connection, FOR_PLAIN_SQL, NULL, sql, err);
    if (!statement)
        return false;

    bool succeeded = sqlite3_step(statement) == status || connection_fail(connection, err);
    if (succeeded && answer)
        *answer = sqlite3_column_int64(statement, 0);
    sqlite3_reset(statement);
    return succeeded;
}

bool connection_run(struct connection *connection, const char *sql, struct error *err)
{
    return run_expecting(connection, sql, SQLITE_DONE, NULL, err);
}

bool connection_ask(struct connection *connection, const char *sql, int64_t *answer,
                    struct error *err)
{
    return run_expecting(connection, sql, SQLITE_ROW, answer, err);
}

bool connection_run_script(struct connection *connection, const char *sql, struct error *err)
{
    return sqlite3_exec(connection->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
           connection_fail(connection, err);
}
