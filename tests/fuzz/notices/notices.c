/* Feeds a communicator notices from its peers while it has calls pending and an inquiry open. The
 * input is a series of: kind, sender, length of the body, body. */
#include "clock.h"
#include "comm/upcalls.h"
#include "failure/failure.h"
#include "fuzz.h"
#include "runtime/runtime.h"
#include "surroundings.h"

#include <stdlib.h>

#define FOR_ANOTHER_COMM 0x80

static void post_next(const weft_comm_t *comm, wire_reader_t *in)
{
    const uint8_t *lead = wire_take(in, 3);
    const uint8_t *body = lead ? wire_take(in, lead[2]) : NULL;
    if (!body)
        return;
    int peer = (OWN_RANK + 1 + lead[1] % (RANKS - 1)) % RANKS;
    if (lead[0] > UINT8_MAX - CONTROL_FAULT) {
        surroundings_post(CONTROL_LEFT + UINT8_MAX - lead[0], peer, "it ended", sizeof("it ended"));
        return;
    }
    notice_t notice;
    notice_begin(&notice, lead[0], comm->id + (lead[1] & FOR_ANOTHER_COMM));
    wire_put(&notice.out, body, lead[2]);
    surroundings_post(CONTROL_MESSAGE, peer, notice.space, notice.out.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    weft_comm_t *comm;
    weft_request_t *send, *recv;
    char byte = 0;
    if (weft_comm_init(NULL, &comm) || weft_send(comm, "", 1, 0, 0, &WEFT_OPTS(.request = &send)) ||
        weft_recv(comm, &byte, 1, 2, 0, NULL, &WEFT_OPTS(.request = &recv)))
        abort();

    context_t *context = comm->context;
    context_lock(context);
    inquiry_suspect_mismatch(comm, 0, INQUIRY_WINDOW);
    inquiry_check(comm, clock_now() + 1);
    for (wire_reader_t in = {data, size}; !in.bad; context_step(context))
        post_next(comm, &in);
    context_unlock(context);

    /* No notice may make a call succeed for which no data came. */
    if (weft_comm_abort(comm) || weft_wait(send) >= 0 || weft_wait(recv) >= 0 ||
        weft_comm_destroy(comm))
        abort();
    return 0;
}
