#include "handoffs/duties.h"

#include "handoffs/submission.h"

static bool list_in_check(const struct call *call, const char *after, int64_t limit,
                          struct duty_work *work, struct error *err)
{
    struct handoff_row *rows;
    size_t count;

    if (!read_handoffs_in_check(call_reading(call, err), after, limit, &rows, &count))
        return false;
    for (size_t i = 0; i < count; i++)
        *ARENA_PUSH(call->arena, work->ids, work->count) = rows[i].id;
    return true;
}

const struct duty duties[DUTY_COUNT] = {
    {"checking", 1000, true, list_in_check, submission_resume},
};
