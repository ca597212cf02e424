#include "rounds.h"

#include "copy.h"

#include <stdlib.h>
#include <string.h>

/* Small enough that a chunk, its source and its result stay in a core's own cache. */
#define CHUNK_BYTES ((size_t)256 << 10)
/* A root's peers stand idle until its first chunk is there, so that is a small part of the call. */
#define ROOT_CHUNKS 16
#define SHORTEST_ROOT_CHUNK ((size_t)16 << 10)
#define LONGEST_ROOT_CHUNK ((size_t)64 << 10)
/* With nothing to stage, rounds only keep each call of `progress` short. */
#define LENT_CHUNK_BYTES ((size_t)4 << 20)
/* A result that is streamed is folded in parts that stay in the first-level cache. */
#define FOLD_STEP_BYTES ((size_t)4 << 10)
#define BYTES_PER_PROGRESS ((size_t)4 << 20)
/* Lending saves a copy and costs a wait, which is long if the peers must first get a core. */
#define SHORTEST_LOAN 256
#define SHORTEST_ROOTED_LOAN ((size_t)1 << 10) /* the lender could have run ahead */
#define LOAN_PER_CROWDED_RANK (8 << 10)

/* In a personal v-form, a slot starts with one of these for each rank. */
typedef struct entry {
    uint64_t offset; /* of the block in a lent buffer, or of its piece in the slot */
    uint64_t bytes;  /* of the whole block */
} entry_t;

static size_t share_out(size_t chunk_bytes, int ranks)
{
    size_t peers = ranks > 1 ? (size_t)ranks - 1 : 1;
    return max_size(chunk_bytes / peers / CACHE_LINE, 1) * CACHE_LINE;
}

weft_status_t rounds_init(rounds_t *rounds)
{
    const board_t *board = &rounds->board;
    rounds->crowded = board->group->crowding > 1;
    rounds->chunk_bytes = min_size(board->ring_bytes / 4, CHUNK_BYTES);
    rounds->personal_piece = share_out(rounds->chunk_bytes, board->ranks);
    /* Ranks that share a core share its caches, and their rings take half of those. */
    rounds->shortest_streamed =
        shortest_streamed_result() / (rounds->crowded ? (size_t)(2 * board->group->crowding) : 1);
    rounds->copier.reluctant = rounds->crowded || board->ranks > 2;
    rounds->scratch = malloc(rounds->personal_piece);
    rounds->inputs = calloc((size_t)board->ranks, sizeof *rounds->inputs);
    rounds->borrowed = calloc((size_t)board->ranks, sizeof *rounds->borrowed);
    if (!rounds->scratch || !rounds->inputs || !rounds->borrowed)
        return board->host->fail(WEFT_ERR_NO_MEMORY, "no memory for shared-memory collectives");
    return WEFT_OK;
}

void rounds_free(rounds_t *rounds)
{
    free(rounds->scratch);
    free(rounds->inputs);
    free(rounds->borrowed);
}

/* ---- Where things are ---- */

static bool includes(int who, int rank)
{
    return who == EVERYONE || who == rank;
}

static bool has_table(const flow_t *flow)
{
    return flow->personal && flow->varied;
}

/* How much of a block of `bytes` this round moves. */
static size_t piece_bytes(const rounds_t *rounds, size_t bytes)
{
    return bytes > rounds->at ? min_size(bytes - rounds->at, rounds->piece) : 0;
}

/* A sender stages no piece for itself. */
static size_t staged_offset(const rounds_t *rounds, int sender, int receiver)
{
    return (size_t)(receiver - (receiver > sender)) * piece_bytes(rounds, rounds->flows.longest);
}

static char *piece_address(const rounds_t *rounds, const blocks_t *blocks, span_t block)
{
    return blocks->base + block.offset + rounds->at;
}

/* ---- Sending ---- */

/* Whether this rank has anything for another. */
static bool gives(const rounds_t *rounds, const flow_t *flow)
{
    return includes(flow->from, rounds->board.rank) && flow->to != rounds->board.rank;
}

/* The bytes that a sender would have to stage in all, at most. */
static size_t outgoing_bytes(const rounds_t *rounds, const flow_t *flow)
{
    return rounds->flows.longest * (flow->personal ? (size_t)rounds->board.ranks - 1 : 1);
}

