/* A shm endpoint whose peer writes anything into their segment. The input is a list of commands: a
 * letter and its arguments. The rig checks what the endpoint then tells the core. */
#include "fuzz.h"
#include "rig.h"

#include <string.h>

#define MAX_COMMANDS 200

typedef struct input {
    const uint8_t *data;
    size_t left;
} input_t;

/* Zeros past the end. */
static uint64_t take(input_t *input, size_t bytes)
{
    uint64_t value = 0;
    bytes = lesser(bytes, input->left);
    memcpy(&value, input->data, bytes);
    input->data += bytes;
    input->left -= bytes;
    return value;
}

/* Any descriptor that has the next stamp, and any body. */
static void forge_frame(ring_cursor_t *at, input_t *input)
{
    ring_slot_t *slot = &at->ring->slots[at->slot];
    ring_descriptor_t descriptor = {.word = take(input, 6) << 16};
    for (size_t i = 0; i < RING_SLOT_BODY; i++)
        slot->body[i] = (uint8_t)take(input, 1);
    ring_step(at);
    descriptor.stamp = (uint16_t)at->frames;
    slot->descriptor = descriptor.word;
}

static void fetch(rig_end_t *victim, input_t *input)
{
    rig_arrival_t *arrival = &victim->arrivals[take(input, 1)];
    uint64_t length = lesser(take(input, 3), arrival->length);
    if (arrival->announced && !arrival->receive.op.buffer)
        rig_fetch(victim, arrival, length);
}

static void obey(rig_rank_t *rank, rig_end_t *victim, endpoint_t *peer, input_t *input)
{
    int fd = -1;
    switch (take(input, 1)) {
    case 'w':
        forge_frame(&peer->out.at, input);
        break;
    case 'r':
        peer->in.ring->released = (uint32_t)take(input, 4);
        break;
    case 'z':
        peer->mine->attention = take(input, 1);
        break;
    case 'c':
        peer->mine->closed ^= 1;
        break;
    case 's':
        rig_send(victim, take(input, 2), 16);
        break;
    case 'f':
        fetch(victim, input);
        break;
    case 'p':
        victim->posted = !victim->posted;
        break;
    case 'm':
        rank->map_status = rank->map_status == WEFT_PENDING ? WEFT_ERR_SYSTEM : WEFT_PENDING;
        break;
    case 'a':
        net_arm(rank->net, &fd);
        break;
    default:
        net_progress(rank->net);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input_t input = {data, size};
    rig_rank_t ranks[2];
    rig_start(ranks, false);
    ranks[0].map_status = WEFT_ERR_SYSTEM;
    rig_end_t *ends = rig_open(ranks);
    rig_connect(ends);
    /* The leader reads the data area that ends the segment. */
    for (int i = 0; i < MAX_COMMANDS && input.left > 0; i++)
        obey(&ranks[0], &ends[0], ends[1].endpoint, &input);
    net_progress(ranks[0].net);
    rig_free(ends);
    rig_stop(ranks);
    return 0;
}
