/* Puts and gets. */
#include "suite.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NAME_BYTES 32

static void note_native(void *best, const weft_plugin_report_t *report)
{
    if (!*(char *)best && !strcmp(report->kind, "rma") && report->chosen &&
        strcmp(report->name, "message") != 0)
        snprintf(best, NAME_BYTES, "%s", report->name);
}

/* The name of the net plugin's own RMA plugin, or NULL. Those listed must have one. ucx has one
 * only on RDMA, and a vendor's plugin may have none, or one of another name. */
static const char *native_plugin(void)
{
    static char best[NAME_BYTES];
    const char *net = test_net();
    if (!strcmp(net, "shm") || !strcmp(net, "ib") || !strcmp(net, "ib-cast") || !strcmp(net, "ofi"))
        return net;
    CHECK_OK(weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), best, note_native}));
    return *best ? best : NULL;
}

void plugin_follows_the_net(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    weft_rma_t *rma = context_open(comm, 1);
    CHECK_OK(weft_signal_add(rma, peer, 0, 1, NULL));
    CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
    const char *wanted = getenv("WEFT_RMA");
    if (!wanted)
        wanted = native_plugin();
    const char *used = weft_rma_plugin(rma, peer);
    CHECK_THAT(!strcmp(used, wanted ? wanted : "message"), "%s was used", used);
    CHECK(!strcmp(weft_rma_plugin(rma, test_rank()), "self") && !weft_rma_plugin(rma, 2));
    fence(comm, rma);
    CHECK_OK(weft_rma_destroy(rma));
}

/* Not all of libfabric's providers have atomics; those behind ofi_rxm do. */
static bool has_native_atomics(void)
{
    return !getenv("TEST_NO_NATIVE_ATOMICS") &&
           (strcmp(test_net(), "ofi") != 0 || getenv("WEFT_OFI_PROVIDER"));
}

static void work_without_the_carrier(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    weft_rma_t *rma = context_open(comm, 1);
    window_t window = window_open(comm, MEMORY_WEFT, 20 * KIB);
    test_fill(window.at, 5 * KIB, 1);
    CHECK_OK(
        weft_put(rma, peer, window.win, 5 * KIB, window.win, 0, 5 * KIB, WEFT_NO_SIGNAL, NULL));
    CHECK_OK(weft_flush(rma, NULL));
    CHECK_OK(weft_get(rma, peer, window.win, 10 * KIB, window.win, 5 * KIB, 5 * KIB, NULL));
    fence(comm, rma);
    CHECK_FILLED(window.at + 10 * KIB, 5 * KIB, 1);
    if (has_native_atomics()) {
        CHECK_OK(weft_fetch_add(rma, peer, window.win, 15 * KIB, 5, NULL, NULL));
        CHECK_OK(weft_compare_swap(rma, peer, window.win, 15 * KIB, 5, 9, NULL, NULL));
        CHECK_OK(weft_signal_add(rma, peer, 0, 1, NULL));
        CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
        CHECK_EQUAL(*word_at(&window, 15 * KIB / 8), 9);
    }
    fence(comm, rma);
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

static void be_told_of_the_carrier(weft_comm_t *comm)
{
    weft_rma_t *rma = NULL;
    CHECK_ERROR(weft_rma_create(comm, 1, NULL, &rma), WEFT_ERR_UNSUPPORTED, "WEFT_RMA");
}

/* All other cases would also pass if the plugin declined everything. */
static void do_without_the_carrier(weft_comm_t *comm)
{
    (native_plugin() ? work_without_the_carrier : be_told_of_the_carrier)(comm);
}

void operations_are_native(void)
{
    const char *named = getenv("WEFT_RMA"), *folders = getenv("WEFT_PLUGIN_PATH");
    if (!named || !strcmp(named, "message")) {
        test_job_run(&(test_job_t){2, do_without_the_carrier, .settings = "WEFT_RMA=^message"});
        return;
    }
    /* The carrier joins any list of names, so an unusable file has to shadow it. */
    char *file = NULL, *search = NULL;
    CHECK(asprintf(&file, "%s/weft-rma-message.so", test_directory()) >= 0);
    CHECK(asprintf(&search, "%s:%s", test_directory(), folders ? folders : "") >= 0);
    CHECK(!symlink("/dev/null", file) && !setenv("WEFT_PLUGIN_PATH", search, 1));
    free(file);
    free(search);
    test_job_run(&(test_job_t){2, work_without_the_carrier});
}

/* Puts at an odd offset, and gets it back with a byte to either side. */
static void put_and_get(weft_rma_t *rma, int peer, window_t *local, window_t *remote, size_t bytes)
{
    size_t offset = 1 + bytes % 7;
    test_context("%zu bytes with rank %d, memory %d to %d", bytes, peer, local->memory,
                 remote->memory);
    CHECK_OK(weft_put_value(rma, peer, remote->win, offset - 1, 0xa5, 1, WEFT_NO_SIGNAL, NULL));
    CHECK_OK(weft_put_value(rma, peer, remote->win, offset + bytes, 0x5a, 1, WEFT_NO_SIGNAL, NULL));
    CHECK_OK(weft_flush(rma, NULL));
    test_fill(local->at + 3, bytes + 1, bytes);
    CHECK_OK(weft_put(rma, peer, remote->win, offset, local->win, 3, bytes, WEFT_NO_SIGNAL, NULL));
    CHECK_OK(weft_flush(rma, NULL));
    memset(local->at, 0, bytes + 4);
    CHECK_OK(weft_get(rma, peer, local->win, 0, remote->win, offset - 1, bytes + 2, NULL));
    CHECK_OK(weft_flush(rma, NULL));
    CHECK(local->at[0] == 0xa5 && local->at[bytes + 1] == 0x5a && !local->at[bytes + 2]);
    CHECK_FILLED(local->at + 1, bytes, bytes);
}

void puts_and_gets_of_all_sizes(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 0);
    size_t largest = test_time_scale() > 1 ? 64 * KIB : MIB;
    EACH_MEMORY (kind) {
        window_t remote = window_open(comm, kind, largest + 16);
        window_t local = window_open(comm, test_rank() ? MEMORY_WEFT : MEMORY_MALLOC, largest + 16);
        for (size_t power = 1; power <= largest; power *= 2)
            for (size_t bytes = power - 1; bytes <= power + 1; bytes++)
                put_and_get(rma, 1 - test_rank(), &local, &remote, bytes);
        fence(comm, rma);
        put_and_get(rma, test_rank(), &local, &remote, 1000);
        window_close(&local);
        window_close(&remote);
    }
    CHECK_OK(weft_rma_destroy(rma));
}

