/* What disk.c and disk_index.c share. */
#pragma once

#include "store/sqlite/disk.h"
#include "store/sqlite/log_format.h"

static const int64_t no_draft = INT64_MAX;

/* A database or its log. The system's own file object follows it in memory. */
struct disk_file {
    sqlite3_file base;
    struct disk_file *database; /* itself, unless it is a log */

    /* Only a database has these. */
    bool has_checksums, has_unsynced_pages;
    int64_t draft_from; /* where the open transaction's unsynced part of the log begins */
    struct write_buffer *unwritten; /* the end of the draft; NULL unless this is the writer */
    struct log_index *index;
    uint64_t salt; /* the log's, when this connection last began a checkpoint */
    struct disk_damage *damage;
};

static inline struct disk_file *database_of(sqlite3_file *file)
{
    return ((struct disk_file *)file)->database;
}

static inline sqlite3_file *inner(sqlite3_file *file)
{
    return (sqlite3_file *)((struct disk_file *)file + 1);
}

static inline const sqlite3_io_methods *below(sqlite3_file *file)
{
    return inner(file)->pMethods;
}

/* SQLite's methods for the log's index. */
int disk_index_map(sqlite3_file *file, int region, int size, int may_grow, void volatile **memory);
int disk_index_lock(sqlite3_file *file, int first, int count, int flags);
void disk_index_barrier(sqlite3_file *file);
int disk_index_unmap(sqlite3_file *file, int deletes);
