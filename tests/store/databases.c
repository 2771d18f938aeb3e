#include "tests/store/databases.h"

#include <libpq-fe.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/tmp/handgate-store-XXXXXX";
static const char *path;

const char *new_sqlite(void)
{
    cr_assert(mkdtemp(folder));
    path = arena_printf(test_arena(), "%s/test.db", folder);
    return path;
}

const char *new_postgres(void)
{
    const char *server = getenv("HANDGATE_TEST_POSTGRES");

    cr_assert(server || !getenv("CI"), "CI is set, so HANDGATE_TEST_POSTGRES must be too");
    if (!server)
        cr_skip_test("no PostgreSQL: run this through tests/harness/with-postgres.js");

    const char *name = ask_sql(server, "SELECT 'test' || txid_current()");
    cr_assert(run_sql(server, arena_printf(test_arena(), "CREATE SCHEMA %s", name)));
    return arena_printf(test_arena(), "%s?options=-csearch_path%%3D%s", server, name);
}

void remove_database(void)
{
    if (!path)
        return;
    unlink(path);
    rmdir(folder);
}

static int add_line(void *lines, int count, char **values, char **names)
{
    (void)count, (void)names;
    text_printf(lines, "%s%s", ((struct text *)lines)->size ? "\n" : "", values[0]);
    return 0;
}

/* Gives what went wrong, or NULL. */
static const char *run_in_sqlite(const char *location, const char *sql, struct text *lines)
{
    sqlite3 *db;

    sqlite3_open(location, &db);
    const bool succeeded = sqlite3_exec(db, sql, add_line, lines, NULL) == SQLITE_OK;
    const char *fault = succeeded ? NULL : arena_strdup(test_arena(), sqlite3_errmsg(db));
    sqlite3_close(db);
    return fault;
}

static const char *run_in_postgres(const char *location, const char *sql, struct text *lines)
{
    PGconn *connection = PQconnectdb(location);
    PGresult *result = PQexec(connection, sql);
    const char *fault = arena_strdup(test_arena(), PQerrorMessage(connection));

    for (int row = 0; row < PQntuples(result); row++)
        add_line(lines, 1, &(char *){PQgetvalue(result, row, 0)}, NULL);
    PQclear(result);
    PQfinish(connection);
    return *fault ? fault : NULL;
}

static const char *run(const char *location, const char *sql, struct text *lines)
{
    return (store_is_url(location) ? run_in_postgres : run_in_sqlite)(location, sql, lines);
}

bool run_sql(const char *location, const char *sql)
{
    return !run(location, sql, &(struct text){.arena = test_arena()});
}

const char *ask_sql(const char *location, const char *sql)
{
    struct text lines = {.arena = test_arena()};
    const char *fault = run(location, sql, &lines);

    cr_assert_null(fault, "%s", fault);
    return text_string(&lines);
}
