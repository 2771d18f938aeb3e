/* The log's index, whose locks show where transactions and checkpoints begin and end. */
#include "store/sqlite/disk_file.h"

#include <stdatomic.h>

int disk_index_map(sqlite3_file *file, int region, int size, int may_grow, void volatile **memory)
{
    int status = below(file)->xShmMap(inner(file), region, size, may_grow, memory);

    if (status == SQLITE_OK && region == 0)
        database_of(file)->index = (struct log_index *)*memory;
    return status;
}

/* It changes whenever the log begins anew. */
static uint64_t salt_of(const struct disk_file *database)
{
    return database->index ? atomic_load((_Atomic uint64_t *)database->index->header.salt) : 0;
}

/* A draft that is left when the write lock is given up was rolled back. */
static void forget_draft(struct disk_file *database)
{
    database->draft_from = no_draft;
    if (database->unwritten)
        write_buffer_clear(database->unwritten);
}

/* A checkpoint reads the log's length some time before it takes this lock. If the log has begun
 * anew in between, SQLite before 3.51.3 counts new commits as folded, and they are lost. */
static int lock_for_folding(sqlite3_file *file, int flags)
{
    int status = below(file)->xShmLock(inner(file), INDEX_FOLD_LOCK, 1, flags);

    if (status != SQLITE_OK || salt_of(database_of(file)) == database_of(file)->salt)
        return status;
    below(file)->xShmLock(inner(file), INDEX_FOLD_LOCK, 1,
                          SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
    return SQLITE_BUSY;
}

/* SQLite syncs only after a checkpoint that reaches the log's end, which would leave all syncing to
 * the last one. The lock is still held, so no other can rely on pages that a failure here loses. */
static void end_checkpoint(sqlite3_file *file)
{
    if (database_of(file)->has_unsynced_pages)
        file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
}

int disk_index_lock(sqlite3_file *file, int first, int count, int flags)
{
    const bool takes = flags == (SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE);

    if (first == INDEX_WRITE_LOCK)
        forget_draft(database_of(file));
    else if (first == INDEX_CHECKPOINT_LOCK && takes)
        database_of(file)->salt = salt_of(database_of(file));
    else if (first == INDEX_CHECKPOINT_LOCK)
        end_checkpoint(file);
    else if (first == INDEX_FOLD_LOCK && count == 1 && takes)
        return lock_for_folding(file, flags);
    return below(file)->xShmLock(inner(file), first, count, flags);
}

void disk_index_barrier(sqlite3_file *file)
{
    below(file)->xShmBarrier(inner(file));
}

int disk_index_unmap(sqlite3_file *file, int deletes)
{
    database_of(file)->index = NULL;
    return below(file)->xShmUnmap(inner(file), deletes);
}
