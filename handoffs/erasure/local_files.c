#include "handoffs/erasure/local_files.h"

#include "handoffs/handoff.h"
#include "probes/run_cache.h"
#include "store/erasure.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/scratch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {
    NUMBER_SIZE = 32
};

static const char erasures_mark[] = "erasures";

/* For a server with no retention. */
static const int64_t unused_run_ms = 30LL * 24 * 60 * 60 * 1000;

/* It rises with the time, not by one, so that a restored store repeats no number. */
bool local_files_announce(struct call *call, struct error *err)
{
    struct mark_row *mark;

    if (!read_mark(call_reading(call, err), erasures_mark, &mark))
        return false;
    change_mark(&call->change, erasures_mark, mark,
                mark && mark->reached >= call->now.ms ? mark->reached + 1 : call->now.ms);
    return true;
}

static bool drop_if_erased(const struct call *call, const char *folder, const char *id,
                           struct error *err)
{
    const struct reading in = call_reading(call, err);
    const char *path = arena_printf(call->arena, "%s/%s", folder, id);
    struct journal_row *journal;
    struct handoff_row *handoff = NULL;

    if (!read_journal(in, id, &journal) ||
        (journal && !read_handoff(in, journal->handoff, &handoff)))
        return false;
    if (!handoff || !handoff_is_erased(handoff))
        return true;
    /* Another thread may be removing the same, which can fail one try. */
    bool is_gone = scratch_remove_tree(path);
    if (!is_gone && !scratch_remove_tree(path))
        return FAIL(err, ERR_SYSTEM, "cannot remove kept/%s: %s", id, strerror(errno));
    return file_sync_parent(call->arena, path, err);
}

/* It looks only at what was kept no later than `time`. */
static bool drop_kept(const struct call *call, int64_t time_ms, struct error *err)
{
    const char *path = arena_printf(call->arena, "%s/kept", call->gate->surroundings->data_folder);
    DIR *folder = file_open_folder(call->arena, path);
    struct stat status;

    if (!folder)
        return errno == ENOENT || FAIL(err, ERR_SYSTEM, "cannot read kept/: %s", strerror(errno));
    for (const struct dirent *entry; (entry = file_next_entry(folder));)
        if (entry->d_name[0] != '.' && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            status.st_mtime <= time_ms / 1000 && !drop_if_erased(call, path, entry->d_name, err))
            return false;
    return errno == 0 || FAIL(err, ERR_SYSTEM, "cannot read kept/: %s", strerror(errno));
}

bool local_files_clear_erased(struct call *call, const char *unused, struct error *err)
{
    const struct surroundings *surroundings = call->gate->surroundings;
    const char *path = arena_printf(call->arena, "%s/erasures-seen", surroundings->data_folder);
    struct mark_row *mark;
    struct bytes seen;

    (void)unused;
    if (!read_mark(call_reading(call, err), erasures_mark, &mark))
        return false;
    if (!mark)
        return true;
    const char *latest = arena_printf(call->arena, "%" PRId64 "\n", mark->reached);
    if (file_read(call->arena, path, NUMBER_SIZE, &seen, err) && text_equal(seen.data, latest))
        return true;
    if (!run_cache_clear(call->arena, surroundings, clock_now(), err) ||
        !drop_kept(call, INT64_MAX, err))
        return false;
    /* If it cannot be noted, or another thread is noting it too, the work is only done again. */
    (void)!file_write_secret(call->arena, path, bytes_of(latest), err);
    return true;
}

bool local_files_clear_old(struct call *call, const char *unused, struct error *err)
{
    const int64_t retention = call->gate->retention_ms;
    const struct instant time = {call->now.ms - (retention ? retention : unused_run_ms)};

    (void)unused;
    return run_cache_drop_unused(call->arena, call->gate->surroundings, time, err) &&
           (!retention || drop_kept(call, time.ms, err));
}
