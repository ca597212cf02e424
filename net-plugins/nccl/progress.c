/* NCCL's plugins can only be polled, so a sleeper is woken by a timer that backs off. */
#include "hosting.h"

#include <sys/timerfd.h>

#define SHORTEST_NAP_NANOSECONDS 100000L
#define LONGEST_NAP_NANOSECONDS 8000000L

static bool serve(endpoint_t *endpoint)
{
    bool was_failing = endpoint->cause[0];
    bool received = receive(endpoint), moved = transmit(endpoint);
    if (was_failing && !received) {
        endpoint->broken = true;
        endpoint->net->host->net->broken(endpoint->link, "%s", endpoint->cause);
    }
    return received || moved || endpoint->cause[0];
}

bool progress(void *state)
{
    net_t *net = state;
    endpoint_t *endpoint;
    bool moved = false;
    LIST_EACH (endpoint, &net->endpoints)
        if (endpoint->connected && !endpoint->broken)
            moved |= serve(endpoint);
    net->stirred |= moved;
    return moved;
}

weft_status_t progress_arm(void *state, int *fd)
{
    net_t *net = state;
    long longer = net->nap_nanoseconds + net->nap_nanoseconds / 8;
    net->nap_nanoseconds = net->stirred || !longer            ? SHORTEST_NAP_NANOSECONDS
                           : longer > LONGEST_NAP_NANOSECONDS ? LONGEST_NAP_NANOSECONDS
                                                              : longer;
    net->stirred = false;
    timerfd_settime(net->timer, 0, &(struct itimerspec){.it_value.tv_nsec = net->nap_nanoseconds},
                    NULL);
    *fd = net->timer;
    return WEFT_OK;
}
