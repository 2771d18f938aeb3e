#include "store/gauges.h"

#include "store/query.h"

// clang-format off
/* The groups come from the shelves' index alone, and then one handoff of each is looked up. */
static const struct column inbox_columns[] = {
    {"inbox", COLUMN_TEXT,    offsetof(struct inbox_gauge, role)},
    {"state", COLUMN_TEXT,    offsetof(struct inbox_gauge, state)},
    {"depth", COLUMN_INTEGER, offsetof(struct inbox_gauge, count)},
    {"(SELECT created_at FROM handoffs WHERE id = g.first_id)",
              COLUMN_TIME,    offsetof(struct inbox_gauge, oldest)},
};
static const struct table inbox_table = {
    "(SELECT inbox, state, CAST(sum(size) AS BIGINT) AS depth, min(first_id) AS first_id FROM"
    "  (SELECT inbox, state, count(*) AS size, min(id) AS first_id FROM handoffs"
    "   WHERE state IN ('open', 'rejected', 'escalated', 'awaiting_approval', 'cleared', 'expired')"
    "   AND inbox IS NOT NULL GROUP BY state, contract, from_role, to_role, inbox) AS shelves"
    " GROUP BY inbox, state) AS g",
    sizeof(struct inbox_gauge), inbox_columns, COUNT(inbox_columns), 2, false};

static const struct column outbox_columns[] = {
    {"count(*)",        COLUMN_INTEGER, offsetof(struct outbox_gauge, count)},
    {"min(created_at)", COLUMN_TIME,    offsetof(struct outbox_gauge, oldest)},
};
static const struct table outbox_table =
    {"notifications", sizeof(struct outbox_gauge), outbox_columns, COUNT(outbox_columns), 0, false};

static const struct column name_column = {"name", COLUMN_TEXT, 0};
static const struct table names_table = {"contracts", sizeof(const char *), &name_column, 1, 1, false};
// clang-format on

static bool read_whole(struct reading in, const struct table *table, const char *clause, void *rows,
                       size_t *count)
{
    const struct query query = {.table = table, .clause = clause};
    return query_all(in, query, rows, count);
}

bool read_inbox_gauges(struct reading in, struct inbox_gauge **rows, size_t *count)
{
    return read_whole(in, &inbox_table, "", rows, count);
}

bool read_outbox_gauge(struct reading in, struct outbox_gauge **row)
{
    size_t count;
    return read_whole(in, &outbox_table, "", row, &count);
}

bool read_contract_names(struct reading in, const char ***names, size_t *count)
{
    return read_whole(in, &names_table, "ORDER BY name", names, count);
}
