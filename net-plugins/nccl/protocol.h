/* What two hosts of a vendor's library say to each other, in the machine's byte order.
 *
 * Each way, the library's link carries parcels: a parcel_t and then frames. A frame is a frame_t,
 * the core's header and `bytes` of payload, padded to 8. A receiver always empties a parcel as it
 * comes, so that no message waits behind another's receive. */
#ifndef WEFT_NCCL_PROTOCOL_H
#define WEFT_NCCL_PROTOCOL_H

#include "nccl_abi.h"

#define PROTOCOL_VERSION 1
#define EAGER_BYTES (32 * 1024)

typedef struct handle {
    uint32_t version, parcel_bytes;
    char vendor[32];
    /* This side has begun to connect. Only then is `accept` called, since some block in it. */
    uint64_t dialled;
    uint64_t address[NCCL_HANDLE_BYTES / 8];
} handle_t;

typedef struct parcel {
    uint32_t bytes; /* with this struct; not every library reports the length of a receive */
    uint32_t wants_answer;
    uint64_t taken; /* parcels that this side has emptied */
} parcel_t;

typedef enum frame_kind {
    FRAME_MESSAGE = 1,
    FRAME_OFFER, /* of `length` bytes under `ticket` */
    FRAME_PULL,  /* the first `length` bytes of `ticket` */
    FRAME_DATA   /* the next piece for the oldest pull */
} frame_kind_t;

typedef struct frame {
    uint16_t kind, header_bytes;
    uint32_t bytes;
    uint64_t ticket, length;
} frame_t;

static inline size_t frame_span(const frame_t *frame)
{
    return sizeof(*frame) + frame->header_bytes + ((size_t)frame->bytes + 7) / 8 * 8;
}

#endif
