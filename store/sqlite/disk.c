#include "store/sqlite/disk.h"

#include "store/sqlite/disk_file.h"
#include "store/sqlite/scrub.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

/* In the database's header. */
enum {
    HEADER_BYTES = 100,
    PAGE_SIZE_AT = 16,
    RESERVED_AT = 20,
    FREE_LIST_AT = 32,
    FREE_LIST_BYTES = 8,
};

static bool is_log(sqlite3_file *file)
{
    return &database_of(file)->base != file;
}

/* Whatever looks at the log's file must first have the draft written to it. */
static int write_draft(sqlite3_file *file)
{
    struct write_buffer *unwritten = database_of(file)->unwritten;

    return is_log(file) && unwritten ? write_buffer_flush(unwritten, inner(file)) : SQLITE_OK;
}

/* It starts from the page's number, so that a page of zeros or in a wrong place does not match. Of
 * the header it takes only what `sqlite3 .backup` leaves alone and SQLite cannot check. */
static struct sum page_sum(const uint8_t *page, int64_t offset)
{
    struct sum sum = {(uint32_t)(offset / PAGE_BYTES + 1), 0};
    size_t from = 0;

    if (offset == 0) {
        sum = log_format_add(sum, page + FREE_LIST_AT, FREE_LIST_BYTES, false);
        sum = log_format_add(sum, page + HEADER_BYTES, SUM_BYTES, false);
        from = HEADER_BYTES + sizeof(uint32_t);
    }
    return log_format_add(sum, page + from, PAGE_BYTES - SUM_BYTES - from, false);
}

/* Makes the page what the database's file is to hold. */
static void finish_page(struct disk_file *database, uint8_t *page, int64_t offset)
{
    scrub_page(inner(&database->base), page, PAGE_BYTES - SUM_BYTES);
    log_format_write_sum(page + PAGE_BYTES - SUM_BYTES, page_sum(page, offset));
}

static void note_header(struct disk_file *database, const uint8_t *bytes, int size, int64_t offset)
{
    if (offset == 0 && size >= HEADER_BYTES)
        database->has_checksums |=
            log_format_number(bytes + PAGE_SIZE_AT) >> 16 == PAGE_BYTES && bytes[RESERVED_AT] != 0;
}

static int read_database(sqlite3_file *file, uint8_t *bytes, int size, int64_t offset)
{
    int status = below(file)->xRead(inner(file), bytes, size, offset);

    if (status != SQLITE_OK && status != SQLITE_IOERR_SHORT_READ)
        return status;
    note_header(database_of(file), bytes, size, offset);
    if (size != PAGE_BYTES)
        return status;

    /* A checksum where the header says that there are none shows that the header has changed. */
    bool matches = log_format_sum_is(page_sum(bytes, offset), bytes + PAGE_BYTES - SUM_BYTES);
    return matches == database_of(file)->has_checksums ? status : SQLITE_IOERR_DATA;
}

/* One read takes the page, its frame's header, and the checksum that this one's goes on from. A
 * draft's checksums are not final before its commit.
 *
 * The page is finished here for a backup, which writes it to a file that has no header yet to say
 * that it has checksums. */
static int read_log(sqlite3_file *file, uint8_t *bytes, int size, int64_t offset)
{
    const int64_t start = offset - FRAME_HEADER_BYTES;
    const int lead = start == LOG_HEADER_BYTES ? SUM_BYTES : SUM_BYTES + PAGE_BYTES;
    uint8_t span[SUM_BYTES + PAGE_BYTES + FRAME_BYTES];

    if (size != PAGE_BYTES || (start - LOG_HEADER_BYTES) % FRAME_BYTES != 0 ||
        offset >= database_of(file)->draft_from)
        return below(file)->xRead(inner(file), bytes, size, offset);

    int status = below(file)->xRead(inner(file), span, lead + FRAME_BYTES, start - lead);
    if (status != SQLITE_OK)
        return status == SQLITE_IOERR_SHORT_READ ? SQLITE_IOERR_DATA : status;
    if (!log_format_frame_is_whole(span + lead, log_format_read_sum(span)))
        return SQLITE_IOERR_DATA;
    memcpy(bytes, span + lead + FRAME_HEADER_BYTES, PAGE_BYTES);
    if (database_of(file)->has_checksums)
        finish_page(database_of(file), bytes,
                    ((int64_t)log_format_number(span + lead + FRAME_PAGE_AT) - 1) * PAGE_BYTES);
    return SQLITE_OK;
}

