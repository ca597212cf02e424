#include "calls.h"

weft_status_t calls_init(calls_t *calls)
{
    weft_status_t status = rounds_init(&calls->rounds);
    calls->tiny = (tiny_t){.board = &calls->rounds.board, .inputs = calls->rounds.inputs};
    return status;
}

weft_status_t calls_progress(void *coll, bool *moved)
{
    calls_t *calls = coll;
    board_t *board = &calls->rounds.board;
    if (board->halted)
        return WEFT_PENDING;
    board->awaited = -1;
    weft_status_t status =
        calls->is_tiny ? tiny_advance(&calls->tiny) : rounds_advance(&calls->rounds);
    if (board->owes_wake || status == WEFT_OK)
        *moved = true;
    if (board->owes_wake)
        board_wake_sleepers(board);
    return status;
}

weft_status_t calls_start(void *coll, const weft_coll_call_t *call,
                          const weft_coll_choice_t *choice)
{
    calls_t *calls = coll;
    calls->is_tiny = choice->algorithm == ONESHOT && tiny_start(&calls->tiny, call);
    if (!calls->is_tiny)
        rounds_start(&calls->rounds, call, choice);
    bool moved;
    return calls_progress(calls, &moved);
}

weft_status_t calls_arm(void *coll)
{
    rounds_t *rounds = &((calls_t *)coll)->rounds;
    board_t *board = &rounds->board;
    if (board->halted)
        return WEFT_OK;
    return rounds->busy || (board->awaited >= 0 && !board_arm(board)) ? WEFT_PENDING : WEFT_OK;
}
