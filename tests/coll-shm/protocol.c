/* The protocol under schedules that real processes seldom produce. All ranks take turns in one
 * thread, and a rank that has armed is not run again until a peer wakes it. */
#include "calls.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#define LONGEST 300000

typedef struct rank {
    weft_group_t group;
    calls_t calls;
    weft_coll_shape_t shape;
    weft_coll_call_t call;
    uint8_t *send, *recv;
    size_t *arrays; /* of a v-form */
    bool running, asleep;
} rank_t;

static struct {
    int ranks, job_rank[BOARD_MAX_RANKS], mismatches;
    rank_t *rank;
    void *segment;
    size_t segment_bytes, buffer_bytes;
    bool lending;
} world;

static weft_status_t fail_quietly(weft_status_t status, const char *format, ...)
{
    (void)format;
    return status;
}

static void wake(const weft_job_t *job, int peer)
{
    (void)job;
    world.rank[peer].asleep = false;
}

static weft_status_t node_segment(const weft_group_t *group, const char *key, size_t bytes,
                                  void **base)
{
    (void)key;
    if (group->rank == 0)
        world.segment =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    world.segment_bytes = bytes;
    *base = world.segment;
    return *base == MAP_FAILED ? WEFT_ERR_NO_MEMORY : WEFT_OK;
}

static bool shared_find(const weft_job_t *job, const void *address, size_t bytes,
                        weft_shared_ref_t *ref)
{
    (void)job, (void)bytes;
    *ref = (weft_shared_ref_t){0, (uintptr_t)address};
    return world.lending;
}

static weft_status_t shared_map(const weft_job_t *job, int peer, weft_shared_ref_t ref,
                                size_t bytes, void **address)
{
    (void)job, (void)peer, (void)bytes;
    *address = (void *)(uintptr_t)ref.offset;
    return WEFT_OK;
}

static void mismatch(const weft_group_t *group, int peer)
{
    assert_int_not_equal(group->rank, peer);
    world.mismatches++;
}

static void open_world(int ranks, size_t buffer_bytes, double crowding)
{
    static const weft_coll_host_t coll = {.mismatch = mismatch};
    static const weft_host_t host = {.fail = fail_quietly,
                                     .wake = wake,
                                     .node_segment = node_segment,
                                     .shared_find = shared_find,
                                     .shared_map = shared_map,
                                     .coll = &coll};
    memset(&world, 0, sizeof world);
    world.ranks = ranks;
    world.buffer_bytes = buffer_bytes;
    world.rank = calloc((size_t)ranks, sizeof(rank_t));
    for (int i = 0; i < ranks; i++) {
        rank_t *rank = &world.rank[i];
        world.job_rank[i] = i;
        rank->group = (weft_group_t){
            .rank = i, .ranks = ranks, .job_rank = world.job_rank, .crowding = crowding};
        rank->send = calloc(buffer_bytes, 1);
        rank->recv = calloc(buffer_bytes, 1);
        rank->arrays = calloc(4 * (size_t)ranks, sizeof(size_t));
        assert_int_equal(board_open(&rank->calls.rounds.board, &host, NULL, &rank->group), WEFT_OK);
        assert_int_equal(calls_init(&rank->calls), WEFT_OK);
        if (i % 2 == 0)
            rank->calls.rounds.shortest_streamed = 1000;
    }
}

static int close_world(void **state)
{
    (void)state;
    for (int i = 0; i < world.ranks; i++) {
        rounds_free(&world.rank[i].calls.rounds);
        free(world.rank[i].send);
        free(world.rank[i].recv);
        free(world.rank[i].arrays);
    }
    free(world.rank);
    return munmap(world.segment, world.segment_bytes);
}

/* Each rank brings bytes that all equal its number plus that of the call. */
static weft_status_t start(int i, weft_collective_t collective, algorithm_t algorithm, size_t count,
                           int root)
{
    rank_t *rank = &world.rank[i];
    uint64_t sequence = rank->call.sequence + 1;
    rank->shape = (weft_coll_shape_t){0, collective, WEFT_UINT8, WEFT_SUM, root, 1, count};
    rank->call =
        (weft_coll_call_t){.shape = &rank->shape,
                           .sequence = sequence,
                           .signature = rank->call.signature * 31 + count * 1024 + (uint64_t)root,
                           .send = collective == WEFT_COLL_BROADCAST ? rank->recv : rank->send,
                           .recv = rank->recv};
    weft_coll_choice_t choice = {.algorithm = algorithm,
                                 .chunk_bytes = count % 5 == 1 ? count / 3 : 0};
    memset((void *)rank->call.send, (int)(sequence + (uint64_t)i), count);
    return calls_start(&rank->calls, &rank->call, &choice);
}