/* A place is the offset in the log, negated, or one more than that in the database. */
static int disk_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    int status = offset + size > database_of(file)->draft_from ? write_draft(file) : SQLITE_OK;

    if (status == SQLITE_OK)
        status = (is_log(file) ? read_log : read_database)(file, bytes, size, offset);
    if (status == SQLITE_IOERR_DATA && database_of(file)->damage)
        database_of(file)->damage->place = is_log(file) ? -offset : offset + 1;
    return status;
}

static int write_log(sqlite3_file *file, const void *bytes, int size, int64_t offset)
{
    struct disk_file *database = database_of(file);

    if (offset < database->draft_from)
        database->draft_from = offset;
    return database->unwritten
               ? write_buffer_add(database->unwritten, inner(file), bytes, size, offset)
               : below(file)->xWrite(inner(file), bytes, size, offset);
}

static int write_database(sqlite3_file *file, const void *bytes, int size, int64_t offset)
{
    struct disk_file *database = database_of(file);
    uint8_t page[PAGE_BYTES];

    note_header(database, bytes, size, offset);
    database->has_unsynced_pages = true;
    if (database->has_checksums && size == PAGE_BYTES) {
        memcpy(page, bytes, PAGE_BYTES);
        finish_page(database, page, offset);
        bytes = page;
    }
    return below(file)->xWrite(inner(file), bytes, size, offset);
}

static int disk_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    return (is_log(file) ? write_log : write_database)(file, bytes, size, offset);
}

/* After a power cut, log_check() would take an emptied log under an older index for a cut one. */
static int disk_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    struct log_index *index = database_of(file)->index;
    int status = write_draft(file);

    if (status != SQLITE_OK)
        return status;
    if (is_log(file) && size == 0 && index && msync(index, sizeof *index, MS_SYNC) != 0)
        return SQLITE_IOERR_FSYNC;
    return below(file)->xTruncate(inner(file), size);
}

/* SQLite leaves a commit whose sync failed in the log, where a restart would find it. */
static int sync_log(sqlite3_file *file, int flags)
{
    struct disk_file *database = database_of(file);
    int status = write_draft(file);

    if (status == SQLITE_OK)
        status = below(file)->xSync(inner(file), flags);
    else /* or a later call would complete the commit that is refused here */
        write_buffer_clear(database->unwritten);
    if (status != SQLITE_OK && database->draft_from != no_draft &&
        disk_truncate(file, database->draft_from) == SQLITE_OK)
        below(file)->xSync(inner(file), flags);
    database->draft_from = no_draft;
    return status;
}

/* A checkpoint that does not reach the log's end counts its pages as folded before they are synced.
 * Linux drops what a failed sync could not write, and lets the next one succeed: so all must be
 * folded again. */
static int sync_database(sqlite3_file *file, int flags)
{
    struct log_index *index = database_of(file)->index;
    int status = below(file)->xSync(inner(file), flags);

    database_of(file)->has_unsynced_pages = false;
    if (status != SQLITE_OK && index)
        atomic_store((_Atomic uint32_t *)&index->folded_frames, 0);
    return status;
}

static int disk_sync(sqlite3_file *file, int flags)
{
    return (is_log(file) ? sync_log : sync_database)(file, flags);
}

static int disk_close(sqlite3_file *file)
{
    return below(file)->xClose(inner(file));
}

static int disk_size(sqlite3_file *file, sqlite3_int64 *size)
{
    int status = write_draft(file);

    return status == SQLITE_OK ? below(file)->xFileSize(inner(file), size) : status;
}

static int disk_lock(sqlite3_file *file, int level)
{
    return below(file)->xLock(inner(file), level);
}

static int disk_unlock(sqlite3_file *file, int level)
{
    return below(file)->xUnlock(inner(file), level);
}

static int disk_is_reserved(sqlite3_file *file, int *answer)
{
    return below(file)->xCheckReservedLock(inner(file), answer);
}

static int disk_control(sqlite3_file *file, int operation, void *argument)
{
    return below(file)->xFileControl(inner(file), operation, argument);
}

static int disk_sector_size(sqlite3_file *file)
{
    return below(file)->xSectorSize(inner(file));
}

static int disk_traits(sqlite3_file *file)
{
    return below(file)->xDeviceCharacteristics(inner(file));
}