static bool find_loan(rounds_t *rounds, const flow_t *flow, weft_shared_ref_t *loan)
{
    const board_t *board = &rounds->board;
    size_t bytes = flow->send.total;
    for (int peer = 0; flow->send.counts && peer < board->ranks; peer++) {
        span_t block = flows_block(&rounds->flows, &flow->send, peer);
        bytes = max_size(peer ? bytes : 0, block.bytes ? block.offset + block.bytes : 0);
    }
    return bytes && board->host->shared_find(board->job, flow->send.base, bytes, loan);
}

static void choose_loans(rounds_t *rounds)
{
    size_t shortest = rounds->crowded
                          ? (size_t)(LOAN_PER_CROWDED_RANK * rounds->board.group->crowding)
                      : rounds->call->shape->root >= 0 ? SHORTEST_ROOTED_LOAN
                                                       : SHORTEST_LOAN;
    rounds->never_stages = true;
    for (int turn = 0; turn < rounds->flows.count; turn++) {
        const flow_t *flow = &rounds->flows.flow[turn];
        /* The round of the next flow frees the buffer as well as a closing round would. */
        bool last = turn == rounds->flows.count - 1;
        bool pays = outgoing_bytes(rounds, flow) >= (last ? shortest : SHORTEST_LOAN);
        rounds->closes |= flow->unsized || (pays && (last || rounds->flows.flow[1].to != EVERYONE));
        rounds->lends[turn] = pays && !flow->must_stage && gives(rounds, flow) &&
                              find_loan(rounds, flow, &rounds->loans[turn]);
        rounds->never_stages &= rounds->lends[turn];
    }
}

/* In place, a result goes where its input has just been read, which is in the cache anyway. */
static void choose_streaming(rounds_t *rounds)
{
    flows_t *flows = &rounds->flows;
    flow_t *last = &flows->flow[flows->count - 1];
    bool overwrites = rounds->call->in_place && last->from == EVERYONE &&
                      (flows->flow[0].personal || flows->flow[0].folds);
    size_t result = last->recv.total;
    for (int peer = 0; last->recv.counts && peer < rounds->board.ranks; peer++)
        result += flows_block(flows, &last->recv, peer).bytes;
    rounds->streams = !overwrites && result >= rounds->shortest_streamed;
    /* A slice that has been streamed is staged from the scratch, and not read back. */
    if (rounds->streams && flows->count > 1 && !rounds->lends[1])
        last->via_scratch = true;
}

static size_t slot_bytes(const rounds_t *rounds, const flow_t *flow, bool lends)
{
    int ranks = rounds->board.ranks;
    if (!has_table(flow)) {
        size_t pieces = lends ? 0 : flow->personal ? (size_t)ranks - 1 : 1;
        return pieces * piece_bytes(rounds, rounds->flows.longest);
    }
    size_t bytes = (size_t)ranks * sizeof(entry_t);
    for (int peer = 0; peer < ranks && !lends; peer++)
        if (peer != rounds->board.rank)
            bytes += piece_bytes(rounds, flows_block(&rounds->flows, &flow->send, peer).bytes);
    return bytes;
}

/* Returns the length of the piece. */
static size_t stage_piece(rounds_t *rounds, const flow_t *flow, span_t block, char *to)
{
    size_t bytes = piece_bytes(rounds, block.bytes);
    if (bytes) {
        bool from_scratch = flow->via_scratch && !flow->folds;
        copy_to_slot(&rounds->copier, to,
                     from_scratch ? rounds->scratch : piece_address(rounds, &flow->send, block),
                     bytes);
    }
    return bytes;
}

static void stage_with_table(rounds_t *rounds, const flow_t *flow, char *slot, bool lends)
{
    size_t used = (size_t)rounds->board.ranks * sizeof(entry_t);
    for (int peer = 0; peer < rounds->board.ranks; peer++) {
        span_t block = flows_block(&rounds->flows, &flow->send, peer);
        ((entry_t *)slot)[peer] = (entry_t){lends ? block.offset : used, block.bytes};
        if (!lends && peer != rounds->board.rank)
            used += stage_piece(rounds, flow, block, slot + used);
    }
}

