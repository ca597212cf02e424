/* Receive queues, and the buffers posted to them. */
#include "verbs.h"

#include <sys/mman.h>

static int post_batch(inbox_t *inbox)
{
    struct ibv_recv_wr requests[INBOX_BATCH], *refused;
    struct ibv_sge buffers[INBOX_BATCH];
    for (int i = 0; i < INBOX_BATCH; i++) {
        uint32_t slot = inbox->spent[i];
        requests[i] = (struct ibv_recv_wr){slot, i + 1 < INBOX_BATCH ? &requests[i + 1] : NULL,
                                           &buffers[i], inbox->memory != NULL};
        if (inbox->memory)
            buffers[i] = (struct ibv_sge){(uintptr_t)inbox->memory + slot * SLOT_BYTES, SLOT_BYTES,
                                          inbox->registration->lkey};
    }
    inbox->spent_count = 0;
    return inbox->shared ? ibv_post_srq_recv(inbox->shared, requests, &refused)
                         : ibv_post_recv(inbox->owner, requests, &refused);
}

int inbox_recycle(inbox_t *inbox, uint32_t slot)
{
    inbox->spent[inbox->spent_count++] = (uint16_t)slot;
    return inbox->spent_count == INBOX_BATCH ? post_batch(inbox) : 0;
}

weft_status_t inbox_open(inbox_t *inbox, nic_t *nic, uint32_t depth, bool with_buffers)
{
    size_t bytes = depth * SLOT_BYTES;
    inbox->depth = depth;
    if (with_buffers && (!(inbox->memory = memory_map(bytes)) ||
                         !(inbox->registration = ibv_reg_mr(nic->domain, inbox->memory, bytes,
                                                            IBV_ACCESS_LOCAL_WRITE))))
        return explain_failure(nic->net, nic->card.name, "register receive buffers", bytes);
    for (uint32_t slot = 0; slot < depth; slot++)
        if ((errno = inbox_recycle(inbox, slot)))
            return explain_failure(nic->net, nic->card.name, "post receives", 0);
    return WEFT_OK;
}

void inbox_close(inbox_t *inbox)
{
    if (inbox->registration)
        ibv_dereg_mr(inbox->registration);
    if (inbox->memory)
        munmap(inbox->memory, inbox->depth * SLOT_BYTES);
    *inbox = (inbox_t){0};
}
