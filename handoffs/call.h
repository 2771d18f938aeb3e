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
    const struct keyring *keyring;
    const char *issuer;
    bool require_keys;
};

struct call {
    const struct gate *gate;
    struct arena *arena;
    struct caller caller;
    struct instant now;
    struct change change;
    cJSON *details; /* more fields for the caller, beside an error; may be NULL */
};

struct call call_begin(const struct gate *gate, struct arena *arena, struct instant now);
struct reading call_reading(const struct call *call, struct error *err);
void call_add_detail(struct call *call, const char *name, cJSON *value);

/* The value in a column that holds JSON.
 *
 * ERR_STORE_UNAVAILABLE  it is missing or damaged */
MUST_USE cJSON *stored_json(struct arena *arena, const char *text, struct error *err);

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
