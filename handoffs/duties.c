#include "handoffs/duties.h"

#include "handoffs/checking.h"
#include "handoffs/finish.h"
#include "handoffs/hook_delivery.h"
#include "handoffs/ledger.h"
#include "handoffs/recheck.h"
#include "handoffs/tally.h"

// clang-format off
const struct duty duties[] = {
    {"checking",     1000, true,  true, BACKLOG_CHECKS,         checking_resume},
    {"hooks",        1000, true,  true, BACKLOG_HOOKS,          hook_delivery_resume},
    {"lease expiry", 200,  false, true, BACKLOG_EXPIRED_LEASES, finish_if_abandoned},
    {"token expiry", 200,  false, true, BACKLOG_EXPIRED_TOKENS, recheck_expiry},
    {"watchdog",     0,    false, true, BACKLOG_WATCHED,        recheck_watched},
    {"sealing",      1000, .act = ledger_seal_waiting},
    {"tally",        1000, .act = tally_catch_up},
};
// clang-format on

const size_t duty_count = COUNT(duties);
