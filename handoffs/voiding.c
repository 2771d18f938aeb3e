#include "handoffs/voiding.h"

#include "handoffs/admission/finish.h"
#include "handoffs/event.h"
#include "handoffs/metrics.h"
#include "handoffs/publication/catalog.h"
#include "store/restores.h"

enum {
    BATCH = 200,
    BATCH_MEMORY = INT32_MAX,
    CATALOG_MEMORY = 64 << 20,
    FENCES_PER_MS = 1000
};

/* Well below 2^53, past which JavaScript and jq lose digits. The clock gets here in 2223. */
static const int64_t highest_floor = 8000000000000000;

// clang-format off
static const struct unsure_state {
    enum state state;
    bool needs_evidence; /* it cannot get further unless someone sends some */
    const char *since;
} unsure_states[] = {
    {STATE_CLEARED,           false, "Its token is void. It may have been redeemed"},
    {STATE_AWAITING_APPROVAL, false, "It may have been approved and admitted"},
    {STATE_CHECKING,          false, "The check that was under way is dropped, and its evidence must "
                                     "be sent again. It may have passed and been admitted"},
    {STATE_OPEN,              true,  "It may have got evidence and been admitted"},
    {STATE_REJECTED,          true,  "It may have got new evidence and been admitted"},
    {STATE_EXPIRED,           true,  "It may have got a new token and been admitted"},
};
// clang-format on

struct batch {
    const struct gate *gate;
    struct voiding *voiding;
    const struct unsure_state *unsure;
    bool (*fill)(struct batch *batch, struct error *err);
    struct call call;
    size_t count;
};

/* Fences rise by one for each admission, and the floor by a thousand each millisecond. So it is
 * above all that were given since the backup, also after another restore of the same one. */
static bool raise_fences(struct batch *batch, struct error *err)
{
    struct call *call = &batch->call;
    struct voiding *voiding = batch->voiding;
    const int64_t elapsed = call->now.ms - voiding->backup_at.ms;
    int64_t floor, highest, start = voiding->backup_at.ms * FENCES_PER_MS;

    if (!read_fence_floor(call_reading(call, err), &floor) ||
        !read_highest_fence(call_reading(call, err), &highest))
        return false;
    start = floor > start ? floor : start;
    start = highest > start ? highest : start;
    voiding->fence_floor = start + elapsed * FENCES_PER_MS;
    if (elapsed <= 0 || voiding->fence_floor > highest_floor)
        return FAIL(err, ERR_SYSTEM,
                    "the clock says %s, and the backup was taken at %s; set the clock, since new "
                    "fences are made from it",
                    instant_format(call->arena, call->now),
                    instant_format(call->arena, voiding->backup_at));

    struct restore_row *row = arena_alloc(call->arena, sizeof *row);
    *row = (struct restore_row){call->now, voiding->backup_at, voiding->fence_floor};
    change_insert(&call->change, &restores_table, row);
    return true;
}

static bool end_leases(struct batch *batch, struct error *err)
{
    struct call *call = &batch->call;
    const struct finish finish = {
        .outcome = FINISH_RESTORED,
        .reason = arena_printf(call->arena,
                               "the store was restored from a backup of %s. The work may have been "
                               "finished since; find out before you requeue it.",
                               instant_format(call->arena, batch->voiding->backup_at))};
    struct admission_row *rows;

    if (!read_some_leases(call_reading(call, err), BATCH, &rows, &batch->count))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        struct handoff *handoff = handoff_load(call, rows[i].handoff, err);
        if (!handoff || !finish_record(call, handoff, &rows[i], &finish, err))
            return false;
        batch->voiding->leases++;
        batch->voiding->handoffs += handoff->state == STATE_ESCALATED;
    }
    return true;
}

static bool escalate(struct batch *batch, struct error *err)
{
    struct call *call = &batch->call;
    const char *notice = arena_printf(
        call->arena, "The store was restored from a backup of %s. %s since; find out first.",
        instant_format(call->arena, batch->voiding->backup_at), batch->unsure->since);
    struct handoff_row *rows;

    if (!read_some_handoffs(call_reading(call, err), state_rule(batch->unsure->state)->name, BATCH,
                            &rows, &batch->count))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        struct handoff *handoff = handoff_from_row(call, &rows[i], err);
        if (!handoff)
            return false;
        event_record_move(call, handoff, "escalated", STATE_ESCALATED, notice);
        batch->voiding->handoffs++;
    }
    return true;
}

static bool fill_and_commit(void *context, struct error *err)
{
    struct batch *batch = context;

    return batch->fill(batch, err) &&
           store_commit_and_wait(batch->gate->store, &batch->call.change, err) == COMMIT_DURABLE;
}

static bool run_batches(struct batch batch, struct error *err)
{
    do {
        struct arena *arena = arena_new(BATCH_MEMORY);
        if (!arena)
            return FAIL_NO_MEMORY(err);
        batch.call = call_begin(batch.gate, arena, LANE_WORK, batch.voiding->now);
        batch.call.caller = (struct caller){.name = "restore"};
        const bool succeeded = arena_run(arena, fill_and_commit, &batch, err);
        arena_free(arena);
        if (!succeeded)
            return false;
    } while (batch.count == BATCH);
    return true;
}

static void free_catalog(void *catalog)
{
    catalog_free(catalog);
}

bool voiding_run(struct arena *arena, struct store *store, struct voiding *voiding,
                 struct error *err)
{
    struct gate gate = {.store = store, .metrics = metrics_new(arena)};

    gate.catalog = catalog_new(CATALOG_MEMORY);
    if (!gate.catalog)
        return FAIL_NO_MEMORY(err);
    arena_defer(arena, free_catalog, gate.catalog);
    if (!run_batches((struct batch){&gate, voiding, .fill = raise_fences}, err) ||
        !run_batches((struct batch){&gate, voiding, .fill = end_leases}, err))
        return false;
    for (size_t i = 0; i < COUNT(unsure_states); i++)
        if ((voiding->escalates_all || !unsure_states[i].needs_evidence) &&
            !run_batches((struct batch){&gate, voiding, &unsure_states[i], .fill = escalate}, err))
            return false;
    return true;
}
