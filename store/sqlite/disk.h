/* A layer between SQLite and its files (a VFS), for a disk that fails or changes what it holds.
 *
 * SQLite checks the structure of a page and not its content, so a flipped bit could be delivered as
 * evidence or hide a spent token. Here each page of the database ends in a checksum, each page that
 * is read from the log is held to the log's own, and a mismatch is SQLITE_IOERR_DATA. Other
 * programs can read the file, but a page that they write into it counts as damaged. A database that
 * was made without room for checksums is used without them.
 *
 * It also sees to it that nothing rests on bytes whose sync has failed. */
#pragma once

#include "store/sqlite/write_buffer.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* Where a read last met damage, for all connections to one database. It starts as zero. */
struct disk_damage {
    _Atomic int64_t place;
};

/* Makes this the way in which the process opens every database. It may be called again.
 * False if there is no memory. */
bool disk_install(void);

/* Call it before the first write. It does nothing to a database that exists. */
void disk_make_room_for_checksums(sqlite3 *db);

/* From now on `db` notes what it meets in `damage`, which must outlive it. */
void disk_report_to(sqlite3 *db, struct disk_damage *damage);

/* From now on `db` writes its log through `buffer`, which must outlive it. It is the sync that
 * writes the last of a commit, so `db` must have synchronous=FULL. */
void disk_buffer_log_writes(sqlite3 *db, struct write_buffer *buffer);

struct log_length {
    uint32_t pages;
    uint32_t folded; /* those of them that are in the database too */
};

/* `db` has read the database before. */
struct log_length disk_log_length(sqlite3 *db);

/* Reads the noted page again, and forgets it if it is whole. `db` has read the database before. */
bool disk_is_still_damaged(sqlite3 *db, struct disk_damage *damage);

/* Syncs the log and its name in the folder. Returns SQLite's status. */
int disk_sync_log(sqlite3 *db);
