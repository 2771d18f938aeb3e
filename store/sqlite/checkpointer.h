/* Keeps the log short, by folding it into the database: what SQLite calls a checkpoint.
 *
 * SQLite's own checkpoint runs inside COMMIT, where it delays the answers, and never waits for
 * readers, so that under steady load the log would only grow. Here a thread folds it step by step
 * beside the writer, which only takes the last step, so that the log can begin anew. A checkpoint
 * that fails loses nothing, and is tried again a step later. */
#pragma once

#include "store/sqlite/connection.h"
#include "store/sqlite/disk.h"

struct checkpointer;

/* It opens a connection of its own to the database of `writing`. Both arguments must outlive it. */
MUST_USE struct checkpointer *checkpointer_start(struct connection *writing,
                                                 struct disk_damage *damage, struct error *err);

/* For the writer, between transactions. It blocks only if the log has reached its full length. */
void checkpointer_keep_up(struct checkpointer *checkpointer);

/* Between these two the thread takes no step, so that another checkpoint gets its turn. Any thread
 * may call them. The first waits for a step that is under way. */
void checkpointer_pause(struct checkpointer *checkpointer);
void checkpointer_resume(struct checkpointer *checkpointer);

/* Takes NULL. */
void checkpointer_stop(struct checkpointer *checkpointer);