/* Version 2 has no mapping of pages into memory, which would go around the checks. */
static const sqlite3_io_methods methods = {
    .iVersion = 2,
    .xClose = disk_close,
    .xRead = disk_read,
    .xWrite = disk_write,
    .xTruncate = disk_truncate,
    .xSync = disk_sync,
    .xFileSize = disk_size,
    .xLock = disk_lock,
    .xUnlock = disk_unlock,
    .xCheckReservedLock = disk_is_reserved,
    .xFileControl = disk_control,
    .xSectorSize = disk_sector_size,
    .xDeviceCharacteristics = disk_traits,
    .xShmMap = disk_index_map,
    .xShmLock = disk_index_lock,
    .xShmBarrier = disk_index_barrier,
    .xShmUnmap = disk_index_unmap,
};

static int disk_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    sqlite3_vfs *system = sqlite3_vfs_find("unix");
    struct disk_file *disk = (struct disk_file *)file;

    (void)vfs;
    if (!(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
        return system->xOpen(system, name, file, flags, granted);
    *disk = (struct disk_file){.database = disk, .draft_from = no_draft};
    if (flags & SQLITE_OPEN_WAL)
        disk->database = (struct disk_file *)sqlite3_database_file_object(name);

    int status = system->xOpen(system, name, inner(file), flags, granted);
    file->pMethods = below(file) ? &methods : NULL;
    return status;
}

static void install(void)
{
    static sqlite3_vfs vfs; /* SQLite links it into its list, for as long as the process lives */
    const sqlite3_vfs *system = sqlite3_vfs_find("unix");

    if (!system)
        return;
    vfs = *system;
    vfs.zName = "handgate";
    vfs.szOsFile += (int)sizeof(struct disk_file);
    vfs.xOpen = disk_open;
    sqlite3_vfs_register(&vfs, true);
}

bool disk_install(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    return sqlite3_initialize() == SQLITE_OK && pthread_once(&once, install) == 0;
}

void disk_make_room_for_checksums(sqlite3 *db)
{
    sqlite3_file_control(db, "main", SQLITE_FCNTL_RESERVE_BYTES, &(int){SUM_BYTES});
}

/* NULL if it is not open, as for a database in memory. */
static sqlite3_file *file_of(sqlite3 *db, int which)
{
    sqlite3_file *file = NULL;

    sqlite3_file_control(db, "main", which, &file);
    return file && file->pMethods == &methods ? file : NULL;
}

void disk_report_to(sqlite3 *db, struct disk_damage *damage)
{
    sqlite3_file *file = file_of(db, SQLITE_FCNTL_FILE_POINTER);

    if (file)
        database_of(file)->damage = damage;
}

/* On other devices SQLite pads a commit, and goes on writing after the sync. */
void disk_buffer_log_writes(sqlite3 *db, struct write_buffer *buffer)
{
    sqlite3_file *file = file_of(db, SQLITE_FCNTL_FILE_POINTER);

    if (file && disk_traits(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE)
        database_of(file)->unwritten = buffer;
}

struct log_length disk_log_length(sqlite3 *db)
{
    sqlite3_file *file = file_of(db, SQLITE_FCNTL_FILE_POINTER);
    struct log_index *index = file ? database_of(file)->index : NULL;

    if (!index)
        return (struct log_length){0};
    return (struct log_length){atomic_load((_Atomic uint32_t *)&index->header.frames),
                               atomic_load((_Atomic uint32_t *)&index->folded_frames)};
}

bool disk_is_still_damaged(sqlite3 *db, struct disk_damage *damage)
{
    int64_t place = damage->place;
    uint8_t page[PAGE_BYTES];

    if (place == 0)
        return false;
    sqlite3_file *file =
        file_of(db, place < 0 ? SQLITE_FCNTL_JOURNAL_POINTER : SQLITE_FCNTL_FILE_POINTER);
    /* A frame is of no more use once the log has begun anew. */
    bool is_gone =
        file &&
        (place < 0 ? (-place - LOG_HEADER_BYTES) / FRAME_BYTES >= disk_log_length(db).pages ||
                         read_log(file, page, PAGE_BYTES, -place) == SQLITE_OK
                   : read_database(file, page, PAGE_BYTES, place - 1) == SQLITE_OK);
    return !is_gone || !atomic_compare_exchange_strong(&damage->place, &place, 0);
}

int disk_sync_log(sqlite3 *db)
{
    sqlite3_file *file = file_of(db, SQLITE_FCNTL_JOURNAL_POINTER);

    return file ? disk_sync(file, SQLITE_SYNC_NORMAL) : SQLITE_CANTOPEN;
}
