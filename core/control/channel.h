/* A channel is one connection, TCP or Unix: a handshake, then frames both ways. Handlers run from
 * the hub only, never from inside a function here, and may close any channel or listener. */
#ifndef WEFT_CONTROL_CHANNEL_H
#define WEFT_CONTROL_CHANNEL_H

#include "frames.h"
#include "handshake.h"
#include "hub.h"
#include "inet.h"

/* Besides errno values, and 0 for an end of file. */
enum {
    CHANNEL_NOT_WEFT = -1,
    CHANNEL_WRONG_KEY = -2
};

typedef struct channel channel_t;
typedef struct listener listener_t;

typedef struct channel_handlers {
    /* For diallers only: the socket has connected; the listener's hello has come and is about to be
     * answered. */
    void (*connected)(channel_t *channel);
    void (*greeted)(channel_t *channel);
    void (*proved)(channel_t *channel);
    /* Takes over `body`. */
    void (*frame)(channel_t *channel, const frame_header_t *header, control_event_t *body);
    /* The channel is closed afterwards. Not called for one that was accepted and never proved. */
    void (*ended)(channel_t *channel, int error);
    /* For listeners only: one cannot accept; a dialler had the wrong key. The last may be NULL. */
    void (*starved)(listener_t *listener, int error);
    void (*refused)(listener_t *listener, const hello_t *claim);
    size_t frame_limit;
} channel_handlers_t;

typedef struct parcel parcel_t;
typedef STAILQ_HEAD(parcel_queue, parcel) parcel_queue_t;

struct channel {
    watch_t watch;
    hub_t *hub;
    const channel_handlers_t *handlers;
    void *owner;
    LIST_ENTRY(channel) sibling; /* the owner's to use */
    bool tcp, connecting, proved;
    int write_error;
    handshake_t handshake;
    frame_reader_t reader;
    parcel_queue_t queue;
    uint64_t written;
    double opened;
    alarm_t alarm;
    listener_t *listener; /* until it is proved */
    TAILQ_ENTRY(channel) unproved;
};

typedef LIST_HEAD(channel_list, channel) channel_list_t;

/* What the channels of a listener, or one that is dialled, start with. */
typedef struct channel_setup {
    hub_t *hub;
    const credentials_t *credentials;
    const channel_handlers_t *handlers;
    void *owner;
} channel_setup_t;

/* Takes over `fd`, which `listener` accepted, or if that is NULL is connecting. Sets errno. */
channel_t *channel_open(const channel_setup_t *setup, int fd, bool tcp, listener_t *listener);
/* Drops what is still queued. */
void channel_close(channel_t *channel);
/* Gives a dialled channel that has just been proved to its real owner. */
void channel_hand_over(channel_t *channel, const channel_handlers_t *handlers, void *owner);
/* The rank at the other end, once its hello has come. */
int channel_rank(const channel_t *channel);

/* Queues a frame, with a duplicate of `fd` unless that is -1. Gives 0 or an errno value. */
int parcels_add(parcel_queue_t *queue, int kind, const void *data, size_t bytes, int fd);
/* Async-signal-safe. */
void parcels_close_fds(parcel_queue_t *queue);
void parcels_clear(parcel_queue_t *queue);

/* These write what the socket takes, and queue the rest. A dialler may use them once greeted. A
 * broken connection is no failure here: it ends once all that came over it has been read. */
int channel_send(channel_t *channel, int kind, const void *data, size_t bytes, int fd);
void channel_send_parcels(channel_t *channel, parcel_queue_t *parcels);
/* Whether all that was sent has left this host, or never will. */
bool channel_flushed(const channel_t *channel);

/* ---- Listeners ---- */

struct listener {
    watch_t watch;
    channel_setup_t setup;
    bool tcp;
    int starved_turns;
    int unproved_count, unproved_limit;
    TAILQ_HEAD(, channel) unproved; /* oldest first */
    alarm_t resume;
};

/* Takes over `fd`, which may be the -1 of a call that failed. Sets errno. */
listener_t *listener_open(const channel_setup_t *setup, int fd, bool tcp);
/* Closes its unproved channels too, and clears the pointer, which may be NULL already. */
void listener_close(listener_t **listener);

/* A name in the abstract namespace of Unix sockets. */
typedef struct local_name {
    uint8_t digest[16];
} local_name_t;

/* These give a socket, or -1 and errno. */
int local_listen(const local_name_t *name);
int local_dial(const local_name_t *name);

#endif
