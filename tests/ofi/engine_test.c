/* What the core cannot make the ofi engine meet: bad input, and an endpoint closed in mid-air. */
#include "rig.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_BYTES ((size_t)64 << 20) /* more than the kernel's buffers hold */

/* ---- Handles ---- */

static void check_refused(pair_t *pair, handle_t *handle, const char *words)
{
    CHECK_STATUS(side_connect(&pair->first, handle), WEFT_ERR_MISMATCH);
    CHECK_CONTAINS(rig.error, words);
    *handle = pair->second.handle;
}

static void malformed_handles(void)
{
    pair_t pair;

    pair_open(&pair, 1, 0);
    handle_t handle = pair.second.handle;
    struct sockaddr_in *address = (struct sockaddr_in *)handle.address;
    CHECK_STATUS(rig.plugin->endpoint_connect(pair.first.endpoint, &handle, sizeof(handle) - 1),
                 WEFT_ERR_MISMATCH);
    handle.version++;
    check_refused(&pair, &handle, "another protocol");
    handle.message_bytes = WEFT_NET_MIN_EAGER - 1;
    check_refused(&pair, &handle, "another protocol");
    handle.piece_bytes = 0;
    check_refused(&pair, &handle, "another protocol");
    memset(handle.provider, 'x', sizeof(handle.provider));
    check_refused(&pair, &handle, "another protocol");
    memset(handle.address, 'x', sizeof(handle.address));
    check_refused(&pair, &handle, "another protocol");
    memcpy(handle.provider, "efa", sizeof("efa"));
    check_refused(&pair, &handle, "the peer efa");
    handle.address_bytes = UINT32_MAX;
    check_refused(&pair, &handle, "kind of address");
    address->sin_family = AF_INET6;
    check_refused(&pair, &handle, "kind of address");
    address->sin_addr.s_addr = inet_addr("192.0.2.1");
    check_refused(&pair, &handle, "kind of address");
    pair_close(&pair);
}

/* ---- Frames ---- */

typedef struct forgery {
    frame_t frame; /* the token, rank and sequence are added to the right ones */
    uint64_t body[4];
    int body_bytes;
} forgery_t;

static void send_forgery(const side_t *side, forgery_t forgery)
{
    const endpoint_t *endpoint = side->endpoint;

    forgery.frame.token += endpoint->peer.token;
    forgery.frame.rank += (uint32_t)endpoint->port->net->job->rank;
    forgery.frame.sequence += endpoint->frames_sent;
    CHECK_EQUAL(fi_inject(endpoint->port->ep, &forgery,
                          (size_t)((int)sizeof(frame_t) + forgery.body_bytes), endpoint->address),
                0);
}

static void malformed_frames(void)
{
    static const forgery_t forgeries[] = {
        {{.type = 99}},
        {{.type = FRAME_HELLO}, {1}, sizeof(hello_t)},
        {{.type = FRAME_MESSAGE, .header_bytes = 0}, {0}, 8},
        {{.type = FRAME_MESSAGE, .header_bytes = 12}, {0}, 16},
        {{.type = FRAME_MESSAGE, .header_bytes = 16}, {0}, 15},
        {{.type = FRAME_MESSAGE, .header_bytes = 8, .credit = 1}, {0}, 8},
        {{.type = FRAME_MESSAGE, .header_bytes = 8, .sequence = UINT32_MAX}, {0}, 8},
        {{.type = FRAME_OFFER, .header_bytes = 8}, {1, 0}, sizeof(offer_t)},
        {{.type = FRAME_OFFER, .header_bytes = 8}, {0, 1}, sizeof(offer_t) + 8},
        {{.type = FRAME_OFFER, .header_bytes = 8}, {CREDIT_BYTES + 1, 1}, sizeof(offer_t) + 8},
        {{.type = FRAME_PULL}, {0, 0, 1}, sizeof(pull_t) - 1},
        {{.type = FRAME_PULL}, {1, 0, 1}, sizeof(pull_t)},
        {{.type = FRAME_PULL}, {0, UINT64_MAX, 2}, sizeof(pull_t)},
        {{.type = FRAME_PULL}, {0, 0, MAX_PUSH_BYTES + 2}, sizeof(pull_t)},
    };
    static char offered[MAX_PUSH_BYTES + 1];

    for (size_t i = 0; i < TEST_COUNT(forgeries); i++) {
        operation_t offer;
        pair_t pair;
        test_context("forgery %zu", i);
        pair_connect(&pair, 1, 0);
        side_send(&pair.second, &offer, offered, sizeof(offered));
        send_forgery(&pair.first, forgeries[i]);
        while (!pair.second.broken[0])
            rig_step();
        CHECK_CONTAINS(pair.second.broken, "frame");
        CHECK(!pair.second.messages && !pair.second.ticket && !offer.done);
        pair_close(&pair);
    }
}

