#include "store/agreements.h"

#include "store/query.h"

static const struct column columns[] = {
    {"name", COLUMN_TEXT, offsetof(struct agreement_row, name)},
    {"value", COLUMN_TEXT, offsetof(struct agreement_row, value)},
    {"revision", COLUMN_INTEGER, offsetof(struct agreement_row, revision)},
};
const struct table agreements_table = {
    "agreements", sizeof(struct agreement_row), columns, COUNT(columns), 1, true};

bool read_agreement(struct reading in, const char *name, struct agreement_row **row)
{
    return query_one(in, (struct query){&agreements_table, "WHERE name = $1", {query_text(name)}},
                     row);
}

void change_agreement(struct change *change, const char *name, const struct agreement_row *before,
                      const char *value)
{
    struct agreement_row *row = arena_alloc(change->arena, sizeof *row);

    *row = (struct agreement_row){name, value, before ? before->revision : 0};
    (before ? change_update : change_insert)(change, &agreements_table, row);
}
