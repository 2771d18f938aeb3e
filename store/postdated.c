#include "store/postdated.h"

#include "store/query.h"

bool read_last_event_time(struct reading in, struct instant *time)
{
    static const struct column at = {"at", COLUMN_TIME, 0};
    static const struct table times = {"events", sizeof *time, &at, 1, 0, false};
    const struct query query = {.table = &times,
                                .clause = "WHERE position > 0 ORDER BY position DESC LIMIT 1"};
    const struct instant *found;

    if (!query_one(in, query, (void *)&found))
        return false;
    *time = found ? *found : (struct instant){0};
    return true;
}

static const struct column id_column = {"id", COLUMN_TEXT, 0};

static bool read_id(struct reading in, const struct table *table, const char *clause,
                    struct instant time, const char **id)
{
    const char **found;

    if (!query_one(in, (struct query){table, clause, {query_integer(time.ms)}}, (void *)&found))
        return false;
    *id = found ? *found : NULL;
    return true;
}

/* The condition on the expiry, here and below, lets the planner take its index. */
bool read_postdated_token(struct reading in, struct instant time, const char **handoff)
{
    static const struct table ids = {"handoffs", sizeof *handoff, &id_column, 1, 0, false};
    return read_id(in, &ids, "WHERE token_expires_at > $1 AND token_issued_at > $1 LIMIT 1", time,
                   handoff);
}

bool read_postdated_lease(struct reading in, struct instant time, const char **admission)
{
    static const struct table ids = {"admissions", sizeof *admission, &id_column, 1, 0, false};
    return read_id(in, &ids, "WHERE lease_expires_at > $1 AND outcome IS NULL AND at > $1 LIMIT 1",
                   time, admission);
}

bool read_postdated_notification(struct reading in, struct instant time,
                                 struct notification_row **row)
{
    const char *clause = "WHERE created_at > $1 ORDER BY created_at LIMIT 1";
    return query_one(in, (struct query){&notifications_table, clause, {query_integer(time.ms)}},
                     (void *)row);
}
