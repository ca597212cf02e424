/* One link of the RMA plugin "message", against a peer that says anything. The input is a series of
 * steps: a letter, a length byte, and for a frame that many bytes.
 *
 *   F  a frame comes          P  this rank puts           G  this rank gets
 *   E  the oldest pending message ends, with that length if it is a payload that comes */
#include "carrier.h"
#include "fuzz.h"
#include "protocol.h"

#include <stdlib.h>
#include <string.h>

#define WINDOW_BYTES (2 * (size_t)FRAME_BYTES)
#define MAX_PENDING ((size_t)4 * WEFT_RMA_DEPTH)

static uint8_t window[WINDOW_BYTES];
static weft_rma_message_t *awaited_frame, *pending[MAX_PENDING];
static bool is_receive[MAX_PENDING];
static size_t begun, ended;

static void require(bool invariant)
{
    if (!invariant)
        abort();
}

static void hold(weft_rma_message_t *message, bool receives)
{
    for (size_t i = ended; i < begun; i++)
        require(pending[i % MAX_PENDING] != message);
    require(begun - ended < MAX_PENDING);
    message->done = false;
    is_receive[begun % MAX_PENDING] = receives;
    pending[begun++ % MAX_PENDING] = message;
}

static void send(const weft_rma_link_t *link, weft_rma_message_t *message)
{
    (void)link;
    hold(message, false);
}

static void receive(const weft_rma_link_t *link, weft_rma_message_t *message)
{
    (void)link;
    if (message->tag == TAG_FRAME)
        (awaited_frame = message)->done = false;
    else
        hold(message, true);
}

static weft_status_t accept(const weft_rma_link_t *link, weft_rma_op_t *op)
{
    (void)link;
    if ((unsigned)op->action > WEFT_RMA_COMPARE_SWAP || !op->bytes || op->offset > WINDOW_BYTES ||
        op->bytes > WINDOW_BYTES - op->offset || (op->action > WEFT_RMA_GET && op->bytes != 8))
        return WEFT_ERR_PLUGIN;
    op->local = window + op->offset;
    return WEFT_OK;
}

static weft_status_t fail(weft_status_t status, const char *format, ...)
{
    (void)format;
    return status;
}

static void end_oldest(size_t bytes)
{
    weft_rma_message_t *message = pending[ended % MAX_PENDING];
    if (is_receive[ended++ % MAX_PENDING]) {
        memset(message->buffer, 1, message->bytes);
        message->bytes = bytes;
    }
    message->done = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const weft_rma_host_t services = {sizeof(services), send, receive, accept};
    static weft_host_t host = {sizeof(host), .fail = fail, .rma = &services};
    static weft_rma_op_t ops[WEFT_RMA_DEPTH];
    const weft_rma_link_t core = {sizeof(core)};
    size_t posted = 0;
    void *carrier, *link;

    begun = ended = 0;
    require(carrier_vtable.open(&host, NULL, NULL, &(weft_rma_traits_t){0}, &carrier) == WEFT_OK);
    require(carrier_vtable.link_open(carrier, &core, &link) == WEFT_OK);
    for (size_t at = 0; at + 2 <= size && carrier_vtable.progress(link) == WEFT_OK;) {
        uint8_t step = data[at], bytes = data[at + 1];
        at += 2;
        if (step == 'F' && bytes <= size - at) {
            memcpy(awaited_frame->buffer, data + at, bytes);
            awaited_frame->bytes = bytes;
            awaited_frame->done = true;
            at += bytes;
        } else if (step == 'E' && ended < begun) {
            end_oldest(bytes);
        } else if ((step == 'P' || step == 'G') && bytes && posted < WEFT_RMA_DEPTH) {
            ops[posted] = (weft_rma_op_t){sizeof(*ops), step == 'P' ? WEFT_RMA_PUT : WEFT_RMA_GET,
                                          .bytes = bytes, .local = window};
            posted += carrier_vtable.post(link, &ops[posted], false) == WEFT_OK;
        }
    }
    /* Operations end in order. */
    for (size_t i = 1; i < posted; i++)
        require(ops[i - 1].done || !ops[i].done);
    carrier_vtable.link_close(link);
    carrier_vtable.close(carrier);
    return 0;
}
