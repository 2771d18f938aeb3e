#include "handoffs/keyring.h"

#include "base/base64.h"
#include "base/digest.h"
#include "base/json_print.h"
#include "base/json_read.h"
#include "system/file.h"
#include "system/random.h"

enum {
    LARGEST_FILE = 1 << 20
};

/* The members that RFC 8037 requires, which are also those that a thumbprint covers. */
static cJSON *public_jwk(struct arena *arena, const struct signing_key *key)
{
    cJSON *jwk = json_object(arena);

    json_set_string(arena, jwk, "kty", "OKP");
    json_set_string(arena, jwk, "crv", "Ed25519");
    json_set_string(arena, jwk, "x", base64url_encode(arena, key->public, sizeof key->public));
    return jwk;
}

static void derive(struct arena *arena, const void *seed, struct signing_key *key)
{
    unsigned char thumbprint[SHA256_SIZE];

    crypto_sign_seed_keypair(key->public, key->secret, seed);
    digest_sha256(bytes_of(json_print(arena, public_jwk(arena, key), JSON_CANONICAL)), thumbprint);
    key->id = base64url_encode(arena, thumbprint, sizeof thumbprint);
}

static bool create(struct arena *arena, const char *path, struct error *err)
{
    unsigned char seed[crypto_sign_SEEDBYTES];
    struct signing_key key;
    cJSON *set = json_object(arena);

    random_fill(seed, sizeof seed);
    derive(arena, seed, &key);
    cJSON *jwk = json_append(arena, json_set(arena, set, "keys", json_array(arena)),
                             public_jwk(arena, &key));
    json_set_string(arena, jwk, "d", base64url_encode(arena, seed, sizeof seed));
    const char *text = arena_printf(arena, "%s\n", json_print(arena, set, JSON_PRETTY));
    return file_write_secret(arena, path, bytes_of(text), err);
}

static bool read_jwk(struct arena *arena, const cJSON *jwk, struct signing_key *key)
{
    const char *secret = json_text(json_get(jwk, "d"));
    struct bytes seed;

    if (!secret || !base64url_decode(arena, bytes_of(secret), &seed) ||
        seed.size != crypto_sign_SEEDBYTES)
        return false;
    derive(arena, seed.data, key);
    return json_equal(json_get(jwk, "x"), json_get(public_jwk(arena, key), "x"));
}

const struct keyring *keyring_open(struct arena *arena, const char *path, struct error *err)
{
    struct keyring *keyring = arena_alloc(arena, sizeof *keyring);
    struct bytes text;

    if ((!file_exists(path) && !create(arena, path, err)) ||
        !file_read(arena, path, LARGEST_FILE, &text, err))
        return NULL;
    const cJSON *keys = json_get(json_read(arena, text, err), "keys");
    bool whole = json_count(keys) > 0;
    JSON_EACH (jwk, keys)
        whole = whole && read_jwk(arena, jwk, ARENA_PUSH(arena, keyring->keys, keyring->count));
    if (whole)
        return keyring;
    /* The reader's own message could quote a secret. */
    error_set(err, ERR_SYSTEM, "%s is damaged: it must be a JWK Set of private Ed25519 keys", path);
    return NULL;
}

const struct signing_key *keyring_find(const struct keyring *keyring, const char *id)
{
    for (size_t i = 0; i < keyring->count; i++)
        if (text_equal(keyring->keys[i].id, id))
            return &keyring->keys[i];
    return NULL;
}

cJSON *keyring_public_view(struct arena *arena, const struct keyring *keyring)
{
    cJSON *set = json_object(arena), *keys = json_set(arena, set, "keys", json_array(arena));

    for (size_t i = 0; i < keyring->count; i++) {
        cJSON *jwk = json_append(arena, keys, public_jwk(arena, &keyring->keys[i]));
        json_set_string(arena, jwk, "kid", keyring->keys[i].id);
        json_set_string(arena, jwk, "alg", "EdDSA");
        json_set_string(arena, jwk, "use", "sig");
    }
    return set;
}
