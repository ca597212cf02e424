/* What two ucx plugins say to each other. Numbers travel as they are stored.
 *
 * An endpoint is one UCP endpoint, which the side that leads dials to the other's listener. Only
 * such client-server endpoints close both ways at once. One made from a worker's address goes on
 * receiving into buffers after it is closed, and shares its fate with whichever of the peer's
 * endpoints was made in the same position.
 *
 * Each frame is the header of an active message, and starts with the key from the addressee's
 * handle. The dialler sends a greeting, and the other side answers with one. */
#ifndef WEFT_UCX_PROTOCOL_H
#define WEFT_UCX_PROTOCOL_H

#include "inet.h"

#include <weft/plugin/net.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers travel as they are stored");

#define PROTOCOL_VERSION 1
#define TOKEN_BYTES 16
#define MAX_EAGER_BYTES ((size_t)64 << 10)

typedef struct handle {
    uint16_t version;
    uint16_t address_count;
    uint16_t ports[2]; /* for IPv4 and IPv6; 0 where nothing listens */
    uint64_t has_rdma;
    uint64_t key;
    uint8_t token[TOKEN_BYTES];
    inet_address_t addresses[INET_MAX_ADDRESSES];
} handle_t;

/* The ids of the active messages. */
typedef enum frame_type {
    FRAME_GREETING,
    FRAME_MESSAGE,
    FRAME_TALLY
} frame_type_t;

typedef struct greeting {
    uint64_t key;
    uint8_t token[TOKEN_BYTES]; /* from the addressee's handle */
} greeting_t;

/* Ends with the core's header, however long that is. The payload is the active message's data. */
typedef struct message {
    uint64_t key;
    uint64_t sequence; /* UCP promises no order */
    uint64_t header[WEFT_NET_MAX_HEADER / 8];
} message_t;

/* How many messages one side is done with, each way. */
typedef struct counts {
    uint64_t sent, taken;
} counts_t;

typedef struct tally {
    uint64_t key;
    counts_t done;
    uint64_t asks; /* 1: answer with a tally once done with the same messages */
} tally_t;

#endif
