/* Messages over a link. They leave at once and match the receives in order.
 *
 * A send is done only when the peer has received it. That bounds what a receiver must keep, and
 * lets NCCL close a link, or exit, straight after its last request. */
#include "exporter.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void complete(weft_net_op_t *op)
{
    request_t *request = (request_t *)op;
    link_t *link = request->link;
    request->carried = true;
    if (link->view.leads)
        return;
    if (request == &link->receipt)
        request->busy = false;
    while (link->received < link->posted && link->requests[link->received % WINDOW].carried)
        link->received++;
    if (!link->receipt_due && link->received > link->receipt.number) {
        link->receipt_due = true;
        TAILQ_INSERT_TAIL(&exporter.receipts_due, link, due_list);
    }
}

static void take_status(request_t *request, weft_status_t status)
{
    link_t *link = request->link;
    if (status == WEFT_OK)
        complete(&request->op);
    else if (status != WEFT_PENDING)
        link_fail(link, status == WEFT_ERR_PEER ? NCCL_REMOTE_ERROR : NCCL_SYSTEM_ERROR, "%s: %s",
                  link->plugin->name, plugin_complaint());
}

static void prepare(request_t *request, uint64_t number, void *data, size_t bytes)
{
    request->op = (weft_net_op_t){sizeof(weft_net_op_t), data,           bytes,
                                  WEFT_MEMORY_HOST,      sizeof(number), {number}};
    request->number = number;
    request->busy = true;
    request->carried = false;
}

static void drop_due_receipt(link_t *link)
{
    if (link->receipt_due)
        TAILQ_REMOVE(&exporter.receipts_due, link, due_list);
    link->receipt_due = false;
}

/* One receipt is in flight at a time. When it completes, the next becomes due. */
void transfer_send_receipts(void)
{
    for (link_t *link; (link = TAILQ_FIRST(&exporter.receipts_due));) {
        drop_due_receipt(link);
        if (link->receipt.busy || link->result != NCCL_OK)
            continue;
        prepare(&link->receipt, link->received, NULL, 0);
        take_status(&link->receipt, link->plugin->net.send(link->endpoint, &link->receipt.op));
    }
}

bool transfer_take_receipt(link_t *link, uint64_t count)
{
    if (count > link->received && count <= link->posted)
        link->received = count;
    return count <= link->posted;
}

/* ---- Arrivals ---- */

static void place(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    if (offset > op->length || bytes > op->length - offset)
        link_fail(((request_t *)op)->link, NCCL_INTERNAL_ERROR, "data was placed out of bounds");
    else if (bytes)
        memcpy((char *)op->buffer + offset, data, bytes);
}

static bool fits(request_t *request, uint64_t length)
{
    if (length > request->op.length) {
        link_fail(request->link, NCCL_BAD_USAGE,
                  "a message of %" PRIu64 " bytes came for a receive of %" PRIu64
                  "; check that all ranks make the same calls with the same NCCL settings",
                  length, request->op.length);
        return false;
    }
    request->op.length = length;
    return true;
}

static void fill(request_t *request, const void *payload, uint64_t length)
{
    if (fits(request, length)) {
        place(&request->op, 0, payload, length);
        complete(&request->op);
    }
}

/* Takes a receipt, or says that this is the link's next message and counts it. */
static bool is_next_message(link_t *link, const void *header, size_t header_bytes, uint64_t length)
{
    uint64_t number = UINT64_MAX;
    if (header_bytes == sizeof(number))
        memcpy(&number, header, sizeof(number));
    bool sound = link->view.leads ? length == 0 && transfer_take_receipt(link, number)
                                  : number == link->arrived && number - link->received < WINDOW &&
                                        length <= LONGEST_MESSAGE;
    if (!sound)
        link_fail(link, NCCL_INTERNAL_ERROR, "a message has come out of turn");
    if (!sound || link->view.leads)
        return false;
    link->arrived++;
    return true;
}

