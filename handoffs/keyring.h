/* The Ed25519 keys that sign tokens. Threads may share a keyring. */
#pragma once

#include "base/json.h"

#include <sodium.h>

struct signing_key {
    const char *id; /* `kid`: its thumbprint by RFC 7638 */
    unsigned char public[crypto_sign_PUBLICKEYBYTES];
    unsigned char secret[crypto_sign_SECRETKEYBYTES];
};

/* The first key signs new tokens; all of them verify. */
struct keyring {
    struct signing_key *keys;
    size_t count;
};

/* Reads the JWK Set at `path`, after making it with one new key if there is no such file. The
 * keyring lives in `arena`.
 *
 * ERR_SYSTEM  the file cannot be read or written, or is damaged */
MUST_USE const struct keyring *keyring_open(struct arena *arena, const char *path,
                                            struct error *err);

const struct signing_key *keyring_find(const struct keyring *keyring, const char *id);

/* The public keys, as a JWK Set. */
NEVER_NULL cJSON *keyring_public_view(struct arena *arena, const struct keyring *keyring);
