/* An endpoint of the nccl plugin, with a long send offered, to which the library brings anything.
 * The input is what arrives: each parcel is a 16-bit length and that many bytes. */
#include "fuzz.h"
#include "hosting.h"

#include <stdlib.h>
#include <string.h>

#define PARCEL_BYTES ((size_t)2 * EAGER_BYTES)
#define FETCHES 4
#define FETCH_BYTES 100

static const uint8_t *input;
static size_t input_left, announced;
static uint8_t payload[3 * PARCEL_BYTES], landing[FETCH_BYTES], sink[PARCEL_BYTES];
static weft_net_op_t fetches[FETCHES];

/* A send's request is the sink, and a receive's is its buffer. */
static nccl_result_t send_parcel(void *link, void *data, int bytes, int tag, void *region,
                                 void **request)
{
    (void)link, (void)tag, (void)region;
    *request = memcpy(sink, data, (size_t)bytes);
    return NCCL_OK;
}

static nccl_result_t lend_parcel(void *link, int count, void **data, int *bytes, int *tags,
                                 void **regions, void **request)
{
    (void)link, (void)count, (void)bytes, (void)tags, (void)regions;
    *request = *data;
    return NCCL_OK;
}

static nccl_result_t test(void *request, int *done, int *bytes)
{
    (void)bytes;
    *done = request == sink || input_left >= 2;
    if (request != sink && *done) {
        size_t length = (size_t)(input[0] | input[1] << 8);
        length = length < input_left - 2 ? length : input_left - 2;
        memcpy(request, input + 2, length);
        input += 2 + length;
        input_left -= 2 + length;
    }
    return NCCL_OK;
}

static void deliver(const weft_net_link_t *link, const void *header, size_t header_bytes,
                    const void *data, uint64_t length)
{
    (void)link, (void)header;
    if (header_bytes > WEFT_NET_MAX_HEADER)
        abort();
    memcpy(sink, data, length);
}

static weft_net_op_t *announce(const weft_net_link_t *link, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket)
{
    (void)link, (void)header, (void)header_bytes, (void)ticket;
    if (length < FETCH_BYTES)
        abort();
    if (announced == FETCHES)
        return NULL;
    fetches[announced] = (weft_net_op_t){sizeof(weft_net_op_t), landing, FETCH_BYTES};
    return &fetches[announced++];
}

static void place(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    if (!op->size || offset % 64 || offset + bytes > op->length)
        abort();
    memcpy(landing + offset, data, bytes);
}

static void complete(weft_net_op_t *op)
{
    if (!op->size)
        abort();
    op->size = 0;
}

static void broken(const weft_net_link_t *link, const char *format, ...)
{
    (void)link, (void)format;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const nccl_table_t table = {
        .send.v6 = send_parcel, .receive.v6 = lend_parcel, .test = test};
    static const vendor_t vendor = {&table, 6};
    static const weft_net_host_t core = {sizeof(core), deliver, announce, place, complete, broken};
    static const weft_host_t host = {.net = &core};
    static uint64_t in[PARCELS * PARCEL_BYTES / 8], out[PARCELS * PARCEL_BYTES / 8];
    input = data;
    input_left = size;
    announced = 0;
    memset(in, 0, sizeof(in));

    net_t net = {&host, .parcel_bytes = PARCEL_BYTES};
    endpoint_t endpoint = {.net = &net,
                           .vendor = &vendor,
                           .connected = true,
                           .in.memory = (uint8_t *)in,
                           .out.memory = (uint8_t *)out};
    endpoint_init_lists(&endpoint);
    TAILQ_INIT(&net.endpoints);
    TAILQ_INSERT_TAIL(&net.endpoints, &endpoint, list);
    weft_net_op_t offered = {sizeof(offered), payload, sizeof(payload), .header_bytes = 16};
    transmit_send(&endpoint, &offered);
    receive_post(&endpoint);
    while (progress(&net))
        continue;
    return 0;
}
