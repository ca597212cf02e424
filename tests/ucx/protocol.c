/* What the ucx engine does with bad handles and frames, and what closing an endpoint stops. */
#include "rig.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_BYTES ((size_t)32 << 20) /* more than the kernel keeps for a connection */
#define MESSAGE_BYTES (offsetof(message_t, header) + 8)

static void check_refused(rig_end_t *end, const handle_t *handle, size_t bytes)
{
    CHECK_EQUAL(rig_plugin->endpoint_connect(end->endpoint, handle, bytes), WEFT_ERR_MISMATCH);
    CHECK_CONTAINS(rig_error, "one version of weft");
}

static void malformed_handles_are_refused(void)
{
    rig_pair_t pair;

    rig_start();
    rig_open(pair);
    const handle_t good = pair[1].handle;
    handle_t bad[] = {good, good, good, good, good};
    bad[0].version++;
    bad[1].address_count = 0;
    bad[2].address_count = INET_MAX_ADDRESSES + 1;
    bad[3].addresses[0].version = 5;
    bad[4].ports[0] = 0;
    for (size_t i = 0; i < TEST_COUNT(bad); i++)
        check_refused(&pair[0], &bad[i], sizeof(good));
    check_refused(&pair[0], &good, 0);
    check_refused(&pair[0], &good, sizeof(good) - 1);
    rig_connect(pair);
    rig_close(pair);
    rig_stop();
}

static void wrong_token_is_turned_away(void)
{
    rig_pair_t pair, stranger;
    weft_status_t status;

    rig_start();
    rig_open(pair);
    rig_open(stranger);
    handle_t guess = pair[1].handle;
    guess.token[TOKEN_BYTES - 1] ^= 1;
    RIG_UNTIL((status = rig_plugin->endpoint_connect(stranger[0].endpoint, &guess,
                                                     sizeof(guess))) != WEFT_PENDING);
    CHECK_EQUAL(status, WEFT_ERR_PEER);
    CHECK_CONTAINS(rig_error, "to 127.0.0.1");
    rig_connect(pair);
    rig_close(stranger);
    rig_close(pair);
    rig_stop();
}

static void forge_message(rig_end_t *end, uint64_t key, uint64_t sequence)
{
    rig_forge(end, FRAME_MESSAGE, &(message_t){key, sequence, {sequence}}, MESSAGE_BYTES);
}

static void malformed_frames_break_the_endpoint(void)
{
    static const struct {
        frame_type_t type;
        uint64_t sequence;
        size_t bytes;
    } frames[] = {
        {FRAME_MESSAGE, 1, 8},
        {FRAME_MESSAGE, 1, MESSAGE_BYTES - 8},
        {FRAME_MESSAGE, 1, MESSAGE_BYTES + 1},
        {FRAME_MESSAGE, 1, sizeof(message_t) + 8},
        {FRAME_MESSAGE, 0, MESSAGE_BYTES}, /* delivered already */
        {FRAME_MESSAGE, 5, MESSAGE_BYTES}, /* held already */
        {FRAME_TALLY, 0, sizeof(tally_t) - 8},
    };
    rig_pair_t pair;

    rig_start();
    for (size_t i = 0; i < TEST_COUNT(frames); i++) {
        test_context("frame %zu", i);
        rig_open(pair);
        rig_connect(pair);
        const uint64_t frame[16] = {pair[1].handle.key, frames[i].sequence};
        forge_message(&pair[0], frame[0], 0);
        forge_message(&pair[0], frame[0], 5);
        rig_forge(&pair[0], frames[i].type, frame, frames[i].bytes);
        RIG_UNTIL(pair[1].broken[0]);
        CHECK_CONTAINS(pair[1].broken, "malformed");
        CHECK_EQUAL(pair[1].messages, 1);
        rig_close(pair);
    }
    rig_stop();
}

