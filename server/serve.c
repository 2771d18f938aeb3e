/* The service's main thread: it starts the others, accepts connections, and takes signals. */
#include "server/serve.h"

#include "handoffs/recovery.h"
#include "server/contracts_folder.h"
#include "server/data_folder.h"
#include "server/http.h"
#include "server/listener.h"
#include "server/permissions.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/log.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    EXIT_BAD_INPUT = 2,
    EXIT_CANNOT_SERVE = 3,
    SERVICE_MEMORY = 64 << 20,

    TICK_MS = 250,
    RETRY_ACCEPT_MS = 20,
    THREAD_STACK = 8 << 20, /* what the limits on nesting assume, whatever `ulimit -s` says */
};

struct service {
    struct settings_input input;
    struct arena *arena;
    struct settings settings;
    struct surroundings surroundings;
    atomic_bool is_stopping;
    struct workplace workplace;
    struct listener listener;
    int signals;

    struct http *http;
};

/* Threads inherit the mask, so this comes before any of them starts. */
static bool prepare_process(struct service *service, struct error *err)
{
    struct rlimit files;
    pthread_attr_t threads;
    sigset_t taken;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, THREAD_STACK);
    pthread_setattr_default_np(&threads);
    pthread_attr_destroy(&threads);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&taken);
    sigaddset(&taken, SIGTERM);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &taken, NULL);
    service->signals = signalfd(-1, &taken, SFD_CLOEXEC);
    return (service->signals >= 0 && sodium_init() >= 0) ||
           FAIL(err, ERR_SYSTEM, "cannot set up signals and random numbers");
}

static bool start(void *context, struct error *err)
{
    struct service *service = context;
    const struct settings *settings = &service->settings;

    if (!settings_read(service->arena, &service->input, &service->settings, err) ||
        !prepare_process(service, err))
        return false;
    struct gate *gate = data_folder_open(service->arena, settings, &service->surroundings, err);
    if (!gate || !permissions_read(service->arena, settings, &service->surroundings, err) ||
        !listener_open(settings->listen, &service->listener, err) ||
        (settings->contracts && !contracts_folder_publish(gate, settings->contracts, err)))
        return false;
    service->surroundings.is_stopping = &service->is_stopping;
    recovery_run(gate);
    if (!workplace_start(&service->workplace, gate, settings, err))
        return false;
    service->http = http_start(&service->workplace, err);
    return service->http != NULL;
}

static void reload(const struct service *service)
{
    struct error err;

    if (!service->settings.contracts) {
        log_line("SIGHUP changes nothing, since no --contracts folder is set");
        return;
    }
    if (!contracts_folder_publish(service->workplace.gate, service->settings.contracts, &err))
        log_line("%s; the versions before stay in force", err.message);
    log_line("read the contracts folder again");
}

/* False if the signal says to stop. */
static bool take_signal(const struct service *service)
{
    struct signalfd_siginfo taken;

    if (read(service->signals, &taken, sizeof taken) != sizeof taken)
        return true;
    if (taken.ssi_signo == SIGHUP)
        reload(service);
    return taken.ssi_signo == SIGHUP;
}

static void run(const struct service *service)
{
    struct pollfd watched[] = {{.fd = service->signals, .events = POLLIN},
                               {.fd = service->listener.socket, .events = POLLIN}};
    int64_t next_tick = 0;

    log_line("listening on %s", service->listener.url);
    for (bool has_room = true;;) {
        /* With no room, new connections wait in the kernel's queue. */
        poll(watched, has_room ? 2 : 1, has_room ? TICK_MS : RETRY_ACCEPT_MS);
        has_room = http_accept(service->http, service->listener.socket);
        if (watched[0].revents & POLLIN && !take_signal(service))
            return;
        if (clock_steady_ms() >= next_tick) {
            http_enforce_deadlines(service->http);
            next_tick = clock_steady_ms() + TICK_MS / 2;
        }
    }
}

static void stop(struct service *service)
{
    file_close(&service->listener.socket);
    http_close(service->http);
    /* Probes that are still out give up, so that their callers get a 503 and no long wait. */
    service->is_stopping = true;
    http_stop(service->http);
    workplace_stop(&service->workplace);
    arena_free(service->arena);
    file_close(&service->signals);
}

static const char *read_variable(const char *name)
{
    return getenv(name);
}

int serve_main(int count, char **arguments)
{
    for (int i = 0; i < count; i++) {
        if (text_equal(arguments[i], "--help") || text_equal(arguments[i], "-h")) {
            settings_print_help(stdout);
            return EXIT_SUCCESS;
        }
    }

    struct service service = {.input = {count, arguments, read_variable},
                              .arena = arena_new(SERVICE_MEMORY),
                              .listener.socket = -1,
                              .signals = -1};
    struct error err = {.code = ERR_OVERLOADED, .message = "the system has no memory left"};
    bool started = service.arena && arena_run(service.arena, start, &service, &err);
    if (started)
        run(&service);
    log_line("%s", started ? "stopping" : err.message);
    stop(&service);
    if (started)
        return EXIT_SUCCESS;
    return err.code == ERR_INVALID_CONFIGURATION || err.code == ERR_INVALID_CONTRACT
               ? EXIT_BAD_INPUT
               : EXIT_CANNOT_SERVE;
}