static weft_status_t progress(int i)
{
    bool moved;
    return calls_progress(&world.rank[i].calls, &moved);
}

static void check_result(int i)
{
    const rank_t *rank = &world.rank[i];
    size_t ranks = (size_t)world.ranks, count = rank->shape.count;
    if (count == 0 || (rank->shape.collective == WEFT_COLL_REDUCE && rank->shape.root != i))
        return;
    uint8_t wanted = rank->shape.collective == WEFT_COLL_BROADCAST
                         ? rank->call.sequence + (size_t)rank->shape.root
                         : rank->call.sequence * ranks + ranks * (ranks - 1) / 2;
    assert_int_equal(rank->recv[0], wanted);
    assert_int_equal(memcmp(rank->recv, rank->recv + 1, count - 1), 0);
}

static uint64_t scramble(uint64_t number)
{
    number *= 0x9e3779b97f4a7c15U;
    return (number ^ number >> 29) * 0xbf58476d1ce4e5b9U >> 16;
}

/* Long runs of one rooted collective let ranks get far ahead, with slots of very unlike sizes. */
static weft_status_t start_next(int i)
{
    static const weft_collective_t kinds[] = {WEFT_COLL_BROADCAST, WEFT_COLL_REDUCE,
                                              WEFT_COLL_BROADCAST, WEFT_COLL_ALLREDUCE};
    uint64_t sequence = world.rank[i].call.sequence, run = sequence / 150;
    uint64_t random = scramble(sequence);
    weft_collective_t collective = kinds[run % 4];
    size_t count = 1 + (random >> 16) % (LONGEST >> (run / 4 % 2 ? 6 + random % 9 : random % 15));
    bool sliced = collective != WEFT_COLL_BROADCAST && (random >> 8) % 40 == 0;
    return start(i, collective, sliced ? TWOSHOT : ONESHOT, count,
                 (int)(run % (size_t)world.ranks));
}

/* ---- Any call, with bytes that depend on their place ---- */

static uint8_t byte_of(const rank_t *rank, int sender, int receiver, size_t at)
{
    size_t block = patterns[rank->shape.collective].personal ? (size_t)receiver : 0;
    return (uint8_t)scramble(at + 1000003 * (rank->call.sequence + 61 * block + 7919 * sender));
}

/* Of a v-form's blocks, some are empty. Each pair's two are alike, so a rank may work in place. */
static size_t block_bytes(const rank_t *rank, int sender, int receiver)
{
    const pattern_t *pattern = &patterns[rank->shape.collective];
    uint64_t random = scramble(~rank->call.sequence);
    size_t room = world.buffer_bytes / (size_t)world.ranks;
    size_t most = random % (1 + (room >> ((random >> 40) % 2 ? (random >> 32) % 20 : 0)));
    if (!pattern->varied)
        return rank->shape.collective == WEFT_COLL_BARRIER ? 0 : most;
    bool pairs = rank->shape.collective == WEFT_COLL_ALLTOALLV;
    random = scramble(random + (pairs ? sender + receiver : pattern->personal ? receiver : sender));
    return random % 5 ? random % (most + 1) : 0;
}

/* Packs the blocks that rank `i` sends, or those that it receives. Gives where its own is. */
static size_t lay_out(int i, bool sending)
{
    rank_t *rank = &world.rank[i];
    size_t *counts = rank->arrays + (sending ? 0 : 2 * world.ranks);
    size_t *offsets = counts + world.ranks;
    for (int peer = 0; peer < world.ranks; peer++) {
        counts[peer] = sending ? block_bytes(rank, i, peer) : block_bytes(rank, peer, i);
        offsets[peer] = peer ? offsets[peer - 1] + counts[peer - 1] : 0;
        if (!patterns[rank->shape.collective].unsized)
            rank->shape.count = max_size(rank->shape.count, counts[peer]);
    }
    if (patterns[rank->shape.collective].varied) {
        *(sending ? &rank->call.send_counts : &rank->call.recv_counts) = counts;
        *(sending ? &rank->call.send_offsets : &rank->call.recv_offsets) = offsets;
    }
    return offsets[i];
}