static void messages_are_put_in_order_and_strays_dropped(void)
{
    static const uint64_t order[] = {3, 1, 2, 0, 4};
    rig_pair_t pair;

    rig_start();
    rig_open(pair);
    rig_connect(pair);
    uint64_t key = pair[1].handle.key;
    rig_forge(&pair[0], FRAME_MESSAGE, &key, 4);
    forge_message(&pair[0], key ^ (uint64_t)1 << 63, 0);
    forge_message(&pair[0], key | 0xffffff, 0);
    for (size_t i = 0; i < TEST_COUNT(order); i++)
        forge_message(&pair[0], key, order[i]);
    RIG_UNTIL(pair[1].messages == TEST_COUNT(order) || pair[1].broken[0]);
    CHECK_THAT(!pair[1].broken[0], "%s", pair[1].broken);
    for (size_t i = 0; i < TEST_COUNT(order); i++)
        CHECK_EQUAL(pair[1].labels[i], i);
    rig_close(pair);
    rig_stop();
}

static uint8_t *map_buffer(void)
{
    void *buffer =
        mmap(NULL, HUGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    return buffer;
}

/* The side that closes then fills its buffer with zeros, of which none may change or arrive. */
static void close_in_mid_transfer(int closing, rig_pair_t bystander)
{
    uint8_t *buffers[2] = {map_buffer(), map_buffer()};
    rig_op_t send, fetch, aside;
    rig_pair_t pair;

    rig_open(pair);
    rig_connect(pair);
    memset(buffers[0], 1, HUGE_BYTES);
    rig_send(&pair[0], &send, 0, buffers[0], HUGE_BYTES);
    RIG_UNTIL(pair[1].messages);
    rig_fetch(&pair[1], &fetch, pair[1].tickets[0], buffers[1], HUGE_BYTES);
    RIG_UNTIL(*(volatile uint8_t *)buffers[1]);
    size_t heard = bystander[closing].messages;
    rig_send(&bystander[1 - closing], &aside, 0, NULL, 0);
    rig_close_end(&pair[closing]);
    CHECK_EQUAL(bystander[closing].messages, heard);
    memset(buffers[closing], 0, HUGE_BYTES);

    RIG_UNTIL(pair[1 - closing].broken[0] && bystander[closing].messages > heard && aside.done);
    if (closing == 1)
        CHECK(!memchr(buffers[1], 1, HUGE_BYTES));
    else
        CHECK(!fetch.done || !memchr(buffers[1], 0, HUGE_BYTES));
    CHECK(!bystander[0].broken[0] && !bystander[1].broken[0]);
    rig_close(pair);
    munmap(buffers[0], HUGE_BYTES);
    munmap(buffers[1], HUGE_BYTES);
}

static void closing_stops_a_transfer_and_no_other(void)
{
    rig_pair_t bystander;

    rig_start();
    rig_open(bystander);
    rig_connect(bystander);
    close_in_mid_transfer(0, bystander);
    close_in_mid_transfer(1, bystander);
    rig_close(bystander);
    rig_stop();
}

static void dropped_ticket_does_not_end_the_send(void)
{
    uint8_t *buffer = map_buffer();
    rig_pair_t pair;
    rig_op_t send;

    rig_start();
    rig_open(pair);
    rig_connect(pair);
    rig_send(&pair[0], &send, 0, buffer, MAX_EAGER_BYTES + 1);
    RIG_UNTIL(pair[1].messages);
    rig_close_end(&pair[1]);
    RIG_UNTIL(pair[0].broken[0]);
    CHECK(!send.done);
    rig_close(pair);
    rig_stop();
}

/* The second fetch meets the reset that the first has drawn, before any turn of the worker. */
static void fetch_may_fail_at_once(void)
{
    uint8_t *buffer = map_buffer();
    rig_op_t sends[3], fetches[3];
    rig_pair_t pair;

    rig_start();
    rig_open(pair);
    rig_connect(pair);
    for (size_t i = 0; i < TEST_COUNT(sends); i++)
        rig_send(&pair[0], &sends[i], i, buffer, MAX_EAGER_BYTES + 1);
    RIG_UNTIL(pair[1].messages == TEST_COUNT(sends));
    rig_close_end(&pair[0]);
    for (size_t i = 0; i < TEST_COUNT(fetches); i++)
        rig_fetch(&pair[1], &fetches[i], pair[1].tickets[i], buffer, MAX_EAGER_BYTES + 1);
    RIG_UNTIL(pair[1].broken[0]);
    for (size_t i = 0; i < TEST_COUNT(fetches); i++)
        CHECK(!fetches[i].done);
    rig_close(pair);
    rig_stop();
}

/* These three stand between the engine and UCP. */
static int keys_destroyed, keys_destroyed_at_close;
static const void *read_only;

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

void ucp_rkey_destroy(ucp_rkey_h rkey)
{
    keys_destroyed++;
    REAL(ucp_rkey_destroy)(rkey);
}

ucs_status_ptr_t ucp_ep_close_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    keys_destroyed_at_close = keys_destroyed;
    return REAL(ucp_ep_close_nbx)(ep, param);
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    CHECK_THAT(!count || buffer != read_only, "UCP would register read-only memory");
    return REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, param);
}

