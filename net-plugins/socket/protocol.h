/* What two socket plugins say to each other. Numbers travel as they are stored.
 *
 * An endpoint has one or more TCP connections, its lanes. The side that leads dials, and sends the
 * `hello` of the other's handle; that side replies with its `welcome`. From then on a lane carries
 * frames, starting with the dialler's JOIN. A lane that was not needed is closed before that.
 *
 * A short payload travels in its MESSAGE. A long one has an OFFER and then DATA on any lanes. Its
 * first part is pushed without waiting, against credit that bounds what the receiver may have to
 * keep. If there is more, the receiver asks with a PULL while that part is on its way. */
#ifndef WEFT_SOCKET_PROTOCOL_H
#define WEFT_SOCKET_PROTOCOL_H

#include "inet.h"
#include "token.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers travel as they are stored");

#define PROTOCOL_VERSION 1
#define MAX_CONNECTIONS 8 /* for each interface */

#define MAX_MESSAGE_BYTES ((size_t)16 << 10)
#define MAX_PUSH_BYTES ((uint64_t)1 << 20)
#define CREDIT_BYTES ((uint64_t)4 << 20)

typedef struct handle {
    uint16_t version;
    uint16_t port; /* 0 on the side that dials */
    uint16_t connections;
    uint16_t address_count;
    uint64_t timeout_ms;
    uint8_t hello[TOKEN_BYTES], welcome[TOKEN_BYTES];
    inet_address_t addresses[INET_MAX_ADDRESSES];
    uint32_t speeds[INET_MAX_ADDRESSES]; /* Mbit/s; 0 if unknown */
} handle_t;

/* All but JOIN, DATA and NUDGE keep to the primary lane, which gives them their order. */
typedef enum frame_type {
    FRAME_JOIN = 1, /* `id` is 1 on the primary lane; `offset` the timeout in ms; `length` Mbit/s */
    FRAME_MESSAGE,  /* the header and `length` bytes follow */
    FRAME_OFFER,    /* the header follows; `offset` of `length` bytes are pushed; ids count up */
    FRAME_PULL,     /* the first `length` bytes of offer `id` are wanted */
    FRAME_DATA,     /* `length` bytes follow, which belong at `offset` of offer `id` */
    FRAME_CREDIT,   /* only returns credit */
    FRAME_NUDGE     /* the sender waits for TCP's acknowledgement: do not delay it */
} frame_type_t;

typedef struct frame {
    uint16_t type;
    uint16_t header_bytes;
    uint32_t credit; /* pushed bytes that the sender of this frame no longer keeps */
    uint64_t id, offset, length;
} frame_t;

#endif