static void stage(rounds_t *rounds, const flow_t *flow, char *slot)
{
    int rank = rounds->board.rank;
    if (!flow->personal) {
        stage_piece(rounds, flow, flows_block(&rounds->flows, &flow->send, rank), slot);
        return;
    }
    for (int peer = 0; peer < rounds->board.ranks; peer++)
        if (peer != rank)
            stage_piece(rounds, flow, flows_block(&rounds->flows, &flow->send, peer),
                        slot + staged_offset(rounds, rank, peer));
}

/* False: there is no room yet. */
static bool write_note(rounds_t *rounds, const flow_t *flow, cell_t *cell)
{
    board_t *board = &rounds->board;
    bool lends = rounds->lends[rounds->turn];
    note_t note = {.lent = lends, .never_stages = rounds->never_stages};
    note.longest = flow->personal ? rounds->flows.longest
                                  : flows_block(&rounds->flows, &flow->send, board->rank).bytes;
    size_t bytes = gives(rounds, flow) ? slot_bytes(rounds, flow, lends) : 0;
    if (bytes) {
        char *slot = board_reserve(board, bytes, &note.slot);
        if (!slot)
            return false;
        if (has_table(flow))
            stage_with_table(rounds, flow, slot, lends);
        else
            stage(rounds, flow, slot);
    }
    if (lends) {
        note.buffer = rounds->loans[rounds->turn];
        rounds->lent_round = board->round + 1;
    }
    cell->note = note;
    return true;
}

static bool post(rounds_t *rounds, const flow_t *flow)
{
    cell_t *cell = board_next_cell(&rounds->board);
    if (!cell || (includes(flow->from, rounds->board.rank) && !write_note(rounds, flow, cell)))
        return false;
    board_post(&rounds->board, cell, rounds->call->signature);
    return true;
}

/* ---- Receiving ---- */

static span_t incoming_block(const rounds_t *rounds, const flow_t *flow, int sender)
{
    return flows_block(&rounds->flows, &flow->recv, flow->folds ? rounds->board.rank : sender);
}

static weft_status_t find_in_slot(const rounds_t *rounds, int sender, const note_t *note,
                                  uint64_t offset, size_t bytes, const void **data)
{
    const board_t *board = &rounds->board;
    if (offset > board->ring_bytes || note->slot + offset + bytes > board->ring_bytes)
        return board->host->fail(WEFT_ERR_SYSTEM,
                                 "rank %d names data outside its shared memory; look for a stray "
                                 "write in one of the ranks on this host",
                                 sender);
    *data = board->rings + (size_t)sender * board->ring_bytes + note->slot + offset;
    return WEFT_OK;
}

/* Sets inputs[sender], from what it has posted. */
static weft_status_t find_piece(rounds_t *rounds, const flow_t *flow, int sender,
                                const note_t *note)
{
    board_t *board = &rounds->board;
    const void **data = &rounds->inputs[sender].data;
    size_t expected = incoming_block(rounds, flow, sender).bytes;
    entry_t entry = {0, flow->personal ? expected : note->longest};
    if (has_table(flow)) {
        weft_status_t status = find_in_slot(rounds, sender, note,
                                            (size_t)board->rank * sizeof entry, sizeof entry, data);
        if (status != WEFT_OK)
            return status;
        memcpy(&entry, *data, sizeof entry);
    } else if (note->lent) {
        entry.offset = (size_t)(flow->personal ? board->rank : sender) * flow->send.stride;
    } else if (flow->personal) {
        entry.offset = staged_offset(rounds, sender, board->rank);
    }
    if (entry.bytes != expected) {
        board->halted = true;
        board->host->coll->length_mismatch(board->group, sender, entry.bytes, expected);
        return WEFT_PENDING;
    }
    rounds->borrowed[sender] = note->lent;
    if (expected <= rounds->at)
        return WEFT_OK;
    if (!note->lent)
        return find_in_slot(rounds, sender, note, entry.offset, piece_bytes(rounds, expected),
                            data);
    /* All that is left is mapped, since the piece may yet grow. */
    weft_shared_ref_t rest = {note->buffer.segment,
                              note->buffer.offset + entry.offset + rounds->at};
    return board->host->shared_map(board->job, board->group->job_rank[sender], rest,
                                   expected - rounds->at, (void **)data);
}