static void read_only_buffer_is_copied(void)
{
    const size_t bytes = 3 * MAX_EAGER_BYTES + 1;
    uint8_t *out = map_buffer(), *in = map_buffer();
    rig_op_t send, fetch;
    rig_pair_t pair;

    rig_start();
    rig_open(pair);
    rig_connect(pair);
    test_fill(out, bytes, 1);
    CHECK(!mprotect(out, HUGE_BYTES, PROT_READ));
    read_only = out;
    pair[0].endpoint->net->devices.rdma_ports = 1;
    rig_send(&pair[0], &send, 0, out, bytes);
    RIG_UNTIL(pair[1].messages);
    rig_fetch(&pair[1], &fetch, pair[1].tickets[0], in, bytes);
    RIG_UNTIL(send.done && fetch.done);
    CHECK_FILLED(in, bytes, 1);
    rig_close(pair);
    rig_stop();
}

static void keys_are_destroyed_before_their_endpoint(void)
{
    weft_rma_window_t window = {sizeof(window), map_buffer(), sizeof(uint64_t)};
    uint8_t handle[WEFT_RMA_MAX_HANDLE];
    void *links[2], *keys[2];
    size_t bytes = 0;
    rig_pair_t pair;

    rig_start();
    rig_open(pair);
    rig_connect(pair);
    net_t *target = pair[1].endpoint->net;
    for (int rank = 0; rank < 2; rank++) {
        const weft_rma_link_t link = {sizeof(link), 1 - rank, pair[rank].endpoint};
        CHECK(rma_vtable.link_open(pair[rank].endpoint->net, &link, &links[rank]) == WEFT_OK);
    }
    CHECK(rma_vtable.key_offer(links[1], &window, handle, &bytes) == WEFT_OK);
    for (size_t i = 0; i < TEST_COUNT(keys); i++)
        CHECK(rma_vtable.key_take(links[0], handle, bytes, &keys[i]) == WEFT_OK);
    rma_vtable.key_drop(links[0], keys[0]);
    rig_close_end(&pair[0]);
    rma_vtable.key_drop(links[0], keys[1]);
    CHECK_EQUAL(keys_destroyed_at_close, 2);
    CHECK_EQUAL(keys_destroyed, 2);

    rig_close(pair);
    for (int rank = 0; rank < 2; rank++)
        rma_vtable.link_close(links[rank]);
    rma_vtable.window_close(target, &window);
    rig_stop();
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(malformed_handles_are_refused),
    TEST_SUPERVISED(wrong_token_is_turned_away),
    TEST_SUPERVISED(malformed_frames_break_the_endpoint),
    TEST_SUPERVISED(messages_are_put_in_order_and_strays_dropped),
    TEST_SUPERVISED(closing_stops_a_transfer_and_no_other),
    TEST_SUPERVISED(dropped_ticket_does_not_end_the_send),
    TEST_SUPERVISED(fetch_may_fail_at_once),
    TEST_SUPERVISED(read_only_buffer_is_copied),
    TEST_SUPERVISED(keys_are_destroyed_before_their_endpoint),
};

TEST_MAIN(cases)
