/* Lays out one rank's buffers for a call, fills them, and checks them afterwards. */
#include "calls.h"
#include "reference.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define GUARD_BYTES 64
#define GUARD 0xa5
#define UNWRITTEN 0x5c
#define HUGE_PAGE ((size_t)2 << 20)
/* A reduction's elements repeat, so that a long one costs no more arithmetic than a short one. The
 * period is prime, so that no chunk or offset of a power of two hides behind it. */
#define PERIOD 509

/* What the seed decides. */
enum choice {
    CHOICE_IN_PLACE,
    CHOICE_NONBLOCKING,
    CHOICE_UNALIGNED,
    CHOICE_SCATTERED,
    CHOICE_SEND_MEMORY,
    CHOICE_RECV_MEMORY,
    CHOICE_COUNT,
    CHOICE_IDLE,
    CHOICE_BYTES
};

typedef struct block {
    size_t offset, count; /* in elements, from the side's `data` */
} block_t;

/* The input or the output. In place, one of them lies inside the other's allocation. */
typedef struct side {
    int block_count;
    block_t *blocks;
    int first; /* the block that lies lowest; the others follow it in a circle */
    size_t elements;
    uint8_t *data;
    uint8_t *allocation; /* NULL if it has none of its own */
    size_t allocation_bytes;
    uint8_t *mirrored; /* the copy of `allocation`, or NULL */
    bool weft_memory;
    uint64_t digest;
} side_t;

struct trial {
    weft_comm_t *comm;
    test_call_t call;
    const collective_shape_t *shape;
    int rank, ranks;
    size_t width;
    bool in_place, nonblocking, scattered, has_digests;
    side_t send, recv;
    weft_request_t *request;
    weft_status_t status;
    char description[256];
};

static uint64_t decide(const trial_t *trial, enum choice choice, int first, int second)
{
    return reference_hash(~trial->call.seed, choice, (uint64_t)first << 32 | (uint64_t)second);
}

static bool is_among(const trial_t *trial, test_who_t who, enum choice choice)
{
    return who == TEST_EVERYBODY || (who == TEST_SOME && decide(trial, choice, trial->rank, 0) % 2);
}

static bool is_idle(const trial_t *trial, int rank)
{
    return trial->call.sparse && decide(trial, CHOICE_IDLE, rank, 0) % 4 == 0;
}

static size_t count_between(const trial_t *trial, int from, int to)
{
    const collective_shape_t *shape = trial->shape;
    if (!shape->varied)
        return trial->call.count;
    from = shape->recv.per_rank ? from : to;
    to = shape->send.per_rank ? to : from;
    /* An all-to-all-v can be in place only where each pair of ranks swaps equal counts. */
    bool swap = trial->call.in_place != TEST_NOBODY && from > to;
    uint64_t random = decide(trial, CHOICE_COUNT, swap ? to : from, swap ? from : to);
    if (is_idle(trial, from) || is_idle(trial, to) || random % (trial->call.sparse ? 2 : 8) == 0)
        return 0;
    return (random >> 8) % 4 ? (random >> 16) % (trial->call.count + 1) : trial->call.count;
}

static void lay_out(const trial_t *trial, side_t *side, const side_shape_t *shape)
{
    if (trial->call.collective == WEFT_COLL_BARRIER ||
        (shape->root_only && trial->rank != trial->call.root))
        return;
    side->block_count = shape->per_rank ? trial->ranks : 1;
    side->blocks = test_malloc((size_t)side->block_count * sizeof *side->blocks);
    bool scattered = trial->scattered && shape->per_rank;
    if (scattered)
        side->first = (int)(decide(trial, CHOICE_SCATTERED, trial->rank, 1) % (size_t)trial->ranks);
    for (int place = 0; place < side->block_count; place++) {
        int peer = (side->first + place) % side->block_count;
        size_t gap = scattered ? decide(trial, CHOICE_SCATTERED, trial->rank, 2 + peer) % 5 : 0;
        size_t count = side == &trial->send ? count_between(trial, trial->rank, peer)
                                            : count_between(trial, peer, trial->rank);
        side->blocks[peer] = (block_t){side->elements + gap, count};
        side->elements += gap + count;
    }
}

static uint8_t *block_data(const trial_t *trial, const side_t *side, int block)
{
    return side->data + side->blocks[block].offset * trial->width;
}

static size_t block_bytes(const trial_t *trial, const side_t *side, int block)
{
    return side->blocks[block].count * trial->width;
}

