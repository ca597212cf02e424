/* The protocol of weft's own store, which rank 0 serves at the root. On each host the first rank to
 * bind a local name speaks to the root, and relays for the others; on its own host that is usually
 * rank 0 itself. A proved hello asks for admission. Each frame begins with the rank that it is
 * about, so a relay passes it on unchanged. */
#ifndef WEFT_CONTROL_ROOT_H
#define WEFT_CONTROL_ROOT_H

#include "store.h"

#define ROOT_FRAME_BYTES 2048
#define ROOT_TEXT_BYTES 272

typedef enum root_frame {
    /* Towards the root. */
    ROOT_JOIN, /* from a relay: this rank has said hello */
    ROOT_GONE, /* from a relay: this rank has hung up */
    ROOT_PUT,  /* its card */
    ROOT_GET,  /* the rank whose card it wants */
    ROOT_REPORTED,
    ROOT_FAIL, /* a failure */
    /* Away from it. */
    ROOT_WELCOME, /* the seed; from a relay, also its preferred address */
    ROOT_VERDICT, /* a failure; the last frame for this rank */
    ROOT_RETRY,   /* not admitted: come again, and not through a relay */
    ROOT_CARD,
    ROOT_WAITING, /* from a relay: why the root has not been reached yet */
    ROOT_BROKEN   /* from a relay: it stops, as the root has hung up or was never reached */
} root_frame_t;

typedef struct root_message {
    root_frame_t kind;
    int rank;
    wire_reader_t in; /* the rest */
} root_message_t;

void root_send(channel_t *channel, root_frame_t kind, int rank, const void *data, size_t bytes);
void root_send_failure(channel_t *channel, root_frame_t kind, int rank, const failure_t *failure);
root_message_t root_parse(const channel_t *channel, const frame_header_t *header,
                          const control_event_t *body);

typedef enum root_role {
    ROOT_SPEAKER, /* the root, or this host's relay */
    ROOT_ITSELF
} root_role_t;

/* The secret is no part of the name, which anyone on the host can read. */
local_name_t root_local_name(const hub_t *hub, const host_t *host, root_role_t role);
const char *root_origin(const hub_t *hub);
const char *root_text(const job_t *job, char text[ROOT_TEXT_BYTES]);
/* Whether a process with this many local guests can afford no more. It then gives up the local
 * name, and the ranks that are left elect a further relay. */
bool root_has_enough_guests(int guests);
/* Takes the channel's local address as the preferred one, if it is the first beyond loopback. */
void root_note_address(store_t *store, const channel_t *channel);

/* ---- The relay ---- */

typedef struct relay {
    store_t *store;
    listener_t *listener;
    channel_t *root; /* NULL until this rank has been admitted */
    channel_list_t guests;
    int guests_taken;
    char waiting[DIAL_WHY_BYTES];
} relay_t;

/* False if another process has the name. */
bool relay_open(relay_t *relay, store_t *store, const local_name_t *name);
/* Tells the guests why the root has not been reached, for their own timeouts. */
void relay_wait(relay_t *relay, const char why[DIAL_WHY_BYTES]);
void relay_begin(relay_t *relay, channel_t *root);
/* A frame from the root about another rank. */
void relay_pass_down(relay_t *relay, const root_message_t *message);
/* Guests that have not been admitted go to the root themselves. Harmless on one that is zeroed or
 * closed. */
void relay_close(relay_t *relay);

#endif
