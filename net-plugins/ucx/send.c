/* Sending, and the end of a send or a fetch. */
#include "ucx.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void transfer_prepare(transfer_t *transfer, endpoint_t *endpoint)
{
    transfer->endpoint = endpoint;
    transfer->request = NULL;
    transfer->ended = transfer->lends_buffer = false;
}

weft_status_t transfer_started(transfer_t *transfer, ucs_status_ptr_t request, uint64_t *done)
{
    /* A fetch that fails at once makes its callback first, and still returns its request. */
    if (transfer->ended) {
        if (UCS_PTR_IS_PTR(request))
            ucp_request_free(request);
        return WEFT_PENDING;
    }
    if (!request) {
        ++*done;
        return WEFT_OK;
    }
    if (UCS_PTR_IS_ERR(request)) {
        /* It stays pending, so that `broken` comes after the messages that have arrived. */
        endpoint_fail_with(transfer->endpoint, UCS_PTR_STATUS(request));
        return WEFT_PENDING;
    }
    transfer->request = request;
    TAILQ_INSERT_TAIL(&transfer->endpoint->running, transfer, list);
    return WEFT_PENDING;
}

void transfer_ended(transfer_t *transfer, ucs_status_t status, uint64_t *done)
{
    endpoint_t *endpoint = transfer->endpoint;

    transfer->ended = true;
    if (transfer->request) {
        ucp_request_free(transfer->request);
        TAILQ_REMOVE(&endpoint->running, transfer, list);
    }
    if (status != UCS_OK) {
        endpoint_fail_with(endpoint, status);
        return;
    }
    ++*done;
    TAILQ_INSERT_TAIL(&endpoint->finished, transfer, list);
    progress_make_due(endpoint);
}

static void on_sent(void *request, ucs_status_t status, void *state)
{
    transfer_t *transfer = state;

    (void)request;
    transfer_ended(transfer, status, &transfer->endpoint->done.sent);
}

/* The kernel adds 0 to the word, atomically, or says that it cannot. */
static bool is_read_only(uintptr_t address)
{
    uint32_t unwatched = 0;

    return syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, NULL,
                   address - address % sizeof(uint32_t),
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0 &&
           errno == EFAULT;
}

/* UCP registers the buffer of a rendezvous for writing. It finds out that it cannot only when the
 * peer has answered, and then fails the send or aborts the process. */
static bool must_copy(const net_t *net, const weft_net_op_t *op)
{
    uintptr_t start = (uintptr_t)op->buffer;

    return net->devices.rdma_ports && (is_read_only(start + sizeof(uint32_t)) ||
                                       is_read_only(start + op->length - sizeof(uint32_t)));
}

weft_status_t send_message(endpoint_t *endpoint, weft_net_op_t *op)
{
    const net_t *net = endpoint->net;
    transfer_t *transfer = transfer_of(op);
    bool eager = op->length <= net->eager_bytes, copies = !eager && must_copy(net, op);
    const ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_CALLBACK |
                        UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_MEMORY_TYPE |
                        (copies ? UCP_OP_ATTR_FIELD_DATATYPE : 0),
        .flags = eager ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV,
        .cb.send = on_sent,
        .datatype = net->copying,
        .user_data = transfer,
        .memory_type = UCS_MEMORY_TYPE_HOST};

    if (endpoint->cause[0])
        return WEFT_PENDING;
    transfer_prepare(transfer, endpoint);
    transfer->lends_buffer = !eager && !copies;
    transfer->announced = op->length;
    transfer->frame.key = endpoint->peer_key;
    transfer->frame.sequence = endpoint->next_sent++;
    memcpy(transfer->frame.header, op->header, sizeof(op->header));
    ucs_status_ptr_t request =
        ucp_am_send_nbx(endpoint->connection, FRAME_MESSAGE, &transfer->frame,
                        offsetof(message_t, header) + op->header_bytes, copies ? op : op->buffer,
                        copies ? 1 : op->length, &params);
    return transfer_started(transfer, request, &endpoint->done.sent);
}

/* The endpoint may be gone by now. If not, it hears of a failure through its connection. */
static void on_frame_sent(void *request, ucs_status_t status, void *copy)
{
    (void)status;
    ucp_request_free(request);
    free(copy);
}

void send_frame(endpoint_t *endpoint, frame_type_t type, const void *frame, size_t bytes)
{
    if (endpoint->cause[0])
        return;
    void *copy = malloc(bytes);
    if (!copy) {
        endpoint_fail(endpoint, "out of memory for a frame");
        return;
    }
    memcpy(copy, frame, bytes);
    const ucp_request_param_t params = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .flags = UCP_AM_SEND_FLAG_EAGER | (type == FRAME_GREETING ? UCP_AM_SEND_FLAG_REPLY : 0),
        .cb.send = on_frame_sent,
        .user_data = copy};
    ucs_status_ptr_t request =
        ucp_am_send_nbx(endpoint->connection, type, copy, bytes, NULL, 0, &params);
    if (!UCS_PTR_IS_PTR(request))
        free(copy);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): on_frame_sent frees it */
    if (UCS_PTR_IS_ERR(request))
        endpoint_fail_with(endpoint, UCS_PTR_STATUS(request));
}
