/* A datatype whose buffer is an operation, and whose bytes UCP copies instead of registering. */
#include "ucx.h"

#include <string.h>

static void *start_packing(void *context, const void *op, size_t count)
{
    (void)context, (void)count;
    return (void *)op;
}

static void *start_unpacking(void *context, void *op, size_t count)
{
    return start_packing(context, op, count);
}

static size_t payload_length(void *op)
{
    return transfer_of(op)->announced;
}

static size_t pack(void *state, size_t offset, void *to, size_t room)
{
    const weft_net_op_t *op = state;
    size_t bytes = room < op->length - offset ? room : op->length - offset;

    memcpy(to, (const char *)op->buffer + offset, bytes);
    return bytes;
}

static ucs_status_t unpack(void *state, size_t offset, const void *data, size_t bytes)
{
    const weft_net_op_t *op = state;

    if (offset < op->length)
        memcpy((char *)op->buffer + offset, data,
               bytes < op->length - offset ? bytes : op->length - offset);
    return UCS_OK;
}

static void finish(void *op)
{
    (void)op;
}

ucs_status_t datatype_make_copying(ucp_datatype_t *datatype)
{
    static const ucp_generic_dt_ops_t operations = {.start_pack = start_packing,
                                                    .start_unpack = start_unpacking,
                                                    .packed_size = payload_length,
                                                    .pack = pack,
                                                    .unpack = unpack,
                                                    .finish = finish};

    return ucp_dt_create_generic(&operations, NULL, datatype);
}
