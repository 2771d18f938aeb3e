#include "probes/run_cache.h"

#include "base/digest.h"
#include "base/json_print.h"
#include "base/json_read.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME "lock"

/* An empty file beside the folder, whose time is that of the last clearing. */
#define CLEARED_SUFFIX "-cleared"

enum {
    RETRY_MS = 20,
    OFFSET_DIGITS = 15,
    FACT_DEPTH = JSON_MAX_DEPTH + 8, /* a report's value lies a few levels down in its fact */
};

struct run_cache_entry {
    struct arena *arena;
    const char *folder, *name, *path;
    int lock;
};

struct kept {
    const char *path;
    int64_t used_ns, size;
};

void run_cache_release(struct run_cache_entry *entry)
{
    file_close(&entry->lock);
}

static void release_deferred(void *entry)
{
    run_cache_release(entry);
}

/* Each entry is one byte of one file, at an offset from its digest: so there are no lock files to
 * clear away, and the kernel frees the lock of a process that dies. */
static bool lock_entry(struct run_cache_entry *entry, const struct surroundings *surroundings,
                       int64_t patience_ms, struct error *err)
{
    const char *offset = arena_strndup(entry->arena, entry->name, OFFSET_DIGITS);
    const char *path = arena_printf(entry->arena, "%s/" LOCK_NAME, entry->folder);
    struct flock byte = {.l_type = F_WRLCK, .l_start = strtoll(offset, NULL, 16), .l_len = 1};
    int64_t deadline = clock_steady_ms() + patience_ms;

    if (mkdir(entry->folder, 0700) == 0 || errno == EEXIST)
        entry->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (entry->lock < 0 || fcntl(entry->lock, F_OFD_SETLK, &byte) != 0) {
        if (entry->lock < 0 || errno != EAGAIN)
            return FAIL(err, ERR_COULD_NOT_CHECK, "cannot use runs/ in the data folder: %s",
                        strerror(errno));
        if (surroundings_is_stopping(surroundings))
            return FAIL(err, ERR_COULD_NOT_CHECK, "Handgate is stopping");
        if (clock_steady_ms() >= deadline)
            return FAIL(err, ERR_COULD_NOT_CHECK,
                        "the same run is still under way for another check");
        poll(NULL, 0, RETRY_MS);
    }
    return true;
}

struct run_cache_entry *run_cache_take(struct arena *arena, const struct surroundings *surroundings,
                                       const cJSON *key, int64_t patience_ms, struct error *err)
{
    struct run_cache_entry *entry = arena_alloc(arena, sizeof *entry);

    *entry = (struct run_cache_entry){
        .arena = arena,
        .folder = arena_printf(arena, "%s/runs", surroundings->data_folder),
        .name = digest_of_json(arena, key) + strlen("sha256:"),
        .lock = -1,
    };
    entry->path = arena_printf(arena, "%s/%s.json", entry->folder, entry->name);
    arena_defer(arena, release_deferred, entry);
    return lock_entry(entry, surroundings, patience_ms, err) ? entry : NULL;
}

cJSON *run_cache_read(struct run_cache_entry *entry)
{
    struct bytes text;
    struct error ignored;

    if (!file_read(entry->arena, entry->path, RUN_CACHE_MAX_SIZE, &text, &ignored))
        return NULL;
    cJSON *fact = json_read_with(entry->arena, text, (struct json_options){.max_depth = FACT_DEPTH},
                                 &ignored);
    utimensat(AT_FDCWD, entry->path, NULL, 0);
    return json_is_object(fact) ? fact : NULL;
}

static int latest_first(const void *first, const void *second)
{
    const struct kept *a = first, *b = second;

    return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

static bool drop_oldest(const struct run_cache_entry *entry, struct error *err)
{
    struct file_names names;
    struct stat status;
    size_t count = 0;
    int64_t size = 0;

    if (!file_list(entry->arena, entry->folder, &names, err))
        return false;
    struct kept *kept = arena_array(entry->arena, names.count, sizeof *kept);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = arena_printf(entry->arena, "%s/%s", entry->folder, names.items[i]);
        if (!text_equal(names.items[i], LOCK_NAME) && stat(path, &status) == 0)
            kept[count++] = (struct kept){
                path, status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec, status.st_size};
    }
    qsort(kept, count, sizeof *kept, latest_first);
    for (size_t i = 0; i < count; i++) {
        size += kept[i].size;
        if (i >= RUN_CACHE_MAX_COUNT || size > RUN_CACHE_MAX_SIZE)
            unlink(kept[i].path);
    }
    return true;
}

static int64_t modified_ms(const struct stat *status)
{
    return status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
}

static bool was_cleared_since(const char *stamp, struct instant time)
{
    struct stat status;
    return stat(stamp, &status) == 0 && modified_ms(&status) > time.ms;
}

void run_cache_write(struct run_cache_entry *entry, const cJSON *fact, struct instant began)
{
    struct bytes text = bytes_of(json_print(entry->arena, fact, JSON_COMPACT));
    const char *stamp = arena_printf(entry->arena, "%s" CLEARED_SUFFIX, entry->folder);
    struct error err;

    if (was_cleared_since(stamp, began))
        return;
    bool is_written = file_write_secret(entry->arena, entry->path, text, &err);
    if (was_cleared_since(stamp, began)) /* while it was written */
        unlink(entry->path);
    else if (!is_written || !drop_oldest(entry, &err))
        log_warning("cannot keep the result of a run: %s", err.message);
}

bool run_cache_drop_unused(struct arena *arena, const struct surroundings *surroundings,
                           struct instant time, struct error *err)
{
    const char *folder = arena_printf(arena, "%s/runs", surroundings->data_folder), *gone = NULL;
    struct file_names names = {0};
    struct stat status;

    if (file_exists(folder) && !file_list(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = arena_printf(arena, "%s/%s", folder, names.items[i]);
        if (text_equal(names.items[i], LOCK_NAME) || stat(path, &status) != 0 ||
            modified_ms(&status) > time.ms)
            continue;
        if (unlink(path) != 0 && errno != ENOENT)
            return FAIL(err, ERR_SYSTEM, "cannot remove the result of a run: %s", strerror(errno));
        gone = path;
    }
    return !gone || file_sync_parent(arena, gone, err);
}

bool run_cache_clear(struct arena *arena, const struct surroundings *surroundings,
                     struct instant now, struct error *err)
{
    const char *path = arena_printf(arena, "%s/runs" CLEARED_SUFFIX, surroundings->data_folder);
    const struct timespec time = {now.ms / 1000, now.ms % 1000 * 1000000};
    int stamp = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool is_stamped =
        (stamp >= 0 && futimens(stamp, (struct timespec[]){time, time}) == 0) ||
        FAIL(err, ERR_SYSTEM, "cannot clear the results of runs: %s", strerror(errno));

    file_close(&stamp);
    return is_stamped &&
           run_cache_drop_unused(arena, surroundings, (struct instant){INT64_MAX}, err);
}
