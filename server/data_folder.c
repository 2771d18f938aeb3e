#include "server/data_folder.h"

#include "handoffs/api_keys.h"
#include "handoffs/catalog.h"
#include "handoffs/keyring.h"
#include "handoffs/metrics.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PRIVATE = 0700,
    OTHERS = 0077,
    SHORTEST_KEY = 32,
    LONGEST_KEY = 256
};

static bool fail(struct error *err, const char *what, const char *path)
{
    return FAIL(err, ERR_SYSTEM, "cannot %s the data folder %s: %s", what, path, strerror(errno));
}

static bool make_folders(struct arena *arena, const char *path, struct error *err)
{
    const char *end = path;

    do {
        end += strspn(end, "/");
        end += strcspn(end, "/");
        const char *part = arena_strndup(arena, path, (size_t)(end - path));
        if (file_exists(part))
            continue;
        if (mkdir(part, PRIVATE) != 0 && errno != EEXIST)
            return fail(err, "make", path);
        if (!file_sync_parent(arena, part, err))
            return false;
    } while (*end);
    return true;
}

/* Making a folder private that has other uses, such as /tmp or a project's, would lock others out.
 */
static bool require_own_folder(struct arena *arena, const char *path, mode_t mode,
                               struct error *err)
{
    struct file_names files;

    if (!(mode & OTHERS) || file_exists(arena_printf(arena, "%s/handgate.db", path)))
        return true;
    if (!file_list(arena, path, &files, err))
        return false;
    return files.count == 0 || FAIL(err, ERR_SYSTEM,
                                    "%s holds other files and is not private; give --data a folder "
                                    "of its own, such as %s/handgate-data",
                                    path, path);
}

/* Kubernetes opens a volume's files to the pod's group at every mount. */
static void make_files_private(int folder)
{
    static const char *const names[] = {"admin.key", "signing-keys.json", "handgate.db",
                                        "handgate.db-wal", "handgate.db-shm"};
    struct stat status;

    for (size_t i = 0; i < COUNT(names); i++)
        if (fstatat(folder, names[i], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_mode & OTHERS &&
            fchmodat(folder, names[i], status.st_mode & PRIVATE, 0) != 0)
            log_warning("cannot make %s in the data folder private: %s", names[i], strerror(errno));
}

static bool claim(struct arena *arena, const char *path, struct error *err)
{
    int *folder = arena_alloc(arena, sizeof *folder);
    struct stat status;

    *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0 || fstat(*folder, &status) != 0)
        return fail(err, "open", path);
    arena_defer(arena, file_close_deferred, folder);
    if (flock(*folder, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK
                   ? FAIL(err, ERR_SYSTEM,
                          "another Handgate is already serving from the data folder %s", path)
                   : fail(err, "lock", path);
    if (faccessat(*folder, ".", W_OK, AT_EACCESS) != 0)
        return FAIL(err, ERR_SYSTEM, "the user %u cannot write to the data folder %s: %s",
                    geteuid(), path, strerror(errno));
    if (!require_own_folder(arena, path, status.st_mode, err))
        return false;
    make_files_private(*folder);
    /* A mounted volume may belong to someone else. Its files are private all the same. */
    if (status.st_mode & OTHERS && fchmod(*folder, PRIVATE) != 0)
        log_warning("cannot make the data folder %s private (%s); only the files in it are", path,
                    strerror(errno));
    return true;
}

static const char *in_folder(struct arena *arena, const struct settings *settings, const char *name)
{
    return arena_printf(arena, "%s/%s", settings->data, name);
}

/* The file is written before the key is stored, so that a crash between the two loses nothing. */
static const char *first_secret(struct arena *arena, const char *path, struct error *err)
{
    struct bytes text;

    if (!file_exists(path) &&
        !file_write_secret(arena, path,
                           bytes_of(arena_printf(arena, "%s\n", api_keys_new_secret(arena))), err))
        return NULL;
    if (!file_read(arena, path, LONGEST_KEY, &text, err))
        return NULL;
    size_t size = strcspn(text.data, " \t\r\n");
    if (size >= SHORTEST_KEY)
        return arena_strndup(arena, text.data, size);
    error_set(err, ERR_SYSTEM,
              "%s holds no key of at least %d characters; remove it to get a new one", path,
              SHORTEST_KEY);
    return NULL;
}

static bool add_first_key(struct call *call, const char *path, struct error *err)
{
    cJSON *rights = json_array(call->arena);
    const char *secret = first_secret(call->arena, path, err);

    json_append(call->arena, rights, json_string(call->arena, "admin"));
    if (!secret ||
        !api_keys_add(call, &(struct key_order){.name = "admin", .rights = rights}, secret, err) ||
        store_commit_and_wait(call->gate->store, &call->change, err) != COMMIT_DURABLE)
        return false;
    log_line("the admin key is in %s; `handgate keys show-admin --data %.*s` prints it, also "
             "through `docker exec` or `kubectl exec`",
             path, (int)(strrchr(path, '/') - path), path);
    return true;
}

static bool prepare_keys(struct arena *arena, const struct gate *gate,
                         const struct settings *settings, struct error *err)
{
    struct call call = call_begin(gate, arena, LANE_WORK, clock_now());
    size_t count;

    if (!api_keys_count_first_two(&call, &count, err) ||
        (count == 0 && !add_first_key(&call, in_folder(arena, settings, "admin.key"), err)))
        return false;
    if (count < 2 && !settings->require_keys)
        log_warning(
            "keyless mode: every process on this machine is trusted to submit, redeem and read. "
            "Making a second key, or --require-keys, ends it");
    return true;
}

static void close_gate(void *context)
{
    const struct gate *gate = context;

    store_close(gate->store);
    catalog_free(gate->catalog);
}

struct gate *data_folder_open(struct arena *arena, const struct settings *settings,
                              const struct surroundings *surroundings, struct error *err)
{
    struct gate *gate = arena_alloc(arena, sizeof *gate);

    umask(OTHERS);
    if (!make_folders(arena, settings->data, err) || !claim(arena, settings->data, err)) {
        if (settings->data_source)
            error_set(err, err->code, "%s: %s", settings->data_source, err->message);
        return NULL;
    }
    *gate = (struct gate){.surroundings = surroundings,
                          .metrics = metrics_new(arena),
                          .issuer = settings->issuer,
                          .max_artifacts = (size_t)settings->max_artifacts,
                          .max_wait = settings->max_wait,
                          .require_keys = settings->require_keys};
    arena_defer(arena, close_gate, gate);
    const char *database = in_folder(arena, settings, "handgate.db");
    const char *signing_keys = in_folder(arena, settings, "signing-keys.json");
    if (file_exists(database) && !file_exists(signing_keys))
        log_warning(
            "%s is missing, so a new signing key is made: tokens that are out will not verify",
            signing_keys);
    gate->store = store_open_sqlite(database, err);
    if (!gate->store)
        return NULL;
    gate->keyring = keyring_open(arena, signing_keys, err);
    if (!gate->keyring)
        return NULL;
    gate->catalog = catalog_new((size_t)settings->contract_cache);
    if (!gate->catalog)
        error_no_memory(err);
    return gate->catalog && prepare_keys(arena, gate, settings, err) ? gate : NULL;
}