static void deliver(const weft_net_link_t *view, const void *header, size_t header_bytes,
                    const void *payload, uint64_t length)
{
    link_t *link = (link_t *)view;
    uint64_t number = link->arrived;
    if (!is_next_message(link, header, header_bytes, length))
        return;
    if (number < link->posted) {
        fill(&link->requests[number % WINDOW], payload, length);
        return;
    }
    early_t *early = &link->early[number % WINDOW];
    *early = (early_t){malloc(length + 1), length};
    if (!early->payload) {
        link->arrived--;
        link_fail(link, NCCL_SYSTEM_ERROR, "no memory for a message");
    } else if (length) {
        memcpy(early->payload, payload, length);
    }
}

static weft_net_op_t *announce(const weft_net_link_t *view, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket)
{
    link_t *link = (link_t *)view;
    uint64_t number = link->arrived;
    if (!is_next_message(link, header, header_bytes, length))
        return NULL;
    request_t *request = &link->requests[number % WINDOW];
    if (number < link->posted)
        return fits(request, length) ? &request->op : NULL;
    link->early[number % WINDOW] = (early_t){NULL, length, ticket, .announced = true};
    return NULL;
}

WEFT_PRINTF(2) static void broken(const weft_net_link_t *view, const char *format, ...)
{
    link_t *link = (link_t *)view;
    char why[CAUSE_BYTES - NAME_BYTES - 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof(why), format, arguments);
    va_end(arguments);
    /* Until the link is open, the peer may have left only for the next plugin. */
    if (link->phase == PHASE_OPEN)
        link_fail(link, NCCL_REMOTE_ERROR, "%s: %s", link->plugin->name, why);
    link->broken = true;
}

const weft_net_host_t transfer_services = {
    sizeof(transfer_services), deliver, announce, place, complete, broken, handshake_offer};

/* ---- NCCL's side ---- */

static void match_early(link_t *link, request_t *request)
{
    early_t *early = &link->early[request->number % WINDOW];
    if (!early->announced)
        fill(request, early->payload, early->length);
    else if (link->plugin && fits(request, early->length))
        take_status(request, link->plugin->net.fetch(link->endpoint, early->ticket, &request->op));
    free(early->payload);
    early->payload = NULL;
    transfer_send_receipts();
}

/* On a link that has ended it still gives a request, whose test then fails. */
nccl_result_t transfer_post(link_t *link, void *data, size_t bytes, region_t *region, void **posted)
{
    request_t *request = &link->requests[link->posted % WINDOW];
    *posted = NULL;
    if (link->view.leads && bytes > LONGEST_MESSAGE)
        return refuse(NCCL_BAD_ARGUMENT, "a message of %zu bytes is over the limit of 1 GiB",
                      bytes);
    if (request->busy)
        return NCCL_OK;
    prepare(request, link->posted++, data, bytes);
    request->link = link;
    request->region = region;
    region_hold(region);
    if (link->view.leads && link->result == NCCL_OK)
        take_status(request, link->plugin->net.send(link->endpoint, &request->op));
    else if (request->number < link->arrived)
        match_early(link, request);
    *posted = request;
    return NCCL_OK;
}

static bool is_done(const request_t *request)
{
    const link_t *link = request->link;
    if (!link->view.leads)
        return request->carried;
    return request->number < link->received && (request->carried || link->phase == PHASE_ENDED);
}

static void retire(request_t *request)
{
    request->busy = false;
    region_release(request->region);
}

nccl_result_t transfer_test(request_t *request, int *done, int *bytes)
{
    link_t *link = request->link;
    if (!is_done(request)) {
        exporter_pump();
        if (link->result != NCCL_OK)
            link_advance(link);
    }
    *done = is_done(request);
    if (!*done)
        return link->phase == PHASE_ENDED ? link_report(link) : NCCL_OK;
    if (bytes)
        *bytes = (int)request->op.length;
    retire(request);
    return NCCL_OK;
}

void transfer_cancel_in(const region_t *region)
{
    link_t *link;
    LIST_EACH (link, &exporter.links)
        for (const request_t *request = link->requests; request < link->requests + WINDOW;
             request++)
            if (request->busy && !request->carried && request->region == region) {
                link_fail(link, NCCL_BAD_USAGE, "memory was deregistered during a transfer");
                link_end(link);
            }
}

void transfer_drop_all(link_t *link)
{
    drop_due_receipt(link);
    for (size_t i = 0; i < WINDOW; i++) {
        if (link->requests[i].busy)
            retire(&link->requests[i]);
        free(link->early[i].payload);
    }
}
