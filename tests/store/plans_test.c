/* No list and no duty may walk the store. A walk along the primary key is planned as a SEARCH too,
 * so this also counts the steps of SQLite's machine, which do not depend on the computer. */
#include "store/listing.h"
#include "store/sqlite/migrations.h"
#include "store/sqlite/select.h"
#include "tests/support/support.h"

#include <string.h>

enum {
    MOST_STEPS = 10000, /* a walk takes several for each of the 20,000 rows */
    PAGE = 20,
    NOW = 1000,
};

/* Four contracts with 5,000 handoffs each. The three oldest are the only ones of their kind. */
static const char filling[] =
    "CREATE TEMP TABLE n AS WITH RECURSIVE up(i) AS"
    "  (SELECT 1 UNION ALL SELECT i + 1 FROM up WHERE i < 20000) SELECT i FROM up;"
    "INSERT INTO contracts SELECT 'c' || (i % 4), 1, '', NULL, NULL, 1, 0 FROM n WHERE i <= 4;"
    "INSERT INTO handoffs (id, contract, subject, round, is_latest, opened_round, version,"
    "  contract_digest, from_role, to_role, params, state, attempt, repinned_from, inbox,"
    "  is_watched, attempts_from, is_past_limit, token_expires_at, events, check_event,"
    "  pending_event, notice_event, last_receipt, created_at, updated_at, revision)"
    " SELECT printf('%05d', i), 'c' || (i % 4), 's' || i, 1, 1, 0, 1, '', 'from' || (i % 4),"
    "  'to' || (i % 4), '{}', iif(i % 3, 'finished', 'cleared'), 1, 0,"
    "  iif(i % 3, NULL, 'to' || (i % 4)), 0, 0, 0, iif(i % 3, NULL, 2000), 1, 1, 0, 0, '', i, i, 0"
    " FROM n;"
    "UPDATE handoffs SET state = 'escalated', inbox = 'owner' WHERE id = '00001';"
    "UPDATE handoffs SET state = 'checking', from_role = 'former' WHERE id = '00002';"
    "UPDATE handoffs SET token_expires_at = 500, is_watched = 1 WHERE id = '00003';"
    "INSERT INTO admissions (id, token_id, handoff, contract, subject, round, check_event,"
    "  state_digest, key_name, at, receipt, compatibility_receipt, version, contract_digest, fence,"
    "  facts, drift, has_rediscovery, revision)"
    " SELECT i, i, i, 'c', 'a=all&b=' || i || '&c=x', 1, 1, '', '', i, '', '', 1, '', 0, '', '', 0,"
    "  0 FROM n;"
    "INSERT INTO admission_parts SELECT 'c', 'a=all', i, i FROM n"
    " UNION ALL SELECT 'c', 'b=' || i, i, i FROM n;";

static struct connection *connection;
static struct error err;
static int steps;

static void expect_no_scan(const char *sql)
{
    sqlite3_stmt *plan;

    cr_assert_eq(sqlite3_prepare_v2(connection->db,
                                    arena_printf(test_arena(), "EXPLAIN QUERY PLAN %s", sql), -1,
                                    &plan, NULL),
                 SQLITE_OK);
    while (sqlite3_step(plan) == SQLITE_ROW) {
        const char *line = (const char *)sqlite3_column_text(plan, 3);
        cr_expect(!strstr(line, "SCAN handoffs") && !strstr(line, "SCAN admission"), "%s: %s", line,
                  sql);
    }
    sqlite3_finalize(plan);
}

static bool select_counting(struct store *store, struct arena *arena, const struct query *query,
                            void **rows, size_t *count, struct error *error)
{
    (void)store;
    cr_assert(select_rows(connection, arena, query, rows, count, error), "%s", error->message);
    sqlite3_stmt *statement = connection_prepare_query(connection, query, error);
    steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
    expect_no_scan(sqlite3_sql(statement));
    return true;
}

static bool begin(struct store *store, struct error *error)
{
    (void)store;
    return connection_run(connection, "BEGIN", error);
}

static void end(struct store *store)
{
    (void)store;
    cr_assert(connection_run(connection, "COMMIT", &err));
}

static struct reading counted(void)
{
    static const struct backend backend = {select_counting, begin, end, .commit = NULL};
    static struct store store = {.backend = &backend};

    steps = 0;
    return (struct reading){&store, test_arena(), &err};
}

static void set_up(void)
{
    connection = connection_open(":memory:", CONNECTION_WRITES, &err);
    cr_assert(connection && migrations_apply(connection, &err) &&
                  connection_run_script(connection, filling, &err),
              "%s", err.message);
}

