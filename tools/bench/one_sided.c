/* The one-sided operations, between the root and its partner. */
#include "bench.h"

#include <stdlib.h>
#include <weft/gin.h>

enum {
    SIGNAL_TURN, /* of a ping-pong */
    SIGNAL_STREAM,
    SIGNALS
};

struct one_sided {
    weft_rma_t *rma;
    const weft_gin_t *gin;
    weft_win_t *input, *output;
    uint64_t turns;
};

weft_status_t one_sided_open(call_t *call, size_t bytes)
{
    one_sided_t *state = call->one_sided = calloc(1, sizeof(*state));
    if (!state)
        return WEFT_ERR_NO_MEMORY;
    TRY(weft_win_create(call->comm, call->send, bytes, NULL, &state->input));
    TRY(weft_win_create(call->comm, call->recv, bytes, NULL, &state->output));
    TRY(weft_rma_create(call->comm, SIGNALS, NULL, &state->rma));
    /* Only where it has work, as the proxy takes a core. */
    bool takes_part = call->rank == call->root || call->rank == call_partner(call);
    return call_has(call, THROUGH_RINGS) && takes_part
               ? weft_gin_open(state->rma, NULL, &state->gin)
               : WEFT_OK;
}

void one_sided_close(call_t *call)
{
    one_sided_t *state = call->one_sided;
    if (!state)
        return;
    weft_rma_destroy(state->rma);
    weft_win_destroy(state->input);
    weft_win_destroy(state->output);
    free(state);
}

const char *one_sided_plugin(const call_t *call, int peer)
{
    return weft_rma_plugin(call->one_sided->rma, peer);
}

/* The rings tell only that the communicator has failed, and a flush says why. */
static weft_status_t explained(const one_sided_t *state, weft_status_t status)
{
    return status == WEFT_OK || status == WEFT_ERR_INVALID ? status : weft_flush(state->rma, NULL);
}

weft_status_t one_sided_finish(const call_t *call)
{
    const one_sided_t *state = call->one_sided;
    TRY(gpu_finish(call));
    return state->gin ? explained(state, weft_gin_flush(state->gin)) : weft_flush(state->rma, NULL);
}

static weft_status_t put(const call_t *call, int peer, size_t bytes, int signal)
{
    const one_sided_t *state = call->one_sided;
    if (!state->gin)
        return weft_put(state->rma, peer, state->output, 0, state->input, 0, bytes, signal,
                        call->opts);
    return explained(state, weft_gin_put(state->gin, peer, weft_gin_win(state->output), 0,
                                         weft_gin_win(state->input), 0, bytes, signal, 1, 0));
}

static weft_status_t await_turn(const call_t *call)
{
    one_sided_t *state = call->one_sided;
    const weft_gin_t *gin = state->gin;
    state->turns++;
    return gin ? explained(state,
                           weft_gin_wait(gin, weft_gin_signal(gin, SIGNAL_TURN), state->turns))
               : weft_signal_wait(state->rma, SIGNAL_TURN, state->turns, call->opts);
}

weft_status_t run_signalled_round_trip(const call_t *call)
{
    int partner = call_partner(call);
    size_t bytes = call_bytes(call);
    if (call->rank == call->root) {
        TRY(put(call, partner, bytes, SIGNAL_TURN));
        return await_turn(call);
    }
    if (call->rank != partner)
        return WEFT_OK;
    TRY(await_turn(call));
    return put(call, call->root, bytes, SIGNAL_TURN);
}

static weft_status_t stream_puts_with(const call_t *call, long count, int signal)
{
    int partner = call_partner(call);
    size_t bytes = call_bytes(call);
    for (long i = 0; call->rank == call->root && i < count; i++)
        TRY(put(call, partner, bytes, signal));
    return one_sided_finish(call);
}

weft_status_t stream_puts(const call_t *call, long count)
{
    return stream_puts_with(call, count, WEFT_NO_SIGNAL);
}

weft_status_t stream_signalled_puts(const call_t *call, long count)
{
    return stream_puts_with(call, count, SIGNAL_STREAM);
}

weft_status_t stream_gets(const call_t *call, long count)
{
    const one_sided_t *state = call->one_sided;
    size_t bytes = call_bytes(call);
    if (call->rank != call_partner(call))
        count = 0;
    for (long i = 0; i < count; i++)
        TRY(weft_get(state->rma, call->root, state->output, 0, state->input, 0, bytes, call->opts));
    return one_sided_finish(call);
}

weft_status_t run_stream_of_one(const call_t *call)
{
    return call->operation->stream(call, 1);
}