void longer_than_one_operation(weft_comm_t *comm)
{
    const size_t bytes = 16 * MIB + 4099;
    weft_rma_t *rma = context_open(comm, 1);
    window_t window = window_open(comm, MEMORY_WEFT, bytes);
    if (test_rank() == 0) {
        test_fill(window.at, bytes, 1);
        CHECK_OK(
            weft_put(rma, 1, window.win, 0, window.win, 0, bytes, 0, &WEFT_OPTS(.counter = 1)));
        CHECK_OK(weft_counter_wait(rma, 1, 1, NULL));
        memset(window.at, 0, bytes);
        CHECK_OK(weft_get(rma, 1, window.win, 0, window.win, 0, bytes, &WEFT_OPTS(.counter = 1)));
        CHECK_OK(weft_counter_wait(rma, 1, 2, NULL));
    } else {
        CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
    }
    CHECK_FILLED(window.at, bytes, 1);
    fence(comm, rma);
    CHECK_EQUAL(signal_now(rma, 0), test_rank());
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

void windows_differ_by_rank(weft_comm_t *comm)
{
    static const size_t sizes[] = {0, 13, 70000};
    int rank = test_rank();
    weft_rma_t *rma = context_open(comm, rank);
    EACH_MEMORY (kind) {
        window_t window = window_open(comm, kind, sizes[rank]);
        for (int peer = 0; peer < 3; peer++) {
            CHECK_EQUAL(weft_win_bytes(window.win, peer), sizes[peer]);
            CHECK_OK(weft_put(rma, peer, window.win, sizes[peer], window.win, 0, 0, WEFT_NO_SIGNAL,
                              NULL));
            CHECK_STATUS(
                weft_put_value(rma, peer, window.win, sizes[peer], 1, 1, WEFT_NO_SIGNAL, NULL),
                WEFT_ERR_INVALID);
            CHECK_STATUS(weft_signal_add(rma, peer, peer, 1, NULL), WEFT_ERR_INVALID);
            if (peer)
                CHECK_OK(weft_put_value(rma, peer, window.win, sizes[peer] - 1 - (size_t)rank,
                                        (uint64_t)rank + 1, 1, peer - 1, NULL));
        }
        if (rank) {
            CHECK_OK(weft_signal_wait(rma, rank - 1, 3 * ((uint64_t)kind + 1), NULL));
            CHECK(!memcmp(window.at + sizes[rank] - 4, "\0\3\2\1", 4));
        }
        fence(comm, rma);
        window_close(&window);
    }
    CHECK_OK(weft_rma_destroy(rma));
}

void values_are_put_as_given(weft_comm_t *comm)
{
    const uint64_t value = 0x8877665544332211;
    weft_rma_t *rma = context_open(comm, 1);
    EACH_MEMORY (kind) {
        window_t window = window_open(comm, kind, 9 * sizeof(value));
        for (size_t bytes = 0; bytes <= 8; bytes++)
            CHECK_OK(
                weft_put_value(rma, 1 - test_rank(), window.win, 8 * bytes, value, bytes, 0, NULL));
        CHECK_OK(weft_signal_wait(rma, 0, 9 * ((uint64_t)kind + 1), NULL));
        for (size_t bytes = 0; bytes <= 8; bytes++)
            CHECK_EQUAL(*word_at(&window, bytes),
                        bytes ? value & UINT64_MAX >> (64 - 8 * bytes) : 0);
        fence(comm, rma);
        window_close(&window);
    }
    CHECK_OK(weft_rma_destroy(rma));
}

/* A window has a cell for each origin and turn. Every rank draws all ranks' operations. */
#define TURNS 12
#define CELL_BYTES (20 * KIB)

typedef struct draw {
    int target, context;
    size_t cell, offset, bytes;
    uint64_t seed;
} draw_t;

static draw_t draw(uint64_t round, int origin, int turn)
{
    uint64_t state =
        test_number("TEST_SEED", 1) + (round * 64 + (uint64_t)origin) * TURNS + (uint64_t)turn;
    draw_t drawn = {(int)(test_random(&state) % (uint64_t)test_ranks()),
                    (int)(test_random(&state) % 2), (size_t)(origin * TURNS + turn) * CELL_BYTES};
    drawn.bytes = test_random(&state) % CELL_BYTES;
    drawn.bytes >>= test_random(&state) % 12;
    drawn.offset = drawn.cell + test_random(&state) % (CELL_BYTES - drawn.bytes);
    drawn.seed = test_random(&state);
    return drawn;
}

void random_traffic_matches_a_model(weft_comm_t *comm)
{
    int rank = test_rank();
    size_t bytes = (size_t)test_ranks() * TURNS * CELL_BYTES;
    weft_rma_t *rmas[] = {context_open(comm, 0), context_open(comm, 0)};
    window_t remote = window_open(comm, rank == 1 ? MEMORY_MALLOC : MEMORY_WEFT, bytes);
    window_t local = window_open(comm, rank == 2 ? MEMORY_MALLOC : MEMORY_WEFT, bytes);
    uint8_t *model = memset(test_malloc(bytes), 0, bytes);
    for (int round = 0; round < rounds(20); round++) {
        for (int turn = 0; turn < TURNS; turn++) {
            draw_t put = draw((uint64_t)round, rank, turn);
            test_fill(local.at + put.cell, put.bytes, put.seed);
            CHECK_OK(weft_put(rmas[put.context], put.target, remote.win, put.offset, local.win,
                              put.cell, put.bytes, WEFT_NO_SIGNAL, NULL));
        }
        CHECK_OK(weft_flush(rmas[0], NULL));
        fence(comm, rmas[1]);
        for (int i = 0; i < test_ranks() * TURNS; i++) {
            draw_t put = draw((uint64_t)round, i / TURNS, i % TURNS);
            if (put.target == rank)
                test_fill(model + put.offset, put.bytes, put.seed);
        }
        CHECK_THAT(!memcmp(model, remote.at, bytes), "round %d differs", round);

        int other = (rank + 1 + round) % test_ranks();
        for (int turn = 0; turn < TURNS; turn++) {
            draw_t get = draw((uint64_t)round, other, turn);
            memset(local.at + get.cell, 0, get.bytes);
            CHECK_OK(weft_get(rmas[round % 2], get.target, local.win, get.cell, remote.win,
                              get.offset, get.bytes, NULL));
        }
        fence(comm, rmas[round % 2]);
        for (int turn = 0; turn < TURNS; turn++) {
            draw_t get = draw((uint64_t)round, other, turn);
            CHECK_FILLED(local.at + get.cell, get.bytes, get.seed);
        }
    }
    free(model);
    window_close(&local);
    window_close(&remote);
    CHECK_OK(weft_rma_destroy(rmas[0]));
    CHECK_OK(weft_rma_destroy(rmas[1]));
}

void counters_and_requests_free_the_source(weft_comm_t *comm)
{
    const size_t bytes = 100 * KIB;
    int peer = 1 - test_rank();
    weft_rma_t *rma = context_open(comm, 0);
    EACH_MEMORY (kind) {
        window_t source = window_open(comm, kind, bytes),
                 target = window_open(comm, kind, 4 * bytes);
        for (uint64_t i = 0; i < 4; i++) {
            weft_request_t *request = NULL;
            test_fill(source.at, bytes, i);
            CHECK_OK(weft_put(
                rma, peer, target.win, i * bytes, source.win, 0, bytes, WEFT_NO_SIGNAL,
                &WEFT_OPTS(.request = i % 2 ? &request : NULL, .counter = WEFT_MAX_COUNTER)));
            CHECK_OK(request ? weft_wait(request)
                             : weft_counter_wait(rma, WEFT_MAX_COUNTER, i + 1, NULL));
        }
        memset(source.at, 0, bytes);
        CHECK_OK(weft_barrier(comm, NULL));
        for (uint64_t i = 0; i < 4; i++)
            CHECK_FILLED(target.at + i * bytes, bytes, i);
        uint64_t used = 0, unused = 1;
        CHECK_OK(weft_counter_read(rma, WEFT_MAX_COUNTER, &used));
        CHECK_OK(weft_counter_read(rma, 1, &unused));
        CHECK(used == 4 && !unused);
        CHECK_OK(weft_counter_reset(rma, WEFT_MAX_COUNTER));
        window_close(&source);
        window_close(&target);
    }
    CHECK_OK(weft_rma_destroy(rma));
}

/* Calls with a request get past a stopped target; the others wait for it. */
void full_queue_waits(weft_comm_t *comm)
{
    enum {
        DETACHED = 300,
        ALL = 2000
    };
    weft_rma_t *rma = context_open(comm, 1);
    EACH_MEMORY (kind) {
        window_t window = window_open(comm, kind, ALL * sizeof(uint64_t));
        weft_request_t *requests[DETACHED];
        test_barrier();
        if (test_rank() == 0) {
            test_signal(1, SIGSTOP);
            for (uint64_t i = 0; i < ALL; i++) {
                if (i == DETACHED)
                    test_signal(1, SIGCONT);
                CHECK_OK(weft_put_value(rma, 1, window.win, 8 * i, i + 1, 8,
                                        i % 10 == 9 ? 0 : WEFT_NO_SIGNAL,
                                        &WEFT_OPTS(.request = i < DETACHED ? &requests[i] : NULL)));
            }
            for (int i = 0; i < DETACHED; i++)
                CHECK_OK(weft_wait(requests[i]));
        } else {
            CHECK_OK(weft_signal_wait(rma, 0, ALL / 10 * ((uint64_t)kind + 1), NULL));
            for (uint64_t i = 0; i < ALL; i++)
                CHECK_EQUAL(*word_at(&window, i), i + 1);
        }
        fence(comm, rma);
        window_close(&window);
    }
    CHECK_OK(weft_rma_destroy(rma));
}

/* Neither rank is inside weft when the other needs it. */
void target_may_compute(weft_comm_t *comm)
{
    const size_t bytes = 200 * KIB;
    EACH_MEMORY (kind) {
        weft_rma_t *rma = context_open(comm, 1);
        window_t window = window_open(comm, kind, bytes);
        if (test_rank() == 0) {
            uint64_t old = 1;
            CHECK_OK(weft_fetch_add(rma, 1, window.win, 0, 5, &old, NULL));
            CHECK_EQUAL(old, 0);
            test_flag_raise(0);
            test_fill(window.at, bytes, 1);
            CHECK_OK(weft_put(rma, 1, window.win, 0, window.win, 0, bytes, 0, NULL));
            test_flag_wait(1, (int)kind + 1);
        } else {
            test_flag_wait(0, (int)kind + 1);
            CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
            CHECK_FILLED(window.at, bytes, 1);
            test_flag_raise(1);
        }
        fence(comm, rma);
        window_close(&window);
        CHECK_OK(weft_rma_destroy(rma));
    }
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Windows are destroyed in another order on each rank, so their slots come to differ. */
void windows_and_contexts_come_and_go(weft_comm_t *comm)
{
    int peer = 1 - test_rank(), descriptors = 0;
    for (int round = 0; round < rounds(20); round++) {
        weft_rma_t *rma = context_open(comm, 1);
        window_t windows[] = {window_open(comm, MEMORY_WEFT, 8),
                              window_open(comm, MEMORY_MALLOC, 8)};
        for (int i = 0; i < 2; i++)
            CHECK_OK(weft_put_value(rma, peer, windows[i].win, 0, 1, 8, WEFT_NO_SIGNAL, NULL));
        fence(comm, rma);
        window_close(&windows[peer]);
        window_t third = window_open(comm, round % MEMORY_KINDS, 8);
        CHECK_OK(weft_put_value(rma, peer, third.win, 0, 100 + (uint64_t)round, 8, 0, NULL));
        CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
        CHECK(*word_at(&third, 0) == 100 + (uint64_t)round &&
              *word_at(&windows[test_rank()], 0) == 1);
        fence(comm, rma);
        if (round == 1)
            descriptors = count_descriptors();
        CHECK(round < 2 || count_descriptors() <= descriptors + 4);
        CHECK_OK(weft_rma_destroy(rma));
        window_close(&third);
        window_close(&windows[test_rank()]);
    }
}
