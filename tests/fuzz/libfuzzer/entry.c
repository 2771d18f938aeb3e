/* What libFuzzer calls. $FUZZ_TARGET names the target. */
#include "tests/fuzz/fuzz.h"

#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/time.h>

/* CPU time for one input, with the sanitizers. libFuzzer's own limit is by the clock, which on a
 * busy machine says nothing. */
enum {
    MOST_SECONDS = 3
};

// NOLINTBEGIN(readability-identifier-naming)
int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
// NOLINTEND(readability-identifier-naming)

static void refuse_slow_input(int number)
{
    (void)number;
    abort();
}

/* libFuzzer ends in good order on SIGUSR1, so `ulimit -S -t` can end a turn. */
static void end_turn(int number)
{
    (void)number;
    (void)raise(SIGUSR1);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    REQUIRE(sodium_init() >= 0);
    REQUIRE(signal(SIGPROF, refuse_slow_input) != SIG_ERR);
    REQUIRE(signal(SIGXCPU, end_turn) != SIG_ERR);
    return 0;
}

static const struct fuzz_target *chosen_target(void)
{
    const char *name = getenv("FUZZ_TARGET");

    for (size_t i = 0; fuzz_target_at(i); i++)
        if (text_equal(fuzz_target_at(i)->name, name))
            return fuzz_target_at(i);
    fuzz_fail(__FILE__, __LINE__, "FUZZ_TARGET names a target");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_SECONDS}, NULL);
    fuzz_run(chosen_target(), (struct bytes){(const char *)data, size});
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}
