#include "store/reads.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/handgate-store-XXXXXX";
static const char *path;
static struct store *store;
static struct error err;

static void set_up(void)
{
    cr_assert(mkdtemp(folder));
    path = arena_printf(test_arena(), "%s/test.db", folder);
    store = store_open_sqlite(path, &err);
    cr_assert(store, "%s", err.message);
}

static void tear_down(void)
{
    store_close(store);
    unlink(path);
    rmdir(folder);
}

TestSuite(store, .init = set_up, .fini = tear_down);

static struct reading in(void)
{
    return (struct reading){store, test_arena(), &err};
}

static struct contract_row *find(const char *name)
{
    struct contract_row *row;
    cr_assert(read_contract(in(), name, &row), "%s", err.message);
    return row;
}

static enum commit_result commit_one(enum step_kind kind, const struct contract_row *row)
{
    struct step step = {kind, &contracts_table, row};
    struct error own;
    return store_commit_and_wait(store, &(struct change){.steps = &step, .count = 1}, &own);
}

static void add(const char *name)
{
    cr_assert_eq(commit_one(STEP_INSERT, &(struct contract_row){.name = name, .digest = "d"}),
                 COMMIT_DURABLE);
}

static int run_sql(const char *sql)
{
    sqlite3 *db;
    sqlite3_open(path, &db);
    int status = sqlite3_exec(db, sql, NULL, NULL, NULL);
    sqlite3_close(db);
    return status;
}

Test(store, a_row_comes_back_whole_after_reopening)
{
    const struct contract_row row = {
        .name = "a'; --", .version = INT64_MAX, .digest = "", .retired_at = {-5}};

    cr_assert_eq(commit_one(STEP_INSERT, &row), COMMIT_DURABLE);
    store_close(store);
    store = store_open_sqlite(path, &err);
    const struct contract_row *found = find(row.name);
    cr_expect_eq(found->version, INT64_MAX);
    cr_expect_str_eq(found->digest, "");
    cr_expect_null(found->folder_digest);
    cr_expect_eq(found->retired_at.ms, -5);
    cr_expect_null(find("other"));
}

Test(store, a_row_that_has_moved_on_conflicts)
{
    add("a");
    const struct contract_row *read_first = find("a");
    cr_expect_eq(commit_one(STEP_GUARD, read_first), COMMIT_DURABLE);
    cr_expect_eq(commit_one(STEP_UPDATE, read_first), COMMIT_DURABLE);
    cr_expect_eq(commit_one(STEP_UPDATE, read_first), COMMIT_CONFLICT);
    cr_expect_eq(commit_one(STEP_GUARD, read_first), COMMIT_CONFLICT);
    cr_expect_eq(commit_one(STEP_INSERT, read_first), COMMIT_CONFLICT);
    cr_expect_eq(commit_one(STEP_GUARD, find("a")), COMMIT_DURABLE);
}

Test(store, a_change_is_all_or_nothing)
{
    const struct contract_row fresh = {.name = "b", .digest = "d"},
                              twin = {.name = "a", .digest = "d"};
    const struct contract_row broken = {.name = "c"};
    struct change change = {.arena = test_arena()};

    add("a");
    change_insert(&change, &contracts_table, &fresh);
    change_insert(&change, &contracts_table, &twin);
    cr_expect_eq(store_commit_and_wait(store, &change, &err), COMMIT_CONFLICT);
    change.steps[1].row = &broken;
    cr_expect_eq(store_commit_and_wait(store, &change, &err), COMMIT_FAILED);
    test_expect_contains(err.message, "NOT NULL");
    cr_expect_null(find("b"));
    cr_expect(store_is_ready(store, &err));
}

enum {
    RACERS = 8,
    INCREMENTS = 25
};

static void *increment(void *unused)
{
    struct arena *arena = arena_new(64 << 20);
    struct contract_row *row;
    struct error own;

    for (int done = 0;
         done < INCREMENTS && read_contract((struct reading){store, arena, &own}, "a", &row);) {
        row->version++;
        done += commit_one(STEP_UPDATE, row) == COMMIT_DURABLE;
    }
    arena_free(arena);
    return unused;
}

Test(store, racing_updates_lose_none)
{
    pthread_t racers[RACERS];

    add("a");
    for (size_t i = 0; i < RACERS; i++)
        pthread_create(&racers[i], NULL, increment, NULL);
    for (size_t i = 0; i < RACERS; i++)
        pthread_join(racers[i], NULL);
    cr_expect_eq(find("a")->version, RACERS * INCREMENTS);
}

Test(store, receipts_cannot_be_changed_but_evidence_can_go)
{
    cr_assert_eq(
        run_sql("INSERT INTO events (handoff, sequence, kind, attempt, at, receipts, evidence)"
                " VALUES ('h', 1, 'attempt', 1, 1, '[]', '1')"),
        SQLITE_OK);
    cr_expect_eq(run_sql("UPDATE events SET receipts = '[1]'"), SQLITE_CONSTRAINT);
    cr_expect_eq(run_sql("DELETE FROM events"), SQLITE_CONSTRAINT);
    cr_expect_eq(run_sql("UPDATE events SET evidence = NULL"), SQLITE_OK);
}

static void expect_refused_untouched(const char *sql, const char *cause)
{
    store_close(store);
    cr_assert_eq(run_sql(sql), SQLITE_OK);
    struct bytes before = test_file(path);
    store = store_open_sqlite(path, &err);
    cr_assert_null(store);
    test_expect_contains(err.message, cause);
    struct bytes after = test_file(path);
    cr_expect(before.size == after.size && memcmp(before.data, after.data, before.size) == 0);
}

Test(store, a_newer_format_is_refused_untouched)
{
    expect_refused_untouched("PRAGMA user_version = 999", "use a newer Handgate");
}

Test(store, another_programs_database_is_refused_untouched)
{
    expect_refused_untouched("PRAGMA application_id = 0; PRAGMA journal_mode = DELETE",
                             "another program's");
}
