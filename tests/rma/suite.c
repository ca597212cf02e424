#include "suite.h"

#include <stdlib.h>

#define GUARD_BYTES ((size_t)72)
#define GUARD_SEED 77

window_t window_open(weft_comm_t *comm, memory_t memory, size_t bytes)
{
    void *block = NULL;
    if (memory == MEMORY_WEFT)
        CHECK_OK(weft_mem_alloc(comm, bytes + 2 * GUARD_BYTES, NULL, &block));
    else
        block = test_malloc(bytes + 2 * GUARD_BYTES);
    window_t window = {comm, NULL, memory, (uint8_t *)block + GUARD_BYTES, bytes};
    test_fill(block, GUARD_BYTES, GUARD_SEED);
    memset(window.at, 0, bytes);
    test_fill(window.at + bytes, GUARD_BYTES, GUARD_SEED);
    CHECK_OK(weft_win_create(comm, window.at, bytes, NULL, &window.win));
    return window;
}

void window_check_guards(const window_t *window)
{
    CHECK_FILLED(window->at - GUARD_BYTES, GUARD_BYTES, GUARD_SEED);
    CHECK_FILLED(window->at + window->bytes, GUARD_BYTES, GUARD_SEED);
}

void window_close(window_t *window)
{
    CHECK_OK(weft_win_destroy(window->win));
    window_check_guards(window);
    if (window->memory == MEMORY_WEFT)
        CHECK_OK(weft_mem_free(window->comm, window->at - GUARD_BYTES));
    else
        free(window->at - GUARD_BYTES);
}

weft_rma_t *context_open(weft_comm_t *comm, int signals)
{
    weft_rma_t *rma = NULL;
    CHECK_OK(weft_rma_create(comm, signals, NULL, &rma));
    return rma;
}

void fence(weft_comm_t *comm, weft_rma_t *rma)
{
    CHECK_OK(weft_flush(rma, NULL));
    CHECK_OK(weft_barrier(comm, NULL));
}

uint64_t signal_now(weft_rma_t *rma, int signal)
{
    uint64_t value = 0;
    CHECK_OK(weft_signal_read(rma, signal, &value));
    return value;
}

int rounds(int usual)
{
    return test_time_scale() > 1 ? usual / 10 + 2 : usual;
}
