/* What the two sides of an endpoint share and say to each other.
 *
 * A short message is one MESSAGE frame. A longer one starts as an OFFER and stays in the sender's
 * buffer until its receive is posted. The receiver then either reads that buffer itself and answers
 * DONE, or answers PULL and gets CHUNKs. Pulls are served whole, in the order made. */
#ifndef WEFT_SHM_PROTOCOL_H
#define WEFT_SHM_PROTOCOL_H

#include "ring.h"

#include <weft/plugin/plugin.h>

#define PROTOCOL_VERSION 2

enum frame_kind {
    FRAME_MESSAGE = 1, /* the core's header; the payload */
    FRAME_OFFER,       /* the core's header; an offer_t */
    FRAME_PULL,        /* an answer_t */
    FRAME_DONE,        /* an answer_t */
    FRAME_CHUNK,       /* no head; the next bytes of the oldest pull */
};

typedef struct offer {
    uint64_t length;
    uint64_t address; /* of the buffer, in the sender */
    weft_shared_ref_t ref;
    uint32_t id;        /* free again once answered; a new one is at most the highest so far + 1 */
    uint16_t is_shared; /* the buffer is weft_mem_alloc memory, at `ref` */
    uint16_t is_unattended; /* the sender may be slow to serve a pull */
} offer_t;

typedef struct answer {
    uint64_t id;
    uint64_t length; /* that a pull wants */
} answer_t;

/* What a side needs of its peer after each write to the segment; see progress.c. */
enum attention {
    ATTENTION_AWAKE = 0,      /* may go to sleep: fence, then look again */
    ATTENTION_POLLING = 1,    /* will interrupt the peer's core before it sleeps: nothing */
    ATTENTION_FRAMES = 2,     /* asleep: wake it for a frame */
    ATTENTION_ROOM = 4,       /* asleep: wake it for room in its ring */
    ATTENTION_NEXT_SLEEP = 8, /* the bits from here up count sleeps */
};

/* Written seldom, by one side, so that the other finds it in its own cache. */
typedef struct presence {
    _Alignas(2 * RING_LINE) _Atomic uint64_t attention;
    _Atomic uint32_t closed;
    uint64_t token; /* of the leader: as in its handle */
} presence_t;

/* A segment is two of these, the leader's first, and then their rings' data areas. */
typedef struct side {
    presence_t presence;
    ring_t outgoing;
} side_t;

_Static_assert(sizeof(side_t) == 4096, "an endpoint that carries small messages costs two pages");

enum {
    SMALL_DATA_AREA = 32 * 1024,
    MEDIUM_DATA_AREA = 256 * 1024,
    LARGE_DATA_AREA = 2048 * 1024
};

typedef struct handle {
    uint32_t version;
    int32_t pid;            /* in the owner's PID namespace */
    uint64_t token;         /* random */
    uint64_t proof_address; /* where the owner keeps ~token; 0: do not read its memory */
    uint64_t segment;       /* this and the next come from the leader */
    uint64_t data_bytes;
} handle_t;

#endif
