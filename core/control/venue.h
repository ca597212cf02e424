/* Where the ranks of a launcher's job meet, and by what they know each other. No launcher reserves
 * a port for weft, so all ranks derive the same few, and rank 0 listens on the first that is free.
 * They derive them from the job's identity or, if the launcher has a courier, from a random ticket
 * of rank 0's, which also has its addresses and is the job's secret. A process gets its ticket
 * once, and uses it for every init. Functions that fail have called error_set. */
#ifndef WEFT_CONTROL_VENUE_H
#define WEFT_CONTROL_VENUE_H

#include "handshake.h"
#include "inet.h"
#include "job/job.h"

#define VENUE_PORTS 8

/* All zeros without a launcher. */
typedef struct venue {
    uint8_t key[KEY_BYTES];
    uint32_t tag; /* as in credentials_t */
    bool has_ticket;
    int port_count; /* 0: the job's `root_port` was given */
    uint16_t ports[VENUE_PORTS];
    size_t address_count; /* 0: the job's `root_host` must be resolved */
    inet_address_t addresses[INET_MAX_ADDRESSES];
} venue_t;

/* Fills a zeroed venue, and the job's root if that was not given. Ranks other than 0 may block. */
weft_status_t venue_find(job_t *job, double deadline, venue_t *venue);
/* For rank 0, once it listens. May block. */
weft_status_t venue_announce(const job_t *job, double deadline, const venue_t *venue);

#endif
