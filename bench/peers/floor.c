/* The least that a durable, signed verdict can cost on Handgate's libraries: parse the body, hash
 * it, sign once, and commit one row to SQLite (WAL, synchronous=FULL, group commit). Two threads
 * serve with epoll and one writes. It checks nothing, and its reply is always the same.
 *
 * usage: floor PORT DATABASE */
#include <cjson/cJSON.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <sodium.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BODY = 8192,
    SIGNED_SIZE = 400, /* about a token's claims */
    REPLY_SIZE = 1200, /* about a verdict */
    SERVING_THREADS = 2,
};

struct request {
    char body[MOST_BODY];
    size_t size;
    struct MHD_Connection *suspended; /* set once it is queued */
    struct request *next;
};

struct floor {
    unsigned char secret_key[crypto_sign_SECRETKEYBYTES];
    char reply[REPLY_SIZE];
    sqlite3 *db;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct request *queue;
};

static struct request *take_queue(struct floor *floor)
{
    pthread_mutex_lock(&floor->lock);
    while (!floor->queue)
        pthread_cond_wait(&floor->has_work, &floor->lock);
    struct request *batch = floor->queue;
    floor->queue = NULL;
    pthread_mutex_unlock(&floor->lock);
    return batch;
}

static void commit(sqlite3 *db, sqlite3_stmt *insert, const struct request *batch)
{
    sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    for (const struct request *request = batch; request; request = request->next) {
        sqlite3_bind_blob(insert, 1, request->body, (int)request->size, SQLITE_STATIC);
        sqlite3_step(insert);
        sqlite3_reset(insert);
    }
    if (sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        abort();
}

static void *write_batches(void *context)
{
    struct floor *floor = context;
    sqlite3_stmt *insert;

    sqlite3_prepare_v2(floor->db, "INSERT INTO handoffs (body) VALUES (?)", -1, &insert, NULL);
    for (;;) {
        struct request *batch = take_queue(floor);
        commit(floor->db, insert, batch);
        for (struct request *request = batch, *next; request; request = next) {
            next = request->next; /* once resumed, it may be freed */
            MHD_resume_connection(request->suspended);
        }
    }
    return NULL;
}

static void parse_hash_and_sign(const struct floor *floor, const struct request *request)
{
    const unsigned char *bytes = (const unsigned char *)request->body;
    unsigned char digest[SHA256_DIGEST_LENGTH], signature[crypto_sign_BYTES];

    cJSON_Delete(cJSON_ParseWithLength(request->body, request->size));
    SHA256(bytes, request->size, digest);
    crypto_sign_detached(signature, NULL, bytes, SIGNED_SIZE, floor->secret_key);
}

static void enqueue(struct floor *floor, struct request *request, struct MHD_Connection *connection)
{
    request->suspended = connection;
    MHD_suspend_connection(connection);
    pthread_mutex_lock(&floor->lock);
    request->next = floor->queue;
    floor->queue = request;
    pthread_cond_signal(&floor->has_work);
    pthread_mutex_unlock(&floor->lock);
}

static enum MHD_Result reply(struct floor *floor, struct MHD_Connection *connection)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(sizeof floor->reply, floor->reply, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_CREATED, response);

    MHD_destroy_response(response);
    return result;
}

/* Called for the headers, for each piece of the body, at its end, and again after the commit. */
static enum MHD_Result on_request(void *floor, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state)
{
    struct request *request = *state;

    (void)url, (void)method, (void)version;
    if (!request) {
        *state = calloc(1, sizeof *request);
        return *state ? MHD_YES : MHD_NO;
    }
    if (*piece_size > 0) {
        if (request->size + *piece_size > sizeof request->body)
            return MHD_NO;
        memcpy(request->body + request->size, piece, *piece_size);
        request->size += *piece_size;
        *piece_size = 0;
        return MHD_YES;
    }
    if (request->suspended)
        return reply(floor, connection);
    parse_hash_and_sign(floor, request);
    enqueue(floor, request, connection);
    return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)connection, (void)reason;
    free(*state);
}

static bool start_writer(struct floor *floor, const char *path)
{
    static const char setup[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                "CREATE TABLE handoffs (id INTEGER PRIMARY KEY, body BLOB)";
    pthread_t writer;

    return sqlite3_open(path, &floor->db) == SQLITE_OK &&
           sqlite3_exec(floor->db, setup, NULL, NULL, NULL) == SQLITE_OK &&
           pthread_create(&writer, NULL, write_batches, floor) == 0;
}

static bool start_serving(struct floor *floor, const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    return MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                            on_request, floor, MHD_OPTION_SOCK_ADDR, &address,
                            MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
                            MHD_OPTION_THREAD_POOL_SIZE, (unsigned)SERVING_THREADS, MHD_OPTION_END);
}

int main(int argc, char **argv)
{
    struct floor floor = {
        .reply = "{}", .lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};
    unsigned char public_key[crypto_sign_PUBLICKEYBYTES];

    if (argc != 3) {
        fputs("usage: floor PORT DATABASE\n", stderr);
        return 2;
    }
    if (sodium_init() < 0 || crypto_sign_keypair(public_key, floor.secret_key) != 0 ||
        !start_writer(&floor, argv[2]) || !start_serving(&floor, argv[1])) {
        fputs("floor: could not start; the database must be new and the port free\n", stderr);
        return 1;
    }
    pause();
}
