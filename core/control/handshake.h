/* Mutual challenge and response, apart from any socket:
 *
 *     listener: hello        dialler: hello, proof        listener: proof, or zeros to refuse
 *
 * A proof is an HMAC of the prover's role and both hellos. The dialler proves first, so that
 * connecting to a listener yields nothing to guess a secret from. The layout is the same in every
 * WIRE_VERSION, so that a difference in version is itself proved. */
#ifndef WEFT_CONTROL_HANDSHAKE_H
#define WEFT_CONTROL_HANDSHAKE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KEY_BYTES 32

typedef struct credentials {
    uint8_t key[KEY_BYTES];
    uint32_t version, rank, ranks;
    /* Public, and 0 unless jobs may find each other's ports. A dialler leaves a listener with
     * another alone, so that only a wrong secret is refused as one. */
    uint32_t tag;
} credentials_t;

typedef struct hello {
    char magic[8];
    uint32_t version, rank, ranks; /* rank < ranks <= WEFT_MAX_RANKS */
    uint32_t tag;
    uint8_t nonce[24];
} hello_t;

#define HANDSHAKE_MAX_BYTES (sizeof(hello_t) + KEY_BYTES)

typedef enum handshake_result {
    HANDSHAKE_MORE,
    HANDSHAKE_GREETED, /* the dialler has the listener's hello, which is not proved yet */
    HANDSHAKE_PROVED,
    HANDSHAKE_NOT_WEFT,
    HANDSHAKE_WRONG_KEY
} handshake_result_t;

typedef struct handshake {
    const credentials_t *credentials;
    bool dialler, greeted;
    hello_t ours, theirs;
    size_t received;
    uint8_t input[HANDSHAKE_MAX_BYTES];
    /* What the latest call wants sent. */
    size_t output_bytes;
    uint8_t output[HANDSHAKE_MAX_BYTES];
} handshake_t;

void handshake_begin(handshake_t *handshake, const credentials_t *credentials, bool dialler);
/* The most bytes that the next feed may bring. */
size_t handshake_wants(const handshake_t *handshake);
/* Not to be called again after a result other than MORE and GREETED. */
handshake_result_t handshake_feed(handshake_t *handshake, const void *data, size_t bytes);

void key_from_secret(const char *secret, uint8_t key[KEY_BYTES]);
/* A value for one purpose, from which nothing can be learnt about `key`. */
void key_derive(const uint8_t key[KEY_BYTES], const char *purpose, const void *data, size_t bytes,
                uint8_t derived[KEY_BYTES]);

#endif
