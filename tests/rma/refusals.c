/* Calls that are wrong, or come too late. */
#include "suite.h"

#include <weft/gin.h>

static void check_ranges_are_refused(weft_rma_t *rma, int peer, weft_win_t *win)
{
    static const size_t ranges[][2] = {{0, 65},       {64, 1},       {65, 0},
                                       {SIZE_MAX, 2}, {8, SIZE_MAX}, {SIZE_MAX - 7, 8}};
    for (size_t i = 0; i < TEST_COUNT(ranges); i++) {
        size_t offset = ranges[i][0], bytes = ranges[i][1];
        CHECK_ERROR(weft_put(rma, peer, win, offset, win, 0, bytes, 0, NULL), WEFT_ERR_INVALID,
                    "the window has 64 bytes");
        CHECK_STATUS(weft_put(rma, peer, win, 0, win, offset, bytes, 0, NULL), WEFT_ERR_INVALID);
        CHECK_STATUS(weft_get(rma, peer, win, offset, win, 0, bytes, NULL), WEFT_ERR_INVALID);
        CHECK_STATUS(weft_get(rma, peer, win, 0, win, offset, bytes, NULL), WEFT_ERR_INVALID);
        CHECK_STATUS(weft_put_value(rma, peer, win, offset, 1, bytes, 0, NULL), WEFT_ERR_INVALID);
        CHECK_STATUS(weft_fetch_add(rma, peer, win, offset ? offset : 64, 1, NULL, NULL),
                     offset == 8 ? WEFT_OK : WEFT_ERR_INVALID);
    }
    CHECK_OK(weft_fetch_add(rma, peer, win, 8, UINT64_MAX, NULL, NULL));
}

