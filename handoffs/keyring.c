#include "handoffs/keyring.h"

#include "base/base64.h"
#include "base/digest.h"
#include "base/json_print.h"
#include "base/json_read.h"
#include "system/file.h"
#include "system/random.h"

#include <stdlib.h>
#include <string.h>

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

static void set_id(struct arena *arena, struct signing_key *key)
{
    unsigned char thumbprint[SHA256_SIZE];

    digest_sha256(bytes_of(json_print(arena, public_jwk(arena, key), JSON_CANONICAL)), thumbprint);
    memcpy(key->id, base64url_encode(arena, thumbprint, sizeof thumbprint), sizeof key->id);
}

/* Makes `first` a new key, and writes it and those older than it. */
static bool generate_and_save(struct arena *arena, const char *path, struct signing_key *first,
                              struct error *err)
{
    unsigned char seed[crypto_sign_SEEDBYTES];
    cJSON *set = json_object(arena), *keys = json_set(arena, set, "keys", json_array(arena));

    random_fill(seed, sizeof seed);
    crypto_sign_seed_keypair(first->public, first->secret, seed);
    set_id(arena, first);
    for (const struct signing_key *key = first; key; key = key->older) {
        cJSON *jwk = json_append(arena, keys, public_jwk(arena, key));
        crypto_sign_ed25519_sk_to_seed(seed, key->secret);
        json_set_string(arena, jwk, "d", base64url_encode(arena, seed, sizeof seed));
    }
    if (json_count(keys) > KEYRING_MAX_KEYS)
        return FAIL(err, ERR_WRONG_STATE,
                    "there are %d signing keys, which is the most: stop Handgate and take the "
                    "oldest out of signing-keys.json",
                    KEYRING_MAX_KEYS);
    const char *text = arena_printf(arena, "%s\n", json_print(arena, set, JSON_PRETTY));
    return file_write_secret(arena, path, bytes_of(text), err);
}

static bool read_member(struct arena *arena, const cJSON *jwk, const char *name, void *out,
                        size_t size)
{
    const char *text = json_text(json_get(jwk, name));
    struct bytes bytes;

    if (!text || !base64url_decode(arena, bytes_of(text), &bytes) || bytes.size != size)
        return false;
    memcpy(out, bytes.data, size);
    return true;
}

static bool read_private_jwk(struct arena *arena, const cJSON *jwk, struct signing_key *key)
{
    unsigned char seed[crypto_sign_SEEDBYTES];

    if (!read_member(arena, jwk, "d", seed, sizeof seed))
        return false;
    crypto_sign_seed_keypair(key->public, key->secret, seed);
    return json_equal(json_get(jwk, "x"), json_get(public_jwk(arena, key), "x"));
}

static bool read_public_jwk(struct arena *arena, const cJSON *jwk, struct signing_key *key)
{
    return text_equal(json_text(json_get(jwk, "crv")), "Ed25519") &&
           read_member(arena, jwk, "x", key->public, sizeof key->public);
}

/* Takes the keys that `read` can, and returns how many. */
static size_t read_set(struct arena *arena, const cJSON *keys,
                       bool (*read)(struct arena *, const cJSON *, struct signing_key *),
                       struct keyring *keyring)
{
    struct signing_key **end = &keyring->opened;
    size_t count = 0;

    JSON_EACH (jwk, keys) {
        struct signing_key *key = arena_alloc(arena, sizeof *key);
        if (!read(arena, jwk, key))
            continue;
        set_id(arena, key);
        *end = key;
        end = &key->older;
        count++;
    }
    keyring->keys = keyring->opened;
    return count;
}

static void close_keyring(void *handle)
{
    struct keyring *keyring = handle;

    for (struct signing_key *key = keyring->keys, *older; key != keyring->opened; key = older) {
        older = key->older;
        free(key);
    }
    pthread_mutex_destroy(&keyring->rotation);
}

struct keyring *keyring_open(struct arena *arena, const char *path, struct error *err)
{
    struct keyring *keyring = arena_alloc(arena, sizeof *keyring);
    struct bytes text;

    if ((!file_exists(path) && !generate_and_save(arena, path, &(struct signing_key){0}, err)) ||
        !file_read(arena, path, LARGEST_FILE, &text, err))
        return NULL;
    const cJSON *keys = json_get(json_read(arena, text, err), "keys");
    size_t count = read_set(arena, keys, read_private_jwk, keyring);
    if (count == 0 || count < json_count(keys)) {
        /* The reader's own message could quote a secret. */
        error_set(err, ERR_SYSTEM, "%s is damaged: it must be a JWK Set of private Ed25519 keys",
                  path);
        return NULL;
    }
    keyring->path = arena_strdup(arena, path);
    pthread_mutex_init(&keyring->rotation, NULL);
    arena_defer(arena, close_keyring, keyring);
    return keyring;
}

const struct keyring *keyring_of_public_keys(struct arena *arena, const cJSON *set,
                                             struct error *err)
{
    struct keyring *keyring = arena_alloc(arena, sizeof *keyring);

    if (read_set(arena, json_get(set, "keys"), read_public_jwk, keyring) > 0)
        return keyring;
    error_set(err, ERR_INVALID_REQUEST,
              "it must be a JWK Set with an Ed25519 key, as /.well-known/jwks.json gives");
    return NULL;
}

struct rotation {
    struct arena *arena;
    const char *path;
    struct signing_key *key;
};

static bool prepare_rotation(void *context, struct error *err)
{
    const struct rotation *rotation = context;

    if (generate_and_save(rotation->arena, rotation->path, rotation->key, err))
        return true;
    if (err->code == ERR_SYSTEM)
        err->code = ERR_STORE_UNAVAILABLE;
    return false;
}

bool keyring_rotate(struct arena *arena, struct keyring *keyring, struct error *err)
{
    struct signing_key *key = calloc(1, sizeof *key);

    if (!key)
        return FAIL_NO_MEMORY(err);
    pthread_mutex_lock(&keyring->rotation);
    key->older = keyring->keys;
    /* A run of its own, so that running out of memory cannot jump past the unlocking. */
    bool is_saved =
        arena_run(arena, prepare_rotation, &(struct rotation){arena, keyring->path, key}, err);
    if (is_saved)
        keyring->keys = key;
    else
        free(key);
    pthread_mutex_unlock(&keyring->rotation);
    return is_saved;
}

const struct signing_key *keyring_newest(const struct keyring *keyring)
{
    return keyring->keys;
}

const struct signing_key *keyring_find(const struct keyring *keyring, const char *id)
{
    const struct signing_key *key = keyring->keys;

    while (key && !text_equal(key->id, id))
        key = key->older;
    return key;
}

cJSON *keyring_public_view(struct arena *arena, const struct keyring *keyring)
{
    cJSON *set = json_object(arena), *keys = json_set(arena, set, "keys", json_array(arena));

    for (const struct signing_key *key = keyring->keys; key; key = key->older) {
        cJSON *jwk = json_append(arena, keys, public_jwk(arena, key));
        json_set_string(arena, jwk, "kid", key->id);
        json_set_string(arena, jwk, "alg", "EdDSA");
        json_set_string(arena, jwk, "use", "sig");
    }
    return set;
}
