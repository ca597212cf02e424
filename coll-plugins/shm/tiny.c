#include "tiny.h"

#include "copy.h"

bool tiny_start(tiny_t *tiny, const weft_coll_call_t *call)
{
    const weft_coll_shape_t *shape = call->shape;
    const pattern_t *pattern = &patterns[shape->collective];
    tiny->call = call;
    tiny->bytes = shape->count * shape->element_bytes;
    tiny->posted = false;
    return !pattern->varied && tiny->bytes <= CELL_PAYLOAD &&
           (!pattern->personal || tiny->bytes * (size_t)(tiny->board->ranks - 1) <= CELL_PAYLOAD);
}

/* A sender leaves out the block for itself. */
static void fill(const tiny_t *tiny, const pattern_t *pattern, char *payload)
{
    const board_t *board = tiny->board;
    const char *send = tiny->call->send;
    size_t before = pattern->personal ? (size_t)board->rank * tiny->bytes : tiny->bytes;
    copy_short(payload, send, before);
    if (pattern->personal)
        copy_short(payload + before, send + before + tiny->bytes,
                   (size_t)(board->ranks - 1 - board->rank) * tiny->bytes);
}

static const char *block_from(const tiny_t *tiny, const pattern_t *pattern, int sender)
{
    const board_t *board = tiny->board;
    const char *blocks =
        sender == board->rank ? tiny->call->send : board_cell(board, sender, board->round)->payload;
    size_t index = (size_t)(board->rank - (board->rank > sender));
    return pattern->personal ? blocks + index * tiny->bytes : blocks;
}

static void consume_all(tiny_t *tiny, const pattern_t *pattern)
{
    const weft_coll_call_t *call = tiny->call;
    int ranks = tiny->board->ranks;
    if (!pattern->folds) {
        for (int sender = 0; sender < ranks; sender++) {
            char *to = (char *)call->recv + (size_t)sender * tiny->bytes;
            const char *from = block_from(tiny, pattern, sender);
            if (to != from)
                copy_short(to, from, tiny->bytes);
        }
        return;
    }
    for (int sender = 0; sender < ranks; sender++)
        tiny->inputs[sender].data = block_from(tiny, pattern, sender);
    reduce_run(&(reduce_task_t){.type = call->shape->type,
                                .op = call->shape->op,
                                .out = call->recv,
                                .inputs = tiny->inputs,
                                .input_count = (size_t)ranks,
                                .count = call->shape->count,
                                .divisor = ranks});
}

weft_status_t tiny_advance(tiny_t *tiny)
{
    board_t *board = tiny->board;
    const weft_coll_call_t *call = tiny->call;
    const pattern_t *pattern = &patterns[call->shape->collective];
    int root = call->shape->root;
    if (!tiny->posted) {
        cell_t *cell = board_next_cell(board);
        if (!cell)
            return WEFT_PENDING;
        if (tiny->bytes && (!pattern->from_root || root == board->rank))
            fill(tiny, pattern, cell->payload);
        board_post(board, cell, call->signature);
        tiny->posted = true;
    }
    /* A call with no data has everyone meet, so that a rank that does have data is noticed. */
    if (!tiny->bytes)
        return board_settle(board, board->round) ? WEFT_OK : WEFT_PENDING;
    if (pattern->from_root) {
        if (root != board->rank && !board_look(board, root, board->round))
            return WEFT_PENDING;
        const char *from = block_from(tiny, pattern, root);
        if (call->recv != from)
            copy_short(call->recv, from, tiny->bytes);
    } else if (!pattern->to_root || root == board->rank) {
        if (!board_settle(board, board->round))
            return WEFT_PENDING;
        consume_all(tiny, pattern);
    }
    return WEFT_OK;
}
