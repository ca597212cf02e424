#include "base/error.h"
#include "collective/collective.h"
#include "device/hooks.h"
#include "memory/shared.h"
#include "rma/hooks.h"
#include "transfer/transfer.h"

const weft_host_t core_host = {
    .size = sizeof(weft_host_t),
    .log = job_log,
    .fail = error_note,
    .setting = job_find_setting,
    .wake = doorbell_ring,
    .segment_create = segment_create,
    .segment_attach = segment_attach,
    .segment_release = segment_release,
    .node_segment = node_segment,
    .shared_find = shared_find,
    .shared_map = shared_map,
    .allocation_find = allocation_find,
    .net = &match_net_host,
    .coll = &collective_host,
    .rma = &rma_host,
    .device = &device_host,
};
