/* Ends a rank's sleep, from another thread or another process of its host. A datagram socket with
 * an abstract name lets every rank ring every other through one descriptor. */
#include "base/error.h"
#include "context.h"
#include "descriptors.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define DRAIN_BATCH 16

static socklen_t doorbell_address(const context_t *context, int rank, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
                          "weft-bell-%" PRIx64 "-%x", context->roster->job_id, (unsigned)rank);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

weft_status_t doorbell_open(context_t *context)
{
    struct sockaddr_un address;
    socklen_t length = doorbell_address(context, context->job.view.rank, &address);
    context->doorbell = private_fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (context->doorbell < 0 || bind(context->doorbell, (struct sockaddr *)&address, length))
        return error_set(WEFT_ERR_SYSTEM, "init could not open a local socket: %m");
    return WEFT_OK;
}

/* A full queue means that the bell has rung already, and every sleep is bounded besides. */
void doorbell_ring(const weft_job_t *job, int peer)
{
    const context_t *context = context_of(job);
    struct sockaddr_un address;
    socklen_t length = doorbell_address(context, peer, &address);
    sendto(context->doorbell, "", 0, MSG_NOSIGNAL, (struct sockaddr *)&address, length);
}

void doorbell_drain(context_t *context)
{
    struct mmsghdr rings[DRAIN_BATCH] = {0};
    recvmmsg(context->doorbell, rings, DRAIN_BATCH, 0, NULL);
}
