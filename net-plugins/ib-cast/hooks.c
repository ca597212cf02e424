#include "cast.h"

const verbs_hooks_t verbs_hooks = {
    .name = "ib-cast",
    .score = 120,
    .queue_pairs = 2,
    .prefers_ainic = true,
    .nic_open = udma_open,
    .before_queue_pair = udma_choose,
    .observe = scheduler_observe,
    .weigh = scheduler_weigh,
};
