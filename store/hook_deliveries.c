#include "store/hook_deliveries.h"

#include "store/query.h"

// clang-format off
#define COLUMN(type, field) {#field, COLUMN_##type, offsetof(struct hook_delivery_row, field)}
#define TABLE(columns, count, revised)                                                             \
    {"hook_deliveries", sizeof(struct hook_delivery_row), columns, count, 1, revised}
// clang-format on

static const struct column columns[] = {
    COLUMN(TEXT, id),          COLUMN(TEXT, hook),        COLUMN(TEXT, sender_id),
    COLUMN(TEXT, fingerprint), COLUMN(TEXT, event),       COLUMN(TIME, received_at),
    COLUMN(TIME, settled_at),  COLUMN(TEXT, contract),    COLUMN(TEXT, subject),
    COLUMN(INTEGER, turn),     COLUMN(TEXT, outcome),     COLUMN(TEXT, code),
    COLUMN(TEXT, detail),      COLUMN(TEXT, handoff),     COLUMN(TEXT, state),
    COLUMN(TEXT, work),        COLUMN(INTEGER, revision),
};
const struct table hook_deliveries_table = TABLE(columns, COUNT(columns), true);
static const struct table without_work = TABLE(columns, COUNT(columns) - 2, false);

static struct argument text_or_empty(const char *value)
{
    return (struct argument){.text = value ? value : ""};
}

bool read_hook_delivery(struct reading in, const char *id, struct hook_delivery_row **row)
{
    return query_one(in, (struct query){&hook_deliveries_table, "WHERE id = $1", {{.text = id}}},
                     row);
}

bool read_same_hook_delivery(struct reading in, const struct hook_delivery_row *like,
                             struct hook_delivery_row **row)
{
    const struct query by_fingerprint = {&hook_deliveries_table,
                                         "WHERE hook = $1 AND fingerprint = $2",
                                         {{.text = like->hook}, {.text = like->fingerprint}}};
    const struct query by_id = {&hook_deliveries_table,
                                "WHERE hook = $1 AND sender_id = $2",
                                {{.text = like->hook}, {.text = like->sender_id}}};

    return query_one(in, by_fingerprint, row) &&
           (*row || !like->sender_id || query_one(in, by_id, row));
}

bool read_last_hook_turn(struct reading in, const char *contract, const char *subject,
                         int64_t *turn, bool *is_waiting)
{
    const struct query query = {&without_work,
                                "WHERE contract = $1 AND subject = $2 ORDER BY turn DESC LIMIT 1",
                                {{.text = contract}, {.text = subject}}};
    struct hook_delivery_row *last;

    if (!query_one(in, query, &last))
        return false;
    *turn = last ? last->turn : 0;
    *is_waiting = last && text_equal(last->outcome, "waiting");
    return true;
}

bool read_hook_deliveries(struct reading in, const char *hook, const char *outcome,
                          const char *before, int64_t limit, struct hook_delivery_row **rows,
                          size_t *count)
{
    /* Ids are hexadecimal, so all of them come before "g". */
    const struct query query = {
        &without_work,
        "WHERE hook = $1 AND $2 IN ('', outcome) AND id < $3 ORDER BY id DESC LIMIT $4",
        {{.text = hook},
         text_or_empty(outcome),
         {.text = before ? before : "g"},
         {.integer = limit}},
    };
    return query_all(in, query, rows, count);
}

bool read_due_hook_deliveries(struct reading in, const char *after, int64_t limit,
                              const char ***ids, size_t *count)
{
    static const struct column id = {"id", COLUMN_TEXT, 0};
    static const struct table only_ids = {"hook_deliveries", sizeof **ids, &id, 1, 0, false};
    const struct query query = {
        &only_ids,
        "AS due WHERE id > $1 AND outcome = 'waiting'"
        " AND EXISTS (SELECT 1 FROM contracts WHERE name = due.contract)"
        /* With the outcome in its WHERE, PostgreSQL would walk all that wait for each. */
        " AND coalesce((SELECT outcome FROM hook_deliveries WHERE contract = due.contract"
        "   AND subject = due.subject AND turn = due.turn - 1), '') <> 'waiting'"
        " ORDER BY id LIMIT $2",
        {text_or_empty(after), {.integer = limit}},
    };
    return query_all(in, query, ids, count);
}