void bad_arguments_change_nothing(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    weft_rma_t *rma = context_open(comm, 2), *unmade = NULL;
    window_t window = window_open(comm, MEMORY_WEFT, 64);
    weft_win_t *win = window.win, *foreign = NULL;
    weft_comm_t *other = NULL;
    CHECK_OK(weft_comm_split(comm, 0, 0, &other));
    CHECK_OK(weft_win_create(other, window.at, 64, NULL, &foreign));

    check_ranges_are_refused(rma, peer, win);
    CHECK_ERROR(weft_put(rma, 2, win, 0, win, 0, 8, 0, NULL), WEFT_ERR_INVALID, "peer 2");
    CHECK_ERROR(weft_put(rma, -1, win, 0, win, 0, 8, 0, NULL), WEFT_ERR_INVALID, "peer -1");
    CHECK_ERROR(weft_put(rma, peer, win, 0, win, 0, 8, 2, NULL), WEFT_ERR_INVALID, "signal 2");
    CHECK_ERROR(weft_put(rma, peer, NULL, 0, win, 0, 8, 0, NULL), WEFT_ERR_INVALID, "NULL window");
    CHECK_ERROR(weft_put(NULL, peer, win, 0, win, 0, 8, 0, NULL), WEFT_ERR_INVALID, "NULL context");
    CHECK_ERROR(weft_put(rma, peer, foreign, 0, win, 0, 8, 0, NULL), WEFT_ERR_INVALID,
                "different communicators");
    CHECK_ERROR(
        weft_put(rma, peer, win, 0, win, 0, 8, 0, &WEFT_OPTS(.counter = WEFT_MAX_COUNTER + 1)),
        WEFT_ERR_INVALID, "counter 1024");
    CHECK_ERROR(weft_put_value(rma, peer, win, 0, 1, 9, 0, NULL), WEFT_ERR_INVALID, "9 bytes");
    CHECK_ERROR(weft_compare_swap(rma, peer, win, 4, 0, 1, NULL, NULL), WEFT_ERR_INVALID,
                "multiple of 8");
    CHECK_STATUS(weft_signal_add(rma, peer, WEFT_NO_SIGNAL, 1, NULL), WEFT_ERR_INVALID);
    CHECK_ERROR(weft_signal_wait(rma, 2, 0, NULL), WEFT_ERR_INVALID, "has 2 signals");
    CHECK_STATUS(weft_signal_reset(rma, -1), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_signal_read(rma, 0, NULL), WEFT_ERR_INVALID);
    CHECK_ERROR(weft_counter_wait(rma, 0, 0, NULL), WEFT_ERR_INVALID, "use 1 to 1023");
    CHECK_STATUS(weft_rma_create(comm, WEFT_MAX_SIGNALS + 1, NULL, &unmade), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_win_create(comm, NULL, 8, NULL, &foreign), WEFT_ERR_INVALID);
    CHECK_ERROR(weft_mem_free(comm, window.at), WEFT_ERR_INVALID, "a window lies");

    fence(comm, rma);
    CHECK(!signal_now(rma, 0) && !memcmp(window.at, (uint8_t[64]){0}, 64));
    CHECK_OK(weft_comm_destroy(other));
    CHECK_OK(weft_win_destroy(foreign));
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

static int attempt;

/* The origin's own record of the window's length is overwritten, so its check lets anything by. */
static void reach_past_the_end(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 1);
    window_t window = window_open(comm, attempt % MEMORY_KINDS, 64);
    weft_status_t status;
    if (test_rank() == 0) {
        ((uint64_t *)weft_gin_win(window.win).bytes)[1] = 128;
        status = attempt / MEMORY_KINDS
                     ? weft_get(rma, 1, window.win, 0, window.win, 60, 8, NULL)
                     : weft_put(rma, 1, window.win, 60, window.win, 0, 8, 0, NULL);
        status = status ? status : weft_flush(rma, NULL);
    } else {
        status = weft_signal_wait(rma, 0, 1, NULL);
    }
    CHECK_THAT(status == WEFT_ERR_PLUGIN || status == WEFT_ERR_PEER, "it gave %d: %s", status,
               weft_last_error());
    CHECK(!*word_at(&window, 0));
    test_barrier();
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

void targets_check_ranges(void)
{
    for (attempt = 0; attempt < 2 * MEMORY_KINDS; attempt++)
        test_job_run(&(test_job_t){2, reach_past_the_end});
}

void creation_must_match(weft_comm_t *comm)
{
    weft_rma_t *rma = NULL;
    weft_win_t *win = NULL;
    /* A rank that is still starting its plugin may be too late to say what it called. */
    CHECK_OK(weft_barrier(comm, NULL));
    CHECK_ERROR(test_rank() ? weft_rma_create(comm, 1, NULL, &rma)
                            : weft_win_create(comm, NULL, 0, NULL, &win),
                WEFT_ERR_MISMATCH, "rma_create", "win_create");
    CHECK(!rma && !win);
}

void destroyed_window_is_not_written(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 0);
    window_t window = window_open(comm, MEMORY_WEFT, 8);
    CHECK_OK(weft_put_value(rma, 1 - test_rank(), window.win, 0, 1, 8, WEFT_NO_SIGNAL, NULL));
    fence(comm, rma);
    if (test_rank() == 1) {
        CHECK_OK(weft_win_destroy(window.win));
        window.win = NULL;
    }
    test_barrier();
    weft_status_t status =
        test_rank() ? WEFT_OK : weft_put_value(rma, 1, window.win, 0, 2, 8, WEFT_NO_SIGNAL, NULL);
    CHECK_ERROR(status ? status : weft_barrier(comm, NULL), WEFT_ERR_PEER, "rank 1",
                "destroyed a window");
    CHECK_EQUAL(*word_at(&window, 0), 1);
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

/* The origin never flushes. It destroys a window, a context or the communicator, and wipes its
 * data. */
void destroy_completes_operations(weft_comm_t *world)
{
    const size_t bytes = 400 * KIB;
    for (int ending = 0; ending < 3; ending++) {
        weft_comm_t *comm = NULL;
        CHECK_OK(weft_comm_split(world, 0, 0, &comm));
        weft_rma_t *rma = context_open(comm, 1);
        window_t window = window_open(comm, MEMORY_MALLOC, bytes);
        if (test_rank() == 0) {
            test_fill(window.at, bytes, 1);
            CHECK_OK(weft_put(rma, 1, window.win, 0, window.win, 0, bytes, 0, NULL));
            CHECK_OK(ending == 0   ? weft_win_destroy(window.win)
                     : ending == 1 ? weft_rma_destroy(rma)
                                   : weft_comm_destroy(comm));
            memset(window.at, 0, bytes);
            window.win = ending == 0 ? NULL : window.win;
            rma = ending == 1 ? NULL : rma;
            comm = ending == 2 ? NULL : comm;
        } else {
            CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
            CHECK_FILLED(window.at, bytes, 1);
        }
        window_close(&window);
        CHECK_OK(weft_rma_destroy(rma));
        CHECK_OK(weft_comm_destroy(comm));
    }
}
