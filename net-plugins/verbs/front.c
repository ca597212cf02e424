#include "front.h"

#include "engine.h"
#include "filter.h"
#include "protocol.h"
#include "rdma_devices.h"

const weft_setting_t verbs_settings[VERBS_SETTING_COUNT] = {
    [VERBS_HCA] = {"WEFT_IB_HCA", WEFT_SETTING_TEXT, 0, "",
                   "RDMA NICs to use, as NAME[:PORT[:RAIL[:PLANE]]]: prefixes such as mlx5; "
                   "=mlx5_1 for whole names; ^mlx5_2 to leave out.",
                   "NCCL_IB_HCA"},
    [VERBS_GID_INDEX] = {"WEFT_IB_GID_INDEX", WEFT_SETTING_INTEGER, 0, "-1",
                         "The entry of the GID table to use on RoCE. -1: the best RoCE v2 address.",
                         "NCCL_IB_GID_INDEX", .min = -1, .max = 255},
    [VERBS_PKEY_INDEX] = {"WEFT_IB_PKEY_INDEX", WEFT_SETTING_INTEGER, 0, "-1",
                          "The entry of the P_Key table to use on InfiniBand, which picks the "
                          "partition. -1: the first with full membership.",
                          "NCCL_IB_PKEY", .min = -1, .max = UINT16_MAX},
    [VERBS_TRAFFIC_CLASS] = {"WEFT_IB_TC", WEFT_SETTING_INTEGER, 0, "0",
                             "The traffic class; on RoCE v2, four times the DSCP. -1 counts as 0.",
                             "NCCL_IB_TC", .min = -1, .max = 255},
    [VERBS_SERVICE_LEVEL] = {"WEFT_IB_SL", WEFT_SETTING_INTEGER, 0, "0",
                             "The service level. -1 counts as 0.", "NCCL_IB_SL", .min = -1,
                             .max = 15},
    [VERBS_NICS] = {"WEFT_IB_NICS", WEFT_SETTING_INTEGER, 0, "2",
                    "NICs that connect a rank to each peer. Equally near ones share the load, and "
                    "the others stand by.",
                    .min = 1, .max = MAX_PATHS},
    [VERBS_QUEUE_PAIRS] = {"WEFT_IB_QPS", WEFT_SETTING_INTEGER, 0, "0",
                           "Queue pairs to a peer on each NIC. 0: one for ib, two for ib-cast.",
                           .min = 0, .max = MAX_QUEUE_PAIRS},
    [VERBS_ZERO_COPY] = {"WEFT_IB_ZERO_COPY", WEFT_SETTING_BYTES, 0, "128K",
                         "From this length on, a message in the program's own memory is registered "
                         "instead of copied."},
    [VERBS_RELAXED_ORDERING] = {"WEFT_IB_RELAXED_ORDERING", WEFT_SETTING_BOOL, 0, "1",
                                "Let PCIe reorder a NIC's accesses to payloads."},
    [VERBS_GDR_LEVEL] = {"WEFT_IB_GDR_LEVEL", WEFT_SETTING_CHOICE, 0, "pxb",
                         "How far a NIC may be from a GPU and still use its memory: loc, never; "
                         "pix, one PCIe switch; pxb, several; phb, one NUMA node; sys, anywhere. "
                         "The other values are NCCL's.",
                         "NCCL_NET_GDR_LEVEL",
                         "loc,nvl,nvb,c2c,0,pix,1,pxb,p2c,pxn,2,phb,3,sys,4,5"},
};

int verbs_gdr_limit(const weft_value_t *level)
{
    /* The places of pix, pxb, phb and sys among the choices. */
    return (level->number >= 5) + (level->number >= 7) + (level->number >= 11) +
           (level->number >= 13);
}

weft_status_t verbs_front_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe,
                                const char *name, bool needs_ainic)
{
    rdma_device_t devices[RDMA_MAX_DEVICES];
    size_t count = rdma_devices_list(devices);
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= devices[i].fabric == RDMA_FABRIC_VERBS && (devices[i].is_ainic || !needs_ainic);
    if (!found)
        return host->fail(WEFT_ERR_UNSUPPORTED, RDMA_CLASS_FOLDER " lists no %s",
                          needs_ainic ? "AINIC" : "InfiniBand or RoCE device");

    const weft_value_t *filter = verbs_setting(host, job, VERBS_HCA);
    const char *fault = filter_fault(filter->text);
    if (fault)
        return host->fail(WEFT_ERR_INVALID, "%s=%s: %s; write [^][=]NAME[:PORT[:RAIL[:PLANE]]],...",
                          filter->origin, filter->text, fault);
    return engine_probe(host, job, probe, name);
}
