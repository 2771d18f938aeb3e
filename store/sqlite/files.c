#include "store/sqlite/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *const suffixes[] = {"", "-wal", "-shm"};

bool database_files_note(struct database_files *files, const char *path,
                         const struct connection *connection, struct error *err)
{
    /* If `path` is a link, the other two are beside its target. */
    const char *target = sqlite3_db_filename(connection->db, "main");

    for (size_t i = 0; i < COUNT(files->files); i++) {
        struct database_file *file = &files->files[i];
        struct stat status;
        snprintf(file->path, sizeof file->path, "%s%s", i == 0 ? path : target, suffixes[i]);
        if (stat(file->path, &status) != 0)
            return FAIL(err, ERR_STORE_UNAVAILABLE, "%s: %s", file->path, strerror(errno));
        file->device = status.st_dev;
        file->inode = status.st_ino;
    }
    return true;
}

/* The message names no path, since anyone may ask /readyz. */
bool database_files_check(const struct database_files *files, struct error *err)
{
    for (size_t i = 0; i < COUNT(files->files); i++) {
        const struct database_file *file = &files->files[i];
        struct stat status;
        const char *cause = stat(file->path, &status) != 0 ? strerror(errno) : NULL;
        if (cause || status.st_dev != file->device || status.st_ino != file->inode)
            return FAIL(err, ERR_STORE_UNAVAILABLE,
                        "the store's %s file is no longer in its place (%s); put it back, or "
                        "restart to use what is there",
                        i == 0 ? "database" : suffixes[i], cause ? cause : "it was replaced");
    }
    return true;
}