static weft_status_t hear(rounds_t *rounds, const flow_t *flow, int sender)
{
    board_t *board = &rounds->board;
    if (!board_look(board, sender, board->round))
        return WEFT_PENDING;
    note_t note = board_cell(board, sender, board->round)->note;
    rounds->nobody_stages &= note.never_stages != 0;
    if (flow->unsized)
        rounds->flows.longest = max_size(rounds->flows.longest, note.longest);
    return includes(flow->to, board->rank) ? find_piece(rounds, flow, sender, &note) : WEFT_OK;
}

/* Waits for the senders, if this rank needs their data or their lengths. */
static weft_status_t listen_to_senders(rounds_t *rounds, const flow_t *flow)
{
    board_t *board = &rounds->board;
    if (!includes(flow->to, board->rank) && !(flow->unsized && rounds->at == 0))
        return WEFT_OK;
    if (flow->from != EVERYONE)
        return flow->from == board->rank ? WEFT_OK : hear(rounds, flow, flow->from);
    for (; rounds->heard < board->ranks; rounds->heard++) {
        weft_status_t status =
            rounds->heard == board->rank ? WEFT_OK : hear(rounds, flow, rounds->heard);
        if (status != WEFT_OK)
            return status;
    }
    board->settled = board->round;
    return WEFT_OK;
}

static void fold_into(const rounds_t *rounds, void *out, size_t bytes)
{
    const weft_coll_shape_t *shape = rounds->call->shape;
    reduce_run(&(reduce_task_t){.type = shape->type,
                                .op = shape->op,
                                .out = out,
                                .inputs = rounds->inputs,
                                .input_count = (size_t)rounds->board.ranks,
                                .count = bytes >> __builtin_ctzl(shape->element_bytes),
                                .divisor = rounds->board.ranks});
}

/* With `keeps`, the whole piece is left in the scratch too. */
static void fold_streaming(rounds_t *rounds, char *out, size_t bytes, bool keeps)
{
    size_t most = min_size(FOLD_STEP_BYTES, rounds->personal_piece);
    for (size_t done = 0; done < bytes; done += most) {
        size_t step = min_size(most, bytes - done);
        char *scratch = rounds->scratch + (keeps ? done : 0);
        fold_into(rounds, scratch, step);
        copy_streaming(out + done, scratch, step);
        for (int rank = 0; rank < rounds->board.ranks; rank++)
            rounds->inputs[rank].data = (const char *)rounds->inputs[rank].data + step;
    }
}

static void fold(rounds_t *rounds, const flow_t *flow)
{
    int rank = rounds->board.rank;
    span_t block = incoming_block(rounds, flow, rank);
    size_t bytes = piece_bytes(rounds, block.bytes);
    if (!bytes)
        return;
    rounds->inputs[rank].data =
        piece_address(rounds, &flow->send, flows_block(&rounds->flows, &flow->send, rank));
    bool sliced = rounds->flows.count > 1;
    if (flow->via_scratch)
        fold_into(rounds, rounds->scratch, bytes);
    else if (rounds->streams && (!sliced || rounds->flows.flow[1].via_scratch))
        fold_streaming(rounds, piece_address(rounds, &flow->recv, block), bytes, sliced);
    else
        fold_into(rounds, piece_address(rounds, &flow->recv, block), bytes);
}

static void copy_from(rounds_t *rounds, const flow_t *flow, int sender)
{
    span_t block = incoming_block(rounds, flow, sender);
    size_t bytes = piece_bytes(rounds, block.bytes);
    if (!bytes)
        return;
    const void *from = rounds->inputs[sender].data;
    if (sender == rounds->board.rank)
        from = piece_address(rounds, &flow->send, flows_block(&rounds->flows, &flow->send, sender));
    char *to = piece_address(rounds, &flow->recv, block);
    if (to != from)
        (rounds->streams ? copy_streaming : copy_bytes)(to, from, bytes);
}