/* Each rank decides for itself whether to lend and to work in place, or in some calls all do. */
static weft_status_t start_any(int i)
{
    rank_t *rank = &world.rank[i];
    uint64_t sequence = rank->call.sequence + 1, random = scramble(sequence);
    uint64_t own = scramble(random + (sequence % 2 ? (uint64_t)i : 0));
    weft_collective_t collective = random % (WEFT_COLL_ALLTOALLV + 1);
    const pattern_t *pattern = &patterns[collective];
    int root = pattern->from_root || pattern->to_root ? (int)((random >> 8) % world.ranks) : -1;
    bool sends = !pattern->from_root || i == root, receives = !pattern->to_root || i == root;
    rank->shape = (weft_coll_shape_t){0, collective, WEFT_UINT8, WEFT_SUM, root, 1};
    rank->call = (weft_coll_call_t){.shape = &rank->shape, sequence, .signature = random};
    rank->call.own_count = block_bytes(rank, i, i);
    rank->shape.count = pattern->unsized ? 0 : rank->call.own_count;
    rank->call.in_place = collective == WEFT_COLL_BROADCAST || (sends && receives && own % 3 == 0);
    size_t sent_at = sends && pattern->personal ? lay_out(i, true) : 0;
    size_t received_at = receives && !pattern->folds && !pattern->from_root ? lay_out(i, false) : 0;
    bool is_part = pattern->personal != (!pattern->folds && !pattern->from_root);
    uint8_t *send = rank->send, *recv = rank->call.in_place ? send : rank->recv;
    if (rank->call.in_place && is_part)
        send += received_at, recv += sent_at;
    rank->call.send = sends || rank->call.in_place ? send : NULL;
    rank->call.recv = receives ? recv : NULL;
    for (int peer = 0; sends && peer < (pattern->personal ? world.ranks : 1); peer++)
        for (size_t at = 0, bytes = block_bytes(rank, i, peer); at < bytes; at++)
            *send++ = byte_of(rank, i, peer, at);

    bool slices = pattern->folds && !pattern->personal && (random >> 20) % 2;
    weft_coll_choice_t choice = {.algorithm = slices ? TWOSHOT : ONESHOT,
                                 .chunk_bytes = (random >> 24) % 2 * (512 + random % 20000)};
    world.lending = (own >> 8) % 2;
    return calls_start(&rank->calls, &rank->call, &choice);
}

static void check_any(int i)
{
    const rank_t *rank = &world.rank[i];
    const pattern_t *pattern = &patterns[rank->shape.collective];
    const uint8_t *got = rank->call.recv;
    for (int block = 0; got && block < (pattern->folds || pattern->from_root ? 1 : world.ranks);
         block++) {
        int first = pattern->from_root ? rank->shape.root : block;
        int last = pattern->folds ? world.ranks - 1 : first;
        for (size_t at = 0, bytes = block_bytes(rank, first, i); at < bytes; at++) {
            uint8_t wanted = 0;
            for (int sender = first; sender <= last; sender++)
                wanted += byte_of(rank, sender, i, at);
            if (*got++ != wanted)
                fail_msg("call %d, rank %d: byte %zu of block %d", (int)rank->call.sequence, i, at,
                         block);
        }
    }
}

/* ---- Cases ---- */

/* A rank keeps the core until it would sleep, or for one step. */
static void run_schedule(uint64_t calls, weft_status_t (*begin)(int), void (*check)(int))
{
    for (uint64_t turn = 1;; turn++) {
        int i = (int)(scramble(turn / 97 % 2 ? turn : turn / 97) % (size_t)world.ranks), tried = 0;
        for (; tried < world.ranks; tried++, i = (i + 1) % world.ranks)
            if (world.rank[i].running ? !world.rank[i].asleep : world.rank[i].call.sequence < calls)
                break;
        if (tried == world.ranks)
            break;
        rank_t *rank = &world.rank[i];
        if (rank->running && calls_arm(&rank->calls) == WEFT_OK) {
            rank->asleep = true;
            continue;
        }
        world.lending = scramble(~turn) % 16 == 0;
        weft_status_t status = rank->running ? progress(i) : begin(i);
        assert_true(status >= WEFT_OK);
        rank->running = status == WEFT_PENDING;
        if (!rank->running)
            check(i);
    }
    for (int i = 0; i < world.ranks; i++)
        assert_false(world.rank[i].running);
    assert_int_equal(world.mismatches, 0);
}

