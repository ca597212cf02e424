/* What two ofi plugins say to each other. Numbers travel as they are stored.
 *
 * Frames are untagged libfabric messages. A short payload travels in its MESSAGE. A long one has an
 * OFFER, and travels as tagged messages from the sender's buffer to the receiver's. It is pushed
 * right behind the OFFER if there is credit, which bounds what the receiver may have to keep.
 * Otherwise the receiver asks for it, with a PULL for each piece.
 *
 * The side that leads says HELLO first and the other answers, so that a provider which connects on
 * first use has done so before there is a message to send. */
#ifndef WEFT_OFI_PROTOCOL_H
#define WEFT_OFI_PROTOCOL_H

#include <stdint.h>
#include <weft/plugin/net.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers travel as they are stored");

#define PROTOCOL_VERSION 1
#define PROVIDER_NAME_BYTES 64
#define MAX_ADDRESS_BYTES 256

#define MAX_PUSH_BYTES ((uint64_t)2 << 20)
#define CREDIT_BYTES ((uint64_t)4 << 20)
/* How far a frame may be ahead of its turn: providers match in order, but complete in any. */
#define MAX_FRAMES_AHEAD 4096

/* The low bits of a tag count transfers: even for pushes, odd for pulls. The sender's rank is above
 * them, and the receiver's random salt covers both. */
#define TAG_COUNT_BITS 24
#define TAG_COUNT_MASK ((UINT64_C(1) << TAG_COUNT_BITS) - 1)

typedef struct handle {
    uint32_t version;
    uint32_t round; /* while connecting takes long, the sides raise it in turn to show they try */
    uint64_t token; /* to be shown in every frame */
    uint64_t tag_base;
    uint64_t message_bytes, piece_bytes; /* the longest payload of a MESSAGE; the longest piece */
    uint32_t address_format, address_bytes;
    char provider[PROVIDER_NAME_BYTES];
    uint8_t address[MAX_ADDRESS_BYTES]; /* zeros fill the rest, and at least the last */
} handle_t;

typedef enum frame_type {
    FRAME_HELLO = 1, /* a hello_t follows */
    FRAME_MESSAGE,   /* the header and the payload follow */
    FRAME_OFFER,     /* an offer_t and the header follow */
    FRAME_PULL       /* a pull_t follows */
} frame_type_t;

typedef struct frame {
    uint64_t token;
    uint32_t rank; /* the sender's, in the job */
    uint32_t sequence;
    uint32_t credit; /* pushed bytes that the sender of this frame no longer keeps */
    uint16_t type;
    uint16_t header_bytes;
} frame_t;

typedef struct hello {
    /* On TCP, the sender's end of the connection. 0 in the first, which only makes it dial. */
    uint64_t tcp_port;
} hello_t;

typedef struct offer {
    uint64_t length; /* offers are numbered from 0 in the order sent */
    uint64_t pushed; /* 0 or 1 */
} offer_t;

typedef struct pull {
    uint64_t offer, offset, length; /* pieces are asked for in order; none is sent for length 0 */
    uint32_t tag;
    uint32_t last; /* nothing more of this offer is wanted */
} pull_t;

#define FRAME_OVERHEAD (sizeof(frame_t) + WEFT_NET_MAX_HEADER)

static inline uint64_t tag_of(uint64_t tag_base, uint64_t count)
{
    return tag_base ^ (count & TAG_COUNT_MASK);
}

/* Opens a window to one-sided operations. */
typedef struct window_key {
    uint64_t address, key; /* as the provider counts them */
    uint64_t has_atomics;
} window_key_t;

#endif
