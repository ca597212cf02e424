/* What two carriers say to each other. Numbers travel as they are stored.
 *
 * A frame is a head and any number of records, each one operation. A short put follows its record,
 * padded to 8 bytes. A longer one, and whatever is read, is a message of its own from buffer to
 * buffer, in the order of the records. */
#ifndef WEFT_RMA_MESSAGE_PROTOCOL_H
#define WEFT_RMA_MESSAGE_PROTOCOL_H

#include <weft/plugin/net.h>

#define FRAME_BYTES WEFT_NET_MIN_EAGER
#define INLINE_BYTES (FRAME_BYTES - sizeof(head_t) - sizeof(record_t))

enum {
    TAG_FRAME,
    TAG_PUT,
    TAG_REPLY
};

typedef struct head {
    uint64_t finished; /* how many of the other side's operations, from its first */
} head_t;

typedef struct record {
    uint32_t action, bytes;
    uint64_t window, offset, operand, compare;
} record_t;

#endif
