/* Signals and atomics. */
#include "suite.h"

#include <stdlib.h>

enum {
    SIGNAL_FULL,
    SIGNAL_EMPTY
};

#define SLOTS 4
#define SLOT_BYTES (24 * KIB)

static size_t length_of(uint64_t message)
{
    uint64_t state = message, random = test_random(&state);
    return 1 + (random % SLOT_BYTES >> (random >> 32) % 14);
}

void signal_never_passes_its_data(weft_comm_t *comm)
{
    uint64_t messages = (uint64_t)rounds(10000);
    EACH_MEMORY (kind) {
        weft_rma_t *rma = context_open(comm, 2);
        window_t window = window_open(comm, kind, SLOTS * SLOT_BYTES);
        for (uint64_t i = 0; i < messages; i++) {
            size_t offset = i % SLOTS * SLOT_BYTES;
            if (test_rank() == 0) {
                if (i >= SLOTS) {
                    CHECK_OK(weft_signal_wait(rma, SIGNAL_EMPTY, i - SLOTS + 1, NULL));
                    CHECK_OK(weft_counter_wait(rma, 1, i - SLOTS + 1, NULL));
                }
                test_fill(window.at + offset, length_of(i), i);
                CHECK_OK(weft_put(rma, 1, window.win, offset, window.win, offset, length_of(i),
                                  SIGNAL_FULL, &WEFT_OPTS(.counter = 1)));
            } else {
                CHECK_OK(weft_signal_wait(rma, SIGNAL_FULL, i + 1, NULL));
                CHECK_FILLED(window.at + offset, length_of(i), i);
                CHECK_OK(weft_signal_add(rma, 0, SIGNAL_EMPTY, 1, NULL));
            }
        }
        fence(comm, rma);
        window_close(&window);
        CHECK_OK(weft_rma_destroy(rma));
    }
}

/* On shm the two windows are reached by different plugins. */
void signal_covers_all_earlier_puts(weft_comm_t *comm)
{
    const size_t large = 300 * KIB;
    weft_rma_t *rma = context_open(comm, 2);
    window_t windows[] = {window_open(comm, MEMORY_WEFT, large),
                          window_open(comm, MEMORY_MALLOC, large)};
    for (uint64_t round = 0; round < (uint64_t)rounds(40); round++) {
        window_t *first = &windows[round % 2], *second = &windows[1 - round % 2];
        if (test_rank() == 0) {
            test_fill(first->at, large, round);
            CHECK_OK(weft_put(rma, 1, first->win, 0, first->win, 0, large, WEFT_NO_SIGNAL, NULL));
            CHECK_OK(weft_put_value(rma, 1, second->win, 0, round, 8, WEFT_NO_SIGNAL, NULL));
            CHECK_OK(round / 2 % 2 ? weft_signal_add(rma, 1, SIGNAL_FULL, 1, NULL)
                                   : weft_put(rma, 1, NULL, 0, NULL, 0, 0, SIGNAL_FULL, NULL));
            CHECK_OK(weft_signal_wait(rma, SIGNAL_EMPTY, round + 1, NULL));
            CHECK_OK(weft_flush(rma, NULL));
        } else {
            CHECK_OK(weft_signal_wait(rma, SIGNAL_FULL, round + 1, NULL));
            CHECK_EQUAL(*word_at(second, 0), round);
            CHECK_FILLED(first->at, large, round);
            CHECK_OK(weft_signal_add(rma, 0, SIGNAL_EMPTY, 1, NULL));
        }
    }
    fence(comm, rma);
    window_close(&windows[0]);
    window_close(&windows[1]);
    CHECK_OK(weft_rma_destroy(rma));
}

void signals_add_wrap_and_reset(weft_comm_t *comm)
{
    enum {
        LAST = 999
    };
    const uint64_t large = UINT64_MAX - 2, none = 0;
    int peer = 1 - test_rank();
    weft_rma_t *rma = context_open(comm, LAST + 1);
    weft_request_t *request = NULL;
    CHECK_OK(weft_signal_wait(rma, LAST, 0, NULL));
    CHECK_OK(weft_signal_wait(rma, LAST, large, &WEFT_OPTS(.request = &request)));
    CHECK_STATUS(weft_test(request), WEFT_PENDING);
    fence(comm, rma);
    CHECK_OK(weft_put(rma, peer, NULL, 0, NULL, 0, 0, LAST, &WEFT_OPTS(.signal_value = &large)));
    CHECK_OK(weft_put(rma, peer, NULL, 0, NULL, 0, 0, LAST, &WEFT_OPTS(.signal_value = &none)));
    CHECK_OK(weft_signal_add(rma, peer, LAST, 0, NULL));
    CHECK_OK(weft_wait(request));
    CHECK(signal_now(rma, LAST) == large);
    fence(comm, rma);

    CHECK_OK(weft_signal_add(rma, peer, LAST, 10, NULL));
    fence(comm, rma);
    CHECK_EQUAL(signal_now(rma, LAST), 7);
    CHECK_OK(weft_signal_reset(rma, LAST));
    CHECK_EQUAL(signal_now(rma, LAST), 0);
    fence(comm, rma);

    /* Long enough for the waiter to fall asleep. */
    if (test_rank() == 0)
        test_sleep(0.1);
    else
        CHECK_OK(weft_signal_wait(rma, LAST, 3, NULL));
    CHECK_OK(weft_signal_add(rma, peer, LAST, 3, NULL));
    while (signal_now(rma, LAST) != 3)
        continue;
    CHECK(!signal_now(rma, 0) && !signal_now(rma, LAST - 1));
    fence(comm, rma);
    CHECK_OK(weft_rma_destroy(rma));
}

