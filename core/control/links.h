/* Links with other ranks, and the queue of events that they give. All under the hub's lock.
 *
 * A link has one channel, or two if both ranks dialled at once. Each side writes only to the first
 * that it saw proved, which keeps order without any agreement, and reads both. */
#ifndef WEFT_CONTROL_LINKS_H
#define WEFT_CONTROL_LINKS_H

#include "census.h"
#include "dial.h"

#define SEED_BYTES 32

typedef enum link_frame {
    LINK_MESSAGE,
    LINK_GOODBYE,
    /* The join's own. */
    LINK_REPORT,
    LINK_ROSTER,
    LINK_FAILURE
} link_frame_t;

typedef struct peer peer_t;

typedef struct links {
    hub_t *hub;
    credentials_t credentials;
    uint64_t host_id;
    inet_list_t addresses;
    const census_t *census; /* has every rank that is dialled */
    listener_t *local_listener, *tcp_listener;
    uint16_t port;
    peer_t **by_rank;
    LIST_HEAD(, peer) peers;
    uint64_t channels;
    bool leaving, says_goodbye;

    control_event_t *events, **events_end;
    control_event_t *spare; /* for saying that memory has run out */
    bool news;              /* set when an event is queued */
    atomic_bool *has_events;

    /* Takes over a frame of the join's; NULL once that is over. */
    void (*join_frame)(void *join, int peer, link_frame_t kind, control_event_t *body);
    void *join;
} links_t;

/* links_close must follow, even after a failure. */
weft_status_t links_open(links_t *links, hub_t *hub, const census_t *census, uint64_t host_id);
/* Needs `addresses`. The links' key stems from `secret_key` and the job's `seed`. */
weft_status_t links_listen(links_t *links, const uint8_t secret_key[KEY_BYTES],
                           const uint8_t seed[SEED_BYTES]);
void links_close(links_t *links);
/* See control_forget. */
void links_forget(links_t *links);

void links_send(links_t *links, int rank, link_frame_t kind, const void *data, size_t bytes,
                int fd);
/* To every rank with which there is a link now. */
void links_send_all(links_t *links, link_frame_t kind, const void *data, size_t bytes);
void links_watch(links_t *links, int rank);
/* Whether a link with the rank has been made, or its end reported. */
bool links_settled(const links_t *links, int rank);
control_event_t *links_take(links_t *links);

/* See control_leave. Without a goodbye, peers count this rank as lost. */
void links_leave(links_t *links, bool goodbye);

#endif