static void no_wake_up_is_lost_and_no_slot_reused_early(void **state)
{
    (void)state;
    open_world(3, LONGEST, 1);
    run_schedule(4800, start_next, check_result);
}

static void nor_when_crowded(void **state)
{
    (void)state;
    open_world(5, LONGEST, 4);
    run_schedule(2400, start_next, check_result);
}

static void sleepers_past_the_first_64_are_woken(void **state)
{
    (void)state;
    open_world(70, LONGEST, 4);
    run_schedule(160, start_next, check_result);
}

static void the_largest_group_fits_a_bounded_segment(void **state)
{
    (void)state;
    open_world(BOARD_MAX_RANKS, 70000, 4);
    assert_true(world.segment_bytes <= (size_t)BOARD_MAX_RANKS * 262 * 1024);
    for (int i = 0; i < world.ranks; i++)
        world.rank[i].running = start(i, WEFT_COLL_ALLREDUCE, TWOSHOT, 70000, -1) == WEFT_PENDING;
    run_schedule(1, start_next, check_result);
}

static void every_collective_puts_every_byte_in_its_place(void **state)
{
    static const int ranks[] = {1, 2, 3, 6};
    for (size_t i = 0; i < sizeof ranks / sizeof ranks[0]; i++) {
        if (i)
            close_world(state);
        open_world(ranks[i], 100000, ranks[i] > 3 ? 1.5 : 1);
        run_schedule(400, start_any, check_any);
    }
}

static void a_cancelled_loan_never_ends_well(void **state)
{
    (void)state;
    open_world(2, LONGEST, 1);
    world.lending = true;
    assert_int_equal(start(0, WEFT_COLL_BROADCAST, ONESHOT, LONGEST, 0), WEFT_PENDING);
    board_cancel(&world.rank[0].calls.rounds.board);
    assert_int_equal(start(1, WEFT_COLL_BROADCAST, ONESHOT, LONGEST, 0), WEFT_PENDING);
    assert_int_equal(progress(1), WEFT_PENDING);
    assert_int_equal(calls_arm(&world.rank[1].calls), WEFT_OK);
}

static void two_roots_that_read_nothing_still_find_out(void **state)
{
    (void)state;
    open_world(2, 1, 1);
    for (int call = 0; call < BOARD_CELLS; call++)
        for (int i = 0; i < 2; i++)
            assert_int_equal(start(i, WEFT_COLL_BROADCAST, ONESHOT, 1, i),
                             call < BOARD_CELLS - 1 ? WEFT_OK : WEFT_PENDING);
    assert_int_equal(world.mismatches, 2);
}

static void a_slot_outside_the_ring_is_refused(void **state)
{
    (void)state;
    open_world(2, 1000, 1);
    assert_int_equal(start(0, WEFT_COLL_BROADCAST, ONESHOT, 1000, 0), WEFT_OK);
    const board_t *board = &world.rank[0].calls.rounds.board;
    board_cell(board, 0, board->round)->note.slot = (uint32_t)board->ring_bytes - 999;
    assert_int_equal(start(1, WEFT_COLL_BROADCAST, ONESHOT, 1000, 0), WEFT_ERR_SYSTEM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(no_wake_up_is_lost_and_no_slot_reused_early, close_world),
        cmocka_unit_test_teardown(nor_when_crowded, close_world),
        cmocka_unit_test_teardown(sleepers_past_the_first_64_are_woken, close_world),
        cmocka_unit_test_teardown(the_largest_group_fits_a_bounded_segment, close_world),
        cmocka_unit_test_teardown(every_collective_puts_every_byte_in_its_place, close_world),
        cmocka_unit_test_teardown(a_cancelled_loan_never_ends_well, close_world),
        cmocka_unit_test_teardown(two_roots_that_read_nothing_still_find_out, close_world),
        cmocka_unit_test_teardown(a_slot_outside_the_ring_is_refused, close_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
