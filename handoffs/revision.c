#include "handoffs/revision.h"

#include "store/history.h"

/* The sequence of the last event that matters to a decision, an expiry aside. */
static bool find_last_move(struct call *call, const struct handoff *handoff, int64_t *sequence,
                           struct error *err)
{
    const struct handoff_row *row = handoff->row;
    bool has_expired = handoff->state == STATE_EXPIRED;

    /* A recheck sets `freshness`, and only another move clears it. */
    *sequence = row->events;
    if (handoff->is_in_change || (!row->freshness && !has_expired))
        return true;
    if (!call_require_lane(call, LANE_WORK, err) ||
        !read_last_move(call_reading(call, err), row, sequence))
        return false;
    if (!has_expired && row->notice_event > *sequence) /* a recheck that returned the handoff */
        *sequence = row->notice_event;
    return true;
}

/* Events take the even numbers. The odd one between is for what can happen with no event: a token
 * runs out before that is recorded, and a round that is over records nothing of the next. No
 * handoff is both, since only the latest round can be expired. */
bool revision_find(struct call *call, const struct handoff *handoff, int64_t *revision,
                   struct error *err)
{
    int64_t sequence;

    if (!find_last_move(call, handoff, &sequence, err))
        return false;
    *revision = 2 * sequence + (handoff->state == STATE_EXPIRED || !handoff->row->is_latest);
    return true;
}
