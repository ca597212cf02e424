#include "layouts.h"

#include <stdlib.h>

#include "hier.h"
#include "p2p.h"

uint64_t scramble(uint64_t x)
{
    for (int round = 0; round < 2; round++) {
        x = (x + 0x2545f4914f6cdd1dU) * 0xd6e8feb86659fd93U;
        x ^= x >> 32;
    }
    return x;
}

void *allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    if (!memory)
        abort();
    return memory;
}

static int host_at(int rank, int ranks, int hosts, placement_t placement)
{
    if (placement == IN_BLOCKS)
        return rank * hosts / ranks;
    if (placement == INTERLEAVED || rank < hosts)
        return rank % hosts;
    if (placement == LOPSIDED)
        return hosts - 1;
    return (int)(scramble((uint64_t)rank * MOST_RANKS + (uint64_t)ranks) % (uint64_t)hosts);
}

void group_place(test_group_t *group, int ranks, int hosts, placement_t placement)
{
    group->group = (weft_group_t){.size = sizeof group->group,
                                  .ranks = ranks,
                                  .hosts = hosts,
                                  .host_of = group->host_of,
                                  .crowding = 1};
    for (int rank = 0; rank < ranks; rank++)
        group->host_of[rank] = host_at(rank, ranks, hosts, placement);
}

bool algorithm_at(int index, test_algorithm_t *algorithm)
{
    for (int i = 0; p2p_names[i]; i++) {
        *algorithm = (test_algorithm_t){"p2p", p2p_names[i], p2p_algorithms[i], false};
        if (index-- == 0)
            return true;
    }
    for (int i = 0; hier_names[i]; i++) {
        *algorithm = (test_algorithm_t){"hier", hier_names[i], hier_algorithms[i], true};
        if (index-- == 0)
            return true;
    }
    return false;
}

void *algorithm_layout(const test_algorithm_t *algorithm, const weft_group_t *group)
{
    void *layout = algorithm->needs_hosts ? (void *)hosts_create(group) : p2p_layout_create(group);
    assert_non_null(layout);
    return layout;
}

weft_coll_shape_t shape_of(weft_collective_t collective, weft_type_t type, size_t count, int root)
{
    static const size_t widths[] = {
        [WEFT_UINT8] = 1,   [WEFT_BFLOAT16] = 2, [WEFT_FLOAT16] = 2,    [WEFT_INT16] = 2,
        [WEFT_FLOAT32] = 4, [WEFT_INT64] = 8,    [WEFT_FLOAT8_E4M3] = 1};
    bool uneven = collective == WEFT_COLL_GATHERV || collective == WEFT_COLL_SCATTERV ||
                  collective == WEFT_COLL_ALLTOALLV;
    bool rooted = collective == WEFT_COLL_BROADCAST || collective == WEFT_COLL_REDUCE ||
                  (collective >= WEFT_COLL_GATHER && collective <= WEFT_COLL_SCATTERV);
    if (collective == WEFT_COLL_BARRIER)
        type = WEFT_UINT8;
    return (weft_coll_shape_t){.size = sizeof(weft_coll_shape_t),
                               .collective = collective,
                               .type = type,
                               .op = WEFT_SUM,
                               .root = rooted ? root : -1,
                               .element_bytes = widths[type],
                               .count = uneven || collective == WEFT_COLL_BARRIER ? 0 : count};
}
