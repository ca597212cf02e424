/* One try at reaching a listener: by its local name, or by TCP routes that are started one after
 * another and race. Only one route at a time answers a hello, so the listener never sees a proved
 * channel that the dialler then drops. */
#ifndef WEFT_CONTROL_DIAL_H
#define WEFT_CONTROL_DIAL_H

#include "channel.h"

#define DIAL_WHY_BYTES 384

/* What became of the routes. */
enum {
    DIAL_DROPPED = 1, /* the listener hung up or was full: it may take another try */
    DIAL_WRONG_KEY = 2,
    DIAL_SHORTAGE = 4, /* this process lacks descriptors or memory */
    DIAL_SILENT = 8,
    DIAL_REFUSED = 16 /* the host answered, and nothing listens there */
};

typedef struct dial_route {
    inet_address_t from, to; /* `from` is used unless its version is 0 */
    channel_t *channel;
    bool failed;
    double started;  /* not moved by tries during an outage */
    double retry_at; /* 0 unless the route has met an outage */
    char why[96];
} dial_route_t;

typedef struct dial {
    /* Set by the caller. */
    hub_t *hub;
    const credentials_t *credentials;
    int rank; /* that must answer, or -1 for any */
    /* How long a route may take to connect, and to bring a hello. */
    double connect_seconds, hello_seconds;
    /* A route that is out of reach is tried for `connect_seconds`, unless another is refused. */
    bool outlasts_outages;
    /* Runs from the hub, with a channel for channel_hand_over, or NULL. May free the dial. */
    void (*done)(struct dial *dial, channel_t *channel);
    void *owner;
    local_name_t name; /* used if `port` is 0 */
    uint16_t port;
    size_t route_count;
    dial_route_t routes[INET_MAX_ROUTES];

    channel_t *answered; /* has had our proof, so that the listener may count it as a link */
    unsigned outcomes;
    int shortage;
    alarm_t alarm;
} dial_t;

/* Sets the routes that are worth trying between two hosts' addresses. There may be none. */
void dial_plan(dial_t *dial, const inet_list_t *own, const inet_address_t *theirs, size_t count);
void dial_start(dial_t *dial);
/* Harmless on a dial that is zeroed or done. */
void dial_cancel(dial_t *dial);
/* How each route of the latest try has fared so far. */
void dial_explain(const dial_t *dial, char why[DIAL_WHY_BYTES]);

#endif
