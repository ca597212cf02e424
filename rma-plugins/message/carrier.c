/* Both ends of a link. An operation is done only once the target says so, so neither side ever has
 * more than WEFT_RMA_DEPTH of them. */
#include "carrier.h"

#include "copy.h"
#include "protocol.h"

#include <stdlib.h>
#include <weft/plugin/device.h>

#define FRAMES 4

typedef struct frame {
    weft_rma_message_t message;
    uint64_t words[FRAME_BYTES / 8];
} frame_t;

/* An operation at the origin. */
typedef struct sent {
    weft_rma_op_t *op;
    weft_rma_message_t payload;
} sent_t;

/* One at the target. */
typedef struct served {
    weft_rma_op_t op;
    weft_rma_message_t payload;
} served_t;

typedef struct carrier {
    const weft_host_t *host;
    const weft_job_t *job;
} carrier_t;

typedef struct link {
    const weft_host_t *host;
    const weft_job_t *job;
    const weft_rma_link_t *core;
    uint64_t posted, finished_there, done; /* this rank's operations */
    uint64_t arrived, finished, reported;  /* the peer's */
    uint32_t frames_sent;
    size_t composed; /* bytes of the next frame, or 0 */
    frame_t incoming, outgoing[FRAMES];
    sent_t sent[WEFT_RMA_DEPTH];
    served_t served[WEFT_RMA_DEPTH];
} link_t;

static size_t padded(size_t bytes)
{
    return (bytes + 7) / 8 * 8;
}

static size_t inline_bytes(uint32_t action, uint64_t bytes)
{
    return action == WEFT_RMA_PUT && bytes <= INLINE_BYTES ? bytes : 0;
}

static weft_rma_message_t *prepare(weft_rma_message_t *message, uint16_t tag, void *buffer,
                                   size_t bytes)
{
    message->size = sizeof(*message);
    message->tag = tag;
    message->buffer = buffer;
    message->bytes = bytes;
    message->memory = WEFT_MEMORY_HOST;
    return message;
}

/* The data of a put or get, or the result of an atomic. */
static weft_rma_message_t *prepare_payload(weft_rma_message_t *message, weft_rma_op_t *op)
{
    bool moves = op->action <= WEFT_RMA_GET;
    prepare(message, op->action == WEFT_RMA_PUT ? TAG_PUT : TAG_REPLY, moves ? op->local : &op->old,
            op->bytes);
    if (moves)
        message->memory = op->memory;
    return message;
}

static weft_status_t copy_inline(const link_t *link, const weft_rma_op_t *op, void *to,
                                 const void *from)
{
    if (op->memory > WEFT_MEMORY_HOST)
        return link->host->device->copy(link->job, to, from, op->bytes);
    copy_bytes(to, from, op->bytes);
    return WEFT_OK;
}

static weft_status_t malformed(const link_t *link)
{
    return link->host->fail(WEFT_ERR_PLUGIN,
                            "a malformed message came; use one version of weft on all ranks");
}

/* ---- Frames out ---- */

static frame_t *next_frame(link_t *link)
{
    return &link->outgoing[link->frames_sent % FRAMES];
}

static void send_frame(link_t *link)
{
    frame_t *frame = next_frame(link);
    *(head_t *)frame->words = (head_t){link->reported = link->finished};
    link->host->rma->send(link->core,
                          prepare(&frame->message, TAG_FRAME, frame->words, link->composed));
    link->frames_sent++;
    link->composed = 0;
}

/* NULL while all frames are on their way. */
static void *compose(link_t *link, size_t bytes)
{
    if (link->composed + bytes > FRAME_BYTES)
        send_frame(link);
    frame_t *frame = next_frame(link);
    if (!frame->message.done)
        return NULL;
    size_t at = link->composed ? link->composed : sizeof(head_t);
    link->composed = at + bytes;
    return (char *)frame->words + at;
}

/* ---- The origin ---- */

static weft_status_t post(void *state, weft_rma_op_t *op, bool more)
{
    link_t *link = state;
    const weft_rma_host_t *core = link->host->rma;
    size_t carried = inline_bytes(op->action, op->bytes);
    record_t *record = compose(link, sizeof(*record) + padded(carried));
    if (!record)
        return WEFT_PENDING;
    *record = (record_t){op->action,  (uint32_t)op->bytes,
                         op->window,  op->offset,
                         op->operand, op->action == WEFT_RMA_COMPARE_SWAP ? op->compare : 0};
    if (carried) {
        ((uint64_t *)(record + 1))[(carried - 1) / 8] = 0;
        weft_status_t status = copy_inline(link, op, record + 1, op->local);
        if (status != WEFT_OK) {
            link->composed -= sizeof(*record) + padded(carried);
            return status;
        }
    }
    sent_t *sent = &link->sent[link->posted++ % WEFT_RMA_DEPTH];
    sent->op = op;
    sent->payload.done = true;
    sent->payload.bytes = op->bytes;
    bool sends_payload = op->action == WEFT_RMA_PUT && !carried;
    if (!more || sends_payload)
        send_frame(link);
    if (sends_payload)
        core->send(link->core, prepare_payload(&sent->payload, op));
    else if (op->action != WEFT_RMA_PUT && op->action != WEFT_RMA_SIGNAL)
        core->recv(link->core, prepare_payload(&sent->payload, op));
    return WEFT_OK;
}