static void allocate(trial_t *trial, side_t *side, enum choice memory)
{
    size_t lead = GUARD_BYTES;
    if (is_among(trial, trial->call.unaligned, CHOICE_UNALIGNED))
        lead += 1 + 2 * (decide(trial, memory, trial->rank, 1) % 32);
    size_t bytes = lead + side->elements * trial->width + GUARD_BYTES;
    void *allocation = NULL;
    side->weft_memory = is_among(trial, trial->call.weft_memory, memory);
    if (side->weft_memory) {
        CHECK_OK(weft_mem_alloc(trial->comm, bytes, NULL, &allocation));
    } else if (bytes > 16 * HUGE_PAGE) {
        /* Page faults would take longer than the call. */
        CHECK(!posix_memalign(&allocation, HUGE_PAGE, bytes));
        madvise(allocation, bytes, MADV_HUGEPAGE);
    } else {
        allocation = test_malloc(bytes);
    }
    side->allocation = allocation;
    side->allocation_bytes = bytes;
    side->data = side->allocation + lead;
}

static void place_sides(trial_t *trial)
{
    side_t *send = &trial->send, *recv = &trial->recv;
    if (!trial->in_place) {
        allocate(trial, send, CHOICE_SEND_MEMORY);
        allocate(trial, recv, CHOICE_RECV_MEMORY);
        return;
    }
    const collective_shape_t *shape = trial->shape;
    bool gathers = shape->recv.per_rank && recv->block_count;
    side_t *outer = gathers || !send->block_count ? recv : send;
    side_t *inner = outer == send ? recv : send;
    allocate(trial, outer, CHOICE_SEND_MEMORY);
    bool is_one_block = inner->block_count && shape->send.per_rank != shape->recv.per_rank;
    inner->data = is_one_block ? block_data(trial, outer, trial->rank) : outer->data;
}

/* Writes or checks all the bytes of an allocation that are in no block. */
static void visit_guards(const trial_t *trial, const side_t *side, bool write)
{
    uint8_t *at = side->allocation;
    for (int place = 0; at && place <= side->block_count; place++) {
        bool last = place == side->block_count;
        int block = last ? 0 : (side->first + place) % side->block_count;
        uint8_t *end =
            last ? side->allocation + side->allocation_bytes : block_data(trial, side, block);
        for (; at < end; at++) {
            if (write)
                *at = GUARD;
            CHECK_THAT(*at == GUARD, "%s wrote outside its blocks, at byte %td of the %s",
                       trial->description, at - side->data,
                       side == &trial->send ? "input" : "output");
        }
        at += last ? 0 : block_bytes(trial, side, block);
    }
}

/* One period of a block's right contents, or all of them if nothing is reduced. */
typedef struct pattern {
    uint64_t seed; /* for test_fill */
    uint64_t period[PERIOD];
} pattern_t;

static size_t period_of(size_t count)
{
    return count < PERIOD ? count : PERIOD;
}

static void make_pattern(const trial_t *trial, const side_t *side, int block, pattern_t *pattern)
{
    const collective_shape_t *shape = trial->shape;
    bool is_input = side == &trial->send;
    int from = is_input ? trial->rank : shape->recv.per_rank ? block : trial->call.root;
    int to = !shape->send.per_rank ? 0 : is_input ? block : trial->rank;
    size_t count = period_of(side->blocks[block].count);
    pattern->seed = decide(trial, CHOICE_BYTES, from, to);
    if (shape->reduces && is_input)
        reference_input(&trial->call, from, to, pattern->period, count);
    else if (shape->reduces)
        reference_reduce(&trial->call, trial->ranks, to, pattern->period, count);
}

static void fill_input(const trial_t *trial, int block)
{
    pattern_t pattern;
    make_pattern(trial, &trial->send, block, &pattern);
    uint8_t *data = block_data(trial, &trial->send, block);
    size_t count = trial->send.blocks[block].count;
    if (!trial->shape->reduces)
        test_fill(data, count * trial->width, pattern.seed);
    for (size_t at = 0; trial->shape->reduces && at < count; at += PERIOD)
        memcpy(data + at * trial->width, pattern.period, period_of(count - at) * trial->width);
}

