/* Where a run of consecutive ranks is. A census of one rank is its card; those of a subtree are
 * joined on the way up; that of the whole job comes down as the roster. */
#ifndef WEFT_CONTROL_CENSUS_H
#define WEFT_CONTROL_CENSUS_H

#include "base/wire.h"
#include "inet.h"
#include "job/job.h"

#include <sched.h>

#define HOST_NAME_BYTES 128

typedef struct host {
    uint64_t id;
    uint64_t machine; /* the same for hosts under one kernel */
    bool crowded;     /* its machine is; set by census_rate */
    uint32_t quota;   /* of its control group, in thousandths of a core; 0: none */
    cpu_set_t cpus;   /* that any of its ranks may use; cleared by census_rate */
    char name[HOST_NAME_BYTES];
    size_t address_count;
    inet_address_t addresses[INET_MAX_ADDRESSES];
} host_t;

typedef struct census {
    int first, ranks;
    int *host_of; /* by rank - first */
    uint16_t *ports;
    int host_count;
    host_t *hosts; /* in order of first appearance */
    double crowding;
} census_t;

/* This process's host, without addresses. */
void host_describe(const job_t *job, host_t *host);
/* The addresses that the job may use here, best first. `preferred` is as for inet_list. */
weft_status_t host_list_addresses(const job_t *job, const char *preferred, inet_list_t *list);

/* Functions that give false are out of memory, or were given a census that is malformed or does not
 * fit. What they were filling must still be freed. */
bool census_of_one(census_t *census, int rank, const host_t *host, uint16_t port);
/* `more` must begin where `census` ends. */
bool census_append(census_t *census, const census_t *more);
/* Works out the crowding, once all ranks are in. */
bool census_rate(census_t *census);
/* NULL for a rank outside the census. */
const host_t *census_host(const census_t *census, int rank);
void census_free(census_t *census);

/* Enough for census_write. */
size_t census_bytes(int ranks, int hosts);
void census_write(const census_t *census, wire_writer_t *out);
/* Uses up `in`, which must hold exactly the ranks from `first` on. */
bool census_read(census_t *census, wire_reader_t *in, int first, int ranks);

/* "rank 2 (host NAME)", or "rank 2" for one outside the census; returns `text`. */
#define RANK_NAME_BYTES (HOST_NAME_BYTES + 32)
const char *census_name(const census_t *census, int rank, char text[RANK_NAME_BYTES]);

#endif