static void tear_down(void)
{
    connection_close(connection);
}

TestSuite(plans, .init = set_up, .fini = tear_down);

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

Test(plans, a_page_costs_little_whatever_the_filter)
{
    const struct {
        struct handoff_filter filter;
        const char *after;
        size_t count;
        const char *first;
    } cases[] = {
        {{0}, NULL, PAGE, "20000"},
        {{.contract = "c1"}, NULL, PAGE, "19997"},
        {{.contract = "c1"}, "00010", 3, "00009"},
        {{.contract = "none"}, NULL, 0, NULL},
        {{.states = LIST("escalated", "checking")}, NULL, 2, "00002"},
        {{.states = LIST("finished", "cleared")}, "10000", PAGE, "09999"},
        {{.states = LIST("expired")}, NULL, 1, "00003"},
        {{.states = LIST("expired")}, "00003", 0, NULL},
        {{.states = LIST("cleared")}, "00007", 1, "00006"},
        {{.states = LIST("cancelled")}, NULL, 0, NULL},
        {{.contract = "c1", .role = "to2"}, NULL, 0, NULL},
        {{.role = "former"}, NULL, 1, "00002"},
        {{.any_role = LIST("nobody", "owner")}, NULL, 1, "00001"},
        {{.any_role = LIST("to1", "to2"), .states = LIST("finished")}, NULL, PAGE, "19997"},
        {{.subjects = {"s7", "s7"}}, NULL, 1, "00007"},
        {{.subjects = {"s7", "s7"}, .states = LIST("cleared")}, NULL, 0, NULL},
        {{.inbox = "to2", .oldest_first = true}, NULL, PAGE, "00006"},
        {{.inbox = "to2", .oldest_first = true}, "19980", 2, "19986"},
        {{.inbox = "to2", .contract = "c1", .oldest_first = true}, NULL, 0, NULL},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct handoff_filter filter = cases[i].filter;
        struct handoff_row *rows;
        size_t count;
        filter.now.ms = NOW;
        cr_assert(read_handoffs(counted(), &filter, cases[i].after, PAGE, &rows, &count));
        cr_expect_lt(steps, MOST_STEPS, "case %zu took %d steps", i, steps);
        cr_expect_eq(count, cases[i].count, "case %zu gave %zu", i, count);
        cr_expect(text_equal(count ? rows[0].id : NULL, cases[i].first), "case %zu", i);
    }
}

Test(plans, many_lapsed_tokens_are_listed_as_expired)
{
    struct handoff_filter filter = {.states = LIST("expired"), .now.ms = 3000};
    struct handoff_row *rows;
    size_t count;

    cr_assert(read_handoffs(counted(), &filter, NULL, PAGE, &rows, &count));
    cr_assert_eq(count, PAGE);
    cr_expect_str_eq(rows[0].id, "19998");
    cr_expect_str_eq(rows[PAGE - 1].id, "19941");
}

Test(plans, the_duties_read_only_what_is_due)
{
    const size_t due[] = {[BACKLOG_CHECKS] = 1,
                          [BACKLOG_EXPIRED_TOKENS] = 1,
                          [BACKLOG_WATCHED] = 1,
                          [BACKLOG_EXPIRED_LEASES] = 0};
    struct handoff_row *rows;
    const char **ids;
    size_t count;

    for (enum backlog backlog = 0; backlog < COUNT(due); backlog++) {
        cr_assert(
            read_backlog(counted(), backlog, (struct instant){NOW}, NULL, PAGE, &ids, &count));
        cr_expect_eq(count, due[backlog], "backlog %d", backlog);
        cr_expect_lt(steps, MOST_STEPS, "backlog %d took %d steps", backlog, steps);
    }
    cr_assert(read_ranked(counted(), "number", PAGE, &rows, &count));
    cr_expect_lt(steps, MOST_STEPS);
}

Test(plans, an_upstream_is_found_by_its_rarest_part)
{
    const struct {
        const char *const *parts, *id;
    } cases[] = {
        {LIST("a=all"), "20000"},     {LIST("b=7"), "7"},         {LIST("a=all", "b=7"), "7"},
        {LIST("a=all", "b=0"), NULL}, {LIST("b=7", "b=8"), NULL},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct admission_row *row;
        cr_assert(read_latest_admission_with(counted(), "c", cases[i].parts, &row));
        cr_expect(text_equal(row ? row->id : NULL, cases[i].id), "case %zu", i);
        cr_expect_lt(steps, 2 * MOST_STEPS, "case %zu took %d steps", i, steps);
    }
}
