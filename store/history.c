#include "store/history.h"

#include "store/query.h"

// clang-format off
#define COLUMN(row, type, field) {#field, COLUMN_##type, offsetof(struct row, field)}
#define SOLE(table, name, type, size) {table, size, &(const struct column){name, type, 0}, 1, 0, false}
// clang-format on

static const struct column link_columns[] = {
    COLUMN(link_row, TEXT, upstream),
    COLUMN(link_row, TEXT, downstream),
};
const struct table links_table = {
    "links", sizeof(struct link_row), link_columns, COUNT(link_columns), 2, false};

static const struct column look_columns[] = {
    COLUMN(look_row, INTEGER, sequence), COLUMN(look_row, INTEGER, attempt),
    COLUMN(look_row, TEXT, receipts),    COLUMN(look_row, TEXT, findings),
    COLUMN(look_row, TEXT, facts),
};
static const struct table looks = {
    "events", sizeof(struct look_row), look_columns, COUNT(look_columns), 0, false};

static const struct table downstream_ids = SOLE("links", "downstream", COLUMN_TEXT, sizeof(char *));
static const struct table handoff_ids = SOLE("handoffs", "id", COLUMN_TEXT, sizeof(char *));
static const struct table event_facts = SOLE("events", "facts", COLUMN_TEXT, sizeof(char *));

bool read_downstream(struct reading in, const char *handoff, int64_t limit, const char ***ids,
                     size_t *count)
{
    const struct query query = {&downstream_ids,
                                "WHERE upstream = $1 ORDER BY downstream DESC LIMIT $2",
                                {{.text = handoff}, {.integer = limit}}};

    return query_all(in, query, (void *)ids, count);
}

bool read_rounds(struct reading in, const struct handoff_row *handoff, int64_t limit,
                 const char ***ids, size_t *count)
{
    const struct query query = {
        &handoff_ids,
        "WHERE contract = $1 AND subject = $2 ORDER BY round DESC LIMIT $3",
        {{.text = handoff->contract}, {.text = handoff->subject}, {.integer = limit}}};

    return query_all(in, query, (void *)ids, count);
}

bool read_next_look(struct reading in, const char *handoff, int64_t after, struct look_row **row)
{
    /* Within a JSON string a quote is escaped, so only a member's name can match. */
    const struct query query = {&looks,
                                "WHERE handoff = $1 AND sequence > $2"
                                " AND receipts LIKE '%,\"freshness\":%' ORDER BY sequence LIMIT 1",
                                {{.text = handoff}, {.integer = after}}};
    size_t count;

    return query_all(in, query, (void *)row, &count);
}

bool read_checked_facts(struct reading in, const char *handoff, int64_t before, const char **facts)
{
    const struct query query = {&event_facts,
                                "WHERE handoff = $1 AND sequence < $2 AND kind = 'attempt'"
                                " ORDER BY sequence DESC LIMIT 1",
                                {{.text = handoff}, {.integer = before}}};
    const char **found;
    size_t count;

    if (!query_all(in, query, (void *)&found, &count))
        return false;
    *facts = count ? *found : NULL;
    return true;
}
