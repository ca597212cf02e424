/* Random collectives on random layouts, with a random fault at a random moment. Every call that
 * succeeds is checked, every rank must end, and an error must be the one that the fault calls for.
 * Round R depends on TEST_SEED + R alone, so TEST_ROUNDS=1 repeats it. */
#include "network.h"
#include "trial.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define HOSTS 3
#define MOST_RANKS 6
#define MOST_BYTES ((size_t)512 << 10)
#define CALLS_AFTER_SHRINK 4
#define HANG_SECONDS 30

enum {
    FLAG_STARTED,
    FLAG_CALLS,
    FLAG_OVER, /* the fault has come, and has gone again if it does */
    FLAG_ENDED
};

typedef enum fault {
    KILL,
    KILL_TWO,
    PAUSE,
    FREEZE,
    FLAP,
    CUT,
    FAULT_COUNT
} fault_t;

static const struct {
    const char *name, *settings;
    weft_status_t status;
} faults[FAULT_COUNT] = {
    [KILL] = {"kill", "", WEFT_ERR_PEER},
    [KILL_TWO] = {"kill two", "", WEFT_ERR_PEER},
    [PAUSE] = {"stop and continue", "", WEFT_OK},
    [FREEZE] = {"stop", "WEFT_TIMEOUT=2", WEFT_ERR_TIMEOUT},
    [FLAP] = {"cut and mend a link", "", WEFT_OK},
    [CUT] = {"cut a link", "WEFT_PEER_TIMEOUT=2", WEFT_ERR_PEER},
};

static struct {
    uint64_t seed;
    fault_t fault;
    int ranks, victim, second_victim;
    int host_of[MOST_RANKS];
    bool silently; /* the switch drops the packets, and the host is not told */
} plan;

static int below(uint64_t *state, int limit)
{
    return (int)(test_random(state) % (uint64_t)limit);
}

static void draw_plan(uint64_t seed, uint64_t *state)
{
    plan.seed = *state = seed;
    plan.fault = (fault_t)(seed % FAULT_COUNT);
    plan.ranks = 3 + below(state, MOST_RANKS - 2);
    plan.victim = plan.second_victim = below(state, plan.ranks);
    if (plan.fault == KILL_TWO)
        plan.second_victim = (plan.victim + 1 + below(state, plan.ranks - 1)) % plan.ranks;
    plan.silently = below(state, 2);
    int hosts = 1 + below(state, HOSTS);
    for (int rank = 1; rank < plan.ranks; rank++)
        plan.host_of[rank] = below(state, hosts);
    if (plan.fault == FLAP || plan.fault == CUT)
        plan.host_of[1 + below(state, plan.ranks - 1)] = 1;
}

/* ---- Ranks ---- */

static void join_host(void)
{
    test_network_join(plan.host_of[test_rank()]);
}

static weft_status_t call_at_random(weft_comm_t *comm, uint64_t *state)
{
    test_call_t call = test_call_random(state, weft_comm_size(comm), MOST_BYTES);
    return test_call_run(comm, &call);
}

static weft_status_t work(weft_comm_t *comm)
{
    uint64_t state = plan.seed;
    weft_status_t status = WEFT_OK;
    for (int over = 0; status == WEFT_OK && !over; test_flag_raise(FLAG_CALLS)) {
        status = call_at_random(comm, &state);
        over = faults[plan.fault].status == WEFT_OK && test_flag_count(FLAG_OVER);
        if (status == WEFT_OK && below(&state, 4) == 0)
            status = weft_allreduce(comm, &over, &over, 1, WEFT_INT32, WEFT_MAX, NULL);
        else
            over = 0;
    }
    return status;
}

static bool error_names(int rank)
{
    char name[64];
    snprintf(name, sizeof name, "rank %d (host host%d)", rank, plan.host_of[rank]);
    return strstr(weft_last_error(), name);
}

/* Behind a cut link, the culprits are the ranks on the other side. */
static bool is_culprit(int rank)
{
    int cut = plan.host_of[plan.victim];
    if (plan.fault == CUT)
        return (plan.host_of[rank] == cut) != (plan.host_of[test_rank()] == cut);
    return rank == plan.victim || rank == plan.second_victim;
}

static void check_blame(void)
{
    for (int rank = 0; rank < plan.ranks; rank++)
        if (is_culprit(rank) && error_names(rank))
            return;
    FAIL("the error names no culprit");
}

