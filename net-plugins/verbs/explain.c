/* The words for what verbs reports. */
#include "verbs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

const char *explain_errno(char why[WHY_BYTES], const char *nic, const char *what, size_t bytes)
{
    int error = errno;
    char remedy[200] = "";
    struct rlimit locked;
    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (error == EMFILE)
        snprintf(remedy, sizeof(remedy), "; raise the limit on descriptors (ulimit -n)");
    else if ((error == ENOMEM || error == EPERM) && bytes && locked.rlim_cur != RLIM_INFINITY)
        snprintf(remedy, sizeof(remedy),
                 "; the limit on locked memory is %llu KiB, and this needs %zu KiB more; raise it "
                 "(ulimit -l unlimited, or memlock in limits.conf or the container)",
                 (unsigned long long)locked.rlim_cur >> 10, (bytes + 1023) >> 10);
    else if (error == EACCES || error == EPERM || error == ENOENT)
        snprintf(remedy, sizeof(remedy), "; give this user or container /dev/infiniband");
    errno = error;
    snprintf(why, WHY_BYTES, "cannot %s%s%s: %m%s", what, nic ? " on " : "", nic ? nic : "",
             remedy);
    return why;
}

weft_status_t explain_failure(const net_t *net, const char *nic, const char *what, size_t bytes)
{
    char why[WHY_BYTES];
    weft_status_t status = errno == ENOMEM ? WEFT_ERR_NO_MEMORY : WEFT_ERR_SYSTEM;
    return net->host->fail(status, "%s", explain_errno(why, nic, what, bytes));
}

const char *explain_lane(char why[WHY_BYTES], const lane_t *lane, const char *what,
                         const char *remedy)
{
    snprintf(why, WHY_BYTES, "%s to %s of rank %d: %s; %s", lane->nic->card.name,
             lane->far_card.name, lane->endpoint->link->peer, what, remedy);
    return why;
}

const char *explain_silence(const lane_t *lane)
{
    const endpoint_t *endpoint = lane->endpoint;
    if (lane->nic->down_since)
        return "the port here is down: check its cable and switch";
    if (endpoint->live >> lane->index & 1)
        return "check that the peer runs, and the cables, MTU and flow control of the switches "
               "between";
    if (endpoint->paths[lane->path].crosses)
        return "if the fabric joins only NICs of one rail, set WEFT_CROSS_NIC=0";
    return "check routes, MTU and WEFT_IB_GID_INDEX; on separate rails, set WEFT_CROSS_NIC=0 and "
           "have WEFT_IB_HCA number them alike";
}

static const char *remedy_for(const lane_t *lane, enum ibv_wc_status status)
{
    switch (status) {
    case IBV_WC_RETRY_EXC_ERR:
    case IBV_WC_RESP_TIMEOUT_ERR:
        return explain_silence(lane);
    case IBV_WC_WR_FLUSH_ERR:
    case IBV_WC_LOC_QP_OP_ERR:
        return "check the port's cable, interface and routes, and see the kernel's log";
    case IBV_WC_LOC_PROT_ERR:
    case IBV_WC_LOC_ACCESS_ERR:
        return "a buffer here was unmapped while in use, or the IOMMU refuses the NIC";
    case IBV_WC_REM_ACCESS_ERR:
    case IBV_WC_REM_OP_ERR:
        return "the peer's buffer was unmapped while in use, or its NIC failed: see its log";
    case IBV_WC_LOC_LEN_ERR:
    case IBV_WC_REM_INV_REQ_ERR:
    case IBV_WC_BAD_RESP_ERR:
        return "check that both hosts have the same weft, and the same MTU as the switches";
    case IBV_WC_RNR_RETRY_EXC_ERR:
        return "the peer takes in nothing: check whether it is stopped";
    default:
        return "see the kernel's log on both hosts, and check the NIC's firmware";
    }
}

const char *explain_completion(char why[WHY_BYTES], const lane_t *lane, const struct ibv_wc *entry)
{
    char what[96];
    snprintf(what, sizeof(what), "%s (vendor code %#x)", ibv_wc_status_str(entry->status),
             entry->vendor_err);
    return explain_lane(why, lane, what, remedy_for(lane, entry->status));
}
