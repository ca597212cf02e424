/* What two ranks say to each other: handles over the core's links, then frames over queue pairs. */
#ifndef WEFT_VERBS_PROTOCOL_H
#define WEFT_VERBS_PROTOCOL_H

#include <stdint.h>
#include <weft/plugin/net.h>

#define PROTOCOL_VERSION 1

#define MAX_NICS 32       /* ports that a rank uses; sets of them are 32-bit masks */
#define MAX_PATHS 8       /* pairs of NICs that join two ranks */
#define MAX_QUEUE_PAIRS 4 /* on each path */
#define MAX_LANES (MAX_PATHS * MAX_QUEUE_PAIRS)

#define EAGER_BYTES 8192
#define SLOT_BYTES (EAGER_BYTES + 64) /* the longest frame */
#define WINDOW 32                     /* frames that may be sent and not yet consumed */
#define MAX_GRANTS 16
#define GRANT_BYTES (4U << 20)

/* ---- Handles ---- */

/* One port of one device. */
typedef struct card {
    uint8_t gid[16];
    uint32_t megabits;
    uint16_t lid, pkey;  /* pkey: 0 on RoCE */
    int16_t rail, plane; /* plane: -1 if none was given */
    uint8_t distance;    /* from the rank's GPU, and then from its cores: the least is nearest */
    uint8_t mtu;         /* enum ibv_mtu */
    uint8_t is_roce, needs_gid;
    uint8_t reads; /* and atomics that a queue pair may have under way, in either direction */
    char name[27]; /* device:port, for messages */
} card_t;

/* Each round adds to the handle of the one before. */
enum {
    ROUND_CARDS = 1,   /* both sides can now choose the same paths */
    ROUND_QUEUE_PAIRS, /* `lanes` */
    ROUND_READY        /* `ready` */
};

/* It ends after `card_count` cards. */
typedef struct handle {
    uint8_t version, round;
    uint8_t may_cross, path_limit, queue_pairs, card_count;
    uint16_t turn;  /* of the leading side: which of equally good paths come first */
    uint32_t ready; /* the lanes that can receive */
    struct {
        uint32_t number, first_packet;
    } lanes[MAX_LANES];
    card_t cards[MAX_NICS];
} handle_t;

_Static_assert(sizeof(handle_t) <= WEFT_NET_MAX_HANDLE, "a handle must fit");

/* Opens a window to one-sided operations by one lane, which is the same for all of a link's keys.
 */
typedef struct window_key {
    uint64_t address;
    uint32_t key;
    uint16_t lane;
    uint8_t has_atomics, on_gpu;
} window_key_t;

/* ---- Frames ----
 *
 * Each is one SEND, and all go by one lane until that fails. They are numbered, so that those sent
 * again by another lane are used once and in order. A SEND of no bytes only asks the peer's NIC for
 * an acknowledgement. */

enum {
    FRAME_EAGER,    /* the core's header, then the payload */
    FRAME_ANNOUNCE, /* the core's header, then announcement_t */
    FRAME_GRANT,    /* grant_frame_t */
    FRAME_DATA,     /* data_frame_t, then bytes of that grant */
    FRAME_LOST,     /* lost_frame_t */
    FRAME_RECEIPT,  /* receipt_frame_t */
    FRAME_CREDIT    /* nothing; has no number and needs no credit */
};

typedef struct frame {
    uint8_t type, header_bytes;
    uint16_t number;
    uint16_t consumed; /* how many of the other side's frames; returns that much credit */
    /* Paths whose first lane the sender has stopped. Unlike a lost_frame_t this needs no credit,
     * which the receiver may be returning by that very lane. */
    uint16_t lost_paths;
} frame_t;

/* A payload in a GPU is slow to copy, so its peer registers even a short buffer. A sender says so
 * by this bit of the ticket, and a receiver in its grants. */
#define TICKET_ON_GPU (UINT64_C(1) << 63)

typedef struct announcement {
    uint64_t length, ticket;
} announcement_t;

/* Asks for the next `bytes` of the first `wanted` of a payload. They come as RDMA writes, whose
 * immediate value is `id`, or as data frames. */
typedef struct grant_frame {
    uint64_t ticket, wanted, address;
    uint32_t bytes;
    uint16_t id;
    uint8_t paths; /* those that have a key */
    uint8_t on_gpu;
    uint32_t keys[MAX_PATHS];
} grant_frame_t;

typedef struct data_frame {
    uint32_t id, offset;
} data_frame_t;

/* This side has stopped a lane for good, after `writes` had arrived by it. The peer repeats only
 * the later ones: an earlier one could land in a buffer that has gone back to the program. */
typedef struct lost_frame {
    uint32_t writes;
    uint16_t lane, found_here;
} lost_frame_t;

/* Before closing: this many writes have arrived by the lane. If the NIC's last acknowledgement was
 * lost, there will be no queue pair left to repeat it. */
typedef struct receipt_frame {
    uint32_t writes, lane;
} receipt_frame_t;

#endif