void signals_from_all_ranks_add_up(weft_comm_t *comm)
{
    uint64_t each = (uint64_t)rounds(1000), ranks = (uint64_t)test_ranks();
    weft_rma_t *rma = context_open(comm, 1);
    for (uint64_t i = 0; i < each * ranks; i++)
        CHECK_OK(weft_signal_add(rma, (int)(i % ranks), 0, UINT64_C(1) << 16 * test_rank(), NULL));
    CHECK_OK(weft_signal_wait(rma, 0, each * 0x1000100010001, NULL));
    fence(comm, rma);
    CHECK_EQUAL(signal_now(rma, 0), each * 0x1000100010001);
    CHECK_OK(weft_rma_destroy(rma));
}

void contexts_are_independent(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    weft_rma_t *rmas[3];
    for (int i = 0; i < 3; i++) {
        rmas[i] = context_open(comm, 1);
        for (int times = 0; times <= i; times++)
            CHECK_OK(weft_signal_add(rmas[i], peer, 0, 10, &WEFT_OPTS(.counter = 1)));
    }
    for (int i = 0; i < 3; i++) {
        uint64_t count = 0;
        fence(comm, rmas[i]);
        CHECK_OK(weft_counter_read(rmas[i], 1, &count));
        CHECK(count == (uint64_t)i + 1 && signal_now(rmas[i], 0) == 10 * count);
    }
    weft_request_t *request = NULL;
    CHECK_OK(weft_signal_wait(rmas[0], 0, 1000, &WEFT_OPTS(.request = &request)));
    CHECK_OK(weft_rma_destroy(rmas[0]));
    CHECK_ERROR(weft_wait(request), WEFT_ERR_ABORTED, "context was destroyed");
    CHECK_OK(weft_rma_destroy(rmas[2]));
    CHECK_OK(weft_signal_add(rmas[1], peer, 0, 1, NULL));
    CHECK_OK(weft_signal_wait(rmas[1], 0, 21, NULL));
    fence(comm, rmas[1]);
    CHECK_OK(weft_rma_destroy(rmas[1]));
}

void atomics_hand_out_each_ticket_once(weft_comm_t *comm)
{
    const uint64_t step = UINT64_C(0x100000001);
    size_t each = (size_t)rounds(300), all = each * (size_t)test_ranks();
    weft_rma_t *rmas[] = {context_open(comm, 0), context_open(comm, 0)};
    int32_t *drawn = test_malloc(all * sizeof(*drawn));
    EACH_MEMORY (kind) {
        window_t window = window_open(comm, kind, 24);
        memset(drawn, 0, all * sizeof(*drawn));
        for (size_t i = 0; i < each; i++) {
            uint64_t old = UINT64_MAX;
            CHECK_OK(weft_fetch_add(rmas[i % 2], 0, window.win, 8, step, &old, NULL));
            CHECK(old % step == 0 && old / step < all);
            drawn[old / step]++;
        }
        CHECK_OK(weft_allreduce(comm, drawn, drawn, all, WEFT_INT32, WEFT_SUM, NULL));
        for (size_t i = 0; i < all; i++)
            CHECK_EQUAL(drawn[i], 1);
        CHECK_EQUAL(*word_at(&window, 1), test_rank() ? 0 : all * step);
        CHECK(!*word_at(&window, 0) && !*word_at(&window, 2));
        window_close(&window);
    }
    free(drawn);
    CHECK_OK(weft_rma_destroy(rmas[0]));
    CHECK_OK(weft_rma_destroy(rmas[1]));
}

/* Word 0 of rank 1 is the lock, and word 1 a count that is raised by a get and a put. */
void compare_swap_makes_a_lock(weft_comm_t *comm)
{
    uint64_t own = ~(uint64_t)test_rank(), old = 0;
    int each = rounds(30);
    weft_rma_t *rma = context_open(comm, 0);
    EACH_MEMORY (kind) {
        window_t window = window_open(comm, kind, 24);
        for (int i = 0; i < each; i++) {
            do
                CHECK_OK(weft_compare_swap(rma, 1, window.win, 0, 0, own, &old, NULL));
            while (old);
            CHECK_OK(weft_get(rma, 1, window.win, 16, window.win, 8, 8, NULL));
            CHECK_OK(weft_flush(rma, NULL));
            CHECK_OK(weft_put_value(rma, 1, window.win, 8, *word_at(&window, 2) + 1, 8,
                                    WEFT_NO_SIGNAL, NULL));
            CHECK_OK(weft_flush(rma, NULL));
            CHECK_OK(weft_compare_swap(rma, 1, window.win, 0, own, 0, &old, NULL));
            CHECK(old == own);
        }
        fence(comm, rma);
        CHECK_EQUAL(*word_at(&window, 1), test_rank() == 1 ? each * test_ranks() : 0);
        window_close(&window);
    }
    CHECK_OK(weft_rma_destroy(rma));
}

/* Left to the control thread, which seldom gets the lock, these would outlast the case's limit. */
void spinning_rank_serves_its_peers(weft_comm_t *comm)
{
    const uint64_t total = (uint64_t)rounds(1000);
    weft_rma_t *rma = context_open(comm, 0);
    window_t window = window_open(comm, MEMORY_MALLOC, 8);
    uint64_t seen = 0;
    while (seen + (uint64_t)test_rank() < total)
        CHECK_OK(weft_fetch_add(rma, 0, window.win, 0, (uint64_t)test_rank(), &seen, NULL));
    fence(comm, rma);
    CHECK_EQUAL(*word_at(&window, 0), test_rank() ? 0 : total);
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}
