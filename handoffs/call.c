#include "handoffs/call.h"

#include "base/json_print.h"
#include "base/json_read.h"
#include "system/random.h"

#include <stdlib.h>
#include <string.h>

struct call call_begin(const struct gate *gate, struct arena *arena, enum lane lane,
                       struct instant now)
{
    return (struct call){
        .gate = gate, .arena = arena, .now = now, .change.arena = arena, .lane = lane};
}

struct turn {
    struct call *call;
    call_operation *operation;
    const char *id;
};

static bool take_turn(void *context, struct error *err)
{
    const struct turn *turn = context;
    return turn->operation(turn->call, turn->id, err);
}

static void free_spare(void *arena)
{
    arena_free(arena);
}

/* A full arena has no room to record a refusal, so a spare one is set aside first. */
bool call_run_or_give_up(struct call *call, call_operation *work, call_operation *give_up,
                         const char *id, struct error *err)
{
    enum {
        SPARE_MEMORY = 1 << 30 /* a cap, of which giving up takes little more than a row */
    };
    struct arena *spare = arena_new(SPARE_MEMORY);

    if (!spare)
        return FAIL_NO_MEMORY(err);
    arena_defer(call->arena, free_spare, spare);
    if (arena_run(call->arena, take_turn, &(struct turn){call, work, id}, err))
        return true;
    if ((err->code != ERR_TOO_LARGE && !arena_has_hit_cap(call->arena)) ||
        call->wanted_lane > call->lane)
        return false;
    call->arena = spare;
    call->change = (struct change){.arena = spare};
    call->details = NULL;
    call->repairs.is_in_change = false;
    return arena_run(spare, take_turn, &(struct turn){call, give_up, id}, err);
}

bool call_require_lane(struct call *call, enum lane lane, struct error *err)
{
    if (call->lane >= lane)
        return true;
    call->wanted_lane = lane;
    return FAIL(err, ERR_OVERLOADED, "this must run on another thread");
}

void call_drop_change(struct call *call)
{
    call->change.count = 0;
    call->repairs.is_in_change = false;
}

struct reading call_reading(const struct call *call, struct error *err)
{
    return (struct reading){call->gate->store, call->arena, err};
}

void call_add_detail(struct call *call, const char *name, cJSON *value)
{
    if (!call->details)
        call->details = json_object(call->arena);
    json_set(call->arena, call->details, name, value);
}

void call_tell_inbox(struct call *call, const char *role)
{
    call->news |= !call->news_role || text_equal(call->news_role, role) ? NEWS_FOR_ONE_INBOX
                                                                        : NEWS_FOR_ALL_INBOXES;
    call->news_role = role;
}

cJSON *stored_list(struct arena *arena, const char *text, struct error *err)
{
    return text ? stored_json(arena, text, err) : json_array(arena);
}

const char *list_to_store(struct arena *arena, const cJSON *list)
{
    return json_count(list) > 0 ? json_print(arena, list, JSON_COMPACT) : NULL;
}

cJSON *stored_json(struct arena *arena, const char *text, struct error *err)
{
    /* What is stored may wrap a caller's value in a few levels of its own. */
    struct json_options options = {.max_depth = 2 * JSON_MAX_DEPTH};
    cJSON *value = json_read_with(arena, bytes_of(text ? text : ""), options, err);

    if (!value)
        error_set(err, ERR_STORE_UNAVAILABLE, "the store is damaged: a stored value is not JSON");
    return value;
}

cJSON *time_view(struct arena *arena, struct instant time)
{
    return json_string(arena, time.ms ? instant_format(arena, time) : NULL);
}

bool page_takes(const struct arena *arena, struct page page, size_t taken, size_t count)
{
    enum {
        PAGE_MEMORY = 32 << 20
    };
    return taken < count && taken < (size_t)page.limit &&
           (taken == 0 || arena_size(arena) < PAGE_MEMORY);
}

cJSON *page_view(struct arena *arena, cJSON *items, const char *next)
{
    cJSON *page = json_object(arena);

    json_set(arena, page, "items", items);
    json_set_string(arena, page, "next", next);
    return page;
}

static bool refuse_cursor(struct error *err)
{
    return FAIL(err, ERR_INVALID_REQUEST, "\"cursor\" must be the \"next\" of an earlier page");
}

bool page_check_id(const char *cursor, struct error *err)
{
    return !cursor ||
           (strlen(cursor) == ID_SIZE && strspn(cursor, "0123456789abcdef-") == ID_SIZE) ||
           refuse_cursor(err);
}

bool page_number(const char *cursor, int64_t *number, struct error *err)
{
    if (cursor && (!*cursor || cursor[strspn(cursor, "0123456789")]))
        return refuse_cursor(err);
    *number = cursor ? strtoll(cursor, NULL, 10) : 0;
    return true;
}
