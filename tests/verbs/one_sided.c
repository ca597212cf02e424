/* What one-sided operations do on verbs beyond the RMA conformance suite. */
#include "cases.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#define WINDOW_BYTES (512 * KIB)

typedef struct pair {
    weft_comm_t *comm;
    weft_win_t *win;
    uint8_t *at;
    uint64_t puts;
} pair_t;

static pair_t pair_open(weft_comm_t *comm, void *memory)
{
    pair_t pair = {comm, .at = memory};
    if (!memory)
        CHECK_OK(weft_mem_alloc(comm, WINDOW_BYTES, NULL, (void **)&pair.at));
    CHECK_OK(weft_win_create(comm, pair.at, WINDOW_BYTES, NULL, &pair.win));
    return pair;
}

/* The context's signal 0 is left at 0. */
static void put_checked(pair_t *pair, weft_rma_t *rma)
{
    pair->puts++;
    if (test_rank() == 0) {
        test_fill(pair->at, WINDOW_BYTES, pair->puts);
        CHECK_OK(weft_put(rma, 1, pair->win, 0, pair->win, 0, WINDOW_BYTES, 0, NULL));
        CHECK_OK(weft_flush(rma, NULL));
    } else {
        CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
        CHECK_FILLED(pair->at, WINDOW_BYTES, pair->puts);
        CHECK_OK(weft_signal_reset(rma, 0));
    }
    CHECK_OK(weft_barrier(pair->comm, NULL));
}

static weft_rma_t *context_open(weft_comm_t *comm)
{
    weft_rma_t *rma = NULL;
    CHECK_OK(weft_rma_create(comm, 1, NULL, &rma));
    return rma;
}

void put_on_contexts(weft_comm_t *comm, int count, const char *name)
{
    weft_rma_t *rmas[8];
    pair_t pair = pair_open(comm, NULL);
    CHECK(count <= (int)TEST_COUNT(rmas));
    for (int i = 0; i < count; i++)
        rmas[i] = context_open(comm);
    while (count--) {
        put_checked(&pair, rmas[count]);
        const char *used = weft_rma_plugin(rmas[count], 1 - test_rank());
        CHECK_THAT(!strcmp(used, name) && !strcmp(weft_comm_net(comm, 1 - test_rank()), name),
                   "%s was used, not %s", used, name);
        CHECK_OK(weft_rma_destroy(rmas[count]));
    }
    CHECK_OK(weft_win_destroy(pair.win));
}

static void work_on_a_stopped_rank(weft_comm_t *comm)
{
    pair_t pair = pair_open(comm, NULL);
    weft_rma_t *rma = context_open(comm);
    put_checked(&pair, rma);
    if (test_rank() == 0) {
        uint64_t old = 0;
        test_signal(1, SIGSTOP);
        test_sleep(0.1);
        CHECK_OK(weft_put_value(rma, 1, pair.win, 0, 40, 8, 0, NULL));
        CHECK_OK(weft_flush(rma, NULL));
        CHECK_OK(weft_fetch_add(rma, 1, pair.win, 0, 2, &old, NULL));
        CHECK_OK(weft_get(rma, 1, pair.win, 0, pair.win, 0, 8, NULL));
        CHECK_OK(weft_flush(rma, NULL));
        CHECK(old == 40 && *(uint64_t *)pair.at == 42);
        test_signal(1, SIGCONT);
    }
    CHECK_OK(weft_barrier(comm, NULL));
    CHECK_OK(weft_rma_destroy(rma));
    CHECK_OK(weft_win_destroy(pair.win));
}

void stopped_target_is_no_obstacle(void)
{
    fabric_require();
    run_pair(work_on_a_stopped_rank, "WEFT_IB_HCA=rxe0");
}

static void put_on_four_contexts(weft_comm_t *comm)
{
    put_on_contexts(comm, 4, "ib");
}

void contexts_spread_over_rails(void)
{
    fabric_require();
    CHECK_PART(part_on_rail_1(put_on_four_contexts, TWO_RAILS), 0.4, 0.6);
}

/* The ranks are near different rails, and no packet can cross. */
void one_sided_keeps_to_its_rail(void)
{
    fabric_require();
    test_run_t *run = test_job_run(
        &(test_job_t){2, put_on_four_contexts, .before_init = be_near_own_rail, .hosts = "ab",
                      .settings = TWO_RAILS "WEFT_CROSS_NIC=0 WEFT_LOG=debug"});
    CHECK_EQUAL(check_paths(run, 2, false), 2 * 2 * (1 + 4));
}

static bool is_idle_at_the_loss;

/* Of three contexts, one at least is on each rail. */
static void lose_rail_1(weft_comm_t *comm)
{
    pair_t pair = pair_open(comm, NULL);
    weft_rma_t *rmas[3];
    weft_status_t status = WEFT_OK;
    for (int i = 0; i < 3; i++)
        put_checked(&pair, rmas[i] = context_open(comm));
    if (test_rank() == 0)
        fabric_set_link("a1", false);
    for (double start = test_now(); is_idle_at_the_loss && test_now() < start + 2; test_sleep(0.02))
        CHECK_OK(weft_signal_read(rmas[0], 0, &(uint64_t){0}));
    for (int i = 0; i < 3 && status == WEFT_OK; i++) {
        if (is_idle_at_the_loss)
            put_checked(&pair, rmas[i]);
        else if (test_rank() == 0 && (status = weft_signal_add(rmas[i], 1, 0, 1, NULL)) == WEFT_OK)
            status = weft_flush(rmas[i], NULL);
    }
    if (!is_idle_at_the_loss)
        CHECK_ERROR(status ? status : weft_barrier(comm, NULL), WEFT_ERR_PEER,
                    "one-sided operations were lost", "rxe_a1");
    test_barrier();
    for (int i = 0; i < 3; i++)
        CHECK_OK(weft_rma_destroy(rmas[i]));
    CHECK_OK(weft_win_destroy(pair.win));
}

void lost_rail_moves_or_fails_a_context(void)
{
    fabric_require();
    run_pair(lose_rail_1, TWO_RAILS "WEFT_NET=ib");
    fabric_require();
    is_idle_at_the_loss = true;
    test_run_t *run = run_pair(lose_rail_1, TWO_RAILS "WEFT_NET=ib");
    CHECK_EQUAL(count_warnings(run, 0) + count_warnings(run, 1), 1);
}

/* Memory that cannot be written cannot be registered as a window. */
static void put_from_constant_memory(weft_comm_t *comm)
{
    void *memory =
        mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    pair_t pair = pair_open(comm, memory);
    weft_rma_t *rma = context_open(comm);
    if (test_rank() == 0) {
        test_fill(memory, WINDOW_BYTES, 1);
        CHECK(!mprotect(memory, WINDOW_BYTES, PROT_READ));
        CHECK_OK(weft_put(rma, 1, pair.win, 0, pair.win, 0, WINDOW_BYTES, 0, NULL));
    } else {
        CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
        CHECK_FILLED(memory, WINDOW_BYTES, 1);
    }
    CHECK_OK(weft_rma_destroy(rma));
    CHECK_OK(weft_win_destroy(pair.win));
}

void unregistered_window_goes_by_messages(void)
{
    fabric_require();
    test_run_t *run = run_pair(put_from_constant_memory, "WEFT_IB_HCA=rxe0");
    CHECK_EQUAL(count_warnings(run, 0), 1);
    CHECK_CONTAINS(test_job_stderr(run, 0), "leaves a window to messages");
}