static void check_block(const trial_t *trial, const side_t *side, int block)
{
    pattern_t pattern;
    make_pattern(trial, side, block, &pattern);
    const char *name = side == &trial->send ? "input" : "output";
    const uint8_t *data = block_data(trial, side, block);
    size_t count = side->blocks[block].count, bytes = count * trial->width;
    if (!trial->shape->reduces) {
        size_t right = test_filled_length(data, bytes, pattern.seed);
        CHECK_THAT(right == bytes, "%s: byte %zu of %zu in %s block %d is wrong (0x%02x)",
                   trial->description, right, bytes, name, block, data[right]);
        return;
    }
    weft_type_t type = trial->call.type;
    for (size_t at = 0; at < count; at += PERIOD) {
        size_t length = period_of(count - at);
        size_t right = reference_compare(type, data + at * trial->width, pattern.period, length);
        CHECK_THAT(right == length,
                   "%s: element %zu of %zu in %s block %d is 0x%" PRIx64 ", not 0x%" PRIx64,
                   trial->description, at + right, count, name, block,
                   reference_load(type, data, at + right),
                   reference_load(type, pattern.period, right));
    }
}

static void describe(trial_t *trial)
{
    const test_call_t *call = &trial->call;
    snprintf(trial->description, sizeof trial->description,
             "%s(count %zu, %s, %s, root %d, seed %#" PRIx64 ") on rank %d of %d%s%s%s%s%s%s",
             trial->shape->name, call->count, weft_type_name(call->type), weft_op_name(call->op),
             call->root, call->seed, trial->rank, trial->ranks, trial->in_place ? ", in place" : "",
             trial->nonblocking ? ", non-blocking" : "", trial->scattered ? ", scattered" : "",
             trial->send.weft_memory ? ", input in weft memory" : "",
             trial->recv.weft_memory ? ", output in weft memory" : "",
             is_among(trial, call->unaligned, CHOICE_UNALIGNED) ? ", unaligned" : "");
}

const char *trial_describe(const trial_t *trial)
{
    return trial->description;
}

trial_t *trial_prepare(weft_comm_t *comm, const test_call_t *call)
{
    trial_t *trial = test_malloc(sizeof *trial);
    *trial = (trial_t){.comm = comm,
                       .call = *call,
                       .shape = &collective_shapes[call->collective],
                       .rank = weft_comm_rank(comm),
                       .ranks = weft_comm_size(comm),
                       .width = weft_type_size(call->type)};
    trial->in_place =
        call->collective == WEFT_COLL_BROADCAST || is_among(trial, call->in_place, CHOICE_IN_PLACE);
    trial->nonblocking = is_among(trial, call->nonblocking, CHOICE_NONBLOCKING);
    trial->scattered = trial->shape->varied && is_among(trial, call->scattered, CHOICE_SCATTERED);
    lay_out(trial, &trial->send, &trial->shape->send);
    lay_out(trial, &trial->recv, &trial->shape->recv);
    place_sides(trial);
    describe(trial);

    visit_guards(trial, &trial->send, true);
    visit_guards(trial, &trial->recv, true);
    for (int block = 0; trial->recv.allocation && block < trial->recv.block_count; block++)
        memset(block_data(trial, &trial->recv, block), UNWRITTEN,
               block_bytes(trial, &trial->recv, block));
    for (int block = 0; block < trial->send.block_count; block++)
        fill_input(trial, block);
    return trial;
}

static void mirror_in(const trial_t *trial, side_t *side)
{
    if (!trial->call.mirror || !side->allocation)
        return;
    side->mirrored = trial->call.mirror->allocate(side->allocation_bytes);
    trial->call.mirror->copy(side->mirrored, side->allocation, side->allocation_bytes);
}

static void mirror_out(const trial_t *trial, const side_t *side)
{
    if (trial->call.mirror && side->mirrored)
        trial->call.mirror->copy(side->allocation, side->mirrored, side->allocation_bytes);
}

static uint8_t *buffer_of(const trial_t *trial, const side_t *side)
{
    const side_t *outer = side->allocation       ? side
                          : side == &trial->send ? &trial->recv
                                                 : &trial->send;
    return outer->mirrored ? outer->mirrored + (side->data - outer->allocation) : side->data;
}

static call_side_t make_arguments(const trial_t *trial, const side_t *side)
{
    call_side_t arguments = {.buffer = side->elements ? buffer_of(trial, side) : NULL};
    if (!side->block_count)
        return arguments;
    size_t blocks = (size_t)side->block_count;
    arguments.count = side->blocks[0].count;
    arguments.counts = test_malloc(2 * blocks * sizeof(size_t));
    arguments.offsets = trial->scattered ? arguments.counts + blocks : NULL;
    for (size_t block = 0; block < blocks; block++) {
        arguments.counts[block] = side->blocks[block].count;
        arguments.counts[blocks + block] = side->blocks[block].offset;
    }
    return arguments;
}

