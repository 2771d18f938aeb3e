/* One open store for a test, and rows to put in it. */
#pragma once

#include "tests/store/databases.h"

extern const char *location;
extern struct store *store;
extern struct error err;

void open_sqlite(void);
void open_postgres(void);
void close_store(void);

struct reading in(void);
struct contract_row *find(const char *name);
void add(const char *name);
void add_handoff(const char *id);

/* Any thread may call these. */
enum commit_result commit_step(struct step step);
enum commit_result commit_one(enum step_kind kind, const struct contract_row *row);
enum commit_result add_event(const char *handoff, int64_t sequence);
