/* Makes sure that closing loses nothing. UCP's own flush says only that the data has reached the
 * peer's NIC, where it is dropped if the peer hears of the close first. So the two sides compare
 * how many messages they are done with. */
#include "ucx.h"

#include <string.h>

/* Whether one side has taken all that the other has sent, and seen its own sends end likewise. */
static bool has_caught_up(counts_t side, counts_t other)
{
    return side.taken >= other.sent && side.sent >= other.taken;
}

static void send_tally(endpoint_t *endpoint, bool asks)
{
    const tally_t tally = {endpoint->peer_key, endpoint->done, asks};

    send_frame(endpoint, FRAME_TALLY, &tally, sizeof(tally));
}

static bool is_flushed(const endpoint_t *endpoint)
{
    return endpoint->cause[0] || has_caught_up(endpoint->done_there, endpoint->done);
}

static bool must_ask(const endpoint_t *endpoint)
{
    return !is_flushed(endpoint) && (endpoint->asked_for.sent != endpoint->done.sent ||
                                     endpoint->asked_for.taken != endpoint->done.taken);
}

weft_status_t flush(endpoint_t *endpoint)
{
    endpoint_t *sibling;

    /* The core flushes a communicator's endpoints one by one; their round trips should overlap. */
    if (must_ask(endpoint)) {
        LIST_EACH (sibling, &endpoint->net->endpoints) {
            if (sibling->link->channel == endpoint->link->channel && must_ask(sibling)) {
                sibling->asked_for = sibling->done;
                send_tally(sibling, true);
            }
        }
    }
    return is_flushed(endpoint) ? WEFT_OK : WEFT_PENDING;
}

ucs_status_t on_tally(void *state, const void *frame, size_t frame_bytes, void *data, size_t length,
                      const ucp_am_recv_param_t *about)
{
    net_t *net = state;
    endpoint_t *endpoint = endpoint_addressed(net, frame, frame_bytes);
    tally_t tally;

    (void)data, (void)about;
    if (!endpoint || !endpoint->connected)
        return UCS_OK;
    if (frame_bytes != sizeof(tally) || length) {
        endpoint_fail_malformed(endpoint);
        return UCS_OK;
    }
    memcpy(&tally, frame, sizeof(tally));
    if (tally.done.sent >= endpoint->done_there.sent &&
        tally.done.taken >= endpoint->done_there.taken)
        endpoint->done_there = tally.done;
    if (tally.asks && !endpoint->owes_tally) {
        endpoint->owes_tally = true;
        net->tallies_owed++;
    }
    return UCS_OK;
}

void tallies_answer(net_t *net)
{
    endpoint_t *endpoint;

    LIST_EACH (endpoint, &net->endpoints) {
        if (endpoint->owes_tally && has_caught_up(endpoint->done, endpoint->done_there)) {
            endpoint->owes_tally = false;
            net->tallies_owed--;
            send_tally(endpoint, false);
        }
    }
}