/* Count and offset arrays need not outlive the call, even a non-blocking one. */
static void spoil_arguments(const side_t *side, call_side_t *arguments)
{
    if (arguments->counts)
        explicit_bzero(arguments->counts, 2 * (size_t)side->block_count * sizeof(size_t));
    free(arguments->counts);
}

void trial_start(trial_t *trial)
{
    mirror_in(trial, &trial->send);
    mirror_in(trial, &trial->recv);
    call_side_t send = make_arguments(trial, &trial->send);
    call_side_t recv = make_arguments(trial, &trial->recv);
    weft_opts_t opts = WEFT_OPTS(.request = trial->nonblocking ? &trial->request : NULL,
                                 .timeout = trial->call.timeout,
                                 .stream = trial->call.mirror ? trial->call.mirror->stream : NULL);
    bool has_options = trial->nonblocking || opts.timeout != 0 || opts.stream;
    trial->status =
        call_collective(trial->comm, &trial->call, &send, &recv, has_options ? &opts : NULL);
    CHECK_THAT(trial->status <= WEFT_OK &&
                   !trial->request == (trial->status || !trial->nonblocking),
               "%s gave %s and %s request", trial->description, weft_status_name(trial->status),
               trial->request ? "a" : "no");
    spoil_arguments(&trial->send, &send);
    spoil_arguments(&trial->recv, &recv);
}

static bool is_overwritten(const trial_t *trial, int input_block)
{
    if (!trial->in_place || !trial->recv.block_count)
        return false;
    if (!trial->shape->reduces)
        return trial->shape->send.per_rank && trial->shape->recv.per_rank;
    return !trial->shape->send.per_rank || input_block == trial->rank;
}

static void check_buffers(const trial_t *trial)
{
    visit_guards(trial, &trial->send, false);
    visit_guards(trial, &trial->recv, false);
    for (int block = 0; block < trial->send.block_count; block++)
        if (!is_overwritten(trial, block))
            check_block(trial, &trial->send, block);
    for (int block = 0; trial->status == WEFT_OK && block < trial->recv.block_count; block++)
        check_block(trial, &trial->recv, block);
}

static uint64_t digest(const side_t *side)
{
    uint64_t sum = 0;
    for (size_t at = 0; at + sizeof sum <= side->allocation_bytes; at += sizeof sum) {
        uint64_t word;
        memcpy(&word, side->allocation + at, sizeof word);
        sum += word * (2 * at + 1);
    }
    return sum;
}

static void end_call(trial_t *trial)
{
    if (trial->request)
        trial->status = weft_wait(trial->request);
    trial->request = NULL;
    const test_mirror_t *mirror = trial->call.mirror;
    if (mirror && mirror->stream && !trial->nonblocking && trial->status == WEFT_OK) {
        mirror->await(mirror->stream);
        trial->status = weft_comm_check(trial->comm);
    }
    mirror_out(trial, &trial->send);
    mirror_out(trial, &trial->recv);
    check_buffers(trial);
}

weft_status_t trial_wait(trial_t *trial)
{
    end_call(trial);
    trial->send.digest = digest(&trial->send);
    trial->recv.digest = digest(&trial->recv);
    trial->has_digests = true;
    return trial->status;
}

static void free_side(const trial_t *trial, side_t *side)
{
    mirror_out(trial, side);
    if (side->mirrored)
        trial->call.mirror->release(side->mirrored);
    CHECK_THAT(!trial->has_digests || side->digest == digest(side),
               "%s wrote to its buffers after it had ended", trial->description);
    if (side->weft_memory)
        CHECK_OK(weft_mem_free(trial->comm, side->allocation));
    else
        free(side->allocation);
    free(side->blocks);
}

void trial_free(trial_t *trial)
{
    CHECK_THAT(!trial->request, "%s was never waited for", trial->description);
    free_side(trial, &trial->send);
    free_side(trial, &trial->recv);
    free(trial);
}

static trial_t *run_to_end(weft_comm_t *comm, const test_call_t *call)
{
    trial_t *trial = trial_prepare(comm, call);
    trial_start(trial);
    end_call(trial);
    return trial;
}

weft_status_t test_call_run(weft_comm_t *comm, const test_call_t *call)
{
    trial_t *trial = run_to_end(comm, call);
    weft_status_t status = trial->status;
    trial_free(trial);
    return status;
}

void test_check_call(const char *file, int line, weft_comm_t *comm, const test_call_t *call)
{
    trial_t *trial = run_to_end(comm, call);
    test_check_status(file, line, trial->description, trial->status, WEFT_OK, NULL);
    trial_free(trial);
}