static void check_works(pair_t *pair)
{
    operation_t send;
    size_t before = pair->second.messages;

    side_send(&pair->first, &send, NULL, 0);
    while (pair->second.messages == before)
        rig_step();
    while (rig_step())
        continue;
    CHECK(pair->second.messages == before + 1 && !pair->second.broken[0]);
}

static void frames_of_strangers(void)
{
    static const forgery_t forgeries[] = {
        {{.type = FRAME_MESSAGE, .header_bytes = 8, .token = 1}, {0}, 8},
        {{.type = FRAME_MESSAGE, .header_bytes = 8, .rank = 2}, {0}, 8},
        {{.type = FRAME_MESSAGE, .header_bytes = 8, .rank = RIG_RANKS}, {0}, 8},
        {{.type = FRAME_MESSAGE, .header_bytes = 8}, {0}, -1},
    };
    pair_t pair;

    pair_connect(&pair, 1, 0);
    for (size_t i = 0; i < TEST_COUNT(forgeries); i++)
        send_forgery(&pair.first, forgeries[i]);
    check_works(&pair);
    pair_close(&pair);
}

static void bad_input_is_refused(void)
{
    rig_start();
    malformed_handles();
    malformed_frames();
    frames_of_strangers();
    rig_stop();
}

/* ---- Failures ---- */

static char *map_huge(void)
{
    char *memory =
        mmap(NULL, HUGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

/* Rank 0 closes its side of a transfer. Rank 2 shares that communicator, and another. */
static void close_in_mid_transfer(bool sends)
{
    char *source = map_huge(), *target = map_huge();
    pair_t pair, neighbour, elsewhere;
    operation_t send, fetch;

    pair_connect(&pair, 1, 0);
    pair_connect(&neighbour, 2, 0);
    pair_connect(&elsewhere, 2, 1);
    source[0] = 1;
    side_send(sends ? &pair.first : &pair.second, &send, source, HUGE_BYTES);
    side_fetch(sends ? &pair.second : &pair.first, &fetch, target, HUGE_BYTES);
    while (!target[0])
        rig_step();
    side_close(&pair.first);
    CHECK(!mprotect(sends ? source : target, HUGE_BYTES, PROT_NONE));
    while (!pair.second.broken[0] || !neighbour.first.broken[0])
        rig_step();
    CHECK(!send.done && !fetch.done);
    CHECK_CONTAINS(neighbour.first.broken, "job rank 1");
    check_works(&elsewhere);

    pair_close(&pair);
    pair_close(&neighbour);
    pair_close(&elsewhere);
    CHECK(!munmap(source, HUGE_BYTES) && !munmap(target, HUGE_BYTES));
}

static void fetch_after_the_sender_has_gone(void)
{
    static char source[100000], target[sizeof(source)];
    operation_t send, fetch;
    pair_t pair;

    pair_connect(&pair, 1, 0);
    test_fill(source, sizeof(source), 1);
    side_send(&pair.first, &send, source, sizeof(source));
    while (!send.done || rig.plugin->flush(pair.first.endpoint) == WEFT_PENDING)
        rig_step();
    side_close(&pair.first);
    while (!pair.second.broken[0])
        rig_step();
    CHECK_CONTAINS(pair.second.broken, "has lost its connection");
    side_fetch(&pair.second, &fetch, target, sizeof(target));
    while (!fetch.done)
        rig_step();
    CHECK_FILLED(target, sizeof(target), 1);
    pair_close(&pair);
}

/* The first side dials a port that this test holds, and on which nothing listens. */
static void give_up_connecting(void)
{
    struct sockaddr_in closed = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    weft_status_t status = WEFT_PENDING;
    pair_t pair;

    CHECK(!bind(holder, (struct sockaddr *)&closed, sizeof(closed)));
    CHECK(!getsockname(holder, (struct sockaddr *)&closed, &(socklen_t){sizeof(closed)}));
    rig.peer_timeout.seconds = 0.5;
    for (pair_open(&pair, 1, 0); status == WEFT_PENDING; test_sleep(0.005)) {
        handle_t wrong = pair.second.handle;
        memcpy(wrong.address, &closed, sizeof(closed));
        CHECK_STATUS(side_connect(&pair.second, &pair.first.handle), WEFT_PENDING);
        status = side_connect(&pair.first, &wrong);
        rig_step();
    }
    CHECK_STATUS(status, WEFT_ERR_PEER);
    CHECK_CONTAINS(rig.error, "WEFT_PEER_TIMEOUT");
    pair_close(&pair);
    close(holder);
}

static void endpoints_end_cleanly(void)
{
    rig_start();
    close_in_mid_transfer(true);
    close_in_mid_transfer(false);
    fetch_after_the_sender_has_gone();
    give_up_connecting();
    rig_stop();
}

/* Loading libfabric takes longer than any of the checks, so they share processes. */
static const test_case_t cases[] = {
    TEST_SUPERVISED(bad_input_is_refused),
    TEST_SUPERVISED(endpoints_end_cleanly),
};

TEST_MAIN(cases)
