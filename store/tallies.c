#include "store/tallies.h"

#include "store/backend.h"

// clang-format off
#define FIELD(row, type, field, sql) {sql, COLUMN_##type, offsetof(struct row, field)}

#define TALLY_KEY(start_sql)                                                                       \
    FIELD(tally_row, INTEGER, start,    start_sql),                                                \
    FIELD(tally_row, TEXT,    contract, "contract"),                                               \
    FIELD(tally_row, INTEGER, version,  "version"),                                                \
    FIELD(tally_row, TEXT,    measure,  "measure"),                                                \
    FIELD(tally_row, TEXT,    name,     "name")

static const struct column tally_columns[] = {
    TALLY_KEY("start"),
    FIELD(tally_row, INTEGER, amount,   "amount"),
    FIELD(tally_row, INTEGER, revision, "revision"),
};

/* A sum of integers would fail at an overflow; this one is exact up to 2^53. The cursor comes
 * along in `revision`, since only one statement sees one state of the store. */
static const struct column sum_columns[] = {
    TALLY_KEY("start - start % $1"),
    FIELD(tally_row, INTEGER, amount,   "sum(CAST(amount AS DOUBLE PRECISION))"),
    FIELD(tally_row, INTEGER, revision, "(SELECT position FROM tally_cursor)"),
};

static const struct column cursor_columns[] = {
    FIELD(tally_cursor_row, INTEGER, id,       "id"),
    FIELD(tally_cursor_row, INTEGER, position, "position"),
    FIELD(tally_cursor_row, INTEGER, revision, "revision"),
};

/* One column of the first earlier event of the same handoff that `rest` selects. Most events are
 * a handoff's first, and cost no look-up. */
#define EARLIER(kinds, column, rest)                                                               \
    "CASE WHEN e.sequence > 1 AND e.kind IN (" kinds ") THEN (SELECT " column " FROM events"       \
    " WHERE handoff = e.handoff AND sequence < e.sequence " rest " LIMIT 1) END"
#define EVIDENCE "'received', 'attempt'"
#define OPENING "AND sequence = 1 AND kind = 'open'"

static const struct column event_columns[] = {
    FIELD(tally_event, INTEGER, position, "position"),
    FIELD(tally_event, TEXT, kind, "kind"),
    FIELD(tally_event, TIME, at, "at"),
    FIELD(tally_event, TEXT, receipts, "receipts"),
    FIELD(tally_event, TEXT, previous,
          EARLIER("'stale', 'recheck', 'decision'", "receipts", "ORDER BY sequence DESC")),
    FIELD(tally_event, TEXT, admission,
          EARLIER("'admission', 'finish'", "receipts",
                  "AND kind = 'admission' ORDER BY sequence DESC")),
    FIELD(tally_event, TEXT, opening, EARLIER(EVIDENCE, "receipts", OPENING)),
    FIELD(tally_event, TIME, opened_at, EARLIER(EVIDENCE, "at", OPENING)),
    FIELD(tally_event, TIME, first_evidence_at,
          EARLIER(EVIDENCE ", 'admission'", "at", "AND kind IN (" EVIDENCE ") ORDER BY sequence")),
};

const struct table tallies_table =
    {"tallies", sizeof(struct tally_row), tally_columns, COUNT(tally_columns), 5, true};
const struct table tally_cursor_table =
    {"tally_cursor", sizeof(struct tally_cursor_row), cursor_columns, COUNT(cursor_columns), 1, true};
static const struct table sums_table =
    {"tallies", sizeof(struct tally_row), sum_columns, COUNT(sum_columns), 5, false};
static const struct table tally_events_table =
    {"events AS e", sizeof(struct tally_event), event_columns, COUNT(event_columns), 1, false};
// clang-format on

static bool ask(struct reading in, const struct query *query, void **rows, size_t *count)
{
    return in.store->backend->select(in.store, in.arena, query, rows, count, in.err);
}

bool read_tally_events(struct reading in, int64_t after, int64_t limit, struct tally_event **events,
                       size_t *count)
{
    const struct query query = {&tally_events_table,
                                "WHERE position > $1 ORDER BY position LIMIT $2",
                                {{.integer = after}, {.integer = limit}}};
    void *found = NULL;
    bool is_read = ask(in, &query, &found, count);

    *events = found;
    return is_read;
}

bool read_tally_cursor(struct reading in, struct tally_cursor_row **row)
{
    void *found = NULL;
    size_t count;

    if (!ask(in, &(struct query){.table = &tally_cursor_table, .clause = ""}, &found, &count))
        return false;
    *row = found;
    return found || FAIL(in.err, ERR_STORE_UNAVAILABLE, "the store has lost its tallies' cursor");
}

bool read_tally(struct reading in, const struct tally_row *like, struct tally_row **row)
{
    const struct query query = {
        &tallies_table,
        "WHERE start = $1 AND contract = $2 AND version = $3 AND measure = $4 AND name = $5",
        {{.integer = like->start},
         {.text = like->contract},
         {.integer = like->version},
         {.text = like->measure},
         {.text = like->name}}};
    void *found = NULL;
    size_t count;
    bool is_read = ask(in, &query, &found, &count);

    *row = found;
    return is_read;
}

bool read_tally_sums(struct reading in, const struct tally_filter *filter, int64_t limit,
                     struct tally_row **rows, size_t *count, int64_t *position)
{
    const struct query query = {&sums_table,
                                "WHERE start >= $2 AND start < $3 AND $4 IN ('', contract)"
                                " AND $5 IN (0, version) GROUP BY 1, 2, 3, 4, 5 LIMIT $6",
                                {{.integer = filter->period_ms},
                                 {.integer = filter->since},
                                 {.integer = filter->until},
                                 {.text = filter->contract ? filter->contract : ""},
                                 {.integer = filter->version},
                                 {.integer = limit}}};
    struct tally_cursor_row *cursor;
    void *found = NULL;

    if (!read_tally_cursor(in, &cursor) || !ask(in, &query, &found, count))
        return false;
    *rows = found;
    /* No row is ever removed: if there is none now, there was none at the earlier cursor. */
    *position = *count > 0 ? (*rows)[0].revision : cursor->position;
    return true;
}
