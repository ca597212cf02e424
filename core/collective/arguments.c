/* Refuses a collective's bad arguments before any data moves. */
#include "base/error.h"
#include "collective.h"

#include <stdlib.h>
#include <string.h>

typedef struct span {
    uintptr_t begin, end;
    bool written;
} span_t;

static PER_CALL weft_status_t check_shape(const weft_group_t *group, invocation_t *call)
{
    call->element_bytes = weft_type_size(call->type);
    if (UNLIKELY(!call->element_bytes))
        return error_set(WEFT_ERR_INVALID, "%s was given type %d, which is not a weft_type_t",
                         call_name(call->collective), (int)call->type);
    if (UNLIKELY((unsigned)call->op > WEFT_BXOR))
        return error_set(WEFT_ERR_INVALID, "%s was given operator %d, which is not a weft_op_t",
                         call_name(call->collective), (int)call->op);
    if (UNLIKELY((call->op >= WEFT_BAND && call->type > WEFT_BOOL) ||
                 (call->op == WEFT_AVG && call->type == WEFT_BOOL)))
        return error_set(
            WEFT_ERR_INVALID, "%s cannot apply the operator %s to %s; use another type or operator",
            call_name(call->collective), weft_op_name(call->op), weft_type_name(call->type));
    if (!call->rooted)
        call->root = -1;
    else if (UNLIKELY((unsigned)call->root >= (unsigned)group->ranks))
        return error_set(WEFT_ERR_INVALID,
                         "%s was given root %d, but the communicator's ranks are 0 to %d",
                         call_name(call->collective), call->root, group->ranks - 1);
    return WEFT_OK;
}

/* Gives the number of elements up to the end of the last block, or SIZE_MAX if that overflows. */
static size_t copy_arrays(side_t *side, int ranks, size_t *counts)
{
    size_t *offsets = counts + ranks;
    size_t extent = 0, total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        size_t end;
        counts[rank] = side->counts[rank];
        offsets[rank] = side->offsets ? side->offsets[rank] : total;
        if (__builtin_add_overflow(offsets[rank], counts[rank], &end) ||
            __builtin_add_overflow(total, counts[rank], &total))
            return SIZE_MAX;
        if (counts[rank] && end > extent)
            extent = end;
    }
    side->counts = counts;
    side->offsets = offsets;
    return extent;
}

/* Finds the bytes from the buffer's start to the end of its last block. */
static PER_CALL weft_status_t measure(const invocation_t *call, side_t *side, const char *name,
                                      int ranks, size_t *arrays, span_t *span)
{
    size_t elements = side->count, bytes;
    if (side->layout == LAYOUT_EVEN && __builtin_mul_overflow(side->count, ranks, &elements))
        elements = SIZE_MAX;
    if (arrays && side->layout == LAYOUT_UNEVEN) {
        if (!side->counts)
            return error_set(WEFT_ERR_INVALID, "%s was given NULL for its %s counts",
                             call_name(call->collective), name);
        elements = copy_arrays(side, ranks, arrays);
    }
    /* Plugins may keep partial results wider, so leave them room to count. */
    if (UNLIKELY(__builtin_mul_overflow(elements, call->element_bytes, &bytes) ||
                 bytes > PTRDIFF_MAX / 8))
        return error_set(WEFT_ERR_INVALID,
                         "%s was given a count or offset at which the size of its %s buffer "
                         "overflows; they are in elements, and cannot be negative",
                         call_name(call->collective), name);
    if (UNLIKELY(!side->buffer && bytes))
        return error_set(WEFT_ERR_INVALID, "%s was given a NULL %s buffer for %zu elements",
                         call_name(call->collective), name, elements);
    side->extent = bytes;
    *span = (span_t){(uintptr_t)side->buffer, (uintptr_t)side->buffer + bytes};
    return WEFT_OK;
}

static PER_CALL span_t block_of(const invocation_t *call, const side_t *side, int rank)
{
    size_t offset = side->layout == LAYOUT_EVEN ? side->count * (size_t)rank : 0;
    size_t count = side->count;
    if (side->layout == LAYOUT_UNEVEN) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): copy_arrays() has set them */
        offset = side->offsets[rank];
        count = side->counts[rank];
    }
    uintptr_t begin = (uintptr_t)side->buffer + offset * call->element_bytes;
    return (span_t){begin, begin + count * call->element_bytes, side == &call->recv};
}

static PER_CALL bool is_in_place(const weft_group_t *group, const invocation_t *call)
{
    const side_t *send = &call->send, *recv = &call->recv;
    if (!send->buffer || !recv->buffer)
        return false;
    if (send->layout != recv->layout)
        return block_of(call, send, group->rank).begin == block_of(call, recv, group->rank).begin;
    if (send->buffer != recv->buffer)
        return false;
    for (int rank = 0; send->layout == LAYOUT_UNEVEN && rank < group->ranks; rank++)
        if (send->counts[rank] != recv->counts[rank] ||
            (send->counts[rank] && send->offsets[rank] != recv->offsets[rank]))
            return false;
    return true;
}

