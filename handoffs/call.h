/* What every operation in this folder is given.
 *
 * An operation reads, decides, and adds its effect to the call's change. It commits nothing. Its
 * result may be shown only once that change is durable; after a conflict it is run again on a new
 * call, and after an error the change is dropped. Any operation can fail with the store's errors.
 */
#pragma once

#include "handoffs/caller.h"
#include "store/reads.h"

/* What lasts as long as the service. Threads share it. */
struct gate {
    struct store *store;
    struct catalog *catalog;
    struct keyring *keyring;
    const struct surroundings *surroundings;
    const struct hooks *hooks;                 /* may be NULL */
    const struct subscriptions *subscriptions; /* who is notified; may be NULL */
    struct metrics *metrics;
    struct timekeeper *timekeeper;
    const char *issuer;
    bool require_keys;
    size_t max_artifacts;                     /* in one submission */
    int64_t max_wait;                         /* of a long poll, in milliseconds */
    int64_t retention_ms, idempotency_ttl_ms; /* 0 for never */
};

/* Where work runs. A thread of one lane may do the work of those before it. */
enum lane {
    LANE_QUICK,  /* a connection's thread: it must not block */
    LANE_WORK,   /* may compute for long, or wait for the store */
    LANE_PROBE,  /* may wait for files, git and URLs */
    LANE_RUN,    /* may wait for a sandbox */
    LANE_NOTIFY, /* may wait for a receiver of notifications */
    LANE_COUNT,
};

/* Who should hear of a change once it is durable. */
enum news {
    NEWS_FOR_DUTIES = 1 << 0,
    NEWS_FOR_ONE_INBOX = 1 << 1, /* that of the call's `news_role` */
    NEWS_FOR_ALL_INBOXES = 1 << 2,
};

/* Workspace repairs that stand or fall with a call's change: see recovery.h. */
struct held_repairs {
    struct journal *journal; /* NULL if there are none */
    struct journal_row row;
    bool is_in_change;
};

struct call {
    const struct gate *gate;
    struct arena *arena;
    struct caller caller;
    struct instant now;
    struct change change;
    bool keeps_change; /* although the call fails: the refusal itself must be recorded */
    cJSON *details;    /* more fields for the caller, beside an error; may be NULL */
    enum lane lane;
    enum lane wanted_lane; /* if it is later than `lane`, the call failed and must be run there */
    unsigned news;
    const char *news_role;
    struct held_repairs repairs;
};

struct call call_begin(const struct gate *gate, struct arena *arena, enum lane lane,
                       struct instant now);

typedef bool call_operation(struct call *call, const char *id, struct error *err);

/* For stored work, which would be tried for ever if it cannot fit in the call's memory. Runs
 * `work`; if that reaches the cap, drops its change and runs `give_up` in a new arena. */
MUST_USE bool call_run_or_give_up(struct call *call, call_operation *work, call_operation *give_up,
                                  const char *id, struct error *err);

/* False, with `wanted_lane` set, on a thread that may not do such work. */
MUST_USE bool call_require_lane(struct call *call, enum lane lane, struct error *err);

/* Forgets what the call would have stored; workspace repairs that it holds will be undone. */
void call_drop_change(struct call *call);

struct reading call_reading(const struct call *call, struct error *err);
void call_add_detail(struct call *call, const char *name, cJSON *value);
void call_tell_inbox(struct call *call, const char *role);

/* The value in a column that holds JSON.
 *
 * ERR_STORE_UNAVAILABLE  it is missing or damaged */
MUST_USE cJSON *stored_json(struct arena *arena, const char *text, struct error *err);

/* The same for a column in which NULL is an empty list, and the other way. */
MUST_USE cJSON *stored_list(struct arena *arena, const char *text, struct error *err);
const char *list_to_store(struct arena *arena, const cJSON *list);

/* A time as JSON: null for the zero that means "not yet" or "never". */
NEVER_NULL cJSON *time_view(struct arena *arena, struct instant time);

/* Which part of a list is wanted. */
struct page {
    const char *cursor; /* NULL for the start */
    int64_t limit;
};

/* Whether the page takes one more of `count` rows. A list reads one row more than the limit, to
 * learn whether there is a next page. A page of large items ends early, but is never empty. */
bool page_takes(const struct arena *arena, struct page page, size_t taken, size_t count);

/* {items, next} */
NEVER_NULL cJSON *page_view(struct arena *arena, cJSON *items, const char *next);

/* For lists whose cursor is a number; 0 for the start.
 *
 * ERR_INVALID_REQUEST */
MUST_USE bool page_number(const char *cursor, int64_t *number, struct error *err);

/* The same check for lists whose cursor is an id. */
MUST_USE bool page_check_id(const char *cursor, struct error *err);
