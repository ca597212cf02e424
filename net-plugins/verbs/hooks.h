/* Where ib and ib-cast differ. Each links the verbs engine and defines `verbs_hooks`. */
#ifndef WEFT_VERBS_HOOKS_H
#define WEFT_VERBS_HOOKS_H

#include "rdma_devices.h"

#include <infiniband/verbs.h>
#include <weft/plugin/net.h>

/* What a lane has shown of its speed. It starts as zeros, and only the hooks touch it. */
typedef struct pace {
    double bytes, seconds;
} pace_t;

typedef struct verbs_hooks {
    const char *name;
    int score;
    int queue_pairs;    /* on each path, unless a setting says otherwise */
    bool prefers_ainic; /* where there is one, use no other NIC */

    /* Optional, as a pair. Returns what `before_queue_pair` needs for a NIC, to be ended by free;
     * with NULL that is not called. */
    void *(*nic_open)(const weft_host_t *host, const weft_job_t *job, const rdma_device_t *device,
                      struct ibv_pd *domain);
    /* The next queue pair made on the NIC is number `index` of a path of that link. */
    void (*before_queue_pair)(void *nic, const weft_net_link_t *link, int index);

    /* Optional, as a pair. A write has been acknowledged `seconds` after it was posted, and in that
     * time the lane has delivered `bytes`, its own included. */
    void (*observe)(pace_t *pace, uint64_t bytes, double seconds);
    /* The lane's claim to payloads. Until all lanes have one above 0, link speeds decide. */
    double (*weigh)(const pace_t *pace);
} verbs_hooks_t;

extern const verbs_hooks_t verbs_hooks;

#endif