static weft_status_t complete(link_t *link)
{
    for (; link->done < link->finished_there; link->done++) {
        const sent_t *sent = &link->sent[link->done % WEFT_RMA_DEPTH];
        if (!sent->payload.done)
            break;
        if (sent->payload.bytes != sent->op->bytes)
            return malformed(link);
        sent->op->done = true;
    }
    return WEFT_OK;
}

/* ---- The target ---- */

/* A signal waits for its turn in `finish`. */
static weft_status_t serve(link_t *link, const record_t *record)
{
    const weft_rma_host_t *core = link->host->rma;
    served_t *served = &link->served[link->arrived++ % WEFT_RMA_DEPTH];
    weft_rma_op_t *op = &served->op;
    op->size = sizeof(*op);
    op->action = record->action;
    op->bytes = record->bytes;
    op->window = record->window;
    op->offset = record->offset;
    op->operand = record->operand;
    op->compare = record->compare;
    served->payload.done = true;
    served->payload.bytes = op->bytes;
    if (op->action == WEFT_RMA_SIGNAL)
        return WEFT_OK;
    weft_status_t status = core->accept(link->core, op);
    if (status != WEFT_OK)
        return status;
    if (inline_bytes(op->action, op->bytes))
        return copy_inline(link, op, op->local, record + 1);
    (op->action == WEFT_RMA_PUT ? core->recv : core->send)(link->core,
                                                           prepare_payload(&served->payload, op));
    return WEFT_OK;
}

static weft_status_t finish(link_t *link)
{
    for (; link->finished < link->arrived; link->finished++) {
        served_t *served = &link->served[link->finished % WEFT_RMA_DEPTH];
        if (!served->payload.done)
            break;
        if (served->payload.bytes != served->op.bytes)
            return malformed(link);
        weft_status_t status = served->op.action == WEFT_RMA_SIGNAL
                                   ? link->host->rma->accept(link->core, &served->op)
                                   : WEFT_OK;
        if (status != WEFT_OK)
            return status;
    }
    return WEFT_OK;
}

static weft_status_t read_frame(link_t *link)
{
    const char *at = (const char *)link->incoming.words;
    size_t left = link->incoming.message.bytes;
    const head_t *head = (const head_t *)at;
    if (left < sizeof(*head) || left > FRAME_BYTES || head->finished < link->finished_there ||
        head->finished > link->posted)
        return malformed(link);
    link->finished_there = head->finished;
    for (size_t bytes = sizeof(*head); at += bytes, left -= bytes;) {
        const record_t *record = (const record_t *)at;
        if (left < sizeof(*record) || link->arrived - link->finished == WEFT_RMA_DEPTH ||
            left < (bytes = sizeof(*record) + padded(inline_bytes(record->action, record->bytes))))
            return malformed(link);
        weft_status_t status = serve(link, record);
        if (status != WEFT_OK)
            return status;
    }
    return WEFT_OK;
}

static void await_frame(link_t *link)
{
    frame_t *frame = &link->incoming;
    link->host->rma->recv(link->core,
                          prepare(&frame->message, TAG_FRAME, frame->words, FRAME_BYTES));
}

/* The report goes at once, though a reply might soon carry it: the program may compute next. */
static weft_status_t progress(void *state)
{
    link_t *link = state;
    weft_status_t status = WEFT_OK;
    while (link->incoming.message.done && (status = read_frame(link)) == WEFT_OK)
        await_frame(link);
    if (status != WEFT_OK)
        link->incoming.message.done = false;
    if (status != WEFT_OK || (status = finish(link)) != WEFT_OK)
        return status;
    if (link->composed || (link->reported != link->finished && compose(link, 0)))
        send_frame(link);
    return complete(link);
}

static weft_status_t open_job(const weft_host_t *host, const weft_job_t *job, void *net,
                              weft_rma_traits_t *traits, void **rma)
{
    (void)net;
    carrier_t *carrier = *rma = malloc(sizeof(*carrier));
    if (!carrier)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory");
    *carrier = (carrier_t){host, job};
    traits->ordered = traits->wakes = true;
    return WEFT_OK;
}

static weft_status_t link_open(void *rma, const weft_rma_link_t *core, void **opened)
{
    const carrier_t *carrier = rma;
    const weft_host_t *host = carrier->host;
    link_t *link = *opened = calloc(1, sizeof(*link));
    if (!link)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory");
    link->host = host;
    link->job = carrier->job;
    link->core = core;
    for (int i = 0; i < FRAMES; i++)
        link->outgoing[i].message.done = true;
    await_frame(link);
    return WEFT_OK;
}

const weft_rma_vtable_t carrier_vtable = {
    .size = sizeof(carrier_vtable),
    .open = open_job,
    .close = free,
    .link_open = link_open,
    .link_close = free,
    .post = post,
    .progress = progress,
};