static weft_comm_t *shrink_and_go_on(weft_comm_t *comm)
{
    int survivors = plan.ranks - (plan.fault == KILL_TWO ? 2 : 1);
    for (;;) {
        weft_comm_t *next = NULL;
        CHECK_OK(weft_comm_shrink(comm, NULL, &next));
        weft_comm_destroy(comm);
        comm = next;
        if (weft_comm_size(comm) == survivors)
            break;
        CHECK_STATUS(work(comm), WEFT_ERR_PEER);
    }
    uint64_t state = ~plan.seed;
    for (int call = 0; call < CALLS_AFTER_SHRINK; call++)
        CHECK_OK(call_at_random(comm, &state));
    return comm;
}

static void live(void)
{
    weft_comm_t *comm = test_init();
    test_flag_raise(FLAG_STARTED);
    weft_status_t status = work(comm);
    CHECK_STATUS(status, faults[plan.fault].status);
    if (status != WEFT_OK)
        check_blame();
    if (plan.fault == KILL || plan.fault == KILL_TWO)
        comm = shrink_and_go_on(comm);
    weft_comm_destroy(comm);
    if (plan.fault != KILL_TWO || test_rank() != plan.second_victim)
        test_flag_raise(FLAG_ENDED);
}

/* ---- The supervisor ---- */

static void set_cut(bool cut)
{
    if (plan.silently)
        test_network_set_silent(plan.host_of[plan.victim], 0, cut);
    else
        test_network_set_link(plan.host_of[plan.victim], 0, !cut);
}

static void await_ranks(int count)
{
    for (double limit = test_now() + HANG_SECONDS; test_flag_count(FLAG_ENDED) < count;) {
        CHECK_THAT(test_now() < limit, "a rank hangs");
        test_pause();
    }
}

static void strike(double seconds)
{
    switch (plan.fault) {
    case KILL:
    case KILL_TWO:
        test_signal(plan.victim, SIGKILL);
        test_sleep(seconds);
        test_signal(plan.second_victim, SIGKILL);
        await_ranks(plan.ranks - 1 - (plan.fault == KILL_TWO));
        return;
    case PAUSE:
    case FREEZE:
        test_signal(plan.victim, SIGSTOP);
        test_sleep(seconds);
        await_ranks(plan.fault == FREEZE ? plan.ranks - 1 : 0);
        test_signal(plan.victim, SIGCONT);
        break;
    default:
        set_cut(true);
        test_sleep(seconds);
        await_ranks(plan.fault == CUT ? plan.ranks : 0);
        set_cut(false);
    }
    test_flag_raise(FLAG_OVER);
    await_ranks(plan.ranks);
}

static void play_round(uint64_t seed)
{
    uint64_t state;
    char settings[128];
    draw_plan(seed, &state);
    snprintf(settings, sizeof settings, "WEFT_SECRET=chaos WEFT_PROGRESS_THREAD=%d %s",
             below(&state, 4) == 0, faults[plan.fault].settings);
    test_context("TEST_SEED=%" PRIu64 ": %s, rank %d of %d, %s", seed, faults[plan.fault].name,
                 plan.victim, plan.ranks, settings);
    test_run_t *run = test_job_start(
        &(test_job_t){plan.ranks, .main = live, .before_init = join_host, .settings = settings});
    test_flag_wait(FLAG_STARTED, plan.ranks);
    test_flag_wait(FLAG_CALLS, below(&state, 8 * plan.ranks));
    test_sleep(below(&state, 2000) * 1e-6);
    strike(below(&state, 350) * 1e-3);
    test_job_wait(run);
}

static void random_faults(void)
{
    uint64_t first = test_number("TEST_SEED", 1);
    uint64_t rounds = test_number("TEST_ROUNDS", (uint64_t)2 * FAULT_COUNT);
    test_network_create(HOSTS);
    test_network_add_link(0, TEST_IPV4);
    for (uint64_t round = 0; round < rounds; round++)
        play_round(first + round);
    printf("%" PRIu64 " rounds ended with the right data or the right error\n", rounds);
}

/* Each round has a limit of its own. */
static const test_case_t cases[] = {
    TEST_SUPERVISED(random_faults, .flags = TEST_SERIAL, .time_limit = 7200),
};

TEST_MAIN(cases)