static bool is_ascending(const side_t *side, int ranks)
{
    size_t end = 0;
    for (int rank = 0; side->layout == LAYOUT_UNEVEN && rank < ranks; rank++) {
        if (!side->counts[rank])
            continue;
        if (side->offsets[rank] < end)
            return false;
        end = side->offsets[rank] + side->counts[rank];
    }
    return true;
}

static int by_begin(const void *left, const void *right)
{
    uintptr_t a = ((const span_t *)left)->begin, b = ((const span_t *)right)->begin;
    return (a > b) - (a < b);
}

static weft_status_t refuse_overlap(weft_collective_t collective)
{
    return error_set(
        WEFT_ERR_INVALID,
        "%s was given a recv buffer or block that overlaps other data of the call; use "
        "separate buffers, or the in-place layout that weft.h gives",
        call_name(collective));
}

/* The exact test, for uneven blocks that interleave or are out of order. */
static weft_status_t check_blocks(const weft_group_t *group, const invocation_t *call)
{
    span_t *spans = malloc(2 * (size_t)group->ranks * sizeof(*spans));
    if (!spans)
        return WEFT_ERR_NO_MEMORY;
    size_t count = 0;
    const side_t *sides[] = {&call->send, &call->recv};
    for (int i = 0; i < 2; i++) {
        for (int rank = 0; rank < group->ranks; rank++) {
            bool exists = sides[i]->layout != LAYOUT_ONE || rank == group->rank;
            bool is_output_too = call->in_place && sides[i] == &call->send &&
                                 (rank == group->rank || call->recv.layout != LAYOUT_ONE);
            span_t span = block_of(call, sides[i], rank);
            if (exists && !is_output_too && span.begin != span.end)
                spans[count++] = span;
        }
    }
    qsort(spans, count, sizeof(*spans), by_begin);
    uintptr_t any_end = 0, written_end = 0;
    bool overlap = false;
    for (size_t i = 0; i < count; i++) {
        overlap |= spans[i].begin < (spans[i].written ? any_end : written_end);
        if (spans[i].end > any_end)
            any_end = spans[i].end;
        if (spans[i].written)
            written_end = spans[i].end;
    }
    free(spans);
    return overlap ? refuse_overlap(call->collective) : WEFT_OK;
}

static weft_status_t check_uneven(const weft_group_t *group, invocation_t *call, bool overlap)
{
    const side_t *send = &call->send, *recv = &call->recv;
    span_t own_send = block_of(call, send, group->rank),
           own_recv = block_of(call, recv, group->rank);
    size_t sent = (own_send.end - own_send.begin) / call->element_bytes;
    size_t expected = (own_recv.end - own_recv.begin) / call->element_bytes;
    if (sent != expected)
        return error_set(WEFT_ERR_INVALID,
                         "%s was given counts by which rank %d sends itself %zu elements but "
                         "receives %zu; make them equal",
                         call_name(call->collective), group->rank, sent, expected);
    if (call->collective == WEFT_COLL_ALLGATHERV || call->collective == WEFT_COLL_REDUCE_SCATTERV) {
        const size_t *counts = send->layout == LAYOUT_UNEVEN ? send->counts : recv->counts;
        for (int rank = 0; rank < group->ranks; rank++)
            if (counts[rank] > call->count)
                call->count = counts[rank];
    }
    if ((overlap && !call->in_place) || !is_ascending(recv, group->ranks) ||
        (call->in_place && !is_ascending(send, group->ranks)))
        return check_blocks(group, call);
    return WEFT_OK;
}

PER_CALL weft_status_t arguments_check(const weft_group_t *group, invocation_t *call,
                                       size_t *arrays)
{
    span_t send = {0}, recv = {0};
    weft_status_t status = check_shape(group, call);
    if (status == WEFT_OK)
        status = measure(call, &call->send, "send", group->ranks, arrays, &send);
    if (status == WEFT_OK)
        status = measure(call, &call->recv, "recv", group->ranks,
                         arrays ? arrays + 2 * (size_t)group->ranks : NULL, &recv);
    if (status != WEFT_OK)
        return status;
    bool overlap = send.begin < recv.end && recv.begin < send.end && send.begin != send.end &&
                   recv.begin != recv.end;
    call->in_place = overlap && is_in_place(group, call);
    if (arrays)
        return check_uneven(group, call, overlap);
    return UNLIKELY(overlap && !call->in_place) ? refuse_overlap(call->collective) : WEFT_OK;
}
