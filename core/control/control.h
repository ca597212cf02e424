/* The control plane: joins the job, then carries small messages between any two of its ranks over
 * authenticated links made on first use, and notices when a linked rank is gone. It has a thread of
 * its own, and knows nothing of communicators. Peers are job ranks other than this one. Any thread
 * may call these functions, `service` included, and none blocks unless it says so. */
#ifndef WEFT_CORE_CONTROL_H
#define WEFT_CORE_CONTROL_H

#include "job/job.h"

#include <stdatomic.h>

#define CONTROL_MAX_MESSAGE ((size_t)64 << 20)

typedef struct control control_t;

/* The same on all ranks, and constant until control_close. */
typedef struct roster {
    uint64_t job_id; /* random; it may be seen by strangers */
    int hosts;
    const int *host_of;            /* by job rank */
    const char *const *host_names; /* by host: WEFT_HOST_ID if that is set, else the hostname */
    double crowding;               /* as in weft_group_t */
} roster_t;

typedef enum control_event_kind {
    CONTROL_MESSAGE,
    /* One of the next three comes at most once for a peer, after all its messages. */
    CONTROL_LEFT,        /* it said goodbye */
    CONTROL_LOST,        /* a link broke without one: its process ended, or its host went silent */
    CONTROL_UNREACHABLE, /* no link could be made: it may have left, died or been cut off */
    CONTROL_FAULT /* this process could not make or take a link, say for want of descriptors */
} control_event_kind_t;

typedef struct control_event {
    struct control_event *next;
    control_event_kind_t kind;
    int peer; /* may be -1 in a fault */
    int fd;   /* passed with a message, or -1; the receiver closes it */
    size_t bytes;
    /* The message. For other kinds a terminated clause, such as "its process ended" or "its host
     * has been silent on eth0 for 30 s (WEFT_PEER_TIMEOUT)". */
    uint8_t data[];
} control_event_t;

typedef struct control_client {
    void *context;
    /* Runs on the control thread, with no lock of the control plane held: when events have come,
     * after control_kick, and when the number of milliseconds that it last returned has passed. */
    int (*service)(void *context);
    atomic_bool *has_events; /* set after an event is queued, and cleared by control_take */
} control_client_t;

/* Blocks, for up to WEFT_INIT_TIMEOUT. Meets the other ranks, agrees on terms and applies them, and
 * sets the job's `crowded` and `preferred_address`. A failure reaches every rank that has come, and
 * leaves nothing behind. On success every rank takes links, and this one has a link with the next
 * and the previous rank, so that no death goes unseen. A job of one rank opens no port. */
weft_status_t control_join(job_t *job, control_t **control);
const roster_t *control_roster(const control_t *control);
/* Begins the calls of `service`. Events that came earlier are kept. */
void control_serve(control_t *control, const control_client_t *client);
/* Ends them, and waits for one that is running. Not from `service`. */
void control_stop_serving(control_t *control);
void control_kick(control_t *control);

/* Reliable and in order for each peer; dropped if the peer is gone. Copies the message. `fd` is -1,
 * or for a peer on this host a descriptor, which is duplicated. Trouble comes back as an event. */
void control_send(control_t *control, int peer, const void *data, size_t bytes, int fd);
/* All queued events, oldest first. The caller frees each with free(). */
control_event_t *control_take(control_t *control);

void control_count(control_t *control, uint64_t *links, uint64_t *store_requests);

/* Blocks for at most a second, and not at all for a peer that is only stopped or slow to read:
 * hands what is queued to the kernel, and says goodbye on every link. For a process that is
 * exiting, whose other threads may still run. Later sends are dropped. */
void control_leave(control_t *control);
/* Stops serving, leaves, ends the thread and frees everything. */
void control_close(control_t *control);
/* In a forked child, where only async-signal-safe calls are allowed: closes the inherited
 * descriptors, so that they cannot hide the parent's death. control_before_fork and
 * control_after_fork bracket the fork in the parent, to keep the list of descriptors still. */
void control_forget(control_t *control);
void control_before_fork(control_t *control);
void control_after_fork(control_t *control);

#endif