/* False: a lender has taken its buffer back, so what was read is worthless. */
static bool consume(rounds_t *rounds, const flow_t *flow)
{
    board_t *board = &rounds->board;
    int senders = flow->from == EVERYONE ? board->ranks : 1;
    /* Each rank starts at home, so that they do not all read from the same peer at once. */
    int sender = flow->from == EVERYONE ? board->rank : flow->from;
    if (flow->folds)
        fold(rounds, flow);
    for (; senders > 0; senders--, sender = sender + 1 < board->ranks ? sender + 1 : 0) {
        if (!flow->folds)
            copy_from(rounds, flow, sender);
        if (sender != board->rank && rounds->borrowed[sender] && !board_loan_held(board, sender))
            return false;
    }
    return true;
}

/* ---- The course of a call ---- */

/* Pieces grow once all ranks know that none of them stages anything. */
static void grow_pieces(rounds_t *rounds)
{
    const flows_t *flows = &rounds->flows;
    if (rounds->nobody_stages && rounds->at == 0 && flows->longest > rounds->piece &&
        flows->flow[flows->count - 1].to == EVERYONE)
        rounds->piece = max_size(rounds->piece, share_out(LENT_CHUNK_BYTES, rounds->board.ranks));
}

static weft_status_t run_round(rounds_t *rounds)
{
    const flow_t *flow = &rounds->flows.flow[rounds->turn];
    if (rounds->step == STEP_POST) {
        if (!post(rounds, flow))
            return WEFT_PENDING;
        rounds->step = STEP_LISTEN;
        rounds->heard = 0;
    }
    weft_status_t status = listen_to_senders(rounds, flow);
    if (status != WEFT_OK)
        return status;
    grow_pieces(rounds);
    if (includes(flow->to, rounds->board.rank) && !consume(rounds, flow))
        return WEFT_PENDING;
    if (++rounds->turn == rounds->flows.count) {
        rounds->turn = 0;
        rounds->at += rounds->piece;
    }
    rounds->step = rounds->turn || rounds->at < rounds->flows.longest ? STEP_POST : STEP_CLOSE;
    return WEFT_OK;
}

static weft_status_t close_call(rounds_t *rounds)
{
    board_t *board = &rounds->board;
    if (rounds->step == STEP_CLOSE && rounds->closes) {
        cell_t *cell = board_next_cell(board);
        if (!cell)
            return WEFT_PENDING;
        board_post(board, cell, rounds->call->signature);
        rounds->step = STEP_RECLAIM;
    }
    return !rounds->lent_round || board_settle(board, rounds->lent_round + 1) ? WEFT_OK
                                                                              : WEFT_PENDING;
}

weft_status_t rounds_advance(rounds_t *rounds)
{
    for (size_t work = 0; rounds->step < STEP_CLOSE;
         work += rounds->piece * (size_t)rounds->board.ranks) {
        rounds->busy = work >= BYTES_PER_PROGRESS;
        weft_status_t status = rounds->busy ? WEFT_PENDING : run_round(rounds);
        if (status != WEFT_OK)
            return status;
    }
    return close_call(rounds);
}

/* From what all ranks know. */
static size_t first_piece(const rounds_t *rounds, size_t tuned_chunk)
{
    const flow_t *flow = &rounds->flows.flow[0];
    size_t chunk = tuned_chunk ? min_size(tuned_chunk, rounds->chunk_bytes) : rounds->chunk_bytes;
    size_t piece = share_out(chunk, flow->personal ? rounds->board.ranks : 1);
    if (tuned_chunk || rounds->crowded || (flow->from == EVERYONE && flow->to == EVERYONE))
        return piece;
    size_t part = flow->unsized ? 0 : share_out(rounds->flows.longest / ROOT_CHUNKS, 1);
    return min_size(piece, min_size(max_size(part, SHORTEST_ROOT_CHUNK), LONGEST_ROOT_CHUNK));
}

void rounds_start(rounds_t *rounds, const weft_coll_call_t *call, const weft_coll_choice_t *choice)
{
    flows_describe(&rounds->flows, call, choice->algorithm, rounds->board.rank,
                   rounds->board.ranks);
    const flow_t *flow = &rounds->flows.flow[0];
    rounds->call = call;
    rounds->turn = 0;
    rounds->step = STEP_POST;
    rounds->at = 0;
    rounds->piece = first_piece(rounds, choice->chunk_bytes);
    rounds->closes = false;
    rounds->lent_round = 0;
    choose_loans(rounds);
    choose_streaming(rounds);
    rounds->nobody_stages = rounds->never_stages || !includes(flow->from, rounds->board.rank);
}
