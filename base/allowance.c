#include "base/allowance.h"

#include <sys/param.h>

enum {
    KEPT_PART = 8
};

void allowance_init(struct allowance *allowance, size_t size, size_t largest)
{
    *allowance = (struct allowance){.size = MAX(size, largest),
                                    .size_for_large = MAX(size - size / KEPT_PART, largest)};
}

bool allowance_take(struct allowance *allowance, size_t held, size_t more)
{
    if (!allowance)
        return true;

    size_t most = held + more > ALLOWANCE_LITTLE ? allowance->size_for_large : allowance->size;
    size_t taken = allowance->taken;
    while (taken <= most && more <= most - taken)
        if (atomic_compare_exchange_weak(&allowance->taken, &taken, taken + more))
            return true;
    allowance->was_short = true;
    return false;
}

void allowance_give_back(struct allowance *allowance, size_t size)
{
    if (allowance && size > 0)
        allowance->taken -= size;
}

bool allowance_was_short(struct allowance *allowance)
{
    return atomic_exchange(&allowance->was_short, false);
}
