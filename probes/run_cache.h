/* The results of earlier runs, under runs/ in the data folder. Threads and processes may share it.
 */
#pragma once

#include "base/instant.h"
#include "probes/surroundings.h"

enum {
    RUN_CACHE_MAX_COUNT = 1000,
    RUN_CACHE_MAX_SIZE = 1 << 30, /* bytes of all results */
};

struct run_cache_entry;

/* Takes the entry for `key` for itself, until it is released or the arena is freed. It waits up to
 * `patience_ms` for another holder.
 *
 * ERR_COULD_NOT_CHECK */
MUST_USE struct run_cache_entry *run_cache_take(struct arena *arena,
                                                const struct surroundings *surroundings,
                                                const cJSON *key, int64_t patience_ms,
                                                struct error *err);

/* The fact that was kept, or NULL if there is none that can be read whole. */
cJSON *run_cache_read(struct run_cache_entry *entry);

/* Keeps `fact`, and drops the results that were used longest ago to stay within the limits. A
 * failure is only logged: the fact still holds. Nothing is kept for a check that `began` before
 * the cache was last cleared. */
void run_cache_write(struct run_cache_entry *entry, const cJSON *fact, struct instant began);

/* Drops all results, and those of the checks that are under way at `now`. ERR_SYSTEM */
MUST_USE bool run_cache_clear(struct arena *arena, const struct surroundings *surroundings,
                              struct instant now, struct error *err);

/* Drops the results that have not been used after `time`. ERR_SYSTEM */
MUST_USE bool run_cache_drop_unused(struct arena *arena, const struct surroundings *surroundings,
                                    struct instant time, struct error *err);

void run_cache_release(struct run_cache_entry *entry);
