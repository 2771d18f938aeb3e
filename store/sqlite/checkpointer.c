#include "store/sqlite/checkpointer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STEP_PAGES = 500,
    FULL_PAGES = 8000,
    READER_WAITS = 20,
    READER_WAIT_US = 100,
};

struct checkpointer {
    struct connection *writing, *own;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_step; /* from when one is asked for until it is done */
    bool stopping;
    int pauses;
    uint32_t acted_at; /* the log's length at the last step; only the writer uses it */
};

static void *take_steps(void *context)
{
    struct checkpointer *checkpointer = context;

    pthread_mutex_lock(&checkpointer->lock);
    while (!checkpointer->stopping) {
        if (!checkpointer->has_step) {
            pthread_cond_wait(&checkpointer->changed, &checkpointer->lock);
            continue;
        }
        pthread_mutex_unlock(&checkpointer->lock);
        sqlite3_wal_checkpoint_v2(checkpointer->own->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL,
                                  NULL);
        pthread_mutex_lock(&checkpointer->lock);
        checkpointer->has_step = false;
        pthread_cond_broadcast(&checkpointer->changed);
    }
    pthread_mutex_unlock(&checkpointer->lock);
    return NULL;
}

static bool start(struct checkpointer *checkpointer, struct disk_damage *damage, struct error *err)
{
    checkpointer->own = connection_open_for_checkpoints(
        sqlite3_db_filename(checkpointer->writing->db, "main"), err);
    if (!checkpointer->own)
        return false;
    disk_report_to(checkpointer->own->db, damage);
    sqlite3_wal_autocheckpoint(checkpointer->writing->db, 0);
    return pthread_create(&checkpointer->thread, NULL, take_steps, checkpointer) == 0 ||
           FAIL(err, ERR_SYSTEM, "cannot start the store's thread");
}

struct checkpointer *checkpointer_start(struct connection *writing, struct disk_damage *damage,
                                        struct error *err)
{
    struct checkpointer *checkpointer = malloc(sizeof *checkpointer);

    if (!checkpointer) {
        error_no_memory(err);
        return NULL;
    }
    *checkpointer = (struct checkpointer){
        .writing = writing, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (start(checkpointer, damage, err))
        return checkpointer;
    connection_close(checkpointer->own);
    free(checkpointer);
    return NULL;
}

static void ask_for_step(struct checkpointer *checkpointer)
{
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->has_step |= checkpointer->pauses == 0;
    pthread_mutex_unlock(&checkpointer->lock);
    pthread_cond_broadcast(&checkpointer->changed);
}

void checkpointer_pause(struct checkpointer *checkpointer)
{
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->pauses++;
    while (checkpointer->has_step)
        pthread_cond_wait(&checkpointer->changed, &checkpointer->lock);
    pthread_mutex_unlock(&checkpointer->lock);
}

void checkpointer_resume(struct checkpointer *checkpointer)
{
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->pauses--;
    pthread_mutex_unlock(&checkpointer->lock);
}

static int wait_briefly(void *unused, int waits)
{
    (void)unused;
    return waits < READER_WAITS && usleep(READER_WAIT_US) == 0;
}

static void take_last_step(struct checkpointer *checkpointer)
{
    sqlite3 *db = checkpointer->writing->db;

    checkpointer_pause(checkpointer);
    sqlite3_busy_handler(db, wait_briefly, NULL);
    sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    sqlite3_busy_timeout(db, CONNECTION_BUSY_TIMEOUT_MS);
    checkpointer_resume(checkpointer);
}

/* It goes by the pages written, not those folded, so that a long reader does not make every commit
 * try again. */
void checkpointer_keep_up(struct checkpointer *checkpointer)
{
    const uint32_t pages = disk_log_length(checkpointer->writing->db).pages;

    if (pages < checkpointer->acted_at) /* the log has begun anew */
        checkpointer->acted_at = 0;
    bool has_filled = pages >= FULL_PAGES && checkpointer->acted_at < FULL_PAGES;
    if (!has_filled && pages < checkpointer->acted_at + STEP_PAGES)
        return;
    checkpointer->acted_at = pages;
    if (pages >= FULL_PAGES)
        take_last_step(checkpointer);
    else
        ask_for_step(checkpointer);
}

void checkpointer_stop(struct checkpointer *checkpointer)
{
    if (!checkpointer)
        return;
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->stopping = true;
    pthread_mutex_unlock(&checkpointer->lock);
    pthread_cond_broadcast(&checkpointer->changed);
    pthread_join(checkpointer->thread, NULL);
    connection_close(checkpointer->own);
    free(checkpointer);
}
