#include "store/sqlite/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static const char *const suffixes[] = {"", "-wal", "-shm"};

/* Not stat(): once a file's times were asked for, Linux gives its next write a new time, and the
 * sync must then write the inode too. False with errno set. */
static bool identify(const char *path, dev_t *device, ino_t *inode)
{
    struct statx status;

    if (statx(AT_FDCWD, path, 0, STATX_INO, &status) != 0)
        return false;
    *device = makedev(status.stx_dev_major, status.stx_dev_minor);
    *inode = status.stx_ino;
    return true;
}

bool database_files_note(struct database_files *files, const char *path,
                         const struct connection *connection, struct error *err)
{
    /* If `path` is a link, the other two are beside its target. */
    const char *target = sqlite3_db_filename(connection->db, "main");

    for (size_t i = 0; i < COUNT(files->files); i++) {
        struct database_file *file = &files->files[i];
        snprintf(file->path, sizeof file->path, "%s%s", i == 0 ? path : target, suffixes[i]);
        if (!identify(file->path, &file->device, &file->inode))
            return FAIL(err, ERR_STORE_UNAVAILABLE, "%s: %s", file->path, strerror(errno));
    }
    return true;
}

/* The message names no path, since anyone may ask /readyz. */
bool database_files_check(const struct database_files *files, struct error *err)
{
    for (size_t i = 0; i < COUNT(files->files); i++) {
        const struct database_file *file = &files->files[i];
        dev_t device;
        ino_t inode;
        bool is_there = identify(file->path, &device, &inode);
        if (!is_there || device != file->device || inode != file->inode)
            return FAIL(err, ERR_STORE_UNAVAILABLE,
                        "the store's %s file is no longer in its place (%s); put it back, or "
                        "restart to use what is there",
                        i == 0 ? "database" : suffixes[i],
                        is_there ? "it was replaced" : strerror(errno));
    }
    return true;
}
