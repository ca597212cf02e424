#include "handshake.h"

#include <sodium.h>
#include <string.h>
#include <weft/weft.h>

#define MAGIC "weft\r\n\032\n"

_Static_assert(KEY_BYTES == crypto_auth_hmacsha256_BYTES, "a derived value serves as a key");
_Static_assert(sizeof(hello_t) == 48, "hellos travel as they are stored");

void key_from_secret(const char *secret, uint8_t key[KEY_BYTES])
{
    crypto_generichash(key, KEY_BYTES, (const uint8_t *)secret, strlen(secret), NULL, 0);
}

void key_derive(const uint8_t key[KEY_BYTES], const char *purpose, const void *data, size_t bytes,
                uint8_t derived[KEY_BYTES])
{
    crypto_auth_hmacsha256_state state;

    crypto_auth_hmacsha256_init(&state, key, KEY_BYTES);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)purpose, strlen(purpose) + 1);
    crypto_auth_hmacsha256_update(&state, data, bytes);
    crypto_auth_hmacsha256_final(&state, derived);
}

static void prove(const handshake_t *handshake, bool by_dialler, uint8_t proof[KEY_BYTES])
{
    hello_t hellos[2];

    hellos[handshake->dialler] = handshake->ours;
    hellos[!handshake->dialler] = handshake->theirs;
    key_derive(handshake->credentials->key, by_dialler ? "dialler" : "listener", hellos,
               sizeof(hellos), proof);
}

static bool is_their_proof(const handshake_t *handshake, const uint8_t *proof)
{
    uint8_t expected[KEY_BYTES];

    prove(handshake, !handshake->dialler, expected);
    return crypto_verify_32(expected, proof) == 0;
}

void handshake_begin(handshake_t *handshake, const credentials_t *credentials, bool dialler)
{
    *handshake = (handshake_t){.credentials = credentials,
                               .dialler = dialler,
                               .ours = {.version = credentials->version,
                                        .rank = credentials->rank,
                                        .ranks = credentials->ranks,
                                        .tag = credentials->tag}};
    memcpy(handshake->ours.magic, MAGIC, sizeof(handshake->ours.magic));
    randombytes_buf(handshake->ours.nonce, sizeof(handshake->ours.nonce));
    if (!dialler) {
        memcpy(handshake->output, &handshake->ours, sizeof(hello_t));
        handshake->output_bytes = sizeof(hello_t);
    }
}

size_t handshake_wants(const handshake_t *handshake)
{
    bool hello_only = handshake->dialler && !handshake->greeted;

    return (hello_only ? sizeof(hello_t) : HANDSHAKE_MAX_BYTES) - handshake->received;
}

static handshake_result_t respond(handshake_t *handshake)
{
    handshake->greeted = true;
    memcpy(handshake->output, &handshake->ours, sizeof(hello_t));
    prove(handshake, true, handshake->output + sizeof(hello_t));
    handshake->output_bytes = HANDSHAKE_MAX_BYTES;
    return HANDSHAKE_GREETED;
}

static handshake_result_t judge(handshake_t *handshake)
{
    bool proved = is_their_proof(handshake, handshake->input + sizeof(hello_t));

    if (!handshake->dialler) {
        memset(handshake->output, 0, KEY_BYTES);
        if (proved)
            prove(handshake, false, handshake->output);
        handshake->output_bytes = KEY_BYTES;
    }
    return proved ? HANDSHAKE_PROVED : HANDSHAKE_WRONG_KEY;
}

handshake_result_t handshake_feed(handshake_t *handshake, const void *data, size_t bytes)
{
    hello_t *theirs = &handshake->theirs;

    handshake->output_bytes = 0;
    memcpy(handshake->input + handshake->received, data, bytes);
    handshake->received += bytes;
    size_t magic_bytes =
        handshake->received < sizeof(theirs->magic) ? handshake->received : sizeof(theirs->magic);
    if (memcmp(handshake->input, MAGIC, magic_bytes) != 0)
        return HANDSHAKE_NOT_WEFT;
    if (handshake_wants(handshake) > 0)
        return HANDSHAKE_MORE;

    memcpy(theirs, handshake->input, sizeof(*theirs));
    if (theirs->ranks > WEFT_MAX_RANKS || theirs->rank >= theirs->ranks)
        return HANDSHAKE_NOT_WEFT;
    return handshake->dialler && !handshake->greeted ? respond(handshake) : judge(handshake);
}
