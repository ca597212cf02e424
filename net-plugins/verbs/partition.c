#include "partition.h"

#include <endian.h>
#include <infiniband/verbs.h>

#define FULL_MEMBER 0x8000 /* the other bits name the partition; if they are 0, none */

uint16_t partition_choose(struct ibv_context *context, uint8_t port, int table_length, int wanted,
                          uint16_t *index)
{
    uint16_t best = 0;
    for (int i = 0; i < table_length && !(best & FULL_MEMBER); i++) {
        __be16 entry;
        if ((wanted >= 0 && i != wanted) || ibv_query_pkey(context, port, i, &entry))
            continue;
        uint16_t key = be16toh(entry);
        if (key & ~FULL_MEMBER && (!best || key & FULL_MEMBER)) {
            best = key;
            *index = (uint16_t)i;
        }
    }
    return best;
}

bool partition_is_shared(uint16_t ours, uint16_t theirs)
{
    return !((ours ^ theirs) & ~FULL_MEMBER) && (!ours || (ours | theirs) & FULL_MEMBER);
}
