#include "audit.h"

#include <stdlib.h>

#define MOST_PENDING 1024 /* the audited case has a few dozen */
#define PIECE_UNIT 64

typedef struct pending {
    const weft_net_op_t *op;
    const weft_net_link_t *link;
    uint64_t placed;
} pending_t;

audit_report_t *weft_check_audit;

static pending_t pending[MOST_PENDING];
static int pending_count;
static bool in_progress;

static void require(bool kept, const char *callback, const char *offence)
{
    if (!kept && weft_check_audit)
        weft_check_audit(callback, offence);
}

static pending_t *find(const weft_net_op_t *op, const char *callback)
{
    for (int i = 0; i < pending_count; i++)
        if (pending[i].op == op)
            return &pending[i];
    require(false, callback,
            "for an operation that is not pending: it has completed, its slot gave WEFT_OK, or its "
            "endpoint is closed");
    return NULL;
}

static void finish(const weft_net_op_t *op)
{
    pending_t *found = find(op, "complete");
    if (!found)
        return;
    require(!found->placed || found->placed == op->length, "place",
            "for only some of an operation's bytes");
    *found = pending[--pending_count];
}

void audit_begin(const weft_net_link_t *link, const weft_net_op_t *op)
{
    if (pending_count == MOST_PENDING)
        abort();
    if (weft_check_audit)
        pending[pending_count++] = (pending_t){op, link};
}

weft_status_t audit_returned(const weft_net_op_t *op, weft_status_t status)
{
    if (status == WEFT_OK)
        finish(op);
    return status;
}

void audit_close(const weft_net_link_t *link)
{
    for (int i = pending_count - 1; i >= 0; i--)
        if (pending[i].link == link)
            pending[i] = pending[--pending_count];
}

bool audit_progress(bool (*progress)(void *net), void *net)
{
    in_progress = true;
    bool moved = progress(net);
    in_progress = false;
    return moved;
}

void audit_arrival(const char *callback)
{
    require(in_progress, callback, "outside progress");
}

void audit_place(const weft_net_op_t *op, uint64_t offset, size_t bytes)
{
    pending_t *found = find(op, "place");
    if (!found)
        return;
    require(offset == found->placed, "place", "out of order");
    found->placed += bytes;
    require(bytes % PIECE_UNIT == 0 || found->placed == op->length, "place",
            "with a piece that is neither the last nor a multiple of 64 bytes");
}

void audit_complete(const weft_net_op_t *op)
{
    require(in_progress, "complete", "outside progress");
    finish(op);
}
