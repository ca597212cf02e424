/* The rings of weft/gin.h, with threads in place of a kernel's. */
#include "suite.h"

#include <pthread.h>
#include <signal.h>
#include <weft/gin.h>

#define THREADS 4
#define BATCH 8
#define CELL_BYTES ((size_t)200)

static const weft_gin_t *gin_open(weft_rma_t *rma, const weft_gin_config_t *config)
{
    const weft_gin_t *gin = NULL;
    CHECK_OK(weft_gin_open(rma, config, &gin));
    return gin;
}

typedef struct producer {
    pthread_t thread;
    int index;
    const weft_gin_t *gin;
    const window_t *source, *target;
} producer_t;

/* It has a twin on the peer. Each sends the other batches, whose last put signals, and returns
 * credit. */
static void *produce(void *argument)
{
    const producer_t *self = argument;
    const weft_gin_t *gin = self->gin;
    int peer = 1 - gin->rank, full = self->index, empty = THREADS + self->index,
        counter = 1 + self->index;
    size_t first = (size_t)self->index * BATCH;
    for (uint64_t round = 0; round < (uint64_t)rounds(100); round++) {
        CHECK_OK(weft_gin_wait(gin, weft_gin_signal(gin, empty), round));
        CHECK_OK(weft_gin_wait(gin, weft_gin_counter(gin, counter), round * BATCH));
        for (size_t cell = first; cell < first + BATCH; cell++) {
            test_fill(self->source->at + cell * CELL_BYTES, CELL_BYTES, round * 100 + cell);
            CHECK_OK(weft_gin_put(gin, peer, weft_gin_win(self->target->win), cell * CELL_BYTES,
                                  weft_gin_win(self->source->win), cell * CELL_BYTES, CELL_BYTES,
                                  cell == first + BATCH - 1 ? full : WEFT_NO_SIGNAL, 3, counter));
        }
        CHECK_OK(weft_gin_wait(gin, weft_gin_signal(gin, full), 3 * (round + 1)));
        for (size_t cell = first; cell < first + BATCH; cell++)
            CHECK_FILLED(self->target->at + cell * CELL_BYTES, CELL_BYTES, round * 100 + cell);
        CHECK_OK(weft_gin_signal_add(gin, peer, empty, 1));
    }
    CHECK_OK(weft_gin_flush(gin));
    return NULL;
}

