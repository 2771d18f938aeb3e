#include "server/workplace.h"

#include "handoffs/subscriptions.h"
#include "server/housekeeper.h"

#include <sched.h>
#include <stdlib.h>

/* The threads of the last three lanes mostly wait. The lanes are apart so that sandboxes hold up no
 * quick probe, and no probe holds up a request that needs none. */
enum {
    WORKERS_PER_CORE = 2,
    PROBE_THREADS = 64,
    RUN_THREADS = 64
};

size_t workplace_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

bool workplace_start(struct workplace *workplace, const struct gate *gate,
                     const struct settings *settings, struct error *err)
{
    const size_t threads[LANE_COUNT] = {
        [LANE_WORK] = WORKERS_PER_CORE * workplace_core_count(),
        [LANE_PROBE] = PROBE_THREADS,
        [LANE_RUN] = RUN_THREADS,
        [LANE_NOTIFY] = SUBSCRIPTIONS_MOST,
    };

    *workplace = (struct workplace){
        .gate = gate, .settings = settings, .room = malloc(sizeof *workplace->room)};
    if (!workplace->room)
        return FAIL_NO_MEMORY(err);
    waiting_room_init(workplace->room);
    for (enum lane lane = LANE_WORK; lane < LANE_COUNT; lane++) {
        workplace->lanes[lane] = pool_start(threads[lane], err);
        if (!workplace->lanes[lane])
            return false;
    }
    return housekeeper_start(workplace, err);
}

void workplace_tell(const struct workplace *workplace, const struct call *call)
{
    if (call->news & NEWS_FOR_DUTIES)
        housekeeper_wake(workplace->housekeeper);
    if (call->news & (NEWS_FOR_ONE_INBOX | NEWS_FOR_ALL_INBOXES))
        waiting_room_tell(workplace->room,
                          call->news & NEWS_FOR_ALL_INBOXES ? NULL : call->news_role);
}

void workplace_stop(struct workplace *workplace)
{
    housekeeper_stop(workplace->housekeeper);
    /* In this order, since work moves only to later lanes. */
    for (enum lane lane = LANE_WORK; lane < LANE_COUNT; lane++)
        pool_stop(workplace->lanes[lane]);
    housekeeper_free(workplace->housekeeper);
    free(workplace->room);
}
