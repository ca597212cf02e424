#include "board.h"

#define PAGE_BYTES 4096
/* A slot is several times quicker to write once it has left its readers' own caches, so a lap is
 * twice as long as those. Ranks that share cores clear them for each other. */
#define LARGEST_RING ((size_t)2 << 20)
#define LARGEST_CROWDED_RING ((size_t)1 << 20)
#define SMALLEST_RING ((size_t)256 << 10)
/* Rings shrink to keep their sum within this, until they are the smallest. */
#define ALL_RINGS ((size_t)16 << 20)
/* Small slots go back to the start of the ring after this many of the longest, so as to touch few
 * pages. */
#define SLOTS_PER_LAP 1024
#define SLOTS_PER_CROWDED_LAP 32

_Static_assert(sizeof(cell_t) == CACHE_LINE, "a cell travels as one cache line");

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) & ~(unit - 1);
}

weft_status_t board_open(board_t *board, const weft_host_t *host, const weft_job_t *job,
                         const weft_group_t *group)
{
    bool crowded = group->crowding > 1;
    size_t ranks = (size_t)group->ranks, ring_bytes = crowded ? LARGEST_CROWDED_RING : LARGEST_RING;
    while (ring_bytes > SMALLEST_RING && ring_bytes * ranks > ALL_RINGS)
        ring_bytes /= 2;
    size_t desk_bytes = round_up(ranks * sizeof(desk_t), PAGE_BYTES);
    void *base;
    weft_status_t status = host->node_segment(group, "shm", desk_bytes + ranks * ring_bytes, &base);
    if (status != WEFT_OK)
        return status;
    /* The zeroed cells stand for lap 0. */
    *board = (board_t){.host = host,
                       .job = job,
                       .group = group,
                       .rank = group->rank,
                       .ranks = group->ranks,
                       .desks = base,
                       .rings = (char *)base + desk_bytes,
                       .ring_bytes = ring_bytes,
                       .slots_per_lap = crowded ? SLOTS_PER_CROWDED_LAP : SLOTS_PER_LAP,
                       .round = BOARD_CELLS - 1,
                       .settled = BOARD_CELLS - 1};
    return WEFT_OK;
}

/* A peer's cell is never more than one lap behind or ahead of the round that is looked for. */
static unsigned laps_ahead(uint64_t stamp, uint64_t round)
{
    return (stamp - round / BOARD_CELLS) & LAP_MASK;
}

bool board_look_closer(board_t *board, int peer, uint64_t round, uint64_t stamp)
{
    unsigned laps = laps_ahead(stamp, round);
    if (laps == 1 && round < board->round)
        return true;
    if (laps == LAP_MASK) {
        board->awaited = peer;
        board->awaited_round = round;
    } else {
        board->halted = true;
        board->host->coll->mismatch(board->group, peer);
    }
    return false;
}

bool board_settle(board_t *board, uint64_t round)
{
    if (round <= board->settled)
        return true;
    if (round != board->settling_round) {
        board->settling_round = round;
        board->settling = 0;
    }
    for (; board->settling < board->ranks; board->settling++)
        if (board->settling != board->rank && !board_look(board, board->settling, round))
            return false;
    board->settled = round;
    return true;
}

/* Where a slot of `bytes` would start. It never overlaps that of the round before, which peers
 * might not be able to finish with until this one is posted. */
static uint64_t place_slot(const board_t *board, size_t bytes)
{
    uint64_t previous = board->posted[board->round % BOARD_CELLS].slot_start;
    uint64_t next_lap = round_up(board->head, board->ring_bytes);
    size_t end = (board->head & (board->ring_bytes - 1)) + bytes;
    bool may_wrap = next_lap + bytes <= previous + board->ring_bytes;
    size_t lap =
        board->slots_per_lap * (bytes > board->longest_in_lap ? bytes : board->longest_in_lap);
    return end > board->ring_bytes || (may_wrap && end > lap) ? next_lap : board->head;
}

char *board_reserve(board_t *board, size_t bytes, uint32_t *slot)
{
    bytes = drifting_slot_bytes(bytes, 2 * CACHE_LINE);
    uint64_t start = place_slot(board, bytes), oldest = board->settled;
    while (oldest < board->round &&
           start + bytes > board->posted[oldest % BOARD_CELLS].slot_start + board->ring_bytes)
        oldest++;
    if (!board_settle(board, oldest))
        return NULL;
    board->posted[(board->round + 1) % BOARD_CELLS].slot_start = start;
    board->head = start + bytes;
    *slot = (uint32_t)(start & (board->ring_bytes - 1));
    if (*slot == 0 || bytes > board->longest_in_lap)
        board->longest_in_lap = bytes;
    return board->rings + (size_t)board->rank * board->ring_bytes + *slot;
}

void board_wake_sleepers(board_t *board)
{
    board->owes_wake = false;
    /* Pairs with board_arm: either the sleeper sees the post, or this sees the sleeper. */
    atomic_thread_fence(memory_order_seq_cst);
    _Atomic uint64_t *sleepers = board->desks[board->rank].sleepers;
    for (int first = 0; first < board->ranks; first += 64, sleepers++) {
        if (!atomic_load_explicit(sleepers, memory_order_relaxed))
            continue;
        for (uint64_t bits = atomic_exchange(sleepers, 0); bits; bits &= bits - 1) {
            int sleeper = first + __builtin_ctzll(bits);
            if (sleeper < board->ranks)
                board->host->wake(board->job, board->group->job_rank[sleeper]);
        }
    }
}

bool board_arm(board_t *board)
{
    atomic_fetch_or(&board->desks[board->awaited].sleepers[board->rank / 64],
                    (uint64_t)1 << board->rank % 64);
    uint64_t stamp = atomic_load(&board_cell(board, board->awaited, board->awaited_round)->stamp);
    return laps_ahead(stamp, board->awaited_round) == LAP_MASK;
}

void board_cancel(board_t *board)
{
    board->halted = true;
    atomic_store(&board->desks[board->rank].cancelled, 1);
    /* Pairs with board_loan_held: a peer that reads a later write to a buffer sees the flag. */
    atomic_thread_fence(memory_order_seq_cst);
}

bool board_loan_held(board_t *board, int peer)
{
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&board->desks[peer].cancelled, memory_order_relaxed))
        board->halted = true;
    return !board->halted;
}
