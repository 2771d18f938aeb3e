#include "handoffs/ranks.h"

#include "base/decimal.h"
#include "base/json_print.h"
#include "handoffs/event.h"

/* More than these are left to the watchdog, and to the check at redemption. */
enum {
    MOST_SUPERSEDED_AT_ONCE = 500
};

static bool read_marks(const struct call *call, const cJSON *resources, const char *kind,
                       struct ranking *ranking, struct error *err)
{
    *ranking = (struct ranking){0};
    JSON_EACH (resource, kind ? resources : NULL) {
        struct rank_row *mark;
        if (!read_rank(call_reading(call, err), json_text(resource), kind, &mark))
            return false;
        *ARENA_PUSH(call->arena, ranking->marks, ranking->count) =
            mark ? *mark : (struct rank_row){.resource = json_text(resource), .kind = kind};
    }
    return true;
}

/* The highest mark above `rank`, or NULL. */
static const struct rank_row *mark_above(const struct ranking *ranking, const char *rank)
{
    const struct rank_row *highest = NULL;

    for (size_t i = 0; i < ranking->count; i++)
        if (ranking->marks[i].rank &&
            decimal_compare(ranking->marks[i].rank, highest ? highest->rank : rank) > 0)
            highest = &ranking->marks[i];
    return highest;
}

static const char *describe(struct arena *arena, const char *resource)
{
    return arena_printf(arena,
                        "Newer work, by the contract's order_by, has cleared on the resource %s.",
                        json_quote(arena, resource));
}

bool ranks_weigh(const struct call *call, const struct handoff *handoff, struct landing *landing,
                 struct ranking *ranking, struct error *err)
{
    const struct handoff_row *row = handoff->row;
    struct placement *placement = &landing->placement;

    if (!read_marks(call, placement->resources, placement->rank_kind, ranking, err))
        return false;
    bool was_lifted =
        row->is_rollback && row->rank && text_equal(row->rank_kind, placement->rank_kind);
    if (was_lifted)
        placement->rank = row->rank;
    const struct rank_row *above = mark_above(ranking, placement->rank);
    if (above && row->is_rollback && !was_lifted) {
        placement->rank = above->rank;
    } else if (above) {
        landing->state = STATE_SUPERSEDED;
        landing->notice = describe(call->arena, above->resource);
    }
    return true;
}

static const char *shared_resource(const struct handoff *a, const struct handoff *b)
{
    JSON_EACH (own, a->resources)
        JSON_EACH (other, b->resources)
            if (json_equal(own, other))
                return json_text(own);
    return NULL;
}

static void supersede(struct call *call, struct handoff *handoff, const char *resource)
{
    event_record_move(call, handoff, "superseded", STATE_SUPERSEDED,
                      describe(call->arena, resource));
}

static bool supersede_older(struct call *call, const struct handoff *newer, struct error *err)
{
    const struct handoff_row *own = newer->row;
    struct handoff_row *rows;
    size_t count;

    if (!read_ranked(call_reading(call, err), own->rank_kind, MOST_SUPERSEDED_AT_ONCE, &rows,
                     &count))
        return false;
    for (struct handoff_row *row = rows; count > 0; row++, count--) {
        bool is_own_subject =
            text_equal(row->contract, own->contract) && text_equal(row->subject, own->subject);
        if (is_own_subject || decimal_compare(row->rank, own->rank) >= 0)
            continue;
        struct handoff *older = handoff_from_row(call, row, err);
        if (!older)
            return false;
        const char *resource = shared_resource(newer, older);
        if (resource && state_answer(older->state, ON_OUTRANKED) == TO_SUPERSEDED)
            supersede(call, older, resource);
    }
    return true;
}

bool ranks_raise(struct call *call, const struct handoff *handoff, const struct ranking *ranking,
                 struct error *err)
{
    for (size_t i = 0; i < ranking->count; i++) {
        struct rank_row *mark = &ranking->marks[i];
        /* Written even if it stays, so that of two that race, one sees the other. */
        (mark->rank ? change_update : change_insert)(&call->change, &ranks_table, mark);
        mark->rank = handoff->row->rank;
    }
    return ranking->count == 0 || supersede_older(call, handoff, err);
}

bool ranks_supersede_if_behind(struct call *call, struct handoff *handoff, bool *is_superseded,
                               struct error *err)
{
    struct ranking ranking;

    if (!read_marks(call, handoff->resources, handoff->row->rank_kind, &ranking, err))
        return false;
    const struct rank_row *above = mark_above(&ranking, handoff->row->rank);
    *is_superseded = above && state_answer(handoff->state, ON_OUTRANKED) == TO_SUPERSEDED;
    if (*is_superseded)
        supersede(call, handoff, above->resource);
    for (size_t i = 0; !*is_superseded && i < ranking.count; i++)
        if (ranking.marks[i].rank)
            change_guard(&call->change, &ranks_table, &ranking.marks[i]);
    return true;
}
