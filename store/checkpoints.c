#include "store/checkpoints.h"

#include "store/query.h"

// clang-format off
#define COLUMN(row, type, field) {#field, COLUMN_##type, offsetof(struct row, field)}
#define TABLE(name, row, columns) {name, sizeof(struct row), columns, COUNT(columns), 1, false}
// clang-format on

static const struct column checkpoint_columns[] = {
    COLUMN(checkpoint_row, INTEGER, number),        COLUMN(checkpoint_row, INTEGER, after_position),
    COLUMN(checkpoint_row, INTEGER, last_position), COLUMN(checkpoint_row, TEXT, digest),
    COLUMN(checkpoint_row, TEXT, statement),
};
const struct table checkpoints_table = TABLE("checkpoints", checkpoint_row, checkpoint_columns);

/* Stored receipts end in the last one's digest, of 71 bytes, and then "}]. In a blob, SQLite
 * finds that end without counting characters. */
static const struct column sqlite_tip_columns[] = {
    COLUMN(tip_row, INTEGER, position),
    {"substr(CAST(receipts AS BLOB), -74, 71)", COLUMN_TEXT, offsetof(struct tip_row, digest)},
};
static const struct column postgres_tip_columns[] = {
    COLUMN(tip_row, INTEGER, position),
    {"left(right(receipts, 74), 71)", COLUMN_TEXT, offsetof(struct tip_row, digest)},
};
static const struct table tips_tables[] = {
    [DIALECT_SQLITE] = TABLE("events", tip_row, sqlite_tip_columns),
    [DIALECT_POSTGRES] = TABLE("events", tip_row, postgres_tip_columns),
};

static const struct column record_columns[] = {
    COLUMN(record_row, INTEGER, position),
    COLUMN(record_row, TEXT, handoff),
    COLUMN(record_row, INTEGER, sequence),
    COLUMN(record_row, TEXT, receipts),
};
static const struct table records_table = TABLE("events", record_row, record_columns);

static const char between[] = "WHERE position > $1 AND position <= $2 ORDER BY position";

/* `rows` is the address of a pointer to the table's row struct. */
static bool select_by_numbers(struct reading in, const struct table *table, const char *clause,
                              int64_t first, int64_t second, void *rows, size_t *count)
{
    const struct query query = {table, clause, {{.integer = first}, {.integer = second}}};
    return query_all(in, query, rows, count);
}

bool read_last_checkpoint(struct reading in, struct checkpoint_row **row)
{
    size_t count;
    return select_by_numbers(in, &checkpoints_table, "ORDER BY number DESC LIMIT 1", 0, 0, row,
                             &count);
}

bool read_checkpoints(struct reading in, int64_t first, int64_t limit, struct checkpoint_row **rows,
                      size_t *count)
{
    return select_by_numbers(in, &checkpoints_table, "WHERE number >= $1 ORDER BY number LIMIT $2",
                             first, limit, rows, count);
}

bool read_tips(struct reading in, int64_t after, int64_t last, struct tip_row **rows, size_t *count)
{
    return select_by_numbers(in, &tips_tables[in.store->backend->dialect], between, after, last,
                             rows, count);
}

bool read_records(struct reading in, int64_t after, int64_t last, struct record_row **rows,
                  size_t *count)
{
    return select_by_numbers(in, &records_table, between, after, last, rows, count);
}
