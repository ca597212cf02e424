/* What the two ends of a link say to each other, in the machine's byte order.
 *
 * NCCL carries one short handle one way, and a weft plugin wants long ones both ways, perhaps
 * several times. So the handle only leads to a TCP connection, the line. On it each side sends an
 * introduction_t, the dialler first, and then notes. The data goes through the plugin. */
#ifndef WEFT_NCCL_EXPORT_PROTOCOL_H
#define WEFT_NCCL_EXPORT_PROTOCOL_H

#include "inet.h"
#include "nccl_abi.h"
#include "token.h"

#include <weft/plugin/net.h>

#define PROTOCOL_MAGIC 0x31666577 /* "wef1" */
#define HANDLE_ADDRESSES 4
#define MOST_PLUGINS 16
#define NAME_BYTES 32
/* NCCL tells a plugin no rank. Each process draws one of these, which plugins use to pick a NIC. */
#define PRETENDED_RANKS 64

typedef struct handle {
    uint32_t magic;
    uint16_t port, address_count;
    uint8_t hello[TOKEN_BYTES],
        welcome[TOKEN_BYTES]; /* shown by the dialler, and by the listener */
    inet_address_t addresses[HANDLE_ADDRESSES];
} handle_t;

_Static_assert(sizeof(handle_t) <= NCCL_HANDLE_BYTES, "NCCL carries no more");

typedef struct introduction {
    uint8_t token[TOKEN_BYTES];
    char host[128]; /* equal where two processes can share memory */
    uint32_t rank;
    struct {
        char name[NAME_BYTES];
        uint32_t reach; /* 0: an unused entry */
    } plugins[MOST_PLUGINS];
} introduction_t;

/* A choice is a place among the plugins that both have, in the dialler's order. */
typedef enum note_kind {
    NOTE_OFFER = 1, /* the handle for choice `number`; any earlier choice has failed */
    NOTE_CONNECTED, /* choice `number` has given WEFT_OK */
    NOTE_REFUSAL,   /* why the last choice has failed */
    NOTE_GOODBYE    /* the link is closed, after `number` messages were received */
} note_kind_t;

typedef struct note {
    uint32_t kind, bytes;
    uint64_t number;
    uint8_t body[WEFT_NET_MAX_HANDLE];
} note_t;

#define NOTE_HEAD_BYTES offsetof(note_t, body)

/* The header of a message through the plugin is one uint64_t. From the sending end it is the
 * message's number. From the receiving end, with no payload, it is how many have been received. */

#endif