void gin_threads_share_small_rings(weft_comm_t *comm)
{
    EACH_MEMORY (kind) {
        weft_rma_t *rma = context_open(comm, 2 * THREADS);
        const weft_gin_t *gin = gin_open(rma, &WEFT_GIN_CONFIG(.rings = 1, .slots = kind ? 64 : 4));
        window_t source = window_open(comm, kind, CELL_BYTES * THREADS * BATCH);
        window_t target = window_open(comm, kind, source.bytes);
        producer_t producers[THREADS];
        for (int i = 0; i < THREADS; i++) {
            producers[i] = (producer_t){.index = i, gin, &source, &target};
            CHECK(!pthread_create(&producers[i].thread, NULL, produce, &producers[i]));
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(producers[i].thread, NULL);
        CHECK_OK(weft_barrier(comm, NULL));
        for (int i = 0; i < THREADS; i++)
            CHECK_EQUAL(signal_now(rma, THREADS + i), rounds(100));
        CHECK_OK(weft_rma_destroy(rma));
        window_close(&source);
        window_close(&target);
    }
}

void gin_gets_counts_and_flushes(weft_comm_t *comm)
{
    int rank = test_rank(), ranks = test_ranks();
    weft_rma_t *rma = context_open(comm, 1);
    const weft_gin_t *gin = gin_open(rma, NULL);
    window_t window = window_open(comm, MEMORY_WEFT, 3 * sizeof(uint64_t) * (size_t)ranks);
    weft_gin_win_t win = weft_gin_win(window.win);
    for (int peer = 0; peer < ranks; peer++)
        CHECK_OK(weft_gin_put_value(gin, peer, win, 8 * (size_t)rank, (uint64_t)(10 * peer + rank),
                                    8, 0, 5, 6));
    CHECK_OK(weft_gin_flush(gin));
    CHECK_EQUAL(weft_gin_value(weft_gin_counter(gin, 6)), ranks);
    for (int peer = 0; peer < ranks; peer++)
        CHECK_OK(
            weft_gin_get(gin, peer, win, 8 * (size_t)(ranks + peer), win, 8 * (size_t)rank, 8, 7));
    CHECK_OK(weft_gin_wait(gin, weft_gin_counter(gin, 7), (uint64_t)ranks));
    CHECK_OK(weft_gin_wait(gin, weft_gin_signal(gin, 0), 5 * (uint64_t)ranks));
    for (int peer = 0; peer < ranks; peer++) {
        CHECK_EQUAL(*word_at(&window, (size_t)peer), 10 * rank + peer);
        CHECK_EQUAL(*word_at(&window, (size_t)(ranks + peer)), 10 * peer + rank);
    }
    uint64_t value = 1;
    CHECK_OK(weft_gin_reset(gin, weft_gin_signal(gin, 0)));
    CHECK_OK(weft_gin_read(gin, weft_gin_signal(gin, 0), &value));
    CHECK(!value && !signal_now(rma, 0));
    CHECK_OK(weft_barrier(comm, NULL));

    /* The library's own flush covers the rings. */
    for (int i = 0; i < 500; i++)
        CHECK_OK(weft_gin_put_value(gin, (rank + 1) % ranks, win, 16 * (size_t)ranks, 1, 8,
                                    WEFT_NO_SIGNAL, 0, 8));
    CHECK_OK(weft_flush(rma, NULL));
    CHECK_EQUAL(weft_gin_value(weft_gin_counter(gin, 8)), 500);
    CHECK_OK(weft_barrier(comm, NULL));

    /* Destroying the context completes what the rings hold. */
    if (rank == 0)
        for (int i = 0; i < 500; i++)
            CHECK_OK(weft_gin_signal_add(gin, 1, 0, 1));
    if (rank == 1)
        CHECK_OK(weft_gin_wait(gin, weft_gin_signal(gin, 0), 500));
    CHECK_OK(weft_rma_destroy(rma));
    window_close(&window);
}

void gin_refuses_bad_descriptors(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    weft_rma_t *rma = context_open(comm, 1);
    const weft_gin_t *gin = NULL;
    CHECK_ERROR(weft_gin_open(rma, &WEFT_GIN_CONFIG(.slots = 3), &gin), WEFT_ERR_INVALID,
                "powers of two");
    gin = gin_open(rma, NULL);
    CHECK_ERROR(weft_gin_open(rma, NULL, &gin), WEFT_ERR_INVALID, "twice");
    window_t window = window_open(comm, MEMORY_WEFT, 16);
    weft_gin_win_t win = weft_gin_win(window.win);
    CHECK_STATUS(weft_gin_put(gin, peer, win, 9, win, 0, 8, 0, 1, 0), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_gin_put(gin, peer, win, 0, win, SIZE_MAX, 2, 0, 1, 0), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_gin_put(gin, 2, win, 0, win, 0, 0, 0, 1, 0), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_gin_get(gin, peer, win, 0, win, 0, 8, -1), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_gin_put_value(gin, peer, win, 0, 1, 9, 0, 1, 0), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_gin_signal_add(gin, peer, 1, 1), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_gin_wait(gin, weft_gin_signal(gin, 1), 0), WEFT_ERR_INVALID);
    CHECK_OK(weft_gin_flush(gin));
    fence(comm, rma);
    test_barrier();

    /* The proxy does not rely on the producer's check. */
    if (test_rank() == 0)
        CHECK_OK(weft_gin_post(gin, &(weft_gin_descriptor_t){.action = WEFT_GIN_PUT_VALUE,
                                                             .peer = 1,
                                                             .remote_window = win.name,
                                                             .remote_offset = 16,
                                                             .bytes = 8}));
    CHECK_STATUS(weft_gin_wait(gin, weft_gin_signal(gin, 0), 1), WEFT_ERR_ABORTED);
    CHECK_ERROR(weft_flush(rma, NULL), WEFT_ERR_ABORTED, "GIN proxy of rank 0", "offset 16");
    test_barrier();
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

/* Twin communicators give their windows the same numbers. */
void gin_refuses_a_foreign_window(weft_comm_t *world)
{
    weft_comm_t *comms[2];
    window_t windows[2];
    for (int i = 0; i < 2; i++) {
        CHECK_OK(weft_comm_split(world, 0, 0, &comms[i]));
        windows[i] = window_open(comms[i], MEMORY_WEFT, 8);
    }
    weft_rma_t *rma = context_open(comms[0], 0);
    CHECK_STATUS(weft_gin_put_value(gin_open(rma, NULL), 0, weft_gin_win(windows[1].win), 0, 1, 8,
                                    WEFT_NO_SIGNAL, 0, 0),
                 WEFT_ERR_INVALID);
    CHECK_OK(weft_rma_destroy(rma));
    for (int i = 0; i < 2; i++) {
        CHECK(!*word_at(&windows[i], 0));
        window_close(&windows[i]);
        CHECK_OK(weft_comm_destroy(comms[i]));
    }
}

static void be_left_alone(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 1);
    if (test_rank() == 0) {
        const weft_gin_t *gin = gin_open(rma, NULL);
        CHECK_STATUS(weft_gin_wait(gin, weft_gin_signal(gin, 0), 1), WEFT_ERR_PEER);
        CHECK_ERROR(weft_flush(rma, NULL), WEFT_ERR_PEER, "could signal have destroyed");
    }
    CHECK_OK(weft_rma_destroy(rma));
    test_barrier();
}

static void outwait_the_deadline(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 1);
    const weft_gin_t *gin = gin_open(rma, &WEFT_GIN_CONFIG(.timeout = test_rank() ? 1000 : 0.2));
    test_barrier();
    CHECK_STATUS(weft_gin_wait(gin, weft_gin_signal(gin, 0), 1), WEFT_ERR_TIMEOUT);
    CHECK_ERROR(weft_flush(rma, NULL), WEFT_ERR_TIMEOUT, "GIN wait for a signal on rank 0");
    test_barrier();
    CHECK_OK(weft_rma_destroy(rma));
}

static void fill_a_ring_for_a_rank_that_dies(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 1);
    const weft_gin_t *gin = gin_open(rma, &WEFT_GIN_CONFIG(.slots = 8));
    weft_status_t status = WEFT_OK;
    if (test_rank() == 1) {
        CHECK_OK(weft_gin_wait(gin, weft_gin_signal(gin, 0), 20));
        test_signal(1, SIGKILL);
    }
    while (status == WEFT_OK)
        status = weft_gin_signal_add(gin, 1, 0, 1);
    CHECK_STATUS(status, WEFT_ERR_PEER);
    CHECK_STATUS(weft_gin_flush(gin), WEFT_ERR_PEER);
    CHECK_OK(weft_rma_destroy(rma));
}

void gin_waits_end_in_failure(void)
{
    test_job_run(&(test_job_t){3, be_left_alone});
    test_job_run(&(test_job_t){2, outwait_the_deadline});
    test_job_run(&(test_job_t){2, fill_a_ring_for_a_rank_that_dies});
}
