#include "venue.h"

#include "base/error.h"
#include "census.h"

#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

/* Below the ports that the kernel and Kubernetes hand out, and PyTorch's 29400 and 29500. */
#define FIRST_PORT 20000
#define LAST_PORT 27999

/* The layout is the same in every WIRE_VERSION. */
typedef struct ticket {
    uint8_t key[KEY_BYTES];
    uint16_t first_port, last_port;
    uint32_t address_count;
    inet_address_t addresses[INET_MAX_ADDRESSES];
} ticket_t;

_Static_assert(2 * sizeof(ticket_t) < COURIER_TEXT_BYTES, "a ticket travels as hex digits");

static pthread_mutex_t ticket_lock = PTHREAD_MUTEX_INITIALIZER;
static ticket_t process_ticket; /* none while it has no address */
static bool ticket_is_shared;

static void choose_port_range(const job_t *job, ticket_t *ticket)
{
    const weft_value_t *range = job->setting[SETTING_PORT_RANGE];

    ticket->first_port = range->number ? (uint16_t)range->number : FIRST_PORT;
    ticket->last_port = range->number ? (uint16_t)range->last : LAST_PORT;
}

static weft_status_t issue_ticket(const job_t *job, ticket_t *ticket)
{
    inet_list_t list;
    weft_status_t status = host_list_addresses(job, "", &list);

    if (status != WEFT_OK)
        return status;
    randombytes_buf(ticket->key, KEY_BYTES);
    choose_port_range(job, ticket);
    ticket->address_count = (uint32_t)list.count;
    memcpy(ticket->addresses, list.addresses, list.count * sizeof(inet_address_t));
    return WEFT_OK;
}

static bool read_ticket(const char *text, ticket_t *ticket)
{
    size_t bytes = 0;

    return sodium_hex2bin((uint8_t *)ticket, sizeof(*ticket), text, strlen(text), NULL, &bytes,
                          NULL) == 0 &&
           bytes == sizeof(*ticket) && ticket->first_port > 0 &&
           ticket->first_port <= ticket->last_port && ticket->address_count > 0 &&
           ticket->address_count <= INET_MAX_ADDRESSES &&
           inet_valid(ticket->addresses, ticket->address_count);
}

static weft_status_t share_ticket(const job_t *job, double deadline)
{
    char text[COURIER_TEXT_BYTES];
    ticket_t ticket;

    if (ticket_is_shared)
        return WEFT_OK;
    sodium_bin2hex(text, sizeof(text), (const uint8_t *)&process_ticket, sizeof(process_ticket));
    weft_status_t status = job->launch.courier->broadcast(job->view.rank, text, deadline);
    if (status == WEFT_ERR_TIMEOUT)
        return error_set(status,
                         "init timed out after %g s (WEFT_INIT_TIMEOUT): some of the %d ranks that "
                         "%s started never joined; it does not say which, so read their logs",
                         job->setting[SETTING_INIT_TIMEOUT]->seconds, job->view.ranks,
                         job->launch.name);
    if (status != WEFT_OK)
        return status;
    if (!read_ticket(text, &ticket))
        return error_set(WEFT_ERR_PEER,
                         "what %s brought from rank 0 is malformed; run the same release of weft "
                         "on all ranks",
                         job->launch.name);
    process_ticket = ticket;
    ticket_is_shared = true;
    return WEFT_OK;
}

static weft_status_t obtain_ticket(const job_t *job, double deadline, ticket_t *ticket)
{
    pthread_mutex_lock(&ticket_lock);
    weft_status_t status = job->view.rank != 0            ? share_ticket(job, deadline)
                           : process_ticket.address_count ? WEFT_OK
                                                          : issue_ticket(job, &process_ticket);
    *ticket = process_ticket;
    pthread_mutex_unlock(&ticket_lock);
    return status;
}

/* They lie far apart, since a job's links take neighbouring ports of WEFT_PORT_RANGE. */
static void derive_ports(const ticket_t *ticket, uint32_t random, venue_t *venue)
{
    uint32_t span = ticket->last_port - ticket->first_port + 1U;
    uint32_t count = span < VENUE_PORTS ? span : VENUE_PORTS;

    for (uint32_t i = 0; i < count; i++)
        venue->ports[i] =
            (uint16_t)(ticket->first_port + (random % span + i * span / count) % span);
    venue->port_count = (int)count;
}

/* A job on one host, or one whose launcher names rank 0's, can do without its courier. */
static weft_status_t choose_courier(const job_t *job, bool *used)
{
    const courier_t *courier = job->launch.courier;
    weft_status_t status = courier && courier->prepare ? courier->prepare() : WEFT_OK;

    *used = courier && status == WEFT_OK;
    if (*used)
        return WEFT_OK;
    if (!job->root_host[0])
        return error_set(WEFT_ERR_UNSUPPORTED, "%s, or set WEFT_ROOT to a host:port of rank 0",
                         courier
                             ? error_text()
                             : "the launcher does not say where rank 0 is; give srun --mpi=pmix");
    if (courier)
        job_log(&job->view, WEFT_LOG_INFO, "%s", error_text());
    return WEFT_OK;
}

weft_status_t venue_find(job_t *job, double deadline, venue_t *venue)
{
    ticket_t ticket = {0};
    uint32_t random[KEY_BYTES / sizeof(uint32_t)];

    if (!job->launch.name || job->store.put)
        return WEFT_OK;
    weft_status_t status = job->root_port ? WEFT_OK : choose_courier(job, &venue->has_ticket);
    memcpy(ticket.key, &job->launch.identity, sizeof(job->launch.identity));
    choose_port_range(job, &ticket);
    if (venue->has_ticket)
        status = obtain_ticket(job, deadline, &ticket);
    if (status != WEFT_OK)
        return status;

    memcpy(venue->key, ticket.key, KEY_BYTES);
    key_derive(venue->key, "venue", "", 0, (uint8_t *)random);
    venue->tag = random[0] | 1;
    if (job->root_port)
        return WEFT_OK;
    derive_ports(&ticket, random[1], venue);
    job->root_port = venue->ports[0];
    if (venue->has_ticket && !job->view.loopback_only) {
        venue->address_count = ticket.address_count;
        memcpy(venue->addresses, ticket.addresses, sizeof(ticket.addresses));
        inet_text(&venue->addresses[0], job->root_host);
    }
    job_log(&job->view, WEFT_LOG_INFO, "%s started the job, which meets at port %u of %s by its %s",
            job->launch.name, job->root_port, job->root_host,
            venue->has_ticket ? "ticket" : "variables");
    return WEFT_OK;
}

weft_status_t venue_announce(const job_t *job, double deadline, const venue_t *venue)
{
    if (!venue->has_ticket)
        return WEFT_OK;
    pthread_mutex_lock(&ticket_lock);
    weft_status_t status = share_ticket(job, deadline);
    pthread_mutex_unlock(&ticket_lock);
    return status;
}
