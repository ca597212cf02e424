/* Which of an InfiniBand port's partitions to use. */
#ifndef WEFT_VERBS_PARTITION_H
#define WEFT_VERBS_PARTITION_H

#include <stdbool.h>
#include <stdint.h>

struct ibv_context;

/* The entry `wanted` of the port's P_Key table or, for -1, the first with full membership, and else
 * the first in use. Gives its key and sets `*index`, or gives 0. */
uint16_t partition_choose(struct ibv_context *context, uint8_t port, int table_length, int wanted,
                          uint16_t *index);
/* Whether ports with these keys take each other's packets. RoCE ports, whose key is 0, always do.
 */
bool partition_is_shared(uint16_t ours, uint16_t theirs);

#endif
